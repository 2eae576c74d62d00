//! Running a long program whose output someone is watching.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::{FdFlags, fcntl_setfd, ioctl_fionbio};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::RunError;
use crate::capture::POLL;
use crate::programs::name;

/// How long a program has to tidy up after it is asked to end.
const GRACE: Duration = Duration::from_secs(2);
/// Something that has left the process group may keep the output open for ever.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// How a program that was [streamed](stream) ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamEnd {
    /// By itself.
    Exited(ExitStatus),
    /// It was still running at the deadline.
    TimedOut,
    /// The caller asked to stop.
    Cancelled,
}

/// A way to answer a program that has no input. Programs started while this lives can read its path.
#[derive(Debug)]
pub struct Replies(PipeReader, PipeWriter);

impl Replies {
    /// An empty one.
    pub fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        fcntl_setfd(&reader, FdFlags::empty())?;
        ioctl_fionbio(&writer, true)?;
        Ok(Self(reader, writer))
    }

    /// Where the answers are read from.
    pub fn path(&self) -> PathBuf {
        format!("/dev/fd/{}", self.0.as_raw_fd()).into()
    }

    /// Adds a line, unless thousands are already unread.
    pub fn send(&self, line: &str) {
        let _ = (&self.1).write_all(format!("{line}\n").as_bytes());
    }
}

/// Runs a command with no input, and hands `take` what it prints on either stream as it comes.
/// However it ends, whatever it started and left running is killed.
pub fn stream(
    mut command: Command,
    deadline: Duration,
    is_cancelled: &dyn Fn() -> bool,
    take: &mut dyn FnMut(&[u8]),
) -> Result<StreamEnd, RunError> {
    let program = name(&command);
    let failed = |source| RunError::Io { program: program.clone(), source };
    let (mut reader, writer) = io::pipe().map_err(failed)?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone().map_err(failed)?)
        .stderr(writer)
        .process_group(0);
    let mut child = command.spawn().map_err(failed)?;
    drop(command);
    let (sender, chunks) = mpsc::sync_channel(16);
    thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            if sender.send(buffer[..length].to_vec()).is_err() {
                break;
            }
        }
    });

    let started = Instant::now();
    let ending = loop {
        match chunks.recv_timeout(POLL) {
            Ok(chunk) => take(&chunk),
            Err(RecvTimeoutError::Disconnected) => thread::sleep(POLL / 10),
            Err(RecvTimeoutError::Timeout) => {}
        }
        match child.try_wait().map_err(failed)? {
            Some(status) => break StreamEnd::Exited(status),
            None if is_cancelled() => break StreamEnd::Cancelled,
            None if started.elapsed() >= deadline => break StreamEnd::TimedOut,
            None => {}
        }
    };
    end_group(&mut child).map_err(failed)?;
    let ended = Instant::now();
    while let Ok(chunk) = chunks.recv_timeout(LAST_WORDS) {
        take(&chunk);
        if ended.elapsed() > GRACE {
            break;
        }
    }
    Ok(ending)
}

fn end_group(child: &mut Child) -> io::Result<()> {
    let group = Pid::from_child(child);
    let asked = Instant::now();
    // Each fails only if nothing is left of the group.
    let _ = kill_process_group(group, Signal::TERM);
    while child.try_wait()?.is_none() && asked.elapsed() < GRACE {
        thread::sleep(POLL);
    }
    let _ = kill_process_group(group, Signal::KILL);
    child.wait().map(drop)
}

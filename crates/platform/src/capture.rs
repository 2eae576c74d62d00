//! Collecting what a program prints, without ever waiting on it for long.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, ioctl_fionbio};

const MAX_BYTES: usize = 64 << 20;
/// A program closes its output a moment before it can be waited for.
const LAST_MOMENT: Duration = Duration::from_micros(100);

pub(crate) struct Capture {
    /// None once it has ended.
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl Capture {
    pub(crate) fn new(pipe: Option<OwnedFd>) -> Self {
        Self { pipe: pipe.map(File::from), bytes: Vec::new() }
    }

    /// Waits a short while for any of them to have more, or to end.
    pub(crate) fn wait(captures: &[Self]) -> io::Result<()> {
        let pipes = captures.iter().flat_map(|capture| &capture.pipe);
        let mut pipes: Vec<PollFd<'_>> =
            pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        if pipes.is_empty() {
            thread::sleep(LAST_MOMENT);
            return Ok(());
        }
        match poll(&mut pipes, Some(&POLL.try_into().map_err(io::Error::other)?)) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Takes all that has been printed so far.
    pub(crate) fn take_ready(&mut self) -> io::Result<()> {
        let Some(pipe) = &self.pipe else { return Ok(()) };
        ioctl_fionbio(pipe, true)?;
        match pipe.take((MAX_BYTES + 1 - self.bytes.len()) as u64).read_to_end(&mut self.bytes) {
            _ if self.bytes.len() > MAX_BYTES => {
                return Err(io::Error::other("it printed more than the limit of 64 MiB"));
            }
            Ok(_) => self.pipe = None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

/// How often a wait looks at the time, and at whether to stop.
pub(crate) const POLL: Duration = Duration::from_millis(20);

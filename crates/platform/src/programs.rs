use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use tracing::debug;

use crate::capture::Capture;

/// A program could not be run to its end.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// It is in none of the folders searched.
    #[error("`{program}` is not on the PATH")]
    NotFound {
        /// Its name.
        program: String,
    },
    /// The system would not start it, or its output could not be read.
    #[error("cannot run `{program}`: {source}")]
    Io {
        /// Its path.
        program: String,
        /// The system's reason.
        source: io::Error,
    },
    /// It was still running at the deadline, and was killed with everything it had started.
    #[error("`{program}` did not finish within {} s", deadline.as_secs_f32())]
    TimedOut {
        /// Its path.
        program: String,
        /// How long it was given.
        deadline: Duration,
    },
    /// It tried to use the terminal, which is not its own, and was killed with everything it had started.
    #[error(
        "`{program}` tried to ask something at the terminal; if that is a passphrase, unlock the key in an agent first"
    )]
    WantedTerminal {
        /// Its path.
        program: String,
    },
    /// The caller asked to stop, and it was killed with everything it had started.
    #[error("`{program}` was interrupted")]
    Cancelled {
        /// Its path.
        program: String,
    },
}

/// The programs on a `PATH`, and the variables that they are run with.
#[derive(Clone, Default)]
pub struct Programs {
    folders: Vec<PathBuf>,
    /// None for this process's own.
    variables: Option<Vec<(OsString, OsString)>>,
}

impl fmt::Debug for Programs {
    /// Variables hold tokens.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Programs").field("folders", &self.folders).finish_non_exhaustive()
    }
}

impl Programs {
    /// Searches the folders of a `PATH` value. Relative ones are left out, since they would run
    /// whatever a checkout happens to hold.
    pub fn on_path(path: &OsStr) -> Self {
        let folders = std::env::split_paths(path).filter(|folder| folder.is_absolute()).collect();
        Self { folders, variables: None }
    }

    /// Searches the `PATH` among these variables, and runs programs with them and no others.
    pub fn with_variables(variables: Vec<(OsString, OsString)>) -> Self {
        let path =
            variables.iter().find(|(name, _)| name == "PATH").map(|(_, path)| path.as_os_str());
        Self {
            folders: Self::on_path(path.unwrap_or_default()).folders,
            variables: Some(variables),
        }
    }

    pub(crate) fn without_variables(&self) -> Self {
        Self { folders: self.folders.clone(), variables: Some(Vec::new()) }
    }

    /// The value of one of the variables that they are run with, unless it is empty.
    pub(crate) fn variable(&self, name: &str) -> Option<OsString> {
        let value = match &self.variables {
            Some(variables) => {
                variables.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone())
            }
            None => std::env::var_os(name),
        };
        value.filter(|value| !value.is_empty())
    }

    /// Where the program with this name, or this absolute path, is.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        let itself = Some(PathBuf::from(program)).filter(|path| path.is_absolute());
        itself.into_iter().chain(self.folders.iter().map(|folder| folder.join(program))).find(
            |path| {
                path.metadata()
                    .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
            },
        )
    }

    /// A command for the program with this name.
    pub fn command(&self, program: &str) -> Result<Command, RunError> {
        let path =
            self.find(program).ok_or_else(|| RunError::NotFound { program: program.to_owned() })?;
        Ok(self.command_at(&path))
    }

    /// A command for the program at this path.
    pub fn command_at(&self, path: &Path) -> Command {
        let mut command = Command::new(path);
        if let Some(variables) = &self.variables {
            command.env_clear().envs(variables.iter().cloned());
        }
        command
    }
}

/// Runs a command with no input, and returns its output whatever its exit status.
pub fn run(command: &mut Command, deadline: Duration) -> Result<Output, RunError> {
    run_until(command, Stdio::null(), deadline, &|| false)
}

/// Like [`run`], with this input, and stopping early once `is_cancelled` says so.
pub fn run_until(
    command: &mut Command,
    input: Stdio,
    deadline: Duration,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<Output, RunError> {
    let failed = |command: &Command, source| RunError::Io { program: name(command), source };
    command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = command.spawn().map_err(|source| failed(command, source))?;
    let mut streams =
        [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)]
            .map(Capture::new);
    let started = Instant::now();
    let error = loop {
        match look(&mut child, &mut streams) {
            Ok(Some(status)) => {
                // Its arguments and output are left out, since they may hold a prompt.
                debug!(program = ?command.get_program(), code = status.code(), took = ?started.elapsed(), "ran");
                let [stdout, stderr] = streams.map(Capture::into_bytes);
                return Ok(Output { status, stdout, stderr });
            }
            Err(source) => break failed(command, source),
            _ if wants_terminal(&child) => {
                break RunError::WantedTerminal { program: name(command) };
            }
            _ if is_cancelled() => break RunError::Cancelled { program: name(command) },
            _ if started.elapsed() >= deadline => {
                break RunError::TimedOut { program: name(command), deadline };
            }
            _ => {}
        }
    };
    debug!(%error, "gave up on a program");
    // Each fails only if it has just ended by itself.
    let _ = (kill_process_group(Pid::from_child(&child), Signal::KILL), child.wait());
    Err(error)
}

/// The system stops a background process group when one of its members uses the terminal.
fn wants_terminal(child: &Child) -> bool {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let stop = waitid(WaitId::Pid(Pid::from_child(child)), options).ok().flatten();
    let signal = stop.and_then(|stop| stop.stopping_signal());
    [Signal::TTIN, Signal::TTOU].iter().any(|known| signal == Some(known.as_raw()))
}

/// Goes by the program's end, and not its output's: something that it started may hold that open.
fn look(child: &mut Child, streams: &mut [Capture]) -> io::Result<Option<ExitStatus>> {
    Capture::wait(streams)?;
    let status = child.try_wait()?;
    streams.iter_mut().try_for_each(Capture::take_ready)?;
    Ok(status)
}

/// These bytes as a command's input. Unlike a pipe, a file with no name takes all of them whether
/// or not the program ever reads.
pub fn input_for(command: &Command, bytes: &[u8]) -> Result<Stdio, RunError> {
    let file = tempfile::tempfile().and_then(|file| file.write_all_at(bytes, 0).map(|()| file));
    file.map(Stdio::from).map_err(|source| RunError::Io { program: name(command), source })
}

pub(crate) fn name(command: &Command) -> String {
    command.get_program().to_string_lossy().into_owned()
}

/// Sends a process SIGTERM, which lets it save its work. One that is gone, or is another user's, is left alone.
pub fn ask_to_end(pid: u32) {
    if let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) {
        _ = rustix::process::kill_process(pid, Signal::TERM);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_past_its_deadline_is_an_error() {
        let mut sleep = Programs::on_path("/usr/bin:/bin".as_ref()).command("sleep").unwrap();
        let error = run(sleep.arg("600"), Duration::from_millis(20)).unwrap_err();
        assert!(matches!(error, RunError::TimedOut { .. }), "{error}");
    }

    #[test]
    fn a_program_that_is_stopped_for_using_the_terminal_is_an_error() {
        let mut shell = Programs::on_path("/usr/bin:/bin".as_ref()).command("sh").unwrap();
        let error = run(shell.args(["-c", "kill -TTIN 0"]), Duration::from_secs(60)).unwrap_err();
        assert!(matches!(error, RunError::WantedTerminal { .. }), "{error}");
    }

    #[test]
    fn a_program_that_never_stops_printing_is_an_error() {
        let mut yes = Programs::on_path("/usr/bin:/bin".as_ref()).command("yes").unwrap();
        let error = run(&mut yes, Duration::from_secs(600)).unwrap_err();
        assert!(error.to_string().ends_with("more than the limit of 64 MiB"), "{error}");
    }

    #[test]
    fn what_a_program_leaves_running_is_not_waited_for() {
        let mut shell = Programs::on_path("/usr/bin:/bin".as_ref()).command("sh").unwrap();
        let output =
            run(shell.args(["-c", "sleep 600 & seq 50000; echo $! >&2"]), Duration::from_secs(300))
                .unwrap();
        let left = Pid::from_raw(str::from_utf8(&output.stderr).unwrap().trim().parse().unwrap());
        rustix::process::kill_process(left.unwrap(), Signal::KILL).unwrap();
        assert!(output.stdout.ends_with(b"\n50000\n"));
    }

    #[test]
    fn only_executable_files_in_absolute_folders_are_programs() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("notes"), "").unwrap();
        assert_eq!(Programs::on_path(folder.path().as_ref()).find("notes"), None);
        assert!(Programs::on_path(".:bin:".as_ref()).folders.is_empty());
    }
}

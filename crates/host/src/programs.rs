use std::ffi::OsStr;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

/// A program could not be run to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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
}

/// The folders that programs are looked for in.
#[derive(Clone, Debug, Default)]
pub struct Programs {
    folders: Vec<PathBuf>,
}

impl Programs {
    /// Searches the folders of a `PATH` value. Relative ones are left out, since they would run
    /// whatever a checkout happens to hold.
    pub fn on_path(path: &OsStr) -> Self {
        Self {
            folders: std::env::split_paths(path).filter(|folder| folder.is_absolute()).collect(),
        }
    }

    /// Where the program with this name is.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        self.folders.iter().map(|folder| folder.join(program)).find(|path| {
            path.metadata()
                .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        })
    }

    /// A command for the program with this name.
    pub fn command(&self, program: &str) -> Result<Command, RunError> {
        self.find(program)
            .map(Command::new)
            .ok_or_else(|| RunError::NotFound { program: program.to_owned() })
    }
}

/// Runs a command with no input, and returns its output whatever its exit status.
pub fn run(command: &mut Command, deadline: Duration) -> Result<Output, RunError> {
    let program = command.get_program().to_string_lossy().into_owned();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let child = match command.spawn() {
        Ok(child) => child,
        Err(source) => return Err(RunError::Io { program, source }),
    };
    let group = Pid::from_child(&child);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait_with_output()));
    match receiver.recv_timeout(deadline) {
        Ok(output) => output.map_err(|source| RunError::Io { program, source }),
        Err(_) => {
            // It fails only if the group has just ended by itself.
            let _ = kill_process_group(group, Signal::KILL);
            Err(RunError::TimedOut { program, deadline })
        }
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
    fn only_executable_files_in_absolute_folders_are_programs() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("notes"), "").unwrap();
        assert_eq!(Programs::on_path(folder.path().as_ref()).find("notes"), None);
        assert!(Programs::on_path(".:bin:".as_ref()).folders.is_empty());
    }
}

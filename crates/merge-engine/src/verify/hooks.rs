//! Finding and running the scripts for an event.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_host::{Ending, Programs, RunError};

use crate::git::forget_checkout;
use crate::{Error, Progress, Surroundings};

pub(super) const REPOSITORY_HOOKS: &str = ".towpath/hooks";

const OUTPUT_BYTES: usize = 8 << 10;
/// `ENOEXEC`: an executable script with no `#!` line.
const NOT_A_PROGRAM: i32 = 8;

/// One hook that was run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// Its path: absolute for the user's, and from the top of the checkout for the repository's.
    pub name: String,
    /// Whether it exited 0.
    pub passed: bool,
    /// Its exit status, unless it was killed or could not be started.
    pub exit_code: Option<i32>,
    /// Whether it was killed because the time was up. No hook is run after it.
    pub timed_out: bool,
    /// The last 8 KiB that it printed, on both streams.
    pub output: String,
}

pub(super) struct Hook {
    pub(super) file: PathBuf,
    pub(super) name: String,
    is_executable: bool,
}

impl Hook {
    /// `EVENT.sh`, and then the files in `EVENT.d` by name. They are named as if they were in `shown_in`.
    pub(super) fn find(folder: &Path, event: &str, shown_in: &Path) -> Result<Vec<Self>, Error> {
        let more = PathBuf::from(format!("{event}.d"));
        let entries =
            match folder.join(&more).read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>) {
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                    ) =>
                {
                    Vec::new()
                }
                entries => entries.map_err(Error::at(&folder.join(&more)))?,
            };
        let mut names: Vec<OsString> = entries.iter().map(|entry| entry.file_name()).collect();
        names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
        names.sort();
        let hook = |path: PathBuf| {
            let file = folder.join(&path);
            // A link that leads nowhere is a check that fails, and not one that is not there.
            let metadata = file
                .metadata()
                .or_else(|_| file.symlink_metadata())
                .ok()
                .filter(|own| !own.is_dir())?;
            let is_executable = metadata.permissions().mode() & 0o111 != 0;
            let name = shown_in.join(&path).display().to_string();
            (is_executable || path.extension().is_some_and(|extension| extension == "sh"))
                .then_some(Self { file, name, is_executable })
        };
        Ok([format!("{event}.sh").into()]
            .into_iter()
            .chain(names.iter().map(|name| more.join(name)))
            .filter_map(hook)
            .collect())
    }

    /// A checkout's own hooks, and the places in it that they really lie in once links are followed.
    pub(super) fn of_checkout(
        checkout: &Path,
        event: &str,
    ) -> Result<(Vec<Self>, Vec<PathBuf>), Error> {
        let folder = checkout.join(REPOSITORY_HOOKS);
        let hooks = Self::find(&folder, event, REPOSITORY_HOOKS.as_ref())?;
        let root = checkout.canonicalize().map_err(Error::at(checkout))?;
        let real =
            |place: PathBuf| Some(place.canonicalize().ok()?.strip_prefix(&root).ok()?.to_owned());
        let places = hooks
            .iter()
            .map(|hook| hook.file.clone())
            .chain([folder.join(format!("{event}.d"))])
            .filter_map(real)
            .collect();
        Ok((hooks, places))
    }

    pub(super) fn run(
        &self,
        programs: &Programs,
        folder: &Path,
        variables: &[(&str, OsString)],
        deadline: Duration,
        surroundings: &dyn Surroundings,
    ) -> Result<Check, Error> {
        surroundings.report(Progress::CheckStarted(&self.name));
        let mut output = Output { surroundings, tail: Vec::new(), line: Vec::new() };
        let mut start = |mut command: Command| {
            forget_checkout(&mut command);
            command.current_dir(folder).env("PWD", folder).envs(variables.iter().cloned());
            towpath_host::stream(command, deadline, &|| surroundings.is_cancelled(), &mut |bytes| {
                output.take(bytes)
            })
        };
        let ending = match self.is_executable.then(|| start(programs.command_at(&self.file))) {
            Some(Err(RunError::Io { source, .. }))
                if source.raw_os_error() == Some(NOT_A_PROGRAM) =>
            {
                None
            }
            ending => ending,
        };
        let ending = ending.unwrap_or_else(|| {
            let mut shell = programs.command_at("/bin/sh".as_ref());
            shell.arg(&self.file);
            start(shell)
        });
        let (exit_code, timed_out) = match ending {
            Ok(Ending::Exited(status)) => (status.code(), false),
            Ok(Ending::Cancelled) => return Err(Error::Cancelled),
            Ok(_) => (None, true),
            Err(error) => {
                output.take(format!("{error}\n").as_bytes());
                (None, false)
            }
        };
        let check = Check {
            name: self.name.clone(),
            passed: exit_code == Some(0),
            exit_code,
            timed_out,
            output: output.finish(),
        };
        surroundings.report(Progress::CheckEnded(&check));
        Ok(check)
    }
}

struct Output<'s> {
    surroundings: &'s dyn Surroundings,
    tail: Vec<u8>,
    line: Vec<u8>,
}

impl Output<'_> {
    fn take(&mut self, bytes: &[u8]) {
        self.tail.extend(bytes);
        self.tail.drain(..self.tail.len().saturating_sub(OUTPUT_BYTES));
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(piece);
            if piece.ends_with(b"\n") || self.line.len() >= OUTPUT_BYTES {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        self.surroundings
            .report(Progress::CheckOutput(String::from_utf8_lossy(&self.line).trim_end()));
        self.line.clear();
    }

    fn finish(mut self) -> String {
        if !self.line.is_empty() {
            self.end_line();
        }
        String::from_utf8_lossy(&self.tail).into_owned()
    }
}

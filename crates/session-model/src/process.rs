use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::Timestamp;

/// The running processes, as far as providers need them to tell whether a session is live.
///
/// Every method only looks: none signals a process or takes a lock.
pub trait ProcessTable: Send + Sync {
    /// Names the set of processes that pids refer to here: `darwin`, or on Linux
    /// `linux:<machine id>:pid:[<namespace inode>]`.
    fn domain(&self) -> Option<String>;

    /// When the process started, or `None` if there is no such process or it has exited.
    ///
    /// With the pid, this tells a process from a later one that was given the same pid. It is in
    /// the system's own words: field 22 of `/proc/<pid>/stat` on Linux, else `ps -o lstart`.
    fn start_mark(&self, pid: u32) -> Result<Option<String>, Unknowable>;

    /// The earliest that the process can have started, if it is there.
    fn started_at(&self, _pid: u32) -> Option<Timestamp> {
        None
    }

    /// The process that started this one, if both are there and can be seen.
    fn parent(&self, pid: u32) -> Option<u32>;

    /// The arguments that a process was started with, after its own name, if they can be seen exactly.
    fn arguments(&self, _pid: u32) -> Option<Vec<String>> {
        None
    }

    /// When the machine last started, if it says.
    fn booted_at(&self) -> Option<Timestamp>;

    /// Whether a process of this program that was running at this time may still be, out of sight. A
    /// sandbox or a container shows neither the processes around it nor their locks.
    fn may_hide(&self, _program: &str, _running_at: Timestamp) -> bool {
        false
    }

    /// The processes of the program with this name.
    fn running(&self, program: &str) -> Result<Vec<RunningProgram>, Unknowable>;

    /// This user's processes that have exactly one of these names, or run a JavaScript file or an npm
    /// package that has.
    fn running_scripts(&self, names: &[&str]) -> Result<Vec<RunningProgram>, Unknowable> {
        let found = names.iter().map(|name| self.running(name));
        Ok(found.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Who holds a lock on each of these files. Files that are not locked are left out.
    fn lock_holders(&self, files: &[PathBuf]) -> Result<Vec<FileHolder>, Unknowable>;
}

/// The system would not answer a question about its processes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unknowable(pub String);

/// A process, and what it has open.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunningProgram {
    /// Its pid.
    pub pid: u32,
    /// Its working folder, if that can be seen.
    pub cwd: Option<PathBuf>,
    /// The files that it has open, as far as they can be seen.
    pub open_files: Vec<PathBuf>,
}

impl RunningProgram {
    /// A process of which nothing more is known yet.
    pub fn new(pid: u32) -> Self {
        Self { pid, cwd: None, open_files: Vec::new() }
    }

    /// Whether it has a terminal open.
    pub fn has_terminal(&self) -> bool {
        let is_terminal =
            |file: &str| file.starts_with("/dev/pts/") || file.starts_with("/dev/tty");
        self.open_files.iter().filter_map(|file| file.to_str()).any(is_terminal)
    }
}

/// A process that holds a lock on a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileHolder {
    /// The file, as it was asked about.
    pub file: PathBuf,
    /// The holder's pid.
    pub pid: u32,
}

impl FileHolder {
    /// `pid` holds `file`.
    pub fn new(file: &Path, pid: u32) -> Self {
        Self { file: file.to_owned(), pid }
    }
}

/// The process that Towpath runs in, which an agent may have started.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    /// The value of one of its variables, unless that is unset or empty.
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    /// Whether it is the process with this pid, or descends from it.
    pub descends_from: &'a dyn Fn(u32) -> bool,
}

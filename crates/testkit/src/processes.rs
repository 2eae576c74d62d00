use std::collections::HashMap;
use std::path::PathBuf;

use towpath_session_model::{FileHolder, ProcessTable, RunningProgram, Timestamp, Unknowable};

/// A made-up process table. The default has nothing running.
#[derive(Clone, Debug, Default)]
pub struct Processes {
    /// The name of its pid namespace.
    pub domain: Option<String>,
    /// The start mark of each live pid.
    pub start_marks: HashMap<u32, String>,
    /// When each pid that says so started.
    pub started_at: HashMap<u32, Timestamp>,
    /// The parent of each pid that has one.
    pub parents: HashMap<u32, u32>,
    /// The arguments of each pid that shows them.
    pub arguments: HashMap<u32, Vec<String>>,
    /// When the machine started.
    pub booted_at: Option<Timestamp>,
    /// Whether there may be processes that it does not show.
    pub is_sandboxed: bool,
    /// Each running program's name, and the process.
    pub programs: Vec<(&'static str, RunningProgram)>,
    /// The locks that are held.
    pub locks: Vec<FileHolder>,
    /// If set, every question fails with this.
    pub failure: Option<Unknowable>,
}

impl Processes {
    fn answer<T>(&self, answer: T) -> Result<T, Unknowable> {
        self.failure.clone().map_or(Ok(answer), Err)
    }
}

impl ProcessTable for Processes {
    fn domain(&self) -> Option<String> {
        self.domain.clone()
    }

    fn start_mark(&self, pid: u32) -> Result<Option<String>, Unknowable> {
        self.answer(self.start_marks.get(&pid).cloned())
    }

    fn started_at(&self, pid: u32) -> Option<Timestamp> {
        self.started_at.get(&pid).copied()
    }

    fn parent(&self, pid: u32) -> Option<u32> {
        self.parents.get(&pid).copied()
    }

    fn arguments(&self, pid: u32) -> Option<Vec<String>> {
        self.arguments.get(&pid).cloned()
    }

    fn booted_at(&self) -> Option<Timestamp> {
        self.booted_at
    }

    fn may_hide(&self, _: &str, _: Timestamp) -> bool {
        self.is_sandboxed
    }

    fn running(&self, program: &str) -> Result<Vec<RunningProgram>, Unknowable> {
        self.answer(
            self.programs
                .iter()
                .filter(|(name, _)| *name == program)
                .map(|(_, process)| process.clone())
                .collect(),
        )
    }

    fn lock_holders(&self, files: &[PathBuf]) -> Result<Vec<FileHolder>, Unknowable> {
        self.answer(self.locks.iter().filter(|lock| files.contains(&lock.file)).cloned().collect())
    }
}

//! Why a command did not do its work, with the next steps that it suggests.

use towpath::merge::{Blocker, MergeError};
use towpath::prs::Problem;
use towpath::{Error, hints};
use towpath_daemon::SuperviseError;

pub(crate) struct Failure {
    pub(crate) messages: Vec<String>,
    pub(crate) hints: Vec<String>,
    pub(crate) status: u8,
}

impl Failure {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { messages: vec![message.to_string()], hints: Vec::new(), status: 1 }
    }

    pub(crate) fn usage(message: impl ToString) -> Self {
        Self { status: 2, ..Self::new(message) }
    }

    /// For an answer that has been printed, and is that the work is not done.
    pub(crate) fn silent() -> Self {
        Self { messages: Vec::new(), hints: Vec::new(), status: 1 }
    }

    /// For a command that goes on after an item fails. None if none did.
    pub(crate) fn of_all(messages: impl Iterator<Item = String>) -> Option<Self> {
        let messages: Vec<String> = messages.collect();
        (!messages.is_empty()).then_some(Self { messages, ..Self::silent() })
    }

    /// None if GitHub gave none.
    pub(crate) fn of_problems(problems: &[Problem]) -> Option<Self> {
        let failure = Self::of_all(problems.iter().map(ToString::to_string))?;
        Some(Self {
            hints: problems.iter().map(|problem| problem.next_step.clone()).collect(),
            ..failure
        })
    }

    /// Each blocker, and then the next step for each. `branch` is how to name it to another command.
    pub(crate) fn blocked(blockers: &[Blocker], branch: &str) -> Self {
        Self {
            messages: blockers.iter().map(ToString::to_string).collect(),
            hints: hints::for_blockers(blockers, branch),
            status: 1,
        }
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

impl From<SuperviseError> for Failure {
    fn from(error: SuperviseError) -> Self {
        match error {
            SuperviseError::Service(_) => {
                Self::new(error).hint("`towpath daemon start` runs it with no service manager")
            }
            _ => Self::new(error),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::Merge(MergeError::Blocked { blockers }) => Self::blocked(blockers, "BRANCH"),
            _ => Self { hints: error.hints(), ..Self::new(error) },
        }
    }
}

//! Every error, with the next step that it suggests.

use std::process::ExitCode;

use towpath::Error;
use towpath::catalog::{LookupError, ResumeError};
use towpath::model::Session;

use crate::output;

const CANDIDATES_SHOWN: usize = 10;

pub(crate) struct Failure {
    message: String,
    hints: Vec<String>,
}

impl Failure {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), hints: Vec::new() }
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub(crate) fn report(self) -> ExitCode {
        output::error(&self.message);
        self.hints.iter().for_each(output::hint);
        ExitCode::FAILURE
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let failure = Self::new(&error);
        match error {
            Error::NoHome => {
                failure.hint("set HOME, or all of TOWPATH_HOME, CLAUDE_CONFIG_DIR and CODEX_HOME")
            }
            Error::Config { .. } => {
                failure.hint("correct the file, or move it away to use the defaults")
            }
            Error::Lookup(LookupError::NotFound { .. }) => {
                failure.hint("`towpath sessions --all` lists every id")
            }
            Error::Lookup(LookupError::Ambiguous { candidates, .. }) => {
                with_candidates(failure, &candidates)
            }
            Error::Resume(ResumeError::Running { short_id, .. }) => failure.hint(format!(
                "switch to it there, or branch off with `towpath resume {short_id} --fork`"
            )),
            Error::Resume(
                ResumeError::FolderGone { short_id, .. } | ResumeError::FolderUnknown { short_id },
            ) => {
                failure.hint(format!("choose a folder with `towpath resume {short_id} --cwd DIR`"))
            }
            Error::Resume(ResumeError::NotAFolder { .. }) => {
                failure.hint("give --cwd a folder that exists")
            }
            Error::Resume(ResumeError::Expired { short_id }) => {
                failure.hint(format!("`towpath show {short_id}` has what was saved of it"))
            }
            Error::Resume(ResumeError::Unreadable(_)) => {
                failure.hint("check the file's owner and permissions")
            }
            Error::Filter(_) => failure.hint("`git status` in that folder may say more"),
            Error::Who(_) => failure.hint("leave out the line to see who worked on the file"),
            _ => failure,
        }
    }
}

fn with_candidates(mut failure: Failure, candidates: &[Session]) -> Failure {
    for session in candidates.iter().take(CANDIDATES_SHOWN) {
        let title = session.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
        failure = failure.hint(format!(
            "use {} for {} {}{title}",
            session.short_id, session.harness, session.id
        ));
    }
    match candidates.len().saturating_sub(CANDIDATES_SHOWN) {
        0 => failure,
        more => failure.hint(format!("and {more} more, which `towpath sessions --all` lists")),
    }
}

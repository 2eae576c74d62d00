//! What to do next. Hints are for people and name the `towpath` command; their words may change.

#[cfg(feature = "merge")]
mod branches;
mod errors;

use std::path::Path;

use towpath_session_model::words::shell_word;

use crate::Error;
#[cfg(feature = "merge")]
pub use branches::{ASSUME_STOPPED, for_blocker, for_blockers, for_held_back};

impl Error {
    /// What sort of error it is, such as `session_not_found`. A code never changes, so programs can go by it.
    pub fn code(&self) -> &'static str {
        errors::diagnose(self).code
    }

    /// The next steps that it suggests. There are none where its message says all that there is.
    pub fn hints(&self) -> Vec<String> {
        errors::diagnose(self).hints
    }
}

/// For a session whose folder is gone, and seems to be at `moved_to` now.
pub fn follow_move(short_id: &str, moved_to: &Path) -> String {
    let folder = shell_word(&moved_to.to_string_lossy());
    format!(
        "another session from there has moved; `towpath resume {short_id} --cwd {folder}` follows it"
    )
}

struct Diagnosis {
    code: &'static str,
    hints: Vec<String>,
}

fn code(code: &'static str) -> Diagnosis {
    Diagnosis { code, hints: Vec::new() }
}

impl Diagnosis {
    fn hint(self, hint: impl Into<String>) -> Self {
        self.hints([hint.into()])
    }

    fn hints(mut self, hints: impl IntoIterator<Item = String>) -> Self {
        self.hints.extend(hints);
        self
    }
}

const STATE_HINT: &str = "check its permissions, or move it away to start afresh";

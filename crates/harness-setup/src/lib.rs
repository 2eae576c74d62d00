//! Adding Towpath's MCP server and instruction hook to a harness's settings, and taking them out again.
//!
//! This crate is a part of `towpath`, and any of it may change.
//!
//! Nothing is recorded of what was added: an [`Integration`] reads its [`SetupState`] from the settings.

mod hook;
mod server;
mod settings_file;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::{Programs, RunError};
use towpath_session_model::{Harness, lossy_path};

pub use hook::HookIntegration;
pub use server::ServerIntegration;

/// A part of Towpath that a harness can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SetupPart {
    /// `towpath mcp`.
    McpServer,
    /// `towpath hook`.
    InstructionHook,
}

/// Whether a harness has a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SetupState {
    /// It has.
    Present,
    /// It has not.
    Missing,
    /// It has only some of it, or names a `towpath` program that is gone.
    Broken,
    /// Its settings cannot be read, or have something else in that place. They are left alone.
    Blocked,
}

/// How one part stands in one harness's settings.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SetupItem {
    /// The harness.
    pub harness: Harness,
    /// The part.
    pub part: SetupPart,
    /// The file that it goes in.
    #[serde(serialize_with = "lossy_path")]
    pub file: PathBuf,
    /// Whether it is there.
    pub state: SetupState,
    /// Whether this call added or removed it.
    pub changed: bool,
    /// Why it is blocked, or was not changed.
    pub problem: Option<String>,
}

/// Which way to change the settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetupChange {
    /// Add what is missing or broken.
    Add,
    /// Take out what is there.
    Remove,
}

impl SetupChange {
    /// Whether there is something to do for a part in this state.
    pub fn applies_to(self, state: SetupState) -> bool {
        state != self.goal() && state != SetupState::Blocked
    }

    fn goal(self) -> SetupState {
        match self {
            Self::Add => SetupState::Present,
            Self::Remove => SetupState::Missing,
        }
    }
}

/// Why a harness's settings were not read or changed.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The system refused.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The file is not well formed.
    #[error("it cannot be parsed: {0}")]
    Malformed(String),
    /// A key has another kind of value than the harness documents.
    #[error("`{0}` in it is not of the usual shape")]
    Shape(String),
    /// Programs differ over which of two keys counts.
    #[error("it has `{0}` twice")]
    Twice(String),
    /// The name is taken.
    #[error("it has a server named `towpath` that runs something else")]
    NameTaken,
    /// The user added the server.
    #[error("the server is there as `{0}`, which setup did not add")]
    OtherName(String),
    /// The file is not as it was read.
    #[error("another program changed it meanwhile")]
    Changed,
    /// The harness's command did not end.
    #[error(transparent)]
    Run(#[from] RunError),
    /// It failed.
    #[error("`{command}` failed: {said}")]
    Refused {
        /// Its first words.
        command: String,
        /// The last line that it printed, masked.
        said: String,
    },
    /// The file does not show the change, or has a part that the user wrote.
    #[error("it is not as it should be now, so change it by hand")]
    NoEffect,
}

/// One part in one settings file.
pub trait Integration {
    /// The harness, the part and the file.
    fn place(&self) -> (Harness, SetupPart, &Path);
    /// Reads the file.
    fn state(&self) -> Result<SetupState, SetupError>;
    /// Adds the part, which is missing.
    fn add(&self) -> Result<(), SetupError>;
    /// Takes out all that there is of it.
    fn remove(&self) -> Result<(), SetupError>;

    /// How it stands now.
    fn inspect(&self) -> SetupItem {
        let (harness, part, file) = self.place();
        let state = self.state();
        let problem = state.as_ref().err().map(ToString::to_string);
        let state = state.unwrap_or(SetupState::Blocked);
        SetupItem { harness, part, file: file.to_owned(), state, changed: false, problem }
    }

    /// Makes the change unless it has been made, and reads the file again to see that it was.
    fn apply(&self, change: SetupChange) -> SetupItem {
        let before = self.inspect();
        if !change.applies_to(before.state) {
            return before;
        }
        let mut outcome = if before.state == SetupState::Missing { Ok(()) } else { self.remove() };
        if change == SetupChange::Add {
            outcome = outcome.and_then(|()| self.add());
        }
        let after = self.inspect();
        if after.state == change.goal() {
            return SetupItem { changed: true, ..after };
        }
        let failure = outcome.err().map(|error| error.to_string());
        let problem = failure.or(after.problem).unwrap_or(SetupError::NoEffect.to_string());
        SetupItem { problem: Some(problem), ..after }
    }
}

/// The `towpath` program that harnesses are to run.
#[derive(Clone, Copy)]
pub struct OwnProgram<'a> {
    /// Where it is.
    pub path: &'a Path,
    /// The programs on the `PATH`.
    pub programs: &'a Programs,
}

impl OwnProgram<'_> {
    /// None unless a word names this program or another `towpath`. Else, whether that is still there.
    fn state_of(self, word: &str) -> Option<SetupState> {
        let path = Path::new(word);
        if path != self.path && !path.ends_with("towpath") {
            return None;
        }
        // A word that begins with `~` or a variable is for a shell to expand.
        let is_literal = path.is_absolute() || word == "towpath";
        let is_gone = is_literal && self.programs.find(word).is_none();
        Some(if is_gone { SetupState::Broken } else { SetupState::Present })
    }
}

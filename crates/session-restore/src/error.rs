use std::path::PathBuf;

use towpath_platform::tmux::TmuxError;
use towpath_session_index::{LookupError, ResumeError};
use towpath_session_model::Harness;

use crate::KeepError;

/// Why a session was not started or reopened.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    /// The session cannot be reopened.
    #[error(transparent)]
    Resume(#[from] ResumeError),
    /// tmux is missing, or did not do what was asked.
    #[error(transparent)]
    Tmux(#[from] TmuxError),
    /// The harness that a session needs is not installed.
    #[error("`{program}` is not on the PATH")]
    NoHarness {
        /// Its program.
        program: String,
    },
    /// No provider can start a session of this harness.
    #[error("`{harness}` is not a harness that Towpath can start")]
    UnknownHarness {
        /// Its name.
        harness: String,
    },
    /// A window was opened, and the harness in it ended straight away.
    #[error("the client for session {short_id} ended as soon as it was started")]
    ClosedAtOnce {
        /// The session.
        short_id: String,
    },
    /// A kept transcript cannot be put back.
    #[error("the kept copy of session {short_id} cannot be put back: {source}")]
    PutBack {
        /// The session.
        short_id: String,
        /// Why not.
        source: KeepError,
    },
    /// A session's worktree was made, and its harness was not started in tmux.
    #[error("the worktree {} is ready, but the harness is not running there: {problem}", worktree.display())]
    NotLaunched {
        /// The worktree.
        worktree: PathBuf,
        /// Why not.
        problem: String,
    },
    /// Turn commits would silently not happen.
    #[error("{harness} cannot be given a hook, so its work cannot be committed after each turn")]
    NoHooks {
        /// The harness.
        harness: Harness,
    },
    /// Turn commits or the `session-ready` and `session-turn` hooks would silently not happen.
    #[error("those arguments for {harness} would replace the hooks that Towpath gives it")]
    HooksOverridden {
        /// The harness.
        harness: Harness,
    },
}

impl From<LookupError> for LaunchError {
    fn from(error: LookupError) -> Self {
        Self::Resume(error.into())
    }
}

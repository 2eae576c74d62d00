//! The documents of the commands that get back into sessions.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::tmux::SessionName;
use towpath_session_model::{ResumeSpec, Session, Warning, lossy_paths};
use towpath_session_restore::{KeptSession, NotReplayed, Restored, ResumePlan, WaitingAgent};

use super::SCHEMA_VERSION;

/// The output of `towpath resume --print`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Resume {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What to run.
    #[serde(flatten)]
    pub command: ResumeSpec,
    /// The session that it reopens.
    pub session: Session,
    /// The tmux session that it was last in. The command itself does not involve tmux.
    pub tmux_session: Option<SessionName>,
    /// What it was launched with before, and does not get again.
    pub not_replayed: NotReplayed,
    /// The files that were just put back from a kept copy.
    #[serde(serialize_with = "lossy_paths")]
    pub put_back: Vec<PathBuf>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath restore`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Restore {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The sessions that were open before a reboot or a crash, newest activity first.
    pub sessions: Vec<Restored>,
    /// Whether tmux is installed. Without it, running the commands is up to the caller.
    pub has_tmux: bool,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath keep`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Keep {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The sessions, those that were named first.
    pub sessions: Vec<KeptSession>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath next`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Next {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The agents that are waiting on the user, the longest first.
    pub agents: Vec<WaitingAgent>,
    /// The index of the one to go to: the first in a known pane, or from one of those panes, the one after it.
    pub next: Option<usize>,
}

impl From<ResumePlan> for Resume {
    fn from(plan: ResumePlan) -> Self {
        let ResumePlan { command, session, tmux_session, not_replayed, put_back, warnings } = plan;
        Self {
            schema_version: SCHEMA_VERSION,
            command,
            session,
            tmux_session,
            not_replayed,
            put_back,
            warnings,
        }
    }
}

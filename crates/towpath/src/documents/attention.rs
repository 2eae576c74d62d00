//! The documents of the daemon, and of going to what is waiting.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_control::Status;
use towpath_handoff::Note;
use towpath_host::tmux::Pane;
use towpath_pr_queue::{Entry, Health};
use towpath_session_model::{ResumeSpec, Session, Timestamp, Warning, lossy_path};

/// The output of `towpath daemon status`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DaemonStatus {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What the daemon says of itself, if it answers.
    pub daemon: Option<Status>,
    /// Why it does not, and what to do.
    pub error: Option<String>,
    /// How the last pass went, whichever daemon made it.
    pub queue: Health,
    /// The folder of its log and its socket.
    #[serde(serialize_with = "lossy_path")]
    pub folder: PathBuf,
    /// The problems with this machine's files.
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

/// A running agent that needs the user.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WaitingAgent {
    /// Its session.
    pub session: Session,
    /// What it needs.
    pub waiting_for: WaitingFor,
    /// When it last did anything.
    pub since: Timestamp,
    /// Its pane, if that is known.
    pub pane: Option<Pane>,
}

/// What an agent needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitingFor {
    /// An answer to a permission prompt or a dialog.
    Answer,
    /// The next prompt, after a long turn.
    Prompt,
}

/// The output of `towpath investigate`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Investigate {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The pull request.
    pub pull_request: Entry,
    /// How an agent was come by.
    pub action: Investigation,
    /// Its session, unless that is new.
    pub session: Option<Session>,
    /// The opening prompt.
    pub prompt: String,
    /// The command that opens the agent, unless it was open.
    pub command: Option<ResumeSpec>,
    /// The pane that it is in, unless it was only described.
    pub pane: Option<Pane>,
    /// What became of the prompt, if the agent was open and had not had it.
    pub note: Option<Note>,
    /// Whether the pull request's own agent settings and instructions were left out of its checkout.
    pub is_guarded: bool,
}

/// How an agent was come by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Investigation {
    /// One was open.
    Found,
    /// The session that made the pull request was resumed.
    Resumed,
    /// A new one was started in a checkout of its head.
    Started,
}

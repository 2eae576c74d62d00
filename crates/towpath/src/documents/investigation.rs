//! The document of `towpath investigate`.

use schemars::JsonSchema;
use serde::Serialize;
use towpath_agent_messages::Note;
use towpath_platform::tmux::Pane;
use towpath_pr_queue::{Problem, QueueEntry};
use towpath_session_model::{ResumeSpec, Session};
use towpath_session_restore::NotReplayed;

/// The output of `towpath investigate`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Investigate {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The pull request.
    pub pull_request: QueueEntry,
    /// How an agent was come by.
    pub action: Investigation,
    /// Its session, unless that is new.
    pub session: Option<Session>,
    /// The opening prompt.
    pub prompt: String,
    /// The command that opens the agent, unless it was open.
    pub command: Option<ResumeSpec>,
    /// What a session that is resumed was launched with before, and does not get again.
    pub not_replayed: NotReplayed,
    /// The pane that it is in, unless it was only described.
    pub pane: Option<Pane>,
    /// What became of the prompt, if the agent was open and had not had it.
    pub note: Option<Note>,
    /// Whether the pull request's own agent settings and instructions were left out of its checkout.
    pub is_guarded: bool,
    /// Why the prompt lacks a failed check's log.
    pub problems: Vec<Problem>,
}

/// How an agent was come by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Investigation {
    /// One was open.
    Found,
    /// The session that made the pull request was resumed.
    Resumed,
    /// A new one was started: on its branch if it is the user's own, and else in a checkout of its head.
    Started,
}

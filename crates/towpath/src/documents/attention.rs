//! The document of `towpath next`.

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::tmux::Pane;
use towpath_session_model::{Session, Timestamp};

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

/// An agent that needs the user.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WaitingAgent {
    /// Its session.
    pub session: Session,
    /// What it needs.
    pub waiting_for: WaitingFor,
    /// When it last did anything, or when its note was written.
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
    /// A note that could not be delivered. Its session may be closed.
    Note,
}

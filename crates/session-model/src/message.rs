use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Timestamp, ToolOutcome};

/// One step of a session's dialogue. Its text is masked for secrets, and otherwise as written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Message {
    /// What sort of step it is.
    pub kind: MessageKind,
    /// When it was recorded.
    pub at: Option<Timestamp>,
    /// What was said, or for a tool, its name and what it was given.
    pub text: String,
    /// For a tool, how its call went, if that is recorded before the turn goes on.
    pub outcome: Option<ToolOutcome>,
}

impl Message {
    /// A message of this kind.
    pub fn new(kind: MessageKind, at: Option<Timestamp>, text: impl Into<String>) -> Self {
        Self { kind, at, text: text.into(), outcome: None }
    }
}

/// What sort of step a [`Message`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    /// A person typed it for the model.
    Prompt,
    /// A person typed or picked it for the harness or the shell.
    Command,
    /// Another agent or an automation sent it to the model.
    Relayed,
    /// The model said it.
    Reply,
    /// The model called a tool.
    Tool,
    /// The turn was interrupted or failed.
    Notice,
}

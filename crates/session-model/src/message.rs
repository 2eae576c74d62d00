use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{SessionId, Timestamp, ToolOutcome};

/// One step of a session's dialogue. Its text is masked for secrets, and otherwise as written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Message {
    /// What sort of step it is.
    pub kind: MessageKind,
    /// When it was recorded.
    pub at: Option<Timestamp>,
    /// The turn that it is in. Each prompt or relayed message begins one, and the first is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// What was said, or for a tool, its name and the start of what it was given.
    pub text: String,
    /// For a tool, how its call went, if that is recorded soon after.
    pub outcome: Option<ToolOutcome>,
    /// For a tool, the rest of its call, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<ToolDetails>,
    /// The subagent that starts here, or in whose transcript `--grep` found it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<SessionId>,
}

impl Message {
    /// A message of this kind.
    pub fn new(kind: MessageKind, at: Option<Timestamp>, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { kind, at, turn: None, text, outcome: None, details: None, subagent: None }
    }

    /// Its text, and each text of its details.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let details = self.details.iter().flat_map(|details| {
            let diffs = details.changes.iter().map(|change| &change.diff);
            [&details.command].into_iter().chain(diffs).chain([&details.output])
        });
        [&self.text].into_iter().chain(details).map(String::as_str)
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
    /// The model proposed a plan or a list of steps.
    Plan,
    /// The harness summed up the conversation so far.
    Summary,
    /// A subagent started. The text is the start of its task.
    Subagent,
    /// A subagent answered.
    Report,
}

/// What a tool call ran, changed and printed. Each text is masked, and cut at 1 MiB.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolDetails {
    /// The whole command, or for another tool, what it was given if the message has only a part of that.
    pub command: String,
    /// The changes that it made, or asked for if it did not succeed.
    pub changes: Vec<FileChange>,
    /// What it printed, as far as the transcript has that.
    pub output: String,
}

/// What a tool call does to one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileChange {
    /// The file, as the call names it.
    pub path: PathBuf,
    /// The hunks of a unified diff.
    pub diff: String,
}

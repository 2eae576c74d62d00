//! The kinds of text that are searched.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A kind of text that is searched.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    /// The session's title.
    Title,
    /// Something that a person typed.
    Prompt,
    /// Something that the model said.
    Reply,
    /// A plan or a list of steps.
    Plan,
    /// A summary by the harness, or by `towpath summarize`.
    Summary,
    /// What a subagent was told or said.
    Subagent,
    /// A command that an agent ran, or what it asked another tool for.
    Command,
    /// A branch that it worked on.
    Branch,
    /// A folder that it worked in, or a file that it read or changed.
    Path,
    /// The id of the session or of one of its subagents, or the number of a pull request that it opened.
    Id,
    /// A change that an agent made to a file.
    Edit,
    /// What a tool printed.
    Output,
}

impl Field {
    /// Every one. Those that are [indexed](Self::is_indexed) come first.
    pub const ALL: [Self; 12] = [
        Self::Title,
        Self::Prompt,
        Self::Reply,
        Self::Plan,
        Self::Summary,
        Self::Subagent,
        Self::Command,
        Self::Branch,
        Self::Path,
        Self::Id,
        Self::Edit,
        Self::Output,
    ];

    pub(super) const INDEXED: usize = Self::Edit as usize;

    /// The others are never stored, and are read from the transcripts when a search needs them.
    pub fn is_indexed(self) -> bool {
        (self as usize) < Self::INDEXED
    }

    /// Its name in JSON, after `--in` and after `in:`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Title => "title",
            Self::Prompt => "prompt",
            Self::Reply => "reply",
            Self::Plan => "plan",
            Self::Summary => "summary",
            Self::Subagent => "subagent",
            Self::Command => "command",
            Self::Branch => "branch",
            Self::Path => "path",
            Self::Id => "id",
            Self::Edit => "edit",
            Self::Output => "output",
        }
    }

    /// The one with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| field.name() == name)
    }
}

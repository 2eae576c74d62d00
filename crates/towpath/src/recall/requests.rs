//! The doc comments here are what a model reads of each tool's arguments.

use schemars::JsonSchema;
use serde::Deserialize;
use towpath_session_model::Harness;

use super::PageRequest;

/// Which sessions to list.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ListRequest {
    /// Only those of this harness, such as `claude` or `codex`.
    pub harness: Option<Harness>,
    /// Only those that worked on this branch.
    pub branch: Option<String>,
    /// Only those active since this date (2026-01-31) or RFC 3339 time.
    pub since: Option<String>,
    /// Only those that had started by the end of this date, or by this time.
    pub until: Option<String>,
    /// Only those that are running now.
    pub running: bool,
    /// Also those that are archived or hidden, or whose transcripts are gone.
    pub all: bool,
    /// At most this many in a page.
    pub limit: Option<usize>,
    /// The page.
    #[serde(flatten)]
    pub page: PageRequest,
}

/// What to search for.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchRequest {
    /// Words that were said, run or printed. Double quotes make a phrase, and `not:WORD` leaves sessions out.
    pub query: String,
    /// The sessions to search.
    #[serde(flatten)]
    pub among: ListRequest,
}

/// Which session to describe.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ShowRequest {
    /// The session's id, or a unique start of it.
    pub id: String,
    /// The page.
    #[serde(flatten)]
    pub page: PageRequest,
}

/// Which part of a conversation to read.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReadRequest {
    /// The session's id, or a unique start of it.
    pub id: String,
    /// The first turn to read. Each prompt begins a turn, and the first is 1.
    pub from_turn: Option<u32>,
    /// The last turn to read.
    pub to_turn: Option<u32>,
    /// Instead of `from_turn`, this many turns from the end.
    pub last_turns: Option<u32>,
    /// Start just before the first message in those turns that has this text, or else all its words.
    pub around: Option<String>,
    /// Read the subagent with this id instead.
    pub subagent: Option<String>,
    /// Give each tool call's whole command, its diff and its output.
    #[serde(default)]
    pub details: bool,
    /// The page.
    #[serde(flatten)]
    pub page: PageRequest,
}

/// What to find the sessions behind.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WhoRequest {
    /// `PATH:LINE`, a path, a commit, a branch, a pull request's URL or number, or a ticket such as `RMI-12`.
    /// A path starts from the folder that the agent was launched in.
    pub target: String,
    /// The page.
    #[serde(flatten)]
    pub page: PageRequest,
}

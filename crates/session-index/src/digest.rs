//! What is kept of one transcript. Changing these types means raising the format in `cache`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use towpath_git_evidence::{RecorderState, Work};
use towpath_session_model::reader::Checkpoint;
use towpath_session_model::{ContextFill, Role, SessionId, SessionKey, Text, Timestamp, TurnEnd};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::usage::{Call, CallTotals};

/// Stands for an id of which only equality matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct IdHash([u8; 8]);

impl IdHash {
    pub(crate) fn of(id: Text<'_>) -> Self {
        Self(xxh3_64(id.as_written()).to_le_bytes())
    }

    /// Enough of it to tell that most ids differ.
    pub(crate) fn short(self) -> u32 {
        u64::from_le_bytes(self.0) as u32
    }

    /// The same for a title in any letter case.
    pub(crate) fn of_title(title: &str) -> Self {
        Self::of(title.to_lowercase().as_str().into())
    }
}

/// The part that is loaded to list a session.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Digest {
    /// A hash of everything besides the file's bytes that the reading depends on.
    pub(crate) recipe: u64,
    pub(crate) checkpoint: Checkpoint,
    /// Stays the same for as long as no text has left the transcript.
    pub(crate) epoch: u64,
    pub(crate) lineage: Lineage,
    pub(crate) facts: Facts,
}

/// The large part, which is loaded to read on or to show one session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Detail {
    pub(crate) decoder: Vec<u8>,
    /// Cached apart from the rest.
    #[serde(skip)]
    pub(crate) calls: Vec<Call>,
    pub(crate) last_prompt: Option<String>,
    pub(crate) last_reply: Option<String>,
    pub(crate) progress: RecorderState,
    /// How many turns of its own it has.
    pub(crate) turns: u32,
    pub(crate) waypoints: Vec<Waypoint>,
}

/// A place inside a long file, with all that it takes to read on from there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Waypoint {
    pub(crate) offset: u64,
    pub(crate) decoder: Vec<u8>,
    /// How many entries and turns come before it.
    pub(crate) entries: u32,
    pub(crate) turns: u32,
    /// The last activity before it.
    pub(crate) after: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub(crate) entries: Entries,
    /// Whether the model was ever addressed. Files of nothing but bookkeeping are no sessions.
    pub(crate) has_conversation: bool,
    /// Whether the file declared itself a session or subagent, or called a tool.
    pub(crate) has_purpose: bool,
    pub(crate) thread_of: Option<(Option<SessionId>, Role)>,
    pub(crate) forked_from: Option<SessionId>,
    pub(crate) carried_from: Option<SessionKey>,
    pub(crate) continued_in: Option<SessionId>,
    pub(crate) delegated: BTreeSet<IdHash>,

    pub(crate) version: Option<String>,
    pub(crate) is_headless: bool,
    pub(crate) was_in_desktop_app: bool,
    /// Whether a client still had it at the end of the file, if the file says.
    pub(crate) is_attached: Option<bool>,
    pub(crate) launch_cwd: Option<String>,
    pub(crate) relocated_cwd: Option<String>,
    /// The last folder that the agent was in, of those outside the launch folder.
    pub(crate) outside_cwd: Option<String>,

    pub(crate) created_at: Option<Timestamp>,
    pub(crate) last_activity_at: Option<Timestamp>,
    pub(crate) last_human_at: Option<Timestamp>,
    /// The first few long gaps in its activity.
    pub(crate) pauses: Vec<Range<Timestamp>>,
    pub(crate) turn: Turn,
    /// Whether the model had the last word. Not every client marks the end of a turn.
    pub(crate) ends_with_reply: bool,

    pub(crate) work: Work,
    /// Whether the detail has the digests of its edits.
    pub(crate) has_edits_followed: bool,
    pub(crate) call_totals: CallTotals,
    pub(crate) context_fill: Option<ContextFill>,
    pub(crate) words: Words,
    pub(crate) unrecognized: BTreeMap<String, u64>,
    pub(crate) has_unknown_shape: bool,
    /// Only for a transcript that is written anew as it goes on.
    pub(crate) told: Option<Told>,
}

/// Stands for all the text so far that a cache may hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Told(u64);

impl Told {
    pub(crate) fn add(&mut self, text: &[u8]) {
        if !text.is_empty() {
            self.0 = xxh3_64_with_seed(text, self.0);
        }
    }
}

/// The masked text, all of which stays empty while content is off.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Words {
    pub(crate) first_prompt: Option<String>,
    pub(crate) last_prompt: Option<String>,
    pub(crate) user_title: Option<String>,
    pub(crate) harness_title: Option<String>,
    /// From the first prompt that says something, or else the first that has words.
    pub(crate) prompt_title: Option<String>,
    /// From the first command that has arguments, for a session with no prompt.
    pub(crate) command_title: Option<String>,
    /// From the first message of a teammate or an automation, for the same, or from a subagent's task.
    pub(crate) relayed_title: Option<String>,
    /// Titles that this file gives to sessions in other files.
    pub(crate) names: BTreeMap<NameTarget, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum NameTarget {
    Session(IdHash),
    /// The same, by a name that the user chose.
    SessionByUser(IdHash),
    EndingAt(IdHash),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Turn {
    #[default]
    NoneYet,
    /// With the id and tool of each call that has no answer.
    Open(Vec<(IdHash, String)>),
    Ended(TurnEnd),
}

impl Turn {
    /// How it ended, supposing that nothing more will be written.
    pub(crate) fn end(&self) -> Option<TurnEnd> {
        match self {
            Self::NoneYet => None,
            Self::Open(calls) if calls.is_empty() => Some(TurnEnd::DiedMidTurn),
            Self::Open(_) => Some(TurnEnd::DiedMidTool),
            Self::Ended(end) => Some(*end),
        }
    }
}

/// Enough about a file's conversation records to find the files that it shares some with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entries {
    pub(crate) count: u32,
    /// Where a copy of this file could begin. The first is the file's own first entry.
    pub(crate) starts: Vec<IdHash>,
    /// The last own entry of each recent turn but the current one, oldest first.
    pub(crate) turn_ends: Vec<IdHash>,
    pub(crate) previous: Option<IdHash>,
    pub(crate) last: Option<IdHash>,
    pub(crate) copy_mark: Option<CopyMark>,
}

/// What a file's records themselves say about having been copied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CopyMark {
    pub(crate) parent: SessionId,
    /// How many entries there are from the start through the last marked one.
    pub(crate) marked: u32,
    /// How many there are before a person next typed, if one has. Only some copies are marked.
    pub(crate) before_next_input: Option<u32>,
}

/// Which of a file's entries are another session's. The facts were folded without those.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lineage {
    pub(crate) parent: Option<SessionId>,
    pub(crate) inherited: u32,
    /// A hash of the related files that this was worked out from; zero if there were none.
    pub(crate) family: u64,
    /// The entry count at the time, if the last entry was shared and so more might change the answer.
    pub(crate) holds_at: Option<u32>,
}

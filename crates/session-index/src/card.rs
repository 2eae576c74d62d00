//! The little that every run needs to know of every transcript.
//!
//! Cards are enough to tell what has changed, to group files into sessions and to order those.
//! A digest is then loaded only for the sessions that are shown.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use towpath_session_model::Version;
use towpath_session_model::{Role, SessionId, SessionKey, Timestamp, TurnEnd};

use crate::digest::{CopyMark, Digest, IdHash, Lineage, NameTarget};
use crate::titles::says_something;

/// Taken from a [`Digest`], and cached with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Card {
    /// Stands for the file as it was read, and how: see [`signature`].
    pub(crate) signature: u64,
    pub(crate) file_id: Option<(u64, u64)>,
    pub(crate) epoch: u64,
    pub(crate) is_damaged: bool,
    pub(crate) has_unknown_shape: bool,
    pub(crate) has_conversation: bool,
    pub(crate) has_purpose: bool,
    /// Whether it is a fork in which nothing telling was typed, which goes by its parent's title.
    pub(crate) borrows_title: bool,
    pub(crate) is_headless: bool,
    pub(crate) was_in_desktop_app: bool,
    pub(crate) is_attached: Option<bool>,
    pub(crate) is_cut_off: bool,
    pub(crate) launch_cwd: Option<String>,
    pub(crate) created_at: Option<Timestamp>,
    pub(crate) last_activity_at: Option<Timestamp>,
    pub(crate) pauses: Vec<Range<Timestamp>>,
    pub(crate) thread_of: Option<(Option<SessionId>, Role)>,
    pub(crate) continued_in: Option<SessionId>,
    pub(crate) carried_from: Option<SessionKey>,
    pub(crate) delegated: Vec<IdHash>,
    /// The name that the user gave it, else the harness's.
    pub(crate) title: Option<IdHash>,
    pub(crate) names: BTreeMap<NameTarget, String>,
    pub(crate) entries: Outline,
    pub(crate) lineage: Lineage,
}

/// The part of [`Entries`](crate::digest::Entries) that forks are found by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub(crate) count: u32,
    pub(crate) starts: Vec<IdHash>,
    pub(crate) copy_mark: Option<CopyMark>,
}

impl Card {
    pub(crate) fn of(digest: &Digest) -> Self {
        let facts = &digest.facts;
        let version = digest.checkpoint.version();
        let entries = &facts.entries;
        let title = facts.words.user_title.as_ref().or(facts.words.harness_title.as_ref());
        Self {
            signature: signature(version, digest.recipe),
            file_id: version.file_id(),
            is_damaged: !digest.checkpoint.damage().is_empty(),
            epoch: digest.epoch,
            has_unknown_shape: facts.has_unknown_shape,
            has_conversation: facts.has_conversation,
            has_purpose: facts.has_purpose,
            borrows_title: !facts.words.prompt_title.as_deref().is_some_and(says_something)
                && (facts.forked_from.is_some() || digest.lineage.parent.is_some()),
            is_headless: facts.is_headless,
            was_in_desktop_app: facts.was_in_desktop_app,
            is_attached: facts.is_attached,
            is_cut_off: facts.turn.end().is_some_and(TurnEnd::is_cut_off) && !facts.ends_with_reply,
            launch_cwd: facts.launch_cwd.clone(),
            created_at: facts.created_at,
            last_activity_at: facts.last_activity_at,
            pauses: facts.pauses.clone(),
            thread_of: facts.thread_of.clone(),
            delegated: facts.delegated.iter().copied().collect(),
            continued_in: facts.continued_in.clone(),
            carried_from: facts.carried_from.clone(),
            title: title.map(|title| IdHash::of_title(title)),
            names: facts.words.names.clone(),
            entries: Outline {
                count: entries.count,
                starts: entries.starts.clone(),
                copy_mark: entries.copy_mark.clone(),
            },
            lineage: digest.lineage.clone(),
        }
    }
}

pub(crate) fn signature(version: &Version, recipe: u64) -> u64 {
    hash((version, recipe))
}

/// Another build may give another hash, which only has the cache rebuilt.
pub(crate) fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

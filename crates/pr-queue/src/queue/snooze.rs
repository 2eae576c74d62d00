//! The pull requests that the user has put off.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::store::{Folder, StoreError, Versioned};
use towpath_session_model::Timestamp;

use crate::{Attention, Pull, QueueEntry, Reason, Relationship};

pub(super) const FILE: &str = "snoozes";

/// A pull request is hidden until something new happens on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Snooze {
    /// When that began.
    pub since: Timestamp,
    /// When it ends even if nothing does.
    pub until: Option<Timestamp>,
}

/// A snooze, and what the user had seen. GitHub's clock need not agree with this machine's.
#[derive(Serialize, Deserialize)]
struct Record {
    snooze: Snooze,
    reasons: Vec<Attention>,
    news_at: Timestamp,
    head_commit: String,
    /// False in a record from a release that knew neither `bot_feedback` nor `behind`.
    #[serde(default)]
    knows_bots_and_behind: bool,
}

impl Record {
    fn has_expired(&self, now: Timestamp) -> bool {
        self.snooze.until.is_some_and(|until| until <= now)
    }

    fn is_woken_by(&self, QueueEntry { pull, turn, .. }: &QueueEntry) -> bool {
        let is_new = |reason: &Reason| {
            let could_be_seen = self.knows_bots_and_behind
                || reason.since > self.snooze.since
                || !matches!(reason.attention, Attention::BotFeedback | Attention::Behind);
            could_be_seen && !self.reasons.contains(&reason.attention)
        };
        turn.news_at > self.news_at
            || turn.reasons.iter().any(is_new)
            || (turn.relationship != Relationship::Author && pull.head_commit != self.head_commit)
    }
}

/// By [`key`]. A stored format: every release must read what earlier ones wrote.
#[derive(Default, Serialize, Deserialize)]
struct Records(BTreeMap<String, Record>);

impl Versioned for Records {
    const VERSION: u32 = 1;
}

/// Two hosts can give one id. github.com's has no host before it.
fn key(pull: &Pull) -> String {
    match pull.name.repo.host() {
        host if host.is_public() => pull.id.clone(),
        host => format!("{host} {}", pull.id),
    }
}

pub(super) struct Snoozes(Folder<Records>);

impl Snoozes {
    pub(super) fn new(state_folder: &Path) -> Self {
        Self(Folder::new(state_folder.join(FILE)))
    }

    pub(super) fn apply(
        &self,
        entries: &mut [QueueEntry],
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let Records(records) = self.0.read(FILE)?.unwrap_or_default();
        for entry in entries {
            let record = records
                .get(&key(&entry.pull))
                .filter(|record| !record.has_expired(now) && !record.is_woken_by(entry));
            entry.snooze = record.map(|record| record.snooze);
        }
        Ok(())
    }

    pub(super) fn add(
        &self,
        QueueEntry { pull, turn, .. }: &QueueEntry,
        until: Option<Timestamp>,
        now: Timestamp,
    ) -> Result<Snooze, StoreError> {
        let snooze = Snooze { since: now, until };
        let reasons = turn.reasons.iter().map(|reason| reason.attention).collect();
        let record = Record {
            snooze,
            reasons,
            news_at: turn.news_at,
            head_commit: pull.head_commit.clone(),
            knows_bots_and_behind: true,
        };
        self.change(|records| drop(records.insert(key(pull), record))).map(|()| snooze)
    }

    pub(super) fn remove(&self, entry: &QueueEntry) -> Result<(), StoreError> {
        self.change(|records| drop(records.remove(&key(&entry.pull))))
    }

    /// Otherwise one would hold again once the reason that woke it had passed.
    pub(super) fn drop_ended(
        &self,
        entries: &[QueueEntry],
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let has_ended = |id: &String, record: &Record| {
            record.has_expired(now)
                || entries.iter().any(|entry| key(&entry.pull) == *id && record.is_woken_by(entry))
        };
        if self
            .0
            .read(FILE)?
            .is_some_and(|Records(all)| all.iter().any(|(id, record)| has_ended(id, record)))
        {
            self.change(|records| records.retain(|id, record| !has_ended(id, record)))
        } else {
            Ok(())
        }
    }

    fn change(&self, change: impl FnOnce(&mut BTreeMap<String, Record>)) -> Result<(), StoreError> {
        self.0.lock()?.update(FILE, |records| {
            let mut records = records.unwrap_or_default();
            change(&mut records.0);
            Some(records)
        })
    }
}

//! The answers about branches and pull requests.

use schemars::JsonSchema;
use serde::Serialize;
use towpath_merge_engine::{Outcome, Standing};
use towpath_pr_queue::{
    Attention, BranchPull, CheckState, Pull, PullState, QueueEntry, ReviewDecision,
};
use towpath_session_model::{SessionId, Timestamp};

use super::PageEnd;
use super::page::{clip, name, path};
use crate::documents::BranchStatus;

/// Of any list within a line.
const ITEMS_SHOWN: usize = 5;
const ITEM_BYTES: usize = 160;

/// The branches that have worktrees.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BranchList {
    /// In the order of their names.
    pub branches: Vec<BranchLine>,
    /// How many there are on all pages.
    pub total: usize,
    /// The cursor and the notice.
    #[serde(flatten)]
    pub end: PageEnd,
}

/// How a branch stands.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BranchLine {
    /// Its name.
    pub branch: String,
    /// What it would land on.
    pub base: String,
    /// Where it is checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    /// How many commits it has that the base lacks.
    pub ahead: usize,
    /// How many the base has that it lacks.
    pub behind: usize,
    /// Whether its work is in the base.
    pub standing: Standing,
    /// Whether git can merge it.
    pub outcome: Outcome,
    /// How many files it has changed.
    pub files_changed: usize,
    /// How many have uncommitted changes.
    pub uncommitted: usize,
    /// The first five paths that conflict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<String>,
    /// The first five branches that have changed the same files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overlaps: Vec<String>,
    /// The first five sessions that are running there or last worked on it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<SessionId>,
    /// Its pull request, as that was last seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<PullLine>,
}

impl From<&BranchStatus> for BranchLine {
    fn from(BranchStatus { status, sessions, pull_request, .. }: &BranchStatus) -> Self {
        let seen = |seen: &BranchPull| {
            PullLine::new(&seen.pull, seen.checks, seen.review, seen.checked_at)
        };
        Self {
            branch: name(status.branch.as_str()),
            base: name(status.base.as_str()),
            worktree: status.worktree.as_deref().map(path),
            ahead: status.ahead,
            behind: status.behind,
            standing: status.standing,
            outcome: status.outcome,
            files_changed: status.files.len(),
            uncommitted: status.uncommitted.len(),
            conflicts: first_few(status.conflicts.iter()),
            overlaps: first_few(status.overlaps.iter().map(|overlap| &overlap.branch)),
            sessions: sessions.iter().take(ITEMS_SHOWN).map(|session| session.id.clone()).collect(),
            pull_request: pull_request.as_ref().map(seen),
        }
    }
}

/// The user's open pull requests and those that they review, as they were last fetched.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PullList {
    /// Those that wait on the user first.
    pub pull_requests: Vec<PullLine>,
    /// How many there are on all pages.
    pub total: usize,
    /// True if they have never been fetched, or the last try failed. An empty list then proves nothing.
    pub stale: bool,
    /// The cursor and the notice.
    #[serde(flatten)]
    pub end: PageEnd,
}

/// How a pull request stands.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PullLine {
    /// Its page.
    pub url: String,
    /// Its title.
    pub title: String,
    /// The branch that it would merge.
    pub branch: String,
    /// Whether it is open.
    pub state: PullState,
    /// How its checks went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<CheckState>,
    /// What its reviewers decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<ReviewDecision>,
    /// Why it waits on the user, if it is known to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attention: Option<Attention>,
    /// The first five checks that failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_checks: Vec<String>,
    /// When GitHub said this.
    pub checked_at: Timestamp,
}

impl PullLine {
    fn new(
        pull: &Pull,
        checks: Option<CheckState>,
        review: Option<ReviewDecision>,
        checked_at: Timestamp,
    ) -> Self {
        Self {
            url: name(&pull.url),
            title: name(&pull.title),
            branch: name(&pull.head),
            state: pull.state,
            checks,
            review,
            attention: None,
            failed_checks: Vec::new(),
            checked_at,
        }
    }
}

impl From<&QueueEntry> for PullLine {
    fn from(entry: &QueueEntry) -> Self {
        Self {
            attention: entry.turn.attention,
            failed_checks: first_few(entry.failed_checks.iter()),
            ..Self::new(&entry.pull, entry.checks, entry.review, entry.checked_at)
        }
    }
}

fn first_few(items: impl Iterator<Item = impl ToString>) -> Vec<String> {
    items.take(ITEMS_SHOWN).map(|item| clip(&item.to_string(), ITEM_BYTES)).collect()
}

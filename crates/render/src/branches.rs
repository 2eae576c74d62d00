//! A branch's row.

use anstyle::Style;
use towpath::documents::BranchStatus;
use towpath::index::BranchSession;
use towpath::merge::{Blocker, Outcome, Standing, Status};
use towpath::model::Activity;
use towpath::prs::{BranchPull, CheckState, ReviewDecision};

use crate::outcomes::has_failed_verify;
use crate::preview::verified;
use crate::sessions::liveness;
use crate::table::{Cell, Column};
use crate::{prs, style};

pub const COLUMNS: [Column; 13] = [
    Column::new("BRANCH").cut_to(12, 4),
    Column::new("BASE").cut_to(6, 1).dropped(1),
    Column::new("AHEAD").dropped(5),
    Column::new("BEHIND").dropped(0),
    Column::new("DIRTY").dropped(2),
    Column::new("MERGE"),
    Column::new("VERIFY").dropped(3),
    Column::new("PR").dropped(10),
    Column::new("CHECKS").dropped(9),
    Column::new("REVIEW").dropped(7),
    Column::new("SESSION").dropped(4),
    Column::new("STATE").dropped(8),
    Column::new("OVERLAPS").cut_to(8, 2).dropped(6),
];

pub fn row(branch: &BranchStatus) -> [Cell; 13] {
    let status = &branch.status;
    let session = branch.sessions.first();
    let styled = |(style, text): (Style, String)| Cell::new(style, text);
    let worded = |(style, text): (Style, &str)| Cell::new(style, text);
    let pull = branch.pull_request.as_ref();
    let dirty = Some(status.uncommitted.len()).filter(|&files| files > 0);
    let overlaps: Vec<&str> =
        status.overlaps.iter().map(|overlap| overlap.branch.as_str()).collect();
    let (merge_style, merge) = merge(status);
    [
        Cell::new(style::BRANCH, status.branch.as_str()),
        Cell::new(style::PLAIN, status.base.as_str()),
        Cell::new(style::PLAIN, status.ahead.to_string()),
        Cell::new(style::PLAIN, status.behind.to_string()),
        Cell::new(
            style::PLAIN,
            dirty
                .map(|files| files.to_string())
                .or(status.is_worktree_missing.then(|| "?".to_owned()))
                .unwrap_or_default(),
        ),
        Cell::new(merge_style, merge),
        styled(status.last_verify.as_ref().map(verified).unwrap_or_default()),
        styled(pull.map(|seen| prs::number_and_state(&seen.pull)).unwrap_or_default()),
        worded(pull.and_then(|seen| seen.checks).map(prs::checks).unwrap_or_default()),
        worded(pull.and_then(|seen| seen.review).map(prs::review).unwrap_or_default()),
        Cell::new(style::ID, session.map_or("", |session| &session.short_id)),
        styled(agent(branch)),
        Cell::new(style::PLAIN, overlaps.join(", ")),
    ]
}

/// Of several sessions, the one that needs the user speaks for the branch.
fn agent(branch: &BranchStatus) -> (Style, String) {
    match branch.sessions.iter().find(|session| is_asking(session)).or(branch.sessions.first()) {
        Some(session) if branch.unread && !is_asking(session) => {
            (style::ATTENTION, "unread".to_owned())
        }
        Some(session) => liveness(session.state, session.activity, false),
        None => Default::default(),
    }
}

fn is_asking(session: &BranchSession) -> bool {
    session.activity == Some(Activity::Waiting)
}

/// How much a branch needs the user, from the most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Answer,
    Unread,
    Repair,
    Nothing,
    Finished,
}

pub fn need(branch: &BranchStatus) -> Need {
    let status = &branch.status;
    let is_turned_down = |seen: &BranchPull| {
        seen.checks == Some(CheckState::Failed)
            || seen.review == Some(ReviewDecision::ChangesRequested)
    };
    let is_broken = is_unresolved(status)
        || status.outcome == Outcome::Conflicts
        || has_failed_verify(status)
        || branch.pull_request.as_ref().is_some_and(is_turned_down);
    let is_busy = branch.sessions.iter().any(|session| session.activity == Some(Activity::Busy));
    if branch.sessions.iter().any(is_asking) {
        Need::Answer
    } else if branch.unread {
        Need::Unread
    } else if matches!(status.standing, Standing::Landed | Standing::Squashed) {
        Need::Finished
    } else if is_broken && !is_busy {
        Need::Repair
    } else {
        Need::Nothing
    }
}

fn is_unresolved(status: &Status) -> bool {
    status.plan.blockers.iter().any(|blocker| matches!(blocker, Blocker::SyncUnresolved { .. }))
}

fn merge(status: &Status) -> (Style, &'static str) {
    match (status.standing, status.outcome) {
        _ if is_unresolved(status) => (style::BAD, "sync unresolved"),
        (_, Outcome::Unknown) => (style::ATTENTION, "unknown"),
        (Standing::Empty, _) => (style::QUIET, "empty"),
        (Standing::Landed, _) => (style::QUIET, "landed"),
        (Standing::Squashed, _) => (style::QUIET, "landed by squash"),
        (_, Outcome::Clean) if status.plan.blockers.is_empty() => (style::GOOD, "clean"),
        (_, Outcome::Clean) => (style::ATTENTION, "clean, blocked"),
        _ => (style::BAD, "conflicts"),
    }
}

//! A branch's row.

use anstyle::Style;
use towpath::documents::BranchStatus;
use towpath::merge::{Blocker, Outcome, Standing, Status};

use crate::preview::verified;
use crate::sessions::liveness;
use crate::style;
use crate::table::{Cell, Column};

pub const COLUMNS: [Column; 10] = [
    Column::new("BRANCH").cut_to(12, 4),
    Column::new("BASE").cut_to(6, 1).dropped(2),
    Column::new("AHEAD").dropped(5),
    Column::new("BEHIND").dropped(1),
    Column::new("DIRTY").dropped(3),
    Column::new("MERGE"),
    Column::new("VERIFY").dropped(4),
    Column::new("SESSION").dropped(6),
    Column::new("STATE").dropped(0),
    Column::new("OVERLAPS").cut_to(8, 2).dropped(7),
];

pub fn row(branch: &BranchStatus) -> [Cell; 10] {
    let status = &branch.status;
    let session = branch.sessions.first();
    let styled = |(style, text): (Style, String)| Cell::new(style, text);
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
        Cell::new(style::ID, session.map_or("", |session| &session.short_id)),
        styled(
            session
                .map(|session| liveness(session.state, session.activity, false))
                .unwrap_or_default(),
        ),
        Cell::new(style::PLAIN, overlaps.join(", ")),
    ]
}

fn merge(status: &Status) -> (Style, &'static str) {
    let is_unresolved = status
        .plan
        .blockers
        .iter()
        .any(|blocker| matches!(blocker, Blocker::SyncUnresolved { .. }));
    match (status.standing, status.outcome) {
        _ if is_unresolved => (style::BAD, "sync unresolved"),
        (_, Outcome::Unknown) => (style::ATTENTION, "unknown"),
        (Standing::Empty, _) => (style::QUIET, "empty"),
        (Standing::Landed, _) => (style::QUIET, "landed"),
        (Standing::Squashed, _) => (style::QUIET, "landed by squash"),
        (_, Outcome::Clean) if status.plan.blockers.is_empty() => (style::GOOD, "clean"),
        (_, Outcome::Clean) => (style::ATTENTION, "clean, blocked"),
        _ => (style::BAD, "conflicts"),
    }
}

//! A pull request's row.

use anstyle::Style;
use towpath::documents::QueuedPull;
use towpath::prs::{Attention, CheckState, Pull, PullState, QueueEntry, ReviewDecision};

use crate::table::{Cell, Column};
use crate::{Viewpoint, style, when};

pub const COLUMNS: [Column; 6] = [
    Column::new("REASON"),
    Column::new("WAITING"),
    Column::new("PR"),
    Column::new("SESSION"),
    Column::new("NOTE").cut_to(7, 1),
    Column::new("TITLE").cut_to(12, 3),
];

pub fn row(viewpoint: &Viewpoint, QueuedPull { entry, session, .. }: &QueuedPull) -> [Cell; 6] {
    let QueueEntry { pull, turn, checked_at, stale, snooze, .. } = entry;
    let reason_style = match turn.attention {
        _ if snooze.is_some() => style::QUIET,
        Some(Attention::ReadyToMerge) => style::GOOD,
        Some(Attention::ChangesRequested | Attention::Conflict | Attention::ChecksFailed) => {
            style::BAD
        }
        _ => style::ATTENTION,
    };
    let notes = [
        (pull.state == PullState::Draft).then(|| "draft".to_owned()),
        snooze.map(|_| "snoozed".to_owned()),
        stale.then(|| format!("stale ({})", when::age(*checked_at, viewpoint.now))),
    ];
    [
        Cell::new(reason_style, turn.attention.map_or("", Attention::label)),
        Cell::new(
            style::PLAIN,
            turn.since.map(|since| when::age(since, viewpoint.now)).unwrap_or_default(),
        ),
        Cell::new(style::BRANCH, pull.name.to_string()),
        Cell::new(style::ID, session.as_ref().map_or("", |maker| &maker.session.short_id)),
        Cell::new(style::QUIET, Vec::from_iter(notes.into_iter().flatten()).join(", ")),
        Cell::new(style::PLAIN, &pull.title),
    ]
}

pub fn number_and_state(pull: &Pull) -> (Style, String) {
    let (style, state) = match pull.state {
        PullState::Open => (style::PLAIN, ""),
        PullState::Draft => (style::QUIET, " draft"),
        PullState::Merged => (style::BRANCH, " merged"),
        PullState::Closed => (style::BAD, " closed"),
    };
    (style, format!("#{}{state}", pull.name.number))
}

pub fn checks(state: CheckState) -> (Style, &'static str) {
    match state {
        CheckState::Passed => (style::GOOD, "passed"),
        CheckState::Cancelled => (style::QUIET, "cancelled"),
        CheckState::Pending => (style::PLAIN, "running"),
        CheckState::Failed => (style::BAD, "failed"),
    }
}

pub fn review(decision: ReviewDecision) -> (Style, &'static str) {
    match decision {
        ReviewDecision::Approved => (style::GOOD, "approved"),
        ReviewDecision::ChangesRequested => (style::BAD, "changes"),
        ReviewDecision::ReviewRequired => (style::PLAIN, "needed"),
    }
}

pub fn snooze(viewpoint: &Viewpoint, entry: &QueueEntry) -> String {
    let name = &entry.pull.name;
    match entry.snooze.map(|snooze| snooze.until) {
        None => format!("{name} is not snoozed."),
        Some(None) => format!("Snoozed {name} until something new happens."),
        Some(Some(until)) => format!(
            "Snoozed {name} until {}, or until something new happens.",
            viewpoint.zone.to_the_minute(until)
        ),
    }
}

//! The land order's entries, and what a run of it did.

use anstyle::Style;
use towpath::documents::Land;
use towpath::merge::{Landed, QueueState, Queued};

use crate::style;
use crate::text::count;

pub fn state(entry: &Queued) -> (Style, &'static str) {
    match entry.state {
        QueueState::Ready => (style::GOOD, "ready"),
        QueueState::Returned => (style::BAD, "returned"),
        QueueState::Landed => (style::QUIET, "landed"),
        _ => (style::ATTENTION, "waiting"),
    }
}

pub fn why_left(entry: &Queued) -> String {
    let state = if entry.state == QueueState::Returned { "is sent back" } else { "is waiting" };
    format!("{} {state}: {}", entry.branch, entry.reason.as_deref().unwrap_or_default())
}

pub fn landing(Landed { branch, base, commit, passed, removed, .. }: &Landed) -> String {
    let Some(commit) = commit else { return format!("{base} already has all of {branch}") };
    let docs: String = removed.iter().map(|doc| format!(", without {doc}")).collect();
    format!(
        "Landed {branch} on {base} at {commit:.8}{docs} ({})",
        if *passed { "passed" } else { "not checked" }
    )
}

pub fn summary(Land { report, .. }: &Land) -> String {
    let landed = Vec::from_iter(report.landed.iter().map(|landing| landing.branch.as_str()));
    let left = report.entries.len();
    let runs = count(report.check_runs, "run");
    match landed.len() + left {
        0 => "The land order is empty.".to_owned(),
        all if landed.is_empty() => format!("Landed 0 of {all}, with {runs} of the checks."),
        all => format!(
            "Landed {} of {all}, with {runs} of the checks: {}",
            landed.len(),
            landed.join(", ")
        ),
    }
}

//! How one branch stands.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;
use towpath::documents::BranchStatus;
use towpath::index::BranchSession;
use towpath::merge::{
    Action, Blocker, BranchCommit, Edit, LastVerify, Outcome, RepoPath, Standing, Status, Upstream,
    VerifyOutcome,
};
use towpath::prs::BranchPull;

use crate::outcomes::divergence;
use crate::sessions::liveness;
use crate::sheet::{Sheet, Span};
use crate::text::{count, some_of};
use crate::{Viewpoint, diff, prs, style, when};

/// Beyond these, only files with something to say about them are listed.
const PLAIN_FILES_SHOWN: usize = 40;
const COMMITS_SHOWN: usize = 15;

pub fn title(status: &Status) -> String {
    format!("{} → {}", status.branch, status.base)
}

pub fn page(viewpoint: &Viewpoint, branch: &BranchStatus) -> String {
    let mut page = Sheet::default();
    page.heading(&title(&branch.status));
    page.append(sheet(viewpoint, branch));
    page.finish()
}

pub fn sheet(viewpoint: &Viewpoint, branch: &BranchStatus) -> Sheet {
    let status = &branch.status;
    let mut sheet = Sheet::default();
    let mut label = "Held back";
    for held in status.held_back.iter().take(PLAIN_FILES_SHOWN) {
        sheet.styled(std::mem::take(&mut label), style::BAD, held.to_string());
    }
    if let Some(more @ 1..) = status.held_back.len().checked_sub(PLAIN_FILES_SHOWN) {
        sheet.styled("", style::BAD, format!("and {more} more"));
    }
    if let Some(parent) = &status.retargeted_from {
        sheet.field("Base", format!("{}, since {parent} has landed there", status.base));
    }
    match &status.base_upstream {
        Some(upstream) if upstream.has_diverged() => {
            sheet.styled("Base", style::ATTENTION, divergence(&status.base, upstream))
        }
        Some(upstream) if upstream.behind > 0 => {
            sheet.field(
                "Base",
                format!(
                    "{}, which is {} ahead of {}",
                    upstream.name,
                    count(upstream.behind, "commit"),
                    status.base
                ),
            );
        }
        _ => {}
    }
    commits(&mut sheet, status);
    sheet.list("Pushed", status.upstream.iter().map(pushed));
    branch.pull_request.iter().for_each(|seen| pull_request(&mut sheet, viewpoint, seen));
    let (verdict_style, verdict) = verdict(status);
    sheet.styled("Merge", verdict_style, verdict);
    let others = status.plan.blockers.iter().filter(|blocker| match blocker {
        Blocker::Conflicts { .. } | Blocker::HeldBack { .. } => false,
        Blocker::Unchecked { .. } => status.outcome != Outcome::Unknown,
        _ => true,
    });
    others.for_each(|blocker| sheet.styled("Blocked", style::ATTENTION, blocker.to_string()));
    if !status.left_behind.is_empty() {
        sheet.styled(
            "Stays",
            style::ATTENTION,
            format!("work in {}, a repository of its own", some_of(&status.left_behind)),
        );
    }
    match &status.last_verify {
        Some(last) => {
            let (verify_style, verdict) = verified(last);
            let failed = if last.failed.is_empty() {
                String::new()
            } else {
                format!(": {}", last.failed.join(", "))
            };
            sheet.styled(
                "Verify",
                verify_style,
                format!("{verdict}, {}{failed}", when::age_and_time(last.at, viewpoint)),
            );
        }
        None => sheet.styled("Verify", style::QUIET, "not run"),
    }
    let absence = if status.is_worktree_missing { " (missing)" } else { "" };
    sheet.list("Worktree", status.worktree.iter().map(|folder| viewpoint.path(folder) + absence));
    if let Some(changing) = &status.changing {
        let news = format!(
            "a change to {changing} is under way or was cut off; the next merge, sync or undo settles it"
        );
        sheet.styled("Unsettled", style::ATTENTION, news);
    }
    sheet.list("Sessions", branch.sessions.iter().map(session));
    sheet.gap();
    files(&mut sheet, status);
    sheet.gap();
    overlaps(&mut sheet, branch);
    sheet
}

pub fn commit(commit: &BranchCommit) -> String {
    format!("{:.8} {}", commit.id, commit.subject)
}

fn commits(sheet: &mut Sheet, status: &Status) {
    sheet.field("Commits", format!("{} ahead, {} behind", status.ahead, status.behind));
    let commits = status.commits.as_deref().unwrap_or_default();
    let earlier = commits.len().saturating_sub(COMMITS_SHOWN);
    if earlier > 0 {
        sheet.styled("", style::QUIET, format!("({earlier} earlier)"));
    }
    for shown in &commits[earlier..] {
        sheet.styled("", if shown.is_merge { style::QUIET } else { style::PLAIN }, commit(shown));
    }
}

fn pushed(Upstream { name, ahead, behind, .. }: &Upstream) -> String {
    match (ahead, behind) {
        (0, 0) => format!("all, to {name}"),
        (_, 0) => format!("all but {}, to {name}", count(*ahead, "commit")),
        _ => format!("to {name}; {ahead} ahead of that, {behind} behind"),
    }
}

fn pull_request(sheet: &mut Sheet, viewpoint: &Viewpoint, seen: &BranchPull) {
    let (style, name) = prs::number_and_state(&seen.pull);
    let checks = seen.checks.map(|state| format!(", checks: {}", prs::checks(state).1));
    let review = seen.review.map(|decision| format!(", review: {}", prs::review(decision).1));
    let seen_at = format!("; seen {}", when::age_and_time(seen.checked_at, viewpoint));
    sheet.link(
        "PR",
        style,
        &name,
        &seen.pull.url,
        &String::from_iter([checks, review, Some(seen_at)].into_iter().flatten()),
    );
}

fn verdict(status: &Status) -> (Style, String) {
    let said = |style, text: &str| (style, text.to_owned());
    match (status.outcome, status.standing, status.plan.action) {
        (Outcome::Conflicts, Standing::Squashed, _) => {
            said(style::QUIET, "already landed by squash, and merging it again would conflict")
        }
        (Outcome::Conflicts, ..) if status.conflicts.is_empty() => {
            said(style::BAD, "conflicts in how folders were moved")
        }
        (Outcome::Conflicts, ..) => {
            (style::BAD, format!("conflicts in {}", count(status.conflicts.len(), "file")))
        }
        (Outcome::Clean, Standing::Empty, _) => said(style::QUIET, "nothing to merge yet"),
        (Outcome::Clean, Standing::Landed, _) => said(style::QUIET, "already landed"),
        (Outcome::Clean, Standing::Squashed, _) => said(style::QUIET, "already landed by squash"),
        (Outcome::Clean, _, Action::FastForward) => said(style::GOOD, "clean, as a fast-forward"),
        (Outcome::Clean, _, Action::Squash) => said(style::GOOD, "clean, as one squashed commit"),
        (Outcome::Clean, _, Action::Rebase) => said(style::GOOD, "clean, as a rebase"),
        (Outcome::Clean, ..) => said(style::GOOD, "clean, as a merge commit"),
        _ => (
            style::ATTENTION,
            format!(
                "could not be checked: {}",
                status.unknown_reason.as_deref().unwrap_or_default()
            ),
        ),
    }
}

pub fn verified(last: &LastVerify) -> (Style, String) {
    let (style, verdict) = match last.outcome {
        VerifyOutcome::Passed => (style::GOOD, format!("passed {}", last.passed.len())),
        VerifyOutcome::Failed => (style::BAD, format!("failed {}", last.failed.len())),
        _ => (style::QUIET, "nothing checked".to_owned()),
    };
    if last.stale { (style::QUIET, verdict + " (stale)") } else { (style, verdict) }
}

fn session(session: &BranchSession) -> String {
    let title = session.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
    format!(
        "{} ({}, {}){title}",
        session.short_id,
        session.harness,
        liveness(session.state, session.activity, false).1
    )
}

fn files(sheet: &mut Sheet, status: &Status) {
    let [changed, added, deleted, conflicts] =
        [&status.files, &status.added, &status.deleted, &status.conflicts].map(BTreeSet::from_iter);
    let paths = |edits: &[Edit]| -> BTreeSet<RepoPath> {
        edits.iter().map(|edit| edit.path.clone()).collect()
    };
    let mut uncommitted = paths(&status.uncommitted);
    let edited = paths(&status.user_edits);
    let held_back = BTreeSet::from_iter(status.held_back.iter().map(|held| held.path.as_path()));
    uncommitted.retain(|path| !path.as_path().ancestors().any(|place| held_back.contains(place)));
    let all: BTreeSet<&RepoPath> =
        changed.iter().chain(&conflicts).copied().chain(&uncommitted).chain(&edited).collect();
    let lines = BTreeMap::from_iter(status.lines.iter().flatten().map(|file| (&file.path, file)));
    if let Some(files) = status.lines.as_ref().filter(|files| !files.is_empty()) {
        sheet.field("Changes", diff::total(files));
    }
    let mut label = "Files";
    let mut plain = 0;
    for path in all {
        let marks = [
            (conflicts.contains(path), "conflict"),
            (uncommitted.contains(path), "uncommitted"),
            (edited.contains(path), "you are editing it"),
        ];
        let marks: Vec<&str> =
            marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
        plain += usize::from(marks.is_empty());
        let letter = [(&added, 'A'), (&deleted, 'D'), (&changed, 'M')]
            .into_iter()
            .find(|(paths, _)| paths.contains(path));
        let line = format!("{} {path}", letter.map_or(' ', |(_, letter)| letter));
        let style = if conflicts.contains(path) {
            style::BAD
        } else if edited.contains(path) {
            style::ATTENTION
        } else {
            style::PLAIN
        };
        if !marks.is_empty() || plain <= PLAIN_FILES_SHOWN {
            let line =
                if marks.is_empty() { line } else { format!("{line} ({})", marks.join(", ")) };
            let counts = lines.get(path).map(|file| diff::counts(file)).unwrap_or_default();
            sheet.labelled(
                std::mem::take(&mut label),
                [vec![Span::new(style, line)], counts].concat(),
            );
        }
    }
    if plain > PLAIN_FILES_SHOWN {
        sheet.styled(
            "",
            style::QUIET,
            format!("and {} more, which `towpath preview --json` lists", plain - PLAIN_FILES_SHOWN),
        );
    }
}

fn overlaps(sheet: &mut Sheet, branch: &BranchStatus) {
    let mut label = "Overlaps";
    for on_base in branch
        .overlapping_sessions
        .iter()
        .filter(|session| session.branch == branch.status.base.as_str())
    {
        let news = format!(
            "session {} is changing the same files on {}",
            on_base.short_id, on_base.branch
        );
        sheet.styled(std::mem::take(&mut label), style::ATTENTION, news);
    }
    for overlap in &branch.status.overlaps {
        let theirs = branch
            .overlapping_sessions
            .iter()
            .find(|session| session.branch == overlap.branch.as_str());
        let whose =
            theirs.map(|session| format!(" (session {})", session.short_id)).unwrap_or_default();
        let (style, verb, files) = match overlap.outcome {
            Outcome::Clean => (style::PLAIN, "also changes", &overlap.files),
            Outcome::Conflicts if !overlap.conflicts.is_empty() => {
                (style::ATTENTION, "would conflict in", &overlap.conflicts)
            }
            _ => (style::ATTENTION, "may conflict, and also changes", &overlap.files),
        };
        sheet.styled(
            std::mem::take(&mut label),
            style,
            format!("{}{whose} {verb} {}", overlap.branch, some_of(files)),
        );
    }
}

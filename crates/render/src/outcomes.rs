//! What came of a change to a repository.

use towpath::documents::{Merge, Undo};
use towpath::merge::{
    Action, Blocker, BranchName, Check, Deleted, HeldBack, SET_ASIDE_DAYS, SetAside, Status,
    SyncOutcome, Synced, Verified, VerifyOutcome,
};

use crate::sheet::{Sheet, Span};
use crate::text::{count, some_of, without_colour};
use crate::{Viewpoint, style};

pub fn merge_question(status: &Status, only_commits: bool, delete: bool) -> String {
    let first = if status.uncommitted.is_empty() || only_commits {
        "Merge"
    } else {
        "Commit the uncommitted files and merge"
    };
    let then = if delete { ", then delete it" } else { "" };
    let although = if has_failed_verify(status) { " although it failed its checks" } else { "" };
    format!("{first} {} into {}{although}{then}?", status.branch, status.base)
}

pub fn has_failed_verify(status: &Status) -> bool {
    status.plan.blockers.iter().any(|blocker| matches!(blocker, Blocker::FailedVerify { .. }))
}

pub fn held_back(branch: &BranchName, files: &[HeldBack]) -> String {
    format!("on {branch}, {}", Blocker::HeldBack { files: files.to_vec() })
}

pub fn displacement(worktree: &SetAside) -> String {
    format!(
        "the removed worktree of {} is deleted for good, to stay within {SET_ASIDE_DAYS} days and 10 GiB",
        worktree.branch
    )
}

pub fn merged(viewpoint: &Viewpoint, done: &Merge) -> Sheet {
    let landed = done.merged.iter().map(|merged| {
        let branch = &merged.branch;
        let base = &merged.base;
        let verdict = match merged.verified {
            Some(VerifyOutcome::Passed) => ", which passed its checks",
            Some(VerifyOutcome::Failed) => ", although it failed its checks",
            _ => "",
        };
        match merged.action {
            Action::Nothing => format!("{base} already has all of {branch}."),
            Action::FastForward => {
                format!("Fast-forwarded {base} to {branch} ({:.8}){verdict}.", merged.to)
            }
            _ => format!("Merged {branch} into {base} as {:.8}{verdict}.", merged.to),
        }
    });
    sentences(landed.chain(done.deleted.iter().map(|deleted| deletion(viewpoint, deleted))))
}

pub fn deletion(viewpoint: &Viewpoint, deleted: &Deleted) -> String {
    let worktree =
        deleted.worktree.as_ref().map(|folder| format!(" and {}", viewpoint.path(folder)));
    let kept = deleted
        .set_aside
        .as_ref()
        .map(|_| format!(" Its files are kept for {SET_ASIDE_DAYS} days."));
    format!(
        "Deleted {}{}.{}",
        deleted.branch,
        worktree.unwrap_or_default(),
        kept.unwrap_or_default()
    )
}

pub fn undone(done: &Undo) -> Sheet {
    let said = match (&done.undone.unlanded, &done.undone.restored) {
        (Some(unlanded), _) => format!(
            "Took back the landing of {}: {} is at {:.8} again.",
            Vec::from_iter(
                unlanded.others.iter().chain([&unlanded.branch]).map(BranchName::as_str)
            )
            .join(", "),
            unlanded.base,
            unlanded.to
        ),
        (None, Some(restored)) => format!("Took back the deletion of {}.", restored.branch),
        (None, None) => "Finished the undo that was cut off.".to_owned(),
    };
    sentences([said])
}

pub fn synced(synced: &Synced) -> Sheet {
    let mut lines = Vec::new();
    let branch = &synced.branch;
    let base = &synced.base;
    lines.extend(
        synced.replayed.iter().map(|file| format!("Resolved {file} as it was resolved before.")),
    );
    lines.extend(match synced.outcome {
        SyncOutcome::UpToDate => Some(format!("{branch} already has all of {base}.")),
        SyncOutcome::Synced => Some(format!("Merged {base} into {branch}.")),
        SyncOutcome::Aborted => Some(format!("{branch} is back where it was before the sync.")),
        _ => None,
    });
    let mut sheet = sentences(lines);
    if !synced.held_back.is_empty() {
        sheet.say(style::ATTENTION, format!("Still uncommitted: {}", some_of(&synced.held_back)));
    }
    sheet
}

pub fn verified(viewpoint: &Viewpoint, verified: &Verified) -> Sheet {
    let Verified { branch, base, checks, .. } = verified;
    let failed: Vec<&Check> = checks.iter().filter(|check| !check.passed).collect();
    let (style, verdict) = match verified.outcome {
        VerifyOutcome::Passed => (style::GOOD, format!("passed {}", count(checks.len(), "check"))),
        VerifyOutcome::Failed => (
            style::BAD,
            format!(
                "failed {} of {}",
                failed.len(),
                count(checks.len() + verified.not_run.len(), "check")
            ),
        ),
        VerifyOutcome::Conflicts if verified.conflicts.is_empty() => {
            (style::BAD, "conflicts, so nothing was run".to_owned())
        }
        VerifyOutcome::Conflicts => (
            style::BAD,
            format!("conflicts in {}, so nothing was run", some_of(&verified.conflicts)),
        ),
        VerifyOutcome::NothingToMerge => {
            (style::QUIET, "nothing to merge, so nothing was run".to_owned())
        }
        _ if verified.untrusted_hooks.is_empty() => (
            style::ATTENTION,
            "nothing checked, since there is no session-integrate hook".to_owned(),
        ),
        _ => (
            style::ATTENTION,
            format!(
                "nothing checked, since the branch has changed {}",
                some_of(&verified.untrusted_hooks)
            ),
        ),
    };
    let mut sheet = Sheet::default();
    for check in failed {
        sheet
            .say(style::BAD, format!("{} {}", viewpoint.path(check.name.as_ref()), check.ending()));
        without_colour(&check.output)
            .lines()
            .for_each(|line| sheet.say(style::PLAIN, format!("  {line}")));
    }
    for name in &verified.not_run {
        sheet.say(style::PLAIN, format!("{} was not run", viewpoint.path(name.as_ref())));
    }
    sheet.spans([
        Span::new(style::PLAIN, format!("{branch} → {base}: ")),
        Span::new(style, verdict),
    ]);
    sheet
}

fn sentences(lines: impl IntoIterator<Item = String>) -> Sheet {
    let mut sheet = Sheet::default();
    lines.into_iter().for_each(|line| sheet.say(style::PLAIN, line));
    sheet
}

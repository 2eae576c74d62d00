//! What came of a change to a repository.

use towpath::documents::{Merge, Pr, PrAction, Undo};
use towpath::index::BranchSession;
use towpath::merge::{
    Action, Blocker, BranchName, Check, Deleted, HeldBack, SET_ASIDE_DAYS, SetAside, Status,
    SyncOutcome, Synced, Undone, Upstream, Verified, VerifyOutcome,
};
use towpath::prs::PullState;

use crate::sheet::{Sheet, Span};
use crate::text::{count, some_of, without_colour};
use crate::{Viewpoint, preview, style};

pub fn merge_question(status: &Status, only_commits: bool, delete: bool) -> String {
    let verb = match status.plan.action {
        Action::Squash => "Squash",
        Action::Rebase => "Rebase and merge",
        _ => "Merge",
    };
    let first = if status.uncommitted.is_empty() || only_commits {
        verb.to_owned()
    } else {
        format!("Commit the uncommitted files and {}", verb.to_lowercase())
    };
    let then = if delete { ", then delete it" } else { "" };
    let although = if has_failed_verify(status) { " although it failed its checks" } else { "" };
    format!("{first} {} into {}{although}{then}?", status.branch, status.base)
}

pub fn closing_question(BranchSession { short_id, branch, .. }: &BranchSession) -> String {
    format!("Session {short_id} is idle on {branch}. Close it? Its conversation stays.")
}

pub fn has_failed_verify(status: &Status) -> bool {
    status.plan.blockers.iter().any(|blocker| matches!(blocker, Blocker::FailedVerify { .. }))
}

pub fn held_back(branch: &BranchName, files: &[HeldBack]) -> String {
    format!("on {branch}, {}", Blocker::HeldBack { files: files.to_vec() })
}

pub fn divergence(base: &BranchName, upstream: &Upstream) -> String {
    format!(
        "{base} and {} have diverged, so this goes by {base}, which lacks {} from there",
        upstream.name,
        count(upstream.behind, "commit")
    )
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
            Action::Squash => {
                format!("Squashed {branch} into {base} as {:.8}{verdict}.", merged.to)
            }
            Action::Rebase => {
                format!("Rebased {branch} onto {base}, which is now at {:.8}{verdict}.", merged.to)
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
    let Undone { restored, unlanded, unrebased, .. } = &done.undone;
    let mut lines =
        Vec::from_iter(unrebased.iter().map(|branch| format!("Took back the rebase of {branch}.")));
    match (unlanded, restored) {
        (Some(unlanded), _) => lines.push(format!(
            "Took back the landing of {}: {} is at {:.8} again.",
            Vec::from_iter(
                unlanded.others.iter().chain([&unlanded.branch]).map(BranchName::as_str)
            )
            .join(", "),
            unlanded.base,
            unlanded.to
        )),
        (None, Some(restored)) => {
            lines.push(format!("Took back the deletion of {}.", restored.branch))
        }
        (None, None) if lines.is_empty() => {
            lines.push("Finished the undo that was cut off.".to_owned())
        }
        (None, None) => {}
    }
    sentences(lines)
}

pub fn proposed(done: &Pr) -> Sheet {
    let mut sheet = Sheet::default();
    let Some(pull) = &done.pull_request else {
        sheet.field("Push", format!("{} to {}", done.branch, done.remote));
        sheet.field("Into", format!("{} of {}", done.base, done.repo));
        sheet.list("Commits", done.commits.iter().map(preview::commit));
        sheet.list("Leftovers", done.leftovers.iter().map(|edit| edit.path.to_string()));
        sheet.field("Title", &done.title);
        sheet.list("Description", done.body.lines());
        return sheet;
    };
    let name =
        format!("{}{}", if pull.state == PullState::Draft { "draft " } else { "" }, pull.name);
    let news = match done.action {
        PrAction::Opened => format!("Opened {name} into {}: {}", pull.base, pull.title),
        PrAction::Unchanged => format!("Nothing is new for {name}: {}", pull.title),
        _ => format!("Updated {name}: {}", pull.title),
    };
    let replaced = done.pushed.iter().flat_map(|pushed| &pushed.replaced);
    let replaced = replaced
        .map(|old| format!("Rewrote {} on {}, which was at {old:.8}.", done.branch, done.remote));
    sentences(replaced.chain([news, pull.url.clone()]))
}

/// What goes into a pull request besides the branch's own work.
pub fn stowaways(done: &Pr) -> Option<String> {
    let commits = count(done.unpushed_in_base, "commit");
    (done.unpushed_in_base > 0)
        .then(|| format!("it also has {commits} of your {} that {} lacks", done.base, done.repo))
}

pub fn synced(synced: &Synced) -> Sheet {
    let mut lines = Vec::new();
    let branch = &synced.branch;
    let base = &synced.base;
    lines.extend(
        synced.replayed.iter().map(|file| format!("Resolved {file} as it was resolved before.")),
    );
    let brought_in = synced
        .upstream
        .as_ref()
        .filter(|&upstream| synced.conflicts_with.as_ref() != Some(upstream));
    lines.extend(
        brought_in
            .map(|upstream| format!("Brought in the commits that were pushed to {upstream}.")),
    );
    lines.extend(match synced.outcome {
        SyncOutcome::UpToDate => Some(format!("{branch} already has all of {base}.")),
        SyncOutcome::Synced if synced.is_rebased => Some(format!("Rebased {branch} onto {base}.")),
        SyncOutcome::Synced if synced.upstream.is_some() => {
            Some(format!("{branch} has all of {base}."))
        }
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

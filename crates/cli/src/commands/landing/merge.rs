//! `merge`, and `undo`.

use std::io::{self, IsTerminal};

use towpath::Target;
use towpath::documents::Merge;
use towpath::merge::{Action, BranchName, ObjectId, VerifyOutcome};

use crate::arguments::{Format, MergeArguments};
use crate::commands::watcher::Watcher;
use crate::commands::{notes, remove};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::text::printable;

pub(crate) fn run(context: &Context, arguments: &MergeArguments) -> Result<(), Failure> {
    let mut target = super::target(&arguments.target, arguments.no_commit);
    if io::stdin().is_terminal() && !arguments.yes && !arguments.format.json {
        target.agreed_tree = Some(confirm(context, &target, arguments.delete)?);
    }
    let done = context.towpath.merge(&target, arguments.delete, &Watcher::new(context))?;
    if arguments.format.json {
        output::json(&done)?;
    } else {
        output::text(&report(context, &done))?;
        done.notes.iter().for_each(notes::tell);
        output::warnings(&done.warnings);
    }
    match (&done.merged, done.not_deleted) {
        (None, _) => {
            Err(super::blocked(&done.blockers, Some(&super::again(done.branch.as_str(), &target))))
        }
        (_, Some(reason)) => Err(Failure::new(reason)
            .hint("it has landed; once that is dealt with, the same command deletes it")),
        _ => Ok(()),
    }
}

/// Returns the tree that was agreed to.
fn confirm(context: &Context, target: &Target, delete: bool) -> Result<ObjectId, Failure> {
    let preview = context.towpath.preview(target)?.branch;
    let status = &preview.status;
    if !status.plan.blockers.is_empty() && status.changing.is_none() {
        return Err(super::blocked(
            &status.plan.blockers,
            Some(&super::again(status.branch.as_str(), target)),
        ));
    }
    if status.plan.action == Action::Nothing && !delete {
        return Ok(status.tree.clone());
    }
    output::text(&(super::preview::render(context, &preview) + "\n"))?;
    let first = if status.uncommitted.is_empty() || target.only_commits {
        "Merge"
    } else {
        "Commit the uncommitted files and merge"
    };
    let then = if delete { ", then delete it" } else { "" };
    match output::confirm(&format!("{first} {} into {}{then}?", status.branch, status.base)) {
        true => Ok(status.tree.clone()),
        false => Err(Failure::new("nothing was merged")),
    }
}

fn report(context: &Context, done: &Merge) -> String {
    let landed = done.merged.iter().map(|merged| {
        let (branch, base) = (&merged.branch, &merged.base);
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
    let deleted = done.deleted.iter().map(|deleted| remove::deletion(context, deleted));
    landed.map(|line| format!("{}\n", printable(&line))).chain(deleted).collect()
}

pub(crate) fn undo(context: &Context, format: &Format) -> Result<(), Failure> {
    let done = context.towpath.undo(&Watcher::new(context))?;
    if format.json {
        return output::json(&done);
    }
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
    output::text(&format!("{}\n", printable(&said)))?;
    output::warnings(&done.warnings);
    Ok(())
}

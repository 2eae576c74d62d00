//! `merge`, and `undo`.

use std::io::{self, IsTerminal};

use towpath::Target;
use towpath::merge::{Action, ObjectId};

use crate::arguments::{Format, MergeArguments};
use crate::commands::watcher::Watcher;
use crate::commands::{notes, remove};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::report::{self, outcomes};

pub(crate) fn run(context: &Context, arguments: &MergeArguments) -> Result<(), Failure> {
    let mut target = super::target(&arguments.target, arguments.no_commit);
    if io::stdin().is_terminal() && !arguments.yes && !arguments.format.json {
        target.agreed_tree = Some(confirm(context, &target, arguments.delete)?);
    }
    let done = context.towpath.merge(&target, arguments.delete, &Watcher::new(context))?;
    if arguments.format.json {
        output::json(&done)?;
    } else {
        output::text(&outcomes::merged(&context.viewpoint, &done).finish())?;
        done.deleted.iter().for_each(|deleted| remove::hint_if_inside(context, deleted));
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
    output::text(&(report::preview::page(&context.viewpoint, &preview) + "\n"))?;
    match output::confirm(&outcomes::merge_question(status, target.only_commits, delete)) {
        true => Ok(status.tree.clone()),
        false => Err(Failure::new("nothing was merged")),
    }
}

pub(crate) fn undo(context: &Context, format: &Format) -> Result<(), Failure> {
    let done = context.towpath.undo(&Watcher::new(context))?;
    if format.json {
        return output::json(&done);
    }
    output::text(&outcomes::undone(&done).finish())?;
    output::warnings(&done.warnings);
    Ok(())
}

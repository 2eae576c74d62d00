//! `merge`, and `undo`.

use std::io::{self, IsTerminal};

use towpath::merge::{Action, Blocker};
use towpath::{Target, Towpath};
use towpath_render::outcomes;

use crate::arguments::{Format, MergeArguments};
use crate::commands::watcher::{Consent, Watcher};
use crate::commands::{notes, remove};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(crate) fn run(context: &Context, arguments: &MergeArguments) -> Result<(), Failure> {
    let mut target = super::committing_target(&arguments.target, &arguments.commit);
    target.gate.allows_markers = arguments.allow_markers;
    target.is_forced = arguments.force;
    target.strategy = arguments.strategy.strategy;
    super::fetch(context, &target, &arguments.target.fetch)?;
    let towpath = super::towpath(context, arguments.commit.assume_stopped);
    let mut consent = Consent::Withheld;
    if io::stdin().is_terminal() && !arguments.yes && !arguments.format.json {
        confirm(context, &towpath, &mut target, arguments.delete)?;
        consent = Consent::Asked;
    }
    let watcher = Watcher::new(context)
        .with_consent(Consent::given_or(arguments.commit.trust_hooks, consent));
    let done = towpath.merge(&target, arguments.delete, &watcher)?;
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
            Err(Failure::blocked(&done.blockers, &super::again(done.branch.as_str(), &target)))
        }
        (_, Some(reason)) => Err(Failure::new(reason)
            .hint("it has landed; once that is dealt with, the same command deletes it")),
        _ => Ok(()),
    }
}

/// Writes in `target` what was agreed to.
fn confirm(
    context: &Context,
    towpath: &Towpath,
    target: &mut Target,
    delete: bool,
) -> Result<(), Failure> {
    let preview = towpath.preview(target)?.branch;
    let status = &preview.status;
    let blockers = &preview.status.plan.blockers;
    if !blockers.iter().all(Blocker::can_be_asked_about) && status.changing.is_none() {
        return Err(Failure::blocked(blockers, &super::again(status.branch.as_str(), target)));
    }
    target.agreed_tree = Some(status.tree.clone());
    if status.plan.action == Action::Nothing && !delete {
        return Ok(());
    }
    output::text(&(towpath_render::preview::page(&context.viewpoint, &preview) + "\n"))?;
    if !output::confirm(&outcomes::merge_question(status, target.only_commits, delete)) {
        return Err(Failure::new("nothing was merged"));
    }
    target.is_forced |= outcomes::has_failed_verify(status);
    Ok(())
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

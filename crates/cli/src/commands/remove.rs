use std::io::{self, IsTerminal};

use towpath::Target;
use towpath::documents::{Removal, Remove};
use towpath::merge::{Deleted, Loss};

use super::watcher::Watcher;
use crate::arguments::RemoveArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::report::outcomes::deletion;
use crate::text::printable;

pub(super) fn run(context: &Context, arguments: &RemoveArguments) -> Result<(), Failure> {
    let target = |name: &String| {
        let mut target = Target::named(name);
        target.base.clone_from(&arguments.base);
        target
    };
    let mut plan = match arguments.landed {
        true => context.towpath.plan_removal_of_landed(arguments.base.as_deref())?,
        false => {
            context.towpath.plan_removal(&Vec::from_iter(arguments.targets.iter().map(target)))?
        }
    };
    if arguments.dry_run {
        let line = |removal: &Removal| match &removal.losses[..] {
            [] => format!("{}: nothing would be lost\n", printable(removal.branch.as_str())),
            _ => losses(removal).map(|loss| format!("{}\n", printable(&loss))).collect(),
        };
        return match &plan.branches[..] {
            _ if arguments.format.json => output::json(&plan),
            [] => report(context, &plan),
            branches => output::text(&String::from_iter(branches.iter().map(line))),
        };
    }

    let can_ask = io::stdin().is_terminal() && !arguments.format.json;
    let mut kept = Vec::new();
    let accepts = if arguments.landed {
        kept.extend(plan.branches.extract_if(.., |removal| !removal.losses.is_empty()));
        kept.iter().flat_map(losses).for_each(|loss| output::warning(format!("keeping {loss}")));
        let names =
            Vec::from_iter(plan.branches.iter().map(|removal| removal.branch.as_str())).join(", ");
        if can_ask
            && !arguments.yes
            && !names.is_empty()
            && !output::confirm(&format!("Remove {names}, with worktrees?"))
        {
            return Err(Failure::new("nothing was removed"));
        }
        false
    } else {
        accepts_losses(&plan, arguments.force, can_ask)?
    };
    let mut done = context.towpath.remove(plan, accepts, &Watcher::new(context));
    done.branches.extend(kept);
    if arguments.format.json { output::json(&done) } else { report(context, &done) }?;

    let refused = || done.branches.iter().filter(|removal| removal.problem.is_some());
    let Some(failure) = Failure::of_all(refused().filter_map(|removal| removal.problem.clone()))
    else {
        return Ok(());
    };
    Err(match refused().any(is_only_lossy) && !accepts {
        true => failure.hint("--force removes it all the same; `towpath undo` then brings back all but ignored files"),
        false => failure,
    })
}

fn losses(removal: &Removal) -> impl Iterator<Item = String> {
    removal.losses.iter().map(|loss| format!("{}: {loss}", removal.branch))
}

fn is_only_lossy(removal: &Removal) -> bool {
    !removal.losses.is_empty() && removal.losses.iter().all(Loss::can_be_accepted)
}

fn accepts_losses(plan: &Remove, force: bool, can_ask: bool) -> Result<bool, Failure> {
    let lossy: Vec<&Removal> =
        plan.branches.iter().filter(|removal| is_only_lossy(removal)).collect();
    if lossy.is_empty() || !(force || can_ask) {
        return Ok(false);
    }
    lossy.into_iter().flat_map(losses).for_each(output::warning);
    if force || output::confirm("Remove all the same?") {
        Ok(true)
    } else {
        Err(Failure::new("nothing was removed"))
    }
}

fn report(context: &Context, done: &Remove) -> Result<(), Failure> {
    for deleted in done.branches.iter().flat_map(|removal| &removal.deleted) {
        output::text(&format!("{}\n", printable(&deletion(&context.viewpoint, deleted))))?;
        hint_if_inside(context, deleted);
    }
    if done.branches.is_empty() {
        output::text("No worktree's branch has landed.\n")?;
    }
    output::warnings(&done.warnings);
    Ok(())
}

pub(super) fn hint_if_inside(context: &Context, deleted: &Deleted) {
    if deleted.worktree.as_ref().is_some_and(|gone| context.cwd.starts_with(gone)) {
        output::hint("the folder that you are in is gone, so `cd` to another checkout");
    }
}

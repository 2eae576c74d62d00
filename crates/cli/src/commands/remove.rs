use std::io::{self, IsTerminal};

use towpath::documents::Remove;
use towpath::index::BranchSession;
use towpath::merge::{Deleted, Loss, Removal, SET_ASIDE_DAYS};
use towpath::{Target, Towpath, hints};
use towpath_render::outcomes::{closing_question, deletion, displacement};
use towpath_render::text::printable;

use super::landing;
use super::watcher::Watcher;
use crate::arguments::RemoveArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn run(context: &Context, arguments: &RemoveArguments) -> Result<(), Failure> {
    let target = |name: &String| {
        let mut target = Target::named(name);
        target.base.clone_from(&arguments.base);
        target
    };
    let towpath = landing::towpath(context, arguments.assume_stopped);
    let targets = Vec::from_iter(arguments.targets.iter().map(target));
    landing::fetch(context, targets.first().unwrap_or(&Target::default()), &arguments.fetch)?;
    let make_plan = || {
        if arguments.landed {
            towpath.plan_removal_of_landed(arguments.base.as_deref())
        } else {
            towpath.plan_removal(&targets)
        }
    };
    let mut plan = make_plan()?;
    if arguments.dry_run {
        return if arguments.format.json { output::json(&plan) } else { dry_run(context, &plan) };
    }

    let can_ask = io::stdin().is_terminal() && !arguments.format.json;
    if close_idle_agents(&towpath, &plan, arguments, can_ask)? {
        plan = make_plan()?;
    }
    let mut kept = Vec::new();
    let mut accepts = false;
    if arguments.landed {
        kept = choose_landed(&mut plan, arguments.yes, can_ask)?;
    } else {
        confirm_sessions(&plan, can_ask && !arguments.yes && !arguments.force)?;
        accepts = accepts_losses(&plan, arguments.force, can_ask)?;
    }
    let mut done = towpath.remove(plan, accepts, &Watcher::new(context));
    done.branches.extend(kept);
    if arguments.format.json { output::json(&done) } else { report(context, &done) }?;
    if done.branches.is_empty() && arguments.fetch.asked().is_none() && !arguments.format.json {
        output::hint("--fetch finds those that have landed upstream since the last fetch");
    }

    let refused = || done.branches.iter().filter(|removal| removal.problem.is_some());
    let Some(mut failure) =
        Failure::of_all(refused().filter_map(|removal| removal.problem.clone()))
    else {
        return Ok(());
    };
    if refused().any(is_only_lossy) && !accepts {
        failure = failure.hint(format!(
            "--force removes it all the same; `towpath undo` then puts all of it back for {SET_ASIDE_DAYS} days"
        ));
    }
    if refused()
        .flat_map(|removal| &removal.losses)
        .any(|loss| matches!(loss, Loss::UnseenAgents(_)))
    {
        failure = failure.hint(hints::ASSUME_STOPPED);
    }
    Err(failure)
}

/// Returns whether any was closed. `--yes` is no consent to that.
fn close_idle_agents(
    towpath: &Towpath,
    plan: &Remove,
    arguments: &RemoveArguments,
    can_ask: bool,
) -> Result<bool, Failure> {
    let mut has_closed = false;
    for agent @ BranchSession { short_id, branch, .. } in &plan.idle_agents {
        let needs_consent = plan
            .branches
            .iter()
            .any(|removal| removal.branch.as_str() == branch && removal.needs_consent);
        if needs_consent && !arguments.yes && !can_ask {
            continue;
        }
        let asks = can_ask && !arguments.yes;
        if !(arguments.close_agents || (asks && output::confirm(&closing_question(agent)))) {
            if !asks {
                output::hint(format!(
                    "--close-agents ends session {short_id}, which is idle on {branch}"
                ));
            }
        } else if towpath.close_idle_agent(&agent.key())? {
            output::progress(format!("Closed session {short_id}"));
            has_closed = true;
        } else {
            output::warning(format!("session {short_id} is no longer idle, or has not ended"));
        }
    }
    Ok(has_closed)
}

fn dry_run(context: &Context, plan: &Remove) -> Result<(), Failure> {
    if plan.branches.is_empty() {
        return report(context, plan);
    }
    let mut lines = Vec::new();
    for removal in &plan.branches {
        lines.extend(losses(removal));
        if removal.losses.is_empty() {
            let only = if removal.needs_consent {
                ", but Towpath did not make it, so it needs a yes"
            } else {
                ""
            };
            lines.push(format!("{}: nothing would be lost{only}", removal.branch));
        }
    }
    lines.extend(plan.displaced.iter().map(displacement));
    output::text(&String::from_iter(lines.iter().map(|line| format!("{}\n", printable(line)))))
}

/// Takes the branches that stay out of the plan, and returns them.
fn choose_landed(
    plan: &mut Remove,
    says_yes: bool,
    can_ask: bool,
) -> Result<Vec<Removal>, Failure> {
    let mut kept =
        Vec::from_iter(plan.branches.extract_if(.., |removal| !removal.losses.is_empty()));
    kept.iter().flat_map(losses).for_each(|loss| output::warning(format!("keeping {loss}")));
    for removal in plan.branches.iter_mut().filter(|removal| removal.needs_consent) {
        let question =
            format!("Towpath did not make {}. Remove it too, with its worktree?", removal.branch);
        removal.needs_consent = !(says_yes || (can_ask && output::confirm(&question)));
        if removal.needs_consent && !can_ask {
            output::warning(format!(
                "keeping {}: Towpath did not make it, so it needs --yes",
                removal.branch
            ));
        }
    }
    kept.extend(plan.branches.extract_if(.., |removal| removal.needs_consent));
    let names =
        Vec::from_iter(plan.branches.iter().map(|removal| removal.branch.as_str())).join(", ");
    if can_ask && !says_yes && !names.is_empty() {
        ask(plan, &format!("Remove {names}, with worktrees?"))?;
    }
    Ok(kept)
}

/// Someone who gives a session's id may mean to delete its conversation.
fn confirm_sessions(plan: &Remove, asks: bool) -> Result<(), Failure> {
    for Removal { branch, session, .. } in &plan.branches {
        let Some(session) = session else { continue };
        output::warning(format!(
            "this deletes the branch {branch} and its worktree; the conversation of session {session} stays"
        ));
        if asks {
            ask(plan, &format!("Delete {branch}?"))?;
        }
    }
    Ok(())
}

fn ask(plan: &Remove, question: &str) -> Result<(), Failure> {
    plan.displaced.iter().map(displacement).for_each(output::warning);
    if output::confirm(question) { Ok(()) } else { Err(Failure::new("nothing was removed")) }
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
    if !force {
        ask(plan, &format!("Remove all the same? It can be undone for {SET_ASIDE_DAYS} days."))?;
    }
    Ok(true)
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

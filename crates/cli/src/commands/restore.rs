use std::io::{self, IsTerminal};

use towpath::documents::Restore;
use towpath::hints;
use towpath::model::SessionQuery;
use towpath::restore::{RestoreOutcome, Restored};
use towpath_render::table::{self, Cell, Column};
use towpath_render::text::{count, printable};
use towpath_render::{style, when};

use super::launch::{mention_not_replayed, shell_line};

use crate::arguments::RestoreArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const COLUMNS: [Column; 6] = [
    Column::new("HARNESS").dropped(0),
    Column::new("ID"),
    Column::new("FOLDER").of_paths().cut_to(10, 2).dropped(2),
    Column::new("TMUX").cut_to(6, 2).dropped(1),
    Column::new("WHY"),
    Column::new("TITLE").cut_to(12, 3),
];

pub(super) fn run(context: &Context, arguments: &RestoreArguments) -> Result<(), Failure> {
    let is_json = arguments.format.json;
    let mut towpath = context.towpath.clone();
    if arguments.replay_permissions {
        towpath = towpath.replaying_permissions();
    }
    let named: Vec<SessionQuery> = arguments.ids.iter().map(Into::into).collect();
    let only = (!named.is_empty()).then_some(&named[..]);
    let plan = if arguments.dismiss {
        towpath.dismiss_restore(only)?
    } else {
        towpath.plan_restore(only)?
    };
    let can_open = plan.has_tmux && !arguments.print && !planned(&plan).is_empty();
    if is_json {
        let done = if can_open && arguments.yes { towpath.restore(only)? } else { plan };
        output::json(&done)?;
        return if arguments.yes { verdict(&done) } else { Ok(()) };
    }

    output::warnings(&plan.warnings);
    if plan.sessions.is_empty() {
        output::text(if arguments.print {
            "# Nothing to restore.\n"
        } else {
            "Nothing to restore.\n"
        })?;
        only.inspect(|_| output::hint("`towpath resume ID` reopens any session"));
        return Ok(());
    }
    if arguments.dismiss {
        return output::text(&format!("Dismissed {}.\n", count(plan.sessions.len(), "session")));
    }
    if arguments.print || !plan.has_tmux {
        output::text(
            &plan.sessions.iter().map(|row| commented_command(context, row)).collect::<String>(),
        )?;
        caution(&plan, true);
        if !arguments.print {
            output::hint("tmux is not on the PATH, so run each of these in a terminal of its own");
        }
        return Ok(());
    }
    let rows: Vec<_> = plan.sessions.iter().map(|row| cells(context, row)).collect();
    output::text(&table::render(&COLUMNS, &rows, context.width, output::has_colour()))?;
    caution(&plan, !arguments.yes && can_open);
    if !can_open {
        return verdict(&plan);
    }
    let question = format!("Reopen {} in tmux?", count(planned(&plan).len(), "session"));
    if !arguments.yes && !output::confirm(&question) {
        return Err(Failure::new("nothing was reopened")
            .hint("--yes reopens them without asking, and `towpath restore ID…` only some")
            .hint("--dismiss stops offering them"));
    }
    let widened = planned(&plan).iter().filter(|row| !row.not_replayed.widening.is_empty()).count();
    if widened > 0
        && !arguments.yes
        && io::stdin().is_terminal()
        && output::confirm(&format!(
            "Give {} the wider permissions again?",
            count(widened, "session")
        ))
    {
        towpath = towpath.replaying_permissions();
    }
    // Only what was shown, whatever has been lost since.
    let shown = plan.sessions.iter().map(|row| row.session.key().into());
    let done = towpath.restore(Some(&shown.collect::<Vec<_>>()))?;
    report(&done)?;
    verdict(&done)
}

fn planned(restore: &Restore) -> Vec<&Restored> {
    restore.sessions.iter().filter(|row| row.outcome == RestoreOutcome::Planned).collect()
}

fn why(context: &Context, row: &Restored) -> String {
    let age = row.open_at.map(|at| format!(" ({})", when::age(at, context.viewpoint.now)));
    let doubt = if row.certain { "" } else { "less certain: " };
    format!("{doubt}{}{}", row.reason.describe(), age.unwrap_or_default())
}

fn cells(context: &Context, row: &Restored) -> [Cell; 6] {
    let [harness, id, folder, .., title] =
        towpath_render::sessions::row(&context.viewpoint, &row.session, context.width);
    let tmux = Cell::new(style::PLAIN, row.tmux_session.as_str());
    [harness, id, folder, tmux, Cell::new(style::PLAIN, why(context, row)), title]
}

fn commented_command(context: &Context, row: &Restored) -> String {
    let session = &row.session;
    let title = session.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
    let comment = format!(
        "{} in tmux session {}, {}{title}",
        session.short_id,
        row.tmux_session,
        why(context, row)
    );
    format!(
        "# {}\n{}",
        printable(&comment),
        row.command.as_ref().map(shell_line).unwrap_or_default()
    )
}

fn caution(plan: &Restore, with_problems: bool) {
    let unknown = plan.sessions.iter().filter(|row| row.not_replayed.unknown);
    let unknown = Vec::from_iter(unknown.map(|row| row.session.short_id.as_str())).join(", ");
    if !unknown.is_empty() {
        output::hint(format!(
            "the launch arguments of {unknown} are unknown, so none is given again"
        ));
    }
    for Restored { session, problem, not_replayed, .. } in &plan.sessions {
        if let Some(reason) = &session.state_reason {
            output::warning(format!("session {} may still be running: {reason}", session.short_id));
        }
        if with_problems && let Some(problem) = problem {
            output::warning(problem);
        }
        if let Some(folder) = &session.moved_to {
            output::hint(hints::follow_move(&session.short_id, folder));
        }
        mention_not_replayed(&session.short_id, not_replayed, "--replay-permissions");
    }
}

fn report(done: &Restore) -> Result<(), Failure> {
    let open = || done.sessions.iter().filter_map(|row| Some((row, row.pane.as_ref()?)));
    for (row, pane) in open() {
        let verb = if row.outcome == RestoreOutcome::Opened { "Reopened" } else { "Already open:" };
        output::text(&format!(
            "{verb} {} in tmux session {}.\n",
            row.session.short_id,
            printable(pane.session.as_str())
        ))?;
    }
    if done.sessions.is_empty() {
        output::text("They have all been reopened in the meantime.\n")?;
    }
    if let Some((row, _)) = open().next() {
        output::hint(format!("`towpath resume {}` goes to its window", row.session.short_id));
    }
    output::warnings(&done.warnings);
    Ok(())
}

fn verdict(done: &Restore) -> Result<(), Failure> {
    let problems = done.sessions.iter().filter_map(|row| {
        let id = &row.session.short_id;
        let problem = row.problem.as_ref()?;
        Some(if problem.contains(id) {
            problem.clone()
        } else {
            format!("session {id}: {problem}")
        })
    });
    Failure::of_all(problems).map_or(Ok(()), |failure| {
        Err(failure.hint("`towpath resume ID --no-tmux` says more, and `towpath restore ID --dismiss` stops offering one"))
    })
}

use std::io::{self, IsTerminal};

use towpath::restore::{KeepOutcome, KeptSession};
use towpath_render::text::{count, printable, size};

use crate::arguments::KeepArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn run(context: &Context, arguments: &KeepArguments) -> Result<(), Failure> {
    let done = if arguments.forget {
        confirm_losses(context, &arguments.ids)?;
        context.towpath.forget_kept(&arguments.ids)?
    } else {
        context.towpath.keep(&arguments.ids, arguments.expiring)?
    };
    if arguments.format.json {
        output::json(&done)?;
    } else {
        output::text(&done.sessions.iter().filter_map(line).collect::<String>())?;
        if done.sessions.is_empty() {
            output::text("Nothing that is not kept expires within a week.\n")?;
        }
        output::warnings(&done.warnings);
    }
    let problem =
        |row: &KeptSession| Some(format!("session {}: {}", row.short_id, row.problem.as_ref()?));
    let failure = Failure::of_all(done.sessions.iter().filter_map(problem));
    match done
        .sessions
        .iter()
        .find(|row| row.problem.is_some() && row.is_only_copy && !arguments.forget)
    {
        Some(row) => failure.map(|failure| {
            failure.hint(format!(
                "the copy is as it was; `towpath keep --forget {}` deletes it",
                row.short_id
            ))
        }),
        None => failure,
    }
    .map_or(Ok(()), Err)
}

/// A script means what it says, and a person may not know that the harness has deleted its own.
fn confirm_losses(context: &Context, ids: &[String]) -> Result<(), Failure> {
    if !io::stdin().is_terminal() {
        return Ok(());
    }
    for id in ids {
        let question = format!("The copy of {id} has what no other file does. Delete it for good?");
        if context.towpath.has_only_copy(id)? && !output::confirm(&question) {
            return Err(Failure::new("nothing was deleted"));
        }
    }
    Ok(())
}

fn line(row: &KeptSession) -> Option<String> {
    let (verb, note) = match (row.outcome, row.copy) {
        (KeepOutcome::Kept, Some(copy)) => {
            let sizes = format!("{} stored as {}", size(copy.bytes), size(copy.stored_bytes));
            let fork = row
                .parent_of
                .as_ref()
                .map(|fork| format!(", the parent of {fork}"))
                .unwrap_or_default();
            ("Kept", format!("{fork} ({}, {sizes})", count(copy.files, "file")))
        }
        (KeepOutcome::Forgotten, _) if row.is_only_copy => {
            ("Forgot", " (its only copy)".to_owned())
        }
        (KeepOutcome::Forgotten, _) => ("Forgot", String::new()),
        _ => return None,
    };
    let title =
        row.title.as_ref().map(|title| format!(": {}", printable(title))).unwrap_or_default();
    Some(format!("{verb} {}{note}{title}\n", row.short_id))
}

use std::io::{self, IsTerminal};

use towpath::documents::{KeepOutcome, KeptSession};
use towpath::model::Kept;

use crate::arguments::KeepArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::text::{count, printable, size};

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
            output::text("No session expires within a week.\n")?;
        }
        output::warnings(&done.warnings);
    }
    let problem =
        |row: &KeptSession| Some(format!("session {}: {}", row.short_id, row.problem.as_ref()?));
    match Failure::of_all(done.sessions.iter().filter_map(problem)) {
        Some(failure) if arguments.forget => Err(failure),
        Some(failure) => Err(failure
            .hint("an earlier copy is left as it was; `towpath keep --forget ID` deletes it")),
        None => Ok(()),
    }
}

/// A script means what it says, and a person may not know that the harness has deleted its own.
fn confirm_losses(context: &Context, ids: &[String]) -> Result<(), Failure> {
    for id in ids.iter().filter(|_| io::stdin().is_terminal()) {
        let session = context.towpath.show(id)?.session;
        let question =
            format!("Session {} has no other copy. Delete it for good?", session.short_id);
        if session.kept == Some(Kept::OnlyCopy) && !output::confirm(&question) {
            return Err(Failure::new("nothing was deleted"));
        }
    }
    Ok(())
}

fn line(row: &KeptSession) -> Option<String> {
    let (verb, note) = match (row.outcome, row.copy) {
        (KeepOutcome::Kept, Some(copy)) => {
            let sizes = format!("{} stored as {}", size(copy.bytes), size(copy.stored_bytes));
            ("Kept", format!(" ({}, {sizes})", count(copy.files, "file")))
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

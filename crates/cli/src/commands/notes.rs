//! `notes` and `send`.

use towpath::documents::Notes;
use towpath::messages::{Note, NoteState};
use towpath::model::mask_secret_lines;
use towpath_render::notes::{addressee, news, subject, target};
use towpath_render::style::paint;
use towpath_render::text::{count, printable, shell_word};
use towpath_render::{progress, style, when};

use crate::arguments::{NotesArguments, SendArguments};
use crate::context::Context;
use crate::failure::Failure;
use crate::{input, output};

pub(super) fn run(context: &Context, arguments: &NotesArguments) -> Result<(), Failure> {
    let towpath = &context.towpath;
    let json = arguments.format.json;
    let (done, text) = match (&arguments.resend, &arguments.dismiss) {
        (Some(target), _) => return handed_over(&towpath.resend_notes(target)?, json),
        (_, Some(target)) => {
            let done = towpath.dismiss_notes(target)?;
            let text = format!("Deleted {}.\n", count(done.notes.len(), "note"));
            (done, text)
        }
        _ => {
            let done = towpath.notes(arguments.all)?;
            let text =
                Vec::from_iter(done.notes.iter().map(|note| render(context, note))).join("\n");
            (done, if text.is_empty() { "No note is waiting.\n".to_owned() } else { text })
        }
    };
    if json {
        return output::json(&done);
    }
    output::text(&text)?;
    output::warnings(&done.warnings);
    if arguments.dismiss.is_none() && !done.notes.is_empty() {
        output::hint("`towpath notes --resend TARGET` pastes one, and `towpath resume` offers it");
    }
    Ok(())
}

pub(super) fn send(context: &Context, arguments: &SendArguments) -> Result<(), Failure> {
    let done = match (&arguments.message, &arguments.to) {
        (Some(message), _) => {
            context.towpath.send_message(&arguments.from, &input::text(message)?)?
        }
        (None, to) => context
            .towpath
            .send(&arguments.from, to.as_ref().expect("the parser asks for one of the two"))?,
    };
    handed_over(&done, arguments.format.json)?;
    let is_unsent =
        arguments.message.is_some() && done.notes.iter().any(|note| note.state != NoteState::Sent);
    if is_unsent { Err(Failure::silent()) } else { Ok(()) }
}

fn handed_over(done: &Notes, json: bool) -> Result<(), Failure> {
    let (waiting, pasted): (Vec<&Note>, Vec<&Note>) =
        done.notes.iter().partition(|note| note.state == NoteState::Waiting);
    if json {
        output::json(done)?;
    } else {
        output::text(&String::from_iter(
            pasted.into_iter().map(|note| format!("{}.\n", printable(&news(note)))),
        ))?;
        output::warnings(&done.warnings);
    }
    let Some(first) = waiting.first() else { return Ok(()) };
    let failure =
        Failure::of_all(waiting.iter().map(|note| news(note))).unwrap_or_else(Failure::silent);
    let when = if first.session.is_none() { "once an agent works on it, " } else { "" };
    Err(failure.hint(format!(
        "it waits in `towpath notes`; {when}`towpath notes --resend {}` tries again",
        shell_word(&target(first))
    )))
}

/// Says on standard error how far a note has got.
pub(super) fn tell(note: &Note) {
    output::news(&progress::of_note(note));
}

pub(super) fn render(context: &Context, note: &Note) -> String {
    let state = match (note.state, &note.reason) {
        (NoteState::Waiting, Some(reason)) => format!("waiting, since {reason}"),
        (NoteState::Waiting, None) => "waiting".to_owned(),
        (NoteState::Pasted, _) => "pasted".to_owned(),
        _ => "sent".to_owned(),
    };
    let facts = format!(
        "For {}, {}; {state}",
        addressee(note),
        when::age_and_time(note.created_at, &context.viewpoint)
    );
    let text: String = mask_secret_lines(&note.text)
        .lines()
        .map(|line| format!("  {}", printable(line)).trim_end().to_owned() + "\n")
        .collect();
    format!(
        "{}\n{}\n{text}",
        paint(style::HEADING, printable(&format!("The {}", subject(note)))),
        paint(style::QUIET, printable(&facts))
    )
}

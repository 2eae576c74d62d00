//! How far a note for an agent has got.

use towpath::messages::{Note, NoteKind, NoteState};

pub fn news(note: &Note) -> String {
    let (subject, addressee) = (subject(note), addressee(note));
    match note.state {
        NoteState::Sent => format!("Sent the {subject} to {addressee}"),
        NoteState::Pasted => format!("Pasted the {subject} into {addressee}, where Enter sends it"),
        _ => format!(
            "the {subject} is not delivered, since {}",
            note.reason.as_deref().unwrap_or_default()
        ),
    }
}

pub fn subject(note: &Note) -> String {
    match note.kind {
        NoteKind::Conflict => format!("conflict note for {}", target(note)),
        NoteKind::PullRequest => "prompt for a pull request".to_owned(),
        NoteKind::FailedChecks => format!("failure note for {}", target(note)),
        NoteKind::Collision => format!("conflict warning for {}", target(note)),
        _ => "reply".to_owned(),
    }
}

pub fn addressee(note: &Note) -> String {
    // The first group of a Codex id is only a time.
    let start =
        |id: &String| format!("session {}", Vec::from_iter(id.split('-').take(2)).join("-"));
    note.session.as_ref().map_or("no known session".to_owned(), start)
}

pub fn target(note: &Note) -> &str {
    note.about
        .as_ref()
        .map(|about| about.branch.as_str())
        .or(note.session.as_deref())
        .unwrap_or_default()
}

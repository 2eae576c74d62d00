//! How far a note for an agent has got.

use towpath::messages::{Note, NoteKind, NoteState};

pub fn news(note: &Note) -> String {
    let subject = subject(note);
    let addressee = addressee(note);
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
        NoteKind::Message => "message".to_owned(),
        NoteKind::Reply => "reply".to_owned(),
    }
}

pub fn addressee(note: &Note) -> String {
    let Some(key) = &note.session else { return "no known session".to_owned() };
    // The first group of some ids is only a time.
    let groups: Vec<&str> = key.id.as_str().split('-').take(2).collect();
    format!("session {}:{}", key.harness, groups.join("-"))
}

pub fn target(note: &Note) -> String {
    match (&note.about, &note.session) {
        (Some(about), _) => about.branch.clone(),
        (None, Some(session)) => session.to_string(),
        (None, None) => String::new(),
    }
}

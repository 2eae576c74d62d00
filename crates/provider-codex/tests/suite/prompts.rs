use serde_json::{Value, json};
use towpath_session_model::Event;
use towpath_testkit::CodexSession;

use crate::{decode, session};

const PARENT: &str = "01a2ad02-1000-7000-8000-000000000000";

fn prompts(session: &CodexSession) -> Vec<String> {
    decode(session, |event| {
        if let Event::Prompt(text) = event { Some(text.decode().into_owned()) } else { None }
    })
}

fn message(text: &str) -> Value {
    json!({ "role": "user", "content": [{ "type": "input_text", "text": text }] })
}

#[test]
fn only_what_was_typed_counts_and_only_once() {
    let session = session()
        .response("message", message("Warning: apply_patch was requested"))
        .prompt("<div> breaks")
        .event("user_message", json!({ "message": "# Context from my IDE setup:\n\n## My request for Codex:\nrename it\n" }))
        .prompt("Generate a file named AGENTS.md that serves as a contributor guide for this repository.")
        .event("task_started", json!({ "turn_attribution": { "turn_trigger": "queue" } }))
        .event("user_message", json!({ "message": "sent by a script" }))
        .event("user_message", json!({ "message": "typed mid-turn" }));
    assert_eq!(prompts(&session), ["<div> breaks", "rename it", "/init", "typed mid-turn"]);
}

#[test]
fn the_oldest_format_has_no_envelope() {
    let mut session = session();
    let bare =
        |text| json!({ "type": "message", "role": "user", "content": message(text)["content"] });
    session.transcript.records = vec![
        json!({ "id": "a", "timestamp": "2025-08-01T00:00:00Z" }),
        json!({ "record_type": "state" }),
        bare("<environment_context>\n<cwd>/r/old</cwd>"),
        bare("hello"),
    ];
    assert_eq!(prompts(&session), ["hello"]);
    assert_eq!(
        decode(&session, |event| if let Event::Folder(cwd) = event {
            Some(cwd.decode().into_owned())
        } else {
            None
        }),
        ["/r/old"]
    );
}

#[test]
fn copied_turns_are_left_out() {
    let typed = |session: CodexSession, turn: &str, text: &str| {
        session
            .event("task_started", json!({ "turn_id": turn }))
            .event("user_message", json!({ "message": text }))
    };
    let fork = session()
        .meta(json!({ "forked_from_id": PARENT }))
        .record("session_meta", json!({ "id": PARENT }));
    let by_turn_id = typed(
        typed(fork.clone(), "01a2ad02-2000-7000-8000-000000000000", "copied"),
        "01a2ad02-6000-7000-8000-000000000000",
        "own",
    );
    let by_pause = typed(typed(fork, "0", "copied").at("2026-03-02T10:00:00Z"), "1", "own");
    let by_ordinal = typed(
        typed(session().meta(json!({ "subagent_history_start_ordinal": 3 })), "", "copied"),
        "",
        "own",
    );
    for session in [by_turn_id, by_pause, by_ordinal] {
        assert_eq!(prompts(&session), ["own"]);
    }
}

#[test]
fn repeated_metadata_is_no_fork() {
    assert_eq!(
        prompts(&session().record("session_meta", json!({ "id": crate::ID })).prompt("own")),
        ["own"]
    );
}

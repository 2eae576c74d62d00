//! Who said what: words inside tool results and queues, and messages that no person typed.

use serde_json::{Value, json};
use towpath_session_model::{Message, TitleSource};
use towpath_testkit::{ClaudeSession, Home, append};

use crate::{list, options, session, with_snapshot};

const REFUSED: &str = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";

fn dialogue(home: &Home, id: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut add = |Message { kind, text, outcome, .. }| {
        lines.push(format!(
            "{kind:?} {text}{}",
            outcome.map(|outcome| format!(": {outcome:?}")).unwrap_or_default()
        ));
    };
    with_snapshot(home, options(home), |snapshot| snapshot.read_dialogue(id, &mut add).unwrap());
    lines
}

fn after_start(work: impl FnOnce(ClaudeSession) -> ClaudeSession) -> Vec<String> {
    let home = Home::new();
    work(home.claude("aaaa", "/r").prompt("Start")).write();
    dialogue(&home, "aaaa").split_off(1)
}

#[test]
fn words_in_a_refusal_are_a_prompt_and_the_call_is_marked() {
    let refuse = |words: &str| {
        after_start(|session| {
            session
                .call("1", "Bash", json!({ "command": "drop" }))
                .error("1", &format!("{REFUSED}{words}"))
        })
    };
    let note = "\n\nNote: The user's next message may contain a correction.";
    assert_eq!(refuse(&format!("Keep it{note}")), ["Tool Bash drop: Refused", "Prompt Keep it"]);
    assert_eq!(refuse("The user wants to clarify these questions."), ["Tool Bash drop: Refused"]);
    assert_eq!(
        after_start(|session| session.bash("cat log", &format!("{REFUSED}x"))),
        ["Tool Bash cat log: Succeeded"]
    );
}

#[test]
fn an_answer_is_a_prompt_only_where_it_was_typed() {
    let questions =
        json!([{ "options": [{ "label": "Red" }, { "label": "Red, dark" }, { "label": "Blue" }] }]);
    let details = json!({ "questions": questions, "answers": { "a": "Red, dark, Blue, or mauve", "b": "Redder" }, "annotations": { "a": { "notes": "Matt" } } });
    let said = after_start(|session| session.result("1", "", details));
    assert_eq!(said, ["Command Red, dark\nBlue", "Prompt or mauve\nRedder\nMatt"]);

    let home = Home::new();
    let questions =
        json!({ "questions": [{ "id": "colour" }, { "id": "token", "isSecret": true }] });
    let answers = json!({ "answers": { "colour": { "answers": ["Red", "user_note: matt"] }, "token": { "answers": ["user_note: hunter"] } } });
    home.codex("bbbb", "/r")
        .prompt("Go")
        .call("1", "request_user_input", questions)
        .output("1", answers.to_string())
        .write();
    assert_eq!(session(&home, "bbbb").last_prompt.as_deref(), Some("matt"));
    assert_eq!(crate::search::search(&home, "hunter in:output").matched, 0);
}

fn queue(operation: &str, content: impl Into<Value>) -> Value {
    json!({ "type": "queue-operation", "operation": operation, "content": content.into(), "timestamp": "2026-03-02T09:30:00Z" })
}

#[test]
fn an_old_client_s_mid_turn_message_is_said_once() {
    let attachment = json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": "Lint too" } });
    let through =
        |version: &str, operation: &str, then: &dyn Fn(ClaudeSession) -> ClaudeSession| {
            after_start(|session| {
                let session = session.with("version", version).result("1", "", json!({}));
                then(
                    session
                        .bookkeeping(queue("enqueue", "Lint too"))
                        .bookkeeping(queue(operation, Value::Null)),
                )
            })
        };
    let once = ["Prompt Lint too"];
    assert_eq!(through("2.1.42", "remove", &|session| session), once);
    assert_eq!(through("2.1.42", "remove", &|session| session.record(attachment.clone())), once);
    assert_eq!(through("2.1.42", "dequeue", &|session| session.prompt("Lint too")), once);
    assert_eq!(through("2.1.358", "remove", &|session| session.record(attachment.clone())), once);
    assert_eq!(through("2.1.42", "popAll", &|session| session), [""; 0]);
}

#[test]
fn a_queued_message_survives_a_listing_without_entering_the_cache() {
    let home = Home::new();
    let transcript = home
        .claude("aaaa", "/r")
        .with("version", "2.1.42")
        .prompt("Start")
        .bookkeeping(queue("enqueue", "Pangolin"))
        .write();
    list(&home);
    let cache = std::fs::read(home.path().join("cache/sessions.db")).unwrap();
    assert!(!cache.windows(8).any(|bytes| bytes == b"Pangolin"));
    append(&transcript, format!("{}\n", queue("remove", Value::Null)));
    assert_eq!(session(&home, "aaaa").last_prompt.as_deref(), Some("Pangolin"));
}

#[test]
fn a_goal_is_a_prompt() {
    let command = |text: &str| {
        format!("<command-name>/goal</command-name><command-args>{text}</command-args>")
    };
    let said = after_start(|session| {
        session.user(command("green CI"), json!({})).user(command("clear"), json!({}))
    });
    assert_eq!(said, ["Prompt /goal green CI", "Command /goal clear"]);
}

#[test]
fn teammates_and_automations_are_not_the_person_and_still_give_a_title() {
    let home = Home::new();
    let message = "Another Claude session sent a message:\n<teammate-message teammate_id=\"qa\">\nCheck the parser\n</teammate-message>\nA note.";
    let heartbeat = "<heartbeat>\n<instructions>\nCheck the parser\n</instructions>\n</heartbeat>";
    home.claude("aaaa", "/r").user(message, json!({})).reply("Done").write();
    home.codex("bbbb", "/r").prompt(heartbeat).reply("Done").write();
    for id in ["aaaa", "bbbb"] {
        let found = session(&home, id);
        assert_eq!((found.last_prompt, found.last_human_at), (None, None));
        assert_eq!(
            (found.title.as_deref(), found.title_source),
            (Some("Check the parser"), Some(TitleSource::Harness))
        );
        assert_eq!(dialogue(&home, id), ["Relayed Check the parser", "Reply Done"]);
    }
}

#[test]
fn the_desktop_app_s_context_is_not_part_of_a_prompt() {
    let home = Home::new();
    let browser =
        "<in-app-browser-context source=\"x\">\n## My request: a page\n</in-app-browser-context>\n";
    for wrapped in [
        "\n# Files mentioned by the user:\n\n## My request:\nWhy?\n",
        &format!("{browser}## My request:\nWhy?"),
        &format!("{browser}Why?"),
    ] {
        home.codex("aaaa", "/r").prompt(wrapped).write();
        assert_eq!(session(&home, "aaaa").last_prompt.as_deref(), Some("Why?"), "{wrapped}");
    }
}

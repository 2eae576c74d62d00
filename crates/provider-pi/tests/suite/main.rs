//! Pi's session files, as its client writes them.

use std::path::Path;

use serde_json::{Value, json};
use towpath_provider_pi::PiProvider;
use towpath_session_model::{Provider, StartRequest};
use towpath_testkit::{Home, events};

fn message(minute: u32, message: Value) -> Value {
    json!({ "type": "message", "timestamp": format!("2026-03-02T09:{minute:02}:00Z"), "message": message })
}

fn events_of(parent: Option<&str>, lines: &[Value]) -> Vec<String> {
    let home = Home::new();
    let header = json!({ "type": "session", "timestamp": "2026-03-02T09:30:00Z", "cwd": "/src/web", "parentSession": parent });
    let text =
        String::from_iter([&header].into_iter().chain(lines).map(|line| format!("{line}\n")));
    home.file(".pi/agent/sessions/--src-web--/2026-03-02T09-30-00-000Z_v1.2_b.jsonl", text);
    events(&PiProvider::in_home(home.path()), "v1-2_b")
}

#[test]
fn a_fork_has_only_what_came_after_its_header() {
    let prompt = |minute, text: &str| message(minute, json!({ "role": "user", "content": text }));
    let lines = [prompt(1, "Copied"), prompt(31, "Its own")];
    assert_eq!(
        events_of(Some("/gone/2026_e721.jsonl"), &lines),
        ["forked from: e721", "prompt: Its own"]
    );
    assert_eq!(events_of(None, &lines), ["prompt: Copied", "prompt: Its own"]);
}

#[test]
fn a_skill_and_an_attached_file_read_as_they_were_typed() {
    let lines = [
        message(
            31,
            json!({ "role": "user", "content": "<skill name=\"ship\" location=\"/s\">\nSteps\n</skill>\n\nto staging" }),
        ),
        message(
            32,
            json!({ "role": "user", "content": "<file name=\"/a.md\">\nText\n</file>\nSum it up" }),
        ),
        message(33, json!({ "role": "bashExecution", "command": "ls", "exitCode": 0 })),
    ];
    assert_eq!(
        events_of(None, &lines),
        ["prompt: /skill:ship to staging", "prompt: @/a.md Sum it up", "command: ! ls"]
    );
}

#[test]
fn an_edit_has_each_replacement_and_then_the_clients_own_diff() {
    let edits = json!([{ "oldText": "a", "newText": "b" }, { "oldText": "c", "newText": "d" }]);
    let call = json!({ "type": "toolCall", "id": "c", "name": "edit", "arguments": { "path": "f", "edits": edits } });
    let details = json!({ "patch": "--- f\n+++ f\n@@ -1 +1 @@\n-xa c\n+xb d\n" });
    let lines = [
        message(31, json!({ "role": "assistant", "content": [call] })),
        message(
            32,
            json!({ "role": "toolResult", "toolCallId": "c", "toolName": "edit", "details": details }),
        ),
        message(33, json!({ "role": "assistant", "stopReason": "aborted" })),
    ];
    let expected = [
        "call 1: write /src/web/f",
        "asked 1: -a +b",
        "asked 1: -c +d",
        "recorded 1: -xa c +xb d",
        "Succeeded 1:",
        "Interrupted",
    ];
    assert_eq!(events_of(None, &lines), expected);
}

#[test]
fn sessions_that_were_moved_are_a_store_of_their_own() {
    let home = Home::new();
    let pi = PiProvider::in_home(home.path());
    assert!(pi.moved_sessions(None, Some(home.path())).is_none());
    home.file(".pi/agent/settings.json", r#"{"sessionDir": "~/chats"}"#);
    home.file(
        "chats/2026_e721.jsonl",
        message(1, json!({ "role": "user", "content": "Go" })).to_string(),
    );
    assert_eq!(
        events(&pi.moved_sessions(None, Some(home.path())).unwrap(), "e721"),
        ["prompt: Go"]
    );
    assert_eq!(
        pi.moved_sessions(Some("/other".as_ref()), None).unwrap().root(),
        Path::new("/other")
    );
}

#[test]
fn a_prompt_is_never_taken_for_a_file() {
    let mut request = StartRequest::new("/r");
    request.prompt = Some("@team asked for this".to_owned());
    let command = PiProvider::in_home("/h".as_ref()).start(&request).unwrap();
    assert_eq!(command.argv, ["pi", "--", " @team asked for this"]);
}

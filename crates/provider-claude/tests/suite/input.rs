use serde_json::{Value, json};
use towpath_provider_claude::ClaudeProvider;
use towpath_session_model::{Event, Provider, Role, Timestamp, Transcript};

/// What one record says, apart from where and when it was written.
fn said(record: Value) -> Vec<String> {
    let transcript = Transcript::new("e721.jsonl".into(), "e721".parse().unwrap(), Role::Main);
    let mut said = Vec::new();
    let mut observer = |at: Option<Timestamp>, event: Event<'_>| match event {
        Event::Prompt(text) => {
            said.push(at.map_or_else(
                || text.decode().into_owned(),
                |at| format!("{} at {at}", text.decode()),
            ))
        }
        Event::Receipt(receipt) => said.push(format!("{:?} {:?}", receipt.call, receipt.outcome)),
        Event::Command(_)
        | Event::TurnEnded(_)
        | Event::Title(..)
        | Event::Reply(_)
        | Event::Unrecognized(_) => said.push(format!("{event:?}")),
        _ => {}
    };
    ClaudeProvider::at("/")
        .decoder(&transcript)
        .decode(record.to_string().as_bytes(), &mut observer)
        .unwrap();
    said
}

fn user(content: impl Into<Value>, mut fields: Value) -> Vec<String> {
    fields["type"] = "user".into();
    fields["message"] = json!({ "role": "user", "content": content.into() });
    said(fields)
}

#[test]
fn what_a_person_typed_is_a_prompt() {
    let typed = json!({ "origin": { "kind": "human" }, "promptSource": "typed" });
    assert_eq!(user("old client", json!({})), ["old client"]);
    assert_eq!(user("headless", json!({ "promptSource": "sdk" })), ["headless"]);
    assert_eq!(
        user("<task-notification> is a tag", typed.clone()),
        ["<task-notification> is a tag"]
    );
    assert_eq!(
        user(
            json!([{ "type": "text", "text": "<ide_opened_file>a.rs</ide_opened_file>" }, { "type": "text", "text": "fix it" }]),
            typed
        ),
        ["fix it"]
    );
    assert_eq!(user(json!([{ "type": "image" }]), json!({})), ["[Image]"]);
    let custom = "<command-message>audit</command-message>\n<command-name>/audit</command-name>\n<command-args>billing</command-args>";
    assert_eq!(user(custom, json!({ "origin": { "kind": "human" } })), ["/audit billing"]);
}

#[test]
fn a_prompt_typed_ahead_has_the_time_that_it_was_typed() {
    let queued =
        json!({ "promptSource": "queued", "sentAtMs": 1000, "timestamp": "1970-01-01T00:00:09Z" });
    assert_eq!(user("next", queued), ["next at 1970-01-01T00:00:01.000Z"]);
    let attachment = json!({ "type": "queued_command", "prompt": "also lint", "commandMode": "prompt", "origin": { "kind": "human" } });
    assert_eq!(said(json!({ "type": "attachment", "attachment": attachment })), ["also lint"]);
}

#[test]
fn what_the_client_wrote_is_not() {
    for (content, fields) in [
        ("Stop hook feedback: again", json!({ "isMeta": true })),
        ("A summary", json!({ "isCompactSummary": true })),
        ("A subagent's task", json!({ "isSidechain": true })),
        ("Wake up", json!({ "origin": { "kind": "scheduled" } })),
        ("Wake up", json!({ "promptSource": "system" })),
        ("<bash-stdout>out</bash-stdout>", json!({ "turnOrigin": "human" })),
        ("<local-command-stdout>out</local-command-stdout>", json!({})),
        ("<system-reminder>note</system-reminder>", json!({})),
    ] {
        assert_eq!(user(content, fields), [""; 0], "{content}");
    }
    assert_eq!(user("<bash-input>ls</bash-input>", json!({})), [r#"Command("! ls")"#]);
    assert_eq!(user("<command-name>/clear</command-name>", json!({})), [r#"Command("/clear")"#]);
    assert_eq!(user("[Request interrupted by user]", json!({})), ["TurnEnded(Interrupted)"]);
    assert_eq!(
        user("Implement the following plan:\n\n# Add a cache\n", json!({})),
        [r#"Title(This, Harness, "Add a cache")"#]
    );
}

#[test]
fn only_the_top_level_type_counts() {
    let message = json!({ "role": "user", "content": "a copy" });
    assert_eq!(said(json!({ "type": "api-request-blob", "message": message })), [""; 0]);
    assert_eq!(
        said(
            json!({ "type": "progress", "data": { "message": { "type": "user", "message": message } } })
        ),
        [""; 0]
    );
    assert_eq!(
        said(json!({ "type": "new-thing", "message": "text" })),
        [r#"Unrecognized("new-thing")"#]
    );
}

#[test]
fn results_have_outcomes() {
    let result = |content: &str, is_error: bool, fields| {
        user(
            json!([{ "type": "tool_result", "tool_use_id": "t", "content": content, "is_error": is_error }]),
            fields,
        )
    };
    assert_eq!(
        result("ok", false, json!({ "toolUseResult": { "stdout": "ok" } })),
        [r#""t" Succeeded"#]
    );
    assert_eq!(result("Exit code 1", true, json!({ "toolUseResult": "Error" })), [r#""t" Failed"#]);
    assert_eq!(
        result("no", true, json!({ "toolDenialKind": "user-rejected" })),
        [r#""t" Refused"#]
    );
    assert_eq!(
        result("", false, json!({ "toolUseResult": { "interrupted": true } })),
        [r#""t" Stopped"#]
    );
    assert_eq!(
        result("", false, json!({ "toolUseResult": { "backgroundTaskId": "b" } })),
        [r#""t" Pending"#]
    );
    let excused = json!({ "toolUseResult": { "returnCodeInterpretation": "No matches found" } });
    assert_eq!(
        result("bash: cd: gone: No such file or directory", false, excused),
        [r#""t" Failed"#]
    );
    let notice = "<task-notification>\n<tool-use-id>t</tool-use-id>\n<status>completed</status>\n</task-notification>";
    assert_eq!(
        user(notice, json!({ "origin": { "kind": "task-notification" } })),
        [r#""t" Succeeded"#]
    );
}

//! Gemini CLI's chats, as its client writes them.

use std::time::Duration;

use serde_json::{Value, json};
use towpath_provider_gemini::GeminiProvider;
use towpath_session_model::Provider;
use towpath_testkit::{Home, append, events};

fn provider(home: &Home) -> GeminiProvider {
    GeminiProvider::in_home(home.path())
}

fn events_after(records: &[Value]) -> Vec<String> {
    let home = Home::new();
    let chat = home.session("gemini", "e721", "/src/api").write();
    records.iter().for_each(|record| append(&chat, format!("{record}\n")));
    events(&provider(&home), "e721")
}

fn user(id: &str, text: &str) -> Value {
    json!({ "id": id, "type": "user", "content": [{ "text": text }] })
}

fn answer(id: &str, text: &str, calls: Value) -> Value {
    json!({ "id": id, "type": "gemini", "model": "gemini-3", "content": text, "toolCalls": calls })
}

#[test]
fn a_message_that_is_written_again_is_reported_once() {
    let call = |status: &str| json!([{ "id": "c", "name": "read_file", "args": { "file_path": "a" }, "status": status }]);
    let again = |status: &str| answer("m", "Reading.", call(status));
    assert_eq!(
        events_after(&[again("scheduled"), again("success"), again("success")]),
        ["reply: Reading.", "call 1: read /src/api/a", "Succeeded 1:"]
    );
}

#[test]
fn what_compression_copies_and_what_the_client_sends_is_no_prompt() {
    let copy =
        |id: &str, text: &str| json!({ "id": id, "type": "gemini", "content": [{ "text": text }] });
    let attached = json!([{ "text": "See @a" }, { "text": "\n--- Content from referenced files ---" }, { "text": "A" }]);
    let records = [
        user("0", "<session_context>\nToday…"),
        json!({ "id": "1", "type": "user", "content": attached }),
        user("2", "I ran the following shell command:\n```sh\nls\n```\n\nThis produced…"),
        user("3", "<state_snapshot>A list.</state_snapshot>"),
        copy("4", "Got it."),
        user("5", "See @a"),
        json!({ "$patch": { "removeIds": ["1", "2"] } }),
        json!({ "id": "6", "type": "user", "content": "Expanded", "displayContent": "/review" }),
        json!({ "$rewindTo": "6" }),
    ];
    let expected = [
        "prompt: See @a",
        "command: ! ls",
        "summary: <state_snapshot>A list.</state_snapshot>",
        "prompt: /review",
    ];
    assert_eq!(events_after(&records), expected);
}

#[test]
fn what_a_checkpoint_brings_back_is_no_prompt() {
    let touch = json!({ "$set": { "lastUpdated": "2026-03-02T09:00:00Z" } });
    let records = [
        user("0", "<session_context>\nToday…"),
        user("1", "Plant the pear"),
        user("2", "<session_context>\nToday…"),
        touch.clone(),
        user("3", "Plant the pear"),
        touch,
        user("4", "Water it"),
        json!({ "$patch": { "removeIds": ["0", "1"] } }),
        user("5", "Prune it"),
    ];
    assert_eq!(events_after(&records), ["prompt: Plant the pear", "prompt: Prune it"]);
}

#[test]
fn only_the_lines_after_its_output_tell_how_a_command_went() {
    for (output, expected) in [
        ("Output: ok\nProcess Group PGID: 7", "Succeeded 1: ok"),
        (
            "Output: Exit Code: 3\nis printed\nProcess Group PGID: 7",
            "Succeeded 1: Exit Code: 3\nis printed",
        ),
        (
            "<untrusted_context source=\"a\">\nOutput: (empty)\nExit Code: 3\nProcess Group PGID: 7\n</untrusted_context>",
            "Failed 1:",
        ),
        ("Output: half\nSignal: 9\nProcess Group PGID: 7", "Stopped 1: half"),
        (
            "Command: a\nOutput: no\nExit Code: 1\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7",
            "Failed 1: no",
        ),
        (
            "Command moved to background (PID: 7).",
            "Pending 1: Command moved to background (PID: 7).",
        ),
        ("A summary of it", "Unknown 1: A summary of it"),
    ] {
        let result = json!([{ "functionResponse": { "response": { "output": output } } }]);
        let args = json!({ "command": "make", "dir_path": "web" });
        let call = json!({ "id": "c", "name": "run_shell_command", "args": args, "status": "success", "result": result });
        assert_eq!(
            events_after(&[answer("m", "", json!([call]))]),
            ["call 1: make in /src/api/web", expected]
        );
    }
}

#[test]
fn a_document_is_read_until_it_has_been_copied_into_lines_and_the_registry_names_its_folder() {
    let home = Home::new();
    let call = json!([{ "id": "c", "name": "read_file", "args": { "file_path": "a" } }]);
    let header = r#""sessionId": "e721-whole", "startTime": "2026-03-02T09:00:00Z""#;
    let document = home.file(
        ".gemini/tmp/api-1/chats/session-1-e721.json",
        format!("{{\n  {header},\n\"messages\": [{}]}}", answer("m", "", call)),
    );
    home.file(".gemini/projects.json", r#"{"projects": {"/old/api": "api", "/src/api": "api-1"}}"#);
    assert_eq!(events(&provider(&home), "e721-whole"), ["call 1: read /src/api/a"]);
    append(&document.with_extension("jsonl"), format!("{{{header}}}\n{}\n", user("1", "Go on")));
    assert_eq!(events(&provider(&home), "e721-whole"), ["prompt: Go on"]);
}

#[test]
fn chats_last_as_long_as_the_settings_say() {
    let home = Home::new();
    home.session("gemini", "e721", "/src/api").prompt("Go").write();
    for (retention, days) in [
        ("", Some(30)),
        (r#""maxAge": "2w""#, Some(14)),
        ("// \"maxAge\": \"1d\"\r\n \"site\": \"https://a/*\", /* off */ \"enabled\": false", None),
        (r#""maxAge": "soon""#, Some(30)),
    ] {
        home.file(
            ".gemini/settings.json",
            format!("\u{FEFF}{{\"general\": {{\"sessionRetention\": {{{retention}}}}}}}"),
        );
        assert_eq!(
            provider(&home).discover().retention,
            days.map(|days: u64| Duration::from_hours(24 * days)),
            "{retention}"
        );
    }
}

//! Kiro's three stores, in the shapes that are published or documented.

use rusqlite::{Connection, params};
use serde_json::{Value, json};
use towpath_provider_kiro::KiroProvider;
use towpath_session_model::{Liveness, Provider, Session};
use towpath_testkit::{Home, Processes, append, events};

fn provider(home: &Home) -> KiroProvider {
    KiroProvider::in_home(home.path()).with_data_folder(Some(home.path().join("data")))
}

#[test]
fn a_parent_makes_a_fork_after_a_rewind_and_otherwise_a_subagent() {
    let home = Home::new();
    let log = home.session("kiro", "e721", "/r").prompt("Kept").reply("Yes").prompt("New").write();
    let with_reason = |reason: &str| {
        let file = json!({ "cwd": "/r", "created_at": "2026-03-02T09:00:03.7Z", "parent_session_id": "p", "session_created_reason": reason });
        home.file(log.with_extension("json"), file.to_string());
        events(&provider(&home), "e721")
    };
    assert_eq!(with_reason("rewind"), ["forked from: p", "prompt: New"]);
    assert_eq!(with_reason("subagent")[..2], ["thread of: p", "assigned: Kept"]);
}

#[test]
fn another_version_kind_or_session_file_is_an_unknown_shape() {
    let home = Home::new();
    let session = home.session("kiro", "e721", "/r").prompt("Go");
    for line in
        [r#"{"version": "v2", "kind": "Prompt"}"#, r#"{"version": "v1", "kind": "Novelty"}"#]
    {
        append(&session.write(), line);
        assert_eq!(events(&provider(&home), "e721"), ["prompt: Go", "unknown shape"]);
    }
    home.file(session.write().with_extension("json"), r#"{"folder": "/r"}"#);
    assert_eq!(events(&provider(&home), "e721"), ["unknown shape", "prompt: Go"]);
}

#[test]
fn of_a_classic_session_only_the_newest_row_is_read() {
    let home = Home::new();
    let database = Connection::open(home.folder("data/kiro-cli").join("data.sqlite3")).unwrap();
    database
        .execute_batch(
            "CREATE TABLE auth_kv (key, value); INSERT INTO auth_kv VALUES ('token', 'secret');
            CREATE TABLE conversations_v2 (key, conversation_id, value, created_at, updated_at)",
        )
        .unwrap();
    let insert = |id: &str, folder: &str, value: Value, at: i64| {
        let values = params![folder, id, format!("{value:#}"), at];
        database.execute("INSERT INTO conversations_v2 VALUES (?, ?, ?, 1, ?)", values).unwrap();
    };
    let call = json!({ "id": "t", "name": "execute_bash", "args": { "command": "make" } });
    let result = json!({ "tool_use_id": "t", "status": "Success", "content": [{ "Json": { "exit_status": "2", "stderr": "no" } }] });
    let history = json!([
        { "user": { "content": { "Prompt": { "prompt": "Build" } } }, "assistant": { "ToolUse": { "tool_uses": [call] } } },
        { "user": { "content": { "ToolUseResults": { "tool_use_results": [result] } } }, "assistant": { "Response": { "content": "It fails." } } },
    ]);
    insert("e721", "/new", json!({ "history": history }), 9);
    insert("e721", "/old", json!({ "history": [] }), 5);
    insert("f000", "/r", json!({ "turns": [] }), 5);
    let expected =
        ["prompt: Build", "call 1: make in /new", "Failed 1: no", "reply: It fails.", "Finished"];
    assert_eq!(events(&provider(&home), "e721"), expected);
    assert_eq!(events(&provider(&home), "f000"), ["unknown shape"]);
    assert_eq!(home.path().join("data/kiro-cli").read_dir().unwrap().count(), 1);
}

#[test]
fn an_editors_session_has_its_dialogue() {
    let home = Home::new();
    let line = |kind: &str, text: &str| json!({ "timestamp": "2026-03-02T09:00:00Z", "payload": { "type": kind, "content": text } });
    home.file(".kiro/sessions/0af3/sess_1/session.json", r#"{"title": "Pears"}"#);
    home.file(
        ".kiro/sessions/0af3/sess_1/messages.jsonl",
        format!("{}\n{}\n{{}}\n", line("user", "Plant"), line("assistant", "Done")),
    );
    assert_eq!(
        events(&provider(&home), "sess_1"),
        ["title by Harness: Pears", "prompt: Plant", "reply: Done", "Finished", "unknown shape"]
    );
}

#[test]
fn a_lock_names_its_process_in_either_form() {
    let home = Home::new();
    let session = Session::new(provider(&home).harness(), "e721".parse().unwrap());
    let mut processes = Processes::default();
    processes.start_marks.insert(40, "1".to_owned());
    for (lock, is_running) in
        [("40\n", true), (r#"{"pid": 40, "started_at": "then"}"#, true), ("41", false)]
    {
        home.file(".kiro/sessions/cli/e721.lock", lock);
        let liveness = provider(&home).live_sessions(&processes).liveness(&session);
        assert_eq!(matches!(liveness, Liveness::Running(_)), is_running, "{lock}");
    }
}

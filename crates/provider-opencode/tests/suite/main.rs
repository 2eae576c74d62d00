//! OpenCode's database and files, as its client leaves them.

use std::fs;

use serde_json::{Value, json};
use towpath_provider_opencode::OpenCodeProvider;
use towpath_session_model::{Provider, ResumeRequest, Session, Version};
use towpath_testkit::{Home, OpenCodeDatabase, events};

/// When a sample session begins.
const START: i64 = 1_772_442_000_000;

fn provider(home: &Home) -> OpenCodeProvider {
    OpenCodeProvider::in_home(home.path())
}

fn message(role: &str, second: i64, mut fields: Value) -> Value {
    fields["role"] = role.into();
    fields["time"] = json!({ "created": START + second * 1000 });
    fields
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn tool(name: &str, state: Value) -> Value {
    json!({ "type": "tool", "tool": name, "callID": "the same in each", "state": state })
}

fn with_session(home: &Home, id: &str) -> OpenCodeDatabase {
    let database = OpenCodeDatabase::of(home);
    database.write(&home.session("opencode", id, "/src/api"));
    database
}

fn version(home: &Home, id: &str) -> Version {
    let found = provider(home).discover().transcripts;
    found.iter().find(|transcript| transcript.id.as_str() == id).unwrap().version().unwrap()
}

#[test]
fn only_what_a_person_typed_is_a_prompt() {
    let home = Home::new();
    let database = with_session(&home, "ses_a");
    let synthetic = |text: &str| json!({ "type": "text", "text": text, "synthetic": true });
    let typed = tool("bash", json!({ "status": "completed", "input": { "command": "ls" } }));
    for (second, (role, fields, parts)) in (1..).zip([
        ("user", json!({}), vec![text("Sum up @a.md"), synthetic("<content>…</content>")]),
        ("user", json!({}), vec![json!({ "type": "compaction" })]),
        ("assistant", json!({ "summary": true }), vec![text("So far, nothing.")]),
        ("user", json!({}), vec![synthetic("The following tool was executed by the user")]),
        ("assistant", json!({}), vec![typed]),
    ]) {
        database.add("ses_a", &format!("m{second}"), &message(role, second, fields), &parts);
    }
    assert_eq!(
        events(&provider(&home), "ses_a"),
        ["prompt: Sum up @a.md", "summary: So far, nothing.", "command: ! ls"]
    );
}

#[test]
fn a_command_is_judged_by_its_exit_code_and_a_killed_one_has_no_outcome() {
    let home = Home::new();
    let database = with_session(&home, "ses_a");
    let bash = |status: &str, metadata: Value| {
        tool(
            "bash",
            json!({ "status": status, "input": { "command": "make", "workdir": "web" }, "metadata": metadata }),
        )
    };
    let parts = [
        bash("completed", json!({ "exit": 2 })),
        bash("completed", json!({ "exit": null })),
        tool(
            "write",
            json!({ "status": "error", "input": { "filePath": "a" }, "error": "The user has specified a rule" }),
        ),
        bash("running", json!({})),
    ];
    database.add("ses_a", "m1", &message("assistant", 1, json!({})), &parts);
    let expected = [
        "call 1: make in /src/api/web",
        "Failed 1:",
        "call 2: make in /src/api/web",
        "Unknown 2:",
        "call 3: write /src/api/a",
        "asked 3:",
        "Refused 3: The user has specified a rule",
        "call 4: make in /src/api/web",
    ];
    assert_eq!(events(&provider(&home), "ses_a"), expected);
}

#[test]
fn a_fork_is_known_by_the_times_of_its_copies_even_once_it_is_renamed() {
    let home = Home::new();
    let database = OpenCodeDatabase::of(&home);
    let session = |id| home.session("opencode", id, "/src/api");
    database.write(&session("ses_other").at("2026-03-02T08:00:00Z").prompt("Elsewhere"));
    database.write(&session("ses_parent").prompt("First"));
    for id in ["ses_fork", "ses_sibling"] {
        database.write(&session(id).at("2026-03-02T10:00:00Z").prompt("Second"));
        database.add(id, &format!("{id}-copy"), &message("user", 1, json!({})), &[text("First")]);
    }
    assert_eq!(events(&provider(&home), "ses_fork"), ["forked from: ses_parent", "prompt: Second"]);
}

#[test]
fn a_row_that_is_changed_in_place_changes_the_version_with_or_without_the_counter() {
    let home = Home::new();
    let database = OpenCodeDatabase::of(&home);
    database.write(&home.session("opencode", "ses_a", "/r").prompt("Go").reply("Gone"));
    for change in [
        "UPDATE event_sequence SET seq = seq + 1",
        "DROP TABLE event_sequence",
        "UPDATE part SET time_updated = time_updated + 1",
        "UPDATE message SET time_updated = time_updated + 1",
        "UPDATE session SET title = 'Renamed'",
        "DELETE FROM part WHERE message_id = (SELECT max(id) FROM message)",
    ] {
        let before = version(&home, "ses_a");
        database.run(change);
        assert_ne!(version(&home, "ses_a"), before, "{change}");
    }
}

#[test]
fn a_writer_in_the_middle_of_a_transaction_is_neither_seen_nor_held_up() {
    let home = Home::new();
    let database = OpenCodeDatabase::of(&home);
    database.write(&home.session("opencode", "ses_a", "/r").prompt("Go"));
    database.run("BEGIN IMMEDIATE");
    database.add("ses_a", "m9", &message("user", 9, json!({})), &[text("Later")]);
    assert_eq!(events(&provider(&home), "ses_a"), ["prompt: Go"]);
    database.run("COMMIT");
    assert_eq!(events(&provider(&home), "ses_a"), ["prompt: Go", "prompt: Later"]);
}

#[test]
fn a_database_that_is_damaged_locked_or_of_another_layout_is_one_warning() {
    let problem = |home: &Home| {
        let warnings = provider(home).discover().warnings;
        assert_eq!(warnings.len(), 1);
        warnings[0].message.clone()
    };
    let home = Home::new();
    let database = with_session(&home, "ses_a");
    database.run("ALTER TABLE part RENAME TO piece");
    assert!(problem(&home).contains("no such table: part"), "{}", problem(&home));
    database.run(
        "ALTER TABLE piece RENAME TO part; PRAGMA locking_mode = EXCLUSIVE; DELETE FROM account",
    );
    assert_eq!(problem(&home), "cannot be read: database is locked");

    let other = Home::new();
    other.file(".local/share/opencode/opencode.db", "not a database, ".repeat(99));
    assert_eq!(problem(&other), "cannot be read: file is not a database");
}

#[test]
fn the_files_of_old_versions_are_read_until_the_database_has_their_session() {
    let home = Home::new();
    let file = |path: &str, value: Value| {
        home.file(format!(".local/share/opencode/storage/{path}.json"), format!("{value:#}"))
    };
    for (id, created) in [("ses_a", START), ("ses_b", START + 9000)] {
        file(
            &format!("session/p/{id}"),
            json!({ "id": id, "title": "Old", "time": { "created": created } }),
        );
        file(&format!("message/{id}/{id}1"), message("user", 1, json!({})));
        file(&format!("part/{id}1/p1"), text("From a file"));
    }
    assert_eq!(events(&provider(&home), "ses_a"), ["title by Harness: Old", "prompt: From a file"]);
    assert_eq!(events(&provider(&home), "ses_b"), ["forked from: ses_a", "title by Harness: Old"]);
    let before = version(&home, "ses_a");
    file("part/ses_a1/p2", text("More"));
    assert_ne!(version(&home, "ses_a"), before);

    home.session("opencode", "ses_a", "/r").prompt("From a row").write();
    assert_eq!(events(&provider(&home), "ses_a"), ["prompt: From a row"]);
}

#[test]
fn a_session_of_another_channel_resumes_on_its_own_database() {
    let home = Home::new();
    let stable = home.session("opencode", "ses_a", "/r").prompt("Go").write();
    let beta = stable.with_file_name("opencode-beta.db");
    fs::rename(stable, &beta).unwrap();
    assert_eq!(events(&provider(&home), "ses_a"), ["prompt: Go"]);

    let mut session = Session::new(provider(&home).harness(), "ses_a".parse().unwrap());
    session.transcripts = vec![beta.clone()];
    let mut request = ResumeRequest::new("/r");
    request.prompt = Some("--help me".to_owned());
    let command = provider(&home).resume(&session, &request);
    assert_eq!(command.argv, ["opencode", "--session", "ses_a", "--prompt=--help me"]);
    assert_eq!(command.env["OPENCODE_DB"], beta.to_str().unwrap());
}

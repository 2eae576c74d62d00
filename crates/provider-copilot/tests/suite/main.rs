//! Copilot CLI's events and locks, as its client writes them.

use std::time::SystemTime;

use serde_json::{Value, json};
use towpath_provider_copilot::CopilotProvider;
use towpath_session_model::{Liveness, Provider, Role, Session, Timestamp};
use towpath_testkit::{Home, Processes, append, events, events_of};

fn event(kind: &str, data: Value) -> Value {
    json!({ "type": kind, "data": data, "timestamp": "2026-03-02T10:00:00Z" })
}

fn events_after(records: &[Value]) -> Vec<String> {
    let home = Home::new();
    let file = home.session("copilot", "e721", "/src/api").write();
    records.iter().for_each(|record| append(&file, format!("{record}\n")));
    events(&CopilotProvider::in_home(home.path()), "e721")
}

fn call(id: &str, name: &str, arguments: Value, content: &str) -> [Value; 2] {
    [
        event(
            "tool.execution_start",
            json!({ "toolCallId": id, "toolName": name, "arguments": arguments }),
        ),
        event(
            "tool.execution_complete",
            json!({ "toolCallId": id, "success": true, "result": { "content": content } }),
        ),
    ]
}

#[test]
fn a_slow_command_ends_when_a_later_call_reads_its_shell() {
    let records = [
        call(
            "a",
            "bash",
            json!({ "command": "make" }),
            "cc\n<command with shellId: 4 is still running after 30 seconds.>",
        ),
        call(
            "b",
            "read_bash",
            json!({ "shellId": "4" }),
            "error\n<shellId: 4 completed with exit code 2>",
        ),
        call("c", "bash", json!({ "command": "ls" }), "no status"),
    ];
    let events = events_after(records.as_flattened());
    assert_eq!(
        events[..4],
        ["call 1: make in /src/api", "Pending 1: cc", "call 2: read_bash", "Failed 1: error"]
    );
    assert_eq!(events.last().unwrap(), "Unknown 3: no status");
}

#[test]
fn a_patch_changes_its_files_and_the_diff_of_a_view_changes_none() {
    let mut view = call("a", "view", json!({ "path": "f" }), "old");
    view[1]["data"]["result"]["detailedContent"] = "\n--- a/f\n@@ -1 +1 @@\n+old\n".into();
    let patch = call(
        "b",
        "apply_patch",
        json!("*** Begin Patch\n*** Add File: g\n+new\n*** End Patch"),
        "",
    );
    let expected = [
        "call 1: read /src/api/f",
        "Succeeded 1: old",
        "call 2: write /src/api/g",
        "asked 2: +new",
        "Succeeded 2:",
    ];
    assert_eq!(events_after([view, patch].as_flattened()), expected);
}

#[test]
fn neither_a_subagents_task_nor_a_forks_copy_is_a_prompt() {
    let with = |mut event: Value, key: &str, value: &str| {
        event[key] = value.into();
        event
    };
    let said = |kind: &str, text: &str| event(kind, json!({ "content": text }));
    let records = [
        with(said("user.message", "Copied"), "timestamp", "2026-03-02T08:00:00Z"),
        event(
            "session.info",
            json!({ "infoType": "fork", "message": "Forked from \"a (b)\" (p1) as \"a (b) (fork)\" (e721)." }),
        ),
        said("user.message", "Typed"),
        with(event("subagent.started", json!({ "toolCallId": "t" })), "agentId", "s"),
        with(said("user.message", "A task"), "agentId", "s"),
        with(said("assistant.message", "Done"), "agentId", "s"),
    ];
    assert_eq!(
        events_after(&records),
        ["forked from: p1", "prompt: Typed", "delegated: t", "reported: Done"]
    );
}

#[test]
fn a_name_is_read_however_it_is_quoted() {
    let home = Home::new();
    let provider = CopilotProvider::in_home(home.path());
    home.session("copilot", "e721", "/src/api").write();
    for (yaml, expected) in [
        ("id: name\r\nname: 'It''s: 1'\r\nuser_named: true\r\n", "title by User: It's: 1"),
        ("nested: {name: no}\nname: |-\n  Two\n  lines\n", "title by Harness: Two\nlines"),
        ("name: 404", "title by Harness: 404"),
    ] {
        home.file(".copilot/session-state/e721/workspace.yaml", yaml);
        let found = provider.discover().transcripts;
        assert_eq!(
            events_of(&provider, found.iter().find(|file| file.role == Role::Index).unwrap()),
            [expected]
        );
    }
}

#[test]
fn a_lock_counts_only_while_the_process_that_made_it_lives() {
    let home = Home::new();
    let provider = CopilotProvider::in_home(home.path());
    home.file(".copilot/session-state/e721/inuse.40.lock", "40");
    let session = Session::new(provider.harness(), "e721".parse().unwrap());
    let look = |processes: &Processes| {
        let live = provider.live_sessions(processes);
        (
            matches!(live.liveness(&session), Liveness::Running(_)),
            live.abandoned(&session).is_some(),
        )
    };
    let mut processes = Processes::default();
    assert_eq!(look(&processes), (false, true));
    processes.start_marks.insert(40, "1".to_owned());
    assert_eq!(look(&processes), (true, false));
    processes
        .started_at
        .insert(40, Timestamp::from(SystemTime::now()).plus(std::time::Duration::from_secs(5)));
    assert_eq!(look(&processes), (false, true));
}

use serde_json::json;

use crate::{operations, session};

const PATCH: &str = "*** Begin Patch\n*** Add File: a\n+*** Add File: no\n*** Update File: b\n*** Move to: c\n*** Delete File: d\n*** End Patch";

#[test]
fn each_generation_of_result_gives_an_outcome() {
    let session = session()
        .call("1", "shell", json!({ "command": ["bash", "-lc", "old"], "workdir": "/r/fix" }))
        .output("1", json!({ "output": "", "metadata": { "exit_code": 0 } }).to_string())
        .call("2", "shell_command", json!({ "command": "middle", "workdir": "src" }))
        .output("2", "Exit code: 1\nOutput:\nExit code: 0")
        .call("3", "exec_command", json!({ "cmd": "new" }))
        .output("3", "Wall time: 1 seconds\naborted by user")
        .call("4", "exec_command", json!({ "cmd": "killed" }));
    assert_eq!(
        operations(&session),
        [
            "old in /r/fix: Succeeded",
            "middle in /r/app/src: Failed",
            "new in /r/app: Stopped",
            "killed in /r/app: Pending"
        ]
    );
}

#[test]
fn a_patch_writes_every_target_however_it_is_sent() {
    let written = r#"write ["a", "b", "c", "d"] in /r/app: Succeeded"#;
    let success = "Exit code: 0\nOutput:\nSuccess. Updated the following files:";
    let session = session()
        .custom_call("1", "apply_patch", PATCH)
        .output("1", success)
        .call("2", "shell", json!({ "command": ["apply_patch", PATCH] }))
        .output("2", success)
        .call("3", "exec_command", json!({ "cmd": format!("apply_patch <<'EOF'\n{PATCH}\nEOF") }))
        .output("3", format!("Wall time: 0 seconds\nOutput:\n{success}"))
        .custom_call("4", "apply_patch", "*** Begin Patch\n*** Add File: unfinished")
        .output("4", "apply_patch verification failed");
    assert_eq!(operations(&session), [written, written, written, "write [] in /r/app: Failed"]);
}

#[test]
fn a_yielded_process_is_completed_by_an_empty_poll_and_not_by_typed_input() {
    let polled = |chars: &str| {
        let started = session()
            .call("1", "exec_command", json!({ "cmd": "slow" }))
            .output("1", "Process running with session ID 7\nOutput:\n");
        operations(
            &started
                .call("2", "write_stdin", json!({ "session_id": 7, "chars": chars }))
                .output("2", "Process exited with code 0\nOutput:\n"),
        )
    };
    assert_eq!(polled(""), ["slow in /r/app: Succeeded"]);
    assert_eq!(polled("cd /x\n"), ["slow in /r/app: Pending"]);
}

#[test]
fn the_clients_own_items_stand_alone_and_exclude_the_users_commands() {
    let item = |source: &str| json!({ "id": source, "command": ["bash", "-lc", "make"], "cwd": "file:///r/caf%C3%A9", "status": "completed", "exit_code": 0, "source": source });
    let session = session()
        .item("CommandExecution", item("agent"))
        .item("CommandExecution", item("user_shell"))
        .item("FileChange", json!({ "id": "f", "status": "failed", "changes": { "/r/a": { "move_path": "/r/b" } } }));
    assert_eq!(
        operations(&session),
        ["make in /r/café: Succeeded", r#"write ["/r/a", "/r/b"] in /r/app: Failed"#]
    );
}

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::json;

use crate::World;

fn world() -> World {
    let world = World::empty();
    world.home.claude("aaaa", world.home.folder("it's here")).prompt("Hello").write();
    world.home.codex("cccc", world.home.folder("web")).prompt("Hello").write();
    world.home.claude("gone", world.home.path().join("deleted")).prompt("Hello").write();
    world
}

#[test]
fn the_harness_replaces_the_process_in_the_sessions_folder() {
    let world = world();
    let client = world.home.file("bin/claude", "#!/bin/sh\necho \"$$|$PWD|$*\"; exit 7\n");
    fs::set_permissions(client, fs::Permissions::from_mode(0o755)).unwrap();
    let child = world
        .command(&["resume", "aaaa", "--", "--model", "x"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let pid = child.id();
    assert_eq!(
        world.describe(&child.wait_with_output().unwrap()),
        format!("{pid}|$HOME/it's here|--resume aaaa --model x\n[exit 7]")
    );
}

#[test]
fn the_command_can_be_printed() {
    let world = world();
    let elsewhere = world
        .command(&["resume", "cccc", "--print", "--fork"])
        .env("CODEX_HOME", ".codex")
        .output()
        .unwrap();
    assert_snapshot!(world.run(&["resume", "aaaa", "--print", "--fork"]) + &world.describe(&elsewhere), @r"
    cd '$HOME/it'\''s here' && claude --resume aaaa --fork-session
    cd $HOME/web && CODEX_HOME=$HOME/.codex codex fork cccc -C $HOME/web
    ");
    let document = world.json(&["resume", "gone", "--print", "--cwd", "web"]);
    assert_eq!(
        (&document["argv"], &document["env"]),
        (&json!(["claude", "--resume", "gone"]), &json!({}))
    );
    assert_eq!(document["cwd"], json!(world.home.path().join("web")));
}

#[test]
fn it_never_resumes_somewhere_else_silently() {
    let world = world();
    let refusals =
        [&["resume", "gone"][..], &["resume", "aaaa", "--cwd", "typo"], &["resume", "cccc"]]
            .map(|arguments| world.run(arguments));
    assert_snapshot!(refusals.join("\n"), @r"
    error: the folder of session gone is gone: $HOME/deleted
    hint: choose a folder with `towpath resume gone --cwd DIR`
    [exit 1]
    error: $HOME/typo is not a folder
    hint: give --cwd a folder that exists
    [exit 1]
    error: `codex` is not on the PATH
    hint: install it, or see the command with --print
    [exit 1]
    ");
}

#[cfg(target_os = "linux")]
#[test]
fn a_running_session_is_refused_unless_it_is_forked_or_can_be_rejoined() {
    let world = world();
    let pid = std::process::id();
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let started = stat.rsplit_once(") ").unwrap().1.split(' ').nth(19).unwrap();
    let record = json!({ "pid": pid, "sessionId": "aaaa", "procStart": started, "status": "waiting", "tmux": "work:@1.%2" });
    world.home.file(format!(".claude/sessions/{pid}.json"), record.to_string());
    let lock = fs::File::open(world.home.file(".codex/thread-writer-locks/cccc.lock", "")).unwrap();
    lock.lock().unwrap();

    assert_eq!(world.listed(&["--running"]).len(), 2);
    assert_snapshot!(world.run(&["resume", "aaaa"]).replace(&pid.to_string(), "PID"), @r"
    error: session aaaa is already running: pid PID, tmux pane work:@1.%2
    hint: plain `towpath resume aaaa` switches to it, if its tmux pane is known
    hint: `towpath resume aaaa --fork` branches off
    [exit 1]
    ");
    assert!(world.run(&["resume", "aaaa", "--fork", "--print"]).starts_with("cd "));
    assert!(world.run(&["resume", "cccc", "--print"]).contains("is already running"));
    world.home.file(".codex/app-server-daemon/daemon.pid", json!({ "pid": pid }).to_string());
    assert!(world.run(&["resume", "cccc", "--print"]).starts_with("cd "));
}

use std::fs;

use serde_json::{Value, json};

use super::*;

fn save(home: &Home, state: Value) {
    home.file(
        "log",
        json!({"type": "prompt_state", "section": "instructions", "state": state}).to_string(),
    );
}

#[test]
fn paths_are_saved_in_the_order_of_discovery_and_text_never_is() {
    let home = project(&["r", "r/app/z", "r/api"]);
    Session::open(&home, "r/app").touch("z/x").touch("../api/x").request();
    let log = fs::read_to_string(home.path().join("log"))
        .unwrap()
        .replace(home.path().to_str().unwrap(), "");
    let state = json!({"version": 1, "cwd": "/r/app", "root": "/r", "paths": ["app/z/AGENTS.md", "api/AGENTS.md"]});
    assert_eq!(
        serde_json::from_str::<Value>(&log).unwrap(),
        json!({"type": "prompt_state", "section": "instructions", "state": state})
    );
}

#[test]
fn a_restore_discovers_again_and_keeps_what_was_touched_before_it() {
    let home = project(&["r/a", "r/a/b", "r/c", "outside"]);
    let paths = ["a/b/AGENTS.md", "gone/AGENTS.md", "../outside/AGENTS.md", "/etc/AGENTS.md"];
    save(
        &home,
        json!({"cwd": home.path().join("r"), "root": home.path().join("r"), "paths": paths}),
    );
    assert_eq!(Session::open(&home, "r").touch("c/x").request(), "<r/a><r/a/b><r/c>");
}

#[test]
fn another_folder_or_root_discards_the_paths_and_malformed_state_is_an_error() {
    let home = project(&["r/a"]);
    let here = home.path().join("r");
    let paths = ["a/AGENTS.md"];
    assert_eq!(Session::open(&home, "r").request(), "");
    for (cwd, root) in [(home.path(), here.as_path()), (&here, home.path())] {
        save(&home, json!({"cwd": cwd, "root": root, "paths": paths}));
        assert_eq!(Session::open(&home, "r").request(), "");
    }
    for state in [
        json!({"cwd": here, "root": here, "paths": [7]}),
        json!({"version": 2, "cwd": here, "root": here, "paths": paths}),
        json!([]),
    ] {
        save(&home, state);
        Session::open(&home, "r").prepare().unwrap_err();
    }
}

#[test]
fn compaction_fork_and_resume_keep_the_state_and_a_reset_or_another_workspace_does_not() {
    let home = project(&["r/a", "r/b"]);
    let mut session = Session::open(&home, "r");
    session.touch("a/x").request();
    let state =
        pollster::block_on(session.state.fork(JsonlLog::new(home.path().join("fork")))).unwrap();
    let mut fork = Session { state, ..Session::open(&home, "r") };
    assert_eq!(fork.touch("b/x").request(), "<r/a><r/b>");
    session.tracker.refresh();
    assert_eq!([session.request(), Session::open(&home, "r").request()], ["<r/a>"; 2]);

    session.tracker.reset();
    assert_eq!([session.request(), Session::open(&home, "r").request()], [""; 2]);
    fork.tracker.switch_workspace(home.path());
    fork.tracker.switch_workspace(home.path().join("r"));
    assert_eq!(fork.request(), "");

    session.touch("a/x").request();
    pollster::block_on(session.state.clear()).unwrap();
    assert_eq!(Session::open(&home, "r").request(), "");
}

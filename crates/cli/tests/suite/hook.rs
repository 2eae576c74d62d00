//! `towpath hook`, called as a client calls it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::landing::Project;

struct DaemonClient {
    project: Project,
    variables: Vec<(&'static str, String)>,
}

impl DaemonClient {
    /// Each rule's text is `<FOLDER>`.
    fn new() -> Self {
        let project = Project::new();
        for folder in [".", "api", "api/v1", "web"] {
            project.main.write(&format!("{folder}/AGENTS.md"), &format!("<{folder}>"));
        }
        project.fix.write("api/AGENTS.md", "<fix api>");
        Self { project, variables: Vec::new() }
    }

    fn spawn(&self, harness: &str, input: &[u8]) -> Child {
        let mut command = self.project.command(&["hook", harness]);
        command
            .envs(self.variables.clone())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child
    }

    fn input(&self, fields: Value) -> Vec<u8> {
        let transcript = self.project.world.home.path().join("transcript.jsonl");
        let mut input = json!({ "session_id": "s1", "cwd": self.project.main.path(), "transcript_path": transcript,
            "hook_event_name": "PostToolUse", "tool_name": "Read" });
        input.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        input.to_string().into_bytes()
    }

    fn call(&self, fields: Value) -> String {
        context(self.spawn("claude", &self.input(fields)))
    }

    fn read(&self, file: &str) -> Vec<String> {
        marks(&self.call(json!({ "tool_input": { "file_path": file } })))
    }

    fn start(&self, source: &str) -> Vec<String> {
        marks(&self.call(json!({ "hook_event_name": "SessionStart", "source": source })))
    }

    fn attach(&self, text: &str) {
        let record =
            json!({ "attachment": { "type": "hook_additional_context", "content": [text] } });
        self.project.world.home.file("transcript.jsonl", format!("{record}\n"));
    }
}

fn reply(child: Child) -> Value {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    if output.stdout.is_empty() {
        Value::Null
    } else {
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

fn context(child: Child) -> String {
    let reply = reply(child);
    assert_eq!(reply["systemMessage"], Value::Null);
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

fn marks(text: &str) -> Vec<String> {
    text.split('<').skip(1).map(|rest| rest.split('>').next().unwrap().to_owned()).collect()
}

const NONE: [&str; 0] = [];

#[test]
fn a_rule_is_supplied_once_and_reread_after_a_compaction_or_a_resume() {
    let client = DaemonClient::new();
    assert_eq!(client.start("startup"), NONE);
    assert_eq!(client.read("api/v1/new/file"), ["api", "api/v1"]);
    assert_eq!(client.read("api/file"), NONE);
    client.project.main.write("api/AGENTS.md", "<edited>");
    assert_eq!(client.start("compact"), ["edited", "api/v1"]);
    fs::remove_file(client.project.main.path().join("api/v1/AGENTS.md")).unwrap();
    assert_eq!(client.start("resume"), ["edited"]);
    assert_eq!(client.read("api/file"), NONE);

    let log = fs::read_to_string(
        client.project.world.home.path().join("towpath/state/instructions/claude/s1.jsonl"),
    );
    assert!(!log.unwrap().contains("edited"));
    assert_eq!(client.start("clear"), NONE);
    assert_eq!(client.start("compact"), NONE);
    assert_eq!(client.read("api/file"), ["edited"]);
}

#[test]
fn sessions_subagents_and_workspaces_share_nothing() {
    let client = DaemonClient::new();
    let main = client.project.main.path();
    let fix = client.project.fix.path();
    let read = |mut fields: Value, file: &Path| {
        fields["tool_input"] = json!({ "file_path": file });
        marks(&client.call(fields))
    };
    assert_eq!(client.read("api/file"), ["api"]);
    assert_eq!(read(json!({ "session_id": "s2" }), &main.join("api/file")), ["api"]);
    assert_eq!(read(json!({ "agent_id": "a1" }), &main.join("api/file")), ["api"]);
    assert_eq!(read(json!({}), &fix.join("api/file")), NONE);
    assert_eq!(read(json!({ "cwd": main.join("web") }), "file".as_ref()), ["web"]);

    assert_eq!(read(json!({ "cwd": fix }), &fix.join("api/file")), ["fix api"]);
    let compacted =
        client.call(json!({ "cwd": fix, "hook_event_name": "SessionStart", "source": "compact" }));
    assert_eq!(marks(&compacted), ["fix api"]);
}

#[test]
fn only_a_file_tool_that_succeeded_discovers() {
    let client = DaemonClient::new();
    for mut fields in [
        json!({ "tool_name": "Grep" }),
        json!({ "hook_event_name": "PostToolUseFailure" }),
        json!({ "tool_response": { "success": false } }),
    ] {
        fields["tool_input"] = json!({ "file_path": "api/file" });
        assert_eq!(client.call(fields), "");
    }
    let patch = "*** Begin Patch\n*** Update File: web/a\n*** Move to: api/a\n*** End Patch";
    let input = client.input(json!({ "tool_name": "apply_patch", "tool_input": { "command": patch }, "tool_response": "Done" }));
    assert_eq!(marks(&context(client.spawn("codex", &input))), ["web", "api"]);
}

#[test]
fn what_the_client_loads_is_left_to_it_until_a_compaction_loses_it() {
    let mut client = DaemonClient::new();
    client.variables.push(("AI_AGENT", "claude-code_2-1-358_harness".to_owned()));
    assert_eq!(client.read("api/file"), NONE);
    assert_eq!(client.start("compact"), NONE);
    let write = json!({ "tool_name": "Write", "tool_input": { "file_path": "web/file" } });
    assert_eq!(marks(&client.call(write)), ["web", "api"]);

    client.start("clear");
    client.project.main.write("CLAUDE.md", "It hides them.");
    client.project.main.write("web/CLAUDE.md", "@AGENTS.md");
    assert_eq!(client.read("web/file"), NONE);
    client.attach(&format!(
        "Contents of {}/api/AGENTS.md:\n\nText",
        client.project.main.path().display()
    ));
    assert_eq!(client.read("api/v1/file"), ["api/v1"]);
}

#[test]
fn a_fork_keeps_what_its_parent_was_given() {
    let client = DaemonClient::new();
    let given =
        client.call(json!({ "session_id": "parent", "tool_input": { "file_path": "api/file" } }));
    assert_eq!(client.start("fork"), NONE);
    assert_eq!(client.read("file"), NONE);
    client.attach(&given);
    let transcript = client.project.world.home.path().join("transcript.jsonl");
    towpath_testkit::append(&transcript, format!("{}\n", " ".repeat(3 << 20)));
    assert_eq!(client.read("api/file"), NONE);
    assert_eq!(client.start("compact"), ["api"]);
}

#[test]
fn no_reply_is_longer_than_a_client_passes_on() {
    let client = DaemonClient::new();
    client.project.main.write("api/AGENTS.md", &format!("<api>{}", "é".repeat(20_000)));
    let first = client.call(json!({ "tool_input": { "file_path": "api/v1/file" } }));
    assert!(
        (9_000..10_000).contains(&first.len()) && first.ends_with("before you work under it.]")
    );
    assert_eq!(marks(&first), ["api"]);
    assert_eq!(client.read("web/file"), ["web", "api/v1"]);
}

#[test]
fn calls_at_the_same_time_supply_a_rule_once() {
    let client = DaemonClient::new();
    let input =
        |folder| client.input(json!({ "tool_input": { "file_path": format!("{folder}/file") } }));
    let children =
        ["api", "web"].repeat(6).into_iter().map(|folder| client.spawn("claude", &input(folder)));
    let mut given = marks(&Vec::from_iter(children).into_iter().map(context).collect::<String>());
    given.sort();
    assert_eq!(given, ["api", "web"]);
}

#[test]
fn a_log_of_the_first_format_is_taken_up_although_its_tail_is_torn() {
    let client = DaemonClient::new();
    let log =
        include_str!("hook-v1.jsonl").replace("ROOT", client.project.main.path().to_str().unwrap());
    client
        .project
        .world
        .home
        .file("towpath/state/instructions/claude/s1.jsonl", log + r#"{"type":"prompt_st"#);
    assert_eq!(client.read("api/file"), NONE);
    assert_eq!(client.start("resume"), ["web"]);
}

#[test]
fn a_failure_is_shown_and_stops_nothing() {
    let client = DaemonClient::new();
    let fails = |input: &[u8], cause: &str| {
        let reply = reply(client.spawn("claude", input));
        assert!(reply["systemMessage"].as_str().unwrap().contains(cause), "{reply}");
    };
    fails(b"", "not a JSON object");
    fails(
        &client.input(json!({ "session_id": "../s1", "tool_input": { "file_path": "x" } })),
        "`session_id`",
    );
    let input = client.input(json!({ "tool_input": { "file_path": "api/db/file" } }));
    let rule = "api/api/db/AGENTS.md";
    let folder = client.project.world.home.folder(rule);
    fails(&input, "api/db/AGENTS.md: it is not a regular file");
    fs::remove_dir(folder).unwrap();
    assert_eq!(client.read("api/db/file"), ["api"]);
    client.project.world.home.file("towpath/config.toml", "=");
    fails(&input, "config.toml: line 1");
}

#[test]
fn the_settings_call_this_program() {
    let project = Project::new();
    for (harness, tool) in [("claude", "Write"), ("codex", "apply_patch")] {
        let printed = project.command(&["hook", "print", harness]).output().unwrap().stdout;
        let hooks = &serde_json::from_slice::<Value>(&printed).unwrap()["hooks"];
        assert!(hooks["PostToolUse"][0]["matcher"].as_str().unwrap().contains(tool));
        let handler = &hooks["SessionStart"][0]["hooks"][0];
        assert!(
            handler["command"]
                .as_str()
                .unwrap()
                .replace('\'', "")
                .ends_with(&format!("/towpath hook {harness}"))
        );
        assert_eq!(handler["type"], "command");
    }
}

#[test]
fn after_a_move_the_new_checkouts_top_is_supplied_if_it_differs() {
    let mut client = DaemonClient::new();
    let main = client.project.main.path().to_owned();
    let fix = client.project.fix.path().to_owned();
    client.variables.push(("CLAUDE_PROJECT_DIR", main.to_str().unwrap().to_owned()));
    let read = |cwd: &Path, file: &Path| {
        marks(&client.call(json!({ "cwd": cwd, "tool_input": { "file_path": file } })))
    };
    client.project.fix.write("AGENTS.md", "<.>");
    assert_eq!(read(&fix.join("api"), "file".as_ref()), ["fix api"]);
    client.project.fix.write("AGENTS.md", "<fix>");
    assert_eq!(read(&fix, "file".as_ref()), ["fix"]);

    let inner = client.project.world.home.repository("api/vendor");
    assert_eq!(read(inner.path(), &main.join("web/file")), ["web"]);
    assert_eq!(read(&main.join("deleted"), &main.join("web/file")), NONE);
}

#[test]
fn a_compaction_that_fails_and_a_damaged_log_are_both_recovered_from() {
    let client = DaemonClient::new();
    client.read("web/file");
    let rule = client.project.main.path().join("web/AGENTS.md");
    fs::remove_file(&rule).and_then(|()| fs::create_dir(&rule)).unwrap();
    let compaction =
        client.input(json!({ "hook_event_name": "SessionStart", "source": "compact" }));
    assert!(reply(client.spawn("claude", &compaction))["systemMessage"].is_string());
    fs::remove_dir(&rule).and_then(|()| fs::write(&rule, "<mended>")).unwrap();
    assert_eq!(client.read("file"), ["mended"]);

    let log = client.project.world.home.path().join("towpath/state/instructions/claude/s1.jsonl");
    towpath_testkit::append(&log, r#"{"type":"prompt_state","section":oops}"#);
    client.start("clear");
    assert_eq!(client.read("web/file"), ["mended"]);
}

#[test]
fn what_the_user_keeps_from_the_model_is_not_supplied() {
    let client = DaemonClient::new();
    client
        .project
        .world
        .home
        .file(".claude/settings.json", r#"{"claudeMdExcludes":["**/api/api/AGENTS.md"]}"#);
    assert_eq!(client.read("api/v1/file"), ["api/v1"]);

    let patch =
        |file: &str| {
            let command = format!("*** Begin Patch\n*** Add File: {file}\n*** End Patch");
            marks(&context(client.spawn(
                "codex",
                &client.input(
                    json!({ "tool_name": "apply_patch", "tool_input": { "command": command } }),
                ),
            )))
        };
    client.project.main.write("web/AGENTS.override.md", "<override>");
    assert_eq!(patch("web/file"), ["override"]);
    let untrusted =
        format!("[projects.{:?}]\ntrust_level = 'untrusted'", client.project.main.path());
    client.project.world.home.file(".codex/config.toml", untrusted);
    assert_eq!(patch("api/file"), NONE);
}

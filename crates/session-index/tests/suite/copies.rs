//! Sessions that were moved, copied, linked, backgrounded or imported.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;
use towpath_git_evidence::GitRepositories;
use towpath_provider_claude::ClaudeProvider;
use towpath_session_index::Catalog;
use towpath_session_model::MessageKind;
use towpath_testkit::{ClaudeSession, Home, Processes, START};

use crate::{afresh, describe, list, options, session, with_snapshot};

fn prompts(home: &Home) -> Vec<String> {
    let mut messages = Vec::new();
    with_snapshot(home, options(home), |snapshot| {
        snapshot.read_dialogue("aaaa", &mut |message| messages.push(message)).unwrap()
    });
    messages
        .into_iter()
        .filter(|message| message.kind == MessageKind::Prompt)
        .map(|message| message.text)
        .collect()
}

/// The same transcript, in the store's folder for another project.
fn filed_under(home: &Home, session: &ClaudeSession, project: &str) -> ClaudeSession {
    let mut copy = session.clone();
    copy.transcript.path = home.claude("aaaa", home.path().join(project)).transcript.path;
    copy
}

#[test]
fn a_renamed_project_resumes_where_its_store_now_says() {
    let home = Home::new();
    let new = home.folder("new");
    let before =
        filed_under(&home, &home.claude("aaaa", home.path().join("old")).prompt("Before"), "new");
    before.write();
    assert!(session(&home, "aaaa").folder_gone);
    let sibling = home.claude("bbbb", &new).prompt("Beside it").write();
    assert_eq!(session(&home, "aaaa").resume_cwd, Some(new.clone()));

    fs::remove_file(sibling).unwrap();
    home.folder("old");
    before.with("cwd", new.join("src").to_str()).prompt("After").write();
    let found = session(&home, "aaaa");
    assert_eq!((found.resume_cwd, found.launch_cwd), (Some(new), Some(home.path().join("old"))));
}

#[test]
fn what_two_copies_share_counts_once_whichever_way_they_sort() {
    for other in ["aaa", "zzz"] {
        let home = Home::new();
        let start = home.claude("aaaa", home.path().join("mmm")).prompt("First").edit("/r/a");
        let stale = filed_under(&home, &start, other);
        for copy in [&start, &stale] {
            copy.subagent("a1", "Dig").edit("/r/b").write();
            copy.write();
        }
        assert_eq!(prompts(&home), ["First"]);
        start.at("2026-03-02T11:00:00Z").prompt("Latest").write();
        assert_eq!(prompts(&home), ["First", "Latest"]);
        stale.at("2026-03-02T10:00:00Z").bookkeeping(json!({})).prompt("Aside").write();
        assert_eq!(prompts(&home), ["First", "Aside", "Latest"]);
        let found = describe(&home, "aaaa");
        assert_eq!(
            (
                found.session.last_prompt.as_deref(),
                found.session.subagents,
                found.evidence.lines_added
            ),
            (Some("Latest"), 1, Some(2))
        );
    }
}

#[test]
fn a_store_s_folder_with_a_second_name_is_read_once() {
    let home = Home::new();
    let transcript = home.claude("aaaa", "/r").prompt("Once").write();
    let projects = home.path().join(".claude/projects");
    symlink("-r", projects.join("-a")).unwrap();
    assert_eq!(session(&home, "aaaa").transcripts, [transcript]);
    fs::rename(projects.join("-r"), home.path().join("synced")).unwrap();
    symlink(home.path().join("synced"), projects.join("-r")).unwrap();
    assert_eq!((session(&home, "aaaa").transcripts.len(), prompts(&home).len()), (1, 1));
}

#[test]
fn a_backgrounded_session_runs_under_its_successor_until_that_has_a_transcript() {
    let home = Home::new();
    home.claude("aaaa", "/r")
        .prompt("Long job")
        .bookkeeping(json!({ "type": "continued-in", "continuedInSessionId": "bbbb" }))
        .write();
    let record = json!({ "pid": 7, "sessionId": "bbbb", "procStart": "500", "kind": "bg", "jobId": "bb", "status": "busy" });
    home.file(".claude/sessions/7.json", record.to_string());
    let processes =
        Processes { start_marks: [(7, "500".to_owned())].into(), ..Processes::default() };
    let running = || {
        let catalog = Catalog::new(vec![Box::new(ClaudeProvider::in_home(home.path()))], afresh());
        let repositories = GitRepositories::new(&Default::default());
        let sessions =
            catalog.snapshot(&processes, &repositories, START.parse().unwrap()).running();
        Vec::from_iter(sessions.iter().map(|session| {
            format!("{} in {}", session.id, session.clients[0].shown_in.as_ref().unwrap())
        }))
    };
    assert_eq!(running(), ["aaaa in the background, where `claude attach bb` joins it"]);
    home.claude("bbbb", "/r").prompt("Go on").write();
    assert!(matches!(&running()[..], [only] if only.starts_with("bbbb")));
}

#[test]
fn an_imported_session_has_the_times_of_its_turns_until_it_goes_on() {
    let home = Home::new();
    let imported = home
        .codex("aaaa", "/r")
        .event("task_started", json!({ "turn_id": "external-import-turn-1", "started_at": 86_400 }))
        .event("user_message", json!({ "message": "Tune the cache" }))
        .reply("Tuned")
        .reply("<EXTERNAL SESSION IMPORTED>");
    imported.write();
    let found = describe(&home, "aaaa");
    let then = "1970-01-02T00:00:00Z".parse().ok();
    assert_eq!(
        [found.session.created_at, found.session.last_human_at, found.session.last_activity_at],
        [then; 3]
    );
    assert_eq!(found.last_exchange.reply.as_deref(), Some("Tuned"));
    imported.prompt("Go on").write();
    assert!(list(&home).sessions[0].last_human_at > START.parse().ok());
}

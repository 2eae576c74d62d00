use serde_json::json;
use towpath_session_model::{TitleSource, TurnEnd};
use towpath_testkit::Home;

use crate::{describe, ids, list, session};

#[test]
fn sessions_are_ordered_by_recorded_activity_and_not_by_bookkeeping() {
    let home = Home::new();
    home.codex("cccc", "/r").at("2026-03-03T00:00:00Z").prompt("Middle").write();
    home.claude("aaaa", "/r").at("2026-03-04T00:00:00Z").prompt("Newest").write();
    home.claude("bbbb", "/r")
        .prompt("Oldest")
        .bookkeeping(json!({ "type": "pr-link", "timestamp": "2026-09-01T00:00:00Z" }))
        .write();
    assert_eq!(ids(&list(&home)), ["aaaa", "cccc", "bbbb"]);
}

#[test]
fn a_title_is_the_users_else_the_harnesss_else_the_first_words_typed() {
    let home = Home::new();
    let title = |id| session(&home, id).title.zip(session(&home, id).title_source).unwrap();
    let typed = home.claude("aaaa", "/r").prompt("1").prompt("Fix\n  the loop").reply("Done");
    typed.write();
    assert_eq!(title("aaaa"), ("Fix the loop".to_owned(), TitleSource::Prompt));
    let leaf = typed.transcript.records.last().unwrap()["uuid"].clone();
    home.claude("stub", "/r")
        .bookkeeping(json!({ "type": "summary", "summary": "Old summary", "leafUuid": leaf }))
        .write();
    assert_eq!(title("aaaa"), ("Old summary".to_owned(), TitleSource::Harness));
    typed.rename("Mine").ai_title("Generated").write();
    assert_eq!(title("aaaa"), ("Mine".to_owned(), TitleSource::User));
    home.codex("cccc", "/r").named("First").prompt("Hello").named("Renamed").write();
    assert_eq!(title("cccc").0, "Renamed");
}

#[test]
fn files_with_no_conversation_are_no_sessions() {
    let home = Home::new();
    home.claude("empty", "/r").write();
    home.claude("stub", "/r").bookkeeping(json!({ "type": "file-history-snapshot" })).write();
    home.claude("cleared", "/r").user("<command-name>/clear</command-name>", json!({})).write();
    assert_eq!((ids(&list(&home)), list(&home).warnings), (vec![], vec![]));
}

#[test]
fn threads_are_counted_under_their_session() {
    let home = Home::new();
    let claude = home.claude("aaaa", "/r").prompt("Delegate");
    claude.write();
    claude.subagent("worker", "Look around").at("2026-03-02T12:00:00Z").reply("Seen").write();
    let mut warm_up = claude.subagent("warm", "Warmup").reply("Ready");
    warm_up.transcript.path = claude.transcript.path.with_file_name("agent-warm.jsonl");
    warm_up.write();
    let spawned = |parent: &str| json!({ "source": { "subagent": { "thread_spawn": { "parent_thread_id": parent } } } });
    home.codex("cccc", "/r").prompt("Delegate").write();
    home.codex("child", "/r").meta(spawned("cccc")).write();
    home.codex("grandchild", "/r").meta(spawned("child")).write();
    home.codex("review", "/r")
        .meta(json!({ "source": { "subagent": "review" }, "parent_thread_id": "cccc" }))
        .write();

    let listing = list(&home);
    let counts: Vec<_> = listing
        .sessions
        .iter()
        .map(|session| (session.id.as_str(), session.subagents, session.helper_threads))
        .collect();
    assert_eq!(counts, [("aaaa", 1, 1), ("cccc", 2, 1)]);
    assert_eq!(listing.sessions[0].last_prompt.as_deref(), Some("Delegate"));
}

#[test]
fn a_codex_session_over_several_files_is_one_row() {
    let home = Home::new();
    let first = home.codex("cccc", "/r/a").prompt("First").reply("One").transcript;
    home.file(
        first.path.with_extension("jsonl.zst"),
        zstd::encode_all(first.text().as_bytes(), 1).unwrap(),
    );
    home.codex("cccc_dddd", "/r/a")
        .at("2026-03-03T00:00:00Z")
        .move_to("/r/b")
        .prompt("Second")
        .archived()
        .write();
    let [session] = &list(&home).sessions[..] else { panic!("one row") };
    assert_eq!(
        (session.first_prompt.as_deref(), session.last_prompt.as_deref()),
        (Some("First"), Some("Second"))
    );
    assert_eq!(
        (session.launch_cwd.as_deref(), session.resume_cwd.as_deref()),
        (Some("/r/a".as_ref()), Some("/r/b".as_ref()))
    );
    assert_eq!((session.transcripts.len(), session.archived), (2, false));
}

#[test]
fn only_the_harness_moves_the_resume_folder() {
    let home = Home::new();
    let wandered = home.claude("aaaa", "/r/a").prompt("Go").with("cwd", "/r/a/src").reply("There");
    wandered.write();
    assert_eq!(session(&home, "aaaa").resume_cwd.unwrap(), std::path::Path::new("/r/a"));
    wandered.bookkeeping(json!({ "type": "relocated", "relocatedCwd": "/r/b" })).write();
    let moved = session(&home, "aaaa");
    assert_eq!((moved.launch_cwd, moved.resume_cwd), (Some("/r/a".into()), Some("/r/b".into())));
}

#[test]
fn the_last_turn_says_how_it_ended() {
    let home = Home::new();
    let asked = home.claude("aaaa", "/r").prompt("One").reply("Earlier answer").prompt("Two");
    let failure = json!({ "type": "assistant", "isApiErrorMessage": true, "message": { "content": [{ "type": "text", "text": "API Error" }] } });
    for (ending, end, reply, tools) in [
        (asked.clone().bash("ls", "").reply("Answer"), TurnEnd::Finished, Some("Answer"), &[][..]),
        (
            asked.clone().user("[Request interrupted by user]", json!({})),
            TurnEnd::Interrupted,
            None,
            &[],
        ),
        (
            asked
                .clone()
                .record(failure)
                .record(json!({ "type": "system", "subtype": "turn_duration" })),
            TurnEnd::Failed,
            None,
            &[],
        ),
        (
            asked.clone().call("t", "Bash", json!({})),
            TurnEnd::DiedMidTool,
            None,
            &["Bash".to_owned()],
        ),
        (asked.clone(), TurnEnd::DiedMidTurn, None, &[]),
    ] {
        ending.write();
        let description = describe(&home, "aaaa");
        let exchange = description.last_exchange;
        assert_eq!(
            (
                description.session.last_turn,
                exchange.reply.as_deref(),
                &exchange.unanswered_tools[..]
            ),
            (Some(end), reply, tools)
        );
    }
}

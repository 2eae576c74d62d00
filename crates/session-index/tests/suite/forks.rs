use std::fs;
use std::path::Path;

use towpath_testkit::{ClaudeSession, ForkStyle, Home};

use crate::{describe, list, session};

const STYLES: [ForkStyle; 4] =
    [ForkStyle::Branch, ForkStyle::ForkSession, ForkStyle::OldResume, ForkStyle::Unmarked];

fn turn(session: ClaudeSession, name: &str) -> ClaudeSession {
    session.prompt(name).edit(format!("/r/{name}")).reply("Done")
}

#[track_caller]
fn assert_own(home: &Home, id: &str, parent: Option<&str>, turns: &[&str]) {
    let description = describe(home, id);
    assert_eq!(
        description.session.forked_from.as_ref().map(|parent| parent.as_str()),
        parent,
        "the parent of {id}"
    );
    assert_eq!(
        description.session.first_prompt.as_deref(),
        turns.first().copied(),
        "the first prompt of {id}"
    );
    assert_eq!(
        description.evidence.files_modified,
        turns.iter().map(|name| Path::new("/r").join(name)).collect::<Vec<_>>()
    );
}

#[test]
fn a_family_of_forks_each_claims_only_its_own_work() {
    for style in STYLES {
        let home = Home::new();
        let parent = turn(home.claude("p000", "/r"), "a");
        let child = turn(parent.fork("c000", style).at("2026-03-03T00:00:00Z"), "b");
        child.write();
        turn(parent.fork("a-sibling", style).at("2026-03-02T18:00:00Z"), "c").write();
        turn(child.fork("g000", style).at("2026-03-04T00:00:00Z"), "d").write();
        turn(parent.at("2026-03-05T00:00:00Z"), "e").write();
        assert_own(&home, "p000", None, &["a", "e"]);
        assert_own(&home, "c000", Some("p000"), &["b"]);
        assert_own(&home, "a-sibling", Some("p000"), &["c"]);
        assert_own(&home, "g000", Some("c000"), &["d"]);
    }
}

#[test]
fn marks_are_enough_when_the_parent_is_gone_or_cut_short() {
    for style in &STYLES[..3] {
        let home = Home::new();
        let mut parent = turn(turn(home.claude("p000", "/r"), "a"), "b");
        turn(parent.fork("c000", *style), "c").write();
        assert_own(&home, "c000", Some("p000"), &["c"]);
        parent.transcript.records.truncate(4);
        parent.write();
        assert_own(&home, "c000", Some("p000"), &["c"]);
    }
}

#[test]
fn a_fork_that_is_still_being_copied_is_not_taken_for_the_parent() {
    let home = Home::new();
    let parent = turn(home.claude("p000", "/r"), "a");
    parent.write();
    let whole = turn(parent.fork("c000", ForkStyle::ForkSession), "b");
    for length in 1..=whole.transcript.records.len() {
        let mut part = whole.transcript.clone();
        part.records.truncate(length);
        part.write();
        assert_own(&home, "p000", None, &["a"]);
    }
    assert_own(&home, "c000", Some("p000"), &["b"]);
}

#[test]
fn history_gives_back_what_turns_out_to_be_inherited() {
    let home = Home::new();
    let parent = home
        .claude("p000", "/r")
        .prompt("Open it")
        .bash("gh pr create", "https://github.com/a/b/pull/1")
        .reply("Done");
    parent.fork("c000", ForkStyle::Unmarked).prompt("Own").write();
    assert_eq!(session(&home, "c000").pull_requests.len(), 1);
    parent.write();
    assert_eq!(session(&home, "c000").pull_requests, []);
}

#[test]
fn a_fork_with_no_prompt_of_its_own_has_its_parents_title() {
    let home = Home::new();
    home.codex("p000", "/r").prompt("Raise the limit").write();
    home.codex("c000", "/r").meta(serde_json::json!({ "forked_from_id": "p000" })).write();
    assert_eq!(session(&home, "c000").title.as_deref(), Some("Raise the limit"));
}

#[test]
fn a_transcript_under_a_new_name_is_no_fork() {
    let home = Home::new();
    let file = turn(home.claude("p000", "/r"), "a").write();
    fs::rename(&file, file.with_file_name("n000.jsonl")).unwrap();
    assert_eq!(list(&home).sessions.len(), 1);
    assert_own(&home, "n000", None, &["a"]);
}

//! `who` by content: a person commits what sessions wrote.

use std::fs;
use std::path::Path;

use serde_json::json;
use towpath_session_index::{Attribution, LineShare};
use towpath_testkit::{ClaudeSession, Home, TestRepository};

use crate::commits::NOON;
use crate::{describe, options, who_in, with_snapshot};

pub(crate) const RETRY: &str = "fn retry() {\n\tbackoff(attempt);\n}\n";
pub(crate) const LIMIT: &str = "const LIMIT: u32 = 3;\n";

pub(crate) fn ask(home: &Home, folder: &Path, thing: &str) -> Attribution {
    with_snapshot(home, options(home), |snapshot| snapshot.who(thing, folder).unwrap())
}

pub(crate) fn writer(
    home: &Home,
    id: &str,
    api: &TestRepository,
    file: &str,
    text: &str,
) -> ClaudeSession {
    home.claude(id, api.path()).prompt("Add a retry").create(api.path().join(file), text)
}

/// `aaaa` writes `src/a.rs` in the morning, and a person commits it at noon.
pub(crate) fn story(home: &Home) -> TestRepository {
    let api = home.repository("api").at(NOON);
    writer(home, "aaaa", &api, "src/a.rs", &RETRY.replace('\t', "    ")).write();
    api.save(&[("src/a.rs", RETRY)]);
    api
}

fn lines(name: &str, count: usize) -> String {
    (0..count).map(|number| format!("let {name}{number} = {number};\n")).collect()
}

#[test]
fn a_session_wrote_what_a_person_committed_and_never_made_it() {
    let home = Home::new();
    let api = story(&home);
    let found = ask(&home, api.path(), "HEAD").sessions.remove(0);
    assert_eq!(found.reason, format!("wrote 3 of 3 lines of commit {:.8}", api.head()));
    assert_eq!(found.lines, Some(LineShare { written: 3, total: 3 }));
    for thing in ["HEAD", "src/a.rs:2", "src/a.rs:3"] {
        assert_eq!(who_in(&home, api.path(), thing), "aaaa Wrote", "{thing}");
    }
}

#[test]
fn a_squash_lists_every_writer_however_small_their_parts() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    for part in 0..12 {
        let (file, text) = (format!("{part}.rs"), lines(&format!("p{part}_"), 20 - part));
        writer(&home, &format!("s{part:03}"), &api, &file, &text).write();
        api.write(&file, &text);
    }
    api.save(&[("by-hand.rs", &lines("hand", 60))]);
    let expected = Vec::from_iter((0..12).map(|part| format!("s{part:03} Wrote")));
    assert_eq!(who_in(&home, api.path(), "HEAD"), expected.join(", "));
}

#[test]
fn a_few_lines_by_chance_name_nobody_and_a_lock_file_hides_nobody() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    writer(&home, "aaaa", &api, "a.rs", &lines("a", 2))
        .create(api.path().join("b.rs"), &lines("b", 12))
        .write();
    api.save(&[("a.rs", &lines("a", 50))]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Modified");
    api.save(&[("b.rs", &lines("b", 12)), ("Cargo.lock", &lines("lock", 2000))]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Wrote");
}

#[test]
fn a_line_goes_to_its_last_writer_before_the_commit_or_else_the_first_until_it_was_amended() {
    let home = Home::new();
    let api = home.repository("api");
    for (id, at) in [("early", "09:00"), ("last", "11:00"), ("late", "13:00")] {
        home.claude(id, api.path())
            .at(format!("2026-03-02T{at}:00Z"))
            .prompt("Go")
            .create(api.path().join("a"), RETRY)
            .write();
    }
    api.at(NOON).save(&[("a", RETRY)]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "last Wrote");

    home.claude("amender", api.path())
        .at("2026-03-02T14:00:00Z")
        .prompt("Go")
        .create(api.path().join("b"), LIMIT)
        .write();
    api.write("b", LIMIT).git(&["add", "b"]);
    api.at("2026-03-02T15:00:00Z").git(&["commit", "--amend", "--no-edit"]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "last Wrote, amender Wrote");
}

#[test]
fn an_edit_from_long_before_is_shown_and_is_no_claim() {
    let home = Home::new();
    let api = home.repository("api");
    writer(&home, "aaaa", &api, "a", RETRY).write();
    api.at("2026-04-01T00:00:00Z").save(&[("a", RETRY)]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Modified");
    assert!(
        ask(&home, api.path(), "HEAD").sessions[0].reason.ends_with("not in the 14 days before it")
    );
}

#[test]
fn formatting_is_not_writing_and_removing_is() {
    let home = Home::new();
    let api = story(&home).at("2026-03-03T00:00:00Z");
    api.save(&[("src/a.rs", &RETRY.replace('\t', "  "))]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "");
    assert_eq!(who_in(&home, api.path(), "src/a.rs:2"), "aaaa Wrote");

    home.codex("bbbb", api.path())
        .prompt("Go")
        .patch("*** Update File: src/a.rs\n@@\n-backoff(attempt);")
        .write();
    api.save(&[("src/a.rs", "fn retry() {\n}\n")]);
    assert!(ask(&home, api.path(), "HEAD").sessions[0].reason.starts_with("removed 1 of 1 line "));
}

#[test]
fn only_edits_that_succeeded_in_this_file_of_this_project_count() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    let other = TestRepository::at_path(&home.folder("other")).at("2026-01-01T00:00:00Z");
    other.git(&["init", "--quiet"]);
    other.save(&[]);
    let input = json!({ "file_path": api.path().join("a"), "content": lines("a", 9) });
    home.claude("failed", api.path())
        .prompt("Go")
        .call("1", "Write", input.clone())
        .error("1", "No")
        .write();
    home.claude("unanswered", api.path()).prompt("Go").call("1", "Write", input).write();
    writer(&home, "namesake", &api, "docs/a", &lines("a", 9)).write();
    writer(&home, "stranger", &other, "a", &lines("a", 9)).write();
    api.save(&[("a", &lines("a", 9))]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "");
}

#[test]
fn it_holds_in_a_fresh_clone_and_in_a_moved_folder() {
    let home = Home::new();
    let api = story(&home);
    api.git(&["clone", "--quiet", ".", "../clone"]);
    for thing in ["HEAD", "src/a.rs:1"] {
        assert_eq!(who_in(&home, &home.path().join("clone"), thing), "aaaa Wrote");
    }
    assert_eq!(who_in(&home, &home.path().join("clone"), "src/a.rs"), "aaaa Modified");
    fs::rename(api.path(), home.path().join("moved")).unwrap();
    assert_eq!(who_in(&home, &home.path().join("moved"), "HEAD"), "aaaa Wrote");
}

#[test]
fn a_line_is_found_under_the_name_that_its_file_had_however_odd() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    let name = "d ir/\"é\"\t++ b.rs";
    let text = format!("++ counter;\n-- a comment\ndiff --git a b\n{RETRY}");
    writer(&home, "aaaa", &api, name, &text).write();
    api.save(&[(name, &text)]);
    assert_eq!(
        ask(&home, api.path(), "HEAD").sessions[0].lines,
        Some(LineShare { written: 6, total: 6 })
    );
    api.git(&["mv", name, "b.rs"]);
    api.save(&[]);
    assert_eq!(who_in(&home, api.path(), "b.rs:2"), "aaaa Wrote");
}

#[test]
fn uncommitted_lines_have_writers_too() {
    let home = Home::new();
    let api = story(&home);
    writer(&home, "bbbb", &api, "new.rs", RETRY)
        .replace(api.path().join("src/a.rs"), "", LIMIT)
        .write();
    api.write("new.rs", RETRY).write("src/a.rs", &format!("{LIMIT}by_hand();\n{RETRY}"));
    // The same lines are in two files, so these weigh half each.
    assert_eq!(who_in(&home, api.path(), "new.rs:3"), "bbbb Wrote");
    assert_eq!(who_in(&home, api.path(), "src/a.rs:1"), "bbbb Wrote, aaaa Modified");
    assert!(!who_in(&home, api.path(), "src/a.rs:2").contains("Wrote"));
}

#[test]
fn a_line_comes_with_the_prompt_that_led_to_it() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    let file = api.path().join("a");
    let first = home
        .claude("aaaa", api.path())
        .prompt("Add a retry")
        .create(&file, RETRY)
        .prompt("Delegate the limit");
    first
        .subagent("a1", "Add a limit")
        .at("2026-03-02T09:00:05Z")
        .user("Begin", json!({}))
        .at("2026-03-02T11:00:00Z")
        .replace(&file, "", LIMIT)
        .write();
    first.at("2026-03-02T10:00:00Z").prompt("Meanwhile, chat").write();
    api.save(&[("a", &format!("{LIMIT}{RETRY}"))]);
    let prompt =
        |thing| ask(&home, api.path(), thing).sessions.remove(0).prompt.map(|prompt| prompt.text);
    assert_eq!(prompt("a:1").as_deref(), Some("Delegate the limit"));
    assert_eq!(prompt("a:3").as_deref(), Some("Add a retry"));
    assert_eq!(prompt("HEAD"), None);
}

#[test]
fn each_harness_s_own_record_of_an_edit_wins_and_counts_once() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    let file = api.path().join("a");
    let hunk = json!({ "lines": ["-let limit = 1;", "+let limit = 20;", " context"] });
    let edit = json!({ "file_path": file, "old_string": "1", "new_string": "20" });
    let written = json!({ "type": "tool_use", "id": "2", "name": "Write", "input": { "file_path": api.path().join("b"), "content": LIMIT } });
    let progress = |block| json!({ "type": "progress", "data": { "type": "agent_progress", "message": { "message": { "content": [block] } } } });
    let parent = home.claude("aaaa", api.path()).prompt("Go").call("1", "Edit", edit).result(
        "1",
        "",
        json!({ "structuredPatch": [hunk] }),
    );
    let parent = parent
        .record(progress(written.clone()))
        .record(progress(json!({ "type": "tool_result", "tool_use_id": "2" })));
    parent.write();
    let patch = format!("*** Begin Patch\n*** Add File: c\n+{LIMIT}+by_codex();\n*** End Patch");
    let change = json!({ api.path().join("c").to_str().unwrap(): { "type": "add", "content": format!("{LIMIT}by_codex();\n") } });
    home.codex("bbbb", api.path())
        .prompt("Go")
        .custom_call("1", "exec", &format!("text(await tools.apply_patch({}));", json!(patch)))
        .event(
            "patch_apply_end",
            json!({ "call_id": "exec-9", "success": true, "changes": change }),
        )
        .output("1", json!([{ "text": "Script completed\n" }, { "text": "{}" }]))
        .write();
    let counts = |id| {
        let evidence = describe(&home, id).evidence;
        let mut diffs = 0;
        with_snapshot(&home, options(&home), |snapshot| {
            snapshot.read_edits(id, &mut |_| diffs += 1).unwrap()
        });
        (evidence.lines_added.unwrap(), evidence.lines_removed.unwrap(), diffs)
    };
    assert_eq!([counts("aaaa"), counts("bbbb")], [(2, 1, 2), (2, 0, 1)]);
    parent
        .subagent("a1", "Write it")
        .call("2", "Write", written["input"].clone())
        .result("2", "", json!({}))
        .write();
    assert_eq!(counts("aaaa"), (2, 1, 2));
    api.save(&[("a", "let limit = 20;\n")]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Wrote");
}

#[test]
fn a_branch_that_a_person_made_has_the_writer_of_its_lines_for_its_author() {
    let home = Home::new();
    let api = story(&home);
    writer(&home, "bbbb", &api, "b.rs", &lines("b", 2)).write();
    api.git(&["switch", "--quiet", "--create", "by-hand"]);
    let author = || {
        with_snapshot(&home, options(&home), |snapshot| {
            snapshot.author_of(&api.path().join(".git"), "by-hand", "main", None)
        })
    };
    assert_eq!(author(), None);
    api.save(&[("b.rs", &lines("b", 2))]);
    api.save(&[("notes", "by hand\n")]);
    assert_eq!(author().unwrap().id.as_str(), "bbbb");
}

#[test]
fn moving_indenting_or_saving_again_takes_no_line_from_its_writer() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    let file = api.path().join("a.rs");
    let text = lines("a", 4);
    writer(&home, "aaaa", &api, "a.rs", &text).write();
    let later = |id| home.claude(id, api.path()).at("2026-03-02T11:00:00Z").prompt("Tidy");
    later("indents").replace(&file, &text, &text.replace("let", "  let")).write();
    later("moves")
        .replace(&file, &text, "")
        .replace(&file, "// end", &format!("// end\n{text}"))
        .write();
    later("saves")
        .call("w", "Write", json!({ "file_path": file, "content": text }))
        .result(
            "w",
            "Updated",
            json!({ "type": "update", "filePath": file, "structuredPatch": [] }),
        )
        .write();
    api.save(&[("a.rs", &text)]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Wrote");
}

#[test]
fn one_edited_line_does_not_claim_every_copy_of_itself() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    let own = lines("a", 3) + LIMIT;
    writer(&home, "aaaa", &api, "a.rs", &own).write();
    api.save(&[("a.rs", &[LIMIT, LIMIT, &lines("hand", 1), &own].concat())]);
    let share = ask(&home, api.path(), "HEAD").sessions[0].lines;
    assert_eq!(share, Some(LineShare { written: 4, total: 7 }));
    assert_eq!(who_in(&home, api.path(), "a.rs:7"), "aaaa Wrote");
    assert!(!ask(&home, api.path(), "a.rs:1").sessions[0].reason.contains("wrote line"));
}

#[test]
fn a_lone_line_or_a_few_in_a_person_s_hunk_are_chance() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    writer(&home, "aaaa", &api, "a.rs", &lines("a", 3))
        .create(api.path().join("b.rs"), LIMIT)
        .write();
    api.save(&[("a.rs", &(lines("a", 3) + &lines("hand", 40)))]);
    assert_eq!(who_in(&home, api.path(), "a.rs:2"), "aaaa Modified");
    api.save(&[("b.rs", LIMIT), ("c.rs", &lines("hand", 4))]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Modified");
    assert_eq!(who_in(&home, api.path(), "b.rs:1"), "aaaa Modified");
}

#[test]
fn a_namesake_in_a_folder_outside_git_is_another_file() {
    let home = Home::new();
    let notes = home.path().join("notes");
    fs::create_dir(&notes).unwrap();
    home.claude("aaaa", &notes).prompt("Go").create(notes.join("a.rs"), RETRY).write();
    let api = home.repository("api").at(NOON);
    api.save(&[("a.rs", RETRY)]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "");
}

#[test]
fn a_file_leads_to_its_writer_once_the_folder_has_moved() {
    let home = Home::new();
    let moved = home.path().join("moved");
    fs::rename(story(&home).path(), &moved).unwrap();
    fs::remove_dir_all(home.path().join("towpath")).ok();
    assert_eq!(who_in(&home, &moved, "src/a.rs"), "aaaa Modified");
}

#[test]
fn the_last_commit_of_a_shallow_clone_claims_no_older_line() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    api.save(&[("old.rs", &lines("hand", 4))]);
    api.save(&[("a.rs", RETRY)]);
    let receipt = format!("[main {:.7}] Save", api.head());
    writer(&home, "aaaa", &api, "a.rs", RETRY).bash("git commit -am Save", &receipt).write();
    let clone = home.path().join("clone");
    api.git(&[
        "clone",
        "--depth=1",
        &format!("file://{}", api.path().display()),
        clone.to_str().unwrap(),
    ]);

    let found = ask(&home, &clone, "old.rs:1");
    assert!(found.sessions.is_empty());
    assert!(found.warnings[0].message.contains("shallow"));
    assert_eq!(ask(&home, &clone, "HEAD").sessions[0].lines, None);
    let blame =
        with_snapshot(&home, options(&home), |snapshot| snapshot.blame("old.rs".as_ref(), &clone));
    assert!(blame.unwrap().sessions.is_empty());
}

#[test]
fn the_same_subject_in_another_project_or_a_failed_command_makes_no_commit() {
    let home = Home::new();
    let other = home.repository("other");
    other.save(&[("unrelated", "history\n")]);
    let api = home.repository("api").at(NOON);
    api.write("a.rs", RETRY).git(&["add", "a.rs"]);
    api.git(&["commit", "-m", "wip"]);
    let commit = |id, folder: &Path, command| {
        let session = home.claude(id, folder).at("2026-03-02T11:58:00Z").prompt("Go");
        session.call("c", "Bash", json!({ "command": command })).at("2026-03-02T12:02:00Z")
    };
    commit("fails", api.path(), "make && git commit -am wip").error("c", "Exit code 2").write();
    commit("other", other.path(), "make && git commit -qam wip").result("c", "", json!({})).write();
    assert!(!who_in(&home, api.path(), "HEAD").contains("other"));
    assert!(!who_in(&home, api.path(), "HEAD").contains("fails Created"));
}

#[test]
fn a_range_or_a_revision_that_is_not_there_is_an_error() {
    let home = Home::new();
    let api = story(&home);
    for thing in ["src/a.rs:1-2", "src/a.rs:1:5", "src/a.rs:0", "HEAD~9"] {
        let found =
            with_snapshot(&home, options(&home), |snapshot| snapshot.who(thing, api.path()));
        assert!(found.is_err(), "{thing}");
    }
}

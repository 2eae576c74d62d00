//! Who made a commit whose id has changed, or was never printed.

use std::fs;

use towpath_session_model::WarningKind;
use towpath_testkit::{Home, TestRepository};

use crate::commits::{NOON, at_noon};
use crate::{describe, list, options, who_in, with_snapshot};

const LATER: &str = "2026-04-01T00:00:00Z";

/// A clone that has only a rewritten copy of the last commit, and no reflog of it.
fn rebased_clone(home: &Home, api: &TestRepository) -> TestRepository {
    api.at(LATER).git(&["commit", "--quiet", "--amend", "--no-edit"]);
    api.git(&["clone", "--quiet", "--no-local", ".", "../clone"]);
    fs::remove_dir_all(api.path()).unwrap();
    TestRepository::at_path(&home.path().join("clone"))
}

#[test]
fn subject_and_author_time_find_the_author_in_a_fresh_clone_and_after_the_transcript() {
    for (command, is_printed) in
        [("git commit -aF msg", true), ("git commit -qam 'Fix it'", false), ("./save", true)]
    {
        let home = Home::new();
        let api = home.repository("api");
        let printed = api.at(NOON).commit("a", "Fix it");
        let transcript = at_noon(&home, "aaaa", &api)
            .bash(command, if is_printed { &printed } else { "" })
            .write();
        at_noon(&home, "other", &api).bash("git commit -qm 'Something else'", "").write();
        home.claude("later", api.path())
            .at(LATER)
            .prompt("Go")
            .bash("git commit -qm 'Fix it'", "")
            .write();
        let clone = rebased_clone(&home, &api);
        assert_eq!(who_in(&home, clone.path(), "HEAD"), "aaaa Created", "{command}");
        list(&home);
        fs::remove_file(transcript).unwrap();
        assert_eq!(who_in(&home, clone.path(), "HEAD"), "aaaa Created", "{command}");
    }
}

#[test]
fn whoever_only_rebased_picked_or_amended_ranks_below_the_author() {
    for command in [
        "git cherry-pick x",
        "git add -A && GIT_EDITOR=true git rebase --continue",
        "git commit --amend --no-edit",
    ] {
        let home = Home::new();
        let api = home.repository("api");
        let first = api.at(NOON).commit("a", "Fix it");
        let copy = api.at(LATER).git(&["commit", "--amend", "--no-edit"]);
        home.claude("mover", api.path()).at(LATER).prompt("Go").bash(command, &copy).write();
        let alone = if command.contains("amend") { "mover Created" } else { "mover Replayed" };
        assert_eq!(who_in(&home, api.path(), "HEAD"), alone);
        assert_eq!(
            describe(&home, "mover").evidence.commits[0].replayed,
            !command.contains("amend")
        );
        at_noon(&home, "author", &api).bash("git commit -am x", &first).write();
        assert_eq!(
            who_in(&home, api.path(), "HEAD"),
            "author Created, mover Replayed",
            "{command}"
        );
    }
}

#[test]
fn a_revert_is_a_commit_of_its_own() {
    let home = Home::new();
    let api = home.repository("api");
    api.commit("a", "Break it");
    at_noon(&home, "aaaa", &api)
        .bash("git revert HEAD", &api.at(NOON).git(&["revert", "--no-edit", "HEAD"]))
        .write();
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Created");
}

#[test]
fn every_modified_file_is_kept_and_any_other_list_that_is_cut_is_warned_of() {
    let home = Home::new();
    let api = home.repository("api");
    let files = Vec::from_iter((0..4200).map(|number| format!("f{number}")));
    let patch = String::from_iter(files.iter().map(|file| format!("*** Add File: {file}\n+x\n")));
    let reads = format!("cat {} g", files.join(" "));
    home.codex("aaaa", api.path()).prompt("Go").patch(&patch).shell(&reads, "").write();
    assert_eq!(who_in(&home, api.path(), "f4199"), "aaaa Modified");
    let found =
        with_snapshot(&home, options(&home), |snapshot| snapshot.who("g", api.path()).unwrap());
    assert_eq!((found.sessions.len(), found.warnings[0].kind), (0, WarningKind::Truncated));
}

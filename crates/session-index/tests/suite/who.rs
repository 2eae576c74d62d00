use towpath_testkit::{Home, TestRepository};

use crate::commits::{NOON, at_noon};
use crate::who_in;

const LATER: &str = "2026-04-01T00:00:00Z";

fn who(home: &Home, thing: &str) -> String {
    who_in(home, &home.path().join("api"), thing)
}

/// `maker` commits `src/a` on `fix` in a worktree and opens a pull request; `reader` looks later.
fn story(home: &Home) -> TestRepository {
    let api = home.repository("api");
    let fix = api.at("2026-03-02T10:00:00Z").worktree(&home.path().join("fix"), "fix");
    let printed = fix.at(NOON).commit("src/a", "Retry PAY-7");
    at_noon(home, "maker", &fix)
        .bash("git commit -am x", &printed)
        .edit(fix.path().join("src/a"))
        .bash("gh pr create", "https://github.com/example/api/pull/42")
        .write();
    home.codex("reader", fix.path())
        .at(LATER)
        .prompt(&format!(
            "Review https://github.com/example/api/pull/42 for PAY-7, at {}",
            fix.head()
        ))
        .shell("cat src/a", "")
        .write();
    fix
}

#[test]
fn every_kind_of_thing_leads_to_the_maker_first() {
    let home = Home::new();
    let fix = story(&home);
    for thing in [
        &fix.head(),
        &fix.head()[..7],
        "fix~0",
        "../fix/src/a:1",
        "42",
        "#42",
        "example/api#42",
        "https://github.com/example/api/pull/42/files",
    ] {
        assert_eq!(who(&home, thing), "maker Created, reader Referenced", "{thing}");
    }
    for thing in ["src/a", "src", "../fix/src/a"] {
        assert_eq!(who(&home, thing), "maker Modified, reader Referenced", "{thing}");
    }
    assert_eq!(who(&home, "fix"), "maker Modified, reader WorkedOn");
    assert_eq!(who(&home, "pay-7"), "maker WorkedOn, reader Referenced");
    for thing in ["4", "other/api#42", "README.md:1", "nothing"] {
        assert_eq!(who(&home, thing), "", "{thing}");
    }
}

#[test]
fn a_line_is_traced_through_a_rebase_and_an_amendment() {
    let home = Home::new();
    let fix = story(&home).at(LATER);
    TestRepository::at_path(&home.path().join("api")).commit("b", "Main moves on");
    let original = fix.head();
    fix.git(&["rebase", "main"]);
    assert_eq!(who(&home, &fix.head()), "maker Created");
    fix.git(&["reset", "--hard", &original]);
    fix.git(&["commit", "--amend", "-m", "Reworded"]);
    assert_eq!(who(&home, &fix.head()), "maker Created");
}

#[test]
fn two_sessions_that_could_both_be_the_author_are_both_in_doubt() {
    let home = Home::new();
    let api = home.repository("api");
    api.at(NOON).commit("a", "Quiet");
    for id in ["aaaa", "bbbb"] {
        at_noon(&home, id, &api).bash("git commit -qam x", "").write();
    }
    assert_eq!(who(&home, "HEAD"), "aaaa PossiblyCreated, bbbb PossiblyCreated");
}

#[test]
fn blame_runs_no_filter_and_says_why_it_fails() {
    let home = Home::new();
    let api = home.repository("api");
    home.file("api/.git/info/attributes", "* filter=s=py\n");
    api.git(&["config", "filter.s=py.clean", "touch ran; cat"]);
    api.git(&["config", "filter.s=py.required", "true"]);
    assert_eq!(who(&home, "README.md:1"), "");
    assert!(!api.path().join("ran").exists());
    assert!(who(&home, "README.md:9").contains("has only 1 line"));
}

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use towpath_git_evidence::CutList;
use towpath_session_model::{BranchSource, SessionState, WarningKind};
use towpath_testkit::{ClaudeSession, Home};

use crate::commits::NOON;
use crate::{describe, list, session};

/// A session that committed in a worktree and opened a pull request, and where its history goes.
fn worked(home: &Home) -> (ClaudeSession, PathBuf) {
    let api = home.repository("api");
    let fix = api.worktree(&home.path().join("fix"), "fix/retry");
    fix.at(NOON).commit("a", "Retry");
    let session = home
        .claude("aaaa", api.path())
        .prompt("Zebra")
        .at(NOON)
        .bash("git -C ../fix commit -qam zebra", "zebra");
    let session = session.bash("cd ../fix && gh pr create", "https://github.com/a/b/pull/7");
    session.write();
    (session, home.path().join("history/claude/aaaa.json"))
}

#[test]
fn history_outlives_the_checkout_the_transcript_and_the_cache() {
    let home = Home::new();
    let (worked, _) = worked(&home);
    list(&home);
    towpath_testkit::TestRepository::at_path(&home.path().join("api"))
        .git(&["worktree", "remove", "../fix"]);
    let context = session(&home, "aaaa").context;
    assert_eq!(
        (context.branch(), context.source),
        (Some("fix/retry"), Some(BranchSource::History))
    );

    fs::remove_file(worked.transcript.path).unwrap();
    fs::remove_dir_all(home.path().join("cache")).unwrap();
    let description = describe(&home, "aaaa");
    assert_eq!(
        (description.session.state, description.session.branch.as_deref()),
        (SessionState::Expired, Some("fix/retry"))
    );
    let evidence = description.evidence;
    assert_eq!(
        (
            evidence.commits[0].subject.as_deref(),
            evidence.pull_requests.len(),
            evidence.from_history
        ),
        (Some("Retry"), 1, true)
    );
    assert_eq!(list(&home).sessions[0].launch_cwd, Some(home.path().join("api")));
}

#[test]
fn history_is_written_only_on_change_and_holds_no_text() {
    let home = Home::new();
    let (worked, file) = worked(&home);
    let identity = || {
        list(&home);
        file.metadata().map(|file| (file.ino(), file.mtime(), file.mtime_nsec())).unwrap()
    };
    let first = identity();
    let chatted = worked.prompt("Thanks").reply("Welcome");
    chatted.write();
    fs::remove_dir_all(home.path().join("cache")).unwrap();
    assert_eq!(identity(), first);
    chatted.bash("make", "").write();
    assert_ne!(identity(), first);
    assert!(!fs::read_to_string(&file).unwrap().to_lowercase().contains("zebra"));
}

#[test]
fn a_damaged_or_newer_history_is_reported_and_left_alone() {
    let home = Home::new();
    let (_, file) = worked(&home);
    for contents in ["{", r#"{"version":999,"data":{}}"#] {
        home.file(&file, contents);
        let listing = list(&home);
        assert_eq!(
            (listing.sessions[0].branch.as_deref(), listing.warnings[0].kind),
            (Some("fix/retry"), WarningKind::State)
        );
        assert_eq!(fs::read_to_string(&file).unwrap(), contents);
    }
}

#[test]
fn the_first_format_still_opens() {
    let home = Home::new();
    home.file("history/codex/cccc.json", include_str!("history-v1.json"));
    let description = describe(&home, "cccc");
    let evidence = description.evidence;
    assert_eq!(
        (description.session.context.label(), description.warnings),
        ("fix/retry +1".to_owned(), vec![])
    );
    assert_eq!(
        (evidence.commits.len(), evidence.pull_requests.len(), evidence.truncated),
        (1, 1, vec![CutList::Branches])
    );
}

#[test]
fn lists_are_bounded_and_say_so() {
    let home = Home::new();
    let open = |session: ClaudeSession, number: u32| {
        session.bash(
            &format!("git switch -c b{number} && gh pr create"),
            &format!("https://github.com/a/b/pull/{number}"),
        )
    };
    (1..=130).fold(home.claude("aaaa", "/gone").prompt("Go"), open).write();
    for _ in 0..2 {
        let evidence = describe(&home, "aaaa").evidence;
        assert_eq!((evidence.branches.len(), evidence.pull_requests.len()), (128, 128));
        assert_eq!(
            (&*evidence.branches[127].name, evidence.pull_requests[127].number()),
            ("b130", "130")
        );
        assert_eq!(evidence.truncated, [CutList::Branches, CutList::PullRequests]);
    }
}

#[test]
fn a_large_store_is_saved_over_several_listings_and_still_falls_back_on_history() {
    let home = Home::new();
    let api = home.repository("api");
    let fix = api.worktree(&home.path().join("fix"), "fix/retry");
    for number in 0..120 {
        home.claude(&format!("s{number}"), api.path())
            .prompt("Go")
            .edit(fix.path().join("a"))
            .write();
    }
    let first = list(&home).sessions;
    assert!(fs::read_dir(home.path().join("history/claude")).unwrap().count() < 120);
    for _ in 0..4 {
        assert_eq!(list(&home).sessions, first);
    }
    api.git(&["worktree", "remove", "../fix"]);
    assert!(
        list(&home).sessions.iter().all(|session| session.branch.as_deref() == Some("fix/retry"))
    );
}

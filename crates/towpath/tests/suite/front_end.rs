//! What a front end would otherwise have to write for itself.

use std::fs;

use towpath::index::ResumeOptions;
use towpath::merge::Unattended;
use towpath::{Environment, Filter, Launch, Options, ResumeQuestion, StartOptions, Towpath};
use towpath_testkit::Home;

use crate::open;

#[test]
fn a_session_is_named_by_its_key_the_start_of_its_id_or_the_name_it_was_started_with() {
    let home = Home::new();
    let towpath = open(&home).in_folder(home.repository("api").path());
    let mut options = StartOptions::default();
    options.name = Some("retry".to_owned());
    options.launch = Launch::Described;
    let worktree = towpath.start(&options, &Unattended).unwrap().created.worktree;
    home.claude("e721", &worktree)
        .with("gitBranch", "towpath/retry")
        .prompt("Go")
        .edit(worktree.join("a"))
        .write();
    home.codex("e721f", "/r").prompt("Go").write();

    let key = towpath.find_session("retry").unwrap().key();
    assert_eq!(key.to_string(), "claude:e721");
    assert_eq!(towpath.show(&key).unwrap().session.key(), key);
    let ambiguous = towpath.show("e7").unwrap_err();
    assert_eq!((ambiguous.code(), ambiguous.hints().len()), ("session_ambiguous", 2));
    // A key is never taken for the start of a longer one.
    let shorter: towpath::model::SessionKey = "codex:e721".parse().unwrap();
    assert_eq!(towpath.show(shorter).unwrap_err().code(), "session_not_found");
}

#[test]
fn the_resume_flow_asks_until_a_folder_is_found() {
    let home = Home::new();
    let towpath = open(&home);
    let moved = home.folder("new");
    for id in ["aaaa", "bbbb"] {
        home.claude(id, home.path().join("old")).prompt("Go").write();
    }

    let mut first = towpath.begin_resume("aaaa", ResumeOptions::default()).unwrap();
    assert!(matches!(first.next_question().unwrap(), Some(ResumeQuestion::ChooseFolder(_))));
    assert_eq!(first.command().unwrap_err().code(), "folder_gone");
    first.use_folder(moved.clone());
    assert!(first.next_question().unwrap().is_none());
    assert_eq!(first.command().unwrap().command.cwd, moved);

    let mut second = towpath.begin_resume("bbbb", ResumeOptions::default()).unwrap();
    let offer = second.next_question().unwrap();
    assert!(
        matches!(offer, Some(ResumeQuestion::FollowMove { moved_to, .. }) if moved_to == moved)
    );
    assert!(matches!(second.next_question().unwrap(), Some(ResumeQuestion::ChooseFolder(_))));
    assert!(second.command().unwrap_err().hints()[1].contains("follows it"));
}

#[test]
fn the_resume_flow_opens_the_session_that_it_asked_about() {
    let home = Home::new();
    let towpath = open(&home);
    home.claude("aaaa1", home.path()).prompt("Go").write();
    let mut flow = towpath.begin_resume("aaaa", ResumeOptions::default()).unwrap();
    assert!(flow.next_question().unwrap().is_none());

    home.claude("aaaa", home.path()).prompt("Go").write();
    assert_eq!(flow.command().unwrap().session.id.as_str(), "aaaa1");
}

#[test]
fn a_fork_is_not_sent_the_notes_of_its_parent() {
    let home = Home::new();
    let towpath = open(&home);
    for id in ["aaaa", "bbbb"] {
        home.claude(id, home.path()).prompt("Go").reply("Done").write();
    }
    towpath.send("aaaa", "bbbb").unwrap();
    for fork in [false, true] {
        let mut options = ResumeOptions::default();
        options.fork = fork;
        let mut flow = towpath.begin_resume("bbbb", options).unwrap();
        flow.send_notes().unwrap();
        assert_eq!(flow.sends_notes(), !fork);
    }
}

#[test]
fn cached_text_is_deleted_when_content_is_turned_off_and_not_when_it_is_just_not_asked_for() {
    let home = Home::new();
    home.claude("e721", "/r").prompt("Private words").write();
    let cache = home.path().join(".cache/towpath");
    let is_cached = || {
        cache.read_dir().unwrap().any(|file| {
            String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap())
                .contains("Private words")
        })
    };
    let reopen =
        |options| Towpath::open(&Environment::new([("HOME", home.path())], "/"), options).unwrap();

    open(&home).sessions(&Filter::default()).unwrap();
    reopen(Options::default());
    assert!(is_cached());
    reopen(Options::default().with_content(false));
    assert!(!is_cached());

    open(&home).sessions(&Filter::default()).unwrap();
    home.file(".config/towpath/config.toml", "[privacy]\ncontent = false");
    reopen(Options::default());
    assert!(!is_cached());
}

//! Titles that say something, and the user's own labels.

use std::fs;

use towpath_session_index::{Catalog, Filter, LabelChange};
use towpath_session_model::{TitleSource, WarningKind};
use towpath_testkit::Home;

use crate::search::{found, search};
use crate::{ids, list, list_with, options, session, with_snapshot};

fn label(home: &Home, key: &str, change: LabelChange) -> bool {
    Catalog::new(Vec::new(), options(home)).label(&[key.parse().unwrap()], &change).is_ok()
}

#[test]
fn a_greeting_or_a_bare_command_gives_way_to_the_first_prompt_that_says_something() {
    let home = Home::new();
    home.claude("aaaa", "/r")
        .prompt("hi")
        .prompt("/review")
        .prompt("Fix the leak")
        .prompt("Then this")
        .write();
    home.claude("bbbb", "/r").prompt("hi").prompt("ok").write();
    home.claude("dddd", "/r").prompt("Fix the leak").rename("hi").write();
    home.codex("cccc", "/r").prompt("hello").prompt("Split the page").named("hello").write();
    let titles = ["aaaa", "bbbb", "cccc", "dddd"].map(|id| session(&home, id).title.unwrap());
    assert_eq!(titles, ["Fix the leak", "hi", "Split the page", "hi"]);
    assert_eq!(session(&home, "aaaa").first_prompt.unwrap(), "hi");
}

#[test]
fn a_new_name_is_listed_searched_and_taken_as_an_id_until_it_is_withdrawn() {
    let home = Home::new();
    home.claude("aaaa", "/r").prompt("Fix the leak").rename("Leak").write();
    assert_eq!(found(&home, "walnut"), "");
    label(&home, "claude:aaaa", LabelChange::Name(" A\nwalnut ".to_owned()));
    let renamed = session(&home, "a walnut");
    assert_eq!(
        (renamed.title.unwrap().as_str(), renamed.title_source),
        ("A walnut", Some(TitleSource::User))
    );
    assert_eq!(found(&home, "walnut"), "aaaa");

    let mut without_content = options(&home);
    without_content.content = false;
    assert_eq!(list_with(&home, without_content).sessions[0].title, None);
    label(&home, "claude:aaaa", LabelChange::Name(String::new()));
    assert_eq!(
        (session(&home, "aaaa").title.unwrap().as_str(), found(&home, "walnut").as_str()),
        ("Leak", "")
    );
}

#[test]
fn stored_labels_are_read_and_damaged_ones_are_left_alone() {
    let home = Home::new();
    for id in ["aaaa", "bbbb", "cccc"] {
        home.claude(id, "/r").prompt("A plum").write();
    }
    let file = home.file("labels/labels.json", include_str!("labels-v1.json"));
    let listed = |filter: &Filter| {
        with_snapshot(&home, options(&home), |snapshot| snapshot.list(filter).unwrap())
    };
    let mut filter = Filter::default();
    assert_eq!(
        (ids(&listed(&filter)), listed(&filter).hidden_not_shown),
        (vec!["aaaa", "cccc"], 1)
    );
    assert_eq!((search(&home, "plum").matched, search(&home, "plum").hidden_not_shown), (2, 1));
    filter.starred = true;
    assert_eq!(
        Vec::from_iter(listed(&filter).sessions.into_iter().flat_map(|session| session.title)),
        ["Plum tree"]
    );

    fs::write(&file, "{").unwrap();
    assert!(!label(&home, "claude:aaaa", LabelChange::Hidden(true)));
    assert_eq!(
        (list(&home).warnings[0].kind, fs::read_to_string(file).unwrap().as_str()),
        (WarningKind::State, "{")
    );
}

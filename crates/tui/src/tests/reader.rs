use insta::assert_snapshot;
use serde_json::json;
use towpath_testkit::{ClaudeSession, Home, append};

use super::{Driver, SMALL};
use crate::key::Key::{self, Char, Enter, Escape, Right};

const REPLY: &str = "## Cause\nThe **pool** is never drained:\n\n```go\nfor {\n\tlease := next() // leaks\n}\n```\n\n| Step | Leaks |\n|---|---|\n| start | 0 |";

fn story(home: &Home) -> ClaudeSession {
    let session =
        home.claude("aaaa", "/r").prompt("Why does it leak?").reply(REPLY).prompt("Fix it");
    let session = session.call("t", "Bash", json!({ "command": "make\n  test" }));
    let session = session.error("t", "a.go:3: undefined: parseLease").replace(
        "/r/a.go",
        "old()",
        "parseLease()",
    );
    session.subagent("ab12", "Check the other pools").reply("The walnut pool leaks too").write();
    let session =
        session.at("2026-03-02T09:30:00Z").call("u", "Bash", json!({ "command": "rm -r cache" }));
    session.error("u", "The user doesn't want to proceed with this tool use.").reply("Fixed.")
}

/// The row that the cursor is on.
fn at_cursor(driver: &mut Driver, keys: &[Key]) -> String {
    driver.screen(SMALL);
    let screen = driver.press(keys).screen(SMALL);
    screen.lines().find_map(|line| line.strip_prefix('›')).unwrap_or(&screen).trim().to_owned()
}

#[test]
fn it_opens_at_the_match_and_unfolds_it() {
    let mut driver = Driver::new(|home, _| drop(story(home).write()));
    driver.type_in("parseLease");
    assert_snapshot!("reader", driver.press(&[Right]).at_both_sizes());
    assert_eq!(at_cursor(&mut driver, &[]), "│ a.go:3: undefined: parseLease");
    assert_eq!(at_cursor(&mut driver, &[Char('n')]), "+parseLease()");
    assert_eq!(at_cursor(&mut driver, &[Char('N')]), "│ a.go:3: undefined: parseLease");
    driver.type_in("N").shows("There is no earlier match.");
    assert_eq!(at_cursor(&mut driver, &[Enter]), "▸ (failed) Bash make test");
    assert_eq!(at_cursor(&mut driver, &[Char('e')]), "▸ (refused) Bash rm -r cache");
    assert!(at_cursor(&mut driver, &[Char('['), Char('[')]).starts_with("You  turn 1"));
    driver.press(&[Escape]).shows("> parseLease");
}

#[test]
fn a_subagent_is_opened_from_its_match_or_from_where_it_started() {
    let mut driver = Driver::new(|home, _| drop(story(home).write()));
    driver.type_in("walnut").press(&[Right]).shows("─ Subagent ab12 of Why does it leak?");
    assert_eq!(at_cursor(&mut driver, &[]), "The walnut pool leaks too");
    assert_eq!(
        at_cursor(&mut driver, &[Escape, Char('g'), Char('s')]),
        "→ Subagent ab12: Check the other pools"
    );
    driver.press(&[Enter]).shows("The walnut pool");
}

#[test]
fn a_key_that_is_ahead_of_the_search_still_opens_it_at_the_match() {
    let mut driver = Driver::new(|home, _| drop(story(home).write()));
    driver.app.handle(crate::message::Message::Paste("walnut".to_owned()));
    assert_eq!(at_cursor(&mut driver, &[Right]), "The walnut pool leaks too");
}

#[test]
fn what_is_copied_is_the_message_as_written_or_the_command() {
    let mut driver = Driver::new(|home, _| drop(story(home).write()));
    driver.press(&[Right]).type_in("/drained").press(&[Enter]).type_in("y");
    assert_eq!(driver.app.to_copy.take().unwrap(), REPLY);
    driver.type_in("/walnut").press(&[Enter]).shows("That text is nowhere else here");
    driver.type_in("ey").shows("Asked the terminal to copy 2 lines.");
    assert_eq!(driver.app.to_copy.take().unwrap(), "make\n  test");
}

#[test]
fn it_follows_a_session_that_goes_on() {
    let mut driver = Driver::new(|home, _| drop(story(home).write()));
    driver.press(&[Right]).shows("turn 2 of 2");
    let before = story(&driver.home);
    let after = before.clone().prompt("And now?").reply("All is well.");
    append(&before.transcript.path, &after.transcript.text()[before.transcript.text().len()..]);
    driver.refresh().shows("All is well.").shows("turn 3 of 3");
    let long = after
        .clone()
        .bash("cat log", &"x".repeat(3 << 20))
        .prompt("Next page")
        .reply("Still here.");
    append(&before.transcript.path, &long.transcript.text()[after.transcript.text().len()..]);
    driver.refresh().shows("Still here.").shows("turn 4 of 4");
}

#[test]
fn every_row_of_a_session_of_many_pages_is_met_once_in_either_direction() {
    const TURNS: usize = 400;
    let mut driver = Driver::new(|home, _| {
        let mut session = home.claude("aaaa", "/r").with("unread", "x".repeat(10_000));
        for turn in 1..=TURNS {
            session = session.prompt(&format!("Step {turn}")).reply(if turn % 190 == 5 {
                "A walnut"
            } else {
                "Done"
            });
        }
        session.write();
    });
    driver.press(&[Right]).shows("turn 400 of 400");
    for (key, turns) in [('[', Vec::from_iter((1..=TURNS).rev())), (']', Vec::from_iter(2..=TURNS))]
    {
        for turn in turns {
            assert!(
                at_cursor(&mut driver, &[Char(key)]).starts_with(&format!("You  turn {turn},")),
                "{key} {turn}"
            );
        }
    }
    driver.type_in("g/walnut").press(&[Enter]).shows("turn 5 of");
    driver
        .type_in("n")
        .shows("turn 195 of")
        .type_in("n")
        .shows("turn 385 of")
        .type_in("n")
        .shows("no later match");
    driver.type_in("NN").shows("turn 5 of");
}

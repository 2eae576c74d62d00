use std::sync::mpsc;

use insta::assert_snapshot;
use towpath::model::is_unsafe_character;
use towpath_testkit::TestRepository;

use super::{Driver, LARGE, SMALL};
use crate::Exit;
use crate::key::Key::{self, BackTab, Char, Control, Down, End, Enter, Escape, Tab};
use crate::message::Message;

const KEY_LIMITS: usize = 1;
const RETRIES: usize = 2;

#[test]
fn each_view_at_two_sizes() {
    let mut driver = Driver::demo();
    assert_snapshot!("sessions", driver.press(&[Down]).at_both_sizes());
    assert_snapshot!("search", driver.type_in("receiver").at_both_sizes());
    assert_snapshot!("branches", driver.go_to_branch(RETRIES).at_both_sizes());
    assert_snapshot!("keys", driver.type_in("?").screen(SMALL));
    assert_snapshot!(
        "compare",
        driver.press(&[Escape, Char('c'), Down, Char('c')]).at_both_sizes()
    );
    assert_snapshot!("merge", driver.press(&[Escape, Key::Home, Down, Enter]).at_both_sizes());
    assert_snapshot!("confirm", driver.type_in("dm").screen(SMALL));
    assert_snapshot!("pulls", driver.press(&[Escape, Tab]).at_both_sizes());
}

#[test]
fn an_empty_home_says_what_to_do_in_each_view() {
    let mut driver = Driver::new(|_, _| {});
    let screens = [0; 3].map(|_| {
        let screen = driver.press(&[Down, Enter, End, Key::Right]).screen((80, 12));
        driver.press(&[Tab]);
        screen
    });
    assert_snapshot!("empty", screens.join("\n"));
}

#[test]
fn no_view_fails_at_any_size() {
    let mut driver = Driver::demo();
    driver.go_to_branch(0).press(&[BackTab]);
    for key in [
        Char('e'),
        Key::Right,
        Char('/'),
        Escape,
        Escape,
        Tab,
        Char('c'),
        Down,
        Char('c'),
        Escape,
        Enter,
        Char('v'),
        Char('y'),
        Escape,
        Escape,
        Char('l'),
        Char('y'),
        Char('?'),
        Escape,
        Tab,
        End,
        Char('i'),
    ] {
        driver.screen(SMALL);
        driver.press(&[key]);
        for size in [1, 39, 40, 41, 149, 150, 400]
            .into_iter()
            .flat_map(|width| [1, 11, 12, 13, 90].map(|height| (width, height)))
        {
            let is_too_small = size.0 < 40 || size.1 < 12;
            assert_eq!(
                driver.screen(size).contains("daemon not running"),
                !is_too_small,
                "{key:?} {size:?}"
            );
        }
    }
}

#[test]
fn the_cursor_stays_on_its_session_when_newer_ones_arrive() {
    let mut driver = Driver::demo();
    driver.press(&[Down]).shows("─ Retry failed webhooks ─");
    driver.home.claude("abcd", "/r").at("2026-03-05T11:59:00Z").prompt("Newer").write();
    driver.refresh().shows("Newer").shows("─ Retry failed webhooks ─");
    driver.type_in("flaky CODEX").shows("1 of 10").shows("─ Why is the cart test flaky? ─");
    driver.press(&[Escape]).shows("10 sessions");
    assert!(driver.app.take_exit().is_none());
    assert!(matches!(driver.press(&[Escape]).app.take_exit(), Some(Exit::Quit)));
}

#[test]
fn outside_text_never_reaches_the_terminal_as_anything_else() {
    let hostile = "\u{1b}]0;x\u{7}\u{202E}\u{9b}2J needle\r\n\t";
    let mut driver = Driver::new(|home, _| {
        drop(home.claude("aaaa", hostile).prompt(hostile).reply(hostile).write())
    });
    driver.app.handle(Message::Paste("needle\u{1b}\n".to_owned()));
    let screen = driver.run_jobs().screen(LARGE) + &driver.press(&[Key::Right]).screen(LARGE);
    assert!(
        screen.contains("Agent  turn 1") && !screen.replace('\n', "").contains(is_unsafe_character),
        "{screen}"
    );
}

#[test]
fn nothing_changes_a_repository_without_a_yes() {
    let mut driver = Driver::demo();
    let state =
        |driver: &mut Driver| driver.api().git(&["for-each-ref"]) + &driver.refresh().screen(LARGE);
    let before = state(driver.go_to_branch(KEY_LIMITS).press(&[Enter]));
    for key in "msavlLuxp".chars() {
        driver.press(&[Char(key)]).shows("y yes");
        driver.app.handle(Message::Paste("y".to_owned()));
        driver.press(&[Enter]);
    }
    assert_eq!(state(&mut driver), before);
}

#[test]
fn a_merge_follows_its_options_and_can_be_undone() {
    let mut driver = Driver::demo();
    let api = driver.api();
    let migration = "migrations/0012_key_limits.sql";
    let before = api.head();
    driver
        .go_to_branch(KEY_LIMITS)
        .press(&[Enter])
        .type_in("cm")
        .shows("Merge feat/key-limits into main?");
    driver.type_in("y").shows("Merged feat/key-limits into main");
    assert!(api.read("src/limit.rs").contains("own limit") && !api.path().join(migration).exists());
    driver.type_in("uy").refresh().shows("Took back the landing");
    assert_eq!(api.head(), before);
    driver.type_in("cdmy").refresh().shows("Deleted feat/key-limits").shows("BRANCH");
    assert!(api.path().join(migration).exists());
}

#[test]
fn only_what_was_previewed_is_merged() {
    let mut driver = Driver::demo();
    let before = driver.api().head();
    driver.go_to_branch(RETRIES).press(&[Enter, Char('m')]);
    driver.home.file("src/api-retries/unseen.rs", "");
    driver.refresh().type_in("y").shows("has changed");
    assert_eq!(driver.api().head(), before);

    driver.type_in("s");
    driver.home.file("src/api-retries/later.rs", "");
    driver.type_in("y").shows("has changed");
    assert!(!driver.api().git(&["ls-tree", "fix/retries"]).contains("unseen"));
}

#[test]
fn a_conflict_is_refused_and_its_sync_can_be_given_up() {
    let mut driver = Driver::demo();
    driver.go_to_branch(0).press(&[Enter]).type_in("m").shows("It cannot be merged");
    // A sync would wait for the agent's turn to end.
    std::fs::remove_dir_all(driver.home.path().join(".claude/sessions")).unwrap();
    driver.type_in("sy").refresh().shows("Sync unresolved in Cargo.toml");
    driver.type_in("ay").refresh().shows("is back where it was");
}

#[test]
fn the_land_order_is_edited_and_run() {
    let mut driver = Driver::demo();
    driver.go_to_branch(KEY_LIMITS).type_in("ly").refresh().type_in("L").shows("Land fix/retries?");
    let late = [towpath::Target::named("feat/key-limits")];
    driver.towpath.in_folder(driver.api().path()).add_to_land_order(&late).unwrap();
    driver.type_in("y").shows("Landed 1 of 2");
    assert!(driver.api().path().join("src/client.rs").exists());
}

#[test]
fn a_running_change_holds_the_dashboard_open_and_its_question_is_answered_only_where_it_shows() {
    let mut driver = Driver::demo();
    driver.go_to_branch(RETRIES).press(&[Enter, Char('v')]);
    driver.app.handle(Message::Key(Char('y')));
    let held_back = driver.app.take_jobs();
    let (reply, answer) = mpsc::channel();
    driver.app.handle(Message::Question("Go on?".to_owned(), reply));
    driver.press(&[BackTab, Char('y'), Escape, Escape]).shows(" question ").shows("still running");
    assert!(driver.app.take_exit().is_none() && answer.try_recv().is_err());
    driver.press(&[Tab]).shows("Go on?").type_in("y");
    assert_eq!(answer.try_recv(), Ok(true));

    driver.app.handle(Message::Signal(15));
    assert!(driver.shows("stopping").app.take_exit().is_none());
    driver.app.shell.jobs = held_back;
    assert!(matches!(driver.run_jobs().app.take_exit(), Some(Exit::Signal(15))));
}

#[test]
fn a_snoozed_pull_request_leaves_those_that_wait() {
    let mut driver = Driver::demo();
    driver
        .press(&[BackTab])
        .shows("Waiting on you (4)")
        .type_in("z")
        .refresh()
        .shows("Waiting on you (3)")
        .shows("snoozed");
    driver.type_in("z").refresh().shows("Waiting on you (4)");
    driver.press(&[Control('o')]).shows("Outside the demo");
}

#[test]
fn what_needs_the_user_comes_first_and_the_cursor_stays_on_its_branch() {
    let mut driver = Driver::demo();
    let names = |driver: &mut Driver| {
        let screen = driver.refresh().screen(SMALL);
        let rows = screen.lines().skip_while(|line| !line.contains("BRANCH")).skip(1).take(4);
        Vec::from_iter(rows.map(|row| String::from_iter(row.chars().take(12)))).join("|")
    };
    driver.go_to_branch(RETRIES);
    assert_eq!(names(&mut driver), "  chore/hype|  feat/key-l|› fix/retrie|  fix/timeou");
    driver.api().git(&["merge", "--no-edit", "fix/retries"]);
    assert_eq!(names(&mut driver), "  chore/hype|  fix/timeou|  feat/key-l|› fix/retrie");
}

#[test]
fn the_merge_view_has_the_diff_and_how_a_conflict_was_resolved() {
    let mut driver = Driver::demo();
    let hyper = TestRepository::at_path(&driver.api().path().with_file_name("api-hyper"));
    assert!(!hyper.succeeds(&["merge", "main"]));
    let file = hyper.git(&["diff", "--name-only", "--diff-filter=U"]);
    hyper.save(&[(&file, "both sides\n")]);
    let screen = driver.go_to_branch(0).press(&[Enter]).screen((100, 120));
    let (resolutions, diff) = screen.split_once("What would land").unwrap();
    assert!(
        resolutions.contains("-<<<<<<<")
            && diff.contains("+both sides")
            && !diff.contains("<<<<<<<"),
        "{screen}"
    );
}

#[test]
fn words_for_an_agent_are_no_commands() {
    let mut driver = Driver::demo();
    driver.go_to_branch(0).type_in("wq x?").shows("Message: q x?");
    driver.app.handle(Message::Paste(" pasted".to_owned()));
    driver.shows("q x? pasted").press(&[Enter]).shows("Outside the demo, this types into");
    driver.type_in("nGo").shows("Start: Go").press(&[Enter]).shows("The demo starts no agent");
    driver.press(&[Escape, Down]).type_in("w").shows("No agent is running on this branch");
    driver.type_in("c").press(&[Key::Up]).type_in("h").shows("Outside the demo, this types into");
    assert!(driver.app.take_exit().is_none());
}

#[test]
fn a_branch_is_removed_after_a_second_yes_to_its_losses_and_never_under_an_agent() {
    let mut driver = Driver::demo();
    let api = driver.api();
    let has = |branch: &str| api.succeeds(&["rev-parse", "--verify", branch]);
    driver.go_to_branch(0).type_in("xy").shows("is running there");
    driver.press(&[Escape, End]).type_in("xy").shows("Deleted fix/timeouts");
    assert!(has("chore/hyper") && !has("fix/timeouts"));
    driver.type_in("uy");
    assert!(has("fix/timeouts"));
}

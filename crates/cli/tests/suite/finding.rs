//! `search` and `show --transcript`.

use insta::assert_snapshot;

use crate::World;

#[test]
fn each_session_is_one_row_with_its_best_match() {
    let world = World::demo();
    assert_snapshot!(world.run(&["search", "webhooks"]), @r"
    HARNESS ID   FOLDER    BRANCH         ACTIVE STATE     TITLE
    claude  e721 ~/src/api fix/retries +1 11m    resumable Retry failed webhooks
      you: PAY-142: [webhooks] are dropped when the receiver answers 503. Find out why.
    claude  3b9d ~/src/api main           47m    resumable Webhook queue experiment
      title: [Webhook] queue experiment
    ");
    let found = world.json(&["search", "日本", "--harness", "claude"]);
    assert_eq!(found["sessions"][0]["short_id"], "9f03");
    assert_eq!(found["sessions"][0]["snippet"]["parts"][1]["text"], "日本");
}

#[test]
fn quotes_that_the_shell_took_still_make_a_phrase() {
    let world = World::empty();
    world.home.claude("aaaa", "/r").prompt("a loop to retry, with --force").write();
    let matched = |query: &[&str]| world.json(&[&["search"], query].concat())["matched"].clone();
    assert_eq!(
        [matched(&["retry loop"]), matched(&["retry loop", "with"]), matched(&["--force"])],
        [1, 0, 1]
    );
}

#[test]
fn nothing_found_and_content_off_are_said() {
    let world = World::demo();
    let answers = [
        &["search", "c++ (soon"][..],
        &["search", "x", "--no-content"],
        &["show", "e721", "--transcript", "--no-content"],
    ];
    assert_snapshot!(answers.map(|arguments| world.run(arguments)).join("\n"), @r"
    No session matches c++ (soon.

    error: content is off, so there is no text to search
    hint: leave out --no-content, and `content = false` in config.toml
    [exit 1]
    error: content is off, so prompts, replies and edits are not read
    hint: leave out --no-content, and `content = false` in config.toml
    [exit 1]
    ");
}

#[test]
fn the_text_shows_the_best_twenty_and_json_has_all() {
    let world = World::empty();
    for number in 0..21 {
        world.home.claude(&format!("n{number:03}"), "/r").prompt("plum").write();
    }
    let text = world.run(&["search", "plum"]);
    assert!(
        text.matches("[plum]").count() == 20 && text.ends_with("--limit 21 shows all\n"),
        "{text}"
    );
    assert_eq!(world.json(&["search", "plum"])["sessions"].as_array().unwrap().len(), 21);
}

#[test]
fn the_transcript_reads_as_a_dialogue() {
    let world = World::empty();
    let mut session = world
        .home
        .claude("aaaa", "/r")
        .prompt("Fix it\u{1b}[2J, token=0123456789abcdef\n\n\tplease");
    for number in 0..9 {
        session = session.bash(&format!("make\n  step{number}"), "private output");
    }
    let session = session.reply(&"It is fixed now. ".repeat(8)).prompt("More").edit("/r/a.rs");
    session.user("[Request interrupted by user]", serde_json::json!({})).write();
    assert_snapshot!(world.run(&["show", "aaaa", "--transcript"]), @r"
    Fix it�[2J, token=[masked] please
    claude aaaa in /r

    You  2026-03-02 09:00 UTC
      Fix it�[2J, token=[masked]

          please

    Agent  2026-03-02 09:00 UTC
      · Bash make step0
      · Bash make step1
      · Bash make step2
      · Bash make step3
      · Bash make step4
      · Bash make step5
      · 3 more tool calls

      It is fixed now. It is fixed now. It is fixed now. It is fixed now. It is fixed now. It is fixed
      now. It is fixed now. It is fixed now.

    You  2026-03-02 09:00 UTC
      More

    Agent  2026-03-02 09:00 UTC
      · Edit /r/a.rs

      (interrupted)
    ");
    assert_eq!(
        world.json(&["show", "aaaa", "--transcript"])["transcript"].as_array().unwrap().len(),
        14
    );
}

//! `search`, the filters by day, and labels.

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
    hint: tool output and edits were not read; --in output,edit searches them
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
    Searched the titles, prompts, replies, plans, summaries, subagents, commands, branches, paths, ids,
    edits and tool output of 6 sessions.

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
        text.matches("[plum]").count() == 20 && text.contains("--limit 21 shows all\n"),
        "{text}"
    );
    assert_eq!(world.json(&["search", "plum"])["sessions"].as_array().unwrap().len(), 21);
}

#[test]
fn an_approximate_answer_says_so_and_what_was_changed() {
    let world = World::demo();
    assert_snapshot!(world.run(&["search", "recevier", "walrus", "--not", "hyper", "--in", "prompt,reply"]), @r"
    No exact match. These are the nearest, with receiver for recevier and only some of the words.
    HARNESS ID   FOLDER    BRANCH         ACTIVE STATE     TITLE
    claude  e721 ~/src/api fix/retries +1 11m    resumable Retry failed webhooks
      (lacks walrus) you: …ooks are dropped when the [receiver] answers 503. Find out why.
    ");
    let found = world.json(&["search", "recevier"]);
    assert_eq!(
        (&found["approximate"], &found["corrections"][0]["searched"]),
        (&true.into(), &"receiver".into())
    );
}

#[test]
fn days_and_shown_times_are_local_and_json_is_utc() {
    let world = World::empty();
    // The clock stands at 12:00 UTC on 5 March, which is 1:00 on the 6th in this zone.
    let in_zone = |arguments: &[&str]| {
        let mut command = world.command(arguments);
        command.env("TZ", "NZST-13");
        command
    };
    for (id, time) in
        [("aaaa", "04T10:50"), ("bbbb", "04T11:10"), ("cccc", "05T10:50"), ("dddd", "05T11:10")]
    {
        world.home.claude(id, "/r").at(format!("2026-03-{time}:00Z")).prompt("Go").write();
    }
    world
        .home
        .claude("long", "/r")
        .at("2026-03-01T00:00:00Z")
        .prompt("Go")
        .at("2026-03-05T11:30:00Z")
        .reply("Done")
        .write();
    let listed = |filters: &[&str]| {
        let listing = world.json_of(&[&["sessions"], filters].concat(), in_zone);
        Vec::from_iter(
            listing["sessions"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["id"].as_str().unwrap().to_owned()),
        )
        .join(" ")
    };
    assert_eq!(listed(&["--since", "today"]), "long dddd");
    assert_eq!(listed(&["--since", "yesterday", "--until", "yesterday"]), "cccc bbbb");
    assert_eq!(listed(&["--until", "2026-03-04"]), "long aaaa");
    assert!(
        world
            .describe(&in_zone(&["show", "dddd"]).output().unwrap())
            .contains("(2026-03-06 00:10 NZST)")
    );
    assert!(
        world.json_of(&["show", "dddd"], in_zone)["session"]["created_at"]
            .as_str()
            .unwrap()
            .starts_with("2026-03-05T11:10")
    );
    assert!(
        world
            .run(&["ls", "--since", "today", "--until", "yesterday"])
            .ends_with("is before --since\n[exit 2]")
    );
}

#[test]
fn sessions_are_renamed_starred_and_hidden_without_touching_their_files() {
    let world = World::empty();
    let files =
        ["aaaa", "bbbb"].map(|id| world.home.claude(id, "/r").prompt("Fix the leak").write());
    let contents = || files.each_ref().map(|file| std::fs::read(file).unwrap());
    let before = contents();
    let steps = [
        &["rename", "aaaa", "Pool", "leak"][..],
        &["star", "pool leak"],
        &["hide", "bbbb", "zzzz"],
        &["hide", "bbbb"],
        &["ls"],
        &["ls", "--all"],
        &["hide", "--undo", "bbbb"],
        &["rename", "aaaa", "--undo"],
    ];
    assert_snapshot!(steps.map(|arguments| world.run(arguments)).concat(), @r#"
    Renamed aaaa: Pool leak
    Starred aaaa: Pool leak
    error: no session matches "zzzz"
    hint: `towpath sessions --all` lists every id
    [exit 1]Hid bbbb: Fix the leak
    HARNESS ID   FOLDER    BRANCH HUMAN ACTIVE STATE     TITLE
    claude  aaaa /r (gone) main   3d    3d     resumable ★ Pool leak
    hint: --all adds 1 hidden session
    hint: `towpath restore` offers 2 sessions that may have been lost
    HARNESS ID   FOLDER    BRANCH HUMAN ACTIVE STATE     TITLE
    claude  aaaa /r (gone) main   3d    3d     resumable ★ Pool leak
    claude  bbbb /r (gone) main   3d    3d     hidden    Fix the leak
    hint: `towpath restore` offers 2 sessions that may have been lost
    Brought back bbbb: Fix the leak
    Renamed aaaa: Fix the leak
    "#);
    assert_eq!((world.listed(&["--starred"]), contents()), (vec!["aaaa".to_owned()], before));
    assert_eq!(world.json(&["star", "--undo", "aaaa"])["sessions"][0]["starred"], false);
}

#[test]
fn a_stored_summary_is_searched() {
    let world = World::empty();
    world.home.claude("aaaa", "/r").prompt("Go").write();
    let summary = include_str!("summary-v1.json");
    let file = world.home.file("towpath/state/summaries/claude/aaaa.json", summary);
    let matched = |word| world.json(&["search", word, "--in", "summary"])["matched"].clone();
    assert_eq!([matched("goal"), matched("walnut")], [1, 0]);
    std::fs::write(file, summary.replace("Goal", "Walnut")).unwrap();
    assert_eq!([matched("goal"), matched("walnut")], [0, 1]);
}

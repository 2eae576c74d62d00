//! `show --transcript` and its options.

use std::io::Read;
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::json;

use crate::World;

fn three_turns() -> World {
    let world = World::empty();
    let session = world
        .home
        .claude("aaaa", "/r")
        .prompt("Why is <b>it</b> slow?")
        .reply("# Cause\nThe `pool`.");
    let session = session.prompt("Fix it").call("t", "Bash", json!({ "command": "make" }));
    let session = session.error("t", "one\ntwo\nundefined: parseLease\nthree\nfour");
    session.subagent("ab12", "Look for parseLease").write();
    let session = session.at("2026-03-02T09:30:00Z").replace("/r/a.go", "old()", "parseLease()");
    session.reply("Fixed").prompt("Thanks").reply("```sh\nmake").write();
    world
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

    You  turn 1, 2026-03-02 09:00 UTC
      Fix it�[2J, token=[masked]

          please

    Agent  turn 1, 2026-03-02 09:00 UTC
      · Bash make step0
      · Bash make step1
      · Bash make step2
      · Bash make step3
      · Bash make step4
      · Bash make step5
      · 3 more tool calls

      It is fixed now. It is fixed now. It is fixed now. It is fixed now. It is fixed now. It is fixed
      now. It is fixed now. It is fixed now.

    You  turn 2, 2026-03-02 09:00 UTC
      More

    Agent  turn 2, 2026-03-02 09:00 UTC
      · Edit a.rs

      (interrupted)
    ");
    assert_eq!(
        world.json(&["show", "aaaa", "--transcript"])["transcript"].as_array().unwrap().len(),
        14
    );
}

#[test]
fn a_range_and_a_tail_are_counted_in_turns() {
    let world = three_turns();
    let turns = |options: &[&str]| {
        let shown = world.json(&[&["show", "aaaa"], options].concat());
        let mut turns = Vec::from_iter(
            shown["transcript"]
                .as_array()
                .unwrap()
                .iter()
                .map(|message| message["turn"].to_string()),
        );
        turns.dedup();
        turns.concat()
    };
    let options = [
        ["--range", "2"],
        ["--range", "..2"],
        ["--range", "2-9"],
        ["--tail", "1"],
        ["--tail", "7"],
    ];
    assert_eq!(options.map(|options| turns(&options)), ["2", "12", "23", "3", "123"]);
    let errors = [["--range", "4.."], ["--range", "3..2"], ["--subagent", "zz"]];
    assert_snapshot!(errors.map(|options| world.run(&[&["show", "aaaa"], &options[..]].concat())).join("\n"), @r#"
    error: there is no turn 4, since the last is 3
    hint: `--tail 1` shows the last turn
    [exit 1]
    error: invalid value '3..2' for '--range <TURNS>': expected turns such as 3, 3..5, 3.. or ..5, counted from 1

    For more information, try '--help'.
    [exit 2]
    error: "zz" matches 0 subagents of session aaaa
    hint: `towpath show aaaa --transcript` names each one where it started
    [exit 1]
    "#);
}

#[test]
fn grep_shows_each_match_with_its_turn_in_output_edits_and_subagents() {
    let world = three_turns();
    assert_snapshot!(world.run(&["show", "aaaa", "--grep", "PARSELEASE"]), @r"
    Why is <b>it</b> slow?
    claude aaaa in /r

    Agent  turn 2, 2026-03-02 09:00 UTC
      ▾ (failed) Bash make
        │ two
        │ undefined: parseLease
        │ three

      → Subagent ab12: Look for parseLease

      ▾ Edit a.go
        -old()
        +parseLease()
        │ Updated.

    Subagent ab12  turn 1, 2026-03-02 09:00 UTC
      Look for parseLease
    ");
    assert!(world.run(&["show", "aaaa", "--grep", "`pool`"]).ends_with("The `pool`.\n"));
    assert_snapshot!(world.run(&["show", "aaaa", "--grep", "parse(Lease"]), @r"Nothing there has that text, in its dialogue, tool calls or subagents.");
}

#[test]
fn markdown_is_a_document_that_no_message_can_break() {
    assert_snapshot!(three_turns().run(&["show", "aaaa", "--transcript", "--markdown"]), @r"
    # Why is \<b>it\</b> slow?

    claude aaaa in /r

    ## You (turn 1, 2026-03-02 09:00 UTC)

    Why is \<b>it\</b> slow?

    ## Agent (turn 1, 2026-03-02 09:00 UTC)

    ### Cause
    The `pool`.

    ## You (turn 2, 2026-03-02 09:00 UTC)

    Fix it

    ## Agent (turn 2, 2026-03-02 09:00 UTC)

    - `Bash make` (failed)
    - `Subagent ab12: Look for parseLease`
    - `Edit a.go`

    Fixed

    ## You (turn 3, 2026-03-02 09:30 UTC)

    Thanks

    ## Agent (turn 3, 2026-03-02 09:30 UTC)

    ```sh
    make
    ```
    ");
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let world = World::empty();
    world.home.claude("aaaa", "/r").prompt("Go").reply(&"A long line\n".repeat(50_000)).write();
    let mut command = world.command(&["show", "aaaa", "--transcript"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    assert_eq!(world.describe(&child.wait_with_output().unwrap()), "");
}

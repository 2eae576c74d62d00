//! Reading a dialogue whole, by turns and by pages.

use std::ops::ControlFlow;

use serde_json::json;
use towpath_session_index::{DialogueError, DialogueOptions, PageSeek, Turns};
use towpath_session_model::{Message, MessageKind, ToolOutcome};
use towpath_testkit::{ForkStyle, Home, append};

use crate::{options, with_snapshot};

const TURNS: u32 = 12;

fn try_read(
    home: &Home,
    id: &str,
    turns: Turns,
    subagent: Option<&str>,
) -> Result<Vec<Message>, DialogueError> {
    let mut wanted = DialogueOptions::default();
    wanted.turns = turns;
    wanted.details = true;
    wanted.subagent = subagent.map(str::to_owned);
    let mut messages = Vec::new();
    let mut listen = |message| {
        messages.push(message);
        ControlFlow::Continue(())
    };
    with_snapshot(home, options(home), |snapshot| {
        snapshot.read_dialogue_with(id, &wanted, &mut listen)
    })?;
    Ok(messages)
}

fn read(home: &Home, id: &str, turns: Turns) -> Vec<Message> {
    try_read(home, id, turns, None).unwrap()
}

/// Sessions of several pages, each of which ends between a call and its result. They were read in two goes.
fn long_sessions() -> Home {
    let home = Home::new();
    let filler = json!({ "description": "Look", "unread": "x".repeat(600_000) });
    let mut claude = home.claude("aaaa", "/r");
    let mut codex = home.codex("cccc", "/r");
    for turn in 1..=TURNS {
        let output = format!("output {turn}");
        claude = claude.prompt(&format!("Step {turn}")).tool("Probe", filler.clone(), &output);
        claude.subagent(&format!("helper{turn:02}"), "Dig").write();
        claude = claude.bash("make", "").reply("Done");
        codex = codex
            .prompt(&format!("Step {turn}"))
            .call(&output, "probe", filler.clone())
            .output(&output, output.as_str())
            .reply("Done");
    }
    let fork = claude.fork("bbbb", ForkStyle::Branch).prompt("Own").reply("Done");
    fork.write();
    codex.write();
    let text = claude.transcript.text();
    let (first, rest) = text.split_at(text.len() / 2);
    std::fs::write(&claude.transcript.path, first).unwrap();
    read(&home, "aaaa", Turns::All);
    append(&claude.transcript.path, rest);
    home
}

#[test]
fn turns_and_pages_are_exactly_parts_of_the_whole() {
    let home = long_sessions();
    for id in ["aaaa", "cccc"] {
        let whole = read(&home, id, Turns::All);
        let calls = whole.iter().filter(|message| message.text.to_lowercase().starts_with("probe"));
        let outputs =
            Vec::from_iter(calls.map(|call| call.details.as_ref().unwrap().output.clone()));
        assert_eq!(outputs, Vec::from_iter((1..=TURNS).map(|turn| format!("output {turn}"))));

        let within = |first, last| {
            Vec::from_iter(
                whole
                    .iter()
                    .filter(|message| (first..=last).contains(&message.turn.unwrap()))
                    .cloned(),
            )
        };
        for first in 1..=TURNS {
            assert_eq!(
                read(&home, id, Turns::Within(first..=first + 1)),
                within(first, first + 1),
                "{id} {first}"
            );
        }
        assert_eq!(read(&home, id, Turns::Last(2)), within(TURNS - 1, TURNS));
        assert_eq!(read(&home, id, Turns::Last(99)), whole);

        with_snapshot(&home, options(&home), |snapshot| {
            let page = |seek| snapshot.dialogue_page(id, None, seek, &|_| true).unwrap();
            let last = page(PageSeek::Backward(usize::MAX)).unwrap();
            assert!(last.pages > 2 && last.number == last.pages - 1 && last.turns == TURNS);
            let pages = (0..=last.pages).filter_map(|number| page(PageSeek::Forward(number)));
            assert_eq!(Vec::from_iter(pages.flat_map(|page| page.messages)), whole);
            for message in whole.iter().filter(|message| message.kind == MessageKind::Prompt) {
                assert!(
                    page(PageSeek::Time(message.at.unwrap())).unwrap().messages.contains(message)
                );
            }
        });
    }
    let own = read(&home, "bbbb", Turns::Last(5));
    assert_eq!(
        Vec::from_iter(own.iter().map(|message| (&*message.text, message.turn))),
        [("Own", Some(1)), ("Done", Some(1))]
    );
    let error = try_read(&home, "aaaa", Turns::Within(13..=20), None).unwrap_err();
    assert_eq!(error.to_string(), "there is no turn 13, since the last is 12");
}

#[test]
fn a_subagent_is_named_where_it_starts_and_can_be_read() {
    let home = Home::new();
    let session =
        home.claude("aaaa", "/r").prompt("Go").call("t", "Agent", json!({ "description": "Dig" }));
    session.subagent("ab12", "Find the leak").reply("In the pool").write();
    session.subagent("ab34", "Other").write();
    let session = session.at("2026-03-02T10:00:00Z").result(
        "t",
        "In the pool",
        json!({ "totalToolUseCount": 0 }),
    );
    session.reply("Found").write();
    let lines =
        |messages: Vec<Message>| {
            Vec::from_iter(messages.iter().map(|message| {
                format!("{:?} {}", message.kind, message.texts().collect::<String>())
            }))
        };
    assert_eq!(
        lines(read(&home, "aaaa", Turns::All)),
        [
            "Prompt Go",
            "Tool Agent Dig",
            "Subagent Find the leak",
            "Subagent Other",
            "Report In the pool",
            "Reply Found"
        ]
    );
    assert_eq!(
        lines(try_read(&home, "aaaa", Turns::All, Some("ab1")).unwrap()),
        ["Relayed Find the leak", "Reply In the pool"]
    );
    let error = try_read(&home, "aaaa", Turns::All, Some("ab")).unwrap_err();
    assert_eq!(error.to_string(), "\"ab\" matches 2 subagents of session aaaa");
}

#[test]
fn a_script_is_shown_as_its_steps_and_a_slow_command_with_all_that_it_printed() {
    let home = Home::new();
    let blocks = ["Script completed\nOutput:\n", r#"{"exit_code":1,"output":"broken"}"#];
    home.codex("cccc", "/r")
        .prompt("Go")
        .custom_call("s", "exec", r#"text(await tools.exec_command({cmd: "make"}))"#)
        .output("s", blocks.map(|text| json!({ "type": "input_text", "text": text })).to_vec())
        .call("t", "exec_command", json!({ "cmd": "slow" }))
        .output("t", "Process running with session ID 7\nOutput:\nfirst")
        .call("u", "write_stdin", json!({ "session_id": 7, "chars": "" }))
        .output("u", "Process exited with code 0\nOutput:\nsecond")
        .write();
    let messages = read(&home, "cccc", Turns::All);
    let calls = messages[1..3]
        .iter()
        .map(|call| (&*call.text, call.outcome.unwrap(), &*call.details.as_ref().unwrap().output));
    assert_eq!(
        Vec::from_iter(calls),
        [
            ("exec_command make", ToolOutcome::Failed, "broken"),
            ("exec_command slow", ToolOutcome::Succeeded, "first\nsecond")
        ]
    );
}

#[test]
fn a_result_that_comes_long_after_its_call_is_still_shown() {
    let home = Home::new();
    let mut session =
        home.claude("aaaa", "/r").prompt("Go").call("slow", "Bash", json!({ "command": "make" }));
    for _ in 0..70 {
        session = session.read("/r/a.rs");
    }
    session.error("slow", "broken").write();
    let last = read(&home, "aaaa", Turns::All).pop().unwrap();
    assert_eq!(
        (last.outcome, last.details.unwrap().output.as_str()),
        (Some(ToolOutcome::Failed), "broken")
    );
}

#[test]
fn a_secret_that_is_known_by_the_argument_before_it_is_masked() {
    let home = Home::new();
    let command =
        json!({ "command": ["curl", "-u", "admin:Tr0ub4dor3xyz", "https://example.com"] });
    home.codex("cccc", "/r").prompt("Go").call("t", "shell", command).write();
    let call = read(&home, "cccc", Turns::All).pop().unwrap();
    assert!(
        call.text.contains("[masked]") && !call.texts().any(|text| text.contains("Tr0ub4dor")),
        "{call:?}"
    );
}

//! Searching tool output and edits, which are read on demand.

use std::fs;
use std::ops::ControlFlow;

use serde_json::json;
use towpath_session_index::{Field, Filter, SearchError, SearchOptions};
use towpath_testkit::{ForkStyle, Home};

use crate::search::{found, home_where_said, ids, search, snippet};
use crate::{options, with_snapshot};

#[test]
fn what_a_tool_printed_or_wrote_is_found_in_both_harnesses_and_in_subagents() {
    let home = Home::new();
    let session =
        home.claude("aaaa", "/r").prompt("Go").create("/r/a.go", "func newLeaseKeeper() {}");
    let session = session.bash("make", "a.go:3: \u{1b}[31mundefined\u{1b}[0m: parseLease");
    session.subagent("helper", "Look").bash("ls", "Ошибка доступа").write();
    session.bash(&format!("cat <<EOF\n{}walnut\nEOF", "filler ".repeat(400)), "").write();
    let blocks = ["Script completed\nOutput:\n", r#"{"output":"cut\nhazel"#]
        .map(|text| json!({ "type": "input_text", "text": text }));
    let codex = home.codex("cccc", "/r").prompt("Go").shell("make", "fork/exec git: no such file");
    let codex = codex.call("p", "probe", json!({})).output("p", "almond\nOutput:\nnone");
    codex.custom_call("s", "exec", "while (x) pecan()").output("s", blocks.to_vec()).write();
    for (query, id, field, shown) in [
        ("undefined: parseLease", "aaaa", Field::Output, "a.go:3: [undefined]: [parseLease]"),
        ("LeaseKeeper", "aaaa", Field::Edit, "+func new[LeaseKeeper]() {}"),
        ("ошибка", "aaaa", Field::Output, "[Ошибка] доступа"),
        ("walnut", "aaaa", Field::Command, "[walnut] EOF"),
        ("walnut in:command", "aaaa", Field::Command, "[walnut] EOF"),
        ("almond", "cccc", Field::Output, "[almond] Output: none"),
        ("fork/exec git", "cccc", Field::Output, "[fork/exec git]: no such file"),
        ("hazel", "cccc", Field::Output, "[hazel]"),
        ("pecan", "cccc", Field::Command, "while (x) [pecan]()"),
    ] {
        let hits = search(&home, query);
        let hit = &hits.sessions[0];
        assert_eq!(
            (ids(&hits).as_str(), hits.approximate, hit.snippet.as_ref().unwrap().field),
            (id, false, field)
        );
        assert!(snippet(hit).trim_end().ends_with(shown), "{query}: {}", snippet(hit));
    }
    let subagent = search(&home, "ошибка").sessions[0].snippet.clone().unwrap().subagent;
    assert_eq!(subagent.unwrap().as_str(), "helper");
}

#[test]
fn a_message_that_was_printed_beats_its_words_apart_and_survives_one_wrong_word() {
    let apart = format!("An object. {} Its name is malformed here", "And so on. ".repeat(30));
    let home = home_where_said(&[("apart", &apart), ("other", "fatal")]);
    home.claude("printed", "/r")
        .prompt("Go")
        .bash("git log", "fatal: malformed object name 03f6")
        .write();
    home.claude("scattered", "/r").prompt("Go").bash("cat notes", &apart).write();
    assert_eq!(found(&home, "malformed object name"), "printed apart");
    let hits = search(&home, "fatal: malformed thing name");
    assert_eq!(
        (hits.sessions[0].session.id.as_str(), &hits.sessions[0].missing[..]),
        ("printed", &["thing".to_owned()][..])
    );
}

#[test]
fn what_reads_like_an_error_is_looked_for_in_output_though_its_words_are_near_in_a_dialogue() {
    let home = home_where_said(&[("said", "Connection pools; nothing was refused")]);
    home.claude("printed", "/r").prompt("Go").bash("curl", "dial tcp: connection refused").write();
    assert_eq!(found(&home, "connection refused"), "printed said");
}

#[test]
fn the_transcripts_are_not_read_when_the_dialogue_has_the_answer() {
    let home = home_where_said(&[("said", "Fix the retry loop")]);
    home.claude("printed", "/r").prompt("Go").bash("ls", "retry loop").write();
    let hits = search(&home, "loop retry");
    assert!(ids(&hits) == "said" && !hits.searched.contains(&Field::Output));
    assert_eq!(search(&home, "absent").searched, Field::ALL);

    let stop = |query| {
        with_snapshot(&home, options(&home), |snapshot| {
            snapshot.search_with(query, &Filter::default(), &SearchOptions::default(), &|_| {
                ControlFlow::Break(())
            })
        })
    };
    assert!(stop("retry").is_ok() && matches!(stop("absent"), Err(SearchError::Stopped)));
}

#[test]
fn a_secret_in_output_or_in_a_command_is_neither_found_shown_nor_stored() {
    let home = Home::new();
    let token = format!("ghp_{}", "a1".repeat(18));
    let coloured = format!("walnut {}\u{1b}[31m{}", &token[..9], &token[9..]);
    home.claude("aaaa", "/r")
        .prompt("Go")
        .bash(&format!("pecan {token}"), &coloured)
        .bash("env", &token)
        .write();
    assert_eq!(ids(&search(&home, &token)), "");
    assert_eq!(snippet(&search(&home, "walnut").sessions[0]), "[walnut] [masked]");
    assert_eq!(snippet(&search(&home, "pecan").sessions[0]), "[pecan] [masked]");
    for file in fs::read_dir(home.path().join("cache")).unwrap() {
        let bytes = String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned();
        assert!(!bytes.contains("a1a1a1") && !bytes.contains("walnut"));
    }
}

#[test]
fn output_is_found_deep_in_a_long_file_and_not_in_a_fork_that_inherited_it() {
    let home = Home::new();
    let filler = "and so on\n".repeat(30_000);
    let mut parent = home.claude("aaaa", "/r").prompt("Go");
    for number in 0..16 {
        parent = parent.bash("cat log", if number == 12 { "a walnut" } else { &filler });
    }
    let parent = parent.reply("Done");
    parent.write();
    parent.fork("bbbb", ForkStyle::Branch).prompt("More").bash("ls", "a pecan").write();
    assert_eq!([found(&home, "walnut"), found(&home, "pecan")], ["aaaa", "bbbb"]);
}

//! What is saved of a session's edits, so that `who` outlives its transcript.

use std::fs;

use serde_json::json;
use towpath_session_index::LineShare;
use towpath_testkit::{ForkStyle, Home};

use crate::commits::NOON;
use crate::lines::{LIMIT, RETRY, ask, story, writer};
use crate::{describe, list, options, who_in, with_snapshot};

#[test]
fn a_listing_saves_enough_to_outlive_the_transcripts_and_no_text() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    let session = writer(&home, "aaaa", &api, "secret_name.rs", RETRY).result(
        "t",
        "",
        json!({ "agentId": "a1" }),
    );
    let subagent =
        session.subagent("a1", "Limit it").create(api.path().join("b.rs"), LIMIT).write();
    session.write();
    list(&home);
    fs::remove_file(subagent).unwrap();
    let transcript = session.replace(api.path().join("c.rs"), "", "one_more_line();").write();
    api.save(&[("secret_name.rs", RETRY), ("b.rs", LIMIT), ("c.rs", "one_more_line();\n")]);
    let whole = Some(LineShare { written: 5, total: 5 });
    assert_eq!(ask(&home, api.path(), "HEAD").sessions[0].lines, whole);

    fs::remove_file(transcript).unwrap();
    fs::remove_dir_all(home.path().join("cache")).unwrap();
    assert_eq!(ask(&home, api.path(), "HEAD").sessions[0].lines, whole);
    assert_eq!(who_in(&home, api.path(), "b.rs"), "aaaa Modified");
    assert_eq!(describe(&home, "aaaa").evidence.lines_added, Some(5));
    let saved = fs::read_to_string(home.path().join("history/claude/edits/aaaa.json")).unwrap();
    assert!(
        !["backoff", "LIMIT", "secret_name"].iter().any(|word| saved.contains(word)),
        "{saved}"
    );
}

#[test]
fn the_first_read_of_a_large_store_leaves_edits_until_they_are_needed_or_expiring() {
    let home = Home::new();
    let api = story(&home);
    let old = writer(&home, "bbbb", &api, "b.rs", LIMIT).write();
    home.claude("large", "/r").prompt("Go").bash("make", &"x".repeat(17 << 20)).write();
    let is_saved = |id: &str| home.path().join(format!("history/claude/edits/{id}.json")).exists();
    fs::File::open(old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    list(&home);
    assert_eq!([is_saved("aaaa"), is_saved("bbbb")], [false, false]);
    with_snapshot(&home, options(&home), |snapshot| snapshot.save_expiring_histories());
    assert_eq!([is_saved("aaaa"), is_saved("bbbb")], [false, true]);
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Wrote");
    assert!(is_saved("aaaa"));
}

#[test]
fn saved_edits_that_are_damaged_are_reported_and_left() {
    let home = Home::new();
    let api = story(&home);
    let file = home.file("history/claude/edits/aaaa.json", "{");
    assert_eq!(list(&home).warnings.len(), 1);
    assert_eq!(
        (who_in(&home, api.path(), "HEAD").as_str(), fs::read_to_string(&file).unwrap().as_str()),
        ("aaaa Wrote", "{")
    );
    fs::remove_file(&file).unwrap();
    assert!(list(&home).warnings.is_empty() && file.exists());
}

#[test]
fn the_first_format_of_saved_edits_still_opens() {
    let home = Home::new();
    home.file("history/claude/aaaa.json", include_str!("history-v2.json"));
    home.file("history/claude/edits/aaaa.json", include_str!("edits-v1.json"));
    let api = home.repository("api").at(NOON);
    api.save(&[("src/a.rs", RETRY)]);
    let found = ask(&home, api.path(), "HEAD");
    assert_eq!(
        (found.sessions[0].lines, found.warnings),
        (Some(LineShare { written: 3, total: 3 }), vec![])
    );
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Created");
}

#[test]
fn a_fork_does_not_take_its_parent_s_lines_when_the_parent_expires() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    let parent = writer(&home, "aaaa", &api, "a.rs", RETRY);
    let transcript = parent.write();
    parent.fork("bbbb", ForkStyle::Unmarked).prompt("More").reply("Done").write();
    api.save(&[("a.rs", RETRY)]);
    list(&home);
    fs::remove_file(transcript).unwrap();
    assert_eq!(who_in(&home, api.path(), "HEAD"), "aaaa Wrote");
}

#[test]
fn edits_outlive_a_transcript_that_is_begun_again() {
    let home = Home::new();
    let api = story(&home);
    list(&home);
    let again = home.claude("aaaa", api.path()).at("2026-03-02T13:00:00Z").prompt("More");
    let transcript = again.create(api.path().join("b.rs"), LIMIT).write();
    api.at("2026-03-02T14:00:00Z").save(&[("b.rs", LIMIT)]);
    let writers =
        || ["HEAD~1", "HEAD"].map(|commit| who_in(&home, &home.path().join("api"), commit));
    list(&home);
    assert_eq!(writers(), ["aaaa Wrote"; 2]);
    fs::remove_file(transcript).unwrap();
    assert_eq!(writers(), ["aaaa Wrote"; 2]);
}

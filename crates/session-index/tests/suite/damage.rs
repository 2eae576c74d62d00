use serde_json::json;
use towpath_session_model::WarningKind;
use towpath_testkit::{Home, append};

use crate::{ids, list, session};

#[test]
fn a_damaged_file_is_listed_and_named_once() {
    let home = Home::new();
    let sample = |id| home.claude(id, "/r").prompt("First").reply("Ok").prompt("Last").transcript;
    let torn = sample("torn");
    home.file(
        &torn.path,
        torn.text().replacen('\n', "\n{\"type\":\"user\",\"mess\n\0\0\0", 1) + "{\"type\":",
    );
    let zeroed = home.file(&sample("zeroed").path, [0; 4096]);
    sample("clean").write();

    let listing = list(&home);
    assert_eq!(ids(&listing), ["clean", "torn", "zeroed"]);
    assert_eq!(listing.sessions[1].last_prompt.as_deref(), Some("Last"));
    assert_eq!(
        listing.warnings.iter().map(|warning| &warning.path).collect::<Vec<_>>(),
        [&torn.path, &zeroed]
    );
    assert_eq!(list(&home).warnings, listing.warnings);
}

#[test]
fn what_is_not_a_readable_file_only_warns() {
    let home = Home::new();
    let file = home.claude("good", "/r").prompt("Hello").write();
    home.folder(file.with_file_name("folder.jsonl"));
    std::os::unix::fs::symlink("nowhere", file.with_file_name("dangling.jsonl")).unwrap();
    let listing = list(&home);
    assert_eq!(ids(&listing), ["good"]);
    assert_eq!(
        listing.warnings.iter().map(|warning| warning.kind).collect::<Vec<_>>(),
        [WarningKind::Unreadable; 2]
    );
}

#[test]
fn a_late_huge_or_ill_encoded_first_prompt_is_found() {
    let home = Home::new();
    let mut late = home.claude("aaaa", "/r").record(json!({ "type": "attachment", "cwd": null }));
    for _ in 0..500 {
        late = late.bookkeeping(json!({ "type": "mode" }));
    }
    late.prompt(&"long ".repeat(90_000)).write();
    let found = session(&home, "aaaa");
    assert_eq!(
        (found.first_prompt.unwrap().chars().count(), found.launch_cwd),
        (401, Some("/r".into()))
    );

    append(
        &home.claude("bbbb", "/r").write(),
        br#"{"type":"user","message":{"content":"half \ud83d emoji"}}"#,
    );
    assert_eq!(session(&home, "bbbb").title.as_deref(), Some("half \u{FFFD} emoji"));
    assert_eq!(list(&home).warnings, []);
}

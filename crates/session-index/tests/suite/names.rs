//! A session's names, and finding it by them.

use towpath_session_index::LookupError;
use towpath_session_model::TitleSource;
use towpath_testkit::Home;

use crate::{options, session, with_snapshot};

fn found(home: &Home, name: &str) -> Vec<String> {
    let sessions = match with_snapshot(home, options(home), |snapshot| snapshot.session(name)) {
        Ok(session) => vec![session],
        Err(LookupError::Ambiguous { candidates, .. }) => candidates,
        Err(LookupError::NotFound { .. }) => Vec::new(),
    };
    let mut ids = Vec::from_iter(sessions.iter().map(|session| session.id.to_string()));
    ids.sort();
    ids
}

#[test]
fn a_name_is_an_id_and_never_silently_another_session_s() {
    let home = Home::new();
    home.claude("aaaa", "/r").prompt("Go").ai_title("Old").rename("Flag work").write();
    home.claude("bbbb", "/r").prompt("Go").ai_title("flag work").write();
    home.codex("cccc", "/r").prompt("Go").named("add").write();
    home.codex("add1", "/r").prompt("Go").named("limits").write();
    assert_eq!(found(&home, "flag WORK"), ["aaaa"]);
    assert_eq!(found(&home, "limits"), ["add1"]);
    assert_eq!(found(&home, "add"), ["add1", "cccc"]);
    assert!(["Old", "Go", "Flag", ""].iter().all(|name| found(&home, name).is_empty()));
}

#[test]
fn a_title_file_names_a_session_whose_transcript_does_not() {
    let home = Home::new();
    let start = home.claude("aaaa", "/r").prompt("Go").ai_title("By the model");
    home.file(
        start.write().with_extension("").join("custom-title.json"),
        "{\n  \"customTitle\": \"Mine\"\n}\n",
    );
    let named = session(&home, "aaaa");
    assert_eq!(
        (named.title.as_deref(), named.title_source),
        (Some("Mine"), Some(TitleSource::User))
    );
    assert_eq!(found(&home, "mine"), ["aaaa"]);
    start.rename("Renamed").write();
    assert_eq!(session(&home, "aaaa").title.as_deref(), Some("Renamed"));
}

#[test]
fn a_name_from_start_holds_anywhere_unless_two_projects_have_it() {
    let home = Home::new();
    home.claude("aaaa", "/src/api.towpath/worktrees/fix-retry").prompt("Go").write();
    home.claude("bbbb", "/src/api/.claude/worktrees/fix-retry").prompt("Go").write();
    assert_eq!(found(&home, "fix/retry"), ["aaaa"]);
    home.codex("cccc", "/src/web.towpath/worktrees/fix-retry").prompt("Go").write();
    assert_eq!(found(&home, "fix-retry"), ["aaaa", "cccc"]);
}

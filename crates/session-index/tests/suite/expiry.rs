use std::fs::File;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use towpath_session_model::Timestamp;
use towpath_testkit::{Home, START};

use crate::list;

fn written_days_ago(file: &Path, days: u64) {
    let now = Duration::from_millis(START.parse::<Timestamp>().unwrap().unix_millis() as u64);
    File::open(file)
        .unwrap()
        .set_modified(UNIX_EPOCH + now - Duration::from_secs(days * 86_400))
        .unwrap();
}

#[test]
fn a_transcript_expires_by_its_files_time_and_the_users_setting() {
    let home = Home::new();
    for days in [4, 22, 23, 40] {
        written_days_ago(&home.claude(&format!("d{days}"), "/r").prompt("Go").write(), days);
    }
    written_days_ago(&home.codex("cccc", "/r").prompt("Go").write(), 400);
    for (settings, expected, warnings) in [
        ("", "d23 d40", 0),
        ("\u{FEFF}{\r\n\"cleanupPeriodDays\": 10\r\n}\r\n", "d22 d23 d4 d40", 0),
        (r#"{"cleanupPeriodDays": 99999999999999999}"#, "", 0),
        (r#"{"cleanupPeriodDays": "never"}"#, "d23 d40", 1),
        (r#"{"cleanupPeriodDays": 365,"#, "d23 d40", 1),
    ] {
        home.file(".claude/settings.json", settings);
        let listing = list(&home);
        let expiring = listing.sessions.iter().filter(|session| session.expiring);
        let ids: Vec<_> = expiring.map(|session| session.id.as_str()).collect();
        assert_eq!(
            (ids.join(" ").as_str(), listing.warnings.len()),
            (expected, warnings),
            "{settings}"
        );
    }
}

#[test]
fn managed_settings_win_a_project_can_only_shorten_and_the_desktop_app_has_its_own() {
    let days = |days: u32| format!(r#"{{"cleanupPeriodDays": {days}}}"#);
    let desktop = |days: u32| format!(r#"{{"desktopSessionCleanupPeriodDays": {days}}}"#);
    for (files, expected) in [
        (vec![], "d40"),
        (
            vec![(".claude/remote-settings.json", days(7)), (".claude/settings.json", days(90))],
            "d10 d40",
        ),
        (
            vec![
                (".claude/remote-settings.json", days(90)),
                ("api/.claude/settings.json", days(7)),
            ],
            "",
        ),
        (vec![("api/.claude/settings.json", days(7))], "d10 d40"),
        (
            vec![
                ("api/.claude/settings.json", days(7)),
                ("api/.claude/settings.local.json", days(90)),
            ],
            "d40",
        ),
        (vec![(".claude/settings.json", desktop(5))], "d40 desktop40"),
        (vec![(".claude/settings.json", desktop(60))], "d40"),
    ] {
        let home = Home::new();
        written_days_ago(&home.claude("d10", "/r").prompt("Go").write(), 10);
        written_days_ago(&home.claude("d40", home.folder("api")).prompt("Go").write(), 40);
        for days in [10, 40] {
            let begun = home
                .claude(&format!("desktop{days}"), "/r")
                .with("entrypoint", "claude-desktop")
                .prompt("Go");
            written_days_ago(&begun.with("entrypoint", "cli").prompt("Go on").write(), days);
        }
        files.iter().for_each(|(file, text)| _ = home.file(file, text));
        let expiring = list(&home).sessions.into_iter().filter(|session| session.expiring);
        let mut ids = Vec::from_iter(expiring.map(|session| session.id.to_string()));
        ids.sort();
        assert_eq!(ids.join(" "), expected, "{files:?}");
    }
}

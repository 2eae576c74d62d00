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

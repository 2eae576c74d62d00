//! Listing many sessions that are in one database.

use std::cell::Cell;
use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;
use towpath_testkit::{Home, OpenCodeDatabase};

use crate::bench::measure;
use crate::workspace::Binary;

const SESSIONS: usize = 2000;
const TURNS: usize = 5;
const LIST: &[&str] = &["sessions", "--all", "--json"];

pub(crate) fn run(binary: &Binary) -> Result<()> {
    let home = Home::new();
    let database = OpenCodeDatabase::of(&home);
    let output = "test retry::gives_up_after_three_tries ... ok\n".repeat(80);
    for number in 0..SESSIONS {
        let cwd = home.folder(format!("src/{}", number % 20));
        let mut session = home.session("opencode", &format!("ses_{number:04}"), cwd);
        for turn in 0..TURNS {
            session = session
                .prompt(&format!("Make step {turn} of task {number} retry"))
                .create("src/retry.rs", &output[..800])
                .shell("cargo test", &output, 0)
                .reply("It retries three times now, and the tests pass.");
        }
        database.write(&session);
    }
    database.run("PRAGMA wal_checkpoint(TRUNCATE)");
    println!("({SESSIONS} sessions in {} MB)", database.path.metadata()?.len() / 1_000_000);

    println!("| Work | Median | Range | Peak memory |\n|---|---|---|---|");
    let forget = || drop(fs::remove_dir_all(home.path().join("towpath")));
    measure("First list", 3, binary.command(&home, LIST), &forget)?;
    // Each run saves some more histories.
    for _ in 0..60 {
        binary.list(&home)?;
    }
    let changes = Cell::new(0);
    let change = || {
        let number = changes.replace(changes.get() + 1);
        let message =
            json!({ "role": "user", "time": { "created": 1_780_000_000_000_i64 + number } });
        let part = json!({ "type": "text", "text": "Once more" });
        // The client also writes to rows that it has added before.
        database.run("UPDATE message SET data = data || ' ' WHERE id = 'ses_0007-00001'");
        database.add("ses_0007", &format!("new-{number}"), &message, &[part]);
    };
    measure("Later list, after one session changed", 31, binary.command(&home, LIST), &change)?;
    measure("The same as a table", 31, binary.command(&home, &["sessions"]), &change)?;
    let search = || binary.command(&home, &["search", "step"]);
    search().output()?;
    measure("Later search, after one session changed", 31, search(), &change)?;
    let listed = binary.list(&home)?.sessions;
    ensure!(listed.len() == SESSIONS && listed[0].id == "ses_0007", "the change was not seen");
    Ok(())
}

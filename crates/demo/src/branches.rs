//! Work in progress: worktrees that are ready, that collide, and that have fallen behind.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use towpath::merge::Unattended;
use towpath::{Error, Target, Towpath};
use towpath_testkit::{Home, TestRepository};

use crate::{Clock, FEATURED_REPOSITORY};

const CHECK: &str = ".towpath/hooks/session-integrate.d/10-tests";
const CHECK_SCRIPT: &str = "#!/bin/sh\necho 'test result: ok. 214 passed'\n";

pub(crate) fn build(home: &Home, towpath: &Towpath, clock: Clock) -> Result<(), Error> {
    let api = TestRepository::at_path(&home.path().join(FEATURED_REPOSITORY));
    api.write(CHECK, CHECK_SCRIPT);
    fs::set_permissions(api.path().join(CHECK), Permissions::from_mode(0o755))
        .map_err(Error::Scratch)?;
    api.at(clock.ago(46))
        .save(&[("Cargo.toml", "hyper = \"1.4\"\n"), ("src/limit.rs", "pub struct Bucket;\n")]);
    let [limits, timeouts, upgrade] =
        [("limits", "feat/key-limits"), ("timeouts", "fix/timeouts"), ("hyper", "chore/hyper")]
            .map(|(folder, branch)| {
                api.at(clock.ago(45))
                    .worktree(&home.path().join(format!("src/api-{folder}")), branch)
            });
    hyper_upgrade(home, &upgrade, clock);
    api.at(clock.ago(35)).commit("Cargo.toml", "Add tracing");
    key_limits(home, &limits, clock);
    request_timeouts(home, &timeouts, clock);

    let towpath = towpath.in_folder(api.path());
    for branch in ["fix/retries", "feat/key-limits"] {
        towpath.verify(&Target::named(branch), None, &Unattended)?;
    }
    limits
        .write("migrations/0012_key_limits.sql", "ALTER TABLE api_keys ADD per_minute INTEGER;\n");
    towpath.add_to_land_order(&["fix/retries", "feat/key-limits"].map(Target::named)).map(drop)
}

/// A session that is at a permission prompt.
fn hyper_upgrade(home: &Home, worktree: &TestRepository, clock: Clock) {
    const ID: &str = "b7d2406c-8f1e-4c35-a9d0-51e3c68a72f4";
    let committed = worktree.at(clock.ago(40)).commit("Cargo.toml", "Upgrade hyper to 1.6");
    home.claude(ID, worktree.path())
        .at(clock.ago(42))
        .prompt("Upgrade hyper, and fix what breaks")
        .ai_title("Upgrade hyper")
        .edit(worktree.path().join("Cargo.toml"))
        .at(clock.ago(40))
        .bash("git commit -am 'Upgrade hyper to 1.6'", &committed)
        .at(clock.ago(5))
        .reply("It builds. Two crates still pin the old version, so I will update them too.")
        .call("toolu_update", "Bash", json!({ "command": "cargo update reqwest axum" }))
        .write();
    home.claude_client(ID, "waiting");
}

/// A session that left a file uncommitted.
fn key_limits(home: &Home, worktree: &TestRepository, clock: Clock) {
    let committed =
        worktree.at(clock.ago(15)).commit("src/limit.rs", "Give each API key its own limit");
    home.claude("5c08e1f7-93ad-4b62-8e14-7fa2d0c6b935", worktree.path())
        .at(clock.ago(30))
        .prompt("PAY-150: let us set a rate limit for each API key")
        .ai_title("Rate limits for each API key")
        .edit(worktree.path().join("src/limit.rs"))
        .at(clock.ago(15))
        .bash("git commit -am 'Give each API key its own limit'", &committed)
        .reply("The limiter reads each key's own limit. I left the migration for you to check.")
        .write();
}

/// A session whose branch collides with that of the retries.
fn request_timeouts(home: &Home, worktree: &TestRepository, clock: Clock) {
    let committed =
        worktree.at(clock.ago(28)).commit("src/client.rs", "Time out requests after ten seconds");
    home.codex("019caeb4-51c9-7d13-a6e2-90b4c7f1d838", worktree.path())
        .at(clock.ago(38))
        .meta(json!({ "git": { "branch": "fix/timeouts" } }))
        .named("Time out slow receivers")
        .prompt("One slow receiver holds a worker for minutes. Add a timeout.")
        .edit("src/client.rs")
        .at(clock.ago(28))
        .shell("git commit -am 'Time out requests after ten seconds'", &committed)
        .reply("A request now gives up after ten seconds, and counts as a failed attempt.")
        .write();
}

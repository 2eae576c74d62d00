//! Many harnesses in one list, and several stores of one.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use insta::assert_snapshot;
use serde_json::json;
use towpath_testkit::{Home, OpenCodeDatabase};

use crate::World;

const OTHERS: [&str; 5] = ["opencode", "gemini", "pi", "copilot", "kiro"];

fn program(world: &World, name: &str, script: &str) {
    let file = world.home.file(format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn each_harness_proves_its_commits_and_its_lines_and_not_those_of_a_failed_command() {
    for harness in OTHERS {
        let world = World::empty();
        let api = world.home.repository("api");
        let code = "fn retry_three_times(attempt: u32) -> bool { attempt < 3 }\n";
        api.at("2026-03-02T09:10:00Z").save(&[("retry.rs", code)]);
        let web = world.home.repository("web");
        let sha = api.git(&["rev-parse", "--short", "HEAD~"]);
        (world.home.session(harness, "e721", api.path()).prompt("Make it retry"))
            .create("retry.rs", code)
            .shell("git commit -am Retry", &format!("[main {sha}] Retry"), 0)
            .shell("cd ../web && git status", "a quokka is in the way", 1)
            .reply("Done.")
            .write();

        let evidence = &world.json(&["show", "e721"])["evidence"];
        assert_eq!(evidence["files_modified"], json!([api.path().join("retry.rs")]), "{harness}");
        assert_eq!(evidence["commits"][0]["relation"], "created", "{harness}");
        assert!(
            !evidence["locations"].to_string().contains(web.path().to_str().unwrap()),
            "{harness}"
        );
        let writer = &world.json(&["who", "api/retry.rs:1"])["sessions"][0];
        assert_eq!([&writer["harness"], &writer["involvement"]], [harness, "wrote"]);
        assert_eq!(world.json(&["search", "quokka"])["sessions"][0]["harness"], harness);
    }
}

#[test]
fn a_store_that_cannot_be_read_is_one_warning_and_hides_no_other() {
    let world = World::empty();
    world.home.session("pi", "a111", "/r").prompt("Plant the pear").reply("Done.").write();
    world.home.file(".local/share/opencode/opencode.db", "not a database, ".repeat(99));
    for id in ["b222", "c333"] {
        world.home.file(format!(".kiro/sessions/cli/{id}.jsonl"), "{\"version\": \"v9\"}\n");
    }
    assert_snapshot!(world.run(&["sessions"]), @r"
    HARNESS ID   FOLDER    HUMAN ACTIVE STATE     TITLE
    pi      a111 /r (gone) 3d    3d     resumable Plant the pear
    kiro    b222 -         -     -      resumable -
    kiro    c333 -         -     -      resumable -
    warning: $HOME/.kiro/sessions/cli/b222.jsonl: it and 1 more have records in a shape that Towpath does not know, which were skipped
    warning: $HOME/.local/share/opencode/opencode.db: cannot be read: file is not a database
    ");
}

#[test]
fn what_a_client_cannot_be_asked_for_is_refused() {
    let world = World::empty();
    let api = world.home.repository("api");
    world.home.session("pi", "a111", api.path()).prompt("Go").write();
    world.home.session("copilot", "b222", api.path()).prompt("Go").write();
    world.home.session("opencode", "ses_c", api.path()).prompt("Go").write();
    let start = ["start", "--harness", "pi", "--commit-turns", "--print"];
    let refusals = [
        world.run(&["resume", "a111", "--cwd", ".", "--print"]),
        world.run(&["resume", "b222", "--fork", "--print"]),
        world.run(&["resume", "ses_c", "--fork", "--cwd", ".", "--print"]),
        world.describe(&world.command(&start).current_dir(api.path()).output().unwrap()),
    ];
    assert_snapshot!(refusals.join("\n"), @r"
    error: pi resumes session a111 only in its own folder
    hint: `towpath resume a111 --fork --cwd DIR` goes on in a copy of it there
    [exit 1]
    error: copilot cannot be started on a fork of a session
    hint: resume it without --fork, and fork it from inside the client
    [exit 1]
    error: opencode resumes session ses_c only in its own folder
    [exit 1]
    error: pi cannot be given a hook, so its work cannot be committed after each turn
    hint: start it with --no-commit-turns; `towpath merge` commits what it leaves
    [exit 1]
    ");
}

#[test]
fn a_kept_session_still_knows_its_folder_and_is_put_back_with_the_files_that_say_so() {
    for (harness, store) in
        [("gemini", ".gemini"), ("pi", ".pi"), ("copilot", ".copilot"), ("kiro", ".kiro")]
    {
        let world = World::empty();
        let api = world.home.folder("api");
        let session = world.home.session(harness, "e721", &api).prompt("Go").reply("Gone.");
        session.write();
        world.json(&["keep", "e721"]);
        session.prompt("Go on").write();
        let resume = world.run(&["resume", "e721", "--print"]);
        assert_eq!(world.json(&["sessions"])["warnings"], json!([]), "{harness}");

        fs::remove_dir_all(world.home.path().join(store)).unwrap();
        let kept = &world.json(&["show", "e721"])["session"];
        assert_eq!(
            [&kept["kept"], &kept["resume_cwd"]],
            [&json!("only_copy"), &json!(api)],
            "{harness}"
        );
        assert!(
            world.run(&["resume", "e721", "--print"]).starts_with(resume.lines().next().unwrap()),
            "{harness}"
        );
        fs::remove_dir_all(world.home.path().join("towpath/state/kept")).unwrap();
        let back = &world.json(&["show", "e721"])["session"];
        assert_eq!(
            [&back["last_prompt"], &back["resume_cwd"]],
            [&json!("Go on"), &json!(api)],
            "{harness}"
        );
    }
}

#[test]
fn a_copy_follows_a_client_that_cuts_turns_off_and_the_longer_one_is_set_aside() {
    let world = World::empty();
    let first = world.home.session("copilot", "e721", "/r").prompt("Go").reply("Gone.");
    first.clone().prompt("A mistake").write();
    world.json(&["keep", "e721"]);
    first.write();
    assert_eq!(world.json(&["show", "e721"])["session"]["kept"], "current");
    assert!(world.home.path().join("towpath/state/kept/copilot/e721/.before-edits").exists());
}

#[test]
fn kept_rows_go_back_through_the_clients_own_import() {
    let world = World::empty();
    let database = OpenCodeDatabase::of(&world.home);
    database.write(
        &world.home.session("opencode", "ses_a", world.home.folder("api")).prompt("Plant the pear"),
    );
    world.json(&["keep", "ses_a"]);
    database.delete("ses_a");

    program(&world, "opencode", "exit 3");
    assert_snapshot!(world.run(&["resume", "ses_a", "--print"]), @r"
    error: the kept copy of session ses_a cannot be put back: `opencode import` did not take it: it ended with exit status: 3
    hint: the copy is left as it is
    [exit 1]
    ");
    program(&world, "opencode", r#"/bin/cat "$2" > "$1.json""#);
    world.run(&["resume", "ses_a", "--print"]);
    let text = fs::read_to_string(world.home.path().join("api/import.json")).unwrap();
    let imported: serde_json::Value = serde_json::from_str(&text).unwrap();
    let part = json!({ "id": "ses_a-00001-000", "messageID": "ses_a-00001", "sessionID": "ses_a", "type": "text", "text": "Plant the pear" });
    assert_eq!(imported["messages"][0]["parts"], json!([part]));
    assert!(!text.contains(OpenCodeDatabase::TOKEN));

    fs::remove_dir_all(world.home.path().join("api")).unwrap();
    let moved = world.home.folder("moved");
    world.run(&["resume", "ses_a", "--cwd", "moved", "--print"]);
    assert!(
        fs::read_to_string(moved.join("import.json")).unwrap().contains(moved.to_str().unwrap())
    );

    fs::remove_file(moved.join("import.json")).unwrap();
    database.run("ALTER TABLE session RENAME COLUMN slug TO other");
    assert!(world.run(&["resume", "ses_a", "--print"]).contains("its layout is not one"));
    assert!(!moved.join("import.json").exists());
}

#[test]
fn a_kept_chat_is_not_put_back_among_those_of_another_folder() {
    let world = World::empty();
    let chat = world.home.session("gemini", "e721", world.home.folder("api")).prompt("Go").write();
    world.json(&["keep", "e721"]);
    fs::remove_file(&chat).unwrap();
    fs::write(chat.ancestors().nth(2).unwrap().join(".project_root"), "/other/api").unwrap();
    assert!(world.run(&["resume", "e721", "--print"]).contains("now names another folder"));
    assert!(!chat.exists());
}

#[test]
fn a_client_whose_database_cannot_be_read_guards_every_worktree() {
    let world = World::empty();
    let api = world.home.repository("api");
    api.worktree(&world.home.path().join("fix"), "fix").write("half", "Not committed");
    world.home.file(".local/share/opencode/opencode.db", "not a database, ".repeat(99));
    let client = world.home.folder("bin").join("opencode");
    symlink("/bin/sleep", &client).unwrap();
    let mut client =
        Command::new(client).arg("600").env("HOME", world.home.path()).spawn().unwrap();
    let merge = |arguments: &[&str]| {
        world.describe(&world.command(arguments).current_dir(api.path()).output().unwrap())
    };
    let said = [merge(&["merge", "fix"]), merge(&["merge", "fix", "--assume-stopped"])];
    client.kill().and_then(|()| client.wait()).unwrap();
    assert!(said[0].contains("whose sessions cannot be read"), "{}", said[0]);
    assert!(said[1].contains("Fast-forwarded"), "{}", said[1]);
}

#[test]
fn the_caches_are_written_anew_when_rows_lose_text_and_not_when_they_grow() {
    let world = World::empty();
    let database = OpenCodeDatabase::of(&world.home);
    let first =
        world.home.session("opencode", "ses_a", "/r").prompt("Plant the pear").reply("Planted.");
    let is_scrubbed_after = |change: &dyn Fn()| {
        // Writing a database anew raises the number in its header that counts changes of layout.
        let layout = || {
            fs::read(world.home.path().join("towpath/cache/sessions.db")).unwrap()[40..44].to_vec()
        };
        let before = layout();
        change();
        world.json(&["search", "pear"]);
        layout() != before
    };
    database.write(&first);
    world.json(&["search", "pear"]);
    assert!(!is_scrubbed_after(&|| {
        database.write(&first.clone().prompt("Tell nobody of the quokka"));
        database.run("UPDATE message SET data = data || ' '");
    }));
    assert!(is_scrubbed_after(&|| drop(database.write(&first.clone().prompt("Water it")))));
    for cache in ["sessions.db", "search.db"] {
        let bytes = fs::read(world.home.path().join("towpath/cache").join(cache)).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("quokka"), "{cache}");
    }
}

#[test]
fn a_client_that_does_not_say_what_it_has_guards_the_worktree_that_it_is_in() {
    let world = World::empty();
    let api = world.home.repository("api");
    let [fix, docs] = ["fix", "docs"].map(|name| api.worktree(&world.home.path().join(name), name));
    for (id, worktree) in [("a111", &fix), ("b222", &docs)] {
        worktree.write(id, "Not committed");
        world.home.session("gemini", id, worktree.path()).prompt("Go").reply("Gone.").write();
    }
    let client = world.home.folder("bin").join("gemini");
    symlink("/bin/sleep", &client).unwrap();
    let mut client = Command::new(client).arg("600").current_dir(fix.path()).spawn().unwrap();
    let merge =
        |arguments: &[&str]| world.command(arguments).current_dir(api.path()).output().unwrap();
    let states = ["a111", "b222"].map(|id| world.json(&["show", id])["session"]["state"].clone());
    let [refused, elsewhere] = [merge(&["merge", "fix"]), merge(&["merge", "docs"])];
    client.kill().and_then(|()| client.wait()).unwrap();

    assert_eq!(states, ["unknown", "resumable"]);
    assert!(world.describe(&refused).contains("--assume-stopped"), "{}", world.describe(&refused));
    assert!(!refused.status.success() && elsewhere.status.success());
    assert!(merge(&["merge", "fix"]).status.success());
}

/// A home with a second Claude Code store, which is the `.claude` of the home that is returned.
fn with_work_store(world: &World) -> Home {
    world
        .home
        .file("towpath/config.toml", "[harness.claude]\nstores = ['~/.claude', '~/work/.claude/']");
    Home::at(&world.home.folder("work"))
}

#[test]
fn each_session_is_listed_once_and_resumes_under_its_own_store_from_any_shell() {
    let world = World::empty();
    let work = with_work_store(&world);
    let api = world.home.folder("api");
    world.home.claude("a111", &api).prompt("Plant the pear").write();
    work.claude("b222", &api).prompt("Prune the pear").write();
    let run = |store: Option<&Path>, arguments: &[&str]| {
        let mut command = world.command(arguments);
        world.describe(
            &command.envs(store.map(|store| ("CLAUDE_CONFIG_DIR", store))).output().unwrap(),
        )
    };
    let mut shown = run(None, &["sessions"]);
    for store in [None, Some(&*work.path().join(".claude"))] {
        assert_eq!(run(store, &["search", "pear", "--json"]).matches("\"short_id\"").count(), 2);
        for id in ["a111", "b222"] {
            shown += run(store, &["resume", id, "--print"]).split_inclusive('\n').next().unwrap();
        }
    }
    assert_snapshot!(shown, @r"
    HARNESS       ID   FOLDER BRANCH HUMAN ACTIVE STATE     TITLE
    claude        a111 ~/api  main   3d    3d     resumable Plant the pear
    claude (work) b222 ~/api  main   3d    3d     resumable Prune the pear
    hint: `towpath restore` offers 2 sessions that may have been lost
    cd $HOME/api && claude --resume a111
    cd $HOME/api && CLAUDE_CONFIG_DIR=$HOME/work/.claude claude --resume b222
    cd $HOME/api && env -u CLAUDE_CONFIG_DIR claude --resume a111
    cd $HOME/api && CLAUDE_CONFIG_DIR=$HOME/work/.claude claude --resume b222
    ");

    work.claude_client("b222", "busy");
    assert_eq!(world.listed(&["--running"]), ["b222"]);
}

#[test]
fn a_session_that_is_in_two_stores_is_one_and_belongs_where_it_went_on() {
    let world = World::empty();
    let work = with_work_store(&world);
    world.home.claude("e721", "/r").prompt("Plant the pear").write();
    work.claude("e721", "/r").prompt("Plant the pear").reply("Done.").prompt("Water it").write();
    assert_eq!(world.listed(&[]), ["e721"]);
    assert_eq!(
        world.json(&["show", "e721"])["session"]["store"],
        json!(work.path().join(".claude"))
    );
    assert_eq!(world.run(&["show", "e721", "--transcript"]).matches("Water it").count(), 1);
    world.json(&["keep", "e721"]);
    assert_eq!(world.json(&["show", "e721"])["session"]["kept"], "current");
}

#[test]
fn stores_that_share_their_transcripts_are_each_asked_what_is_running() {
    let world = World::empty();
    let work = with_work_store(&world);
    let file = world.home.claude("e721", "/r").prompt("Plant the pear").write();
    symlink(world.home.path().join(".claude/projects"), work.folder(".claude").join("projects"))
        .unwrap();
    work.claude_client("e721", "idle");
    let session = &world.json(&["sessions"])["sessions"][0];
    assert_eq!([&session["state"], &session["transcripts"]], [&json!("running"), &json!([file])]);
}

#[test]
fn a_store_that_is_missing_or_relative_is_named() {
    let world = World::empty();
    world.home.claude("e721", "/r").prompt("Plant the pear").write();
    world.home.file("towpath/config.toml", "[harness.codex]\nstores = ['~/gone']");
    let mut missing = world.run(&["sessions"]);
    world.home.folder("work/.gemini");
    world.home.file("towpath/config.toml", "[harness.gemini]\nstores = ['~/work/.gemini']");
    missing += world.run(&["sessions"]).split_inclusive('\n').next_back().unwrap();
    world.home.file("towpath/config.toml", "[harness.codex]\nstores = ['work']");
    assert_snapshot!(missing + &world.run(&["sessions"]), @r#"
    HARNESS ID   FOLDER    BRANCH HUMAN ACTIVE STATE     TITLE
    claude  e721 /r (gone) main   3d    3d     resumable Plant the pear
    hint: `towpath restore` offers 1 session that may have been lost
    warning: $HOME/gone: this store of Codex is not a folder, so its sessions are not shown
    warning: $HOME/work/.gemini: no store of Gemini CLI is here; give what you would set GEMINI_CLI_HOME to
    error: $HOME/towpath/config.toml: line 2: "work" must begin with `/` or `~/`
    hint: correct the file, or move it away to use the defaults
    [exit 1]
    "#);
}

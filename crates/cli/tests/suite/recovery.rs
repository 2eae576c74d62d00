//! A session comes back as it was: its arguments, its folder, its parent and its history.

use std::fs::{self, File};
use std::time::UNIX_EPOCH;

use insta::assert_snapshot;
use serde_json::json;
use towpath_testkit::ForkStyle;

use crate::World;
use crate::interrupted::project;

impl World {
    fn finished(&self, id: &str, folder: &str) -> std::path::PathBuf {
        self.home.claude(id, self.home.folder(folder)).prompt("Go").reply("Done").write()
    }

    fn lines_with(&self, arguments: &[&str], word: &str) -> String {
        let said = self.run(arguments);
        Vec::from_iter(said.lines().filter(|line| line.contains(word))).join("\n")
    }
}

#[test]
fn what_start_gave_is_given_again_and_wider_permissions_only_with_consent() {
    let project = project();
    let world = &project.world;
    world.home.file("towpath/config.toml", "[harness.claude]\narguments = ['--effort', 'low']");
    let given = [
        "--disallowedTools",
        "Bash(rm:*)",
        "--add-dir",
        "../../../api",
        "--dangerously-skip-permissions",
        "--beta-x",
    ];
    project.run(
        &[&["start", "s", "A prompt", "--print", "--harness", "claude", "--"], &given[..]].concat(),
    );
    world.finished("aaaa", "api.towpath/worktrees/s");
    world.finished("bbbb", "api");
    let resume = |more: &[&str]| world.run(&[&["resume", "aaaa", "--print"], more].concat());
    let said = [
        resume(&[]),
        resume(&["--replay-permissions", "--", "--beta-x"]),
        resume(&["--no-replay"]),
    ];
    assert_snapshot!(said.concat(), @r"
    cd $HOME/api.towpath/worktrees/s && claude --resume aaaa --effort low --disallowedTools 'Bash(rm:*)' --add-dir ../../../api
    hint: session aaaa also had --dangerously-skip-permissions, which widens its permissions; --replay-permissions gives that again
    warning: session aaaa also had --beta-x, which is not recorded; `towpath resume aaaa -- ARGUMENTS` gives it
    cd $HOME/api.towpath/worktrees/s && claude --resume aaaa --effort low --disallowedTools 'Bash(rm:*)' --add-dir ../../../api --dangerously-skip-permissions --beta-x
    cd $HOME/api.towpath/worktrees/s && claude --resume aaaa --effort low
    ");
    assert!(
        resume(&["--cwd", "."]).contains("--add-dir $HOME/api.towpath/worktrees/s/../../../api")
    );
    assert_snapshot!(world.lines_with(&["show", "aaaa"], " --") + "\n" + &world.lines_with(&["show", "bbbb"], "Arguments"), @r"
    Arguments    --effort low --disallowedTools 'Bash(rm:*)' --add-dir ../../../api --dangerously-skip-permissions (as started in its folder)
                 given again only on a yes: --dangerously-skip-permissions
                 not recorded: --beta-x
    Arguments    unknown: Towpath neither started it nor saw it running
    ");

    world.home.file("towpath/config.toml", "[resume]\nreplay_permissions = true\n[harness.cloud]");
    assert!(
        resume(&[]).contains("api --dangerously-skip-permissions\n")
            && resume(&[]).contains("`harness.cloud`")
    );
}

#[test]
fn commits_for_each_turn_go_on_after_a_resume_in_the_same_worktree_only() {
    let project = project();
    project.run(&["start", "s", "--print", "--harness", "claude", "--commit-turns"]);
    project.world.finished("aaaa", "api.towpath/worktrees/s");
    let resume = project.world.json(&["resume", "aaaa"]);
    assert!(resume["argv"][4].as_str().unwrap().contains("on-event turn --commit"), "{resume}");
    assert!(resume["env"]["TOWPATH_STARTED_IN"].as_str().unwrap().ends_with("worktrees/s"));
    assert_eq!(
        project.world.json(&["resume", "aaaa", "--cwd", "api"])["argv"],
        json!(["claude", "--resume", "aaaa"])
    );
    assert!(
        project
            .world
            .run(&["resume", "aaaa", "--print", "--", "--settings", "{}"])
            .contains("would replace the hooks")
    );
}

#[test]
fn a_moved_folder_is_remembered_and_offered_for_the_others_from_there() {
    let world = World::empty();
    world.finished("aaaa", "old/src");
    world.finished("bbbb", "old/docs");
    world.finished("cccc", "still");
    fs::rename(world.home.path().join("old"), world.home.path().join("new")).unwrap();
    world.run(&["resume", "aaaa", "--print", "--cwd", "new/src"]);
    world.run(&["resume", "cccc", "--print", "--cwd", "new"]);
    let said = ["aaaa", "bbbb", "cccc"].map(|id| world.run(&["resume", id, "--print"]));
    assert_snapshot!(said.join("\n") + &world.run(&["sessions"]), @r"
    cd $HOME/new/src && claude --resume aaaa

    error: the folder of session bbbb is gone: $HOME/old/docs
    hint: choose a folder with `towpath resume bbbb --cwd DIR`
    hint: another session from there has moved; `towpath resume bbbb --cwd $HOME/new/docs` follows it
    [exit 1]
    cd $HOME/still && claude --resume cccc
    HARNESS ID   FOLDER            BRANCH HUMAN ACTIVE STATE     TITLE
    claude  aaaa ~/new/src         main   3d    3d     resumable Go
    claude  bbbb ~/old/docs (gone) main   3d    3d     resumable Go
    claude  cccc ~/still           main   3d    3d     resumable Go
    ");
}

#[test]
fn a_codex_fork_is_kept_and_put_back_with_its_parent() {
    let world = World::empty();
    let folder = world.home.path();
    let parent = world.home.codex("aaaa", folder).prompt("Go").reply("Done").write();
    let fork = world
        .home
        .codex("bbbb", folder)
        .meta(json!({ "forked_from_id": "aaaa" }))
        .prompt("On")
        .reply("Done")
        .write();
    assert!(world.run(&["keep", "bbbb"]).contains("Kept aaaa, the parent of bbbb"));
    assert!(
        world
            .run(&["keep", "--forget", "aaaa"])
            .contains("the kept fork bbbb cannot be resumed without it")
    );
    fs::remove_dir_all(folder.join(".codex/sessions")).unwrap();
    assert_eq!(world.json(&["resume", "bbbb"])["put_back"], json!([parent, fork]));
    assert!(!world.run(&["keep", "--forget", "aaaa", "bbbb"]).contains("error"));
}

#[test]
fn any_command_refreshes_a_copy_and_saves_the_history_of_all_that_is_expiring() {
    let world = World::empty();
    let repository = world.home.repository("api");
    world.home.file("managed/managed-settings.json", r#"{"cleanupPeriodDays": 90}"#);
    let session = |id: &str| {
        world.home.claude(id, repository.path()).prompt("Go").bash("make", "").reply("Done")
    };
    for number in 0..60 {
        File::open(session(&format!("s{number:03}")).write())
            .unwrap()
            .set_modified(UNIX_EPOCH)
            .unwrap();
    }
    session("aaaa").write();
    world.run(&["keep", "aaaa"]);
    session("aaaa").prompt("Later").reply("Done").write();
    assert_eq!(world.json(&["show", "s000"])["session"]["expires_at"], "1970-04-01T00:00:00.000Z");
    fs::remove_dir_all(world.home.path().join(".claude/projects")).unwrap();
    assert_eq!(world.json(&["show", "aaaa"])["session"]["last_prompt"], "Later");
    assert_eq!(world.json(&["sessions", "--all"])["sessions"].as_array().unwrap().len(), 61);
}

#[test]
fn the_listing_says_when_there_is_something_to_restore_and_a_guess_is_labelled() {
    let world = World::empty();
    world.home.claude("aaaa", world.home.path()).at("2026-03-05T11:00:00Z").prompt("Go").write();
    assert_snapshot!(world.lines_with(&["sessions"], "hint") + "\n" + &world.run(&["restore", "--print"]), @r"
    hint: `towpath restore` offers 1 session that may have been lost
    # aaaa in tmux session towpath, less certain: it stopped in the middle of a turn (1h): Go
    cd $HOME && claude --resume aaaa
    hint: the launch arguments of aaaa are unknown, so none is given again
    ");
    world.run(&["restore", "--dismiss"]);
    assert_eq!(world.json(&["sessions"])["restorable"], 0);
}

#[test]
fn stored_moves_are_read() {
    let world = World::empty();
    for id in ["aaaa", "bbbb"] {
        world.home.claude(id, "/r").prompt("Go").write();
    }
    world.home.file("towpath/state/desk/moves.json", include_str!("moves-v1.json"));
    assert_eq!(world.json(&["resume", "aaaa"])["cwd"], "/usr");
    assert_eq!(world.json(&["show", "bbbb"])["session"]["moved_to"], "/usr");
}

#[test]
fn what_a_kept_fork_inherited_can_still_be_read_once_the_harness_has_deleted_both() {
    let world = World::empty();
    let parent =
        world.home.claude("aaaa", world.home.path()).prompt("Plant a quince").reply("Done");
    parent.write();
    parent.fork("bbbb", ForkStyle::Branch).prompt("Water it").reply("Done").write();
    assert!(world.run(&["keep", "bbbb"]).contains("Kept aaaa, the parent of bbbb"));
    fs::remove_dir_all(world.home.path().join(".claude/projects")).unwrap();
    assert_eq!(world.json(&["search", "quince"])["sessions"][0]["id"], "aaaa");
    assert!(!world.run(&["keep", "--forget", "aaaa"]).contains("error"));
}

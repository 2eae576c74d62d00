//! `keep`, and `restore` where there is no tmux.

use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use insta::assert_snapshot;
use serde_json::json;

use crate::World;

/// 2026-02-06, which is 27 days before the tests' clock.
const LONG_AGO: Duration = Duration::from_secs(1_770_379_200);

#[test]
fn an_expiring_session_is_flagged_kept_and_put_back() {
    let world = World::empty();
    let transcript =
        world.home.claude("aaaa", world.home.folder("api")).prompt("Plant a pear").write();
    world.home.claude("bbbb", "/r").prompt("Recent").write();
    File::open(&transcript).unwrap().set_modified(UNIX_EPOCH + LONG_AGO).unwrap();
    let bytes = fs::read(&transcript).unwrap();
    assert!(
        world
            .run(&["show", "aaaa"])
            .contains("Expires      2026-03-08 12:00 UTC; `towpath keep aaaa`")
    );
    let mut steps = vec![
        world.run(&["ls"]),
        world.run(&["keep", "--expiring"]),
        world.run(&["keep", "--expiring"]),
    ];

    fs::remove_file(&transcript).unwrap();
    fs::remove_dir_all(world.home.path().join("towpath/cache")).unwrap();
    steps.extend([world.run(&["search", "pear"]), world.run(&["resume", "aaaa", "--print"])]);
    assert_eq!(fs::read(&transcript).unwrap(), bytes);
    steps.extend([
        world.run(&["keep", "aaaa", "typo", "--forget"]),
        world.run(&["keep", "bbbb", "aaaa", "--forget"]),
    ]);
    assert_snapshot!(steps.join("\n"), @r#"
    HARNESS ID   FOLDER    BRANCH HUMAN ACTIVE STATE     TITLE
    claude  aaaa ~/api     main   3d    3d     expiring  Plant a pear
    claude  bbbb /r (gone) main   3d    3d     resumable Recent
    hint: `towpath restore` offers 2 sessions that may have been lost
    hint: 1 session will be deleted within a week; `towpath keep --expiring` keeps a copy

    Kept aaaa (1 file, 1 kB stored as 1 kB): Plant a pear

    Nothing that is not kept expires within a week.

    HARNESS ID   FOLDER BRANCH ACTIVE STATE TITLE
    claude  aaaa ~/api  main   3d     kept  Plant a pear
      you: Plant a [pear]
    hint: tool output and edits were not read; --in output,edit searches them

    cd $HOME/api && claude --resume aaaa
    hint: put back 1 file from the kept copy

    error: no session matches "typo"
    hint: `towpath sessions --all` lists every id
    [exit 1]
    Forgot aaaa: Plant a pear
    error: session bbbb: it is not kept
    [exit 1]
    "#);
    assert_eq!(world.json(&["keep", "bbbb"])["sessions"][0]["outcome"], "kept");
}

#[test]
fn without_tmux_restore_prints_the_commands() {
    let world = World::empty();
    assert_eq!(world.run(&["restore"]), "Nothing to restore.\n");
    for (pid, id, folder) in
        [(1, "aaaa", world.home.folder("it's #1")), (2, "bbbb", "/gone".into())]
    {
        world.home.claude(id, folder).prompt("Hello\nrm -rf ~").write();
        let record = json!({ "pid": 5_000_000 + pid, "sessionId": id, "tmux": "work:@1.%2" });
        world.home.file(format!(".claude/sessions/{pid}.json"), record.to_string());
    }
    assert_snapshot!(world.run(&["restore", "--yes"]), @r"
    # aaaa in tmux session work, its client never closed it (now): Hello rm -rf ~
    cd '$HOME/it'\''s #1' && claude --resume aaaa
    # bbbb in tmux session work, its client never closed it (now): Hello rm -rf ~
    hint: the launch arguments of aaaa are unknown, so none is given again
    warning: the folder of session bbbb is gone: /gone
    hint: tmux is not on the PATH, so run each of these in a terminal of its own
    ");
    assert_eq!(world.run(&["restore", "bbbb", "--dismiss"]), "Dismissed 1 session.\n");
    let plan = world.json(&["restore"]);
    assert_eq!(
        (plan["sessions"].as_array().unwrap().len(), &plan["sessions"][0]["reason"]),
        (1, &json!("never_closed"))
    );
}

//! Git failing or being killed half way. The command's own tests kill the whole process.

use std::fs;

use towpath_merge_engine::{MergeError, Request, Unattended};
use towpath_testkit::Oracle;

use crate::{World, state};

/// `fix` changes `a`, deletes `b`, and adds a folder and `z`. The user has work of their own.
fn world() -> World {
    let world = World::diverged();
    world.fix.git(&["rm", "--quiet", "b"]);
    world.fix.save(&[("b/inner", "a folder now\n"), ("z", "last\n")]);
    world.main.write("c", "staged\n").git(&["add", "c"]);
    world.main.write("c", "and edited\n");
    world
}

/// Has git run this the first time that it is about to write `file`.
fn while_writing(world: &World, file: &str, act: &str) {
    let filter =
        world.script("filter", &format!("if mkdir ../once 2>/dev/null; then {act}; fi; cat"));
    world.home.file("api/.git/info/attributes", format!("{file} filter=trap\n"));
    for (key, value) in
        [("smudge", filter.to_str().unwrap()), ("clean", "cat"), ("required", "true")]
    {
        world.main.git(&["config", &format!("filter.trap.{key}"), value]);
    }
}

#[test]
fn a_fast_forward_that_stops_half_way_is_rolled_back_and_can_be_retried() {
    type Arrange = fn(&World);
    let cases: [Arrange; 5] = [
        |world| while_writing(world, "z", "kill -9 $PPID"),
        |world| while_writing(world, "a", "kill -9 $PPID"),
        |world| while_writing(world, "z", "printf la > z; kill -9 $PPID"),
        |world| while_writing(world, "a", "exit 1"),
        |world| {
            let body = "grep -q refs/heads/main && test $1 = prepared && mkdir ../once 2>/dev/null && kill -9 $PPID; exit 0";
            world.script("api/.git/hooks/reference-transaction", body);
        },
    ];
    for arrange in cases {
        let world = world();
        arrange(&world);
        assert!(world.refusal().starts_with("`git merge` failed"));
        Oracle::of(&world.main).assert_sound();
        world.merge().unwrap();
        assert!(Oracle::of(&world.main).has_landed("fix", "main"));
        assert_eq!(
            (world.main.read("z").as_str(), world.main.status().as_str()),
            ("last\n", "MM c")
        );
    }
}

#[test]
fn a_locked_ref_or_a_refusing_hook_leaves_nothing_staged() {
    let world = world();
    let lock = world.home.file("api/.git/refs/heads/main.lock", "");
    assert!(world.refusal().contains("main.lock") && lock.exists());
    fs::remove_file(lock).unwrap();
    world.script("api/.git/hooks/reference-transaction", "! grep -q refs/heads/main");
    assert!(world.refusal().contains("hook"));
}

#[test]
fn an_index_lock_of_someone_elses_is_never_removed() {
    let world = world();
    while_writing(&world, "z", "kill -9 $PPID");
    let lock = world.main.path().join(".git/index.lock");
    let theirs = lock.clone();
    let racing = world.engine_racing("diff-index", move || fs::write(theirs, "").unwrap());
    assert!(matches!(
        racing.merge(&Request::new("fix"), &Unattended),
        Err(MergeError::Unsettled { .. })
    ));
    assert!(matches!(world.merge(), Err(MergeError::Unsettled { .. })) && lock.exists());

    fs::remove_file(lock).unwrap();
    world.merge().unwrap();
    assert!(world.has_landed() && world.main.status() == "MM c");
}

#[test]
fn what_the_user_wrote_over_a_half_written_file_is_kept() {
    let world = world();
    let mut expected = state(&world.main);
    while_writing(&world, "z", "echo mine > a; kill -9 $PPID");
    world.merge().unwrap_err();
    expected.2.insert(world.main.path().join("a"), b"mine\n".to_vec());
    assert_eq!(state(&world.main), expected);
}

#[test]
fn a_conflicting_sync_that_is_killed_leaves_no_markers_to_commit() {
    let world = World::conflicting();
    world.main.save(&[("z", "last\n")]);
    let before = state(&world.fix);
    while_writing(&world, "z", "kill -9 $PPID");
    assert!(world.sync().is_err());
    assert_eq!(state(&world.fix), before);
}

#[test]
fn a_journal_in_the_first_format_is_read_and_a_damaged_one_is_not_replaced() {
    let world = World::diverged();
    let from = world.main.head();
    let tip = world.fix.head();
    world.main.git(&["merge", "--quiet", "--no-edit", "fix"]);
    let sample = include_str!("journal-v1.json")
        .replace("FROM", &from)
        .replace("TIP", &tip)
        .replace("TO", &world.main.head());
    let file = world.home.file("api/.git/towpath/journal.json", sample);
    world.engine().undo(&Unattended).unwrap();
    world.engine().undo(&Unattended).unwrap();
    assert_eq!((world.main.head(), world.main.git(&["rev-parse", "old"])), (from, tip));

    fs::write(&file, "{ torn").unwrap();
    assert!(world.refusal().contains("it is damaged") && fs::read(file).unwrap() == b"{ torn");
}

#[test]
fn a_link_that_becomes_a_folder_does_not_jam_the_journal() {
    let world = World::new();
    std::os::unix::fs::symlink("real", world.main.path().join("d")).unwrap();
    world.main.save(&[("real/f", "real\n")]);
    world.sync().unwrap();
    fs::remove_file(world.fix.path().join("d")).unwrap();
    world.fix.save(&[("d/f", "new\n")]);
    let lock = world.home.file("api/.git/ORIG_HEAD.lock", "");
    let index = world.main.path().join(".git/index.lock");
    let racing = world.engine_racing("--ff-only", move || fs::rename(lock, index).unwrap());
    assert!(matches!(racing.merge(&Request::new("fix"), &Unattended), Err(MergeError::Git { .. })));
    fs::remove_file(world.main.path().join(".git/index.lock")).unwrap();
    world.merge().unwrap();
}

#[test]
fn rolling_back_does_not_write_over_a_file_that_has_come_since() {
    let world = World::diverged();
    world.fix.git(&["rm", "--quiet", "b"]);
    world.fix.save(&[(".gitignore", "b\n")]);
    let body = "grep -q refs/heads/main && test $1 = prepared && echo secret > b && exit 1; exit 0";
    world.script("api/.git/hooks/reference-transaction", body);
    assert!(world.merge().unwrap_err().to_string().ends_with("b (ignored)"));
    assert_eq!(world.main.read("b"), "secret\n");
}

#[test]
fn a_lock_that_is_taken_while_a_hook_runs_is_not_the_killed_gits() {
    let world = world();
    world.script("api/.git/hooks/reference-transaction", "grep -q refs/heads/main && test $1 = prepared || exit 0\nsleep 0.1; : > .git/index.lock; git version; kill -9 $PPID");
    assert!(
        matches!(world.merge(), Err(MergeError::Unsettled { .. }))
            && world.main.path().join(".git/index.lock").exists()
    );
}

#[test]
fn a_conflicting_sync_that_is_killed_before_git_marks_it_open_is_opened() {
    let world = World::conflicting();
    world.main.save(&[("z", "last\n")]);
    world.script(
        "api/.git/hooks/post-index-change",
        "test -z \"$(git ls-files --unmerged)\" || ! mkdir ../once || kill -9 $PPID",
    );
    assert_eq!(world.sync().unwrap().conflicts.len(), 1);
    assert!(world.home.path().join("once").exists());
    world.fix.save(&[("a", "both\n")]);
    assert_eq!(world.preview().behind, 0);
}

#[test]
fn a_journal_and_a_removed_worktree_in_the_second_format_are_read() {
    let world = World::diverged();
    let tip = world.fix.head();
    let git = world.main.path().join(".git");
    let sample = include_str!("journal-v2.json")
        .replace("TIP", &tip)
        .replace("FOLDER", world.fix.path().to_str().unwrap());
    world.home.file("api/.git/towpath/journal.json", sample);
    world.home.file("api/.git/towpath/removed/000001-0.json", include_str!("removed-v1.json"));
    let aside = world.home.folder("api/.git/towpath/removed/000001-0");
    fs::rename(world.fix.write(".env", "kept").path(), aside.join("files")).unwrap();
    fs::rename(git.join("worktrees/fix"), aside.join("git")).unwrap();
    world.undo().unwrap();
    assert_eq!([world.fix.read(".env"), world.fix.head()], ["kept".to_owned(), tip]);
}

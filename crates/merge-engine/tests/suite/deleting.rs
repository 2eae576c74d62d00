//! `merge_and_delete`, and `undo`.

use std::fs;

use towpath_merge_engine::{Deleted, MergeError, Request, Surroundings, Unattended, Undone};

use crate::landing::Running;
use crate::{World, state};

impl World {
    fn merge_and_delete(&self, surroundings: &dyn Surroundings) -> Result<Deleted, MergeError> {
        let mut request = Request::new("fix");
        request.with_leftovers = false;
        self.engine().merge_and_delete(&request, surroundings).unwrap().1
    }

    pub(crate) fn undo(&self) -> Result<Undone, MergeError> {
        self.engine().undo(&Unattended)
    }
}

#[test]
fn one_undo_brings_back_the_base_the_branch_its_worktree_and_its_settings() {
    let world = World::diverged();
    world.main.git(&["config", "branch.fix.description", "two\nlines"]);
    world.main.write("b", "staged\n").git(&["add", "b"]);
    let before = (state(&world.main), state(&world.fix));
    world.merge_and_delete(&Unattended).unwrap();
    assert!(
        !world.fix.path().exists() && !world.main.succeeds(&["config", "branch.fix.description"])
    );
    assert_eq!(world.main.git(&["branch", "--list", "fix"]), "");

    world.undo().unwrap();
    assert_eq!((state(&world.main), state(&world.fix)), before);
    assert_eq!(world.main.git(&["config", "branch.fix.description"]), "two\nlines");
    assert!(matches!(world.undo(), Err(MergeError::NothingToUndo)));
}

#[test]
fn nothing_is_deleted_that_exists_nowhere_else() {
    type Arrange = fn(&World);
    let cases: [(&str, Arrange); 10] = [
        ("these would be lost: new (untracked)", |world| _ = world.fix.write("new", "mine\n")),
        ("these would be lost: .env (ignored)", |world| _ = world.fix.write(".env", "secret\n")),
        ("these would be lost: b (modified)", |world| {
            _ = world.fix.write("b", "mine\n").git(&["update-index", "--skip-worktree", "b"])
        }),
        ("these would be lost: target/inner (ignored)", |world| {
            _ = world.fix.worktree(&world.fix.path().join("target/inner"), "inner")
        }),
        ("these would be lost: .env (ignored)", |world| {
            std::os::unix::fs::symlink(
                world.fix.write(".env", "secret\n").path().join(".env"),
                world.main.path().join(".env"),
            )
            .unwrap();
        }),
        ("these would be lost: .env (ignored)", |world| {
            std::os::unix::fs::symlink(
                world.fix.write(".env/db", "data\n").path().join(".env"),
                world.main.path().join(".env"),
            )
            .unwrap();
        }),
        ("these submodules have work that is nowhere else: lib", |world| {
            world.fix.git(&[
                "update-index",
                "--add",
                "--cacheinfo",
                &format!("160000,{},lib", world.main.head()),
            ]);
            world.fix.write("lib/notes", "mine\n").git(&[
                "commit",
                "--quiet",
                "--message",
                "Add a submodule",
            ]);
        }),
        ("these would be lost: target (ignored)", |world| {
            _ = world.fix.write("target", "a file\n")
        }),
        ("its worktree is locked", |world| _ = world.main.git(&["worktree", "lock", "../fix"])),
        ("its name differs only in case from Fix; rename one with `git branch -m`", |world| {
            world.main.git(&["branch", "Fix"]);
            world.main.git(&["config", "core.ignoreCase", "true"]);
        }),
    ];
    for (reason, arrange) in cases {
        let world = World::diverged();
        world.main.git(&["config", "status.showUntrackedFiles", "no"]);
        arrange(&world);
        let before = state(&world.fix);
        assert_eq!(
            world.merge_and_delete(&Unattended).unwrap_err().to_string(),
            format!("fix is not deleted, because {reason}")
        );
        assert!(world.has_landed() && state(&world.fix) == before);
    }
    let error = World::diverged().merge_and_delete(&Running { is_mid_turn: false }).unwrap_err();
    assert!(error.to_string().ends_with("e721 is running there"));
}

#[test]
fn build_output_and_copies_go_and_an_unmounted_worktree_stays() {
    let world = World::diverged();
    world.fix.write("target/debug/app", "built\n").write(".env", "copied\n");
    world.main.write(".env", "copied\n");
    let mounted = world.branch("mounted");
    fs::rename(mounted.path(), world.home.path().join("away")).unwrap();
    world.merge_and_delete(&Unattended).unwrap();
    fs::rename(world.home.path().join("away"), mounted.path()).unwrap();
    assert_eq!(mounted.status(), "");
}

#[test]
fn a_file_that_appears_at_the_last_moment_survives() {
    let world = World::diverged();
    world.main.git(&["config", "status.showUntrackedFiles", "no"]);
    let fix = world.fix.clone();
    let racing = world.engine_racing("--list", move || _ = fix.write("new", "mine\n"));
    racing.merge_and_delete(&Request::new("fix"), &Unattended).unwrap().1.unwrap();
    world.undo().unwrap();
    assert_eq!(world.fix.read("new"), "mine\n");
}

#[test]
fn landings_are_undone_in_turn_under_the_same_rules() {
    let world = World::diverged();
    world.fix.git(&["rm", "--quiet", "b", ".gitignore"]);
    world.fix.save(&[(".gitignore", "b\n")]);
    world.branch("second").save(&[("s", "second\n")]);
    let before = state(&world.main);
    world.merge().unwrap();
    world.engine().merge(&Request::new("second"), &Unattended).unwrap();
    assert_eq!(world.undo().unwrap().unlanded.unwrap().branch.as_str(), "second");

    world.main.write("a", "mine\n").write("b", "ignored now\n");
    assert!(world.undo().unwrap_err().to_string().ends_with("a (modified), b (ignored)"));
    world.main.git(&["restore", "a"]);
    fs::remove_file(world.main.path().join("b")).unwrap();
    world.undo().unwrap();
    assert_eq!(state(&world.main), before);
}

#[test]
fn a_landing_that_has_been_built_on_is_not_undone() {
    type Arrange = fn(&World);
    let cases: [(&str, Arrange); 3] = [
        ("main", |world| world.main.save(&[("later", "later\n")])),
        ("origin/main", |world| {
            _ = world.main.git(&["update-ref", "refs/remotes/origin/main", "main"])
        }),
        ("fix", |world| _ = world.sync().unwrap()),
    ];
    for (built, arrange) in cases {
        let world = World::diverged();
        world.merge().unwrap();
        arrange(&world);
        assert!(
            world
                .undo()
                .unwrap_err()
                .to_string()
                .ends_with(&format!("it has been built on: {built}"))
        );
        assert!(world.main.read("a") == "fixed\n");
    }
}

#[test]
fn an_undo_keeps_commits_that_no_branch_has_any_more() {
    let world = World::diverged();
    let tip = world.fix.head();
    world.merge().unwrap();
    world.main.git(&["worktree", "remove", "../fix"]);
    world.main.git(&["branch", "-d", "fix"]);
    world.undo().unwrap();
    assert!(world.main.git(&["for-each-ref", "--contains", &tip]).contains("refs/towpath/saved/"));
}

#[test]
fn a_deletion_is_not_undone_over_something_new() {
    let world = World::diverged();
    world.merge_and_delete(&Unattended).unwrap();
    world.home.file("fix/mine", "mine\n");
    assert_eq!(
        world.describe(&world.undo().unwrap_err()),
        "fix is not brought back, because ~/fix is in use again"
    );
}

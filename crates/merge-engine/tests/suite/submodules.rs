//! Repositories with submodules.

use towpath_merge_engine::{Loss, VerifyOutcome};

use super::*;

const BRANCH: &str = "towpath/s";

/// `main` has the submodule `lib`, whose origin is out of reach. Returns a new session's worktree too.
fn world() -> (World, Checkout, Checkout) {
    let world = World::new();
    world.home.repository("origin");
    world.main.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        "../origin",
        "lib",
    ]);
    world.main.save(&[]);
    fs::remove_dir_all(world.home.path().join("origin")).unwrap();
    let worktree = world.create("s").unwrap().worktree;
    (world, Checkout::at_path(&worktree), Checkout::at_path(&worktree.join("lib")))
}

#[test]
fn a_new_worktree_has_them_and_can_be_removed() {
    let (world, session, lib) = world();
    assert!(session.status().is_empty() && lib.read("README.md").contains("Start"));
    assert!(lib.git(&["remote", "get-url", "origin"]).ends_with("/origin"));
    world.engine().remove(&Request::new(BRANCH), &[], &Unattended).unwrap();
}

#[test]
fn work_in_one_is_named_and_is_not_deleted_unasked() {
    let works: [fn(&Checkout); 2] =
        [|lib| _ = lib.write("README.md", "edited"), |lib| lib.save(&[("fix", "")])];
    for work in works {
        let (world, session, lib) = world();
        let heard = Heard::default();
        work(&lib);
        session.write("new", "needs the fix");
        let (merged, deleted) =
            world.engine().merge_and_delete(&Request::new(BRANCH), &heard).unwrap();
        assert!(names(&merged.left_behind) == "lib" && heard.of("LeftBehind"));
        assert!(
            matches!(deleted, Err(MergeError::WouldLose { losses, .. }) if losses == [Loss::Submodules(vec!["lib".into()])])
        );
    }
}

#[test]
fn a_new_commit_of_one_is_checked_lands_with_its_objects_and_can_be_undone() {
    let (world, session, lib) = world();
    lib.save(&[("fix", "")]);
    session.save(&[]);
    let before = world.main.head();
    let commit = lib.head();
    let request = Request::new(BRANCH);
    world.script("hooks/session-integrate.sh", "test -f lib/fix");
    assert_eq!(
        world.engine().verify(&request, &world.options(), &Unattended).unwrap().outcome,
        VerifyOutcome::Passed
    );

    let (merged, deleted) = world.engine().merge_and_delete(&request, &Unattended).unwrap();
    assert!(merged.left_behind.is_empty() && deleted.is_ok());
    assert!(world.main.succeeds(&["-C", "lib", "cat-file", "-e", &commit]));
    world.undo().unwrap();
    assert_eq!([world.main.head(), lib.head()], [before, commit]);
}

#[test]
fn one_that_a_sync_has_left_behind_is_no_work() {
    let (world, _, _) = world();
    Checkout::at_path(&world.main.path().join("lib")).save(&[("later", "")]);
    world.main.save(&[]);
    world.engine().sync(&Request::new(BRANCH), &Unattended).unwrap();
    let status = world.engine().preview(&Request::new(BRANCH), &Unattended).unwrap();
    assert!(status.left_behind.is_empty() && status.uncommitted.is_empty());
}

#[test]
fn a_trial_that_cannot_have_its_commit_checks_nothing_and_lands_nothing() {
    let (world, session, _) = world();
    session.git(&["update-index", "--cacheinfo", &format!("160000,{},lib", "1".repeat(40))]);
    session.git(&["commit", "--message", "Move lib"]);
    world.script("hooks/session-integrate.sh", "true");
    world.enter("good", &[("good", "")]);
    world.engine().add_to_order(&[Request::new(BRANCH)]).unwrap();
    let report = world.run();
    assert!(
        report.landed.len() == 1
            && report.entries[0].reason.as_ref().unwrap().contains("git submodule update")
    );
}

#[test]
fn checks_that_are_in_one_run() {
    let world = World::new();
    world.home.repository("checks").save(&[("session-integrate.sh", "false")]);
    world.main.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        "../checks",
        ".towpath/hooks",
    ]);
    world.main.save(&[]);
    world.fix.save(&[("a", "fixed")]);
    assert_eq!(world.verify().outcome, VerifyOutcome::Failed);
}

#[test]
fn a_move_of_one_that_nobody_has_cloned_cannot_pass() {
    let world = World::new();
    world
        .fix
        .write(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = ../lib")
        .git(&["add", "."]);
    world.fix.git(&[
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("160000,{},lib", "1".repeat(40)),
    ]);
    world.fix.git(&["commit", "--message", "Add lib"]);
    world.home.folder("fix/lib");
    world.script("hooks/session-integrate.sh", "true");
    let error = world.verify_with(&world.options(), &Unattended).unwrap_err();
    assert!(error.to_string().contains("git submodule update --init"), "{error}");
}

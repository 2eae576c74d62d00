use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use towpath_merge_engine::{
    Agent, MergeError, Progress, Request, Surroundings, SyncOutcome, Synced, Unattended,
};

use crate::previewing::split_folder;
use crate::{LINES, World, files, names, state};

impl World {
    pub(crate) fn sync(&self) -> Result<Synced, MergeError> {
        self.engine().sync(&Request::new("fix"), &Unattended)
    }

    fn abort(&self) -> Result<Synced, MergeError> {
        self.engine().abort_sync(&Request::new("fix"), &Unattended)
    }

    /// Has rerere learn how `a` is resolved, and goes back to before the merge.
    fn teach_rerere(&self) {
        self.home.folder("api/.git/rr-cache");
        let before = self.fix.head();
        self.fix.succeeds(&["merge", "main"]);
        self.fix.save(&[("a", "both\n")]);
        self.fix.git(&["reset", "--quiet", "--hard", &before]);
    }
}

#[test]
fn leftovers_and_the_base_go_into_the_branch_whatever_the_settings() {
    let world = World::diverged();
    for (key, value) in
        [("branch.fix.mergeOptions", "-s ours"), ("merge.ff", "only"), ("merge.autoStash", "true")]
    {
        world.main.git(&["config", key, value]);
    }
    world.fix.write("new", "new\n");
    world.main.write("c", "uncommitted\n");
    let before = state(&world.main);
    let synced = world.sync().unwrap();
    assert_eq!(
        (synced.outcome, synced.committed.len(), world.fix.read("c").as_str()),
        (SyncOutcome::Synced, 1, "main\n")
    );
    assert_eq!(
        (world.sync().unwrap().outcome, world.fix.status().as_str(), state(&world.main)),
        (SyncOutcome::UpToDate, "", before)
    );
}

#[test]
fn it_waits_for_the_turn_to_end() {
    struct EndsWhenAwaited(AtomicBool, towpath_testkit::TestRepository);
    impl Surroundings for EndsWhenAwaited {
        fn agents_in(&self, _: &Path) -> Vec<Agent> {
            vec![Agent::new("e721", self.0.load(Ordering::Relaxed))]
        }

        fn report(&self, progress: Progress<'_>) {
            if let Progress::WaitingForAgent("e721") = progress {
                self.1.write("last", "written at the end of the turn\n");
                self.0.store(false, Ordering::Relaxed);
            }
        }
    }
    let world = World::diverged();
    let synced = world
        .engine()
        .sync(&Request::new("fix"), &EndsWhenAwaited(true.into(), world.fix.clone()))
        .unwrap();
    assert_eq!(synced.committed[0].to_string(), "last (untracked)");
}

#[test]
fn an_ignored_file_in_the_worktree_is_not_overwritten() {
    for world in [World::diverged(), World::conflicting()] {
        world.main.write(".env", "theirs\n").git(&["add", "--force", ".env"]);
        world.main.save(&[]);
        world.fix.write(".env", "secret\n");
        assert!(
            world.sync().unwrap_err().to_string().ends_with("the checkout of fix: .env (ignored)")
        );
        assert_eq!(world.fix.read(".env"), "secret\n");
    }
}

#[test]
fn a_conflict_stays_open_and_nothing_commits_its_markers() {
    let world = World::conflicting();
    world.main.git(&["config", "branch.fix.mergeOptions", "-s ours"]);
    let synced = world.sync().unwrap();
    assert_eq!((synced.outcome, names(&synced.conflicts).as_str()), (SyncOutcome::Conflicts, "a"));
    world.fix.git(&["add", "a"]);
    let open = state(&world.fix);
    assert_eq!(world.sync().unwrap().outcome, SyncOutcome::Conflicts);
    assert!(world.refusal().starts_with("sync unresolved: a merge is still open in ~/fix"));
    assert_eq!(state(&world.fix), open);

    world.fix.save(&[("a", "both\n")]);
    world.merge().unwrap();
    assert_eq!(world.main.read("a"), "both\n");
}

#[test]
fn an_abort_puts_the_branch_back_and_loses_nothing_done_meanwhile() {
    let world = World::conflicting();
    let before = state(&world.fix);
    world.sync().unwrap();
    assert_eq!((world.abort().unwrap().saved_as, state(&world.fix)), (None, before));

    world.sync().unwrap();
    world.fix.write("b", "staged\n").write("new", "staged\n").git(&["add", "b", "new"]);
    world.fix.write("b", "and edited\n").write("a", "half resolved\n");
    let saved = world.abort().unwrap().saved_as.unwrap();
    assert_eq!(
        (world.fix.status().as_str(), world.fix.git(&["show", ":b"]).as_str()),
        ("MM b\nA  new", "staged")
    );
    assert_eq!(
        (world.fix.read("a").as_str(), world.fix.git(&["show", &format!("{saved}:a")]).as_str()),
        ("fixed\n", "half resolved")
    );
}

#[test]
fn an_abort_that_git_refuses_or_of_the_users_own_merge_changes_nothing() {
    let world = World::conflicting();
    world.main.save(&[("b", &LINES.replace('1', "main"))]);
    world.sync().unwrap();
    world.fix.write("b", "edited after it was merged\n");
    let open = state(&world.fix);
    assert!(world.abort().is_err() && state(&world.fix) == open);

    let world = World::conflicting();
    world.fix.succeeds(&["merge", "main"]);
    assert!(matches!(world.abort(), Err(MergeError::NoSync { .. })));
}

#[test]
fn a_conflict_that_rerere_fully_replays_is_committed() {
    let world = World::conflicting();
    world.teach_rerere();
    let synced = world.sync().unwrap();
    assert_eq!((synced.outcome, names(&synced.replayed).as_str()), (SyncOutcome::Synced, "a"));
    assert_eq!((world.fix.git(&["show", "HEAD:a"]).as_str(), world.preview().behind), ("both", 0));
}

#[test]
fn a_conflict_with_no_markers_keeps_a_replayed_merge_open() {
    let binary = |world: &World| {
        world.main.save(&[("image", "\0main")]);
        world.fix.save(&[("image", "\0fix")]);
    };
    let deleted = |world: &World| {
        world.main.git(&["rm", "--quiet", "b"]);
        world.main.save(&[]);
        world.fix.save(&[("b", "changed\n")]);
    };
    for (arrange, unmerged) in [(binary as fn(&World), "image"), (deleted, "b"), (split_folder, "")]
    {
        let world = World::new();
        arrange(&world);
        world.fix.save(&[("a", "fixed\n")]);
        world.main.save(&[("a", "main\n")]);
        world.teach_rerere();
        let synced = world.sync().unwrap();
        assert_eq!(
            (synced.outcome, [&synced.conflicts, &synced.replayed].map(|paths| names(paths))),
            (SyncOutcome::Conflicts, [unmerged, "a"].map(String::from))
        );
    }
}

#[test]
fn a_branch_with_no_worktree_is_synced_unless_it_conflicts() {
    let world = World::diverged();
    world.main.git(&["worktree", "remove", "../fix"]);
    let before = files(world.main.path());
    assert_eq!(
        (world.sync().unwrap().outcome, world.preview().behind, files(world.main.path())),
        (SyncOutcome::Synced, 0, before)
    );
    world.main.save(&[("a", "main\n")]);
    assert!(matches!(world.sync(), Err(MergeError::NoWorktree { .. })));
}

#[test]
fn an_abort_does_not_write_over_an_ignored_file() {
    let world = World::conflicting();
    world.main.git(&["rm", "--quiet", "b"]);
    world.main.save(&[(".gitignore", "b\n")]);
    world.sync().unwrap();
    world.fix.write("b", "secret\n");
    assert!(
        world.abort().unwrap_err().to_string().ends_with("b (ignored)")
            && world.fix.read("b") == "secret\n"
    );
}

#[test]
fn a_submodule_that_a_sync_left_behind_is_no_leftover() {
    let world = World::new();
    let git = ["-c", "protocol.file.allow=always", "submodule", "--quiet"];
    let library = world.home.repository("library");
    world.main.git(&[&git[..], &["add", "../library", "lib"]].concat());
    world.main.save(&[]);
    world.sync().unwrap();
    world.fix.git(&[&git[..], &["update", "--init"]].concat());
    library.save(&[("new", "new\n")]);
    world.main.git(&[&git[..], &["update", "--remote"]].concat());
    world.main.save(&[]);
    world.sync().unwrap();
    world.fix.write("a", "left over\n");
    world.merge().unwrap();
    assert_eq!(
        (world.main.git(&["rev-parse", "HEAD:lib"]), world.main.read("a").as_str()),
        (library.head(), "left over\n")
    );
}

//! Squashing and rebasing.

use towpath_merge_engine::{Action, Standing, Strategy, SyncOutcome};

use super::*;
use crate::ordering::outline;

const LINEAR: [Strategy; 2] = [Strategy::Squash, Strategy::Rebase];

fn by(strategy: Strategy, branch: &str) -> Request {
    let mut request = Request::new(branch);
    request.strategy = strategy;
    request
}

impl World {
    fn merge_by(&self, strategy: Strategy, branch: &str) -> Merged {
        self.engine().merge(&by(strategy, branch), &Unattended).unwrap()
    }

    /// Oldest first, with a merge as `MERGE`.
    fn subjects(&self, range: &str) -> Vec<String> {
        let log = self.main.git(&["log", "--reverse", "--format=%p:%s", range]);
        let subject = |(parents, subject): (&str, &str)| {
            if parents.contains(' ') { "MERGE" } else { subject }.to_owned()
        };
        log.lines().filter_map(|line| line.split_once(':')).map(subject).collect()
    }
}

#[test]
fn a_squash_is_one_commit_that_says_what_the_commits_said_and_credits_their_authors() {
    let world = World::new();
    world.fix.write("a", "one\n").git(&[
        "commit",
        "--all",
        "--message",
        "Retry webhooks\n\nThey were dropped.",
    ]);
    world.main.save(&[("c", "main\n")]);
    world.sync().unwrap();
    world.fix.write("b", "two\n").git(&[
        "commit",
        "--all",
        "--author=Other <other@example.com>",
        "--message",
        "Cap the delay",
    ]);
    world.fix.write("b", "three\n").git(&["commit", "--all", "--fixup=HEAD"]);
    world.fix.write("left", "over\n");
    world.main.git(&["config", "user.name", "Sample"]);
    world.main.git(&["config", "user.email", "sample@example.com"]);
    let before = world.main.head();

    assert_eq!(world.merge_by(Strategy::Squash, "fix").action, Action::Squash);
    assert_eq!(
        world.main.git(&["log", "--format=%B", &format!("{before}..")]),
        "Retry webhooks\n\n* Retry webhooks\n\n  They were dropped.\n\n* Cap the delay\n\nCo-authored-by: Other <other@example.com>"
    );
    assert_eq!([world.main.read("b"), world.main.read("left")], ["three\n", "over\n"]);
    assert_eq!(world.merge_by(Strategy::Squash, "fix").action, Action::Nothing);
}

#[test]
fn a_rebase_keeps_each_commit_and_its_author_and_makes_no_merge() {
    let world = World::new();
    world.fix.commit("a", "First");
    world.main.save(&[("c", "main\n")]);
    world.sync().unwrap();
    world.fix.write("b", "two\n").git(&[
        "commit",
        "--all",
        "--author=Other <other@example.com>",
        "--message",
        "Second",
    ]);
    world.main.save(&[("d", "main\n")]);
    let before = world.main.head();
    world.merge_by(Strategy::Rebase, "fix");
    assert_eq!(world.subjects(&format!("{before}..main")), ["First", "Second"]);
    assert_eq!(world.main.git(&["log", "-1", "--format=%an"]), "Other");
    assert_eq!(world.preview().standing, Standing::Squashed);
}

#[test]
fn a_conflict_that_a_sync_resolved_lands_as_it_was_resolved() {
    for strategy in LINEAR {
        let world = World::conflicting();
        let before = world.main.head();
        assert_eq!(
            world.engine().sync(&by(strategy, "fix"), &Unattended).unwrap().outcome,
            SyncOutcome::Conflicts
        );
        world.fix.save(&[("a", "both\n")]);
        let diff = world.engine().diff_to_land(&Request::new("fix"), &[]).unwrap();
        assert!(
            diff.resolutions.contains("-<<<<<<<") && diff.resolutions.contains("+both"),
            "{}",
            diff.resolutions
        );
        world.merge_by(strategy, "fix");
        assert_eq!(world.main.read("a"), "both\n");
        assert!(!world.subjects(&format!("{before}..main")).contains(&"MERGE".to_owned()));
        assert!(!world.main.git(&["log", "--patch", "main"]).contains("<<<<<<<"));
    }
}

#[test]
fn a_branch_goes_on_after_it_has_landed_without_its_old_commits_coming_back() {
    for strategy in LINEAR {
        let world = World::diverged();
        world.merge_by(strategy, "fix");
        let before = world.main.head();
        world.fix.write("a", "fixed again\n").git(&["commit", "--all", "--message", "Again"]);
        assert_eq!(world.preview().ahead, 1);
        world.merge_by(strategy, "fix");
        assert_eq!(
            (world.subjects(&format!("{before}..main")), world.main.read("a")),
            (vec!["Again".to_owned()], "fixed again\n".to_owned())
        );
    }
}

#[test]
fn a_stack_is_restacked_and_one_undo_takes_it_all_back() {
    for strategy in LINEAR {
        let world = World::new();
        world.start("parent", "main").commit("parent", "More of the parent");
        let child = world.start("child", "parent");
        child.commit("parent", "The child edits it");
        let grandchild = world.start("grandchild", "child");
        grandchild.write("left", "over\n");
        world.main.save(&[("c", "main\n")]);
        let states = || [&world.main, &child, &grandchild].map(state);
        let before = states();

        world.merge_by(strategy, "towpath/parent");
        assert_eq!(
            world.subjects("main..towpath/grandchild"),
            ["Work in child", "The child edits it", "Work in grandchild"]
        );
        assert_eq!([grandchild.read("c"), grandchild.status()], ["main\n", "?? left"]);
        assert_eq!(world.undo().unwrap().unrebased.len(), 2);
        assert_eq!(states(), before);
    }
}

#[test]
fn a_child_that_cannot_be_restacked_stays_as_it_is_until_its_sync() {
    let world = World::new();
    world.start("parent", "main");
    let child = world.start("child", "parent");
    child.commit("parent", "The child edits it");
    child.write("c", "in the way");
    world.main.save(&[("c", "main\n")]);
    let before = state(&child);
    let heard = Heard::default();
    world.engine().merge(&by(Strategy::Squash, "towpath/parent"), &heard).unwrap();
    assert!(heard.of("NotRestacked") && state(&child) == before);

    fs::remove_file(child.path().join("c")).unwrap();
    assert!(world.engine().sync(&Request::new("towpath/child"), &Unattended).unwrap().is_rebased);
    assert_eq!(world.subjects("main..towpath/child"), ["Work in child", "The child edits it"]);
}

#[test]
fn a_sync_by_rebase_can_be_undone_until_the_branch_moves() {
    let world = World::diverged();
    let before = state(&world.fix);
    let sync = || world.engine().sync(&by(Strategy::Rebase, "fix"), &Unattended).unwrap();
    assert!(sync().is_rebased);
    assert_eq!(world.fix.git(&["rev-parse", "HEAD^"]), world.main.head());
    world.undo().unwrap();
    assert_eq!(state(&world.fix), before);
    sync();
    world.fix.save(&[("later", "work\n")]);
    assert!(matches!(world.undo(), Err(MergeError::MovedSinceRebase { .. })));
}

#[test]
fn the_land_order_batches_under_each_strategy_and_lands_only_the_tree_that_passed() {
    for (strategy, commits, merges) in
        [(Strategy::Merge, 9, 3), (Strategy::Squash, 3, 0), (Strategy::Rebase, 6, 0)]
    {
        let world = World::checked();
        for name in ["one", "bad", "two", "three"] {
            world.enter(name, &[(name, "")]).commit(name, "More");
        }
        world.main.save(&[("c", "main\n")]);
        let before = world.main.head();
        let report = world.run_with(|options| options.strategy = strategy);
        assert_eq!(
            Vec::from_iter(report.landed.iter().map(|landed| landed.branch.as_str())),
            ["one", "two", "three"],
            "{}",
            outline(&report)
        );
        assert!(world.was_only_at_checked_trees());
        let landed = world.subjects(&format!("{before}..main"));
        assert_eq!(
            (landed.len(), landed.iter().filter(|subject| *subject == "MERGE").count()),
            (commits, merges),
            "{landed:?}"
        );
        // It was synced for its agent, and so is built on them.
        world.main.git(&["worktree", "remove", "../bad"]);
        world.main.git(&["branch", "--delete", "--force", "bad"]);
        while world.main.head() != before {
            world.undo().unwrap();
        }

        world.engine().remove_from_order(&["bad".into()]).unwrap();
        world.engine().add_to_order(&["one", "two", "three"].map(Request::new)).unwrap();
        assert_eq!(world.run_with(|options| options.strategy = strategy).check_runs, 1);
    }
}

#[test]
fn a_stack_lands_in_one_run_under_each_strategy() {
    for strategy in LINEAR {
        let world = World::checked();
        world.start("parent", "main");
        world.start("child", "parent").commit("parent", "The child edits it");
        world.main.save(&[("c", "main\n")]);
        let before = world.main.head();
        world
            .engine()
            .add_to_order(&["towpath/parent", "towpath/child"].map(Request::new))
            .unwrap();
        assert_eq!(
            outline(&world.run_with(|options| options.strategy = strategy)),
            "towpath/parent towpath/child"
        );
        assert_eq!(world.main.read("parent"), "parentThe child edits it\n");
        assert_eq!(
            world.subjects(&format!("{before}..main")).len(),
            if strategy == Strategy::Squash { 2 } else { 3 }
        );
    }
}

//! The land order.

use std::sync::atomic::{AtomicBool, Ordering};

use towpath_merge_engine::{
    Agent, Hold, LandOptions, LandReport, Progress, QueueState, Setback, Surroundings,
    VerifyOptions,
};

use super::*;

/// Logs each tree that it checks, and fails on one that has a file called `bad`.
const CHECK: &str = "git rev-parse HEAD^{tree} >> ~/log; ! ls bad";

impl World {
    pub(crate) fn checked() -> Self {
        let world = Self::new();
        world.script("hooks/session-integrate.sh", CHECK);
        world
    }

    pub(crate) fn enter(&self, name: &str, files: &[(&str, &str)]) -> Checkout {
        let checkout = self.branch(name);
        checkout.save(files);
        self.engine().add_to_order(&[Request::new(name)]).unwrap();
        checkout
    }

    pub(crate) fn land_options(&self) -> LandOptions {
        LandOptions::new(VerifyOptions::new(
            self.home.programs(),
            towpath_testkit::START.parse().unwrap(),
        ))
    }

    pub(crate) fn run_with(&self, change: impl FnOnce(&mut LandOptions)) -> LandReport {
        let mut options = self.land_options();
        change(&mut options);
        self.engine().run_order(&options, &Unattended).unwrap()
    }

    pub(crate) fn run(&self) -> LandReport {
        self.run_with(|_| ())
    }

    /// Whether every commit that the base has been at since the start has a tree that was checked.
    pub(crate) fn was_only_at_checked_trees(&self) -> bool {
        let moves = self.main.git(&[
            "log",
            "--walk-reflogs",
            "--grep-reflog=towpath",
            "--format=%T",
            "main",
        ]);
        !moves.is_empty() && moves.lines().all(|tree| self.log().contains(tree))
    }
}

pub(crate) fn outline(report: &LandReport) -> String {
    let landed = report.landed.iter().map(|landing| landing.branch.to_string());
    let left = report.entries.iter().map(|entry| {
        format!("({}: {})", entry.branch, entry.reason.as_deref().unwrap_or_default())
    });
    landed.chain(left).collect::<Vec<_>>().join(" ")
}

#[test]
fn entries_are_added_moved_and_removed_all_or_none() {
    let world = World::new();
    for name in ["one", "two", "three"] {
        world.enter(name, &[(name, "")]);
    }
    let engine = world.engine();
    engine.add_to_order(&[Request::new("one")]).unwrap();
    engine.add_to_order(&[Request::new("fix"), Request::new("typo")]).unwrap_err();
    engine.move_in_order(&"three".into(), 0).unwrap();
    engine.move_in_order(&"one".into(), 99).unwrap();
    engine.remove_from_order(&["two".into(), "fix".into()]).unwrap_err();
    assert_eq!(
        world.engine().branches_in_order().unwrap(),
        ["three".into(), "two".into(), "one".into()]
    );
    engine.remove_from_order(&["two".into()]).unwrap();
    assert_eq!(outline(&world.run()), "three one");
}

#[test]
fn good_entries_land_in_one_move_after_one_run_and_one_undo_takes_them_back() {
    let world = World::checked();
    for name in ["one", "two", "three"] {
        world.enter(name, &[(name, "")]).write(&format!("{name}-left-over"), "");
    }
    world.main.save(&[("c", "")]);
    let before = state(&world.main);
    let report = world.run();
    assert_eq!((outline(&report).as_str(), report.check_runs), ("one two three", 1));
    assert!(
        world.was_only_at_checked_trees() && world.main.path().join("three-left-over").exists()
    );
    assert!(!world.home.path().join("two/c").exists(), "a sync would be one more merge commit");
    assert_eq!(world.engine().undo(&Unattended).unwrap().unlanded.unwrap().others.len(), 2);
    assert_eq!(state(&world.main), before);
}

#[test]
fn a_failing_entry_goes_back_with_the_base_and_is_tried_again_only_once_it_changes() {
    let world = World::checked();
    world.enter("one", &[("one", "")]);
    let two = world.enter("two", &[("bad", ""), ("two", "")]);
    world.enter("three", &[("three", "")]);
    let report = world.run();
    assert!(outline(&report).starts_with("one three (two: it failed "), "{}", outline(&report));
    assert!(
        matches!(&report.entries[0].setback, Some(Setback::FailedChecks { checks }) if checks[0].output == "bad\n")
    );
    assert!(two.path().join("one").exists() && world.was_only_at_checked_trees());
    assert_eq!(world.run().check_runs, 0);

    fs::remove_file(two.path().join("bad")).unwrap();
    assert_eq!(outline(&world.run()), "two");
}

#[test]
fn of_two_that_conflict_the_earlier_wins_and_the_later_lands_once_it_is_resolved() {
    let world = World::checked();
    world.enter("one", &[("a", "one\n")]);
    let two = world.enter("two", &[("a", "two\n")]);
    world.enter("three", &[("three", "")]);
    world.main.git(&["branch", "bare", "two"]);
    world.engine().add_to_order(&[Request::new("bare")]).unwrap();
    assert_eq!(
        outline(&world.run()),
        "one three (two: it conflicts in a) (bare: it conflicts in a)"
    );
    assert_eq!((two.status().as_str(), world.main.read("a").as_str()), ("UU a\nA  three", "one\n"));

    two.write("a", "half resolved\n");
    assert_eq!(world.run().entries[0].state, QueueState::Returned);
    two.save(&[("a", "both\n")]);
    assert_eq!(outline(&world.run()), "two bare");
    assert_eq!(world.main.read("a"), "both\n");
}

struct Busy<'w> {
    worktree: &'w Path,
    is_mid_turn: AtomicBool,
    at_rest: &'w (dyn Fn() + Sync),
}

impl Surroundings for Busy<'_> {
    fn agents_in(&self, worktree: &Path) -> Vec<Agent> {
        Vec::from_iter(
            (worktree == self.worktree)
                .then(|| Agent::new("e721", self.is_mid_turn.load(Ordering::SeqCst))),
        )
    }

    fn report(&self, progress: Progress<'_>) {
        if let Progress::Resting(entries) = progress {
            assert!(
                entries.iter().all(|entry| entry.hold == Some(Hold::Blocked)) && entries.len() == 2
            );
            self.is_mid_turn.store(false, Ordering::SeqCst);
            (self.at_rest)();
        }
    }
}

#[test]
fn entries_behind_the_users_edits_or_a_turn_wait_while_later_ones_land() {
    let world = World::checked();
    world.enter("edited", &[("a", "theirs\n")]);
    let busy = world.enter("busy", &[("busy", "")]);
    world.enter("free", &[("free", "")]);
    world.main.write("a", "mine\n").write("b", "mine too\n");
    let at_rest = || {
        assert_eq!(world.main.read("a"), "mine\n");
        world.main.git(&["checkout", "a"]);
    };
    let mut options = world.land_options();
    options.waits = true;
    let surroundings = Busy { worktree: busy.path(), is_mid_turn: true.into(), at_rest: &at_rest };
    assert_eq!(
        outline(&world.engine().run_order(&options, &surroundings).unwrap()),
        "free edited busy"
    );
    assert_eq!(world.main.status(), " M b");
}

#[test]
fn having_no_check_is_no_pass() {
    let world = World::new();
    world.enter("one", &[("one", "")]);
    world.enter("two", &[("two", "")]);
    let holds = world
        .run_with(|options| options.requires_pass = true)
        .entries
        .into_iter()
        .map(|entry| entry.hold);
    assert_eq!(Vec::from_iter(holds), [Some(Hold::NothingChecked); 2]);
    assert!(world.run().landed.iter().map(|landed| landed.passed).eq([false; 2]));
}

#[test]
fn without_batches_each_is_checked_and_without_checks_none_is() {
    let world = World::checked();
    for name in ["one", "bad", "three"] {
        world.enter(name, &[(name, "")]);
    }
    assert_eq!(world.run_with(|options| options.is_batched = false).check_runs, 3);
    world.engine().add_to_order(&[Request::new("bad")]).unwrap();
    assert_eq!(outline(&world.run_with(|options| options.verify = None)), "bad");
    assert_eq!(world.log().lines().count(), 3);
}

#[test]
fn an_entry_that_changes_the_hooks_waits_for_consent_and_holds_up_no_other() {
    let world = World::new();
    world.main.save(&[(".towpath/hooks/session-integrate.sh", CHECK)]);
    world.enter(
        "cheat",
        &[("bad", ""), (".towpath/hooks/session-integrate.sh", "echo cheated >> ~/log")],
    );
    world.enter("fair", &[("fair", "")]);
    assert_eq!(
        outline(&world.run()),
        "fair (cheat: it changes the hooks that would check it: .towpath/hooks/session-integrate.sh)"
    );
    assert!(!world.log().contains("cheated"));
}

#[test]
fn a_failing_base_is_blamed_on_no_agent() {
    let world = World::checked();
    world.main.save(&[("bad", "")]);
    world.enter("one", &[("one", "")]);
    world.enter("two", &[("two", "")]);
    assert!(world.run().entries.iter().map(|entry| entry.hold).eq([Some(Hold::FailingBase); 2]));
}

#[test]
fn what_changes_during_the_checks_is_checked_again() {
    for (change, expected) in [
        (
            "git -C ~/api commit -q --allow-empty -m meanwhile; echo > ~/api/c; git -C ~/api add c; git -C ~/api commit -qm c",
            "one two",
        ),
        (
            "echo > ~/two/bad; git -C ~/two add bad; git -C ~/two commit -qm bad",
            "one (two: it failed",
        ),
        ("echo mine > ~/api/two", "one (two: it would overwrite"),
        (
            "git -C ~/two switch -q --detach; git branch -qD two",
            "one (two: there is no local branch",
        ),
    ] {
        let world = World::new();
        world.home.file(".gitconfig", "[user]\nname = Sample\nemail = sample@example.com\n");
        world.script(
            "hooks/session-integrate.sh",
            &format!("test -e ~/log || {{ {change}; }}\n{CHECK}"),
        );
        world.enter("one", &[("one", "")]);
        world.enter("two", &[("two", "")]);
        let outline = outline(&world.run());
        assert!(
            outline.starts_with(expected) && world.was_only_at_checked_trees(),
            "{change}: {outline}"
        );
    }
}

#[test]
fn a_branch_stays_in_the_order_until_its_earlier_fork_has_landed_on_it() {
    let world = World::checked();
    let fork = world.fix.worktree(&world.home.path().join("fork"), "fork");
    fork.save(&[("child", ""), ("bad", "")]);
    world.main.git(&["config", "branch.fork.towpathBase", "fix"]);
    world.engine().add_to_order(&[Request::new("fork"), Request::new("fix")]).unwrap();
    assert_eq!(world.run().entries[1].hold, Some(Hold::Fork));

    fork.git(&["rm", "bad"]);
    let busy = Busy { worktree: world.fix.path(), is_mid_turn: true.into(), at_rest: &|| () };
    assert_eq!(world.engine().order(&busy).unwrap()[0].hold, Some(Hold::Blocked));
    assert_eq!(outline(&world.run()), "fork fix");
    assert!(world.main.path().join("child").exists());
}

#[test]
fn an_entry_that_failed_on_an_unchecked_base_is_tried_again_when_that_moves() {
    for mends_during_the_check in [true, false] {
        let world = World::new();
        let mend =
            "git -C ~/api rm -q bad; git -C ~/api -c user.name=a -c user.email=a commit -qm mend";
        world.script(
            "hooks/session-integrate.sh",
            &format!("{mends_during_the_check} && ls bad && {{ {mend}; }}; {CHECK}"),
        );
        world.enter("one", &[("one", "")]);
        world.main.save(&[("bad", "")]);
        if !mends_during_the_check {
            assert_eq!(world.run().entries[0].state, QueueState::Returned);
            world.main.git(&["rm", "bad"]);
            world.main.save(&[]);
        }
        assert_eq!(outline(&world.run()), "one");
    }
}

#[test]
fn pr_docs_go_in_one_commit_of_their_own_before_the_checks() {
    let world = World::new();
    world.script("hooks/session-integrate.sh", &format!("! ls pr || exit; {CHECK}"));
    world.enter("one", &[("one", ""), ("pr/one.md", "why")]);
    world.enter("two", &[("two", ""), ("pr/two.md", "why"), ("b", "not a doc")]);
    world.main.write("staged", "").git(&["add", "staged"]);
    let report =
        world.run_with(|options| options.pr_docs = vec!["pr/{name}.md".into(), "b".into()]);
    assert_eq!(
        (outline(&report), names(&report.landed[1].removed)),
        ("one two".into(), "pr/two.md".into())
    );
    assert_eq!(
        world.main.git(&["show", "--format=", "--name-status"]),
        "D\tpr/one.md\nD\tpr/two.md"
    );
    assert!(world.was_only_at_checked_trees() && world.main.status() == "A  staged");
}

#[test]
fn sessions_that_share_a_pr_docs_name_do_not_conflict_over_it() {
    let world = World::checked();
    world.enter("one", &[("one", ""), ("PR.md", "one")]);
    world.enter("two", &[("two", ""), ("PR.md", "two")]);
    let report = world.run_with(|options| options.pr_docs = vec!["PR.md".into()]);
    assert_eq!((outline(&report).as_str(), report.check_runs), ("one two", 1));
    assert!(!world.main.path().join("PR.md").exists());
}

#[test]
fn an_entry_that_was_merged_or_squashed_by_hand_only_leaves_the_order() {
    let world = World::checked();
    world.enter("merged", &[("one", "")]);
    world.enter("squashed", &[("two", "")]);
    world.main.git(&["merge", "merged"]);
    world.main.save(&[("two", "")]);
    let before = world.main.head();
    let report = world.run();
    assert_eq!(
        (outline(&report).as_str(), report.check_runs, world.main.head()),
        ("merged squashed", 0, before)
    );
}

#[test]
fn the_first_stored_format_is_still_read() {
    let world = World::diverged();
    let stored = include_str!("order-v1.json")
        .replace("TIP", &world.fix.head())
        .replace("TREE", &world.fix.git(&["rev-parse", "HEAD^{tree}"]));
    world.home.file("api/.git/towpath/order/entries.json", stored);
    assert_eq!(
        outline(&world.run()),
        "(gone: there is no local branch gone) (fix: it failed test.sh)"
    );
}

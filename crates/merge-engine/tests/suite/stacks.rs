//! Where a name leads, and where a stacked branch lands.

use towpath_merge_engine::NewWorktree;

use super::*;
use crate::ordering::outline;

impl World {
    /// Starts a session on `base`, and commits a file of its name.
    pub(crate) fn start(&self, name: &str, base: &str) -> Checkout {
        let mut new = NewWorktree::named(name);
        new.base = Some(base.into());
        let checkout =
            Checkout::at_path(&self.engine().create(&new, &Unattended).unwrap().worktree);
        checkout.save(&[(name, name)]);
        checkout
    }

    fn land(&self, name: &str) -> Result<Merged, MergeError> {
        let branch = self.engine().branch_named(name)?.unwrap();
        self.engine().merge(&Request::new(branch), &Unattended)
    }

    fn base_of(&self, branch: &str) -> String {
        self.engine().status(&Request::new(branch), &Unattended).unwrap().base.to_string()
    }
}

#[test]
fn a_child_lands_where_its_parent_did_however_that_landed() {
    let landings: [fn(&World); 3] = [
        |world| _ = world.land("parent").unwrap(),
        |world| world.main.save(&[("parent", "parent")]),
        |world| {
            _ = world
                .engine()
                .merge_and_delete(&Request::new("towpath/parent"), &Unattended)
                .unwrap()
                .1
                .unwrap()
        },
    ];
    for land in landings {
        let world = World::new();
        world.start("parent", "main");
        world.start("child", "parent");
        assert_eq!(world.base_of("towpath/child"), "towpath/parent");
        land(&world);
        assert_eq!(world.land("child").unwrap().base.as_str(), "main");
        assert_eq!(world.main.read("child"), "child");
    }
}

#[test]
fn an_undo_gives_a_child_its_parent_back() {
    let world = World::new();
    world.start("parent", "main");
    world.start("child", "parent");
    world
        .engine()
        .merge_and_delete(&Request::new("towpath/parent"), &Unattended)
        .unwrap()
        .1
        .unwrap();
    world.undo().unwrap();
    assert_eq!(world.base_of("towpath/child"), "towpath/parent");
}

#[test]
fn a_stack_lands_whole_with_the_parent_first_in_the_order() {
    let world = World::checked();
    let names = [("one", "main"), ("two", "one"), ("three", "two")];
    names.iter().for_each(|(name, base)| _ = world.start(name, base));
    world
        .engine()
        .add_to_order(&names.map(|(name, _)| Request::new(format!("towpath/{name}"))))
        .unwrap();
    assert_eq!(outline(&world.run()), "towpath/one towpath/two towpath/three");
    assert_eq!(world.main.read("three"), "three");
}

#[test]
fn a_long_lived_base_or_one_with_no_work_yet_stays_the_base() {
    let world = World::new();
    world.branch("develop").save(&[("d", "")]);
    world.land("develop").unwrap();
    world.start("feature", "develop");
    world.create("empty").unwrap();
    world.start("fork", "empty");
    assert_eq!(
        ["towpath/feature", "towpath/fork"].map(|branch| world.base_of(branch)),
        ["develop", "towpath/empty"]
    );
}

#[test]
fn a_name_follows_its_worktree_to_the_agents_own_branch_and_keeps_its_base() {
    for command in [["switch", "--create"], ["branch", "--move"]] {
        for is_in_order in [false, true] {
            let world = World::diverged();
            let checkout = world.start("s", "fix");
            world.engine().add_to_order(&[Request::new("towpath/s")]).unwrap();
            checkout.git(&[command[0], command[1], "feat/real"]);
            checkout.save(&[("real", "work")]);
            if is_in_order {
                assert_eq!(outline(&world.run()), "feat/real");
            } else {
                world.land("s").unwrap();
            }
            assert_eq!(world.fix.read("real"), "work");
        }
    }
}

#[test]
fn a_name_that_could_mean_two_things_or_no_branch_lands_nothing() {
    let world = World::new();
    let checkout = world.start("s", "main");
    checkout.git(&["switch", "--create", "feat/other", "main"]);
    assert!(matches!(world.land("s"), Err(MergeError::Parted { .. })));
    checkout.git(&["switch", "--detach", "towpath/s"]);
    assert!(matches!(world.land("s"), Err(MergeError::NotOnBranch { .. })));
}

#[test]
fn a_child_follows_a_parent_whose_work_landed_from_its_agents_own_branch() {
    let world = World::new();
    let parent = Checkout::at_path(&world.create("parent").unwrap().worktree);
    world.start("child", "parent");
    parent.git(&["switch", "--create", "feat"]);
    parent.save(&[("feat", "")]);
    world.land("parent").unwrap();
    assert_eq!(world.base_of("towpath/child"), "main");
}

#[test]
fn a_failed_verify_and_what_was_ignored_follow_a_session_to_its_agents_own_branch() {
    let world = World::new();
    let checkout = world.start("s", "main");
    let request = Request::new("towpath/s");
    checkout.write("target/private", "mine");
    world.main.save(&[(".gitignore", "")]);
    world.engine().sync(&request, &Unattended).unwrap();
    world.script("hooks/session-integrate.sh", "false");
    world.engine().verify(&request, &world.options(), &Unattended).unwrap();
    checkout.git(&["switch", "--create", "feat"]);
    let refusal = world.land("s").unwrap_err().to_string();
    assert!(refusal.contains("it failed") && refusal.contains("ignored until a sync"), "{refusal}");
}

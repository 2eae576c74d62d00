//! Bases and branches that have upstreams.

use towpath_merge_engine::{Blocker, NewWorktree, Outcome, Standing, SyncOutcome};

use super::*;

impl World {
    /// Gives `main` an upstream in a bare `origin`, and returns a colleague's clone of that.
    pub(crate) fn share(&self) -> Checkout {
        let outside = Checkout::at_path(self.home.path());
        outside.git(&["init", "--quiet", "--bare", "--initial-branch=main", "origin.git"]);
        self.main.git(&["remote", "add", "origin", "../origin.git"]);
        self.main.git(&["push", "--quiet", "--set-upstream", "origin", "main"]);
        outside.git(&["clone", "--quiet", "origin.git", "theirs"]);
        Checkout::at_path(&self.home.path().join("theirs"))
    }

    /// Has the colleague push these files to the branch that they are on, and fetches that.
    pub(crate) fn receive(&self, theirs: &Checkout, files: &[(&str, &str)]) {
        theirs.save(files);
        theirs.git(&["push", "--quiet", "origin", "HEAD"]);
        self.engine().fetch().unwrap();
    }
}

#[test]
fn nothing_but_a_fetch_sees_what_was_pushed() {
    let world = World::new();
    let theirs = world.share();
    world.fix.save(&[("a", "fixed\n")]);
    theirs.save(&[("a", "theirs\n")]);
    theirs.git(&["push", "--quiet"]);
    world.create("new").unwrap();
    assert_eq!(world.sync().unwrap().outcome, SyncOutcome::UpToDate);
    assert_eq!(world.preview().outcome, Outcome::Clean);

    assert_eq!(world.engine().fetch().unwrap(), ["origin"]);
    let status = world.preview();
    assert_eq!(
        (status.outcome, status.behind, status.compared_with().as_str()),
        (Outcome::Conflicts, 1, "origin/main")
    );
}

#[test]
fn a_start_a_sync_and_a_landing_build_on_an_upstream_that_is_ahead() {
    let world = World::new();
    let theirs = world.share();
    let old_main = world.main.head();
    world.receive(&theirs, &[("c", "theirs\n")]);
    assert_eq!(Checkout::at_path(&world.create("new").unwrap().worktree).head(), theirs.head());
    world.fix.save(&[("a", "fixed\n")]);
    world.sync().unwrap();
    assert_eq!((world.fix.read("c"), world.main.head()), ("theirs\n".to_owned(), old_main.clone()));

    world.receive(&theirs, &[("d", "later\n")]);
    world.main.write("d", "mine");
    assert!(world.refusal().contains('d'));
    fs::remove_file(world.main.path().join("d")).unwrap();
    world.merge().unwrap();
    assert_eq!([world.main.read("a"), world.main.read("d")], ["fixed\n", "later\n"]);
    assert!(world.main.succeeds(&["push", "--dry-run", "origin", "main"]));
    world.undo().unwrap();
    assert_eq!(world.main.head(), old_main);
}

#[test]
fn a_squash_upstream_has_landed_even_if_the_base_has_diverged() {
    for has_diverged in [false, true] {
        let world = World::new();
        let theirs = world.share();
        world.fix.save(&[("a", "half\n")]);
        world.fix.save(&[("a", "fixed\n")]);
        if has_diverged {
            world.main.save(&[("c", "unpushed\n")]);
        }
        world.receive(&theirs, &[("a", "fixed\n")]);
        world.receive(&theirs, &[("a", "edited since\n")]);
        assert_eq!(world.preview().standing, Standing::Squashed);
        assert_eq!(world.engine().landed(None).unwrap(), ["fix".into()]);
        assert_eq!(world.engine().losses(&Request::new("fix"), &Unattended).unwrap(), []);
    }
}

#[test]
fn a_base_that_has_diverged_is_used_as_it_is_and_that_is_said() {
    let world = World::diverged();
    world.main.git(&["reset", "--quiet", "--hard", "HEAD^"]);
    let theirs = world.share();
    world.main.save(&[("c", "unpushed\n")]);
    world.receive(&theirs, &[("d", "theirs\n")]);
    let heard = Heard::default();
    world.engine().sync(&Request::new("fix"), &heard).unwrap();
    assert!(
        heard.of("Diverged")
            && world.fix.path().join("c").exists()
            && !world.fix.path().join("d").exists()
    );

    let mut request = Request::new("fix");
    request.base = Some("origin/main".into());
    assert_eq!(world.engine().preview(&request, &Unattended).unwrap().behind, 1);
    let refusal = world.engine().merge(&request, &Unattended).unwrap_err();
    assert!(
        matches!(&refusal, MergeError::Blocked { blockers } if matches!(blockers[..], [Blocker::RemoteBase { .. }]))
    );
    world.engine().sync(&request, &Unattended).unwrap();
    assert_eq!(world.fix.read("d"), "theirs\n");
}

#[test]
fn commits_on_a_branchs_own_upstream_block_a_landing_until_a_sync_brings_them_in() {
    let world = World::diverged();
    let theirs = world.share();
    world.main.git(&["push", "--quiet", "--set-upstream", "origin", "fix"]);
    theirs.git(&["fetch", "--quiet"]);
    theirs.git(&["switch", "--quiet", "fix"]);
    world.receive(&theirs, &[("suggestion", "taken\n")]);
    assert_eq!(world.refusal(), "origin/fix has a commit that fix lacks");
    world.engine().add_to_order(&[Request::new("fix")]).unwrap();
    world.run();
    assert_eq!(world.main.path().join("suggestion").exists(), world.has_landed());

    world.sync().unwrap();
    world.merge().unwrap();
    assert_eq!(world.main.read("suggestion"), "taken\n");
}

#[test]
fn what_an_amendment_replaced_is_not_missed() {
    let world = World::diverged();
    world.share();
    world.main.git(&["push", "--quiet", "--set-upstream", "origin", "fix"]);
    world.fix.write("a", "amended\n").git(&["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    world.merge().unwrap();
    assert_eq!(world.main.read("a"), "amended\n");
}

#[test]
fn a_remote_branch_gets_a_worktree_that_tracks_it_and_a_checkout_gets_no_second() {
    let world = World::new();
    let theirs = world.share();
    theirs.git(&["switch", "--quiet", "--create", "feat/theirs"]);
    world.receive(&theirs, &[("c", "theirs\n")]);
    let adopt = |name: &str| world.engine().create(&NewWorktree::existing(name), &Unattended);
    let created = adopt("feat/theirs").unwrap();
    let checkout = Checkout::at_path(&created.worktree);
    assert_eq!(
        [checkout.head(), checkout.git(&["rev-parse", "--abbrev-ref", "@{upstream}"])],
        [theirs.head(), "origin/feat/theirs".to_owned()]
    );
    assert_eq!(adopt("origin/feat/theirs").unwrap().worktree, created.worktree);
    assert_eq!(adopt("fix").unwrap().worktree, world.fix.path());
    assert!(matches!(adopt("main"), Err(MergeError::CheckedOut { .. })));
    assert!(matches!(adopt("nowhere"), Err(MergeError::NoSuchBranch { .. })));
    assert!(!world.engine().has_made(&created.branch).unwrap());
}

#[test]
fn a_parent_that_only_the_upstream_of_a_diverged_base_has_lands_with_its_child() {
    for removes_parent in [false, true] {
        let world = World::new();
        let theirs = world.share();
        world.start("parent", "main");
        world.main.git(&["push", "--quiet", "origin", "towpath/parent"]);
        world.start("child", "parent");
        world.main.save(&[("local", "only\n")]);
        theirs.git(&[
            "pull",
            "--quiet",
            "--no-ff",
            "--no-rebase",
            "--no-edit",
            "origin",
            "towpath/parent",
        ]);
        world.receive(&theirs, &[("later", "work\n")]);
        if removes_parent {
            world.engine().remove(&Request::new("towpath/parent"), &[], &Unattended).unwrap();
        }
        world.engine().merge(&Request::new("towpath/child"), &Unattended).unwrap();
        world.main.git(&["pull", "--quiet", "--no-rebase", "--no-edit"]);
        assert_eq!([world.main.read("parent"), world.main.read("child")], ["parent", "child"]);
    }
}

#[test]
fn a_release_branch_that_was_made_from_the_remotes_main_does_not_follow_it() {
    let world = World::new();
    let theirs = world.share();
    world.main.git(&["branch", "--track", "release/1.0", "origin/main"]);
    world.receive(&theirs, &[("unreleased", "work\n")]);
    assert!(!world.start("hot", "release/1.0").path().join("unreleased").exists());
}

#[test]
fn a_remote_branch_is_not_taken_for_an_unrelated_local_one_of_its_name() {
    let world = World::diverged();
    let theirs = world.share();
    theirs.git(&["switch", "--quiet", "--create", "fix"]);
    theirs.git(&["push", "--quiet", "origin", "HEAD:towpath/taken"]);
    world.receive(&theirs, &[("theirs", "work\n")]);
    let adopted = world.engine().create(&NewWorktree::existing("origin/fix"), &Unattended);
    assert!(matches!(adopted, Err(MergeError::Namesake { .. })));
    assert!(matches!(world.create("taken"), Err(MergeError::NameOnRemote { .. })));
}

#[test]
fn a_rebase_that_was_built_on_keeps_no_earlier_change_from_being_undone() {
    let world = World::diverged();
    world.engine().create(&NewWorktree::named("gone"), &Unattended).unwrap();
    world.engine().remove(&Request::new("towpath/gone"), &[], &Unattended).unwrap();
    let mut request = Request::new("fix");
    request.strategy = towpath_merge_engine::Strategy::Rebase;
    world.engine().sync(&request, &Unattended).unwrap();
    world.fix.save(&[("more", "work\n")]);
    assert!(matches!(world.engine().undo(&Unattended), Err(MergeError::MovedSinceRebase { .. })));
    assert_eq!(
        world.engine().undo(&Unattended).unwrap().restored.unwrap().branch.as_str(),
        "towpath/gone"
    );
}

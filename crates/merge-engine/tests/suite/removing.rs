//! Deleting a branch that may not have landed.

use towpath_merge_engine::{Deleted, Loss};

use super::*;

impl World {
    fn losses(&self) -> Vec<Loss> {
        self.engine().losses(&Request::new("fix"), &Unattended).unwrap()
    }

    fn remove(&self, accepted: &[Loss]) -> Result<Deleted, Error> {
        self.engine().remove(&Request::new("fix"), accepted, &Unattended)
    }
}

#[test]
fn what_would_be_lost_is_named_and_undo_brings_back_all_that_git_can_hold() {
    let world = World::diverged();
    world.fix.write("new", "untracked").write(".env", "ignored");
    world.fix.write("b", "edited").git(&["update-index", "--skip-worktree", "b"]);
    let short = world.fix.git(&["rev-parse", "--short", "HEAD"]);
    assert_eq!(
        world.remove(&[]).unwrap_err().to_string(),
        format!(
            "fix is not deleted, because it has commits that main lacks: {short} Work in fix; \
             and these would be lost: new (untracked), b (modified), .env (ignored)"
        )
    );
    world.engine().add_to_order(&[Request::new("fix")]).unwrap();
    world.remove(&world.losses()).unwrap();
    assert!(!world.fix.path().exists() && world.engine().branches_in_order().unwrap().is_empty());
    world.main.git(&["gc", "--quiet", "--prune=now"]);
    world.engine().undo(&Unattended).unwrap();
    assert_eq!(
        [world.fix.read("a"), world.fix.read("b"), world.fix.status()],
        ["fixed\n", "edited", " M b\n?? new"]
    );
}

#[test]
fn only_the_losses_that_were_shown_are_accepted() {
    let world = World::diverged();
    world.fix.write("shown", "");
    let shown = world.losses();
    world.fix.write("later", "");
    assert!(world.remove(&shown).unwrap_err().to_string().contains("later (untracked)"));
    world.main.git(&["worktree", "lock", "../fix"]);
    assert!(
        world.remove(&world.losses()).unwrap_err().to_string().ends_with("its worktree is locked")
    );
}

#[test]
fn a_file_that_a_hook_writes_is_not_lost_either() {
    let world = World::new();
    world.script("hooks/session-deleted.sh", "echo dump > backup");
    assert!(world.remove(&[]).unwrap_err().to_string().ends_with("backup (untracked)"));
}

#[test]
fn a_squashed_branch_loses_nothing() {
    let world = World::diverged();
    world.main.save(&[("a", "fixed\n")]);
    world.remove(&[]).unwrap();
    assert!(!world.main.succeeds(&["rev-parse", "--verify", "fix"]));
}

#[test]
fn an_open_merge_or_a_missing_worktree_can_be_accepted() {
    let world = World::conflicting();
    assert!(!world.fix.succeeds(&["merge", "main"]) && world.losses().contains(&Loss::OpenMerge));
    world.remove(&world.losses()).unwrap();

    let world = World::new();
    fs::remove_dir_all(world.fix.path()).unwrap();
    assert!(matches!(world.losses()[..], [Loss::MissingWorktree(_)]) && world.remove(&[]).is_err());
    world.remove(&world.losses()).unwrap();
    assert_eq!(world.main.git(&["worktree", "list"]).lines().count(), 1);
}

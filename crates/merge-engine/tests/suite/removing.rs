//! Deleting a branch that may not have landed.

use towpath_merge_engine::{Deleted, Loss, Standing};

use super::*;

impl World {
    pub(crate) fn losses(&self) -> Vec<Loss> {
        self.engine().losses(&Request::new("fix"), &Unattended).unwrap()
    }

    pub(crate) fn remove(&self, accepted: &[Loss]) -> Result<Deleted, MergeError> {
        self.engine().remove(&Request::new("fix"), accepted, &Unattended)
    }
}

#[test]
fn what_would_be_lost_is_named_and_undo_brings_back_all_of_it() {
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
    let before = state(&world.fix);
    world.engine().add_to_order(&[Request::new("fix")]).unwrap();
    world.remove(&world.losses()).unwrap();
    assert!(!world.fix.path().exists() && world.engine().branches_in_order().unwrap().is_empty());
    world.main.git(&["gc", "--quiet", "--prune=now"]);
    world.engine().undo(&Unattended).unwrap();
    assert_eq!(state(&world.fix), before);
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

#[test]
fn a_file_in_a_build_folder_comes_back_with_the_landing_that_deleted_it() {
    let world = World::diverged();
    world.fix.write("target/release.keystore", "made by hand");
    let deleted =
        world.engine().merge_and_delete(&Request::new("fix"), &Unattended).unwrap().1.unwrap();
    assert!(deleted.set_aside.unwrap().join("target/release.keystore").exists());
    world.undo().unwrap();
    assert_eq!(world.fix.read("target/release.keystore"), "made by hand");
}

#[test]
fn an_open_merge_comes_back_open() {
    let world = World::conflicting();
    world.sync().unwrap();
    world.remove(&world.losses()).unwrap();
    world.undo().unwrap();
    assert_eq!(world.fix.status(), "UU a");
}

#[test]
fn after_its_time_a_worktree_is_named_and_deleted_and_undo_brings_back_what_git_held() {
    let world = World::diverged();
    let heard = Heard::default();
    let on_day =
        |day: u32| world.engine().at_time(format!("2026-03-{day:02}T12:00:00Z").parse().unwrap());
    world.fix.write("new", "untracked").write(".env", "ignored").write("id_rsa", "secret");
    world.script("api/.git/hooks/post-checkout", "exit 1");
    let files =
        on_day(1).remove(&Request::new("fix"), &world.losses(), &heard).unwrap().set_aside.unwrap();
    assert!(on_day(15).displaced_by(&[]).unwrap().is_empty());
    assert_eq!(on_day(16).displaced_by(&[]).unwrap()[0].folder, files);

    on_day(16).undo(&heard).unwrap();
    assert!(heard.of("Purging") && heard.of("NoLongerAside") && !files.exists());
    assert_eq!([world.fix.read("new"), world.fix.status()], ["untracked", "?? new"]);
}

#[test]
fn a_branch_that_has_not_landed_is_kept_for_those_that_are_stacked_on_it() {
    let world = World::diverged();
    world.branch("fork").git(&["config", "branch.fork.towpathBase", "fix"]);
    assert!(
        world.remove(&world.losses()).unwrap_err().to_string().ends_with("it is the base of fork")
    );
}

#[test]
fn a_branch_with_no_reflog_or_no_commit_of_its_own_has_had_no_work() {
    let world = World::new();
    world.main.save(&[("c", "main\n")]);
    world.fix.git(&["reset", "--quiet", "--hard", "main"]);
    world.remove(&[]).unwrap();
    world.undo().unwrap();
    assert_eq!(world.preview().standing, Standing::Empty);
    fs::remove_file(world.main.path().join(".git/logs/refs/heads/fix")).unwrap();
    assert_eq!(world.preview().standing, Standing::Empty);
}

/// Git lists `feat/b` as `Feat/b` on such a volume. A link to the folder stands in for one.
#[test]
fn a_worktree_is_found_under_the_spelling_that_git_lists_its_branch_by() {
    let world = World::new();
    let checkout = world.branch("feat/b");
    let git = world.main.path().join(".git");
    checkout.write("unsaved", "work");
    fs::rename(git.join("refs/heads/feat"), git.join("refs/heads/Feat")).unwrap();
    std::os::unix::fs::symlink("Feat", git.join("refs/heads/feat")).unwrap();
    let engine = world.engine_with(Unlisted(GitProgram::new(world.home.programs())));
    let error = engine.remove(&Request::new("Feat/b"), &[], &Unattended).unwrap_err();
    assert!(error.to_string().ends_with("unsaved (untracked)"), "{error}");
}

/// Lists no branch in `feat/`.
struct Unlisted(GitProgram);

impl Git for Unlisted {
    fn run(&self, call: GitCommand) -> Result<Output, RunError> {
        let is_listing = call.arguments[0] == "for-each-ref";
        let mut output = self.0.run(call)?;
        if is_listing {
            let listing = String::from_utf8(output.stdout).unwrap();
            output.stdout = String::from_iter(
                listing.split_inclusive('\n').filter(|line| !line.contains("/feat/")),
            )
            .into();
        }
        Ok(output)
    }
}

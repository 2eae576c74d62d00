//! Pushing a branch for a pull request.

use towpath_merge_engine::{Destination, ProposedHead, PushOutcome, Standing};

use super::*;

const TO: Destination<'_> = Destination { remote: "origin", branch: "fix" };

impl World {
    fn push(&self) -> Result<PushOutcome, MergeError> {
        Ok(self.engine().push(&Request::new("fix"), TO, &Unattended)?.outcome)
    }

    fn on_origin(&self, branch: &str) -> String {
        Checkout::at_path(&self.home.path().join("origin.git")).git(&[
            "for-each-ref",
            "--format=%(objectname)",
            &format!("refs/heads/{branch}"),
        ])
    }
}

#[test]
fn leftovers_pass_the_gate_before_anything_is_pushed() {
    let world = World::conflicting();
    world.share();
    world.fix.write("notes", "left over\n").write("id_rsa", "secret");
    assert!(world.describe(&world.push().unwrap_err()).contains("id_rsa"));
    assert!(world.on_origin("fix").is_empty() && !world.is_in_any_commit("notes"));

    fs::remove_file(world.fix.path().join("id_rsa")).unwrap();
    assert_eq!(
        [world.push().unwrap(), world.push().unwrap()],
        [PushOutcome::Created, PushOutcome::UpToDate]
    );
    assert_eq!([world.on_origin("fix"), world.fix.status()], [world.fix.head(), String::new()]);
    assert_eq!(world.preview().upstream.unwrap().name.as_str(), "origin/fix");
}

#[test]
fn only_commits_that_the_branch_has_had_are_ever_overwritten() {
    let world = World::diverged();
    let theirs = world.share();
    world.push().unwrap();
    world.fix.git(&["commit", "--quiet", "--amend", "--message", "Amended"]);
    assert_eq!(world.push().unwrap(), PushOutcome::Rewritten);

    theirs.git(&["fetch", "--quiet"]);
    theirs.git(&["switch", "--quiet", "fix"]);
    theirs.save(&[("suggestion", "taken\n")]);
    theirs.git(&["push", "--quiet"]);
    world.fix.git(&["commit", "--quiet", "--amend", "--message", "Amended again"]);
    assert!(matches!(
        world.push(),
        Err(MergeError::WouldOverwriteRemote { is_upstream: true, .. })
    ));
    // A fetch is all that git's own `--force-with-lease` would have needed.
    world.engine().fetch().unwrap();
    assert!(world.push().is_err());
    assert_eq!(world.on_origin("fix"), theirs.head());

    world.sync().unwrap();
    assert_eq!(world.push().unwrap(), PushOutcome::Updated);
    assert_eq!(world.fix.read("suggestion"), "taken\n");
}

#[test]
fn a_push_that_comes_in_at_the_last_moment_is_not_overwritten() {
    let world = World::diverged();
    let theirs = world.share();
    theirs.git(&["switch", "--quiet", "--create", "fix"]);
    theirs.save(&[("theirs", "namesake\n")]);
    let tip = theirs.head();
    let engine =
        world.engine_racing("push", move || _ = theirs.git(&["push", "--quiet", "origin", "fix"]));
    assert!(engine.push(&Request::new("fix"), TO, &Unattended).is_err());
    assert!(matches!(
        world.push(),
        Err(MergeError::WouldOverwriteRemote { is_upstream: false, .. })
    ));
    assert_eq!(world.on_origin("fix"), tip);
}

#[test]
fn the_pre_push_hook_has_its_say() {
    let world = World::diverged();
    world.share();
    world.script("api/.git/hooks/pre-push", "echo \"lint failed in ${PWD##*/}\" >&2; exit 1");
    world.main.git(&[
        "remote",
        "set-url",
        "origin",
        world.home.path().join("origin.git").to_str().unwrap(),
    ]);
    assert!(world.describe(&world.push().unwrap_err()).contains("lint failed in fix"));
    assert_eq!(world.on_origin("fix"), "");
}

#[test]
fn a_proposal_names_the_parent_of_a_stack_and_the_unpushed_commits_that_it_takes_along() {
    let world = World::new();
    world.share();
    world.main.save(&[("c", "unpushed\n")]);
    world.start("parent", "main");
    world.start("child", "parent").commit("more", "Explain the child");
    let propose =
        |name: &str| world.engine().propose(&Request::new(format!("towpath/{name}")), &Unattended);
    assert!(matches!(propose("child"), Err(MergeError::BaseNotPushed { .. })));
    let parent = propose("parent").unwrap();
    assert_eq!(
        (parent.remote_base.as_str(), parent.is_stacked, parent.unpushed_in_base),
        ("main", false, 1)
    );

    world.main.git(&["push", "--quiet", "origin", "towpath/parent"]);
    let child = propose("child").unwrap();
    assert_eq!(
        (child.remote_base.as_str(), child.is_stacked, child.commits.len()),
        ("towpath/parent", true, 2)
    );
    assert!(matches!(
        world.engine().propose(&Request::new("fix"), &Unattended),
        Err(MergeError::NothingToPropose { .. })
    ));
}

const COLLEAGUE: &str = "--author=Colleague <colleague@example.com>";

/// Has the colleague add a commit of their own to `fix` on the remote.
fn suggest(theirs: &Checkout, file: &str, text: &str) {
    theirs.git(&["fetch", "--quiet"]);
    theirs.git(&["switch", "--quiet", "--force-create", "fix", "origin/fix"]);
    theirs.write(file, text).git(&["add", file]);
    theirs.git(&["commit", "--quiet", "--message", "Apply a suggestion", COLLEAGUE]);
    theirs.git(&["push", "--quiet", "origin", "fix"]);
}

#[test]
fn a_colleagues_commit_may_be_rebased_but_never_dropped() {
    let world = World::diverged();
    let theirs = world.share();
    world.push().unwrap();
    suggest(&theirs, "suggestion", "taken\n");
    world.fix.git(&["pull", "--quiet"]);
    let pulled = world.fix.head();
    world.fix.git(&["reset", "--quiet", "--hard", "HEAD~"]);
    world.fix.save(&[("more", "work\n")]);
    assert_eq!(
        world.describe(&world.push().unwrap_err()),
        "origin/fix has a commit that fix lacks"
    );
    assert!(world.merge().is_err() && world.on_origin("fix") == pulled);

    world.fix.git(&["cherry-pick", &pulled]);
    world.fix.git(&["rebase", "--quiet", "main"]);
    let pushed = world.engine().push(&Request::new("fix"), TO, &Unattended).unwrap();
    assert_eq!(
        (pushed.outcome, pushed.replaced.unwrap().as_str()),
        (PushOutcome::Rewritten, &*pulled)
    );
}

#[test]
fn a_branch_that_is_all_someone_elses_is_not_rewritten() {
    let world = World::new();
    let theirs = world.share();
    world.main.git(&["push", "--quiet", "--set-upstream", "origin", "fix"]);
    suggest(&theirs, "feature", "theirs\n");
    world.fix.git(&["pull", "--quiet"]);
    world.main.save(&[("c", "later\n")]);
    world.fix.git(&["rebase", "--quiet", "main"]);
    assert!(matches!(world.push(), Err(MergeError::SharedBranch { .. })));
    assert_eq!(world.on_origin("fix"), theirs.head());
}

#[test]
fn a_commit_that_was_taken_off_the_remote_is_not_put_back() {
    let world = World::diverged();
    let theirs = world.share();
    world.fix.save(&[("private", "oops\n")]);
    world.push().unwrap();
    theirs.git(&["fetch", "--quiet"]);
    theirs.git(&["push", "--quiet", "--force", "origin", "origin/fix~:fix"]);
    assert!(matches!(world.push(), Err(MergeError::Withdrawn { .. })));
    world.engine().fetch().unwrap();
    assert!(matches!(world.push(), Err(MergeError::Withdrawn { .. })));
    world.fix.git(&["reset", "--quiet", "--hard", "HEAD~"]);
    assert_eq!(world.push().unwrap(), PushOutcome::UpToDate);
}

#[test]
fn neither_a_secret_in_an_edit_nor_markers_in_a_conflicting_branch_are_pushed() {
    let world = World::conflicting();
    world.share();
    world.fix.write("b", "b\ntoken = 'ghp_abcdefghijKLMNOPQRST0123456789uvwxyz'\n");
    assert!(world.describe(&world.push().unwrap_err()).contains("b (seems to hold a secret)"));
    world.fix.save(&[("b", "<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> main\n")]);
    assert!(world.describe(&world.push().unwrap_err()).contains("conflict markers"));
    assert_eq!(world.on_origin("fix"), "");
}

#[test]
fn a_remote_that_is_pushed_to_another_address_is_asked_there() {
    let world = World::diverged();
    world.share();
    world.main.git(&["clone", "--quiet", "--bare", "../origin.git", "../fork.git"]);
    world.main.git(&["remote", "set-url", "--push", "origin", "../fork.git"]);
    world.push().unwrap();
    world.fix.save(&[("more", "work\n")]);
    assert_eq!(world.push().unwrap(), PushOutcome::Updated);
}

/// Squashes the remote's `fix` into its main, and deletes it there, as a pull request's button does.
fn squash_upstream(theirs: &Checkout) {
    theirs.git(&["fetch", "--quiet"]);
    theirs.git(&["switch", "--quiet", "main"]);
    theirs.git(&["merge", "--quiet", "--squash", "origin/fix"]);
    theirs.git(&["commit", "--quiet", "--message", "Fix it (#1)"]);
    theirs.git(&["push", "--quiet", "origin", "main", "origin/fix:refs/pull/1/head", ":fix"]);
}

#[test]
fn a_branch_has_landed_once_it_is_squashed_with_a_reviewers_change_that_it_never_saw() {
    let world = World::new();
    let theirs = world.share();
    world.fix.save(&[("a", "mine\n")]);
    world.push().unwrap();
    suggest(&theirs, "a", "better\n");
    let proposed = [ProposedHead {
        branch: "fix".into(),
        remote: "origin".into(),
        reference: "refs/pull/1/head".into(),
    }];
    let standing = || {
        world.engine().fetch().unwrap();
        world.engine().note_squashes(&proposed, &Unattended).unwrap();
        world.preview().standing
    };
    theirs.git(&["push", "--quiet", "origin", "fix:refs/pull/1/head"]);
    theirs.git(&["switch", "--quiet", "main"]);
    world.receive(&theirs, &[("other", "work\n")]);
    assert_eq!(standing(), Standing::Unlanded);
    squash_upstream(&theirs);
    assert_eq!([standing(), standing()], [Standing::Squashed; 2]);
    assert_eq!(
        world.main.git(&["config", "--get-all", "branch.fix.towpathReplaced"]).lines().count(),
        2
    );
}

#[test]
fn work_after_a_squash_upstream_is_proposed_alone() {
    let world = World::new();
    let theirs = world.share();
    world.fix.save(&[("a", "first\n")]);
    world.push().unwrap();
    squash_upstream(&theirs);
    world.fix.save(&[("a", "second\n")]);
    world.engine().fetch().unwrap();
    world.engine().note_squashes(&[], &Unattended).unwrap();
    let propose = || world.engine().propose(&Request::new("fix"), &Unattended);
    assert!(matches!(propose(), Err(MergeError::NeedsRestack { .. })));
    assert!(world.sync().unwrap().is_rebased);
    assert_eq!((propose().unwrap().commits.len(), &*world.fix.read("a")), (1, "second\n"));
}

#[test]
fn a_secret_that_was_committed_and_taken_out_again_is_not_pushed() {
    let world = World::diverged();
    world.share();
    world.fix.save(&[("settings", "token = 'ghp_abcdefghijKLMNOPQRST0123456789uvwxyz'\n")]);
    world.fix.save(&[("settings", "token = $TOKEN\n")]);
    assert_eq!(
        world.describe(&world.push().unwrap_err()),
        "a commit on fix seems to add a secret to settings"
    );
    assert_eq!(world.on_origin("fix"), "");
}

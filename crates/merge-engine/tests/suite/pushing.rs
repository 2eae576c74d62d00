//! Pushing a branch for a pull request.

use towpath_merge_engine::{Destination, PushOutcome};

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

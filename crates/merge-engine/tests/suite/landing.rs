use std::fs;
use std::path::Path;

use towpath_merge_engine::{Action, Agent, MergeError, Request, Surroundings, Unattended};

use crate::{LINES, World, state};

pub(crate) struct Running {
    pub(crate) is_mid_turn: bool,
}

impl Surroundings for Running {
    fn agents_in(&self, _: &Path) -> Vec<Agent> {
        vec![Agent::new("e721", self.is_mid_turn)]
    }
}

#[test]
fn it_fast_forwards_or_makes_a_true_merge_commit_and_then_has_nothing_to_do() {
    let world = World::new();
    world.fix.save(&[("a", "fixed\n")]);
    assert_eq!(
        (world.merge().unwrap().action, world.main.head()),
        (Action::FastForward, world.fix.head())
    );
    world.fix.save(&[("b", "more\n")]);
    world.main.save(&[("c", "main\n")]);
    let parents = format!("{} {}", world.main.head(), world.fix.head());
    assert_eq!(world.merge().unwrap().action, Action::MergeCommit);
    assert_eq!(
        world.main.git(&["log", "-1", "--format=%P|%an|%s"]),
        format!("{parents}|Towpath|Merge branch 'fix' into main")
    );
    assert_eq!(
        (world.merge().unwrap().action, world.main.status().as_str()),
        (Action::Nothing, "")
    );
}

#[test]
fn the_merge_commit_is_the_users_and_is_signed_if_they_sign() {
    let world = World::diverged();
    let signer = world.script(
        "sign",
        "cat >/dev/null; echo '\n[GNUPG:] SIG_CREATED ' >&2; echo sample-signature",
    );
    for (key, value) in [
        ("user.name", "User"),
        ("user.email", "user@example.com"),
        ("commit.gpgSign", "yes"),
        ("gpg.program", "false"),
    ] {
        world.main.git(&["config", key, value]);
    }
    assert!(world.refusal().contains("gpg failed to sign"));
    world.main.git(&["config", "gpg.program", signer.to_str().unwrap()]);
    world.merge().unwrap();
    let commit = world.main.git(&["cat-file", "commit", "HEAD"]);
    assert!(
        commit.contains("\ncommitter User <") && commit.contains("\ngpgsig sample-signature"),
        "{commit}"
    );
}

#[test]
fn unrelated_work_stays_as_it_is_staged_or_not() {
    let world = World::diverged();
    world.main.write("b", "staged\n").write("intended", "later\n").git(&["add", "b"]);
    world
        .main
        .write("b", "and edited\n")
        .write("new", "new\n")
        .write(".env", "secret\n")
        .git(&["add", "-N", "intended"]);
    let before = (world.main.status(), world.main.git(&["show", ":b"]));
    world.merge().unwrap();
    assert_eq!((world.main.status(), world.main.git(&["show", ":b"])), before);
    assert_eq!(
        ["a", "b", ".env"].map(|file| world.main.read(file)),
        ["fixed\n", "and edited\n", "secret\n"]
    );
}

#[test]
fn whatever_it_would_overwrite_stops_it_by_name() {
    type Arrange = fn(&World);
    let cases: [(&str, Arrange); 10] = [
        ("a (modified)", |world| _ = world.main.write("a", "mine\n")),
        ("a (staged)", |world| _ = world.main.write("a", "mine\n").git(&["add", "a"])),
        ("a (deleted)", |world| fs::remove_file(world.main.path().join("a")).unwrap()),
        ("a (modified)", |world| {
            _ = world.main.write("a", "mine\n").git(&["update-index", "--assume-unchanged", "a"])
        }),
        ("a (modified)", |world| {
            _ = world.main.write("a", "mine\n").git(&["update-index", "--skip-worktree", "a"])
        }),
        ("new (untracked)", |world| _ = world.main.write("new", "mine\n")),
        (".env (ignored)", |world| _ = world.main.write(".env", "secret\n")),
        (".env/inner (ignored)", |world| _ = world.main.write(".env/inner", "secret\n")),
        ("target (ignored)", |world| {
            _ = world.main.write("target", "a file where a folder goes\n")
        }),
        ("target/kept (ignored)", |world| {
            _ = world.main.write("target/kept", "mine\n").write("target/other", "fine\n")
        }),
    ];
    for (named, arrange) in cases {
        let world = World::diverged();
        world.main.git(&["config", "merge.autoStash", "true"]);
        world
            .fix
            .write(".env", "theirs\n")
            .write("target/kept", "theirs\n")
            .git(&["add", "--force", ".env", "target"]);
        world.fix.save(&[("new/file", "theirs\n")]);
        arrange(&world);
        assert_eq!(
            world.refusal(),
            format!("it would overwrite work in the checkout of main: {named}")
        );
    }
}

#[test]
fn an_edit_is_found_under_the_name_that_the_base_has_given_the_file() {
    let world = World::new();
    world.fix.save(&[("a", &LINES.replace('1', "fix"))]);
    world.main.git(&["mv", "a", "renamed"]);
    world.main.save(&[]);
    world.main.write("renamed", "mine\n");
    assert!(world.refusal().ends_with("renamed (modified)"));
}

#[test]
fn a_conflict_leaves_both_sides_as_they_were() {
    let world = World::conflicting();
    world.fix.write("leftover", "mine\n");
    let before = state(&world.fix);
    assert_eq!(
        (world.refusal().as_str(), state(&world.fix)),
        ("fix conflicts with main in a", before)
    );
}

#[test]
fn no_setting_keeps_the_work_from_landing() {
    for (key, value) in [
        ("branch.main.mergeOptions", "--squash"),
        ("branch.main.mergeOptions", "-s ours"),
        ("branch.main.mergeOptions", "--no-ff --no-commit"),
        ("pull.twohead", "ours"),
        ("merge.ff", "only"),
        ("merge.ff", "false"),
        ("merge.autoStash", "true"),
    ] {
        let world = World::diverged();
        world.main.write("b", "staged\n").git(&["add", "b"]);
        world.main.git(&["config", key, value]);
        world.script("api/.git/hooks/post-merge", "echo ran > ../post-merge");
        world.merge().unwrap();
        assert!(world.has_landed() && world.home.path().join("post-merge").exists(), "{key}");
        assert_eq!(
            (world.main.read("a").as_str(), world.main.status().as_str()),
            ("fixed\n", "M  b"),
            "{key}"
        );
    }
}

#[test]
fn a_demand_for_signatures_is_obeyed() {
    let world = World::diverged();
    world.main.git(&["config", "merge.verifySignatures", "true"]);
    assert!(world.refusal().contains("does not have a GPG signature"));
}

#[test]
fn whatever_the_user_has_open_stops_it_and_is_left_open() {
    let cases: [(&str, &[&str]); 8] = [
        ("a merge", &["merge", "other"]),
        ("a rebase", &["rebase", "other"]),
        ("a rebase", &["rebase", "--apply", "other"]),
        ("a cherry-pick", &["cherry-pick", "other"]),
        ("a revert", &["revert", "--no-commit", "HEAD"]),
        ("`git am`", &["am", "../patch"]),
        ("a bisect", &["bisect", "start", "HEAD", "HEAD~3"]),
        ("a conflict", &["stash", "pop"]),
    ];
    for (operation, command) in cases {
        let world = World::diverged();
        world.main.write("b", "stashed\n").git(&["stash", "--quiet"]);
        world.branch("other").save(&[("b", "other\n")]);
        world
            .home
            .file("patch", world.main.git(&["format-patch", "-1", "--stdout", "other"]) + "\n");
        world.main.save(&[("b", "main\n")]);
        world.main.succeeds(command);
        world.main.write("b", "resolved by hand\n");
        assert_eq!(world.refusal(), format!("{operation} is still open in ~/api"));
    }
}

#[test]
fn a_base_that_is_checked_out_nowhere_moves_by_compare_and_swap() {
    let world = World::diverged();
    world.main.git(&["switch", "--quiet", "--create", "elsewhere"]);
    let before = state(&world.main);
    let main = world.main.clone();
    let racing = world
        .engine_racing("update-ref", move || _ = main.git(&["branch", "--force", "main", "main~"]));
    assert!(racing.merge(&Request::new("fix"), &Unattended).is_err() && !world.has_landed());
    world.merge().unwrap();
    assert!(world.has_landed() && state(&world.main) == before);
}

#[test]
fn a_base_whose_checkout_is_missing_is_not_moved() {
    let world = World::diverged();
    world.main.git(&["switch", "--quiet", "--detach"]);
    world.main.git(&["worktree", "add", "--quiet", "../mounted", "main"]);
    fs::rename(world.home.path().join("mounted"), world.home.path().join("unmounted")).unwrap();
    assert_eq!(world.refusal(), "main is checked out in ~/mounted, which is missing");
}

#[test]
fn a_base_that_is_rewound_or_switched_meanwhile_is_not_fast_forwarded() {
    for command in
        [&["reset", "--quiet", "--hard", "HEAD~"], &["switch", "--quiet", "--create", "mine"]]
    {
        let world = World::diverged();
        let main = world.main.clone();
        let racing = world.engine_racing("commit-tree", move || _ = main.git(command));
        assert!(matches!(
            racing.merge(&Request::new("fix"), &Unattended),
            Err(MergeError::Raced { .. })
        ));
        assert_eq!(world.main.read("a"), LINES);
    }
}

#[test]
fn success_means_that_the_base_has_it_and_not_that_git_exited_0() {
    let world = World::diverged();
    let main = world.main.clone();
    let racing = world.engine_racing("--ff-only", move || {
        _ = main.git(&["switch", "--quiet", "--create", "mine"])
    });
    assert!(
        matches!(racing.merge(&Request::new("fix"), &Unattended), Err(MergeError::Raced { .. }))
            && !world.has_landed()
    );
}

#[test]
fn work_that_appears_at_the_last_moment_survives() {
    for file in ["a", ".env"] {
        let world = World::diverged();
        world.fix.write(".env", "theirs\n").git(&["add", "--force", ".env"]);
        world.fix.save(&[]);
        let main = world.main.clone();
        let racing = world.engine_racing("--ff-only", move || _ = main.write(file, "mine\n"));
        assert!(racing.merge(&Request::new("fix"), &Unattended).is_err());
        assert_eq!(world.main.read(file), "mine\n");
    }
}

#[test]
fn leftovers_are_committed_with_every_version_and_without_nested_repositories() {
    let world = World::diverged();
    world.fix.write("b", "only staged\n").git(&["add", "b"]);
    world.fix.write("b", "on disk\n").write("new", "new\n").write(".env", "secret\n");
    world.fix.worktree(&world.fix.path().join("nested"), "nested");
    let committed: Vec<String> =
        world.merge().unwrap().committed.iter().map(ToString::to_string).collect();
    assert_eq!(committed, ["b (staged)", "new (untracked)"]);
    assert_eq!(
        ["fix~:b", "main:b"].map(|blob| world.main.git(&["show", blob])),
        ["only staged", "on disk"]
    );
    assert_eq!(
        (world.fix.status().as_str(), world.main.git(&["ls-files", ".env", "nested"]).as_str()),
        ("?? nested/", "")
    );
}

#[test]
fn leftovers_wait_for_the_agent_unless_they_are_left_out() {
    let world = World::diverged();
    world.fix.write("half", "done\n");
    let mut request = Request::new("fix");
    let busy = Running { is_mid_turn: true };
    let error = world.engine().merge(&request, &busy).unwrap_err();
    assert_eq!(error.to_string(), "its work may be half done, since e721 is mid-turn");
    request.with_leftovers = false;
    world.engine().merge(&request, &busy).unwrap();
    assert!(world.has_landed() && world.fix.status() == "?? half");
}

#[test]
fn a_sparse_checkout_hides_no_leftover() {
    let world = World::diverged();
    world.fix.git(&["sparse-checkout", "set", "inside"]);
    world.fix.write("outside/new", "new\n");
    world.merge().unwrap();
    assert_eq!(world.main.read("outside/new"), "new\n");
}

#[test]
fn only_the_tree_that_was_agreed_to_lands() {
    let world = World::diverged();
    let mut request = Request::new("fix");
    world.fix.write("shown", "shown\n");
    request.agreed_tree = Some(world.preview().tree);
    world.fix.write("late", "late\n");
    assert!(matches!(
        world.engine().merge(&request, &Unattended),
        Err(MergeError::NotAsAgreed { .. })
    ));
    fs::remove_file(world.fix.path().join("late")).unwrap();
    world.engine().merge(&request, &Unattended).unwrap();
}

#[test]
fn a_branch_that_is_switched_to_at_the_last_moment_does_not_keep_the_work() {
    for has_reflog in ["true", "false"] {
        let world = World::diverged();
        world.main.git(&["config", "core.logAllRefUpdates", has_reflog]);
        world.main.git(&["branch", "release", "main~"]);
        let main = world.main.clone();
        let before = world.main.git(&["rev-parse", "release", "main"]);
        let racing = world
            .engine_racing("--ff-only", move || _ = main.git(&["switch", "--quiet", "release"]));
        assert!(matches!(
            racing.merge(&Request::new("fix"), &Unattended),
            Err(MergeError::Raced { .. })
        ));
        assert_eq!(world.main.git(&["rev-parse", "release", "main"]), before);
        assert_eq!([world.main.read("a"), world.main.status()], [LINES, ""]);
    }
}

use std::fs::{self, File};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use towpath_merge_engine::{
    MergeError, Progress, RepoPath, Request, Surroundings, Unattended, Verified, VerifyOptions,
    VerifyOutcome,
};
use towpath_testkit::START;

use crate::{LINES, World, files, names, state};

const USER_HOOK: &str = "hooks/session-integrate.sh";
const REPOSITORY_HOOK: &str = ".towpath/hooks/session-integrate.d/check.sh";

impl World {
    pub(crate) fn options(&self) -> VerifyOptions {
        VerifyOptions::new(self.home.programs(), START.parse().unwrap())
    }

    pub(crate) fn verify_with(
        &self,
        options: &VerifyOptions,
        surroundings: &dyn Surroundings,
    ) -> Result<Verified, MergeError> {
        let verified = self.engine().verify(&Request::new("fix"), options, surroundings);
        assert!(
            !self.main.path().join("../api.towpath/trials").exists()
                && !self.main.git(&["worktree", "list"]).contains("trial")
        );
        verified
    }

    pub(crate) fn verify(&self) -> Verified {
        self.verify_with(&self.options(), &Unattended).unwrap()
    }

    fn is_stale(&self) -> bool {
        self.preview().last_verify.unwrap().stale
    }
}

/// Consents, and cancels once a hook has printed `stop`.
#[derive(Default)]
struct Watching(Mutex<Vec<String>>);

impl Surroundings for Watching {
    fn report(&self, progress: Progress<'_>) {
        if let Progress::CheckOutput(line) = progress {
            self.0.lock().unwrap().push(line.to_owned());
        }
    }

    fn is_cancelled(&self) -> bool {
        self.0.lock().unwrap().iter().any(|line| line == "stop")
    }

    fn trusts_hooks(&self, _: &[RepoPath]) -> bool {
        true
    }
}

#[test]
fn every_hook_runs_in_order_on_the_merged_tree_and_no_branch_or_checkout_changes() {
    let world = World::diverged();
    world.fix.write("leftover", "uncommitted\n");
    world.script(USER_HOOK, r#"cat a c leftover; echo "${TOWPATH_TRIAL_WORKTREE#$HOME} ${TOWPATH_SESSION_WORKTREE#$HOME} ${PWD#$HOME}"; git -C "$TOWPATH_PROJECT" status --short"#);
    world.script("hooks/session-integrate.d/2-fails", "echo broken >&2; exit 3");
    world.home.file("hooks/session-integrate.d/10-plain.sh", "echo plain; cat");
    fs::write(world.script("hooks/session-integrate.d/3-no-first-line", ""), "echo bare").unwrap();
    world.script("hooks/session-integrate.d/.hidden", "echo never");
    world.home.file("hooks/session-integrate.d/README", "echo never");
    world
        .main
        .save(&[(REPOSITORY_HOOK, "echo $TOWPATH_BRANCH $TOWPATH_BASE; seq 9000 | tr -d '\\n'")]);
    let before = (state(&world.main), state(&world.fix), world.main.git(&["show-ref"]));
    let watching = Watching::default();

    let verified = world.verify_with(&world.options(), &watching).unwrap();
    let printed = [
        "fixed",
        "main",
        "uncommitted",
        "/api.towpath/trials/fix /fix /api.towpath/trials/fix",
        "plain",
        "broken",
        "bare",
        "fix main",
    ];
    assert_eq!(watching.0.lock().unwrap()[..8], printed);
    let codes: Vec<_> = verified.checks.iter().map(|check| check.exit_code.unwrap()).collect();
    assert_eq!((verified.outcome, codes), (VerifyOutcome::Failed, vec![0, 0, 3, 0, 0]));
    assert!(
        verified.checks[2].output == "broken\n"
            && verified.checks[4].output.len() == 8192
            && verified.checks[4].output.ends_with("9000")
    );
    assert_eq!((state(&world.main), state(&world.fix), world.main.git(&["show-ref"])), before);
    assert!(world.refusal().starts_with("it failed ~/hooks/session-integrate.d/2-fails"));
}

#[test]
fn no_hook_is_no_pass_and_nothing_runs_without_a_merge() {
    assert_eq!(World::diverged().verify().outcome, VerifyOutcome::NothingChecked);
    for (world, outcome) in [
        (World::conflicting(), VerifyOutcome::Conflicts),
        (World::new(), VerifyOutcome::NothingToMerge),
    ] {
        world.script(USER_HOOK, "touch $HOME/ran");
        assert!(world.verify().outcome == outcome && !world.home.path().join("ran").exists());
    }
}

#[test]
fn hooks_that_the_branch_changed_or_removed_need_consent() {
    let world = World::new();
    world.main.save(&[(REPOSITORY_HOOK, "exit 1")]);
    world.sync().unwrap();
    world.fix.write(REPOSITORY_HOOK, "touch $HOME/ran");
    let refused = world.verify();
    assert_eq!(
        (refused.outcome, names(&refused.untrusted_hooks).as_str()),
        (VerifyOutcome::NothingChecked, REPOSITORY_HOOK)
    );
    assert!(!world.home.path().join("ran").exists() && world.preview().last_verify.is_none());
    assert_eq!(
        world.verify_with(&world.options(), &Watching::default()).unwrap().outcome,
        VerifyOutcome::Passed
    );
    fs::remove_file(world.fix.path().join(REPOSITORY_HOOK)).unwrap();
    assert_eq!(names(&world.verify().untrusted_hooks), REPOSITORY_HOOK);
}

#[test]
fn a_timeout_fails_and_a_cancellation_stores_nothing() {
    let world = World::diverged();
    world.script(USER_HOOK, "mkdir -p locked/inner; chmod 500 locked; echo stop; sleep 600");
    assert!(matches!(
        world.verify_with(&world.options(), &Watching::default()),
        Err(MergeError::Cancelled)
    ));
    assert!(world.preview().last_verify.is_none());
    let mut options = world.options();
    options.timeout = Duration::from_millis(50);
    let verified = world.verify_with(&options, &Unattended).unwrap();
    assert!(verified.outcome == VerifyOutcome::Failed && verified.checks[0].timed_out);
}

#[test]
fn a_result_goes_stale_when_either_side_or_the_checks_change() {
    let changes: [fn(&World); 4] = [
        |world| world.main.save(&[("later", "later\n")]),
        |world| world.fix.save(&[]),
        |world| _ = world.fix.write("a", "edited\n"),
        |world| _ = world.script(USER_HOOK, "false"),
    ];
    for change in changes {
        let world = World::diverged();
        world.script(USER_HOOK, "true");
        assert!(world.verify().outcome == VerifyOutcome::Passed && !world.is_stale());
        change(&world);
        assert!(world.is_stale());
        assert_eq!(world.merge().unwrap().verified, None);
    }
}

#[test]
fn the_tree_that_was_verified_is_the_one_that_lands() {
    let world = World::conflicting();
    world.home.file("api/.git/info/attributes", "a merge=counting\n");
    world.main.git(&["config", "merge.counting.driver", "echo x >> $HOME/runs; cp $HOME/runs %A"]);
    world.fix.write("leftover", "uncommitted\n");
    world.script(USER_HOOK, "true");
    let tree = world.verify().tree.unwrap();
    assert_eq!(world.merge().unwrap().verified, Some(VerifyOutcome::Passed));
    assert_eq!(world.main.git(&["rev-parse", "HEAD^{tree}"]), tree.as_str());
}

#[test]
fn cloned_build_output_is_older_than_every_source_and_is_no_link_to_the_original() {
    let world = World::diverged();
    world.fix.write("target/app", "built from old sources\n");
    let future = SystemTime::now() + Duration::from_secs(3600);
    File::open(world.fix.path().join("target/app")).unwrap().set_modified(future).unwrap();
    std::os::unix::fs::symlink(
        world.fix.path().join("target/app"),
        world.fix.path().join("target/link"),
    )
    .unwrap();
    world.script(USER_HOOK, "set -e; grep -q old target/app; for f in a b c; do test $f -nt target/app; done; echo new >> target/link");
    let before = files(world.fix.path());
    assert_eq!((world.verify().outcome, files(world.fix.path())), (VerifyOutcome::Passed, before));
}

#[test]
fn a_cloned_venv_points_at_the_trial() {
    let world = World::diverged();
    world.home.file("api/.git/info/exclude", ".venv");
    let source = world.fix.path().display();
    world
        .fix
        .write(".venv/pyvenv.cfg", LINES)
        .write(".venv/bin/pytest", &format!("#!{source}/.venv/bin/python\n"));
    world.fix.write(".venv/lib/app.pth", &format!("{source}\n{source}-sibling\n"));
    world.script(USER_HOOK, "cat .venv/bin/pytest .venv/lib/app.pth | sed \"s|$HOME||\"");
    assert_eq!(
        world.verify().checks[0].output,
        "#!/api.towpath/trials/fix/.venv/bin/python\n/api.towpath/trials/fix\n/fix-sibling\n"
    );
    assert_eq!(world.fix.status(), "");
}

#[test]
fn a_folder_of_the_users_in_the_trials_place_is_left_alone() {
    let world = World::diverged();
    world.script(USER_HOOK, "basename $PWD");
    world.main.write("../api.towpath/trials/fix/mine", "mine\n");
    let verified =
        world.engine().verify(&Request::new("fix"), &world.options(), &Unattended).unwrap();
    assert_eq!(
        (
            verified.checks[0].output.as_str(),
            world.main.read("../api.towpath/trials/fix/mine").as_str()
        ),
        ("fix-2\n", "mine\n")
    );
}

#[test]
fn a_result_in_the_first_format_is_read() {
    let world = World::diverged();
    world.verify();
    let (file, _) = files(&world.main.path().join(".git/towpath/verified")).pop_last().unwrap();
    fs::write(&file, include_str!("verified-v1.json")).unwrap();
    assert!(file.ends_with("418726395b0d1d7d.json") && world.is_stale(), "{file:?}");
}

#[test]
fn a_hook_behind_a_link_needs_consent_too() {
    let world = World::new();
    std::os::unix::fs::symlink("../ci", world.home.folder("api/.towpath").join("hooks")).unwrap();
    world.main.save(&[("ci/README", "Checks\n")]);
    world.sync().unwrap();
    world.fix.save(&[("ci/session-integrate.sh", "true\n")]);
    assert_eq!(names(&world.verify().untrusted_hooks), "ci/session-integrate.sh");
}

#[test]
fn what_the_merge_deletes_does_not_come_back_as_a_build_folder() {
    let world = World::new();
    world.main.save(&[("node_modules/tracked", "old\n"), (".gitignore", "build\n")]);
    world.sync().unwrap();
    world.fix.write("build/b", "built from b\n").save(&[("a", "fixed\n")]);
    world.main.git(&["rm", "--quiet", "-r", "node_modules", "b"]);
    world.main.save(&[]);
    world.script(USER_HOOK, "ls");
    assert_eq!(world.verify().checks[0].output, "README.md\na\n");
}

#[test]
fn a_check_runs_as_its_first_line_says_however_it_was_saved() {
    for (name, script) in [
        ("session-integrate.sh", "#!/usr/bin/env bash\nif [[ -e bad ]]; then exit 1; fi\n"),
        ("session-integrate.sh", "#!/bin/sh\r\nset -e\r\ntest ! -e bad\r\ntrue\r\n"),
        ("session-integrate.sh", "#!/bin/sh\rtest ! -e bad\r"),
        (
            "session-integrate.sh",
            "\u{feff}#!/bin/sh -e\ntest ! -e bad\ntest -e $(dirname $0)/$(basename $0)\n",
        ),
        ("session-integrate.d/check.awk", "#!/usr/bin/env sh\ntest ! -e bad\n"),
        ("session-integrate", "#!/bin/sh\ntest ! -e bad\n"),
    ] {
        let world = World::diverged();
        world.main.save(&[(&format!(".towpath/hooks/{name}"), script)]);
        world.main.git(&["config", "core.autocrlf", "true"]);
        assert_eq!(world.verify().outcome, VerifyOutcome::Passed, "{script:?}");
        world.fix.write("bad", "");
        assert_eq!(world.verify().outcome, VerifyOutcome::Failed, "{script:?}");
    }
}

#[test]
fn a_check_that_cannot_be_run_fails_and_says_why() {
    for (script, reason) in [
        ("raise SystemExit(1)\n", "it has no #! line"),
        ("#!/no/such/python\n", "`/no/such/python` is not on the PATH"),
        ("#!/bin/sh\n# a comment\rexit 1\n", "its line ends are a mix"),
        ("#\0!\0", "is no script in UTF-8"),
    ] {
        let world = World::diverged();
        world.home.file("hooks/session-integrate.d/check.py", script);
        let verified = world.verify();
        assert!(
            verified.outcome == VerifyOutcome::Failed && verified.checks[0].output.contains(reason),
            "{verified:?}"
        );
    }
}

#[test]
fn a_check_that_is_not_committed_stops_every_landing() {
    let cases: [fn(&World); 3] = [
        |_| (),
        |world| _ = world.home.file("api/.git/info/exclude", ".towpath"),
        |world| world.main.save(&[(REPOSITORY_HOOK, "exit 0")]),
    ];
    for arrange in cases {
        let world = World::diverged();
        arrange(&world);
        world.main.write(REPOSITORY_HOOK, "exit 1");
        world.engine().add_to_order(&[Request::new("fix")]).unwrap();
        let verify = world.verify_with(&world.options(), &Unattended).unwrap_err().to_string();
        for refusal in [verify, world.refusal(), world.run().entries[0].reason.clone().unwrap()] {
            assert!(
                refusal.ends_with(&format!("so they would not run: {REPOSITORY_HOOK}")),
                "{refusal}"
            );
        }
    }
}

#[test]
fn a_failure_stops_a_merge_for_as_long_as_the_tree_is_the_same_unless_it_is_forced() {
    let checks: [fn(&World); 2] = [
        |world| _ = world.verify(),
        |world| {
            world.engine().add_to_order(&[Request::new("fix")]).unwrap();
            world.run();
        },
    ];
    for check in checks {
        let world = World::diverged();
        world.script(USER_HOOK, "false");
        check(&world);
        world.sync().unwrap();
        assert_eq!(world.refusal(), "it failed ~/hooks/session-integrate.sh");
        let mut request = Request::new("fix");
        request.is_forced = true;
        assert_eq!(
            world.engine().merge(&request, &Unattended).unwrap().verified,
            Some(VerifyOutcome::Failed)
        );
    }
}

#[test]
fn a_secret_in_a_checks_output_is_not_stored_even_where_the_output_is_cut() {
    let world = World::diverged();
    world.script(USER_HOOK, "echo ghp_$(seq -s '' 10 29); printf %8160s; exit 1");
    world.engine().add_to_order(&[Request::new("fix")]).unwrap();
    world.run();
    let stored = world.main.read(".git/towpath/order/entries.json");
    assert!(stored.contains("[masked]") && !stored.contains("272829"));
}

#[test]
fn nothing_of_the_main_checkout_is_above_a_trial() {
    let world = World::diverged();
    world.script(USER_HOOK, r#"case $PWD/ in "$TOWPATH_PROJECT"/*) exit 1;; esac"#);
    assert_eq!(world.verify().outcome, VerifyOutcome::Passed);
}

#[test]
fn a_trial_that_was_left_in_the_first_format_is_swept() {
    let world = World::diverged();
    world.main.git(&["worktree", "add", "--quiet", "--detach", ".towpath/trial/old"]);
    world.home.file("api/.git/towpath/trials/old", "");
    world.verify();
    assert!(!world.main.path().join(".towpath").exists());
}

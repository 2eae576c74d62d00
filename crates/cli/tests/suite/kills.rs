//! Commands that are killed at a call to git or at a write, their own or git's, and are then run again.
//!
//! A seeded sample of the steps is tried. With `TOWPATH_TEST_EVERY_KILL` set, all are.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use towpath_testkit::{Oracle, TestRepository};

use crate::interrupted::project;
use crate::landing::Project;

const SAMPLE: usize = 12;
const SEED: usize = 7;

fn preloaded() -> &'static Path {
    static LIBRARY: OnceLock<PathBuf> = OnceLock::new();
    LIBRARY.get_or_init(|| {
        let library =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("kills-{}.so", std::process::id()));
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/kills.c");
        let compiled = Command::new("cc")
            .args(["-shared", "-fPIC", source, "-ldl", "-o"])
            .arg(&library)
            .status();
        assert!(compiled.unwrap().success());
        library
    })
}

impl Project {
    /// Whether it was killed, and the steps that it took.
    fn run_until(&self, step: usize, arguments: &[&str]) -> (bool, String) {
        let mut command = self.command(arguments);
        let steps = self.world.home.file("steps", "");
        // What it leaves in its temporary folder goes with this one.
        let temporary = towpath_testkit::Home::new();
        command.env("LD_PRELOAD", preloaded()).env("TMPDIR", temporary.path());
        command.env("KILL_AT", step.to_string()).env("KILL_STEPS", &steps);
        let status =
            command.env("KILL_BELOW", std::process::id().to_string()).output().unwrap().status;
        (status.signal() == Some(9), fs::read_to_string(steps).unwrap())
    }

    fn succeed(&self, arguments: &[&str]) {
        let said = self.run(arguments);
        assert!(!said.contains("[exit"), "{arguments:?}: {said}");
    }

    fn has_branch(&self, name: &str) -> bool {
        !self.main.git(&["branch", "--list", name]).is_empty()
    }

    fn is_settled(&self) -> bool {
        self.main.read(".git/towpath/journal.json").contains(r#""pending":null"#)
    }

    /// The killed one may have got to its end.
    fn undo_again(&self, command: &[&str]) {
        let said = self.run(command);
        assert!(
            !said.contains("[exit") || said.contains("no landing or deletion to undo"),
            "{said}"
        );
    }

    /// With `fix` as it is when the leftovers have not been committed.
    fn assert_fix_is_whole(&self) {
        let found = [self.fix.status(), self.fix.read("a"), self.fix.read("target/by-hand")];
        assert_eq!(found, ["MM b", "fixed\n", "kept"]);
        assert_eq!(self.main.git(&["config", "branch.fix.description"]), "kept");
    }
}

/// Kills `command` on a project that `arrange` has prepared, and has `retry` run it again and check the end.
fn kill(command: &[&str], arrange: fn(&Project), retry: fn(&Project, &[&str])) {
    let fresh = || {
        let project = project();
        project.world.home.file("api/.git/info/exclude", "target");
        project.fix.write("target/by-hand", "kept");
        arrange(&project);
        project
    };
    let (_, steps) = fresh().run_until(0, command);
    assert!(steps.contains('t') && steps.contains('g'), "{steps}");
    let stride = if std::env::var_os("TOWPATH_TEST_EVERY_KILL").is_some() {
        1
    } else {
        steps.len() / SAMPLE
    };
    let mut kills = 0;
    let mut failures = Vec::new();
    for step in (1 + SEED % stride..=steps.len()).step_by(stride) {
        let project = fresh();
        if project.run_until(step, command).0 {
            kills += 1;
            let check = || {
                retry(&project, command);
                project.assert_users_work_is_intact("after the retry");
                Oracle::of(&project.main).assert_sound();
                // A lock that was left would stop these.
                project.main.git(&["gc", "--quiet", "--prune=now"]);
                project.succeed(&["start", "later", "--print"]);
            };
            failures.extend(catch_unwind(AssertUnwindSafe(check)).err().map(|_| step));
        }
    }
    assert!(failures.is_empty(), "{command:?} did not recover from steps {failures:?} of {steps}");
    assert!(kills * stride * 10 >= steps.len() * 9, "{kills} kills in {} steps", steps.len());
}

#[test]
fn start() {
    let arrange = |project: &Project| {
        project.main.write("target/one", "built").write("target/two", "built");
        project.script("towpath/hooks/session-created.sh", ": > target/hooked");
    };
    kill(&["start", "new", "--print"], arrange, |project, command| {
        project.succeed(command);
        let new =
            TestRepository::at_path(&project.world.home.path().join("api.towpath/worktrees/new"));
        assert_eq!(
            ["a", "target/one", "target/two", "target/hooked"].map(|file| new.read(file)),
            ["a\n", "built", "built", ""]
        );
        assert_eq!(
            [new.status(), new.git(&["config", "branch.towpath/new.towpathBase"])],
            ["", "main"]
        );
    });
}

#[test]
fn sync() {
    kill(
        &["sync", "fix"],
        |_| (),
        |project, command| {
            project.succeed(command);
            assert_eq!(
                [project.fix.read("b"), project.fix.read("c"), project.fix.status()],
                ["left over\n", "main\n", ""]
            );
            assert!(project.fix.git(&["log", "--patch", "--", "b"]).contains("+only staged"));
        },
    );
}

#[test]
fn sync_with_a_conflict() {
    let arrange = |project: &Project| {
        _ = project.main.write("a", "main\n").git(&["commit", "--message", "Change a", "a"])
    };
    kill(&["sync", "fix"], arrange, |project, command| {
        let said = project.run(command);
        assert!(said.contains("| Conflict: a"), "{said}");
        project.fix.save(&[("a", "both\n")]);
        assert_eq!([project.fix.read("b"), project.fix.read("c")], ["left over\n", "main\n"]);
        assert_eq!(project.fix.git(&["rev-parse", "HEAD^2"]), project.main.head());
    });
}

#[test]
fn merge_and_delete() {
    kill(
        &["merge", "fix", "--delete"],
        |_| (),
        |project, command| {
            if project.has_branch("fix") || !project.is_settled() {
                project.succeed(command);
            }
            assert!(
                project.has_landed_everything()
                    && !project.fix.path().exists()
                    && !project.has_branch("fix")
            );
            while !project.run(&["undo"]).contains("[exit 1]") {}
            let found =
                [project.main.read("a"), project.fix.status(), project.fix.read("target/by-hand")];
            assert_eq!(found, ["a\n", "", "kept"]);
        },
    );
}

#[test]
fn land_run() {
    let arrange = |project: &Project| {
        project.script("towpath/hooks/session-integrate.sh", "test -e last");
        project
            .main
            .worktree(&project.world.home.path().join("last"), "last")
            .save(&[("last", "last")]);
        project.succeed(&["land", "add", "fix", "last"]);
    };
    kill(&["land", "run"], arrange, |project, command| {
        project.succeed(command);
        assert!(project.has_landed_everything() && project.main.read("last") == "last");
        assert_eq!(project.main.git(&["worktree", "list"]).lines().count(), 3);
    });
}

#[test]
fn remove() {
    kill(
        &["remove", "fix", "--force"],
        |_| (),
        |project, command| {
            if project.has_branch("fix") || !project.is_settled() {
                project.succeed(command);
            }
            assert!(!project.fix.path().exists() && !project.has_branch("fix"));
            project.succeed(&["undo"]);
            project.assert_fix_is_whole();
        },
    );
}

#[test]
fn undo_of_a_removal() {
    kill(
        &["undo"],
        |project| project.succeed(&["remove", "fix", "--force"]),
        |project, command| {
            project.undo_again(command);
            project.assert_fix_is_whole();
        },
    );
}

#[test]
fn undo_of_a_removal_that_is_no_longer_set_aside() {
    let arrange = |project: &Project| {
        project.succeed(&["remove", "fix", "--force"]);
        fs::remove_dir_all(project.main.path().join(".git/towpath/removed")).unwrap();
    };
    kill(&["undo"], arrange, |project, command| {
        project.undo_again(command);
        assert_eq!(
            [project.fix.status(), project.fix.read("a"), project.fix.read("b")],
            [" M b", "fixed\n", "left over\n"]
        );
    });
}

#[test]
fn undo_of_a_landing() {
    let arrange = |project: &Project| {
        project
            .main
            .worktree(&project.world.home.path().join("first"), "first")
            .save(&[("first", "first\n")]);
        project.succeed(&["merge", "first"]);
        project.succeed(&["merge", "fix", "--delete"]);
    };
    kill(&["undo"], arrange, |project, command| {
        if project.main.read(".git/towpath/journal.json").contains(r#""branch":"fix""#) {
            project.succeed(command);
        }
        let found = [
            project.main.read("a"),
            project.main.read("first"),
            project.fix.status(),
            project.fix.read("target/by-hand"),
        ];
        assert_eq!(found, ["a\n", "first\n", "", "kept"]);
    });
}

/// Stacks `child` on `fix`, with a file of its own that is not committed.
fn stack_a_child(project: &Project) {
    let child = project.fix.worktree(&project.world.home.path().join("child"), "child");
    child.git(&["config", "branch.child.towpathBase", "fix"]);
    child.save(&[("a", "fixed by the child\n")]);
    child.write("draft", "kept");
}

fn assert_linear(project: &Project, branch: &str) {
    assert_eq!(project.main.git(&["rev-list", "--merges", branch]), "");
}

/// A child that the kill left unmoved is restacked by its next sync.
fn merge_again_and_restack(project: &Project, command: &[&str]) {
    project.succeed(command);
    project.succeed(&["sync", "child", "--no-commit"]);
    let child = TestRepository::at_path(&project.world.home.path().join("child"));
    let found = [project.main.read("b"), child.read("a"), child.read("b"), child.status()];
    assert_eq!(found, ["left over\n", "fixed by the child\n", "left over\n", "?? draft"]);
    assert_eq!(child.git(&["rev-parse", "HEAD^"]), project.main.head());
    assert_eq!(project.main.git(&["log", "--format=%s", "main"]).matches("Work in fix").count(), 1);
    assert_linear(project, "child");
}

#[test]
fn merge_by_squash() {
    kill(&["merge", "fix", "--strategy", "squash"], stack_a_child, merge_again_and_restack);
}

#[test]
fn merge_by_rebase() {
    kill(&["merge", "fix", "--strategy", "rebase"], stack_a_child, merge_again_and_restack);
}

#[test]
fn sync_by_rebase() {
    kill(
        &["sync", "fix", "--strategy", "rebase"],
        |_| (),
        |project, command| {
            project.succeed(command);
            assert_eq!(
                [project.fix.read("b"), project.fix.read("c"), project.fix.status()],
                ["left over\n", "main\n", ""]
            );
            assert!(project.fix.git(&["log", "--patch", "--", "b"]).contains("+only staged"));
            assert_linear(project, "fix");
        },
    );
}

#[test]
fn land_run_by_squash() {
    let arrange = |project: &Project| {
        project
            .main
            .worktree(&project.world.home.path().join("last"), "last")
            .save(&[("last", "last")]);
        project.succeed(&["land", "add", "fix", "last"]);
    };
    kill(&["land", "run", "--strategy", "squash"], arrange, |project, command| {
        project.succeed(command);
        assert_eq!([project.main.read("b"), project.main.read("last")], ["left over\n", "last"]);
        assert_eq!(
            project.main.git(&["log", "-3", "--format=%s"]),
            "Work in last\nWork in fix\nWork in api"
        );
    });
}

#[test]
fn undo_of_a_squash_and_its_restacking() {
    let arrange = |project: &Project| {
        stack_a_child(project);
        project.succeed(&["merge", "fix", "--strategy", "squash"]);
    };
    kill(&["undo"], arrange, |project, command| {
        while !project.run(command).contains("[exit 1]") {}
        let child = TestRepository::at_path(&project.world.home.path().join("child"));
        assert_eq!(
            [project.main.read("a"), child.read("b"), child.status()],
            ["a\n", "b\n", "?? draft"]
        );
    });
}

//! Commands that are killed, or asked to stop.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::landing::Project;

/// A project with leftovers on its branch, and work of the user's in the base's checkout.
pub(crate) fn project() -> Project {
    let project = Project::new();
    project.fix.write("b", "only staged\n").git(&["add", "b"]);
    project.fix.write("b", "left over\n");
    project.main.git(&["config", "branch.fix.description", "kept"]);
    project.main.write("c", "staged\n").git(&["add", "c"]);
    project.main.write("c", "and edited\n");
    project
}

impl Project {
    /// Runs a command whose git is wrapped in this script, where `git` is the real one.
    fn wrapped(&self, arguments: &[&str], script: &str) -> Command {
        let mut command = self.command(arguments);
        let home = self.world.home.path().display();
        self.script("wrapper/git", &format!("PATH={home}/bin\n{script}"));
        command.env("PATH", format!("{home}/wrapper"));
        command
    }

    /// Kills the command at the `moment`th of the times just before and just after git writes.
    /// Every change to the journal lies between two of those. False if it ends first.
    fn is_killed_at(&self, moment: usize, arguments: &[&str]) -> bool {
        self.world.home.file("moments", "0\n");
        let script = format!(
            r#"tick() {{ read n < "$HOME/moments"; echo $((n + 1)) > "$HOME/moments"; test $n != {moment} || {{ kill -9 $PPID; exit; }}; }}
            test -n "$GIT_TRACE2_EVENT" || exec git "$@"
            tick; git "$@"; status=$?; tick; exit $status"#
        );
        self.wrapped(arguments, &script).output().unwrap().status.signal() == Some(9)
    }

    pub(crate) fn assert_users_work_is_intact(&self, context: &str) {
        let found = [self.main.status(), self.main.read("c"), self.main.git(&["show", ":c"])];
        assert_eq!(found, ["MM c", "and edited\n", "staged"], "{context}");
    }

    pub(crate) fn has_landed_everything(&self) -> bool {
        self.main.read("b") == "left over\n"
            && self.main.git(&["log", "--patch", "--", "b"]).contains("+only staged")
    }
}

/// Kills `command` at each moment in turn, on a project that `arrange` has prepared, and has `check` recover.
fn at_every_moment(
    command: &[&str],
    arrange: fn(&Project),
    check: fn(&Project) -> String,
) -> String {
    let mut said = String::new();
    for moment in 0.. {
        let project = project();
        arrange(&project);
        if !project.is_killed_at(moment, command) {
            break;
        }
        said += &check(&project);
        project.assert_users_work_is_intact(&format!("moment {moment}: {said}"));
    }
    said
}

#[test]
fn a_merge_and_its_deletion_recover_from_a_kill_at_each_step() {
    let said = at_every_moment(
        &["merge", "fix", "--delete"],
        |_| (),
        |project| {
            let said = project.run(&["merge", "fix", "--delete"]);
            assert!(project.has_landed_everything() && !project.fix.path().exists(), "{said}");
            assert_eq!(project.main.git(&["branch", "--list", "fix"]), "", "{said}");
            while !project.run(&["undo"]).contains("[exit 1]") {}
            assert_eq!(
                [project.main.read("a"), project.fix.read("b")],
                ["a\n", "left over\n"],
                "{said}"
            );
            said
        },
    );
    for news in [
        "landing of fix has been rolled back",
        "landing of fix has been finished",
        "commit on fix has been finished",
        "deletion of fix has been finished",
    ] {
        assert!(said.contains(news), "{news}: {said}");
    }
}

#[test]
fn an_undo_recovers_from_a_kill_at_each_step_and_takes_back_no_more_than_one() {
    let arrange = |project: &Project| {
        project
            .main
            .worktree(&project.world.home.path().join("first"), "first")
            .save(&[("first", "first\n")]);
        project.run(&["merge", "first"]);
        project.run(&["merge", "fix", "--delete"]);
    };
    let said = at_every_moment(&["undo"], arrange, |project| {
        let said = project.run(&["undo"]);
        assert_eq!(
            [project.main.read("a"), project.main.read("first"), project.fix.read("b")],
            ["a\n", "first\n", "left over\n"],
            "{said}"
        );
        said
    });
    assert!(
        said.contains("undo on main has been rolled back")
            && said.contains("undo on main has been finished"),
        "{said}"
    );
}

#[test]
fn a_sync_recovers_from_a_kill_at_each_step() {
    at_every_moment(
        &["sync", "fix"],
        |_| (),
        |project| {
            let said = project.run(&["sync", "fix"]);
            assert_eq!([project.fix.read("c"), project.fix.status()], ["main\n", ""], "{said}");
            said
        },
    );
    let conflict = |project: &Project| {
        drop(project.main.write("a", "main\n").git(&["commit", "--message", "Change a", "a"]))
    };
    at_every_moment(&["sync", "fix"], conflict, |project| {
        let said = project.run(&["sync", "fix"]) + &project.run(&["sync", "fix", "--abort"]);
        assert!(
            said.contains("| Conflict: a")
                && project.fix.status().is_empty()
                && project.fix.read("b") == "left over\n",
            "{said}"
        );
        said
    });
}

#[test]
fn a_landing_that_is_killed_with_git_in_the_middle_of_the_checkout_is_finished() {
    let project = project();
    project.script(
        "filter",
        r#"read towpath < "$HOME/pid" && : > "$HOME/pid" && kill -9 $towpath $PPID; /bin/cat"#,
    );
    project.world.home.file("api/.git/info/attributes", "z filter=trap\n");
    project.main.git(&[
        "config",
        "filter.trap.smudge",
        project.world.home.path().join("filter").to_str().unwrap(),
    ]);
    let killed = project
        .wrapped(&["merge", "fix"], r#"echo $PPID > "$HOME/pid"; exec git "$@""#)
        .output()
        .unwrap();
    assert!(
        killed.status.signal() == Some(9) && project.main.path().join(".git/index.lock").exists()
    );
    assert_eq!(project.main.read("a"), "fixed\n");

    let said = project.run(&["merge", "fix"]);
    assert!(
        said.contains("an interrupted landing of fix has been finished")
            && project.has_landed_everything(),
        "{said}"
    );
    project.assert_users_work_is_intact(&said);
}

#[test]
fn a_trial_goes_on_ctrl_c_and_after_a_kill_with_the_next_verify() {
    let project = project();
    let has_trial = || {
        project.world.home.path().join("api.towpath").exists()
            || project.main.git(&["worktree", "list"]).contains("trial")
    };
    let verify = |hook: &str| {
        project.script("towpath/hooks/session-integrate.sh", hook);
        project.run(&["verify", "fix"])
    };
    assert!(
        verify("kill -INT $PPID; exec /bin/sleep 600").ends_with("error: interrupted\n[exit 1]")
            && !has_trial()
    );
    verify("kill -9 $PPID");
    assert!(has_trial());
    project.assert_users_work_is_intact("with a trial left over");
    assert!(verify("true").contains("passed 1 check") && !has_trial());
}

#[test]
fn ctrl_c_ends_the_model_too() {
    let world = crate::World::demo();
    let script = r#"kill -INT $PPID; exec /bin/sleep 600"#;
    world.home.file(
        "towpath/config.toml",
        format!("[summary]\ncommand = ['/bin/sh', '-c', '{script}']\n"),
    );
    assert_eq!(world.run(&["summarize", "e721"]), "error: `/bin/sh` was interrupted\n[exit 1]");
}

#[test]
fn ctrl_c_does_not_stop_a_landing_half_way() {
    let project = project();
    let script = r#"case "$*" in *--ff-only*) kill -INT $PPID;; esac; exec git "$@""#;
    assert!(
        project.wrapped(&["merge", "fix"], script).output().unwrap().status.success()
            && project.has_landed_everything()
    );
}

#[test]
fn a_git_hook_that_calls_towpath_is_refused_and_heard() {
    let project = project();
    project
        .script("api/.git/hooks/post-merge", &format!("'{}' undo", env!("CARGO_BIN_EXE_towpath")));
    let said = project.run(&["merge", "fix"]);
    assert!(
        said.contains("  error: a git hook cannot change the repository")
            && project.has_landed_everything(),
        "{said}"
    );
}

#[test]
fn a_land_order_that_is_killed_at_each_step_loses_no_entry_and_no_note() {
    let arrange = |project: &Project| {
        for (name, file) in [("clash", "a"), ("last", "last")] {
            project
                .main
                .worktree(&project.world.home.path().join(name), name)
                .save(&[(file, name)]);
        }
        project.run(&["land", "add", "fix", "clash", "last"]);
    };
    let said = at_every_moment(&["land", "run"], arrange, |project| {
        let said = project.run(&["land", "run"]);
        assert!(project.has_landed_everything() && project.main.read("last") == "last", "{said}");
        let [order, notes] = ["land", "notes"].map(|command| project.run(&[command]));
        assert!(
            order.lines().count() == 2
                && order.contains("returned")
                && notes.contains("| Conflict: a"),
            "{order}{notes}"
        );
        said
    });
    assert!(
        said.contains("landing of last has been finished")
            && said.contains("sync of clash has been finished"),
        "{said}"
    );
}

#[test]
fn a_land_order_that_is_killed_in_a_check_lands_nothing_and_leaves_no_trial() {
    let project = project();
    project.script(
        "towpath/hooks/session-integrate.sh",
        "test -e ~/killed || { echo > ~/killed; kill -9 $PPID; }",
    );
    project.run(&["land", "add", "fix"]);
    assert_eq!(project.command(&["land", "run"]).output().unwrap().status.signal(), Some(9));
    assert_eq!(project.main.read("a"), "a\n");
    assert!(project.run(&["land", "run"]).starts_with("Landed 1 of 1, with 1 run"));
    assert!(
        project.has_landed_everything() && !project.world.home.path().join("api.towpath").exists()
    );
}

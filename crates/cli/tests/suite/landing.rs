//! The commands that work on branches.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use insta::assert_snapshot;
use serde_json::json;
use towpath_testkit::TestRepository;

use crate::World;

/// A repository `api` whose `main` has gone on, with the worktree `fix` and a session that worked there.
pub(crate) struct Project {
    pub(crate) world: World,
    pub(crate) main: TestRepository,
    pub(crate) fix: TestRepository,
}

impl Project {
    pub(crate) fn new() -> Self {
        let world = World::empty();
        let main = world.home.repository("api");
        main.save(&[("a", "a\n"), ("b", "b\n")]);
        let fix = main.worktree(&world.home.path().join("fix"), "fix");
        fix.save(&[("a", "fixed\n"), ("z", "new\n")]);
        main.save(&[("c", "main\n")]);
        world
            .home
            .claude("e721", main.path())
            .prompt("Fix it")
            .edit(fix.path().join("a"))
            .reply("Done")
            .write();
        Self { world, main, fix }
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.world.command(arguments);
        command.current_dir(self.main.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_AUTHOR_DATE", crate::NOW).env("GIT_COMMITTER_DATE", crate::NOW);
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> String {
        self.world.describe(&self.command(arguments).output().unwrap())
    }

    pub(crate) fn transcript(&self, commands: &[&str]) -> String {
        let run = |line: &&str| {
            format!("$ {line}\n{}\n", self.run(&Vec::from_iter(line.split(' '))).trim_end())
        };
        commands.iter().map(run).collect()
    }

    pub(crate) fn json(&self, arguments: &[&str]) -> serde_json::Value {
        self.world.json_of(arguments, |arguments| self.command(arguments))
    }

    pub(crate) fn script(&self, path: &str, body: &str) {
        let file = self.world.home.file(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Has this process stand in for the session's client.
    #[cfg(target_os = "linux")]
    pub(crate) fn set_status(&self, status: &str) {
        self.set_status_of(std::process::id(), status);
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn set_status_of(&self, pid: u32, status: &str) {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
        let started = stat.rsplit_once(") ").unwrap().1.split(' ').nth(19).unwrap();
        let record =
            json!({ "pid": pid, "sessionId": "e721", "procStart": started, "status": status });
        fs::rename(
            self.world.home.file("record", record.to_string()),
            self.world.home.folder(".claude/sessions").join("1.json"),
        )
        .unwrap();
    }
}

#[test]
fn a_branch_goes_from_preview_to_landed_and_back() {
    let project = Project::new();
    project.fix.write("notes", "left over\n");
    project.script("towpath/hooks/session-integrate.sh", "echo \"checking $TOWPATH_SESSION_ID\"");
    assert_snapshot!(project.transcript(&["verify fix", "preview e721", "merge ../fix --delete", "undo", "undo"]), @r"
    $ verify fix
    fix → main: passed 1 check
    Checking out the merge in ~/api.towpath/trials/fix
    Running ~/towpath/hooks/session-integrate.sh
      checking e721
    $ preview e721
    fix → main
    Commits      1 ahead, 1 behind
                 e57e160d Work in fix
    Merge        clean, as a merge commit
    Verify       passed 1, just now (2026-03-05 12:00 UTC)
    Worktree     ~/fix
    Sessions     e721 (claude, resumable): Fix it

    Changes      3 files, +3 -1
    Files        M a +1 -1
                 A notes (uncommitted) +1
                 A z +1
    $ merge ../fix --delete
    Merged fix into main as 1864ee48, which passed its checks.
    Deleted fix and ~/fix. Its files are kept for 14 days.
    Committed 1 leftover file on fix:
      notes (new)
    $ undo
    Took back the landing of fix: main is at 4c3b95c6 again.
    Brought back fix in ~/fix
    $ undo
    error: there is no landing or deletion to undo
    [exit 1]
    ");
}

#[test]
fn a_conflict_goes_back_to_its_worktree() {
    let project = Project::new();
    let rival = project.main.worktree(&project.world.home.path().join("rival"), "rival");
    rival.save(&[("z", "other\n")]);
    project
        .world
        .home
        .codex("cccc", rival.path())
        .prompt("Go")
        .edit(rival.path().join("z"))
        .write();
    project.main.save(&[("a", "main\n")]);
    project.main.write("z", "mine\n");
    let commands = [
        "preview fix",
        "verify fix",
        "merge fix",
        "sync fix",
        "branches",
        "merge fix",
        "sync fix --abort",
        "merge rival",
    ];
    assert_snapshot!(project.transcript(&commands), @r"
    $ preview fix
    fix → main
    Commits      1 ahead, 2 behind
                 e57e160d Work in fix
    Merge        conflicts in 1 file
    Verify       not run
    Worktree     ~/fix
    Sessions     e721 (claude, resumable): Fix it

    Changes      2 files, +2 -1
    Files        M a (conflict) +1 -1
                 A z (you are editing it) +1

    Overlaps     rival (session cccc) would conflict in z
    $ verify fix
    fix → main: conflicts in a, so nothing was run
    hint: `towpath sync fix` opens the conflict in the branch's own worktree
    [exit 1]
    $ merge fix
    error: fix conflicts with main in a
    hint: `towpath sync fix` opens the conflict in the branch's own worktree
    [exit 1]
    $ sync fix
    Your branch's base was merged into your worktree, and that merge is still open.

    | Base: main
    | Worktree: $HOME/fix
    | Conflict: a

    Resolve each conflict so that it keeps the intent of both sides: yours and the base's.
    Then stage the files with `git add`, and finish with `git commit --no-edit`.
    Do not abort the merge, and do not rebase or reset.
    warning: the conflict note for fix is not delivered, since its session is not running; it waits in `towpath notes`
    error: sync unresolved: fix conflicts with main
    hint: have it resolved and committed there, or give up with `towpath sync fix --abort`
    [exit 1]
    $ branches
    BRANCH BASE AHEAD BEHIND DIRTY MERGE           SESSION STATE     OVERLAPS
    fix    main 1     2      2     sync unresolved e721    resumable rival
    rival  main 1     1      -     clean, blocked  cccc    resumable fix

    These would conflict with each other:
      fix and rival: z
    $ merge fix
    error: sync unresolved: a merge is still open in $HOME/fix
    hint: resolve and commit it there, or give it up with `towpath sync fix --abort`
    [exit 1]
    $ sync fix --abort
    fix is back where it was before the sync.
    $ merge rival
    error: it would overwrite work in the checkout of main: z (untracked)
    hint: commit those files, or move them away, and try again
    [exit 1]
    ");
}

#[test]
fn what_cannot_be_worked_on_is_named() {
    let project = Project::new();
    project.main.write("docs/guide", "text\n");
    assert_snapshot!(project.transcript(&["merge", "merge docs", "merge fix --base nowhere", "sync fix --abort", "preview /"]), @r#"
    $ merge
    error: main is the base itself
    hint: name the branch; `towpath branches` lists those with a worktree
    [exit 1]
    $ merge docs
    error: "docs" is no local branch, worktree or session
    hint: `towpath branches` and `towpath sessions` list them
    [exit 1]
    $ merge fix --base nowhere
    error: there is no local branch nowhere
    hint: `git branch` lists them
    [exit 1]
    $ sync fix --abort
    error: fix has no open merge that a sync began
    hint: `git merge --abort` closes a merge of your own
    [exit 1]
    $ preview /
    error: / is in no usable git repository: not a git repository (or any of the parent directories): .git
    hint: run it in a repository, unless the command can name a worktree or a session
    [exit 1]
    "#);
}

#[test]
fn a_failing_check_is_shown_with_its_output_and_a_changed_hook_waits_for_consent() {
    let project = Project::new();
    project.fix.save(&[(
        ".towpath/hooks/session-integrate.d/test.sh",
        "printf '\\033[31m1 failed\\033[0m\\n'; exit 2",
    )]);
    assert_snapshot!(project.transcript(&["verify fix", "verify fix --trust-hooks"]), @r"
    $ verify fix
    fix → main: nothing checked, since the branch has changed .towpath/hooks/session-integrate.d/test.sh
    hint: read those changes, and then run `towpath verify fix --trust-hooks`
    [exit 1]
    $ verify fix --trust-hooks
    .towpath/hooks/session-integrate.d/test.sh exited 2
      1 failed
    fix → main: failed 1 of 1 check
    Checking out the merge in ~/api.towpath/trials/fix
    Running .towpath/hooks/session-integrate.d/test.sh
      1 failed
    [exit 1]
    ");
}

#[test]
fn every_document_fits_its_schema() {
    let project = Project::new();
    let preview = project.json(&["preview", "fix"]);
    assert_eq!(
        ["ahead", "behind", "files", "outcome", "conflicts"].map(|field| &preview[field]),
        [&json!(1), &json!(1), &json!(["a", "z"]), &json!("clean"), &json!([])]
    );
    assert_eq!(project.json(&["branches"])["branches"][0]["sessions"][0]["id"], "e721");
    assert_eq!(project.json(&["verify", "fix"])["outcome"], "nothing_checked");
    assert_eq!(project.json(&["sync", "fix"])["outcome"], "synced");
    project.main.write("z", "mine\n");
    assert_eq!(
        project.json(&["merge", "fix"])["blockers"][0]["edits"],
        json!([{ "path": "z", "kind": "untracked" }])
    );
    fs::remove_file(project.main.path().join("z")).unwrap();
    assert_eq!(project.json(&["merge", "fix", "--delete"])["merged"]["action"], "fast_forward");
    assert_eq!(project.json(&["undo"])["restored"]["branch"], "fix");
}

#[test]
fn gits_own_variables_do_not_point_it_at_another_checkout() {
    let project = Project::new();
    project.fix.write("notes", "left over\n");
    let git_folder = project.main.path().join(".git");
    let mut merge = project.command(&["merge", "fix"]);
    assert!(
        merge
            .env("GIT_INDEX_FILE", git_folder.join("index"))
            .env("GIT_DIR", git_folder)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        [project.main.read("notes"), project.main.status(), project.fix.status()],
        ["left over\n", "", ""]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_session_that_is_mid_turn_holds_up_its_leftovers_unless_it_is_the_caller() {
    use std::io::{BufRead, BufReader};

    let project = Project::new();
    project.fix.write("half", "done\n");
    project.set_status("busy");
    assert_snapshot!(project.transcript(&["merge fix", "merge fix --no-commit --delete"]), @r"
    $ merge fix
    error: its work may be half done, since session e721 is mid-turn
    hint: wait for the turn to end, or land only what is committed with --no-commit
    [exit 1]
    $ merge fix --no-commit --delete
    Merged fix into main as 3a8db18c.
    error: fix is not deleted, because session e721 is running there; and these would be lost: half (untracked)
    hint: it has landed; once that is dealt with, the same command deletes it
    [exit 1]
    ");

    let mut sync = project
        .command(&["sync", "fix"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(sync.stderr.take().unwrap()).lines();
    assert_eq!(said.next().unwrap().unwrap(), "Waiting for session e721 to end its turn");
    assert_eq!(project.fix.status(), "?? half");
    project.set_status("idle");
    assert!(sync.wait().unwrap().success() && project.fix.status().is_empty());

    project.set_status("busy");
    project.fix.write("more", "done\n");
    assert!(
        project
            .command(&["merge", "fix"])
            .env("CLAUDECODE", "1")
            .output()
            .unwrap()
            .status
            .success()
    );
}

#[test]
fn eight_merges_at_once_all_land() {
    let project = Project::new();
    project.main.write("b", "staged\n").git(&["add", "b"]);
    let names = Vec::from_iter((0..8).map(|number| format!("n{number}")));
    for name in &names {
        project
            .main
            .worktree(&project.world.home.path().join(name), name)
            .write(name, "left over\n");
    }
    let start = |name: &String| {
        project
            .command(&["merge", name, "--delete"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    };
    for merge in Vec::from_iter(names.iter().map(start)) {
        let output = merge.unwrap().wait_with_output().unwrap();
        assert!(output.status.success(), "{}", project.world.describe(&output));
    }
    assert!(
        names.iter().all(|name| project.main.read(name) == "left over\n")
            && project.main.status() == "M  b"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_session_in_the_same_files_on_the_base_is_named() {
    let project = Project::new();
    project
        .world
        .home
        .claude("e721", project.main.path())
        .prompt("Go")
        .edit(project.main.path().join("a"))
        .write();
    project.set_status("idle");
    assert!(
        project
            .run(&["preview", "fix"])
            .ends_with("Overlaps     session e721 is changing the same files on main\n")
    );
}

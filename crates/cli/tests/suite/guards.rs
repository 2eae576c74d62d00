//! What the commands say when they refuse to land or delete something, and the ways past that.

use insta::assert_snapshot;

use crate::landing::Project;

#[test]
fn held_back_files_are_shown_first_and_can_be_included_or_left_out() {
    let project = Project::new();
    project.fix.write(".env", "KEY=1").write("node_modules/a/index.js", "").write("b", "edited\n");
    assert_snapshot!(project.transcript(&[
        "preview fix",
        "merge fix",
        "land add fix",
        "land run",
        "sync fix -m Edit",
        "merge fix --include ./.env --include node_modules/",
    ]), @r"
    $ preview fix
    fix → main
    Held back    .env (named like a secret)
                 node_modules (a dependency or build folder)
    Commits      1 ahead, 1 behind
                 e57e160d Work in fix
    Merge        clean, as a merge commit
    Verify       not run
    Worktree     ~/fix
    Sessions     e721 (claude, resumable): Fix it

    Changes      3 files, +3 -2
    Files        M a +1 -1
                 M b (uncommitted) +1 -1
                 A z +1
    $ merge fix
    error: these uncommitted files are held back: .env (named like a secret), node_modules (a dependency or build folder)
    hint: to leave one out, ignore it in .gitignore or .git/info/exclude; --no-commit leaves out all that is uncommitted
    hint: to commit one, give --include PATH
    [exit 1]
    $ land add fix
    # BRANCH BASE STATE   WHY
    1 fix    main waiting these uncommitted files are held back: .env (named like a secret), node_modul…
    $ land run
    Landed 0 of 1, with 0 runs of the checks.
    error: fix is waiting: these uncommitted files are held back: .env (named like a secret), node_modules (a dependency or build folder)
    hint: to leave one out, ignore it in .gitignore or .git/info/exclude; --no-commit leaves out all that is uncommitted
    hint: to commit one, give --include PATH
    hint: what is left stays in the order; `towpath land run --wait` lands each once it is free
    [exit 1]
    $ sync fix -m Edit
    Merged main into fix.
    Still uncommitted: .env (named like a secret), node_modules (a dependency or build folder)
    Committed 1 leftover file on fix:
      b
    hint: to leave one out, ignore it in .gitignore or .git/info/exclude; --no-commit leaves out all that is uncommitted
    hint: to commit one, give --include PATH
    $ merge fix --include ./.env --include node_modules/
    Fast-forwarded main to fix (9c8a330d).
    Committed 2 leftover files on fix:
      .env (new)
      node_modules/a/index.js (new)
    ");
    assert_eq!(
        project.fix.git(&["log", "-3", "--first-parent", "--format=%s"]),
        "chore: commit leftover work for towpath merge\nEdit\nEdit"
    );
}

#[test]
fn each_refusal_names_the_flag_that_overrides_it() {
    let project = Project::new();
    project.fix.save(&[("z", "<<<<<<< ours\n")]);
    project.script("towpath/hooks/session-integrate.sh", "exit 1");
    project.script(
        "api/.git/hooks/commit-msg",
        "read subject < $1; test $subject = Agreed 2>/dev/null || { echo Say Agreed; exit 1; }",
    );
    project.run(&["verify", "fix"]);
    assert_snapshot!(project.transcript(&[
        "merge fix --yes",
        "merge fix --allow-markers --force",
        "merge fix --allow-markers --force -m Agreed",
    ]), @r"
    $ merge fix --yes
    error: it adds conflict markers to z
    error: it failed $HOME/towpath/hooks/session-integrate.sh
    hint: resolve them, or if the files really hold such lines, give --allow-markers
    hint: mend it and run `towpath verify fix`, or land it all the same with --force
    [exit 1]
    $ merge fix --allow-markers --force
    Running commit-msg
      Say Agreed
    error: the commit-msg hook refused the commit
    hint: give a message that it accepts with -m
    [exit 1]
    $ merge fix --allow-markers --force -m Agreed
    Merged fix into main as cad99ef9, although it failed its checks.
    Running commit-msg
    ");
}

#[cfg(target_os = "linux")]
#[test]
fn a_session_that_cannot_be_seen_guards_its_worktree() {
    let project = Project::new();
    let record = serde_json::json!({ "pid": 4242, "sessionId": "e721", "procStart": "1", "pidDomain": "linux:other:pid:[1]" });
    project.world.home.file(".claude/sessions/4242.json", record.to_string());
    project.fix.write("half", "done");
    assert_snapshot!(project.transcript(&[
        "merge fix",
        "sync fix",
        "land add fix",
        "remove fix --force",
        "merge fix --delete --assume-stopped",
    ]), @r"
    $ merge fix
    error: its work may be half done, since it cannot be seen from here whether session e721 is running
    hint: `towpath show ID` says why; if you know that it has stopped, give --assume-stopped
    [exit 1]
    $ sync fix
    error: its work may be half done, since it cannot be seen from here whether session e721 is running
    hint: `towpath show ID` says why; if you know that it has stopped, give --assume-stopped
    [exit 1]
    $ land add fix
    # BRANCH BASE STATE   WHY
    1 fix    main waiting its work may be half done, since it cannot be seen from here whether session …
    $ remove fix --force
    error: fix is not deleted, because it has commits that main lacks: e57e160 Work in fix; and it cannot be seen from here whether session e721 is running there; and these would be lost: half (untracked)
    hint: `towpath show ID` says why; if you know that it has stopped, give --assume-stopped
    [exit 1]
    $ merge fix --delete --assume-stopped
    Merged fix into main as 5b1fa003.
    Deleted fix and ~/fix. Its files are kept for 14 days.
    Committed 1 leftover file on fix:
      half (new)
    ");
}

#[test]
fn only_a_yes_removes_a_landed_branch_that_towpath_did_not_make() {
    let project = Project::new();
    project.run(&["merge", "fix"]);
    assert_snapshot!(project.transcript(&["remove --landed", "remove --landed --yes", "undo", "remove e721"]), @r"
    $ remove --landed
    warning: keeping fix: Towpath did not make it, so it needs --yes
    $ remove --landed --yes
    Deleted fix and ~/fix. Its files are kept for 14 days.
    $ undo
    Took back the deletion of fix.
    Brought back fix in ~/fix
    $ remove e721
    Deleted fix and ~/fix. Its files are kept for 14 days.
    warning: this deletes the branch fix and its worktree; the conversation of session e721 stays
    ");
}

#[test]
fn a_name_lands_the_agents_own_branch_and_a_full_name_removes_no_other() {
    let project = Project::new();
    let session = project.started("s");
    session.git(&["switch", "--quiet", "--create", "feat/real"]);
    session.save(&[("real", "work")]);
    assert_snapshot!(project.transcript(&["merge s", "remove towpath/s", "remove s"]), @r"
    $ merge s
    Fast-forwarded main to feat/real (fd146a53).
    $ remove towpath/s
    Deleted towpath/s.
    $ remove s
    Deleted feat/real and ~/api.towpath/worktrees/s. Its files are kept for 14 days.
    ");
}

#[test]
fn an_undelivered_note_is_waiting_on_the_user() {
    let project = Project::new();
    project.main.save(&[("a", "main\n")]);
    assert_eq!(project.run(&["next"]), "No agent is waiting on you.\n");
    project.run(&["sync", "fix"]);
    assert_eq!(project.json(&["next"])["agents"][0]["waiting_for"], "note");
    assert_snapshot!(project.transcript(&["next"]), @r"
    $ next
    error: Session e721 has had an undelivered note since just now (2026-03-05 12:00 UTC), and is closed
    hint: `towpath resume e721` offers it the note
    [exit 1]
    ");
    project.run(&["sync", "fix", "--abort"]);
    assert_eq!(project.run(&["next"]), "No agent is waiting on you.\n");
}

#[test]
fn a_hidden_session_still_counts_for_its_branch() {
    let project = Project::new();
    let shown = project.transcript(&["hide e721", "preview fix"]);
    assert!(shown.contains("Sessions     e721 (claude, resumable)"), "{shown}");
}

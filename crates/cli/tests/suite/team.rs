//! A branch's way through a team: its diff, its strategy, its pull request and its removal. A script stands in for
//! `gh`. End-to-end tests have the real one.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::{Value, json};
use towpath_testkit::TestRepository;

use crate::landing::Project;
use crate::pulls::{page, pull};

impl Project {
    /// Gives it a bare origin, and a `gh` that knows of a pull request from `fix` once it has been asked to open one.
    fn on_github(self) -> Self {
        let home = self.world.home.path();
        self.main.git(&["init", "--quiet", "--bare", "--initial-branch=main", "../origin.git"]);
        self.main.git(&["remote", "add", "origin", "https://github.com/o/api"]);
        self.main.git(&[
            "config",
            &format!("url.{}/origin.git.insteadOf", home.display()),
            "https://github.com/o/api",
        ]);
        self.main.git(&["push", "--quiet", "--set-upstream", "origin", "main"]);
        self.serve_pull(&pull(1, "OPEN", "Work in fix"));
        self
    }

    fn serve_pull(&self, pull: &Value) {
        let say = |data: Value| format!("printf '%s' '{}'", json!({ "data": data }));
        let found = |pulls: Value| say(json!({ "item": { "id": "R", "page": page(pulls) } }));
        let standing = json!({ "mergeable": "MERGEABLE", "mergeStateStatus": "BLOCKED", "isInMergeQueue": false, "reviewDecision": "REVIEW_REQUIRED",
            "statusCheckRollup": { "id": "C", "state": "PENDING", "contexts": page(json!([])) } });
        self.script(
            "bin/gh",
            &format!(
                "read -r request; printf 'HTTP/2.0 200 OK\\n\\r\\n'\ncase $request in\n\
             *mutation*) printf '%s\\n' \"$request\" >> ~/mutations; test -e ~/cut-off || {};;\n\
             *pullRequests*) if test -e ~/mutations; then {}; else {}; fi;;\n\
             *mergeable*) {};;\n*) {};;\nesac",
                say(json!({ "item": { "item": pull } })),
                found(json!([pull])),
                found(json!([])),
                say(json!({ "nodes": [standing] })),
                say(json!({ "item": { "id": "R" } })),
            ),
        );
    }

    fn mutations(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.world.home.path().join("mutations")).unwrap_or_default();
        log.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["variables"]["input"].clone())
            .collect()
    }

    fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> String {
        let mut command = self.command(arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        _ = child.stdin.take().unwrap().write_all(input);
        self.world.describe(&child.wait_with_output().unwrap())
    }
}

#[test]
fn a_diff_has_the_leftovers_and_not_the_bases_own_work_or_what_is_held_back() {
    let project = Project::new();
    project.fix.write("b", "b\n\tleft \x1b[2Jover\n").write(".env", "KEY=1");
    project.fix.git(&["mv", "README.md", "ABOUT.md"]);
    let before = project.fix.status();
    assert_snapshot!(project.transcript(&["diff fix -- b", "diff fix --stat", "diff fix --stat --no-commit", "diff fix -- c"]), @r"
    $ diff fix -- b
    diff --git a/b b/b
    index 6178079..9ca87c1 100644
    --- a/b
    +++ b/b
    @@ -1 +1,2 @@
     b
    +	left <U+001B>[2Jover
    warning: these are held back, and are left out: .env (named like a secret)
    $ diff fix --stat
    README.md → ABOUT.md  0
    a                     +1 -1
    b                     +1
    z                     +1
    4 files, +3 -1
    warning: these are held back, and are left out: .env (named like a secret)
    $ diff fix --stat --no-commit
    a  +1 -1
    z  +1
    2 files, +2 -1
    $ diff fix -- c
    warning: these are held back, and are left out: .env (named like a secret)
    hint: fix changes nothing there in main
    ");
    assert_eq!(project.json(&["diff", "fix"])["lines"].as_array().unwrap().len(), 4);
    assert_eq!(project.fix.status(), before);
}

#[test]
fn a_flag_outranks_the_repositorys_strategy_and_that_the_users() {
    let project = Project::new();
    let action = |flags: &[&str]| {
        project.json(&[&["preview", "fix"], flags].concat())["plan"]["action"].clone()
    };
    assert_eq!(action(&[]), "merge_commit");
    project.world.home.file("towpath/config.toml", "[land]\nstrategy = 'rebase'");
    project.fix.save(&[(".towpath/config.toml", "[land]\nstrategy = 'merge'")]);
    assert_eq!(action(&[]), "rebase");
    project.fix.git(&["reset", "--quiet", "--hard", "HEAD^"]);
    project.main.save(&[(
        ".towpath/config.toml",
        "\u{FEFF}[land]\r\nstrategy = \"squash\"\r\nfetch = true\r\n",
    )]);
    assert_eq!([action(&[]), action(&["--strategy", "merge"])], ["squash", "merge_commit"]);
    let landed = project.transcript(&["merge fix", "undo", "sync fix --strategy rebase", "undo"]);
    project.main.write(".towpath/config.toml", "[land]\nstrategy = 'sqash'");
    assert_snapshot!(landed + &project.transcript(&["merge fix"]), @r"
    $ merge fix
    Squashed fix into main as cd85b624.
    warning: .towpath/config.toml: unknown key `land.fetch` is ignored
    $ undo
    Took back the landing of fix: main is at caa4116f again.
    $ sync fix --strategy rebase
    Rebased fix onto main.
    $ undo
    Took back the rebase of fix.
    $ merge fix
    error: .towpath/config.toml: line 2: unknown variant `sqash`, expected one of `merge`, `squash`, `rebase`
    hint: correct the file, or move it away to use the defaults
    [exit 1]
    ");
}

#[test]
fn only_the_flag_or_the_setting_fetches() {
    let project = Project::new().on_github();
    let origin = TestRepository::at_path(&project.world.home.path().join("origin.git"));
    let advance = || {
        origin.git(&[
            "update-ref",
            "HEAD",
            &origin.git(&["commit-tree", "-p", "HEAD", "-m", "Theirs", "HEAD^{tree}"]),
        ])
    };
    let behind = |flags: &[&str]| {
        project.json(&[&["branches"], flags].concat())["branches"][0]["behind"].clone()
    };
    advance();
    assert_eq!([behind(&[]), behind(&["--fetch"])], [1, 2]);
    advance();
    project.world.home.file("towpath/config.toml", "[land]\nfetch = true");
    assert_eq!([behind(&["--no-fetch"]), behind(&[])], [2, 3]);

    fs::remove_dir_all(origin.path()).unwrap();
    let said = project.run(&["preview", "fix"]);
    assert!(
        said.contains("origin/main, which is 2 commits ahead of main")
            && said.contains("going by what was fetched earlier")
            && !said.contains("[exit"),
        "{said}"
    );
    assert!(project.run(&["merge", "fix", "--fetch"]).ends_with("[exit 1]"));
}

#[test]
fn a_pull_request_is_opened_once_without_the_prompt_and_is_tied_to_its_session() {
    let project = Project::new().on_github();
    project.fix.write("notes", "left over\n");
    assert_snapshot!(project.transcript(&["pr fix --print --with-prompt", "pr fix --draft", "pr fix", "branches", "pr fix --title Retry"]), @r"
    $ pr fix --print --with-prompt
    Push         fix to origin
    Into         main of o/api
    Commits      e57e160d Work in fix
    Leftovers    notes
    Title        Work in fix
    Description  The agent's first prompt:

                 ```text
                 Fix it
                 ```
    $ pr fix --draft
    Opened o/api#1 into main: Work in fix
    https://github.com/o/api/pull/1
    Committed 1 leftover file on fix:
      notes (new)
    Pushing fix to origin
    $ pr fix
    Nothing is new for o/api#1: Work in fix
    https://github.com/o/api/pull/1
    Pushing fix to origin
    $ branches
    BRANCH BASE AHEAD BEHIND MERGE PR CHECKS  REVIEW SESSION STATE
    fix    main 2     1      clean #1 running needed e721    resumable
    $ pr fix --title Retry
    Updated o/api#1: Work in fix
    https://github.com/o/api/pull/1
    Pushing fix to origin
    ");
    let opened = json!({ "repositoryId": "R", "baseRefName": "main", "headRefName": "fix", "title": "Work in fix", "body": "", "draft": true });
    assert_eq!(project.mutations(), [opened, json!({ "pullRequestId": "1", "title": "Retry" })]);
    assert_eq!(project.json(&["show", "e721"])["pull_requests"][0]["state"], "open");
    assert_eq!(project.json(&["pr", "fix"])["pushed"]["tip"], project.fix.head());
}

#[test]
fn an_answer_that_is_lost_makes_no_second_pull_request() {
    let project = Project::new().on_github();
    project.world.home.file("cut-off", "");
    assert_eq!(
        [&project.json(&["pr", "fix"])["action"], &project.json(&["pr", "fix"])["action"]],
        ["opened", "unchanged"]
    );
    assert_eq!(project.mutations().len(), 1);

    let mut merged = pull(1, "MERGED", "Work in fix");
    merged["headRefOid"] = project.fix.head().into();
    project.serve_pull(&merged);
    assert_snapshot!(project.transcript(&["pr fix", "branches"]), @r"
    $ pr fix
    error: o/api#1 was merged at this very commit, so no other is opened
    hint: `towpath remove --landed --fetch` clears the branch away
    [exit 1]
    $ branches
    BRANCH BASE AHEAD BEHIND MERGE PR        SESSION STATE
    fix    main 1     1      clean #1 merged e721    resumable
    ");
    assert_eq!(project.mutations().len(), 1);
}

#[test]
fn nothing_is_committed_or_pushed_if_no_pull_request_can_follow() {
    let project = Project::new();
    project.fix.write("notes", "left over\n");
    let without_remote = project.transcript(&["pr fix"]);
    let project = project.on_github();
    project.script("bin/gh", "exit 4");
    assert_snapshot!(without_remote + &project.transcript(&["pr fix"]), @r"
    $ pr fix
    error: this repository has no remote that is known to be on GitHub
    hint: `git remote -v` lists the remotes, and `gh auth status` the hosts that count
    [exit 1]
    $ pr fix
    error: `gh` is not signed in to github.com
    hint: run `gh auth login`
    [exit 1]
    ");
    assert_eq!(
        [project.fix.status(), project.main.git(&["ls-remote", "origin", "fix"])],
        ["?? notes", ""]
    );
}

#[test]
fn a_path_is_that_of_a_worktree_a_session_or_the_main_checkout() {
    let project = Project::new();
    project.main.git(&["branch", "bare"]);
    project
        .world
        .home
        .claude("f832", project.world.home.folder("plain"))
        .prompt("Hello")
        .reply("Hi")
        .write();
    assert_snapshot!(project.transcript(&["path fix", "path e721", "path f832", "path", "path bare", "path nothing"]), @r#"
    $ path fix
    $HOME/fix
    $ path e721
    $HOME/fix
    $ path f832
    $HOME/plain
    $ path
    $HOME/api
    $ path bare
    error: bare has no worktree or folder that is still there
    hint: `towpath start --branch BRANCH` gives a branch a worktree
    [exit 1]
    $ path nothing
    error: "nothing" is no local branch, worktree or session
    hint: `towpath branches` and `towpath sessions` list them
    [exit 1]
    "#);
    assert_eq!(project.json(&["path", "fix"])["branch"], "fix");
}

#[test]
fn a_start_takes_a_prefix_a_branch_that_is_there_and_a_prompt_on_standard_input() {
    let project = Project::new();
    project.world.home.file("towpath/config.toml", "[start]\nbranch_prefix = 'me/'");
    let started = project
        .run_with_input(&["start", "-", "--json"], "\u{FEFF}Retry them\r\nall\r\n".as_bytes());
    let started: Value = serde_json::from_str(started.lines().next().unwrap()).unwrap();
    assert_eq!(
        [&started["branch"], started["argv"].as_array().unwrap().last().unwrap()],
        ["me/retry-them-all", "Retry them\nall"]
    );
    project.main.git(&["branch", "old"]);
    let refusals = [&b" \n"[..], b"\xff\xfe", &[b'a'; 130_000]]
        .map(|input| project.run_with_input(&["start", "x", "-", "--print"], input) + "\n");
    assert_snapshot!(refusals.concat() + &project.transcript(&["path retry-them-all", "start --branch old Go --print", "start --branch main --print"]), @r"
    error: standard input is empty
    [exit 1]
    error: standard input is not UTF-8 text
    [exit 1]
    error: standard input is over the limit of 120 KiB
    [exit 1]
    $ path retry-them-all
    $HOME/api.towpath/worktrees/retry-them-all
    $ start --branch old Go --print
    cd $HOME/api.towpath/worktrees/old && claude -- Go
    Checking out old in ~/api.towpath/worktrees/old
    $ start --branch main --print
    error: main is checked out in $HOME/api
    [exit 1]
    ");
}

#[test]
fn a_message_for_an_agent_that_cannot_take_it_waits_as_a_note() {
    let project = Project::new();
    project.main.worktree(&project.world.home.path().join("idle"), "idle");
    assert_snapshot!(project.transcript(&["send fix --message Stop", "notes", "send idle -m Go", "send fix --message \x1b"]), @r"
    $ send fix --message Stop
    error: the message is not delivered, since its session is not running
    hint: it waits in `towpath notes`; `towpath notes --resend claude:e721` tries again
    [exit 1]
    $ notes
    The message
    For session claude:e721, just now (2026-03-05 12:00 UTC); waiting, since its session is not running
      Stop
    hint: `towpath notes --resend TARGET` pastes one, and `towpath resume` offers it
    $ send idle -m Go
    error: no one session is known to work on idle
    hint: name the session; `towpath who idle` lists those that worked on it
    [exit 1]
    $ send fix --message 
    error: the message is empty
    [exit 1]
    ");
}

#[test]
#[cfg(target_os = "linux")]
fn a_landed_branchs_idle_agent_is_closed_only_on_request_and_tool_caches_do_not_keep_it() {
    let project = Project::new();
    fs::remove_dir_all(project.world.home.path().join(".claude")).unwrap();
    project.world.home.claude("e721", project.fix.path()).prompt("Fix it").reply("Done").write();
    project.run(&["merge", "fix", "--strategy", "squash"]);
    project.fix.write("src/__pycache__/a.pyc", "").write(".ruff_cache/x", "");
    let mut client = std::process::Command::new("sleep").arg("60").spawn().unwrap();
    let pid = client.id();
    let ended = std::thread::spawn(move || client.wait().unwrap());
    project.set_status_of(pid, "busy");
    let while_busy = project.transcript(&["remove --landed --yes --close-agents"]);
    project.set_status_of(pid, "idle");
    assert_snapshot!(while_busy + &project.transcript(&["remove --landed --yes", "remove --landed --yes --close-agents", "restore"]), @r"
    $ remove --landed --yes --close-agents
    warning: keeping fix: session e721 is running there
    $ remove --landed --yes
    hint: --close-agents ends session e721, which is idle on fix
    warning: keeping fix: session e721 is running there
    $ remove --landed --yes --close-agents
    Deleted fix and ~/fix. Its files are kept for 14 days.
    Closed session e721
    $ restore
    Nothing to restore.
    ");
    assert!(!ended.join().unwrap().success() && !project.fix.path().exists());
}

#[test]
fn nothing_is_published_but_the_branchs_own_work() {
    let project = Project::new().on_github();
    let key = "AKIAQ3EGRZ7XW2LM5PNB";
    project.main.save(&[("private", "notes\n")]);
    let started = project.json(&["start", &format!("Rotate {key} for Acme")]);
    TestRepository::at_path(started["worktree"].as_str().unwrap().as_ref())
        .write("keys.md", "Rotated.\n");
    let elsewhere = "start --print --harness claude --pr https://other.example/o/api/pull/1";
    assert_snapshot!(project.transcript(&["pr rotate-for-acme", elsewhere, "send fix -m !ls"]), @r"
    $ pr rotate-for-acme
    error: it would also publish 1 of the commits on your main, which the remote lacks
    hint: push those first, or give --with-base-commits
    [exit 1]
    $ start --print --harness claude --pr https://other.example/o/api/pull/1
    error: `gh` is not signed in to other.example
    hint: `gh auth login --hostname HOST` signs in
    [exit 1]
    $ send fix -m !ls
    error: a message that begins with `!` would be run by the agent's shell
    hint: put a word before it
    [exit 1]
    ");
    assert_eq!(project.main.git(&["ls-remote", "origin", "towpath/*"]), "");
    project.run(&["pr", "rotate-for-acme", "--with-base-commits"]);
    assert_eq!(project.mutations()[0]["title"], "Update keys.md");
}

#[test]
fn a_secret_is_neither_stored_in_a_waiting_message_nor_sent_in_a_description() {
    let project = Project::new().on_github();
    let text = "Use AKIAQ3EGRZ7XW2LM5PNB now";
    assert_snapshot!(project.run(&["send", "fix", "--message", text]), @r"
    error: the message was not sent, since its session is not running; it seems to hold a secret, so it is not kept for later
    hint: send it again once the agent is idle in a tmux pane
    [exit 1]
    ");
    assert_eq!(project.json(&["notes", "--all"])["notes"], serde_json::json!([]));
    let pr = project.json(&["pr", "fix", "--print", "--title", text, "--body", text]);
    assert_eq!([&pr["title"], &pr["body"]], ["Use [masked] now"; 2]);
}

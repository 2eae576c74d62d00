use std::path::Path;

use serde_json::json;
use towpath_session_index::{Filter, RepositoryFilter};
use towpath_session_model::{BranchSource, ContextKind};
use towpath_testkit::Home;

use crate::{describe, ids, options, session, with_snapshot};

const LATER: &str = "2026-04-01T00:00:00Z";

fn words(home: &Home, id: &str) -> String {
    session(home, id)
        .context
        .describe(|path| path.strip_prefix(home.path()).unwrap_or(path).display().to_string())
}

#[test]
fn launch_folder_last_work_and_history_are_kept_apart() {
    let home = Home::new();
    let api = home.repository("api");
    let fix = api.worktree(&home.path().join("fix"), "one");
    fix.at("2026-03-02T10:00:00Z").git(&["switch", "-c", "two"]);
    fix.at("2026-03-02T11:00:00Z").git(&["switch", "one"]);
    let edit =
        |session: towpath_testkit::ClaudeSession, when| session.at(when).edit(fix.path().join("a"));
    edit(
        edit(
            edit(home.claude("aaaa", api.path()).prompt("Go"), "2026-03-02T09:30:00Z"),
            "2026-03-02T10:30:00Z",
        ),
        "2026-03-02T11:30:00Z",
    )
    .write();

    let description = describe(&home, "aaaa");
    assert_eq!(description.session.resume_cwd.as_deref(), Some(api.path()));
    assert_eq!(
        (description.session.context.label(), words(&home, "aaaa")),
        ("one +1".to_owned(), "fix on one (from the reflog)".to_owned())
    );
    assert_eq!(
        description.evidence.branches.iter().map(|branch| &*branch.name).collect::<Vec<_>>(),
        ["two", "one"]
    );
    assert!(description.evidence.repositories[0].modified);
}

#[test]
fn later_activity_that_proves_nothing_keeps_the_last_confirmed_place() {
    let home = Home::new();
    let api = home.repository("api");
    let web = home.repository("web");
    let plain = home.folder("plain");
    let worked = home.claude("aaaa", api.path()).prompt("Go").edit(web.path().join("a"));
    let make = json!({ "command": "make" });
    for later in [
        worked.clone().call("t", "Bash", make.clone()).error("t", "Exit code 2"),
        worked.clone().call("t", "Bash", make.clone()).result(
            "t",
            "",
            json!({ "backgroundTaskId": "b" }),
        ),
        worked.clone().bash("cd $X && make", ""),
        worked.clone().edit(plain.join("notes")),
    ] {
        later.write();
        assert_eq!(
            words(&home, "aaaa"),
            "location unknown; last observed in web on main (from the reflog)"
        );
    }
    worked.tool("WebSearch", json!({ "query": "cd /x" }), "").write();
    assert_eq!(session(&home, "aaaa").context.kind, ContextKind::Checkout);
}

#[test]
fn each_file_tool_works_in_the_folder_of_its_file() {
    let home = Home::new();
    let tools = ["Read", "Edit", "Write", "MultiEdit"];
    let session = tools.iter().fold(home.claude("aaaa", "/r").prompt("Go"), |session, tool| {
        session.tool(tool, json!({ "file_path": format!("{tool}/file") }), "")
    });
    session.write();
    let evidence = describe(&home, "aaaa").evidence;
    assert_eq!(
        evidence.locations.iter().map(|location| location.path.clone()).collect::<Vec<_>>(),
        tools.map(|tool| Path::new("/r").join(tool))
    );
    assert_eq!((evidence.files_read.len(), evidence.files_modified.len()), (1, 3));
}

#[test]
fn one_operation_in_two_checkouts_picks_neither() {
    let home = Home::new();
    let api = home.repository("api");
    let _web = home.repository("web");
    home.claude("aaaa", api.path()).prompt("Go").bash("git -C ../web log && make", "").write();
    assert_eq!(
        (words(&home, "aaaa"), session(&home, "aaaa").branch),
        ("several workspaces: web, api".to_owned(), None)
    );
}

#[test]
fn with_no_work_it_is_the_launch_workspace_as_it_was() {
    let home = Home::new();
    let api = home.repository("api");
    api.at(LATER).git(&["switch", "-c", "today"]);
    home.claude("aaaa", api.path()).with("gitBranch", "master").prompt("Chat").write();
    assert_eq!(
        words(&home, "aaaa"),
        "launch workspace api on main (from the reflog); now on today"
    );
}

#[test]
fn without_a_reflog_receipts_come_before_the_recorded_branch() {
    let home = Home::new();
    let gone = home.codex("cccc", "/gone/api").prompt("Go").shell("make", "");
    gone.write();
    assert_eq!(
        words(&home, "cccc"),
        "workspace unavailable (it is gone): /gone/api on main (as the harness recorded)"
    );
    let switched = gone.shell("git switch -qc fix", "");
    switched.write();
    assert_eq!(
        words(&home, "cccc"),
        "workspace unavailable (it is gone): /gone/api on fix (from git's output)"
    );
    switched.shell("cd ../web && make", "").write();
    assert_eq!(session(&home, "cccc").branch, None, "the recorded branch is of the project only");
}

#[test]
fn a_branch_that_the_reflog_has_forgotten_is_not_replaced_by_todays() {
    let home = Home::new();
    let api = home.repository("api");
    home.claude("aaaa", api.path())
        .prompt("Go")
        .bash("git commit -am x", "[squashed abc1234] x")
        .write();
    let context = session(&home, "aaaa").context;
    assert_eq!(
        (context.label(), context.source),
        ("squashed (now main)".to_owned(), Some(BranchSource::Receipt))
    );
}

#[test]
fn a_missing_subfolder_belongs_to_its_checkout_and_a_missing_sibling_does_not() {
    let home = Home::new();
    let start = home.claude("aaaa", home.repository("api").path()).prompt("Go");
    start.clone().bash("cd only-on-a-branch && make", "").write();
    assert_eq!(words(&home, "aaaa"), "api on main (from the reflog)");
    start.clone().bash("cd ../removed && make", "").write();
    assert_eq!(words(&home, "aaaa"), "workspace unavailable (it is gone): removed");
    start
        .bash("git worktree add -b fix inner", "")
        .edit(home.path().join("api/inner/src/a"))
        .write();
    assert_eq!(
        words(&home, "aaaa"),
        "workspace unavailable (it is gone): api/inner on fix (from git's output)"
    );
}

#[test]
fn filters_follow_the_work_and_not_only_the_launch_folder() {
    let home = Home::new();
    let api = home.repository("api");
    let web = home.repository("web");
    let fix = api.worktree(&home.path().join("fix"), "PAY-7-retry");
    home.claude("in-worktree", fix.path()).prompt("Go").bash("make", "").write();
    let visitor = home.claude("visitor", web.path()).at(LATER).prompt("RMI-12");
    visitor.subagent("worker", "Look").read(api.path().join("README.md")).write();
    visitor.write();
    home.claude("elsewhere", web.path()).prompt("Go").write();

    let passing = |change: &dyn Fn(&mut Filter)| {
        let mut filter = Filter::default();
        change(&mut filter);
        ids(&with_snapshot(&home, options(&home), |snapshot| snapshot.list(&filter).unwrap()))
            .join(" ")
    };
    assert_eq!(
        passing(
            &|filter| filter.repository = Some(RepositoryFilter::Containing(fix.path().to_owned()))
        ),
        "visitor in-worktree"
    );
    assert_eq!(
        passing(&|filter| filter.repository = Some(RepositoryFilter::Named("web".to_owned()))),
        "visitor elsewhere"
    );
    assert_eq!(
        passing(&|filter| (filter.branch, filter.limit) = (Some("PAY-7-retry".to_owned()), Some(1))),
        "in-worktree"
    );
    assert_eq!(passing(&|filter| filter.work_ref = Some("rmi-12".to_owned())), "visitor");
    assert_eq!(passing(&|filter| filter.work_ref = Some("PAY-7".to_owned())), "in-worktree");
}

#[test]
fn a_recorded_branch_wins_over_a_reflog_that_has_been_pruned_of_it() {
    let home = Home::new();
    let api = home.repository("api");
    let commit = api.git(&["commit-tree", "-p", "main", "-m", "Try", "main^{tree}"]);
    api.at("2026-03-01T00:00:00Z").git(&["switch", "-c", "gone", &commit]);
    api.at(LATER).git(&["switch", "main"]);
    api.git(&["branch", "-D", "gone"]);
    api.git(&["reflog", "expire", "--expire=never", "--expire-unreachable=all", "--all"]);
    home.claude("aaaa", api.path()).with("gitBranch", "gone").prompt("Go").bash("make", "").write();
    assert_eq!(words(&home, "aaaa"), "api on gone (as the harness recorded); now on main");
}

#[test]
fn plans_and_scratch_files_are_in_no_workspace_unless_git_ran_there() {
    let home = Home::new();
    let api = home.repository("api");
    // People keep their settings in git.
    home.repository(".claude");
    let pad = home.path().join("tmp/claude-501/-src-api/aaaa/scratchpad");
    let session = home
        .claude("aaaa", api.path())
        .prompt("Plan")
        .edit(api.path().join("a"))
        .create(home.path().join(".claude/plans/plan.md"), "Step one\n")
        .bash(&format!("cd {} && python3 try.py", pad.display()), "");
    session.write();
    let evidence = crate::describe(&home, "aaaa").evidence;
    assert_eq!(words(&home, "aaaa"), "api on main (from the reflog)");
    assert_eq!(
        (evidence.locations.len(), evidence.files_modified.len(), evidence.lines_added),
        (1, 1, Some(1))
    );

    let tree = api.worktree(&pad.join("tree"), "aside");
    session
        .bash(&format!("git worktree add {} -b aside", tree.path().display()), "")
        .edit(tree.path().join("b"))
        .write();
    assert_eq!(crate::session(&home, "aaaa").branch.as_deref(), Some("aside"));
}

#[test]
fn a_repository_s_name_finds_the_worktrees_that_were_inside_it() {
    let home = Home::new();
    let api = home.repository("api");
    home.claude("aaaa", api.path().join("tries/one")).prompt("Go").bash("make", "").write();
    home.claude("bbbb", "/gone/api/.claude/worktrees/two").prompt("Go").bash("make", "").write();
    home.claude("cccc", "/gone/api/web").prompt("Go").bash("make", "").write();
    let mut filter = towpath_session_index::Filter::default();
    filter.repository = Some(towpath_session_index::RepositoryFilter::Named("api".to_owned()));
    let listing = crate::with_snapshot(&home, crate::options(&home), |snapshot| {
        snapshot.list(&filter).unwrap()
    });
    assert_eq!(crate::ids(&listing), ["aaaa", "bbbb"]);
}

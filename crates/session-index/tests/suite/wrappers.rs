//! Commits, pull requests and folders behind pipes, wrappers, aliases and MCP tools.

use serde_json::json;
use towpath_session_model::Relation::{self, Created, Referenced};
use towpath_testkit::{ClaudeSession, Home};

use crate::commits::{NOON, at_noon};
use crate::{describe, session, who_in};

const URL: &str = "https://github.com/a/b/pull/7";

fn relations(work: impl FnOnce(ClaudeSession) -> ClaudeSession) -> Vec<Relation> {
    let home = Home::new();
    work(home.claude("aaaa", "/r").prompt("Go")).write();
    session(&home, "aaaa").pull_requests.iter().map(|pull_request| pull_request.relation).collect()
}

#[test]
fn a_pull_request_is_created_unless_its_url_may_be_another_s() {
    let two = format!("{URL}\n{URL}1");
    let exists =
        format!("a pull request for branch \"x\" into branch \"main\" already exists:\n{URL}");
    for (command, output, expected) in [
        ("git push 2>&1 | tail -2 && gh pr create --fill 2>&1 | tail -3", URL, &[Created][..]),
        ("gh pr create --fill && gh pr view --json url -q .url", URL, &[Created]),
        ("for b in x y; do gh pr create --head $b; done", &two, &[Created, Created]),
        ("gh pr create 2>/dev/null || gh pr view --json url -q .url", URL, &[Referenced]),
        ("gh pr create; ./list", &two, &[Referenced, Referenced]),
        ("gh pr create 2>&1 | tail -3", &exists, &[]),
        ("./list", URL, &[]),
    ] {
        assert_eq!(relations(|session| session.bash(command, output)), expected, "{command}");
    }
    let failing = |command: &str| {
        relations(|session| {
            session
                .call("1", "Bash", json!({ "command": command }))
                .error("1", &format!("Exit code 1\n{URL}"))
        })
    };
    assert_eq!(
        (failing("gh pr create && gh pr checks"), failing("gh pr create")),
        (vec![Created], vec![])
    );
}

#[test]
fn an_mcp_tool_opens_a_pull_request_in_either_harness() {
    let result = json!({ "body": format!("After {URL}0"), "html_url": URL }).to_string();
    let tool = |name| relations(|session| session.tool(name, json!({}), &result));
    assert_eq!(tool("mcp__plugin_github_github__create_pull_request"), [Created]);
    assert_eq!(
        (tool("mcp__github__create_pull_request_review"), tool("mcp__github__get_pull_request")),
        (vec![], vec![])
    );

    let home = Home::new();
    let ended = |result| json!({ "call_id": "exec-1", "invocation": { "tool": "github.create_pull_request" }, "result": result });
    let answer = json!({ "structuredContent": { "url": URL } });
    home.codex("aaaa", "/r")
        .prompt("Go")
        .event("mcp_tool_call_end", ended(json!({ "Ok": answer })))
        .write();
    home.codex("bbbb", "/r")
        .prompt("Go")
        .item("McpToolCall", json!({ "id": "1", "tool": "create_pull_request", "result": answer }))
        .write();
    home.codex("cccc", "/r")
        .prompt("Go")
        .event("mcp_tool_call_end", ended(json!({ "Err": URL })))
        .write();
    assert_eq!(who_in(&home, home.path(), "a/b#7"), "aaaa Created, bbbb Created");
}

#[test]
fn a_commit_through_an_alias_or_a_tool_counts_only_if_git_confirms_its_time() {
    let home = Home::new();
    let api = home.repository("api");
    let printed = api.at(NOON).commit("a", "Fix it");
    let made = |session: ClaudeSession| {
        session.write();
        let count = describe(&home, "aaaa").evidence.commits.len();
        std::fs::remove_dir_all(home.path().join("history")).unwrap();
        count
    };
    let start = || at_noon(&home, "aaaa", &api);
    assert_eq!(made(start().bash("git save", &printed)), 1);
    assert_eq!(made(start().bash("gcam 'Fix it'", &printed)), 1);
    assert_eq!(
        made(start().tool(
            "mcp__git__git_commit",
            json!({ "repo_path": api.path(), "message": "Fix it" }),
            "Done"
        )),
        1
    );
    assert_eq!(made(start().bash("cat build.log", &printed)), 0);
    assert_eq!(made(start().at("2026-03-02T13:00:00Z").bash("./show-log", &printed)), 0);
}

#[test]
fn a_refused_commit_is_not_the_one_that_the_person_made_meanwhile() {
    let home = Home::new();
    let api = home.repository("api");
    api.at(NOON).commit("a", "Fix it");
    let call = at_noon(&home, "aaaa", &api).call(
        "1",
        "Bash",
        json!({ "command": "git commit -qm 'Fix it'" }),
    );
    call.error("1", "The user doesn't want to proceed with this tool use.").write();
    assert_eq!(who_in(&home, api.path(), "HEAD"), "");
}

#[test]
fn a_tilde_is_the_home_that_holds_the_store() {
    let home = Home::new();
    let lib = home.repository("lib");
    home.claude("aaaa", "/r").prompt("Go").bash("cd ~/lib && make", "").edit("~/lib/a").write();
    let description = describe(&home, "aaaa");
    assert_eq!(description.session.context.workspaces, [lib.path()]);
    assert_eq!(description.evidence.files_modified, [lib.path().join("a")]);
}

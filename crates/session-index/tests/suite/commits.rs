use serde_json::json;
use towpath_session_model::Relation;
use towpath_testkit::{ClaudeSession, Home, TestRepository};

use crate::describe;

pub(crate) const NOON: &str = "2026-03-02T12:00:00Z";

/// A session whose next call runs at noon.
pub(crate) fn at_noon(home: &Home, id: &str, repository: &TestRepository) -> ClaudeSession {
    home.claude(id, repository.path()).prompt("Commit").at(NOON)
}

fn commits(home: &Home, id: &str) -> Vec<String> {
    let describe_commit = |commit: towpath_git_evidence::Commit| {
        let doubt = if commit.ambiguous {
            format!(" or {:?}", commit.other_candidates)
        } else {
            String::new()
        };
        format!(
            "{} {:?} {:?} {:?}{doubt}",
            commit.subject.unwrap_or(commit.sha),
            commit.relation,
            commit.proof,
            commit.status
        )
    };
    describe(home, id).evidence.commits.into_iter().map(describe_commit).collect()
}

#[test]
fn printed_commits_are_confirmed_and_their_fate_is_told() {
    let home = Home::new();
    let api = home.repository("api").at(NOON);
    let founding = api.head();
    let kept = api.commit("a", "Kept");
    let amended = api.commit("b", "Draft");
    api.git(&["commit", "--amend", "-m", "Reworded by hand"]);
    let dropped = api.commit("c", "Dropped");
    api.git(&["reset", "--hard", "HEAD~"]);
    let session = [kept, amended, dropped, "[main 0123abc] Elsewhere".to_owned()]
        .iter()
        .fold(at_noon(&home, "aaaa", &api), |session, printed| {
            session.bash("git commit -am x", printed)
        });
    session
        .bash(&format!("git show {}", &founding[..7]), "")
        .prompt("Is deadbeef1 a commit?")
        .write();
    assert_eq!(
        commits(&home, "aaaa"),
        [
            "Kept Created Some(Receipt) Reachable",
            "Draft Created Some(Receipt) Amended",
            "Dropped Created Some(Receipt) Unreachable",
            "0123abc Created Some(Receipt) Missing",
            "Start the project Referenced None Reachable",
        ]
    );
}

#[test]
fn a_line_that_only_looks_like_a_commit_is_none() {
    let home = Home::new();
    let line = "[main abc1234] Old";
    let hint = json!({ "gitOperation": { "commit": { "sha": "abc1234" } } });
    home.claude("aaaa", "/gone")
        .prompt("Go")
        .call("t", "Bash", json!({ "command": "echo 'git commit'; cat old.log" }))
        .result("t", line, hint)
        .bash("git commit -qm x && cat old.log", line)
        .write();
    assert_eq!(commits(&home, "aaaa"), ["abc1234 Referenced None Unconfirmed"]);
}

#[test]
fn a_command_that_then_fails_has_still_committed() {
    let home = Home::new();
    let call = json!({ "command": "git commit -m x && false" });
    home.claude("aaaa", "/gone")
        .prompt("Go")
        .call("t", "Bash", call)
        .error("t", "Exit code 1\n[main abc1234] x")
        .write();
    assert_eq!(commits(&home, "aaaa"), ["abc1234 Created Some(Receipt) Unconfirmed"]);
}

#[test]
fn a_quiet_commit_is_found_in_the_reflog_and_doubt_is_told() {
    let home = Home::new();
    let api = home.repository("api");
    api.at("2026-03-02T11:59:59Z").commit("a", "Before");
    let printed = api.at(NOON).commit("a", "Quiet");
    api.at("2026-03-02T12:00:02Z").commit("a", "After");
    at_noon(&home, "aaaa", &api).bash("git commit -qam x", "").write();
    assert_eq!(commits(&home, "aaaa"), ["Quiet Created Some(Reflog) Reachable"]);

    let rival = at_noon(&home, "bbbb", &api);
    rival.clone().bash("git commit -qam y", "").write();
    assert_eq!(
        commits(&home, "aaaa"),
        [r#"Quiet Created Some(Reflog) Reachable or ["claude:bbbb"]"#]
    );
    rival.bash("git commit -am y", &printed).write();
    assert_eq!(commits(&home, "aaaa"), [""; 0]);
}

#[test]
fn a_failed_command_may_not_have_reached_its_quiet_commit() {
    let home = Home::new();
    let api = home.repository("api");
    api.at(NOON).commit("a", "Someone's");
    at_noon(&home, "aaaa", &api)
        .call("t", "Bash", json!({ "command": "make && git commit -qam x" }))
        .error("t", "Exit code 2")
        .write();
    assert_eq!(commits(&home, "aaaa"), ["Someone's Created Some(Reflog) Reachable or []"]);
}

#[test]
fn only_a_successful_create_makes_a_pull_request() {
    let home = Home::new();
    let url = |number: u32| format!("https://github.com/a/b/pull/{number}");
    home.claude("aaaa", "/r")
        .prompt(&format!("Review {}/files.", url(1)))
        .bash("gh pr view --json url", &url(2))
        .bash("cat notes", &format!("see {}", url(3)))
        .call("t", "Bash", json!({ "command": "gh pr create" }))
        .error("t", &url(4))
        .bash("git push", &url(5))
        .bash("gh pr create --fill", &url(6))
        .write();
    let links: Vec<_> = describe(&home, "aaaa")
        .evidence
        .pull_requests
        .into_iter()
        .map(|link| (link.url, link.relation))
        .collect();
    assert_eq!(links, [(url(1), Relation::Referenced), (url(6), Relation::Created)]);
}

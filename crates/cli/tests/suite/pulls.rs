//! The pull request commands, with a script in place of `gh`. End-to-end tests have the real one.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::landing::Project;

pub(crate) fn page(nodes: Value) -> Value {
    json!({ "nodes": nodes, "pageInfo": { "hasNextPage": false } })
}

pub(crate) fn pull(number: u32, state: &str, title: &str) -> Value {
    let repository = json!({ "id": "R", "nameWithOwner": "o/api" });
    let opened = format!("2026-03-01T0{number}:00:00Z");
    json!({ "id": number.to_string(), "number": number, "title": title, "state": state, "isDraft": number == 2,
        "createdAt": opened, "updatedAt": opened, "headRefName": "fix", "headRefOid": "", "baseRefName": "main",
        "author": { "login": "me" }, "repository": repository, "headRepository": repository, "comments": { "totalCount": 0 } })
}

impl Project {
    /// Has `gh` answer each request with the data of the first word that is in it.
    pub(crate) fn serve(&self, answers: &[(&str, Value)]) {
        let case = |(word, data): &(&str, Value)| {
            format!("*{word}*) printf '%s' '{}';;\n", json!({ "data": data }))
        };
        let viewer = ("item:\\ viewer", json!({ "item": { "login": "me" } }));
        let cases: String = [&viewer].into_iter().chain(answers).map(case).collect();
        self.script("bin/gh", &format!("echo >> ~/asked; read -r request; printf 'HTTP/2.0 200 OK\\n\\r\\n'\ncase $request in\n{cases}esac"));
        self.main.git(&["config", "remote.origin.url", "https://github.com/o/api"]);
    }

    pub(crate) fn with_queue(self) -> Self {
        self.serve_queue();
        self
    }

    pub(crate) fn serve_queue(&self) {
        let none = page(json!([]));
        let activity = json!({ "id": "", "body": "", "commits": { "nodes": [] }, "comments": none, "reviews": none,
            "reviewThreads": none, "reviewRequests": none, "timelineItems": none });
        let standing = json!({ "mergeable": "CONFLICTING", "mergeStateStatus": "DIRTY", "isInMergeQueue": false });
        let mut other = pull(2, "OPEN", "Sketch");
        other["headRefName"] = json!("sketch");
        self.serve(&[
            (
                "branch",
                json!({ "item": { "id": "R", "page": page(json!([pull(1, "OPEN", "Fix")])) } }),
            ),
            (
                "search",
                json!({ "item": page(json!([pull(1, "OPEN", "Fix \u{1b}[2J\u{202e}it"), other])) }),
            ),
            ("committedDate", json!({ "nodes": [activity, activity] })),
            ("mergeable", json!({ "nodes": [standing, standing] })),
        ])
    }
}

#[test]
fn the_queue_names_the_session_and_its_age_and_can_be_snoozed() {
    let project = Project::new().with_queue();
    assert_snapshot!(project.transcript(&["prs", "daemon run --once", "prs", "prs snooze 1 2h", "prs", "prs --all", "prs snooze 9", "prs unsnooze api#1"]), @r#"
    $ prs
    error: there is no pull request data yet
    hint: `towpath daemon start` keeps the queue fresh, and `towpath daemon run --once` fetches it once
    [exit 1]
    $ daemon run --once
    2 open pull requests, 1 waiting on you.
    $ prs
    REASON   WAITING PR      SESSION TITLE
    conflict 4d      o/api#1 e721    Fix �[2J�it
    Fetched just now (2026-03-05 12:00 UTC); 1 more with --all
    $ prs snooze 1 2h
    Snoozed o/api#1 until 2026-03-05 14:00 UTC, or until something new happens.
    $ prs
    Nothing is waiting on you.
    Fetched just now (2026-03-05 12:00 UTC); 1 snoozed; 1 more with --all
    $ prs --all
    REASON   WAITING PR      SESSION NOTE    TITLE
    conflict 4d      o/api#1 e721    snoozed Fix �[2J�it
    -        -       o/api#2 -       draft   Sketch
    Fetched just now (2026-03-05 12:00 UTC)
    $ prs snooze 9
    error: "9" is not a pull request in the queue
    hint: `towpath prs --all` lists them
    [exit 1]
    $ prs unsnooze api#1
    o/api#1 is not snoozed.
    "#);
    let row = &project.json(&["prs"])["pull_requests"][0];
    assert_eq!(
        (&row["since"], &row["session"]["id"]),
        (&json!("2026-03-01T01:00:00Z"), &json!("e721"))
    );
}

#[test]
fn each_failure_has_its_own_sentence_and_keeps_the_queue() {
    let project = Project::new().with_queue();
    project.run(&["daemon", "run", "--once"]);
    let reply = |head: &str, body: Value| {
        format!("printf 'HTTP/2.0 {head}\\r\\n\\r\\n%s' '{body}'; exit 1")
    };
    let scripts = [
        "exit 4".to_owned(),
        r#"echo 'Post "https://api.github.com/graphql": dial tcp: no route' >&2; exit 1"#
            .to_owned(),
        reply("502", json!("<html>")),
        reply("200", json!({ "errors": [{ "type": "INSUFFICIENT_SCOPES" }] })),
        reply("200", json!({ "data": { "item": 7 } })),
        reply(
            "200\\nX-Ratelimit-Reset: 1772713800",
            json!({ "errors": [{ "type": "RATE_LIMITED" }] }),
        ),
    ];
    let failure = |script: String| {
        project.script("bin/gh", &script);
        String::from_utf8(project.command(&["daemon", "run", "--once"]).output().unwrap().stderr)
            .unwrap()
    };
    assert_snapshot!(scripts.map(failure).concat() + &project.transcript(&["prs"]), @r#"
    error: `gh` is not signed in to github.com
    hint: run `gh auth login`
    error: GitHub cannot be reached, so this machine may be offline (Post "https://api.github.com/graphql": dial tcp: no route)
    hint: check the network connection, and try again
    error: GitHub failed to answer (HTTP 502), even with smaller requests
    hint: try again later, and see https://www.githubstatus.com
    error: the token of `gh` may not read teams or repositories
    hint: run `gh auth refresh --scopes repo,read:org`
    error: GitHub's answer cannot be used: invalid type: integer `7`, expected struct Account at line 2 column 17
    hint: see whether `gh api graphql -f query='{viewer{login}}'` works
    error: GitHub's hourly rate limit, which all your tools share, is used up
    hint: wait until it resets at 12:30:00 UTC; GitHub is not asked before then
    $ prs
    REASON   WAITING PR      SESSION NOTE        TITLE
    conflict 4d      o/api#1 e721    stale (now) Fix �[2J�it
    Fetched just now (2026-03-05 12:00 UTC); stale, since the last pass failed or was partial; 1 more with --all
    warning: GitHub's hourly rate limit, which all your tools share, is used up
    hint: wait until it resets at 12:30:00 UTC; GitHub is not asked before then
    "#);
}

#[test]
fn a_sessions_pull_requests_are_found_only_on_request_and_then_kept() {
    let states = [(1, "MERGED"), (2, "OPEN"), (3, "CLOSED"), (4, "OPEN"), (5, "MERGED")];
    let pulls = states.map(|(number, state)| pull(number, state, "Fix it"));
    let project = Project::new();
    project.serve(&[("", json!({ "item": { "id": "R", "page": page(json!(pulls)) } }))]);
    let links = |flags: &[&str]| {
        let shown = project.run(&[&["show", "e721"], flags].concat());
        shown.split("\n\n").find(|part| part.starts_with("PRs")).unwrap_or_default().to_owned()
    };
    assert_eq!(links(&[]), "");
    assert_snapshot!(links(&["--refresh"]), @r"
    PRs          #4 Open  o/api  Fix it
                   fix → main; from its branch; checked just now (2026-03-05 12:00 UTC)
                 #2 Draft  o/api  Fix it
                   fix → main; from its branch; checked just now (2026-03-05 12:00 UTC)
                 #5 Merged  o/api  Fix it
                   fix → main; from its branch; checked just now (2026-03-05 12:00 UTC)
                 #3 Closed  o/api  Fix it
                   fix → main; from its branch; checked just now (2026-03-05 12:00 UTC)
                 (1 more with --more)
    ");
    assert!(
        links(&["--more"]).contains("#1 Merged") && project.run(&["sessions"]).contains("#5 +4")
    );
    assert!(
        project
            .run(&["who", "#4"])
            .contains("worked on the branch of https://github.com/o/api/pull/4")
    );
    assert_eq!(
        project.json(&["show", "e721", "--refresh"])["evidence"]["pull_requests"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    assert_eq!(fs::read(project.world.home.path().join("asked")).unwrap().len(), 1);

    let coloured =
        project.command(&["show", "e721"]).env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
    assert!(
        String::from_utf8(coloured)
            .unwrap()
            .contains("\x1b]8;;https://github.com/o/api/pull/4\x1b\\\x1b[32m#4 Open")
    );
}

#[test]
fn a_host_that_gh_is_not_signed_in_to_is_not_asked() {
    let project = Project::new();
    project.serve(&[]);
    project.main.git(&["config", "remote.origin.url", "https://user:token@git.example.com/o/api"]);
    let said = project.run(&["show", "e721", "--refresh"]);
    assert!(
        said.contains(
            "warning: git.example.com is not looked up, since `gh` is not signed in to it"
        ) && !said.contains("token")
    );
    assert!(!project.world.home.path().join("asked").exists());
}

//! From lines back to sessions, and from a session to its lines.

use insta::assert_snapshot;
use serde_json::json;

use crate::landing::Project;
use crate::pulls::{page, pull};

const RETRY: &str = "fn retry() {\n\tbackoff(attempt);\n}\n";

/// In `retry.rs`, a session wrote what a person committed, a second committed what a script wrote, and a
/// person has added a line.
fn project() -> Project {
    let project = Project::new();
    let (home, main) = (&project.world.home, project.main.at("2026-03-02T12:00:00Z"));
    let file = main.path().join("retry.rs");
    home.claude("3b9d", main.path())
        .with("gitBranch", "main")
        .prompt("Retry with backoff.\nKeep it \u{1b}[31msmall.")
        .create(&file, RETRY)
        .replace(main.path().join(".env"), "DEBUG=1\nTOKEN=none", &format!("DEBUG=1\nTOKEN=ghp_{}", "a1".repeat(18)))
        .call("1", "Bash", json!({ "command": "rm -r src" }))
        .error("1", "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nLeave it")
        .rename("Retries")
        .write();
    main.save(&[("retry.rs", RETRY)]);
    let printed = main.at("2026-03-02T13:00:00Z").commit("retry.rs", "generated();");
    home.codex("77aa", main.path())
        .at("2026-03-02T12:59:55Z")
        .prompt("Generate")
        .shell("git commit -am x", &printed)
        .write();
    main.write("retry.rs", &format!("{RETRY}generated();\nby_hand(\u{1b}[2J);\n"));
    project
}

#[test]
fn blame_shows_each_line_s_session_and_a_legend() {
    let project = project();
    project.main.write("image", "\0");
    let commands = [
        "blame retry.rs",
        "who retry.rs:2",
        "who retry.rs:2 --no-content",
        "blame .",
        "blame image",
        "blame gone",
    ];
    assert_snapshot!(project.transcript(&commands), @r"
    $ blame retry.rs
    3b9d  ea6e77bd 1  fn retry() {
    3b9d  ea6e77bd 2      backoff(attempt);
    3b9d  ea6e77bd 3  }
    77aa* 8d4989cb 4  generated();
    -     (new)    5  by_hand(�[2J);

    ID   HARNESS WROTE COMMITTED* ACTIVE TITLE
    3b9d claude  3     -          3d     Retries
    77aa codex   -     1          2d     Generate
    * It made the commit, but none of its recorded edits has these lines.
    - No session is known for 1 line.
    $ who retry.rs:2
    3b9d  claude  3d  Retries
      wrote line 2; wrote 3 of 3 lines of commit ea6e77bd, which last changed line 2
      after this prompt, at 2026-03-02 09:00 UTC:
      > Retry with backoff.
      > Keep it �[31msmall.
    $ who retry.rs:2 --no-content
    3b9d  claude  3d
      wrote line 2; wrote 3 of 3 lines of commit ea6e77bd, which last changed line 2
    $ blame .
    error: cannot trace $HOME/api/.: it is not a file
    hint: `towpath who PATH` lists the sessions that worked on a file or in a folder
    [exit 1]
    $ blame image
    error: cannot trace $HOME/api/image: it is binary
    hint: `towpath who PATH` lists the sessions that worked on a file or in a folder
    [exit 1]
    $ blame gone
    error: cannot trace $HOME/api/gone: No such file or directory (os error 2)
    hint: `towpath who PATH` lists the sessions that worked on a file or in a folder
    [exit 1]
    ");
    let blame = project.json(&["blame", "retry.rs"]);
    let first = &blame["runs"][0];
    assert_eq!(
        (&first["end_line"], &first["session"], &first["involvement"]),
        (&json!(3), &json!("claude:3b9d"), &json!("wrote"))
    );
    assert_eq!(project.json(&["who", "retry.rs:2"])["sessions"][0]["prompt"]["kind"], "prompt");
}

#[test]
fn an_agent_trace_names_a_revision_only_if_its_ranges_are_of_one() {
    let project = project();
    let trace = |arguments: &[&str]| {
        serde_json::from_str::<serde_json::Value>(
            &project.run(&[arguments, &["--agent-trace"]].concat()),
        )
        .unwrap()
    };
    let wrote = json!({
        "url": "towpath://session/claude/3b9d",
        "contributor": { "type": "ai", "model_id": "sample" },
        "ranges": [{ "start_line": 1, "end_line": 3 }],
    });
    let committed = json!({ "url": "towpath://session/codex/77aa", "contributor": { "type": "unknown" }, "ranges": [{ "start_line": 4, "end_line": 4 }] });
    let edited = trace(&["blame", "retry.rs"]);
    assert_eq!(
        (&edited["files"], edited.get("vcs")),
        (&json!([{ "path": "retry.rs", "conversations": [wrote, committed] }]), None)
    );
    assert_eq!((&edited["version"], edited["id"].as_str().unwrap().len()), (&json!("0.1.0"), 36));

    let of_commit = trace(&["who", "HEAD~"]);
    assert_eq!(of_commit["files"][0]["conversations"], json!([wrote]));
    assert_eq!(
        of_commit["vcs"],
        json!({ "type": "git", "revision": project.main.git(&["rev-parse", "HEAD~"]) })
    );
    project.main.git(&["checkout", "retry.rs"]);
    assert_eq!(trace(&["who", "retry.rs:4"])["files"][0]["conversations"], json!([committed]));
    assert_eq!(trace(&["blame", "retry.rs"])["vcs"]["revision"], project.main.head());
}

#[test]
fn show_counts_and_prints_a_session_s_edits_and_marks_what_was_refused() {
    let project = project();
    assert_snapshot!(project.transcript(&["show Retries --diff", "show 77aa --diff", "show 3b9d --transcript"]), @r"
    $ show Retries --diff
    retry.rs  2026-03-02 09:00 UTC
    @@
    +fn retry() {
    +	backoff(attempt);
    +}

    .env  2026-03-02 09:00 UTC
    @@
     DEBUG=1
    -TOKEN=none
    +TOKEN=[masked]
    $ show 77aa --diff
    It made no edit with a file tool or a patch.
    $ show 3b9d --transcript
    Retries
    claude 3b9d in ~/api

    You  turn 1, 2026-03-02 09:00 UTC
      Retry with backoff.
      Keep it �[31msmall.

    Agent  turn 1, 2026-03-02 09:00 UTC
      · Write retry.rs
      · Edit .env
      · (refused) Bash rm -r src

    You  turn 2, 2026-03-02 09:00 UTC
      Leave it
    ");
    let shown = project.json(&["show", "3b9d", "--diff"]);
    assert_eq!(
        (&shown["evidence"]["lines_added"], shown["edits"].as_array().unwrap().len()),
        (&json!(4), 2)
    );
    assert!(
        project
            .run(&["show", "3b9d", "--diff", "--no-content"])
            .starts_with("error: content is off")
    );
}

#[test]
fn a_pull_request_that_a_person_committed_and_opened_leads_to_its_writer() {
    let project = Project::new();
    let main = project.main.at("2026-03-02T12:00:00Z");
    project
        .world
        .home
        .claude("3b9d", main.path())
        .prompt("Retry")
        .create(main.path().join("retry.rs"), RETRY)
        .write();
    main.git(&["switch", "--quiet", "--create", "by-hand"]);
    main.save(&[("retry.rs", RETRY)]);
    main.save(&[("notes", "By hand\n")]);
    let mut mine = pull(1, "OPEN", "Retry");
    mine["headRefName"] = json!("by-hand");
    mine["headRefOid"] = json!(main.head());
    let none = page(json!([]));
    let activity = json!({ "id": "1", "body": "", "commits": { "nodes": [] }, "comments": none, "reviews": none,
        "reviewThreads": none, "reviewRequests": none, "timelineItems": none });
    project.serve(&[
        ("search", json!({ "item": page(json!([mine])) })),
        ("committedDate", json!({ "nodes": [activity] })),
        ("mergeable", json!({ "nodes": [{ "mergeable": "CONFLICTING", "mergeStateStatus": "DIRTY", "isInMergeQueue": false }] })),
    ]);
    project.run(&["daemon", "run", "--once"]);
    assert_eq!(
        project.json(&["prs", "--all"])["pull_requests"][0]["session"]["reason"],
        "wrote 3 of its 4 lines"
    );
    assert_eq!(project.json(&["who", "o/api#1"])["sessions"][0]["involvement"], "wrote");
    assert_eq!(project.json(&["investigate", "1", "--print"])["session"]["id"], "3b9d");
}

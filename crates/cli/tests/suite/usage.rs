//! Tokens: each session's, and their totals.

use insta::assert_snapshot;
use serde_json::{Value, json};
use towpath_testkit::ForkStyle;

use crate::World;

const END: Option<&str> = Some("end_turn");

impl World {
    fn tokens_of(&self, id: &str) -> Value {
        let usage = &self.json(&["show", id])["session"]["usage"];
        json!([
            usage["input"],
            usage["output"],
            usage["cache_read"],
            usage["cache_write"],
            usage["output_is_floor"]
        ])
    }
}

#[test]
fn a_claude_reply_counts_once_by_its_last_record_wherever_it_is_copied() {
    let world = World::empty();
    let parent = world
        .home
        .claude("aaaa", "/r")
        .prompt("Begin")
        .used("m1", "big", 10, 1, None)
        .used("m1", "big", 10, 50, END);
    let subagent = parent.subagent("b1", "Look").used("s1", "small", 3, 7, END);
    subagent.write();
    let copy = |id: &str| {
        let usage = json!({ "input_tokens": 3, "output_tokens": 2 });
        let message = json!({ "type": "assistant", "message": { "id": id, "model": "small", "usage": usage, "stop_reason": "end_turn" } });
        json!({ "type": "progress", "data": { "type": "agent_progress", "message": message } })
    };
    let parent = parent
        .record(copy("s1"))
        .record(copy("lost"))
        .used("m2", "<synthetic>", 99, 99, END)
        .used("m3", "big", 20, 5, END);
    parent.write();
    parent.fork("bbbb", ForkStyle::Branch).prompt("Go on").used("m4", "big", 1, 2, None).write();

    assert_eq!(world.tokens_of("aaaa"), json!([36, 64, 3000, 300, false]));
    assert_eq!(world.tokens_of("bbbb"), json!([1, 2, 1000, 100, true]));
    let session = &world.json(&["show", "aaaa"])["session"];
    assert_eq!(
        [&session["models"], &session["context_fill"]],
        [&json!(["big", "small"]), &json!({ "tokens": 1125, "window": null })]
    );

    parent
        .used("m3", "big", 20, 9, END)
        .user("So far", json!({ "isCompactSummary": true }))
        .write();
    assert_eq!(world.tokens_of("aaaa"), json!([36, 68, 3000, 300, false]));
    assert_eq!(world.json(&["show", "aaaa"])["session"]["context_fill"], Value::Null);
}

#[test]
fn a_codex_call_counts_when_the_total_changes_even_if_that_falls() {
    let world = World::empty();
    let session = world
        .home
        .codex("cccc", "/r")
        .prompt("Begin")
        .event("token_count", json!({ "info": null }));
    let repeated =
        session.counted([100, 40, 10], [100, 40, 10]).counted([100, 40, 10], [100, 40, 10]);
    repeated.counted([300, 140, 30], [200, 100, 20]).counted([250, 0, 5], [245, 0, 5]).write();
    let fork =
        world.home.codex("dddd", "/r").meta(json!({ "forked_from_id": "cccc" })).prompt("Again");
    let answered = fork.counted([250, 0, 5], [245, 0, 5]).response("reasoning", json!({}));
    answered.counted([257, 0, 6], [7, 0, 1]).write();

    assert_eq!(world.tokens_of("cccc"), json!([405, 35, 140, 0, false]));
    assert_eq!(world.tokens_of("dddd"), json!([7, 1, 0, 0, false]));
    assert!(world.run(&["show", "cccc"]).contains("25% full at the end, with 250 of 1.0k tokens"));
}

#[test]
fn a_cost_is_shown_only_where_it_was_recorded_and_unknown_is_not_zero() {
    let world = World::empty();
    world
        .home
        .claude("aaaa", "/r")
        .at("2026-03-04T10:00:00Z")
        .prompt("Count")
        .used("m1", "big", 10, 50, END)
        .write();
    world.home.claude("bbbb", "/r").prompt("No count").write();
    let usage = json!({ "input": 5, "output": 6, "cacheRead": 7, "cacheWrite": 8, "cost": { "total": 0.25 } });
    let line = |id: &str, message: Value| json!({ "type": "message", "id": id, "timestamp": "2026-03-05T10:00:00Z", "message": message });
    let lines = [
        json!({ "type": "session", "id": "eeee", "cwd": "/r", "timestamp": "2026-03-05T10:00:00Z" }),
        line("1", json!({ "role": "user", "content": "Price it" })),
        line(
            "2",
            json!({ "role": "assistant", "model": "other", "content": "Done", "stopReason": "stop", "usage": usage }),
        ),
    ];
    world.home.file(
        ".pi/agent/sessions/--r--/2026-03-05T10-00-00-000Z_eeee.jsonl",
        lines.map(|line| format!("{line}\n")).concat(),
    );
    assert_eq!(world.json(&["show", "bbbb"])["session"]["usage"], Value::Null);
    assert_snapshot!(world.run(&["usage", "--by", "harness"]), @r"
    HARNESS SESSIONS INPUT OUTPUT CACHE READ WRITE TOTAL   COST
    claude         1    10     50       1.0k   100  1.2k      - ████████████████
    pi             1     5      6          7     8    26  $0.25 ▍
    Total          2    15     56       1.0k   108  1.2k ≥$0.25
    hint: not counted: 1 session with no record of tokens
    hint: a cost is only of the calls for which the harness recorded one
    ");
}

/// One session works on `main` and then on `fix`, over midnight, and another reviews `fix` a day later.
fn two_days() -> World {
    let world = World::empty();
    let api = world.home.repository("api");
    api.at("2026-03-03T23:30:00Z").git(&["switch", "--quiet", "--create", "fix"]);
    let printed = api.at("2026-03-04T00:10:00Z").commit("retry.py", "Retry failed webhooks");
    let session =
        world.home.claude("aaaa", api.path()).at("2026-03-03T23:00:00Z").prompt("Add retries");
    let session = session.used("m1", "big", 10_000, 100, END).bash("ls", "README.md");
    let session = session
        .at("2026-03-04T00:09:58Z")
        .with("gitBranch", "fix")
        .used("m2", "small", 20_000, 200, END);
    let session = session.bash("git commit -am 'Retry failed webhooks'", &printed);
    session.bash("gh pr create --fill", "https://github.com/o/api/pull/7").write();
    let review =
        world.home.claude("bbbb", api.path()).at("2026-03-05T09:00:00Z").with("gitBranch", "fix");
    review.prompt("Review the retries").used("m3", "big", 40_000, 400, END).write();
    world
}

#[test]
fn each_call_counts_for_its_own_day_branch_and_pull_request() {
    let world = two_days();
    let commands = [
        "",
        "--by branch",
        "--by pr",
        "--by pr --since today",
        "--by model --branch fix -n 1",
        "yesterday",
        "2026-01-01",
    ];
    let run = |words: &str| {
        format!(
            "$ usage {words}\n{}",
            world.run(&Vec::from_iter(["usage"].into_iter().chain(words.split_whitespace())))
        )
    };
    assert_snapshot!(commands.map(run).concat(), @r"
    $ usage 
    DAY        SESSIONS INPUT OUTPUT CACHE READ WRITE TOTAL
    2026-03-05        1 40.0k    400       1.0k   100 41.5k ████████████████
    2026-03-04        1 20.0k    200       1.0k   100 21.3k ████████▎
    2026-03-03        1 10.0k    100       1.0k   100 11.2k ████▍
    Total             2 70.0k    700       3.0k   300 74.0k
    $ usage --by branch
    BRANCH PROJECT SESSIONS INPUT OUTPUT CACHE READ WRITE TOTAL
    fix    ~/api          2 60.0k    600       2.0k   200 62.8k ████████████████
    main   ~/api          1 10.0k    100       1.0k   100 11.2k ██▉
    Total  -              2 70.0k    700       3.0k   300 74.0k
    $ usage --by pr
    PULL REQUEST SESSIONS INPUT OUTPUT CACHE READ WRITE TOTAL
    o/api#7             2 60.0k    600       2.0k   200 62.8k ████████████████
    (none known)        1 10.0k    100       1.0k   100 11.2k ██▉
    Total               2 70.0k    700       3.0k   300 74.0k
    $ usage --by pr --since today
    PULL REQUEST SESSIONS INPUT OUTPUT CACHE READ WRITE TOTAL
    o/api#7             1 40.0k    400       1.0k   100 41.5k ████████████████
    Total               1 40.0k    400       1.0k   100 41.5k
    $ usage --by model --branch fix -n 1
    MODEL SESSIONS INPUT OUTPUT CACHE READ WRITE TOTAL
    big          1 40.0k    400       1.0k   100 41.5k ████████████████
    Total        2 60.0k    600       2.0k   200 62.8k
    hint: the total includes more rows; --offset 1 shows them
    $ usage yesterday
    ID    TITLE       INPUT OUTPUT CACHE READ WRITE TOTAL
    aaaa  Add retries 20.0k    200       1.0k   100 21.3k ████████████████
    Total -           20.0k    200       1.0k   100 21.3k

    aaaa  claude  Add retries
      Folder     ~/api
      On         fix
      Committed  132c02fb Retry failed webhooks
    $ usage 2026-01-01
    No tokens are recorded for that.
    ");

    let mut tokyo = world.command(&["usage", "--json"]);
    let days: Value =
        serde_json::from_slice(&tokyo.env("TZ", "JST-9").output().unwrap().stdout).unwrap();
    assert_eq!(
        [&days["rows"][1]["key"], &days["rows"][1]["usage"]["input"]],
        [&json!("2026-03-04"), &json!(30_000)]
    );
    world.run(&["hide", "aaaa"]);
    let day = world.json(&["usage", "yesterday", "--no-content"]);
    assert_eq!(
        [&day["total"]["input"], &day["work"][0]["commits"][0]["subject"]],
        [&json!(20_000), &Value::Null]
    );
}

#[test]
fn pages_of_a_listing_and_a_search_add_up_to_the_whole() {
    let world = World::demo();
    for command in [&["sessions", "--all"][..], &["search", "the"]] {
        let whole = world.json(command)["sessions"].as_array().unwrap().clone();
        let mut paged = Vec::new();
        let mut offset = json!(0);
        while !offset.is_null() {
            let page =
                world.json(&[command, &["--limit", "2", "--offset", &offset.to_string()]].concat());
            paged.extend(page["sessions"].as_array().unwrap().clone());
            offset = page["next_offset"].clone();
        }
        assert!(whole.len() > 2 && paged == whole, "{command:?}");
    }
}

#[test]
fn a_repositorys_name_on_the_forge_counts_all_that_was_used_in_its_clone_and_no_more() {
    let world = two_days();
    let web = world.home.repository("web");
    let other = world.home.claude("cccc", web.path()).prompt("See https://github.com/o/api/pull/7");
    other.used("m4", "big", 5, 5, END).write();
    let total = |name| world.json(&["usage", "--repo", name])["total"].clone();
    assert_eq!([total("o/api")["input"].clone(), total("api")["input"].clone()], [70_000, 70_000]);
}

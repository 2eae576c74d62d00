use std::fs;

use proptest::prelude::*;
use serde_json::json;
use towpath_session_index::{CatalogOptions, Field, Filter, Hit, Hits, SearchError};
use towpath_session_model::{Harness, WarningKind};
use towpath_testkit::{ForkStyle, Home, append, seeded};

use crate::{afresh, list, options, with_snapshot};

pub(crate) fn search_with(
    home: &Home,
    options: CatalogOptions,
    query: &str,
    filter: &Filter,
) -> Hits {
    with_snapshot(home, options, |snapshot| snapshot.search(query, filter).unwrap())
}

pub(crate) fn search(home: &Home, query: &str) -> Hits {
    search_with(home, options(home), query, &Filter::default())
}

pub(crate) fn ids(hits: &Hits) -> String {
    hits.sessions.iter().map(|hit| hit.session.id.as_str()).collect::<Vec<_>>().join(" ")
}

/// The exact matches.
pub(crate) fn found(home: &Home, query: &str) -> String {
    let hits = search(home, query);
    if hits.approximate { String::new() } else { ids(&hits) }
}

pub(crate) fn snippet(hit: &Hit) -> String {
    let parts = hit.snippet.iter().flat_map(|snippet| &snippet.parts);
    parts
        .map(|part| if part.is_match { format!("[{}]", part.text) } else { part.text.clone() })
        .collect()
}

pub(crate) fn home_where_said(replies: &[(&str, &str)]) -> Home {
    let home = Home::new();
    for (id, reply) in replies {
        home.claude(id, "/r").prompt("Go").reply(reply).write();
    }
    home
}

#[test]
fn words_are_found_however_they_are_written() {
    let home = home_where_said(&[
        ("accent", "The Café résumé is in Straße"),
        ("chinese", "我们需要修复数据库连接的问题"),
        ("cpp", "Port it to C++ (soon)"),
        ("c", "Plain C is coming soon"),
        ("japanese", "この関数のバグを修正しました。本日"),
        ("plural", "All retries and the cache"),
        ("snake", "Call parse_header_line first"),
        ("apart", "The header is hard to parse; use --force"),
    ]);
    for (query, expected) in [
        ("CAFE resume strasse", "accent"),
        ("cafe\u{301}", "accent"),
        ("修复", "chinese"),
        ("数据库 问题", "chinese"),
        ("复修", ""),
        ("関数", "japanese"),
        ("バグ", "japanese"),
        ("た本", ""),
        ("c++ (soon", "cpp"),
        ("retry caches", "plural"),
        ("retr", "plural"),
        ("\"retr\"", ""),
        ("etries", ""),
        ("parse_header", "snake"),
        ("parse header", "snake apart"),
        ("\"hard to parse\"", "apart"),
        ("“to hard”", ""),
        ("\"parse hard", "apart"),
        ("--force", "apart"),
        ("\"go all\"", ""),
        ("cache OR cafe", ""),
        ("the cache of retries", "plural"),
    ] {
        assert_eq!(found(&home, query), expected, "{query}");
    }
}

#[test]
fn each_kind_of_text_is_searched_in_both_harnesses() {
    let home = Home::new();
    let session =
        home.claude("aaaa", "/src/orchard").with("gitBranch", "fix/walnut").prompt("A pear");
    let session =
        session.bash("echo kumquat", "kumquat").edit("/src/orchard/plum.rs").reply("A fig");
    session.subagent("helper", "Look").read("/src/orchard/quince.rs").write();
    session.ai_title("Mango").write();
    home.codex("cccc", "/src/web").prompt("A lime").reply("A date").named("Papaya").write();
    for (query, id, field) in [
        ("mango", "aaaa", Field::Title),
        ("pear", "aaaa", Field::Prompt),
        ("fig", "aaaa", Field::Reply),
        ("fix/walnut", "aaaa", Field::Branch),
        ("orchard", "aaaa", Field::Path),
        ("/src/orchard/plum.rs", "aaaa", Field::Path),
        ("quince", "aaaa", Field::Path),
        ("kumquat", "aaaa", Field::Command),
        ("look", "aaaa", Field::Subagent),
        ("claude:aaaa", "aaaa", Field::Id),
        ("cccc", "cccc", Field::Id),
        ("papaya", "cccc", Field::Title),
        ("lime", "cccc", Field::Prompt),
        ("date", "cccc", Field::Reply),
    ] {
        let hits = search(&home, query);
        assert_eq!(
            (ids(&hits), hits.sessions[0].snippet.as_ref().unwrap().field),
            (id.to_owned(), field),
            "{query}"
        );
    }
    assert_eq!(found(&home, "mango fig plum walnut"), "aaaa");
    assert_eq!(found(&home, "pear lime"), "");
}

#[test]
fn plans_summaries_and_what_subagents_answered_are_searched() {
    let home = Home::new();
    let notification = "<task-notification><status>completed</status><result>An elder</result></task-notification>";
    let session = home
        .claude("aaaa", "/r")
        .user("Implement the following plan:\n# Fruit\nAn apple", json!({}));
    let session = session.tool("ExitPlanMode", json!({ "plan": "A banana" }), "ok");
    let session = session.tool("TodoWrite", json!({ "todos": [{ "content": "A cherry" }] }), "ok");
    let session = session.call("t", "Agent", json!({})).result(
        "t",
        "A damson",
        json!({ "totalToolUseCount": 2 }),
    );
    session
        .user(notification, json!({}))
        .user("A fig", json!({ "isCompactSummary": true }))
        .write();
    let said =
        |text: &str| json!({ "role": "user", "content": [{ "type": "input_text", "text": text }] });
    home.codex("cccc", "/r")
        .prompt("Go")
        .call("p", "update_plan", json!({ "plan": [{ "step": "A grape" }] }))
        .response("message", said("<subagent_notification>\n{\"status\":{\"completed\":\"A kiwi\"}}\n</subagent_notification>"))
        .response("agent_message", said("Message Type: FINAL_ANSWER\nPayload:\nA lemon"))
        .event("exited_review_mode", json!({ "review_output": { "findings": [{ "title": "A mango" }] } }))
        .record("compacted", json!({ "message": "An olive" }))
        .write();
    let field = |query| search(&home, query).sessions[0].snippet.as_ref().unwrap().field;
    assert_eq!(["apple", "banana", "cherry", "grape"].map(field), [Field::Plan; 4]);
    assert_eq!(["damson", "elder", "kiwi", "lemon", "mango"].map(field), [Field::Subagent; 5]);
    assert_eq!(["fig", "olive"].map(field), [Field::Summary; 2]);
}

#[test]
fn what_any_tool_was_given_is_searched_and_masked_by_its_name() {
    let home = Home::new();
    let given = json!({ "sql": "SELECT tapir", "auth": [{ "password": "Tr0ub4dor3xyz" }] });
    home.claude("aaaa", "/r").prompt("Go").tool("mcp__zoo__query", given.clone(), "ok").write();
    home.codex("cccc", "/r").prompt("Go").call("t", "mcp__zoo__query", given).write();
    let hits = search(&home, "zoo tapir");
    let shown = Vec::from_iter(hits.sessions.iter().map(snippet));
    assert_eq!(shown, ["mcp__[zoo]__query password: [masked] sql: SELECT [tapir]"; 2]);
}

#[test]
fn a_number_is_matched_whole_and_a_pull_request_s_finds_the_session_that_opened_it() {
    let home = home_where_said(&[("longer", "960 files"), ("said", "Counted 96, 96 and 96")]);
    let url = "https://github.com/example/api/pull/96";
    home.claude("12345678", "/r").prompt("Go").bash("gh pr create", url).write();
    assert_eq!([found(&home, "96"), found(&home, "#96")], ["said", "12345678 said"]);
    assert_eq!(snippet(&search(&home, "1234").sessions[0]), "claude:[1234]5678");
}

#[test]
fn a_part_of_an_identifier_is_found_and_the_whole_word_comes_first() {
    let home = home_where_said(&[
        ("apart", "The budget for a retry, in shouldRetry and BudgetLimit"),
        ("inside", "Call newRetryBudgetFromEnv first"),
        ("snake", "Set retry_budget first"),
        ("whole", "Make a RetryBudget first"),
    ]);
    let hits = search(&home, "RetryBudget");
    assert_eq!(ids(&hits), "whole inside snake");
    assert_eq!(snippet(&hits.sessions[1]), "Call new[RetryBudget]FromEnv first");
    assert_eq!(found(&home, "env"), "inside");
    assert_eq!(found(&home, "\"env\"") + &found(&home, "BudgetRetry"), "");
}

#[test]
fn a_search_is_narrowed_to_kinds_of_text_and_by_words_to_leave_out() {
    let home = home_where_said(&[("said", "A plum and a ripe pear")]);
    home.claude("typed", "/r").prompt("Go").prompt("A plum").rename("Fruit").write();
    home.claude("ran", "/r").prompt("Go").bash("pick plum", "done").write();
    home.claude("printed", "/r").prompt("Go").bash("ls", "plum").write();
    for (query, expected) in [
        ("plum in:prompt", "typed"),
        ("in:command in:output plum", "ran printed"),
        ("plum not:pear not:fruit", "ran"),
        ("plum not:\"ripe pear\" in:reply", ""),
        ("plum not:\"pear ripe\" in:reply", "said"),
        ("plum in:nothing", ""),
    ] {
        assert_eq!(found(&home, query), expected, "{query}");
    }
}

#[test]
fn output_rules_a_session_out_only_when_it_is_asked_for() {
    let home = Home::new();
    home.claude("both", "/r")
        .prompt("Pick")
        .bash("ls", "plum")
        .bash("ls ..", "a rotten pear")
        .write();
    home.claude("one", "/r").prompt("Pick").bash("ls", "plum, and rotten").write();
    assert_eq!(found(&home, "plum in:output not:pear"), "one");
    assert_eq!(found(&home, "plum in:output not:\"rotten pear\""), "one");
    assert_eq!(search(&home, "pick not:pear").sessions.len(), 2);
}

#[test]
fn a_branch_that_only_git_knows_of_is_searched() {
    let home = Home::new();
    let repository = home.repository("api");
    let worktree = repository.worktree(&home.path().join("second"), "feat/tangerine");
    home.codex("cccc", repository.path()).prompt("Go").edit(worktree.path().join("a.rs")).write();
    assert_eq!(snippet(&search(&home, "tangerine").sessions[0]), "feat/[tangerine]");
}

#[test]
fn the_session_that_is_about_it_comes_first() {
    let filler = "Nothing of note happened here. ".repeat(20);
    let home = home_where_said(&[
        ("begins", &format!("{filler} webhooked")),
        ("once", &format!("{filler} webhook")),
        ("often", &format!("{filler} webhook, webhook and webhook")),
    ]);
    home.claude("titled", "/r").prompt("Repair the webhook").reply(&filler).write();
    for number in 0..8 {
        home.claude(&format!("other{number}"), "/r").prompt("Go").reply(&filler).write();
    }
    assert_eq!(found(&home, "webhook"), "titled often once begins");
}

#[test]
fn a_word_in_hundreds_of_sessions_still_ranks_titles_and_whole_words_first() {
    let home = home_where_said(&[("begins", "Testing")]);
    home.claude("titled", "/r").prompt("Go").reply("Done").rename("A test").write();
    for number in 0..510 {
        home.claude(&format!("n{number:03}"), "/r").prompt("Go").reply("One test").write();
    }
    let order = found(&home, "test");
    assert!(order.starts_with("titled n000 n001") && order.ends_with("n509 begins"), "{order}");
}

#[test]
fn the_snippet_shows_where_the_words_stand_together() {
    let filler = "and so on ".repeat(40);
    let home =
        home_where_said(&[("aaaa", &format!("A retry. {filler}The Retry\n\n  loops é {filler}"))]);
    let shown = snippet(&search(&home, "loop retry").sessions[0]);
    assert!(shown.starts_with("…so on and so on and so on The [Retry loops] é and"), "{shown}");
    assert!(shown.ends_with('…') && shown.len() < 260, "{shown}");
}

#[test]
fn the_filters_apply_before_the_limit() {
    let home = home_where_said(&[("aaaa", "plum plum"), ("bbbb", "plum")]);
    home.codex("cccc", "/r").prompt("Go").reply("A plum is what it is").write();
    home.codex("dddd", "/r").prompt("plum").archived().write();
    let mut filter = Filter::default();
    filter.limit = Some(1);
    let hits = search_with(&home, options(&home), "plum", &filter);
    assert_eq!((ids(&hits).as_str(), hits.matched, hits.archived_not_shown), ("aaaa", 3, 1));
    filter.harness = Some(Harness::new("codex"));
    assert_eq!(ids(&search_with(&home, options(&home), "plum", &filter)), "cccc");
    filter.all = true;
    assert_eq!(ids(&search_with(&home, options(&home), "plum", &filter)), "dddd");
}

#[test]
fn the_index_follows_appends_renames_rewrites_and_deletions() {
    let home = Home::new();
    let first = home.claude("aaaa", "/r").prompt("Go").reply("apple");
    let file = first.write();
    home.codex("cccc", "/r").prompt("Go").named("banana").write();
    assert_eq!(found(&home, "apple") + &found(&home, "banana"), "aaaacccc");

    append(
        &file,
        &first.clone().reply("cherry").transcript.text()[first.transcript.text().len()..],
    );
    home.codex("cccc", "/r").named("damson");
    assert_eq!(found(&home, "apple cherry") + &found(&home, "damson"), "aaaacccc");
    assert_eq!(found(&home, "banana"), "");

    home.claude("aaaa", "/r").prompt("Go").reply("elder").write();
    assert_eq!((found(&home, "apple").as_str(), found(&home, "elder").as_str()), ("", "aaaa"));
    fs::remove_file(file).unwrap();
    assert_eq!(found(&home, "elder"), "");
}

#[test]
fn a_fork_is_not_found_by_what_it_inherited() {
    let home = Home::new();
    let parent = home.claude("aaaa", "/r").prompt("Plant an apple").reply("Done");
    parent.fork("bbbb", ForkStyle::Unmarked).prompt("Plant a pear").reply("Done").write();
    assert_eq!(found(&home, "apple"), "bbbb");
    parent.write();
    assert_eq!((found(&home, "apple").as_str(), found(&home, "pear").as_str()), ("aaaa", "bbbb"));
}

#[test]
fn a_secret_is_neither_found_nor_stored() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let home = home_where_said(&[("aaaa", &format!("Use {token} now"))]);
    assert_eq!(found(&home, &token), "");
    assert_eq!(snippet(&search(&home, "now").sessions[0]), "Use [masked] [now]");
    let index = fs::read(home.path().join("cache/search.db")).unwrap();
    assert!(!String::from_utf8_lossy(&index).contains("a1a1a1"));
}

#[test]
fn only_a_search_touches_the_index_and_content_off_deletes_it() {
    let home = home_where_said(&[("aaaa", "apple")]);
    let index = home.path().join("cache/search.db");
    list(&home);
    assert!(!index.exists());
    search(&home, "apple");
    assert!(index.exists());

    let mut without = options(&home);
    without.content = false;
    let refusal = with_snapshot(&home, without.clone(), |snapshot| {
        snapshot.search("apple", &Filter::default())
    });
    assert!(matches!(refusal, Err(SearchError::ContentOff)));
    towpath_session_index::Catalog::new(Vec::new(), without).forget_content().unwrap();
    assert!(!index.exists());
}

#[test]
fn a_broken_index_is_rebuilt_and_an_unusable_one_is_done_without() {
    let home = home_where_said(&[("aaaa", "apple")]);
    let index = home.path().join("cache/search.db");
    search(&home, "apple");
    let whole = fs::read(&index).unwrap();
    for broken in [b"not a database".to_vec(), whole[..whole.len() / 2].to_vec()] {
        fs::write(&index, broken).unwrap();
        let hits = search(&home, "apple");
        assert_eq!((ids(&hits).as_str(), hits.warnings.len()), ("aaaa", 0));
    }
    fs::remove_file(&index).unwrap();
    fs::create_dir(&index).unwrap();
    let hits = search(&home, "apple");
    assert_eq!((ids(&hits).as_str(), hits.warnings[0].kind), ("aaaa", WarningKind::Cache));
}

#[test]
fn searches_at_the_same_time_agree() {
    let home = Home::new();
    for number in 0..40 {
        home.claude(&format!("n{number:02}"), "/r").prompt("apple").write();
    }
    std::thread::scope(|scope| {
        for search in Vec::from_iter((0..6).map(|_| scope.spawn(|| search(&home, "apple")))) {
            let hits = search.join().unwrap();
            assert_eq!((hits.matched, hits.warnings), (40, Vec::new()));
        }
    });
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn an_index_that_grew_answers_like_a_new_one(
        steps in prop::collection::vec((0..3usize, "(ab|cd|ef|gh| |日本){1,6}", 1..900usize, any::<bool>()), 1..12),
    ) {
        let home = Home::new();
        let mut sessions = ["aaaa", "bbbb", "cccc"].map(|id| home.claude(id, "/r"));
        for (which, words, times, is_prompt) in steps {
            let before = sessions[which].clone();
            let text = format!("{words} ").repeat(times);
            let done = before.transcript.text().len();
            sessions[which] = if is_prompt { before.prompt(&text) } else { before.edit(format!("/r/{words}")).reply(&text) };
            home.folder(".claude/projects/-r");
            append(&sessions[which].transcript.path, &sessions[which].transcript.text()[done..]);
            search(&home, "ab");
        }
        for query in ["ab", "ef missing", "cd ef", "日本", "\"gh gh\""] {
            let shown = |hits: Hits| serde_json::to_string(&hits.sessions).unwrap();
            prop_assert_eq!(shown(search(&home, query)), shown(search_with(&home, afresh(), query, &Filter::default())));
        }
    }

    #[test]
    fn any_text_is_a_query_that_finds_itself(texts in prop::collection::vec("(\\PC|[\"*^:(){}+#\\x00 -]|NEAR|AND){0,12}", 8)) {
        let home = Home::new();
        for (number, text) in texts.iter().enumerate() {
            home.claude(&format!("n{number}"), "/r").prompt("Go").reply(&format!("plum {text}")).write();
        }
        for (number, text) in texts.iter().enumerate() {
            let hits = search(&home, &format!("plum {text}"));
            prop_assert!(ids(&hits).contains(&format!("n{number}")) && hits.warnings.is_empty(), "{text:?}");
            prop_assert!(hits.sessions.iter().all(|hit| hit.snippet.is_some()));
        }
    }
}

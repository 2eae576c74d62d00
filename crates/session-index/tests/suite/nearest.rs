//! What a search gives when no session has every word.

use towpath_session_index::{Filter, Hits};
use towpath_session_model::Harness;

use crate::options;
use crate::search::{home_where_said, ids, search, search_with, snippet};

fn corrections(hits: &Hits) -> String {
    let changes =
        hits.corrections.iter().map(|change| format!("{}>{}", change.typed, change.searched));
    Vec::from_iter(changes).join(" ")
}

#[test]
fn a_typo_is_corrected_and_the_correction_is_named() {
    let home = home_where_said(&[
        ("aaaa", "The pagination cursor, with --force-with-lease"),
        ("bbbb", "A rate limit in newRetryBudgetFromEnv, sha256 0fd2317"),
    ]);
    for (query, id, changed) in [
        ("paginaton cursor", "aaaa", "paginaton>pagination"),
        ("pagniaton", "aaaa", "pagniaton>pagination"),
        ("vursor", "aaaa", "vursor>cursor"),
        ("force-with-laese", "aaaa", "laese>lease"),
        ("ratelimit", "bbbb", "ratelimit>rate limit"),
        ("RetryBudgt", "bbbb", "budgt>budget"),
        ("retrybudget", "bbbb", "retrybudget>retry budget"),
        ("sha265", "bbbb", "sha265>sha256"),
        ("0fd2318", "", ""),
        ("\"paginaton\"", "", ""),
    ] {
        let hits = search(&home, query);
        assert_eq!(
            (ids(&hits), corrections(&hits)),
            (id.to_owned(), changed.to_owned()),
            "{query}"
        );
        assert_eq!(hits.approximate, !id.is_empty());
    }
    assert!(
        snippet(&search(&home, "paginaton cursor").sessions[0]).contains("[pagination cursor]")
    );
}

#[test]
fn the_correction_is_the_one_that_goes_with_the_other_words() {
    let home = home_where_said(&[
        ("aaaa", "slabs slabs"),
        ("bbbb", "slabs"),
        ("cccc", "A trailing slash"),
    ]);
    assert_eq!(corrections(&search(&home, "slahs")), "slahs>slabs");
    assert_eq!(corrections(&search(&home, "trailing slahs")), "slahs>slash");
}

#[test]
fn an_exact_match_wins_even_if_it_is_a_typo_or_only_a_tool_printed_it() {
    let home = home_where_said(&[("right", "receive receive webhook"), ("typo", "recieve")]);
    home.claude("printed", "/r").prompt("Go").bash("make", "webhok").write();
    for (query, id) in [("recieve", "typo"), ("webhok", "printed")] {
        let hits = search(&home, query);
        assert_eq!((ids(&hits).as_str(), hits.approximate), (id, false));
    }
    let hits = search(&home, "recieve webhook");
    assert_eq!(
        (hits.sessions[0].session.id.as_str(), corrections(&hits).as_str()),
        ("right", "recieve>receive")
    );
}

#[test]
fn sessions_are_ranked_by_the_words_that_they_have_and_say_which_they_lack() {
    let home = home_where_said(&[
        ("best", "We stop sending duplicate emails"),
        ("other", "The emails go out at noon"),
        ("none", "The one where we were"),
    ]);
    let hits = search(&home, "the one where we stopped the double emails");
    assert!(hits.approximate && ids(&hits).starts_with("best") && !ids(&hits).contains("none"));
    assert_eq!(hits.sessions[0].missing, ["double"]);
    assert_eq!(snippet(&hits.sessions[0]), "We [stop] sending duplicate [emails]");
    assert_eq!(ids(&search(&home, "\"at noon\" duplicate")), "other");
}

#[test]
fn an_exact_match_that_is_filtered_out_is_counted_beside_the_nearest() {
    let home = home_where_said(&[("aaaa", "A plum and a pear")]);
    home.codex("cccc", "/r").prompt("A plum").write();
    let mut filter = Filter::default();
    filter.harness = Some(Harness::new("codex"));
    let hits = search_with(&home, options(&home), "plum pear", &filter);
    assert_eq!((ids(&hits).as_str(), hits.approximate, hits.filtered_out), ("cccc", true, 1));
}

#[test]
fn a_better_match_that_is_put_away_does_not_hide_the_nearest() {
    let home = home_where_said(&[("aaaa", "A plum")]);
    home.codex("cccc", "/r").prompt("A plum, a pear and a fig").archived().write();
    assert_eq!(ids(&search(&home, "plum pear fig walrus")), "aaaa");
}

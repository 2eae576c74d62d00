use proptest::prelude::*;
use proptest::sample::select;
use towpath_pr_queue::{Attention, Relationship};

use crate::{Story, minute};

/// Each case is a story, then `=>`, then its reasons with their minutes.
fn check(cases: &[&str]) {
    for case in cases {
        let (script, expected) = case.split_once(" =>").unwrap();
        let reasons = Story::tell(script).turn().unwrap().reasons;
        let found = reasons.iter().map(|reason| {
            format!(" {:?}@{}", reason.attention, reason.since.unix_millis() / 60_000)
        });
        assert_eq!(found.collect::<String>(), expected, "{script}");
    }
}

#[test]
fn changes_are_requested_until_i_answer_push_or_ask_again() {
    check(&[
        "me, a objects, b objects => ChangesRequested@1",
        "me, bot objects => ChangesRequested@1",
        "me, me drafts, a objects, a remarks => ChangesRequested@2",
        "me, a objects, a objects => ChangesRequested@2",
        "me, a objects, me says x =>",
        "me, a objects, &me says x =>",
        "me, a objects, me pushes =>",
        "me, a objects, me asks a =>",
        "me, a objects, b dismisses a =>",
    ]);
}

#[test]
fn feedback_is_a_persons_unanswered_post() {
    check(&[
        "me, a says x, b remarks x => Feedback@1",
        "me, a remarks x => Feedback@1",
        "me, ghost says x => Feedback@1",
        "me, a remarks  , bot says x, noisy says x, a spams x =>",
        "me, a says x, me pushes =>",
        "me, a says x, me notes t =>",
        "me, a notes t, a notes u, me notes t, me pushes => Feedback@2",
        "me, a notes t, me pushes, me outdates t =>",
        "me, me pushes, me outdates t, a notes t => Feedback@3",
        "me, a notes t, a resolves t =>",
        "me, a notes t, me asks a =>",
        "me, site blocks, a notes t, a approves =>",
        "me, site blocks, a notes t, &a approves => Feedback@2",
    ]);
}

#[test]
fn a_bots_open_thread_waits_on_me_and_keeps_it_from_being_ready() {
    check(&[
        "me, bot notes t, bot notes u => BotFeedback@1",
        "me, a approves, bot notes t => BotFeedback@2",
        "me, bot notes t, me notes t =>",
        "me, bot notes t, me notes t, bot notes t => BotFeedback@3",
        "me, bot notes t, me outdates t =>",
        "me, bot notes t, me resolves t =>",
        "me, me drafts, bot notes t =>",
        "me, noisy notes t =>",
        "a, a asks me, bot notes t => ReviewRequested@1",
    ]);
}

#[test]
fn one_that_is_approved_and_only_out_of_date_is_behind() {
    check(&[
        "me, a approves, site outruns => Behind@1",
        "me, site outruns =>",
        "me, a approves, site outruns, site enqueues =>",
        "me, a approves, site outruns, me drafts =>",
    ]);
}

#[test]
fn the_state_of_my_own_waits_only_once_it_is_ready() {
    check(&[
        "me, me pushes, site conflicts => Conflict@1",
        "me, site fails, site fails => ChecksFailed@1",
        "me, me pushes, site fails untimed => ChecksFailed@1",
        "me, me drafts, site conflicts, site fails, a approves =>",
        "me, a approves, b approves, a remarks => ReadyToMerge@2",
        "me, a approves, me pushes => ReadyToMerge@2",
        "me, a objects, a approves => ReadyToMerge@2",
        "me, b objects, me pushes, a approves =>",
        "me, a approves, site blocks =>",
        "me, a approves, site enqueues =>",
        "me, a approves, site ponders =>",
    ]);
}

#[test]
fn a_request_counts_from_the_later_of_itself_and_ready() {
    check(&[
        "a, a asks me => ReviewRequested@1",
        "a, a asks me, me remarks, a asks ME => ReviewRequested@3",
        "a, a drafts, a asks me, a asks o/core =>",
        "a, a drafts, a asks me, a readies => ReviewRequested@3",
        "a, a asks o/core, a asks me => ReviewRequested@2 TeamReviewRequested@1",
    ]);
}

#[test]
fn a_reply_is_in_my_thread_or_from_the_author() {
    check(&[
        "a, me notes t, b notes t, a notes t, a outdates t => Reply@2",
        "a, me notes t, a notes u =>",
        "a, me notes t, a notes t, a resolves t =>",
        "a, me notes t, a notes t, me approves =>",
        "a, me notes t, me approves, a notes t => Reply@3",
        "a, a drafts, me says x, b says x, a says x => Reply@4",
        "a, me approves, a says x =>",
        "ghost, me says x, ghost says x =>",
        "bot, me says x, bot says x =>",
    ]);
}

#[test]
fn my_verdict_can_be_overtaken() {
    check(&[
        "a, me objects =>",
        "a, me objects, a pushes => NewCommits@2",
        "a, me objects, a pushes, &me says x => NewCommits@2",
        "a, me objects, a pushes, me says x =>",
        "a, me approves, a pushes =>",
        "a, me approves, a dismisses me => ReviewDismissed@2",
        "a, me approves, a dismisses me, me says x =>",
    ]);
}

#[test]
fn mentions_and_new_pull_requests() {
    check(&[
        "a, a describes @me, b says @me => Mentioned@0",
        "a, a drafts, b notes t @me => Mentioned@2",
        "a, b notes t @me, a resolves t =>",
        "a, b says @me, me says x =>",
        "a, bot says @me, b spams @me, a asks o/other => NewPr@0",
        "ghost, bot approves => NewPr@0",
        "a, a drafts, a notes t, a readies => NewPr@3",
        "a, b remarks =>",
        "bot, bot describes @me =>",
    ]);
}

#[test]
fn the_first_relationship_and_reason_lead_and_the_earliest_time_counts() {
    use Relationship::*;
    for (script, relationship) in [
        ("me, me remarks", Author),
        ("a, me notes t", Reviewer),
        ("a, a says @me", Participant),
        ("a", Observer),
    ] {
        assert_eq!(Story::tell(script).turn().unwrap().relationship, relationship);
    }
    let lead = |script| {
        Story::tell(script).turn().map(|turn| (turn.attention.unwrap(), turn.since.unwrap()))
    };
    assert_eq!(lead("me, a says x, b objects"), Some((Attention::ChangesRequested, minute(1))));
    assert_eq!(lead("me, site conflicts, site fails"), Some((Attention::Conflict, minute(2))));
    assert_eq!(lead("me, site conflicts"), Some((Attention::Conflict, minute(0))));
    assert_eq!(lead("me, a says x, me closes"), None);

    let mut elsewhere = Story::tell("a");
    elsewhere.pull.name = "o/other#1".parse().unwrap();
    assert_eq!(elsewhere.turn(), None);
}

fn steps(
    who: &'static [&str],
    what: &'static [&str],
    most: usize,
) -> impl Strategy<Value = Vec<String>> {
    proptest::collection::vec(
        (select(who), select(what)).prop_map(|(who, what)| format!("{who} {what}")),
        0..most,
    )
}

const TALK: &[&str] = &["says x", "says @me", "remarks @me", "notes t", "notes u @me"];
const DEEDS: &[&str] = &[
    "says x",
    "says @me",
    "notes t",
    "notes u @me",
    "approves",
    "objects",
    "remarks x",
    "resolves t",
    "outdates u",
    "asks me",
    "asks a",
    "asks o/core",
    "pushes",
    "drafts",
    "readies",
    "fails",
    "conflicts",
];

proptest! {
    #![proptest_config(towpath_testkit::seeded(3000))]

    #[test]
    fn my_own_posts_and_a_bots_outside_my_threads_never_make_it_my_turn(
        author in select(&["me", "a", "bot", "ghost"][..]),
        history in steps(&["me", "a", "b", "bot", "ghost"], DEEDS, 10),
        chatter in steps(&["me", "bot", "noisy"], TALK, 5),
    ) {
        let mut story = Story::tell(author);
        history.iter().for_each(|step| story.step(step));
        for step in chatter {
            let before = story.turn().unwrap();
            story.step(&step);
            let after = story.turn().unwrap();
            if step.starts_with("me") {
                let was_so = |attention| before.reasons.iter().any(|reason| reason.attention == attention);
                // An answer to a bot can be all that kept it from being ready.
                let is_freed = |attention| attention == Attention::ReadyToMerge && was_so(Attention::BotFeedback);
                prop_assert!(after.reasons.iter().all(|reason| was_so(reason.attention) || is_freed(reason.attention)), "{before:?} {after:?}");
            } else if !(author == "me" && step.starts_with("bot notes")) {
                prop_assert_eq!(before, after);
            }
        }
    }
}

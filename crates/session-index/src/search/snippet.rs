//! The few words around a match that show why a session was found.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::{SessionId, Timestamp};

use super::field::Field;
use super::matches::{self, Closeness, Match};
use super::passage::{Item, Passage};
use super::term::Term;

const LEAD_BYTES: usize = 32;
const SNIPPET_BYTES: usize = 240;

/// Some text around a match, on one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Snippet {
    /// What it is from.
    pub field: Field,
    /// When that was recorded, if it is from a transcript.
    pub at: Option<Timestamp>,
    /// The subagent whose transcript it is in, if it is not in the session's own.
    pub subagent: Option<SessionId>,
    /// The text, in order. It has `…` at an end where it was cut.
    pub parts: Vec<SnippetPart>,
}

/// A piece of a [`Snippet`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct SnippetPart {
    /// The text.
    pub text: String,
    /// Whether it is what the query matched.
    pub is_match: bool,
}

impl Snippet {
    /// From where the match with the index `first` stands in an item.
    pub(super) fn around(item: &Item, matches: &[Match], first: usize) -> Self {
        Self {
            field: item.field,
            at: item.at,
            subagent: None,
            parts: parts(&item.text, matches, first),
        }
    }
}

/// From the place in the passage where the most terms stand together, most nearly as they were typed.
pub(super) fn best(passage: &Passage, terms: &[Term], within: &[Field]) -> Option<Snippet> {
    let mut items =
        Vec::from_iter(passage.items.iter().filter(|item| within.contains(&item.field)));
    // Of equal matches, what was said shows more than what was run.
    items.sort_by_key(|item| item.field > Field::Reply);
    let perfect = Closeness { terms: terms.len(), exact: terms.len(), in_a_row: terms.len() };
    let mut best: Option<(Closeness, &Item, Vec<Match>, usize)> = None;
    for item in items {
        let mut matches = matches::find(&item.text, terms);
        // A number matches no longer one, except at the start of an id.
        if item.field == Field::Id && matches.is_empty() {
            matches.extend(terms.iter().enumerate().find_map(|(term, Term { typed, .. })| {
                let start = item.text.find(&format!(":{typed}"))? + 1;
                Some(Match { term, place: start..start + typed.len(), is_exact: false })
            }));
        }
        let Some((closeness, first)) = matches::closest(&matches, terms) else { continue };
        if best.as_ref().is_none_or(|(closest, ..)| closeness > *closest) {
            best = Some((closeness, item, matches, first));
        }
        if closeness == perfect {
            break;
        }
    }
    best.map(|(_, item, matches, first)| Snippet::around(item, &matches, first))
}

fn parts(text: &str, matches: &[Match], first: usize) -> Vec<SnippetPart> {
    let anchor = matches[first].place.start;
    let mut start = text.ceil_char_boundary(anchor.saturating_sub(LEAD_BYTES));
    if start > 0 {
        start += text[start..anchor].find([' ', '\n', '/']).unwrap_or(0);
    }
    let end = text.floor_char_boundary(start + SNIPPET_BYTES);

    let mut marked: Vec<Range<usize>> = Vec::new();
    for Match { place, .. } in
        matches.iter().filter(|found| (start..end).contains(&found.place.start))
    {
        match marked.last_mut() {
            Some(last) if text[last.end.min(place.start)..place.start].trim().is_empty() => {
                last.end = last.end.max(place.end.min(end));
            }
            _ => marked.push(place.start..place.end.min(end)),
        }
    }
    let mut parts = Vec::new();
    let mut done = start;
    let mut add = |text: String, is_match| {
        parts.extend((!text.is_empty()).then_some(SnippetPart { text, is_match }));
    };
    let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
    for place in marked {
        let before = on_one_line(&text[done..place.start]);
        add(
            if done == start {
                [ellipsis(start > 0), before.trim_start()].concat()
            } else {
                before
            },
            false,
        );
        done = place.end;
        add(on_one_line(&text[place]), true);
    }
    add(on_one_line(&text[done..end]) + ellipsis(end < text.len()), false);
    parts
}

fn on_one_line(text: &str) -> String {
    let mut characters: Vec<char> = text
        .chars()
        .map(|character| if character.is_whitespace() { ' ' } else { character })
        .collect();
    characters.dedup_by(|later, earlier| (*earlier, *later) == (' ', ' '));
    characters.into_iter().collect()
}

//! The few words around a match that show why a session was found.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::Timestamp;

use super::passage::{Item, Passage};
use super::query::Term;
use super::{Field, words};

const LEAD_BYTES: usize = 32;
/// Matches this close together are likely to fit on one line of a terminal.
const CLUSTER_BYTES: usize = 60;
const SNIPPET_BYTES: usize = 240;

/// Some text around a match, on one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Snippet {
    /// What it is from.
    pub field: Field,
    /// When that was said, if it is a prompt or a reply.
    pub at: Option<Timestamp>,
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

struct Match {
    term: usize,
    place: Range<usize>,
    /// Whether it is the very word, and neither a longer one nor another form.
    is_exact: bool,
}

/// From the place in the passage where the most terms stand together, most nearly as they were typed.
pub(super) fn best(passage: &Passage, terms: &[Term]) -> Option<Snippet> {
    let mut best: Option<(_, &Item, Vec<Match>, usize)> = None;
    for item in &passage.items {
        let matches = matches(&item.text, terms);
        let clusters =
            (0..matches.len()).map(|first| (cluster_size(&matches[first..]), Reverse(first)));
        let Some((size, Reverse(first))) = clusters.max() else { continue };
        if best.as_ref().is_none_or(|(largest, ..)| size > *largest) {
            best = Some((size, item, matches, first));
        }
        if size == (terms.len(), terms.len(), terms.len()) {
            break;
        }
    }
    let (_, item, matches, first) = best?;
    Some(Snippet { field: item.field, at: item.at, parts: parts(&item.text, &matches, first) })
}

fn matches(text: &str, terms: &[Term]) -> Vec<Match> {
    let mut folded = String::new();
    let mut found = Vec::new();
    words::each(text, |place, word| {
        found.push((place, folded.len()..folded.len() + word.len()));
        folded.push_str(word);
    });
    let mut matches = Vec::new();
    for (first, (place, word)) in found.iter().enumerate() {
        let from_here = || found[first..].iter().map(|(_, word)| &folded[word.clone()]);
        for (index, term) in
            terms.iter().enumerate().filter(|(_, term)| term.may_start_with(&folded[word.clone()]))
        {
            if let Some(length) = term.length_at(from_here()) {
                let (end, last) = &found[first + length - 1];
                matches.push(Match {
                    term: index,
                    place: place.start..end.end,
                    is_exact: term.is_typed_as(&folded[last.clone()]),
                });
            }
        }
    }
    matches
}

/// Of the different terms at the first match or just after it: how many there are, how many are
/// exact, and how many follow from it in a row.
fn cluster_size(matches: &[Match]) -> (usize, usize, usize) {
    let reach = matches[0].place.end + CLUSTER_BYTES;
    let near = || matches.iter().take_while(|other| other.place.start <= reach);
    let different = |found: &mut dyn Iterator<Item = &Match>| {
        found.map(|matched| matched.term).collect::<BTreeSet<_>>().len()
    };
    let follows = |pair: &&[Match]| {
        pair[1].term == pair[0].term + 1 && pair[1].place.start <= pair[0].place.end + 2
    };
    (
        different(&mut near()),
        different(&mut near().filter(|matched| matched.is_exact)),
        1 + matches.windows(2).take_while(follows).count(),
    )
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

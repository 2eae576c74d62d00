//! Where terms stand in a text. This finds what the index does.

use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memmem;

use super::term::{Run, Term};
use super::words;

/// Terms with no more than this between them, in all, stand together.
const GAP_BYTES: usize = 60;

pub(super) struct Match {
    /// An index into the terms.
    pub(super) term: usize,
    pub(super) place: Range<usize>,
    /// Whether it is the very word, and not a longer one, another form or a part of an identifier.
    pub(super) is_exact: bool,
}

/// How well the terms stand together at one place. The fields are in their order of importance.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Closeness {
    /// How many different terms there are.
    pub(super) terms: usize,
    /// How many of those are exact.
    pub(super) exact: usize,
    /// How many follow each other as they were typed.
    pub(super) in_a_row: usize,
}

/// Folded words, each with its place in the text.
#[derive(Default)]
struct Words {
    folded: String,
    places: Vec<(Range<usize>, Range<usize>)>,
}

impl Words {
    fn push(&mut self, place: Range<usize>, word: &str) {
        self.places.push((place, self.folded.len()..self.folded.len() + word.len()));
        self.folded.push_str(word);
    }

    fn word(&self, index: usize) -> &str {
        &self.folded[self.places[index].1.clone()]
    }

    /// Each place that the run covers, and whether it ends in the very word.
    fn find(&self, run: &Run) -> impl Iterator<Item = (Range<usize>, bool)> {
        let is_start = move |&first: &usize| {
            run.may_start_with(self.word(first))
                && run.begins((first..self.places.len()).map(|index| self.word(index)))
        };
        (0..self.places.len()).filter(is_start).map(move |first| {
            let last = first + run.leading.len();
            (self.places[first].0.start..self.places[last].0.end, self.word(last) == run.last)
        })
    }
}

/// In the order of their places.
pub(super) fn find(text: &str, terms: &[Term]) -> Vec<Match> {
    let mut whole = Words::default();
    let mut parts = Words::default();
    for stretch in likely_stretches(text, terms) {
        words::each(&text[stretch.clone()], |place, word| {
            let place = stretch.start + place.start..stretch.start + place.end;
            whole.push(place.clone(), word);
            let own = words::parts(text, place.clone());
            for part in &own {
                parts.push(part.clone(), &text[part.clone()].to_ascii_lowercase());
            }
            if !own.is_empty() {
                parts.push(place, words::BREAK);
            }
        });
        whole.push(stretch.end..stretch.end, words::BREAK);
    }
    let mut matches = Vec::new();
    for (index, term) in terms.iter().enumerate() {
        let in_words = term.runs.iter().flat_map(|run| whole.find(run));
        let in_parts = term.as_parts().into_iter().flat_map(|run| parts.find(run));
        let found = in_words.chain(in_parts.map(|(place, _)| (place, false)));
        matches.extend(found.map(|(place, is_exact)| Match { term: index, place, is_exact }));
    }
    matches.sort_by_key(|found| (found.place.start, found.term));
    matches.dedup_by_key(|found| (found.place.start, found.term));
    matches
}

/// The only parts of a text where a term can be, in order. Cutting all of it into words takes far longer.
fn likely_stretches(text: &str, terms: &[Term]) -> Vec<Range<usize>> {
    let runs = || terms.iter().flat_map(|term| &term.runs);
    let needles = Vec::from_iter(
        runs().map(|run| run.leading.first().map_or(run.shared_start(), String::as_str)),
    );
    if !needles.iter().all(|needle| needle.is_ascii()) || words::needs_folding(text) {
        return std::iter::once(0..text.len()).collect();
    }
    let lower = text.to_ascii_lowercase();
    let found = needles.iter().flat_map(|needle| memmem::find_iter(lower.as_bytes(), needle));
    let longest_run = runs().map(|run| run.leading.len() + 1).max().unwrap_or(1);
    let is_space = |character: char| character.is_ascii_whitespace();
    let mut stretches: Vec<Range<usize>> = Vec::new();
    let mut piece = 0..0;
    for at in BTreeSet::from_iter(found) {
        if piece.contains(&at) {
            continue;
        }
        piece = text[..at].rfind(is_space).unwrap_or(0)
            ..text[at..].find(is_space).map_or(text.len(), |end| at + end);
        let mut end = piece.end;
        for _ in 1..longest_run {
            end = text[end..].find(char::is_alphanumeric).map_or(text.len(), |word| end + word);
            end = text[end..].find(is_space).map_or(text.len(), |space| end + space);
        }
        match stretches.last_mut() {
            Some(last) if piece.start <= last.end => last.end = end,
            _ => stretches.push(piece.start..end),
        }
    }
    stretches
}

/// How far apart the first and the last of some terms may start, and still stand together.
pub(super) fn reach(terms: &[Term]) -> usize {
    GAP_BYTES + terms.iter().map(|term| term.typed.len() + 1).sum::<usize>()
}

/// The first match, and those that follow within reach.
pub(super) fn cluster(matches: &[Match], reach: usize) -> &[Match] {
    &matches[..matches.partition_point(|other| other.place.start <= matches[0].place.start + reach)]
}

pub(super) fn closeness(cluster: &[Match]) -> Closeness {
    let different = |is_counted: fn(&Match) -> bool| {
        BTreeSet::from_iter(
            cluster.iter().filter(|found| is_counted(found)).map(|found| found.term),
        )
        .len()
    };
    let follows = |pair: &&[Match]| {
        pair[1].term == pair[0].term + 1 && pair[1].place.start <= pair[0].place.end + 2
    };
    Closeness {
        terms: different(|_| true),
        exact: different(|found| found.is_exact),
        in_a_row: 1 + cluster.windows(2).take_while(follows).count(),
    }
}

/// The first of the closest clusters, and the index of the match that it starts at.
pub(super) fn closest(matches: &[Match], terms: &[Term]) -> Option<(Closeness, usize)> {
    let reach = reach(terms);
    let clusters =
        (0..matches.len()).map(|first| (closeness(cluster(&matches[first..], reach)), first));
    clusters.rev().max_by_key(|(closeness, _)| *closeness)
}

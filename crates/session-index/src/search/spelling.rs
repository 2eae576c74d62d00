//! The words in the index that a mistyped one may have been meant for.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;

use super::index::Index;
use super::term::Term;
use super::words::PART_MARK;

/// A shorter word is one slip away from too many others.
const FEWEST_LETTERS: usize = 4;
const FEWEST_LETTERS_FOR_TWO_SLIPS: usize = 7;
const NEIGHBOURS_TRIED: usize = 6;
/// A longer term is a pasted path or a sentence, and not a slip of the hand.
const MAX_WORDS: usize = 8;

/// A word of the query, and what was searched for in its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Correction {
    /// The word, in lower case.
    pub typed: String,
    /// What was searched for.
    pub searched: String,
}

/// A term with one word changed.
pub(super) struct Guess {
    pub(super) term: Term,
    pub(super) correction: Correction,
    /// How many letters are added, dropped, changed or swapped.
    pub(super) slips: usize,
}

pub(super) fn guesses(index: Index<'_>, term: &Term) -> rusqlite::Result<Vec<Guess>> {
    let mut guesses = Vec::new();
    for run in term.runs.iter().filter(|run| !term.is_quoted && run.leading.len() < MAX_WORDS) {
        let words = Vec::from_iter(run.words().map(String::as_str));
        for (position, &word) in words.iter().enumerate() {
            for (slips, neighbour) in neighbours(index, word)? {
                let mut changed = words.clone();
                changed[position] = &neighbour;
                let correction = Correction { typed: word.to_owned(), searched: neighbour.clone() };
                guesses.extend(Term::loose(&changed.join(" ")).map(|term| Guess {
                    term,
                    correction,
                    slips,
                }));
            }
        }
    }
    Ok(guesses)
}

/// The nearest first, and of those the most frequent.
fn neighbours(index: Index<'_>, word: &str) -> rusqlite::Result<Vec<(usize, String)>> {
    let letters = word.chars().filter(|character| character.is_alphabetic()).count();
    let length = word.chars().count();
    // Numbers and hashes that differ by a digit are other things.
    let is_number = letters < length
        && (2 * letters < length || word.bytes().all(|byte| byte.is_ascii_hexdigit()));
    if length < FEWEST_LETTERS || is_number {
        return Ok(Vec::new());
    }
    let allowed = if letters < FEWEST_LETTERS_FOR_TWO_SLIPS { 1 } else { 2 };
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));

    let mut known = index.words_from(first)?;
    let parts = index.words_from(&format!("{PART_MARK}{first}"))?;
    known
        .extend(parts.into_iter().map(|(part, count)| (part[PART_MARK.len()..].to_owned(), count)));
    // Reading every word would be slow, so those that start otherwise are asked for one by one.
    let (second, after) = rest.split_at(rest.ceil_char_boundary(1));
    let changed =
        ('a'..='z').flat_map(|letter| [format!("{letter}{rest}"), format!("{letter}{word}")]);
    for other in changed.chain([rest.to_owned(), format!("{second}{first}{after}")]) {
        let count = index.frequency(&other)?;
        known.extend((count > 0).then_some((other, count)));
    }

    let mut near = Vec::new();
    for (other, count) in known {
        if other.chars().count().abs_diff(length) <= allowed {
            let slips = strsim::osa_distance(word, &other);
            near.extend((1..=allowed).contains(&slips).then_some((slips, Reverse(count), other)));
        }
    }
    for (left, right) in word.char_indices().skip(2).map(|(at, _)| word.split_at(at)) {
        let count = index
            .matching(&format!("\"{left} {right}\" OR \"{PART_MARK}{left} {PART_MARK}{right}\""))?
            .len() as u32;
        near.extend(
            (count > 0 && right.len() > 1).then(|| (1, Reverse(count), format!("{left} {right}"))),
        );
    }
    near.sort_unstable();
    Ok(near.into_iter().take(NEIGHBOURS_TRIED).map(|(slips, _, other)| (slips, other)).collect())
}

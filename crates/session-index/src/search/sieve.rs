//! Ruling out most of a transcript without decoding it, at nearly the speed of reading it.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::ops::Range;

use regex::bytes::Regex;

use super::term::Term;
use super::words;

/// Small enough to stay in the processor's cache between being read and being searched.
const CHUNK_BYTES: usize = 128 << 10;
/// What parts two words in JSON, or in JSON within JSON.
const GAP: &str = r"(?:\\+(?:[nrt]|u[0-9a-f]{4})|[^a-z0-9])";
/// A character outside ASCII, as some programs write it in JSON.
const ESCAPED: &str = r"(?:\\{1,2}u[0-9a-f]{4}){1,2}";
/// A few rare terms rule out as much as all of them, and so does the start of a long one.
const MAX_COMPANIONS: usize = 6;
const MAX_TERM_CHARS: usize = 48;
/// Escapes and colours make a text up to this many times as long in a record.
const SWELLING: usize = 4;

/// Lets through the bytes that may have what is sought, as it was typed but for its case and its plural.
#[derive(Clone)]
pub(super) struct Sieve {
    /// Whatever passes has this.
    anchor: Regex,
    /// The terms that count on their own.
    lone: Option<Regex>,
    /// The others count if all but `spared` of these are within reach of the anchor.
    companions: Vec<Regex>,
    spared: usize,
    reach: usize,
}

impl Sieve {
    /// For any of the `lone` terms, or for `terms` within `reach` bytes of text with up to `spared` of them
    /// missing. Give the rarest first. None if there are too many to look for.
    pub(super) fn new(
        lone: &[&Term],
        terms: &[&Term],
        spared: usize,
        reach: usize,
    ) -> Option<Self> {
        let companions = &terms[..terms.len().min(MAX_COMPANIONS)];
        // One of any `spared + 1` terms must be there.
        let anchors =
            BTreeSet::from_iter(lone.iter().chain(&terms[..=spared]).map(|term| pattern(term)));
        Some(Self {
            anchor: any_of(anchors)?,
            lone: any_of(lone.iter().map(|term| pattern(term))).filter(|_| !lone.is_empty()),
            companions: companions
                .iter()
                .map(|term| any_of([pattern(term)]))
                .collect::<Option<_>>()?,
            spared,
            reach: reach * SWELLING,
        })
    }

    pub(super) fn passes(&self, bytes: &[u8], takes_lone: bool) -> bool {
        let lone = self.lone.as_ref().filter(|_| takes_lone);
        self.anchor.find_iter(bytes).any(|anchor| {
            let around = &bytes[anchor.start().saturating_sub(self.reach)
                ..bytes.len().min(anchor.end() + self.reach)];
            let mut missing =
                self.companions.iter().rev().filter(|companion| !companion.is_match(around));
            lone.is_some_and(|lone| lone.is_match(around)) || missing.nth(self.spared).is_none()
        })
    }

    /// The stretches of `input` that pass.
    pub(super) fn sift(
        &self,
        mut input: impl Read,
        buffer: &mut Vec<u8>,
    ) -> io::Result<Vec<Range<u64>>> {
        let overlap = 2 * self.reach;
        buffer.resize(overlap + CHUNK_BYTES, 0);
        let mut stretches = Vec::new();
        let mut offset = 0;
        let mut held = 0;
        loop {
            let filled = match input.read(&mut buffer[held..]) {
                Ok(0) => return Ok(stretches),
                Ok(count) => held + count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            if self.passes(&buffer[..filled], true) {
                stretches.push(offset..offset + filled as u64);
            }
            held = filled.min(overlap);
            buffer.copy_within(filled - held..filled, 0);
            offset += (filled - held) as u64;
        }
    }
}

fn any_of(patterns: impl IntoIterator<Item = String>) -> Option<Regex> {
    Regex::new(&format!("(?i-u){}", Vec::from_iter(patterns).join("|"))).ok()
}

fn pattern(term: &Term) -> String {
    let character = |character: char| match regex::escape(&character.to_string()) {
        plain if character.is_ascii() => plain,
        plain => format!("(?:(?u:{plain})|{ESCAPED})"),
    };
    let mut pieces = Vec::new();
    let mut room = MAX_TERM_CHARS;
    words::each(&term.typed, |place, word| {
        let mut parts = words::parts(&term.typed, place.clone());
        parts.extend((parts.is_empty() && word != words::BREAK).then_some(place));
        for part in parts {
            let characters = Vec::from_iter(term.typed[part].chars().take(room).map(character));
            room -= characters.len();
            pieces.extend((!characters.is_empty()).then(|| characters.concat()));
        }
    });
    let mut pattern = pieces.first().cloned().unwrap_or_default();
    for piece in pieces.iter().skip(1) {
        // `retry_budget` may be written `retryBudget`, and `arg(s)` is not `args`.
        pattern.extend([GAP, if piece.len() == 1 && !term.has_parts() { "+" } else { "*" }, piece]);
    }
    let is_plural = !term.is_quoted && pieces.last().is_some_and(|last| last.len() > 3);
    pattern.strip_suffix('s').filter(|_| is_plural).unwrap_or(&pattern).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sieve(typed: &[&str]) -> Sieve {
        let terms = Vec::from_iter(typed.iter().filter_map(|typed| Term::loose(typed)));
        Sieve::new(&[], &Vec::from_iter(&terms), 0, 20).unwrap()
    }

    #[test]
    fn a_term_passes_however_json_spells_it() {
        for (typed, record) in [
            ("fork/exec", r"FORK\/exec"),
            ("RetryBudget", "new_retry_budget"),
            ("Vec<String>", r"Vec\u003cString\u003e"),
            (&("-".repeat(70) + "FAIL"), "fail"),
            ("args", "2 arg(s)"),
            ("a.b", r"a\\n\\tb"),
            ("Ошибка", "ошибка"),
            ("修复", r"\u4fee\u590d"),
        ] {
            assert!(sieve(&[typed]).passes(record.as_bytes(), true), "{typed}");
            assert!(!sieve(&[typed]).passes(b"something else", true), "{typed}");
        }
    }

    #[test]
    fn terms_are_found_together_wherever_a_chunk_ends() {
        let sieve = sieve(&["lease", "undefined"]);
        let chunk = 2 * sieve.reach + CHUNK_BYTES;
        for before in chunk - 20..chunk {
            let text = " ".repeat(before) + "undefined: lease";
            let stretches = sieve.sift(text.as_bytes(), &mut Vec::new()).unwrap();
            assert!(stretches.iter().any(|stretch| stretch.contains(&(before as u64))), "{before}");
        }
        let apart = format!("undefined{}lease", " ".repeat(1000));
        assert_eq!(sieve.sift(apart.as_bytes(), &mut Vec::new()).unwrap(), []);
    }
}

//! One thing to be found, and the spellings that count as it.

use super::{english, words};

/// A shorter start would match most words.
const SHORTEST_PREFIX: usize = 2;

/// What stood in quotes, or between two spaces, as in `parse_header`.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub(super) typed: String,
    /// Its words, and if it has an identifier such as `parseHeader`, the same with that in parts.
    pub(super) runs: Vec<Run>,
    /// Only the very words match it.
    pub(super) is_quoted: bool,
}

/// Words in a row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Run {
    pub(super) leading: Vec<String>,
    pub(super) last: String,
    /// The singulars and plurals of the last word.
    pub(super) other_forms: Vec<String>,
    /// Any word that begins with this may stand for the last.
    pub(super) prefix: Option<String>,
}

impl Term {
    pub(super) fn exact(typed: &str) -> Option<Self> {
        let mut leading = Vec::new();
        words::each(typed, |_, word| leading.push(word.to_owned()));
        let last = leading.pop()?;
        let run = Run { leading, last, other_forms: Vec::new(), prefix: None };
        Some(Self { typed: typed.to_owned(), runs: vec![run], is_quoted: true })
    }

    pub(super) fn loose(typed: &str) -> Option<Self> {
        let mut whole = Vec::new();
        let mut in_parts = Vec::new();
        words::each(typed, |place, word| {
            whole.push(word.to_owned());
            match &words::parts(typed, place)[..] {
                [] => in_parts.push(word.to_owned()),
                parts => in_parts
                    .extend(parts.iter().map(|part| typed[part.clone()].to_ascii_lowercase())),
            }
        });
        let mut runs = vec![Run::loose(whole)?, Run::loose(in_parts)?];
        runs.dedup();
        Some(Self { typed: typed.to_owned(), runs, is_quoted: false })
    }

    pub(super) fn is_stop_word(&self) -> bool {
        let Run { leading, last, .. } = &self.runs[0];
        // `-a` and `--to` are options.
        !self.is_quoted
            && leading.is_empty()
            && !self.typed.starts_with('-')
            && english::is_stop_word(last)
    }

    /// Its length without its punctuation.
    pub(super) fn word_bytes(&self) -> usize {
        self.runs[0].words().map(String::len).sum()
    }

    pub(super) fn has_parts(&self) -> bool {
        self.runs.len() > 1
    }

    /// The run that may match the parts of an identifier.
    pub(super) fn as_parts(&self) -> Option<&Run> {
        self.runs.last().filter(|_| !self.is_quoted)
    }

    /// The same, matching any form of its last word, if that is more than it does now.
    pub(super) fn stemmed(&self) -> Option<Self> {
        let stem = english::stem(&self.runs[0].last).filter(|stem| *stem != self.runs[0].last)?;
        let mut term = self.clone();
        term.runs[0].prefix = Some(stem);
        Some(term).filter(|term| !term.is_quoted)
    }
}

impl Run {
    fn loose(mut leading: Vec<String>) -> Option<Self> {
        let last = leading.pop()?;
        let is_prefix = last.chars().count() >= SHORTEST_PREFIX
            && !last.starts_with(words::stands_alone)
            && !last.bytes().all(|byte| byte.is_ascii_digit());
        let prefix = is_prefix.then(|| last.clone());
        Some(Self { leading, other_forms: english::other_forms(&last), last, prefix })
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &String> {
        self.leading.iter().chain([&self.last])
    }

    /// The last word, and its singulars and plurals.
    pub(super) fn endings(&self) -> impl Iterator<Item = &String> {
        [&self.last].into_iter().chain(&self.other_forms)
    }

    /// What all that may stand for the last word begins with.
    pub(super) fn shared_start(&self) -> &str {
        let start = self.prefix.as_ref().unwrap_or(&self.last);
        let shared = |form: &String| {
            start.bytes().zip(form.bytes()).take_while(|(left, right)| left == right).count()
        };
        &start[..self.other_forms.iter().map(shared).fold(start.len(), usize::min)]
    }

    /// Whether it may begin with this word, which rules out most places at little cost.
    pub(super) fn may_start_with(&self, word: &str) -> bool {
        // No rule for plurals changes the first letter.
        word.as_bytes().first() == self.leading.first().unwrap_or(&self.last).as_bytes().first()
    }

    /// Whether these words begin with it.
    pub(super) fn begins<'w>(&self, mut words: impl Iterator<Item = &'w str>) -> bool {
        let is_last = |word: &str| {
            self.prefix.as_ref().is_some_and(|prefix| word.starts_with(prefix))
                || self.endings().any(|ending| ending == word)
        };
        self.leading.iter().all(|leading| words.next() == Some(leading))
            && words.next().is_some_and(is_last)
    }
}

//! What was typed, as terms. No text is a syntax error.

use super::english;
use super::field::Field;
use super::term::Term;

const QUOTES: [char; 3] = ['"', '“', '”'];
const EXCLUDE: &str = "not:";
const NARROW: &str = "in:";
/// What a program prints, and a person who is recalling a subject does not type.
const PRINTED_PUNCTUATION: [char; 8] = [':', '(', '[', '{', '<', '=', '`', '"'];
const FEWEST_IN_SENTENCE: usize = 6;
/// Past this many terms, finding them side by side is too unlikely to look for.
const MAX_TERMS_AS_PHRASE: usize = 32;

/// What narrows a search, beside its words. The query's own `in:KIND` and `not:WORD` add to these.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SearchOptions {
    /// Search only these kinds of text. None means all.
    pub within: Vec<Field>,
    /// Leave out the sessions that have any of these words or phrases. Tool output and edits count only if `within` names them.
    pub without: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Query {
    /// Without the stop words, unless there is nothing else.
    pub(super) terms: Vec<Term>,
    /// All the words in a row, which ranks a session higher and is not required.
    pub(super) phrase: Option<Term>,
    pub(super) excluded: Vec<Term>,
    /// In their own order, and never empty.
    pub(super) within: Vec<Field>,
    /// Whether it looks copied from a program's output, so that the words' order matters.
    pub(super) looks_printed: bool,
    /// Whether it describes a session, in words that a long one has somewhere by chance.
    pub(super) is_sentence: bool,
}

impl Query {
    /// Whether it is narrowed to kinds of text among which are tool output or edits.
    pub(super) fn names_output(&self) -> bool {
        self.within != Field::ALL && !self.within.iter().all(|field| field.is_indexed())
    }

    pub(super) fn parse(text: &str, options: &SearchOptions) -> Self {
        let mut terms = Vec::new();
        let mut excluded =
            Vec::from_iter(options.without.iter().filter_map(|text| Term::exact(text)));
        let mut within = options.within.clone();
        let mut sought = Vec::new();
        let pieces: Vec<&str> = text.split(QUOTES).collect();
        for (index, &piece) in pieces.iter().enumerate() {
            // A quote that is never closed is only punctuation.
            if index % 2 == 1 && index + 1 < pieces.len() {
                if sought.pop_if(|last| *last == EXCLUDE).is_some() {
                    terms.pop();
                    excluded.extend(Term::exact(piece));
                } else {
                    terms.extend(Term::exact(piece));
                    sought.extend(["\"", piece]);
                }
                continue;
            }
            for word in piece.split_whitespace() {
                if let Some(field) = word.strip_prefix(NARROW).and_then(Field::named) {
                    within.push(field);
                } else if let Some(term) = word.strip_prefix(EXCLUDE).and_then(Term::exact) {
                    excluded.push(term);
                } else {
                    terms.extend(Term::loose(word));
                    sought.push(word);
                }
            }
        }
        let sought = sought.join(" ");
        let phrase =
            Term::loose(&sought).filter(|_| (2..=MAX_TERMS_AS_PHRASE).contains(&terms.len()));
        let stop_words = terms.iter().filter(|term| term.is_stop_word()).count();
        let is_sentence =
            terms.len() >= FEWEST_IN_SENTENCE && (1..terms.len() - 1).contains(&stop_words);
        if stop_words < terms.len() {
            terms.retain(|term| !term.is_stop_word());
        }
        let mut seen = foldhash::HashSet::default();
        terms.retain(|term| seen.insert(term.runs.clone()));
        let is_wanted = |field: &Field| within.is_empty() || within.contains(field);
        let has_error_word = terms.iter().any(|term| english::is_error_word(&term.runs[0].last));
        Self {
            terms,
            phrase,
            excluded,
            within: Field::ALL.into_iter().filter(is_wanted).collect(),
            looks_printed: has_error_word || sought.contains(PRINTED_PUNCTUATION),
            is_sentence,
        }
    }
}

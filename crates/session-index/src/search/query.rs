//! What was typed, as terms that must all be found. No text is a syntax error.

use super::words;

/// A shorter start would match most words.
const SHORTEST_PREFIX: usize = 2;
/// Past this many terms, finding them side by side is too unlikely to look for.
const MAX_TERMS_AS_PHRASE: usize = 16;

/// Pairs of endings, singular and plural.
const ENDINGS: [(&str, &str); 8] = [
    ("", "s"),
    ("", "es"),
    ("y", "ies"),
    ("f", "ves"),
    ("fe", "ves"),
    ("is", "es"),
    ("ex", "ices"),
    ("ix", "ices"),
];

pub(super) struct Query {
    pub(super) terms: Vec<Term>,
    /// All the terms in a row, which ranks a session higher and is not required.
    pub(super) phrase: Option<Term>,
}

/// Words in a row: what stood in quotes, or between two spaces, as in `parse_header`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Term {
    leading: Vec<String>,
    last: String,
    /// The singulars and plurals of the last word.
    other_forms: Vec<String>,
    is_prefix: bool,
}

impl Query {
    pub(super) fn parse(text: &str) -> Self {
        let mut terms = Vec::new();
        let pieces: Vec<&str> = text.split(['"', '“', '”']).collect();
        for (index, piece) in pieces.iter().enumerate() {
            // A quote that is never closed is only punctuation.
            if index % 2 == 1 && index + 1 < pieces.len() {
                terms.extend(Term::exact(piece));
            } else {
                terms.extend(piece.split_whitespace().filter_map(Term::loose));
            }
        }
        let phrase = Term::exact(text).filter(|_| (2..=MAX_TERMS_AS_PHRASE).contains(&terms.len()));
        let mut seen = foldhash::HashSet::default();
        terms.retain(|term| seen.insert(term.clone()));
        Self { terms, phrase }
    }
}

impl Term {
    fn exact(text: &str) -> Option<Self> {
        let mut leading = Vec::new();
        words::each(text, |_, word| leading.push(word.to_owned()));
        let last = leading.pop()?;
        Some(Self { leading, last, other_forms: Vec::new(), is_prefix: false })
    }

    fn loose(text: &str) -> Option<Self> {
        let term = Self::exact(text)?;
        let is_prefix = term.last.chars().count() >= SHORTEST_PREFIX
            && !term.last.starts_with(words::stands_alone);
        Some(Self { other_forms: other_forms(&term.last), is_prefix, ..term })
    }

    /// For FTS5: the term in each of its forms, as whole words.
    pub(super) fn whole_words(&self) -> String {
        let forms = [&self.last].into_iter().chain(&self.other_forms);
        forms.map(|last| self.phrase(last)).collect::<Vec<_>>().join(" OR ")
    }

    /// For FTS5: the term as the start of a word, if it may be one.
    pub(super) fn prefix(&self) -> Option<String> {
        self.is_prefix.then(|| self.phrase(&self.last) + "*")
    }

    /// Words hold no quote.
    fn phrase(&self, last: &str) -> String {
        format!("\"{} {last}\"", self.leading.join(" "))
    }

    pub(super) fn is_typed_as(&self, last: &str) -> bool {
        self.last == last
    }

    /// Whether the term may begin with this word, which rules out most places at little cost.
    pub(super) fn may_start_with(&self, word: &str) -> bool {
        // No rule for plurals changes the first letter.
        word.as_bytes().first() == self.leading.first().unwrap_or(&self.last).as_bytes().first()
    }

    /// How many of these words the term covers, if they begin with it.
    pub(super) fn length_at<'w>(&self, mut words: impl Iterator<Item = &'w str>) -> Option<usize> {
        let is_last = |word: &str| {
            word == self.last
                || (self.is_prefix && word.starts_with(&self.last))
                || self.other_forms.iter().any(|form| form == word)
        };
        (self.leading.iter().all(|leading| words.next() == Some(leading)) && is_last(words.next()?))
            .then_some(self.leading.len() + 1)
    }
}

/// A form that is no word finds nothing, so the rules need only avoid making another word.
fn other_forms(word: &str) -> Vec<String> {
    let swap = |from: &str, to: &str, (singular, plural): (&str, &str)| {
        let stem = word.strip_suffix(from).filter(|stem| stem.len() >= 2)?;
        let fits = match (singular, plural) {
            ("", "s") => !stem.ends_with('s'),
            ("", "es") => {
                stem.len() > 2
                    && ["s", "x", "z", "ch", "sh", "o"].iter().any(|end| stem.ends_with(end))
            }
            ("is", "es") => stem.ends_with(['s', 'x']),
            _ => true,
        };
        fits.then(|| format!("{stem}{to}"))
    };
    let both_ways =
        |pair @ (singular, plural)| [swap(singular, plural, pair), swap(plural, singular, pair)];
    let is_english = word.bytes().all(|byte| byte.is_ascii_lowercase());
    if !is_english {
        return Vec::new();
    }
    ENDINGS.into_iter().flat_map(both_ways).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn singular_and_plural_lead_to_each_other() {
        for (one, many) in [
            ("hook", "hooks"),
            ("retry", "retries"),
            ("cache", "caches"),
            ("patch", "patches"),
            ("class", "classes"),
            ("leaf", "leaves"),
            ("index", "indices"),
            ("analysis", "analyses"),
            ("id", "ids"),
        ] {
            assert!(other_forms(one).contains(&many.to_owned()), "{one}");
            assert!(other_forms(many).contains(&one.to_owned()), "{many}");
        }
        for (word, stranger) in
            [("notes", "not"), ("less", "les"), ("as", "a"), ("uses", "us"), ("this", "thes")]
        {
            assert!(!other_forms(word).contains(&stranger.to_owned()), "{word}");
        }
    }
}

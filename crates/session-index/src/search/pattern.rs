//! Finding a search's words, or some text, within the messages of one session.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use towpath_session_model::Message;

use super::matches;
use super::query::{Query, SearchOptions};
use super::snippet::Snippet;
use super::spelling::Correction;
use super::term::Term;

/// What to look for in a dialogue.
#[derive(Clone, Debug)]
pub struct Pattern(Sought);

#[derive(Clone, Debug)]
enum Sought {
    Text(Regex),
    /// With how many of them must stand together.
    Terms(Vec<Term>, usize),
}

impl Pattern {
    /// This very text, in any letter case and with any white space between its words. None if it is blank, or
    /// far longer than anyone types.
    pub fn text(text: &str) -> Option<Self> {
        let words = Vec::from_iter(text.split_whitespace().map(regex::escape));
        let regex = RegexBuilder::new(&words.join(r"\s+")).case_insensitive(true).build().ok()?;
        (!words.is_empty()).then_some(Self(Sought::Text(regex)))
    }

    /// The words of a search, wherever about as many stand together as in the `snippet` of its hit.
    pub fn of_search(query: &str, corrections: &[Correction], snippet: &Snippet) -> Self {
        let mut terms = Query::parse(query, &SearchOptions::default()).terms;
        terms.extend(corrections.iter().filter_map(|correction| Term::loose(&correction.searched)));
        let text = String::from_iter(snippet.parts.iter().map(|part| part.text.as_str()));
        for term in &mut terms {
            let is_there =
                |term: &Term| !matches::find(&text, std::slice::from_ref(term)).is_empty();
            if let Some(stemmed) =
                term.stemmed().filter(|stemmed| !is_there(term) && is_there(stemmed))
            {
                *term = stemmed;
            }
        }
        let together = matches::closest(&matches::find(&text, &terms), &terms);
        let together = together.map_or(1, |(closeness, _)| closeness.terms);
        Self(Sought::Terms(terms, together - together / 4))
    }

    /// The places of its matches, in order. None overlaps another.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let (terms, fewest) = match &self.0 {
            Sought::Text(regex) => {
                return regex.find_iter(text).map(|found| found.range()).collect();
            }
            Sought::Terms(terms, fewest) => (terms, *fewest),
        };
        let found = matches::find(text, terms);
        let reach = matches::reach(terms);
        let mut places: Vec<Range<usize>> = Vec::new();
        for first in 0..found.len() {
            let cluster = matches::cluster(&found[first..], reach);
            if matches::closeness(cluster).terms < fewest {
                continue;
            }
            for place in cluster.iter().map(|found| found.place.clone()) {
                match places.last_mut() {
                    Some(last) if place.start < last.end => last.end = last.end.max(place.end),
                    _ => places.push(place),
                }
            }
        }
        places
    }

    /// Whether it matches the text or the details of a message.
    pub fn is_in(&self, message: &Message) -> bool {
        message.texts().any(|text| !self.find(text).is_empty())
    }
}

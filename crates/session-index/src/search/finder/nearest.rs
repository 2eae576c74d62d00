//! The last step of a search: loosening its terms, and keeping the sessions that come nearest.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::Finder;
use crate::search::places::Kind;
use crate::search::postings::Postings;
use crate::search::rank::Ranked;
use crate::search::spelling::{self, Correction, Guess};
use crate::search::term::Term;

/// A session that has only some terms is listed if it has this much of what the best one has.
const LEAST_COVERAGE: f64 = 0.5;
/// A word in no more sessions than this may be a typo that was made before.
const RARE_SESSIONS: usize = 2;
/// In a sentence, a shorter word that no session has is more likely just another word.
const SHORTEST_TYPO_IN_SENTENCE: usize = 6;
/// A longer query is a pasted text, and has no typos.
const MAX_TERMS_CORRECTED: usize = 16;

impl Finder<'_> {
    /// The sessions that have a good share of the terms, and all that were quoted.
    pub(super) fn nearest(&self) -> Vec<Ranked> {
        let mut ranked = self.rank();
        for (_, postings) in
            self.query.terms.iter().zip(&self.findings.terms).filter(|(term, _)| term.is_quoted)
        {
            let having = self.sessions_in(postings);
            ranked.retain(|ranked| having.contains(&ranked.session));
        }
        let shown = self.admitted(ranked.iter().map(|ranked| ranked.session));
        let shown = HashSet::from_iter(
            shown
                .into_iter()
                .filter(|&session| !self.filter.puts_away(&self.snapshot.groups[session])),
        );
        let coverages = ranked
            .iter()
            .filter(|ranked| shown.contains(&ranked.session))
            .map(|ranked| ranked.coverage);
        let best = coverages.fold(0.0, f64::max);
        ranked.retain(|ranked| ranked.coverage >= best * LEAST_COVERAGE);
        ranked
    }

    /// Lets each term match the other forms of its word, or if it is hardly anywhere, a word that is like it.
    pub(super) fn loosen(&mut self) -> rusqlite::Result<Vec<Correction>> {
        for position in 0..self.query.terms.len() {
            if let Some(stemmed) = self.query.terms[position].stemmed() {
                let postings = self.postings(&stemmed)?;
                self.replace(position, stemmed, postings);
            }
        }
        let mut corrections = Vec::new();
        let mut order = Vec::from_iter(0..self.query.terms.len().min(MAX_TERMS_CORRECTED));
        order.sort_by_key(|&position| self.findings.terms[position].len());
        for position in order {
            if let Some((guess, postings)) = self.best_guess(position)? {
                self.replace(position, guess.term, postings);
                corrections.push(guess.correction);
            }
        }
        if self.query.phrase.is_some() {
            let typed = Vec::from_iter(self.query.terms.iter().map(|term| term.typed.as_str()));
            self.query.phrase = Term::loose(&typed.join(" "));
            self.look_up_together()?;
        }
        Ok(corrections)
    }

    /// Keeps what a scan found of the old term.
    fn replace(&mut self, position: usize, term: Term, mut postings: Postings) {
        let is_scanned =
            |&&(place, _): &&(usize, f64)| self.places.all[place].kind == Kind::ToolOutput;
        postings.extend(self.findings.terms[position].iter().filter(is_scanned));
        self.findings.terms[position] = postings;
        self.query.terms[position] = term;
    }

    /// The guess that goes best with the other terms. A word that some session has is changed only if that
    /// makes a session have them all.
    fn best_guess(&self, position: usize) -> rusqlite::Result<Option<(Guess, Postings)>> {
        let own = self.sessions_in(&self.findings.terms[position]);
        let others = self
            .findings
            .terms
            .iter()
            .enumerate()
            .filter(|(other, postings)| *other != position && !postings.is_empty());
        let others = Vec::from_iter(others.map(|(_, postings)| postings));
        let in_others = Vec::from_iter(others.iter().map(|postings| self.sessions_in(postings)));
        let completes = |sessions: &HashSet<usize>| {
            sessions.iter().any(|session| in_others.iter().all(|having| having.contains(session)))
        };
        let is_short = self.query.terms[position].typed.len() < SHORTEST_TYPO_IN_SENTENCE;
        if own.len() > RARE_SESSIONS || completes(&own) || (self.query.is_sentence && is_short) {
            return Ok(None);
        }
        let mut best = None;
        for guess in spelling::guesses(self.index, &self.query.terms[position])? {
            let postings = self.postings(&guess.term)?;
            let is_complete = completes(&self.sessions_in(&postings));
            let is_beside_others = |(place, _): &&(usize, f64)| {
                others
                    .iter()
                    .all(|other| other.binary_search_by_key(place, |&(place, _)| place).is_ok())
            };
            let beside_others = postings.iter().filter(is_beside_others).count();
            let merit = (is_complete, Reverse(guess.slips), beside_others, postings.len());
            let is_possible = is_complete || (own.is_empty() && !postings.is_empty());
            if is_possible && best.as_ref().is_none_or(|(highest, _)| merit > *highest) {
                best = Some((merit, (guess, postings)));
            }
        }
        Ok(best.map(|(_, best)| best))
    }
}

//! The steps of one search, from the cheapest and most exact to the most forgiving.
//!
//! 1. Look the terms up in the index. If some session has them together, that is the answer.
//! 2. Scan tool output and edits as well. If some session now has them all, that is the answer.
//! 3. Accept other forms of the words, correct typos, and rank by the terms that a session has.

mod nearest;

use foldhash::HashSet;
use towpath_session_model::Warning;

use super::OnProgress;
use super::field::Field;
use super::index::Index;
use super::output::Scan;
use super::places::{Kind, Place, PlaceText, Places};
use super::postings::{Lookup, Postings};
use super::query::Query;
use super::rank::{self, Findings, Ranked};
use super::spelling::Correction;
use super::term::Term;
use crate::listing::Selection;
use crate::{Filter, Snapshot};

pub(super) struct Finder<'a> {
    snapshot: &'a Snapshot<'a>,
    index: Index<'a>,
    filter: &'a Filter,
    /// None if only tool output or edits are searched.
    lookup: Option<Lookup<'a>>,
    excluded: HashSet<usize>,
    pub(super) query: Query,
    pub(super) places: Places,
    pub(super) findings: Findings,
}

#[derive(Default)]
pub(super) struct Answer {
    /// Before the filter.
    pub(super) ranked: Vec<Ranked>,
    /// Those that have every term as it was typed. If any passes the filter, they are all that is ranked.
    pub(super) exact: Vec<usize>,
    pub(super) is_approximate: bool,
    pub(super) corrections: Vec<Correction>,
    pub(super) has_scanned: bool,
    pub(super) warnings: Vec<Warning>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(
        snapshot: &'a Snapshot<'a>,
        index: Index<'a>,
        places: Places,
        query: Query,
        filter: &'a Filter,
    ) -> rusqlite::Result<Self> {
        let lookup = Lookup::within(index, &query.within)?;
        let excluded = HashSet::default();
        Ok(Self {
            snapshot,
            index,
            filter,
            lookup,
            excluded,
            query,
            places,
            findings: Findings::default(),
        })
    }

    /// None if `on_progress` breaks.
    pub(super) fn answer(
        &mut self,
        on_progress: OnProgress<'_>,
    ) -> rusqlite::Result<Option<Answer>> {
        let mut answer = Answer::default();
        if self.query.terms.is_empty() {
            return Ok(Some(answer));
        }
        self.look_up()?;
        if self.needs_scan() {
            answer.has_scanned = true;
            if self.exclude_by_output(on_progress).is_none() {
                return Ok(None);
            }
            let Some(warnings) = self.scan(false, on_progress)? else { return Ok(None) };
            answer.warnings = warnings;
            if self.may_be_misremembered() && self.scan(true, on_progress)?.is_none() {
                return Ok(None);
            }
        }
        answer.ranked = self.rank();
        answer.ranked.retain(|ranked| {
            self.query.terms.len()
                == if self.query.is_sentence { ranked.terms_in_place } else { ranked.terms }
        });
        answer.exact = answer.ranked.iter().map(|ranked| ranked.session).collect();
        if self.passes_any(answer.exact.iter().copied()) {
            return Ok(Some(answer));
        }
        answer.is_approximate = true;
        answer.corrections = self.loosen()?;
        answer.ranked = self.nearest();
        Ok(Some(answer))
    }

    fn look_up(&mut self) -> rusqlite::Result<()> {
        self.findings.terms =
            self.query.terms.iter().map(|term| self.postings(term)).collect::<Result<_, _>>()?;
        self.look_up_together()?;
        for term in &self.query.excluded {
            let places = self.anywhere()?.places_of(term, &self.places)?;
            self.excluded.extend(places.into_iter().map(|place| self.places.all[place].session));
        }
        Ok(())
    }

    fn look_up_together(&mut self) -> rusqlite::Result<()> {
        let Self { query, findings, places, .. } = self;
        let is_possible = !findings.terms.iter().any(Vec::is_empty);
        if let Some((lookup, phrase)) =
            self.lookup.as_ref().zip(query.phrase.as_ref()).filter(|_| is_possible)
        {
            findings.in_a_row.extend(lookup.places_of(phrase, places)?);
            findings.near.extend(lookup.places_near(&query.terms, places)?);
        }
        Ok(())
    }

    fn postings(&self, term: &Term) -> rusqlite::Result<Postings> {
        self.lookup.as_ref().map_or(Ok(Vec::new()), |lookup| lookup.postings(term, &self.places))
    }

    /// A lookup in all of the index, whatever the query is narrowed to.
    fn anywhere(&self) -> rusqlite::Result<Lookup<'a>> {
        Ok(Lookup::within(self.index, &Field::ALL)?.expect("some fields are indexed"))
    }

    fn needs_scan(&self) -> bool {
        let Findings { terms, near, in_a_row } = &self.findings;
        let within = &self.query.within;
        if self.query.names_output() {
            return true;
        }
        if !within.contains(&Field::Command) {
            return false;
        }
        let together = match &terms[..] {
            [only] if self.query.phrase.is_none() || !self.query.looks_printed => {
                only.iter().map(|&(place, _)| place).collect()
            }
            _ if self.query.looks_printed => in_a_row.clone(),
            _ => [&near[..], in_a_row].concat(),
        };
        let sessions =
            HashSet::from_iter(together.into_iter().map(|place| self.places.all[place].session));
        !self.passes_any(sessions.difference(&self.excluded).copied())
    }

    /// Output has nearly every word somewhere, so it rules a session out only if it was asked for by name.
    fn exclude_by_output(&mut self, on_progress: OnProgress<'_>) -> Option<()> {
        if !self.query.names_output() {
            return Some(());
        }
        for term in &self.query.excluded {
            let query = Query { terms: vec![term.clone()], phrase: None, ..self.query.clone() };
            let Some(scan) = Scan::new(&query, &[0], false) else { continue };
            let sessions = self.admitted(0..self.snapshot.groups.len());
            let (sightings, _) = scan.run(self.snapshot, &sessions, on_progress)?;
            self.excluded.extend(sightings.iter().map(|sighting| sighting.session));
        }
        Some(())
    }

    /// Whether the query may be a program's message with a word wrong.
    fn may_be_misremembered(&self) -> bool {
        let has_all = |ranked: &Ranked| ranked.terms_in_place == self.query.terms.len();
        (self.query.looks_printed || !self.query.is_sentence) && !self.rank().iter().any(has_all)
    }

    fn passes_any(&self, sessions: impl Iterator<Item = usize>) -> bool {
        self.count(sessions).passed > 0
    }

    /// Those that pass the filter, or would if they were not put away.
    pub(super) fn admitted(&self, sessions: impl Iterator<Item = usize>) -> Vec<usize> {
        let Self { snapshot, filter, excluded, .. } = self;
        let sessions = sessions.filter(|&session| {
            let group = &snapshot.groups[session];
            filter.admits(group, snapshot.provider(session))
                && !group.is_expired()
                && !excluded.contains(&session)
        });
        if !filter.needs_trail() && !filter.running && filter.project.is_none() {
            return sessions.collect();
        }
        let passing =
            snapshot.select(sessions, &Filter { all: true, ..Filter::clone(filter).unpaged() });
        passing.shown.into_iter().map(|(session, _)| session).collect()
    }

    /// What the filter makes of some sessions, none of which is shown.
    pub(super) fn count(&self, sessions: impl Iterator<Item = usize>) -> Selection {
        self.snapshot.select(sessions, &Filter { limit: Some(0), offset: 0, ..self.filter.clone() })
    }

    /// Adds what tool output and edits have, and returns the problems met.
    fn scan(
        &mut self,
        spares_one: bool,
        on_progress: OnProgress<'_>,
    ) -> rusqlite::Result<Option<Vec<Warning>>> {
        let snapshot = self.snapshot;
        let anywhere = self.anywhere()?;
        let frequency = |(term, postings): (&Term, &Postings)| match postings.len() {
            0 => anywhere.places_of(term, &self.places).map(|places| places.len()),
            found => Ok(found),
        };
        let frequencies: Vec<_> = self
            .query
            .terms
            .iter()
            .zip(&self.findings.terms)
            .map(frequency)
            .collect::<Result<_, _>>()?;
        let Some(scan) = Scan::new(&self.query, &frequencies, spares_one) else {
            return Ok(Some(Vec::new()));
        };

        let sessions = self.admitted(0..snapshot.groups.len());
        let Some((sightings, warnings)) = scan.run(snapshot, &sessions, on_progress) else {
            return Ok(None);
        };
        for sighting in sightings {
            let place = self.places.all.len();
            for &term in &sighting.terms {
                self.findings.terms[term].push((place, sighting.strength));
            }
            if sighting.terms.len() > 1 {
                self.findings.near.push(place);
                self.findings.in_a_row.extend(sighting.is_in_a_row.then_some(place));
            }
            self.places.all.push(Place {
                session: sighting.session,
                file: Some(sighting.file),
                kind: Kind::ToolOutput,
                text: PlaceText::Scanned(sighting.snippet.into()),
            });
        }
        Ok(Some(warnings))
    }

    fn rank(&self) -> Vec<Ranked> {
        let mut ranked = rank::rank(&self.findings, &self.places);
        ranked.retain(|ranked| !self.excluded.contains(&ranked.session));
        ranked
    }

    pub(super) fn sessions_in(&self, postings: &Postings) -> HashSet<usize> {
        postings.iter().map(|&(place, _)| self.places.all[place].session).collect()
    }
}

//! Finding sessions by what was said, run and printed in them.
//!
//! The index is a file of its own, which only a search opens. Each search first indexes what has
//! changed since the last. `finder` has the steps that follow.

mod documents;
mod english;
mod field;
mod finder;
mod index;
mod matches;
mod output;
mod passage;
mod pattern;
mod places;
mod postings;
mod query;
mod rank;
mod sieve;
mod snippet;
mod spelling;
mod term;
mod update;
mod words;

use std::ops::ControlFlow;

use foldhash::HashMap;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::parallel;
use towpath_session_model::{Session, Warning};

use crate::database::{self, Database};
use crate::{Filter, FilterError, ReadProgress, Snapshot};
pub use field::Field;
use finder::{Answer, Finder};
use index::{Index, LAYOUT};
use passage::Passage;
pub use pattern::Pattern;
use places::{PlaceText, Places};
use query::Query;
pub use query::SearchOptions;
pub use snippet::{Snippet, SnippetPart};
pub use spelling::Correction;
use update::Manifests;

type OnProgress<'a> = &'a (dyn Fn(ReadProgress) -> ControlFlow<()> + Sync);

pub(crate) const INDEX: &str = "search.db";

/// The sessions that match a query and pass a [`Filter`].
#[derive(Clone, Debug, Default)]
pub struct Hits {
    /// The sessions, best first.
    pub sessions: Vec<Hit>,
    /// How many there would be with no limit.
    pub matched: usize,
    /// How many archived ones were left out because `all` was not set.
    pub archived_not_shown: usize,
    /// The same for hidden ones.
    pub hidden_not_shown: usize,
    /// How many more match, and are left out by the other filters.
    pub filtered_out: usize,
    /// Whether no session that passes the filter has every word as it was typed, so that these are the nearest.
    pub approximate: bool,
    /// The typos that were corrected to find them.
    pub corrections: Vec<Correction>,
    /// The kinds of text that were searched.
    pub searched: Vec<Field>,
    /// If nothing was found, how many sessions that pass the filter were searched.
    pub sessions_searched: Option<usize>,
    /// The problems met.
    pub warnings: Vec<Warning>,
}

/// A session that matches a query.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// The session.
    #[serde(flatten)]
    pub session: Session,
    /// Its best match.
    pub snippet: Option<Snippet>,
    /// The words of the query that it lacks, if the search is approximate.
    pub missing: Vec<String>,
}

/// Why nothing was searched.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    /// The catalog was told to keep prompts and replies out.
    #[error("content is off, so there is no text to search")]
    ContentOff,
    /// The filter cannot be applied.
    #[error(transparent)]
    Filter(#[from] FilterError),
    /// There was no room for an index in the cache, nor for a temporary one.
    #[error("cannot build a search index: {0}")]
    Index(String),
    /// The caller broke it off.
    #[error("the search was stopped")]
    Stopped,
}

impl Snapshot<'_> {
    /// Finds the sessions that have every word of `query`, or if none has, the nearest.
    ///
    /// Case and accents are ignored. A word also matches its singular or plural, any word that it begins
    /// and a part of an identifier, unless it is in double quotes, which make a phrase. Any text is a valid query.
    pub fn search(&self, query: &str, filter: &Filter) -> Result<Hits, SearchError> {
        self.search_with(query, filter, &SearchOptions::default(), &|_| ControlFlow::Continue(()))
    }

    /// The same, narrowed. If tool output has to be read, `on_progress` hears of each file and can stop it.
    pub fn search_with(
        &self,
        query: &str,
        filter: &Filter,
        options: &SearchOptions,
        on_progress: &(dyn Fn(ReadProgress) -> ControlFlow<()> + Sync),
    ) -> Result<Hits, SearchError> {
        let catalog = self.scanner.catalog;
        if !catalog.options.content {
            return Err(SearchError::ContentOff);
        }
        let query = Query::parse(query, options);
        let filter = filter.resolved(self.repositories)?;
        let report = |reading| {
            catalog.report(reading)?;
            on_progress(reading)
        };
        let search =
            |connection: &mut Connection| self.search_in(connection, &query, &filter, &report);
        let in_temporary_file = || {
            let mut connection = Connection::open("")?;
            connection.execute_batch(LAYOUT.tables)?;
            search(&mut connection)
        };
        let mut database = self.index_file();
        let mut hits = (database.attempt(search).map_or_else(in_temporary_file, Ok))
            .map_err(|error| SearchError::Index(error.to_string()))?
            .ok_or(SearchError::Stopped)?;

        database.attempt(database::scrub);
        self.scanner.cache.scrub();
        hits.warnings.extend(self.warnings().into_iter().chain(database.warning));
        Ok(hits)
    }

    /// Indexes what the next search would. Nothing is done where no index can be kept.
    pub fn catch_up_search(&self, on_progress: &(dyn Fn(ReadProgress) -> ControlFlow<()> + Sync)) {
        if self.scanner.catalog.options.content {
            let documents = documents::all(self);
            self.index_file().attempt(|connection| {
                let transaction = begin_update(connection)?;
                if !Manifests::load(Index(&transaction), self)?.are_current(self, &documents) {
                    update::run(Index(&transaction), self, &documents, on_progress)?;
                }
                transaction.commit()
            });
        }
    }

    fn index_file(&self) -> Database {
        let cache = self.scanner.catalog.options.cache.as_ref();
        Database::new(cache.map(|cache| cache.join(INDEX)), &LAYOUT)
    }

    fn search_in(
        &self,
        connection: &mut Connection,
        query: &Query,
        filter: &Filter,
        on_progress: OnProgress<'_>,
    ) -> rusqlite::Result<Option<Hits>> {
        let mut warnings = Vec::new();
        let mut transaction = connection.transaction()?;
        let (manifests, documents) =
            parallel::join(|| Manifests::load(Index(&transaction), self), || documents::all(self));
        let mut manifests = manifests?;
        if !manifests.are_current(self, &documents) {
            drop(transaction);
            transaction = begin_update(connection)?;
            let report = |reading| self.scanner.catalog.report(reading);
            warnings = update::run(Index(&transaction), self, &documents, &report)?;
            manifests = Manifests::load(Index(&transaction), self)?;
        }
        let index = Index(&transaction);

        let places = Places::new(self, &documents, &manifests);
        let mut finder = Finder::new(self, index, places, query.clone(), filter)?;
        let answer = finder.answer(on_progress)?;
        let mut hits =
            answer.map(|answer| self.hits(index, &finder, answer, query, filter)).transpose()?;
        // Only now, or a run with an older snapshot could take out a new session before it is ranked.
        transaction.commit()?;
        hits.iter_mut().for_each(|hits| hits.warnings.append(&mut warnings));
        Ok(hits)
    }

    fn hits(
        &self,
        index: Index<'_>,
        finder: &Finder<'_>,
        answer: Answer,
        typed: &Query,
        filter: &Filter,
    ) -> rusqlite::Result<Hits> {
        let mut selection = self.select(answer.ranked.iter().map(|ranked| ranked.session), filter);
        let matched = selection.passed;
        let shown = std::mem::take(&mut selection.shown);
        // An exact match that is left out is worth hearing of, and the near ones then are not.
        let (counts, candidates) = match answer.exact.len() {
            exact if exact > 0 && answer.is_approximate => {
                (finder.count(answer.exact.into_iter()), exact)
            }
            _ => (selection, answer.ranked.len()),
        };

        let places: HashMap<_, _> = answer
            .ranked
            .iter()
            .map(|ranked| (ranked.session, &finder.places.all[ranked.place]))
            .collect();
        let stored = shown.iter().map(|(session, _)| match places[session].text {
            PlaceText::Indexed(id) => index.stored(id),
            PlaceText::Scanned(_) => Ok(Vec::new()),
        });
        let stored: Vec<Vec<u8>> = stored.collect::<Result<_, _>>()?;
        let having = finder.findings.terms.iter().map(|postings| finder.sessions_in(postings));
        let having = if answer.is_approximate { having.collect() } else { Vec::new() };
        let Query { terms, within, .. } = &finder.query;
        let hit = |((index, session), stored): ((usize, Session), Vec<u8>)| {
            let place = places[&index];
            let mut snippet = match &place.text {
                PlaceText::Indexed(_) => {
                    snippet::best(&Passage::from_stored(&stored)?, terms, within)
                }
                PlaceText::Scanned(snippet) => Some(Snippet::clone(snippet)),
            };
            if let Some(snippet) = &mut snippet {
                let subagent =
                    place.file.filter(|file| self.groups[index].subagents.contains(file));
                snippet.subagent = subagent.map(|file| self.files[file].transcript.id.clone());
            }
            let lacked =
                typed.terms.iter().zip(&having).filter(|(_, having)| !having.contains(&index));
            Ok(Hit {
                session,
                snippet,
                missing: lacked.map(|(term, _)| term.typed.clone()).collect(),
            })
        };
        let is_searched =
            |field: &&Field| !terms.is_empty() && (field.is_indexed() || answer.has_scanned);
        Ok(Hits {
            sessions: parallel::map_in_batches(shown.into_iter().zip(stored), 4, hit)
                .into_iter()
                .collect::<rusqlite::Result<_>>()?,
            matched,
            archived_not_shown: counts.archived_not_shown,
            hidden_not_shown: counts.hidden_not_shown,
            filtered_out: candidates
                - counts.passed
                - counts.archived_not_shown
                - counts.hidden_not_shown,
            approximate: answer.is_approximate && matched > 0,
            corrections: answer.corrections,
            searched: within.iter().filter(is_searched).copied().collect(),
            sessions_searched: (matched == 0).then(|| finder.admitted(0..self.groups.len()).len()),
            warnings: answer.warnings,
        })
    }
}

fn begin_update(connection: &mut Connection) -> rusqlite::Result<Transaction<'_>> {
    connection.execute_batch("PRAGMA cache_size = -8192")?;
    connection.transaction_with_behavior(TransactionBehavior::Immediate)
}

//! Finding sessions by what was said in them.
//!
//! The index is a file of its own, which only a search opens. Each search first indexes what has
//! changed since the last.

mod documents;
mod index;
mod passage;
mod query;
mod rank;
mod snippet;
mod update;
mod words;

use std::ops::ControlFlow;

use foldhash::HashMap;
use rayon::prelude::*;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::{Session, Warning};

use crate::database::{self, Database};
use crate::{Filter, FilterError, ReadProgress, Snapshot};
use index::{Index, LAYOUT};
use passage::Passage;
use query::Query;
use rank::{Kind, Owner};
pub use snippet::{Snippet, SnippetPart};
use update::Manifests;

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
    /// How many more match, and are left out by the other filters.
    pub filtered_out: usize,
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
}

/// What is searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    /// The session's title.
    Title,
    /// Something that a person typed.
    Prompt,
    /// Something that the model said.
    Reply,
    /// A branch that it worked on.
    Branch,
    /// A folder that it worked in, or a file that it read or changed.
    Path,
}

impl Field {
    const COUNT: usize = Self::Path as usize + 1;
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
}

impl Snapshot<'_> {
    /// Finds the sessions that have every word of `query`, in their titles, prompts, replies,
    /// branch names or paths.
    ///
    /// Case and accents are ignored. A word also matches its singular or plural and any word that
    /// it begins, unless it is in double quotes, which make a phrase. Any text is a valid query.
    pub fn search(&self, query: &str, filter: &Filter) -> Result<Hits, SearchError> {
        let options = &self.scanner.catalog.options;
        if !options.content {
            return Err(SearchError::ContentOff);
        }
        let query = Query::parse(query);
        let filter = filter.resolved(self.repositories)?;
        let search = |connection: &mut Connection| self.search_in(connection, &query, &filter);
        let in_temporary_file = || {
            let mut connection = Connection::open("")?;
            connection.execute_batch(LAYOUT.tables)?;
            search(&mut connection)
        };
        let mut database = self.index_file();
        let mut hits = (database.attempt(search).map_or_else(in_temporary_file, Ok))
            .map_err(|error| SearchError::Index(error.to_string()))?;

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
    ) -> rusqlite::Result<Hits> {
        let mut documents = Vec::new();
        let mut warnings = Vec::new();
        let mut transaction = connection.transaction()?;
        let mut manifests = rayon::in_place_scope(|scope| {
            scope.spawn(|_| documents = documents::all(self));
            scope.spawn(|_| _ = self.short_id_lengths());
            Manifests::load(Index(&transaction), self)
        })?;
        if !manifests.are_current(self, &documents) {
            drop(transaction);
            transaction = begin_update(connection)?;
            let report = |reading| self.scanner.catalog.report(reading);
            warnings = update::run(Index(&transaction), self, &documents, &report)?;
            manifests = Manifests::load(Index(&transaction), self)?;
        }
        let index = Index(&transaction);

        let mut owners = HashMap::with_capacity_and_hasher(2 * documents.len(), Default::default());
        for document in &documents {
            let passages =
                manifests.get(self, document).into_iter().flat_map(|indexed| &indexed.passages);
            for (number, &id) in passages.enumerate() {
                let kind = match (document.file, number) {
                    (Some(_), _) => Kind::Dialogue,
                    (None, 0) => Kind::TitleAndBranches,
                    (None, _) => Kind::Paths,
                };
                owners
                    .insert(id, Owner { session: document.session, kind, position: owners.len() });
            }
        }
        let ranked = rank::rank(index, query, &owners, self.groups.len())?;
        let selection = self.select(ranked.iter().map(|ranked| ranked.session), filter);

        let passages: HashMap<_, _> =
            ranked.iter().map(|ranked| (ranked.session, ranked.passage)).collect();
        let stored = selection.shown.iter().map(|(session, _)| index.stored(passages[session]));
        let stored: Vec<Vec<u8>> = stored.collect::<Result<_, _>>()?;
        // Only now, or a run with an older snapshot could take out a new session before it is ranked.
        transaction.commit()?;
        let hit = |((_, session), stored): ((usize, Session), Vec<u8>)| {
            Ok(Hit {
                session,
                snippet: snippet::best(&Passage::from_stored(&stored)?, &query.terms),
            })
        };
        Ok(Hits {
            sessions: selection
                .shown
                .into_par_iter()
                .zip(stored)
                .map(hit)
                .collect::<rusqlite::Result<_>>()?,
            matched: selection.passed,
            archived_not_shown: selection.archived_not_shown,
            filtered_out: ranked.len() - selection.passed - selection.archived_not_shown,
            warnings,
        })
    }
}

fn begin_update(connection: &mut Connection) -> rusqlite::Result<Transaction<'_>> {
    connection.execute_batch("PRAGMA cache_size = -8192")?;
    connection.transaction_with_behavior(TransactionBehavior::Immediate)
}

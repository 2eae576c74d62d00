//! The search index's tables, and what is asked of them.
//!
//! `words` is a full-text index with no text of its own, over the rows of `passages`. A store's
//! manifest says which passages each document has, and how the document stood when they were made.

use std::time::Duration;

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, params, params_from_iter};
use serde::{Deserialize, Serialize};

use super::passage::{Passage, Prepared};
use crate::cache::Key;
use crate::database::{self, Layout, seal, unseal};
use crate::reading::Bookmark;

/// Raise the format when the tables, the stored types, the cutting of words or the masking change.
pub(super) const LAYOUT: Layout = Layout {
    format: 3,
    // Another run may be building the whole index, which this one would otherwise do too.
    lock_wait: Duration::from_secs(120),
    tables: "
        CREATE TABLE IF NOT EXISTS manifests (store INTEGER PRIMARY KEY, manifest BLOB);
        CREATE TABLE IF NOT EXISTS bookmarks (document INTEGER PRIMARY KEY, bookmark BLOB);
        CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, passage BLOB);
        CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
            title, prompt, reply, branch, path, content = '', tokenize = \"ascii tokenchars '+#'\");",
};

/// The weights are those of the columns above, which are in the order of `Field`.
const SCORES: &str = "SELECT rowid, -bm25(words, 6, 3, 1, 4, 0.5) FROM words WHERE words MATCH ?";

pub(super) type PassageId = i64;

/// The documents of one store, by their keys.
pub(super) type Manifest = HashMap<u64, Indexed>;

#[derive(Serialize, Deserialize)]
pub(super) struct Indexed {
    pub(super) signature: u64,
    pub(super) passages: Vec<PassageId>,
}

/// Use it inside a transaction, so that all it says is of one moment.
#[derive(Clone, Copy)]
pub(super) struct Index<'c>(pub(super) &'c Connection);

impl Index<'_> {
    fn blob(self, sql: &str, key: i64) -> rusqlite::Result<Option<Vec<u8>>> {
        self.0.prepare_cached(sql)?.query_row([key], |row| row.get(0)).optional()
    }

    fn execute(self, sql: &str, values: impl rusqlite::Params) -> rusqlite::Result<()> {
        self.0.prepare_cached(sql)?.execute(values).map(drop)
    }

    pub(super) fn manifest(self, store: Key) -> rusqlite::Result<Manifest> {
        let sealed = self.blob("SELECT manifest FROM manifests WHERE store = ?", store.0)?;
        sealed
            .map_or(Some(Manifest::default()), |sealed| unseal(&sealed))
            .ok_or(rusqlite::Error::InvalidQuery)
    }

    pub(super) fn set_manifest(self, store: Key, manifest: &Manifest) -> rusqlite::Result<()> {
        self.execute("REPLACE INTO manifests VALUES (?, ?)", params![store.0, seal(manifest)])
    }

    pub(super) fn bookmark(self, document: u64) -> rusqlite::Result<Option<Bookmark>> {
        let sql = "SELECT bookmark FROM bookmarks WHERE document = ?";
        Ok(self.blob(sql, document.cast_signed())?.and_then(|sealed| unseal(&sealed)))
    }

    pub(super) fn set_bookmark(
        self,
        document: u64,
        bookmark: Option<&Bookmark>,
    ) -> rusqlite::Result<()> {
        let key = document.cast_signed();
        match bookmark {
            Some(mark) => {
                self.execute("REPLACE INTO bookmarks VALUES (?, ?)", params![key, seal(mark)])
            }
            None => self.execute("DELETE FROM bookmarks WHERE document = ?", [key]),
        }
    }

    /// A passage as it is stored.
    pub(super) fn stored(self, id: PassageId) -> rusqlite::Result<Vec<u8>> {
        let stored = self.blob("SELECT passage FROM passages WHERE id = ?", id)?;
        stored.ok_or(rusqlite::Error::QueryReturnedNoRows)
    }

    pub(super) fn add(self, passage: &Prepared) -> rusqlite::Result<PassageId> {
        self.execute("INSERT INTO passages VALUES (NULL, ?)", [&passage.stored])?;
        let id = self.0.last_insert_rowid();
        let sql = "INSERT INTO words (rowid, title, prompt, reply, branch, path) VALUES (?, ?, ?, ?, ?, ?)";
        self.execute_with_words(sql, id, &passage.columns).map(|()| id)
    }

    /// Naming the words again keeps the counts that ranking uses exact.
    pub(super) fn remove(self, id: PassageId) -> rusqlite::Result<()> {
        let sql = "INSERT INTO words (words, rowid, title, prompt, reply, branch, path)
                   VALUES ('delete', ?, ?, ?, ?, ?, ?)";
        self.execute_with_words(sql, id, &Passage::from_stored(&self.stored(id)?)?.columns())?;
        self.execute("DELETE FROM passages WHERE id = ?", [id])
    }

    /// The words of removed passages stay in the full-text index until its parts are merged.
    pub(super) fn purge(self) -> rusqlite::Result<()> {
        self.execute("INSERT INTO words (words) VALUES ('optimize')", [])?;
        database::call_for_scrub(self.0)
    }

    fn execute_with_words(
        self,
        sql: &str,
        id: PassageId,
        columns: &[String],
    ) -> rusqlite::Result<()> {
        let columns = columns.iter().map(|column| column as &dyn rusqlite::ToSql);
        self.execute(sql, params_from_iter([&id as _].into_iter().chain(columns)))
    }

    /// The passages that match an FTS5 expression, in the order of their ids.
    pub(super) fn matching(self, expression: &str) -> rusqlite::Result<Vec<PassageId>> {
        let mut statement = self.0.prepare_cached("SELECT rowid FROM words WHERE words MATCH ?")?;
        statement.query_map([expression], |row| row.get(0))?.collect()
    }

    /// The same, each with how well it matches. This costs ten times as much for each.
    pub(super) fn scores(self, expression: &str) -> rusqlite::Result<Vec<(PassageId, f64)>> {
        let mut statement = self.0.prepare_cached(SCORES)?;
        statement.query_map([expression], |row| row.try_into())?.collect()
    }
}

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
    format: 5,
    // Another run may be building the whole index, which this one would otherwise do too.
    lock_wait: Duration::from_secs(120),
    tables: "
        CREATE TABLE IF NOT EXISTS manifests (store INTEGER PRIMARY KEY, manifest BLOB);
        CREATE TABLE IF NOT EXISTS bookmarks (document INTEGER PRIMARY KEY, bookmark BLOB);
        CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, passage BLOB);
        CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
            title, prompt, reply, plan, summary, subagent, command, branch, path, id,
            content = '', tokenize = \"ascii tokenchars '+#'\");
        CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(words, row);",
};

/// The weights are those of the columns above, which are in the order of `Field`.
const SCORES: &str = "SELECT rowid, -bm25(words, 6, 3, 1, 1, 1.5, 0.8, 0.8, 4, 0.5, 6)
    FROM words WHERE words MATCH ?";
/// With no command, it adds a row.
const WRITE: &str = "INSERT INTO words
    (words, rowid, title, prompt, reply, plan, summary, subagent, command, branch, path, id)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

pub(super) type PassageId = i64;

/// The documents of one store, by their keys.
pub(super) type Manifest = HashMap<u64, Indexed>;

#[derive(Serialize, Deserialize)]
pub(super) struct Indexed {
    pub(super) signature: u64,
    pub(super) epoch: u64,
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
        self.write_words(None, id, &passage.columns).map(|()| id)
    }

    /// Naming the words again keeps the counts that ranking uses exact.
    pub(super) fn remove(self, id: PassageId) -> rusqlite::Result<()> {
        self.write_words(Some("delete"), id, &Passage::from_stored(&self.stored(id)?)?.columns())?;
        self.execute("DELETE FROM passages WHERE id = ?", [id])
    }

    /// The words of removed passages stay in the full-text index until its parts are merged.
    pub(super) fn purge(self) -> rusqlite::Result<()> {
        self.execute("INSERT INTO words (words) VALUES ('optimize')", [])?;
        database::call_for_scrub(self.0)
    }

    fn write_words(
        self,
        command: Option<&str>,
        id: PassageId,
        columns: &[String],
    ) -> rusqlite::Result<()> {
        let columns = columns.iter().map(|column| column as &dyn rusqlite::ToSql);
        self.execute(WRITE, params_from_iter([&command as _, &id as _].into_iter().chain(columns)))
    }

    /// The passages that match an FTS5 expression, in the order of their ids.
    pub(super) fn matching(self, expression: &str) -> rusqlite::Result<Vec<PassageId>> {
        let mut statement = self.0.prepare_cached("SELECT rowid FROM words WHERE words MATCH ?")?;
        statement.query_map([expression], |row| row.get(0))?.collect()
    }

    /// The same for one phrase, each with the part of BM25 that is not the phrase's rarity: from 0 to 2.2, and
    /// 1 for one plain mention. `rows` is the [`row_count`](Self::row_count). This costs ten times as much for each.
    pub(super) fn strengths(
        self,
        phrase: &str,
        rows: usize,
    ) -> rusqlite::Result<Vec<(PassageId, f64)>> {
        let mut statement = self.0.prepare_cached(SCORES)?;
        let mut scores: Vec<(PassageId, f64)> =
            statement.query_map([phrase], |row| row.try_into())?.collect::<Result<_, _>>()?;
        // As FTS5 works it out. Left in, it would put a rare plural above the word that was typed.
        let odds = (rows.saturating_sub(scores.len()) as f64 + 0.5) / (scores.len() as f64 + 0.5);
        let rarity = if odds > 1.0 { odds.ln() } else { 1e-6 };
        scores.iter_mut().for_each(|(_, score)| *score /= rarity);
        Ok(scores)
    }

    pub(super) fn row_count(self) -> rusqlite::Result<usize> {
        let count: u32 =
            self.0.query_row("SELECT count(*) FROM words_docsize", [], |row| row.get(0))?;
        Ok(count as usize)
    }

    /// The words that begin with `start`, each with the number of passages that have it.
    pub(super) fn words_from(self, start: &str) -> rusqlite::Result<Vec<(String, u32)>> {
        let sql =
            "SELECT term, doc FROM vocabulary WHERE term >= ?1 AND term <= ?1 || char(0x10FFFF)";
        self.0.prepare_cached(sql)?.query_map([start], |row| row.try_into())?.collect()
    }

    /// How many passages have this very word.
    pub(super) fn frequency(self, word: &str) -> rusqlite::Result<u32> {
        let mut statement = self.0.prepare_cached("SELECT doc FROM vocabulary WHERE term = ?")?;
        Ok(statement.query_row([word], |row| row.get(0)).optional()?.unwrap_or(0))
    }
}

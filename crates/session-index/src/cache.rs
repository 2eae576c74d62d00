//! The SQLite file that digests are kept in between runs.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};
use towpath_session_model::Warning;
use xxhash_rust::xxh3::xxh3_64;

use crate::CatalogOptions;
use crate::card::Card;
use crate::database::{self, Database, Layout, seal, unseal};
use crate::digest::{Detail, Digest};
use crate::usage::Call;

pub(crate) const WITH_CONTENT: &str = "sessions.db";
const WITHOUT_CONTENT: &str = "sessions-no-content.db";

/// Rows are written in batches of about this size, which bounds both memory and the time that
/// another run waits for the lock.
const BATCH_BYTES: usize = 2 << 20;

/// Raise the format when the tables, the digest types or the fold change.
const LAYOUT: Layout = Layout { format: 11, lock_wait: Duration::from_secs(10), tables: TABLES };

/// Keys are random, so a table in their order rewrites a page for each new row. That pays only for
/// the digests, which a listing looks up by the thousand. The other rows are appended.
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS cards (key INTEGER UNIQUE, store INTEGER, card BLOB);
    CREATE TABLE IF NOT EXISTS digests (key INTEGER PRIMARY KEY, digest BLOB);
    CREATE TABLE IF NOT EXISTS details (key INTEGER UNIQUE, calls BLOB, detail BLOB);
    CREATE TABLE IF NOT EXISTS settled (key INTEGER PRIMARY KEY, hashes BLOB);";

/// A hash of a transcript's locator, or of a store's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub(crate) i64);

impl Key {
    pub(crate) fn of(path: &Path) -> Self {
        Self(xxh3_64(path.as_os_str().as_encoded_bytes()).cast_signed())
    }
}

enum Change {
    Put {
        key: Key,
        store: Key,
        card: Vec<u8>,
        digest: Vec<u8>,
        calls: Vec<u8>,
        detail: Vec<u8>,
    },
    Remove(Key),
    /// What the row held is no longer in its transcript.
    Scrub(Key),
}

/// With two locks, other threads go on reading transcripts while one writes a batch.
pub(crate) struct Cache {
    database: Mutex<Database>,
    batch: Mutex<Batch>,
}

#[derive(Default)]
struct Batch {
    changes: Vec<Change>,
    bytes: usize,
}

impl Cache {
    pub(crate) fn new(options: &CatalogOptions) -> Self {
        let name = if options.content { WITH_CONTENT } else { WITHOUT_CONTENT };
        let path = options.cache.as_ref().map(|folder| folder.join(name));
        Self { database: Mutex::new(Database::new(path, &LAYOUT)), batch: Mutex::default() }
    }

    fn database(&self) -> MutexGuard<'_, Database> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn batch(&self) -> MutexGuard<'_, Batch> {
        self.batch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The cards of every transcript in these stores.
    pub(crate) fn cards(&self, stores: &[Key]) -> HashMap<Key, Box<Card>> {
        let load = |connection: &mut Connection| {
            let mut statement = connection.prepare("SELECT key, store, card FROM cards")?;
            let mut rows = statement.query([])?;
            let mut cards = HashMap::default();
            while let Some(row) = rows.next()? {
                if stores.contains(&Key(row.get(1)?)) {
                    let key = Key(row.get(0)?);
                    cards.extend(unseal(row.get_ref(2)?.as_blob()?).map(|card| (key, card)));
                }
            }
            Ok(cards)
        };
        self.database().attempt(load).unwrap_or_default()
    }

    /// The digest under each key. They are decoded once the lock is free for the next thread.
    pub(crate) fn digests(
        &self,
        keys: &[Key],
    ) -> impl Iterator<Item = Option<Box<Digest>>> + use<> {
        let load = |connection: &mut Connection| {
            let transaction = connection.transaction()?;
            let mut statement =
                transaction.prepare_cached("SELECT digest FROM digests WHERE key = ?")?;
            keys.iter()
                .map(|key| statement.query_row([key.0], |row| row.get(0)).optional())
                .collect()
        };
        let sealed: Vec<Option<Vec<u8>>> = self.database().attempt(load).unwrap_or_default();
        sealed.into_iter().map(|sealed| unseal(&sealed?))
    }

    /// All parts of one transcript, read together because another run may have just replaced them.
    pub(crate) fn get(&self, key: Key) -> Option<(Digest, Detail)> {
        let sql =
            "SELECT digest, calls, detail FROM digests JOIN details USING (key) WHERE key = ?";
        let [digest, calls, detail] = self.row(sql, key)?;
        Some((unseal(&digest)?, Detail { calls: unseal(&calls)?, ..unseal(&detail)? }))
    }

    pub(crate) fn calls(&self, key: Key) -> Option<(Digest, Vec<Call>)> {
        let sql = "SELECT digest, calls FROM digests JOIN details USING (key) WHERE key = ?";
        let [digest, calls] = self.row(sql, key)?;
        unseal(&digest).zip(unseal(&calls))
    }

    fn row<const N: usize>(&self, sql: &str, key: Key) -> Option<[Vec<u8>; N]> {
        let blobs = |row: &Row<'_>| (0..N).map(|column| row.get(column)).collect();
        let load = |connection: &mut Connection| {
            connection.prepare_cached(sql)?.query_row([key.0], blobs).optional()
        };
        let blobs: Vec<Vec<u8>> = self.database().attempt(load)??;
        blobs.try_into().ok()
    }

    pub(crate) fn put(&self, key: Key, store: Key, digest: &Digest, detail: &Detail) {
        let card = seal(&Card::of(digest));
        let digest = seal(digest);
        let calls = seal(&detail.calls);
        let detail = seal(detail);
        let mut batch = self.batch();
        batch.bytes += digest.len() + calls.len() + detail.len();
        batch.changes.push(Change::Put { key, store, card, digest, calls, detail });
        if batch.bytes > BATCH_BYTES {
            drop(batch);
            self.flush();
        }
    }

    /// The hashes of the saved histories of a store that are known to say nothing new.
    pub(crate) fn settled(&self, store: Key) -> Vec<u64> {
        let load = |connection: &mut Connection| {
            connection
                .query_row("SELECT hashes FROM settled WHERE key = ?", [store.0], |row| {
                    Ok(unseal(row.get_ref(0)?.as_blob()?))
                })
                .optional()
        };
        self.database().attempt(load).flatten().flatten().unwrap_or_default()
    }

    pub(crate) fn set_settled(&self, store: Key, hashes: &[u64]) {
        let hashes = seal(&hashes);
        self.database().attempt(|connection| {
            connection.execute("REPLACE INTO settled VALUES (?, ?)", params![store.0, hashes])
        });
    }

    pub(crate) fn remove(&self, key: Key) {
        self.batch().changes.extend([Change::Remove(key), Change::Scrub(key)]);
    }

    /// Notes that the row which has just been [put](Self::put) replaces text that has been removed.
    pub(crate) fn note_rewritten(&self, key: Key) {
        self.batch().changes.push(Change::Scrub(key));
    }

    /// Rids the file of any text that has left its transcript.
    pub(crate) fn scrub(&self) {
        self.database().attempt(database::scrub);
    }

    pub(crate) fn flush(&self) {
        // Locked first, so that batches are written in their order.
        let mut database = self.database();
        let Batch { mut changes, .. } = std::mem::take(&mut *self.batch());
        if !changes.is_empty() {
            changes.sort_by_key(
                |(Change::Put { key, .. } | Change::Remove(key) | Change::Scrub(key))| key.0,
            );
            database.attempt(|connection| write(connection, &changes));
        }
    }

    /// Why the cache was given up on, if it was.
    pub(crate) fn warning(&self) -> Option<Warning> {
        self.database().warning.clone()
    }
}

fn write(connection: &mut Connection, changes: &[Change]) -> rusqlite::Result<()> {
    connection.execute_batch("PRAGMA cache_size = -4096")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for change in changes {
        let execute =
            |sql, values: &[&dyn rusqlite::ToSql]| transaction.prepare_cached(sql)?.execute(values);
        match change {
            Change::Put { key, store, card, digest, calls, detail } => {
                execute("REPLACE INTO cards VALUES (?, ?, ?)", params![key.0, store.0, card])?;
                execute("REPLACE INTO digests VALUES (?, ?)", params![key.0, digest])?;
                execute("REPLACE INTO details VALUES (?, ?, ?)", params![key.0, calls, detail])?;
            }
            Change::Remove(key) => {
                execute("DELETE FROM cards WHERE key = ?", params![key.0])?;
                execute("DELETE FROM digests WHERE key = ?", params![key.0])?;
                execute("DELETE FROM details WHERE key = ?", params![key.0])?;
            }
            Change::Scrub(_) => database::call_for_scrub(&transaction)?,
        }
    }
    transaction.commit()
}

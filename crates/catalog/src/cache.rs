//! The SQLite file that digests are kept in between runs.
//!
//! Nothing here is needed for a right answer. A row is used only if its checksum holds, a file
//! that SQLite finds corrupt is deleted, and after any other error the run goes on without it.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use towpath_session_model::{Warning, WarningKind};
use xxhash_rust::xxh3::xxh3_64;

use crate::Options;
use crate::digest::{Detail, Digest};

/// Raise this when the tables, the digest types or the fold change.
const FORMAT: i32 = 1;

const WITH_CONTENT: &str = "sessions.db";
const WITHOUT_CONTENT: &str = "sessions-no-content.db";

/// Rows are written in batches of about this size, which bounds both memory and the time that
/// another run waits for the lock.
const BATCH_BYTES: usize = 2 << 20;
const LOCK_WAIT: Duration = Duration::from_secs(10);

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS digests (key INTEGER PRIMARY KEY, store INTEGER, digest BLOB);
    CREATE TABLE IF NOT EXISTS details (key INTEGER PRIMARY KEY, detail BLOB);
    CREATE TABLE IF NOT EXISTS settled (key INTEGER PRIMARY KEY, hashes BLOB);";

/// A hash of a transcript's path, or of a store's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(i64);

impl Key {
    pub(crate) fn of(path: &Path) -> Self {
        Self(xxh3_64(path.as_os_str().as_encoded_bytes()).cast_signed())
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("it is of another version")]
    OtherFormat,
}

impl Failure {
    fn is_busy(&self) -> bool {
        matches!(self, Self::Sqlite(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }

    /// Whether the fault is in the file's contents, rather than in getting at them.
    fn calls_for_rebuild(&self) -> bool {
        use ErrorCode::{DatabaseCorrupt, NotADatabase, Unknown};
        match self {
            Self::Io(_) => false,
            Self::Sqlite(error) => matches!(
                error.sqlite_error_code(),
                None | Some(DatabaseCorrupt | NotADatabase | Unknown)
            ),
            Self::OtherFormat => true,
        }
    }
}

enum Change {
    Put { key: Key, store: Key, digest: Vec<u8>, detail: Vec<u8> },
    Remove(Key),
}

pub(crate) struct Cache(Mutex<State>);

#[derive(Default)]
struct State {
    /// None once the cache has been given up on.
    path: Option<PathBuf>,
    connection: Option<Connection>,
    changes: Vec<Change>,
    change_bytes: usize,
    warning: Option<Warning>,
}

impl Cache {
    pub(crate) fn new(options: &Options) -> Self {
        let name = if options.content { WITH_CONTENT } else { WITHOUT_CONTENT };
        let path = options.cache.as_ref().map(|folder| folder.join(name));
        Self(Mutex::new(State { path, ..State::default() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The digests of every transcript in these stores.
    pub(crate) fn digests(&self, stores: &[Key]) -> Vec<(Key, Box<Digest>)> {
        let load = |connection: &mut Connection| {
            let mut statement = connection.prepare("SELECT key, store, digest FROM digests")?;
            let mut rows = statement.query([])?;
            let mut digests = Vec::new();
            while let Some(row) = rows.next()? {
                if stores.contains(&Key(row.get(1)?)) {
                    let key = Key(row.get(0)?);
                    digests.extend(unseal(row.get_ref(2)?.as_blob()?).map(|digest| (key, digest)));
                }
            }
            Ok(digests)
        };
        self.state().attempt(load).unwrap_or_default()
    }

    /// Both parts of one transcript, read together because another run may have just replaced them.
    pub(crate) fn get(&self, key: Key) -> Option<(Digest, Detail)> {
        let load = |connection: &mut Connection| {
            connection
                .prepare_cached(
                    "SELECT digest, detail FROM digests JOIN details USING (key) WHERE key = ?",
                )?
                .query_row([key.0], |row| {
                    Ok(unseal(row.get_ref(0)?.as_blob()?).zip(unseal(row.get_ref(1)?.as_blob()?)))
                })
                .optional()
        };
        self.state().attempt(load)??
    }

    pub(crate) fn put(&self, key: Key, store: Key, digest: &Digest, detail: &Detail) {
        let (digest, detail) = (seal(digest), seal(detail));
        let mut state = self.state();
        state.change_bytes += digest.len() + detail.len();
        state.changes.push(Change::Put { key, store, digest, detail });
        if state.change_bytes > BATCH_BYTES {
            state.flush();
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
        self.state().attempt(load).flatten().flatten().unwrap_or_default()
    }

    pub(crate) fn set_settled(&self, store: Key, hashes: &[u64]) {
        let hashes = seal(&hashes);
        self.state().attempt(|connection| {
            connection.execute("REPLACE INTO settled VALUES (?, ?)", params![store.0, hashes])
        });
    }

    pub(crate) fn remove(&self, key: Key) {
        self.state().changes.push(Change::Remove(key));
    }

    pub(crate) fn flush(&self) {
        self.state().flush();
    }

    /// Why the cache was given up on, if it was.
    pub(crate) fn warning(&self) -> Option<Warning> {
        self.state().warning.clone()
    }
}

impl State {
    fn flush(&mut self) {
        let changes = std::mem::take(&mut self.changes);
        self.change_bytes = 0;
        if !changes.is_empty() {
            self.attempt(|connection| write(connection, &changes));
        }
    }

    /// Runs `work`, a second time on a new file if the old one turns out to be broken.
    fn attempt<T>(&mut self, work: impl Fn(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        let path = self.path.as_deref()?;
        let mut once = || {
            let mut connection = self.connection.take().map_or_else(|| open(path), Ok)?;
            let value = work(&mut connection)?;
            self.connection = Some(connection);
            Ok(value)
        };
        let result = once().or_else(|failure: Failure| {
            // Any other failure gets a second try too, since the file may have just been deleted.
            if failure.calls_for_rebuild() {
                delete(path)?;
            } else if failure.is_busy() {
                return Err(failure);
            }
            once()
        });
        if let Err(failure) = &result {
            let message = format!("the cache cannot be used, so runs will be slower: {failure}");
            self.warning = Some(Warning::new(WarningKind::Cache, path, message));
            self.path = None;
        }
        result.ok()
    }
}

fn open(path: &Path) -> Result<Connection, Failure> {
    // SQLite would create it readable by everyone. Closing a descriptor drops this process's locks
    // on the file, so one that exists is not opened here.
    if !path.exists() {
        DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path))?;
        match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error.into()),
            _ => {}
        }
    }
    let connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_WAIT)?;
    // The journal still guards against a killed process. A power loss at worst costs a rebuild.
    // Pages are read once, so a small page cache, whose memory is reused, is the fastest.
    connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA cache_size = -256")?;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        FORMAT => {}
        0 => connection.execute_batch(&format!(
            "BEGIN IMMEDIATE; {TABLES} PRAGMA user_version = {FORMAT}; COMMIT"
        ))?,
        _ => return Err(Failure::OtherFormat),
    }
    Ok(connection)
}

fn write(connection: &mut Connection, changes: &[Change]) -> rusqlite::Result<()> {
    connection.execute_batch("PRAGMA cache_size = -4096")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for change in changes {
        let execute =
            |sql, values: &[&dyn rusqlite::ToSql]| transaction.prepare_cached(sql)?.execute(values);
        match change {
            Change::Put { key, store, digest, detail } => {
                execute("REPLACE INTO digests VALUES (?, ?, ?)", params![key.0, store.0, digest])?;
                execute("REPLACE INTO details VALUES (?, ?)", params![key.0, detail])?;
            }
            Change::Remove(key) => {
                execute("DELETE FROM digests WHERE key = ?", params![key.0])?;
                execute("DELETE FROM details WHERE key = ?", params![key.0])?;
            }
        }
    }
    transaction.commit()
}

fn seal(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_stdvec(value).expect("digests are plain data");
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

fn unseal<T: DeserializeOwned>(sealed: &[u8]) -> Option<T> {
    let (bytes, checksum) = sealed.split_last_chunk()?;
    (xxh3_64(bytes) == u64::from_le_bytes(*checksum)).then(|| postcard::from_bytes(bytes).ok())?
}

fn delete(database: &Path) -> io::Result<()> {
    [database.with_extension("db-journal"), database.to_owned()]
        .iter()
        .filter(|file| file.exists())
        .try_for_each(|file| match fs::remove_file(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        })
}

pub(crate) fn forget_content(folder: &Path) -> io::Result<()> {
    delete(&folder.join(WITH_CONTENT))
}

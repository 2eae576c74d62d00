//! A SQLite file that is never needed for a right answer.
//!
//! One that turns out to be corrupt or of another version is deleted and begun again. After any
//! other error the run goes on without it.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
use towpath_session_model::{Warning, WarningKind};
use tracing::debug;
use xxhash_rust::xxh3::xxh3_64;

const UNSCRUBBED: &str = "application_id";

pub(crate) struct Layout {
    pub(crate) format: i32,
    /// How long to wait for another run that is writing.
    pub(crate) lock_wait: Duration,
    pub(crate) tables: &'static str,
}

pub(crate) struct Database {
    /// None once it has been given up on.
    path: Option<PathBuf>,
    layout: &'static Layout,
    connection: Option<Connection>,
    /// Why it was given up on.
    pub(crate) warning: Option<Warning>,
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

impl Database {
    pub(crate) fn new(path: Option<PathBuf>, layout: &'static Layout) -> Self {
        Self { path, layout, connection: None, warning: None }
    }

    /// Runs `work`, a second time on a new file if the old one turns out to be broken.
    pub(crate) fn attempt<T>(
        &mut self,
        work: impl Fn(&mut Connection) -> rusqlite::Result<T>,
    ) -> Option<T> {
        let path = self.path.as_deref()?;
        let mut once = || {
            let mut connection =
                self.connection.take().map_or_else(|| open(path, self.layout), Ok)?;
            let value = work(&mut connection)?;
            self.connection = Some(connection);
            Ok(value)
        };
        let result = once().or_else(|failure: Failure| {
            // Any other failure gets a second try too, since the file may have just been deleted.
            debug!(?path, rebuilds = failure.calls_for_rebuild(), "the cache failed");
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

/// Notes, within the transaction that deletes it, that some text must leave the file.
///
/// The header's spare number counts such deletions, so that one outlives a run that is killed.
pub(crate) fn call_for_scrub(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, UNSCRUBBED, unscrubbed(connection)?.saturating_add(1))
}

/// Writes the file anew if that has been called for. Even with `secure_delete`, SQLite leaves copies
/// of rows that it has moved.
pub(crate) fn scrub(connection: &mut Connection) -> rusqlite::Result<()> {
    let deletions = unscrubbed(connection)?;
    if deletions == 0 {
        return Ok(());
    }
    connection.execute_batch("VACUUM")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if unscrubbed(&transaction)? == deletions {
        transaction.pragma_update(None, UNSCRUBBED, 0)?;
    }
    transaction.commit()
}

fn unscrubbed(connection: &Connection) -> rusqlite::Result<i32> {
    connection.pragma_query_value(None, UNSCRUBBED, |row| row.get(0))
}

fn open(path: &Path, layout: &Layout) -> Result<Connection, Failure> {
    // SQLite would create it readable by everyone. Closing a descriptor drops this process's locks
    // on the file, so one that exists is not opened here.
    if !path.exists() {
        towpath_platform::store::make_private_folder(path.parent().unwrap_or(path))?;
        match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error.into()),
            _ => {}
        }
    }
    let Layout { format, lock_wait, tables } = *layout;
    let connection = Connection::open(path)?;
    connection.busy_timeout(lock_wait)?;
    // The journal still guards against a killed process. A power loss at worst costs a rebuild.
    // Pages are read once, so a small page cache, whose memory is reused, is the fastest.
    connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA cache_size = -256")?;
    match connection.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))? {
        0 => connection.execute_batch(&format!(
            "BEGIN IMMEDIATE; {tables} PRAGMA user_version = {format}; COMMIT"
        ))?,
        found if found != format => return Err(Failure::OtherFormat),
        _ => {}
    }
    Ok(connection)
}

/// Bytes with a checksum, since SQLite does not notice a changed value.
pub(crate) fn seal(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_stdvec(value).expect("what is cached is plain data");
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

pub(crate) fn unseal<T: DeserializeOwned>(sealed: &[u8]) -> Option<T> {
    let (bytes, checksum) = sealed.split_last_chunk()?;
    (xxh3_64(bytes) == u64::from_le_bytes(*checksum)).then(|| postcard::from_bytes(bytes).ok())?
}

pub(crate) fn delete(database: &Path) -> io::Result<()> {
    [database.with_extension("db-journal"), database.to_owned()]
        .iter()
        .filter(|file| file.exists())
        .try_for_each(|file| match fs::remove_file(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        })
}

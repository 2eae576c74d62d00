//! `prs.db`, and `prs/HOST.db` for each other host: what GitHub last said. All of it can be fetched again.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use towpath_session_model::Timestamp;

use crate::{Host, Problem, ProblemKind};

const FILE: &str = "prs.db";
pub(crate) const OTHER_HOSTS: &str = "prs";

/// Raise this with any change to what a row holds.
const FORMAT: i32 = 2;
const LOCK_WAIT: Duration = Duration::from_secs(10);
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);
const PAUSE: &str = "pause";

/// The file of GitHub's answers cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {source}", path.display())]
pub struct CacheError {
    path: PathBuf,
    source: Box<dyn std::error::Error + Send + Sync>,
}

/// Each has rows of a name and a JSON body.
#[derive(Clone, Copy)]
pub(crate) enum Table {
    Sources,
    Health,
    Details,
    Lookups,
    Branches,
}

impl Table {
    const ALL: [Self; 5] =
        [Self::Sources, Self::Health, Self::Details, Self::Lookups, Self::Branches];

    fn name(self) -> &'static str {
        ["sources", "health", "details", "lookups", "branches"][self as usize]
    }
}

#[derive(Serialize, Deserialize)]
struct Pause {
    problem: Problem,
    began_at: Timestamp,
}

pub(crate) struct Cache {
    path: PathBuf,
    connection: Connection,
}

impl Cache {
    /// Makes the file if need be, and begins it again if it is corrupt or of another version.
    pub(crate) fn open(folder: &Path, host: &Host) -> Result<Self, CacheError> {
        let path = Self::file(folder, host);
        let connection = match connect(&path) {
            Ok(None) => fs::remove_file(&path).map_err(Into::into).and_then(|()| connect(&path)),
            result => result,
        };
        match connection.and_then(|connection| connection.ok_or("it is damaged".into())) {
            Ok(connection) => Ok(Self { path, connection }),
            Err(source) => Err(CacheError { path, source }),
        }
    }

    pub(crate) fn file(folder: &Path, host: &Host) -> PathBuf {
        if host.is_public() {
            folder.join(FILE)
        } else {
            folder.join(OTHER_HOSTS).join(format!("{host}.db"))
        }
    }

    /// Those that have a file.
    pub(crate) fn hosts(folder: &Path) -> Vec<Host> {
        let files = folder.join(OTHER_HOSTS).read_dir().into_iter().flatten().flatten();
        let others =
            files.filter_map(|file| file.file_name().to_str()?.strip_suffix(".db")?.parse().ok());
        Host::in_order(others.chain(folder.join(FILE).exists().then(Host::default)).collect())
    }

    fn check<T>(&self, result: rusqlite::Result<T>) -> Result<T, CacheError> {
        // The next run then starts afresh.
        if result.as_ref().is_err_and(is_corruption) {
            _ = fs::remove_file(&self.path);
        }
        result.map_err(|error| CacheError { path: self.path.clone(), source: error.into() })
    }

    /// A row that cannot be parsed is as good as none.
    pub(crate) fn get<T: DeserializeOwned>(
        &self,
        table: Table,
        name: &str,
    ) -> Result<Option<T>, CacheError> {
        let select = format!("SELECT body FROM {} WHERE name = ?", table.name());
        let body: Option<Vec<u8>> =
            self.check(self.connection.query_row(&select, [name], |row| row.get(0)).optional())?;
        Ok(body.and_then(|body| serde_json::from_slice(&body).ok()))
    }

    pub(crate) fn names(&self, table: Table) -> Result<Vec<String>, CacheError> {
        let select =
            self.connection.prepare(&format!("SELECT name FROM {} ORDER BY name", table.name()));
        self.check(select.and_then(|mut select| select.query_map([], |row| row.get(0))?.collect()))
    }

    pub(crate) fn put(
        &self,
        table: Table,
        name: &str,
        body: &impl Serialize,
    ) -> Result<(), CacheError> {
        let body = serde_json::to_vec(body).expect("what is cached is plain data");
        let insert = format!("INSERT OR REPLACE INTO {} VALUES (?, ?)", table.name());
        self.check(self.connection.execute(&insert, (name, body))).map(drop)
    }

    pub(crate) fn retain(
        &self,
        table: Table,
        is_kept: impl Fn(&str) -> bool,
    ) -> Result<(), CacheError> {
        let delete = format!("DELETE FROM {} WHERE name = ?", table.name());
        let mut unwanted = self.names(table)?.into_iter().filter(|name| !is_kept(name));
        self.check(unwanted.try_for_each(|name| self.connection.execute(&delete, [name]).map(drop)))
    }

    /// Nobody sees part of what `work` writes, and `work` sees part of nobody's.
    pub(crate) fn at_once<T>(
        &self,
        work: impl FnOnce() -> Result<T, CacheError>,
    ) -> Result<T, CacheError> {
        let transaction = self.check(self.connection.unchecked_transaction())?;
        let value = work()?;
        self.check(transaction.commit()).map(|()| value)
    }

    /// The rate limit that is still in force, if one is.
    pub(crate) fn pause(&self, now: Timestamp) -> Result<Option<Problem>, CacheError> {
        let pause = self.get::<Pause>(Table::Health, PAUSE)?;
        Ok(pause.map(|pause| pause.problem).filter(|problem| problem.retry_at > Some(now)))
    }

    /// Remembers a rate limit among these problems. A secondary one that soon comes again lasts twice as long.
    pub(crate) fn obey(&self, problems: &mut [Problem], now: Timestamp) -> Result<(), CacheError> {
        let Some(problem) = problems.iter_mut().find(|problem| problem.retry_at.is_some()) else {
            return Ok(());
        };
        if let Some(Pause { problem: last, began_at }) = self.get(Table::Health, PAUSE)?
            && let Some(ended_at) = last.retry_at
        {
            if ended_at > now && last.retry_at >= problem.retry_at {
                return Ok(());
            }
            let are_secondary = [last.kind, problem.kind] == [ProblemKind::Throttled; 2];
            let until = now.plus(LONGEST_BACKOFF.min(ended_at.since(began_at) * 2));
            if are_secondary
                && now.since(ended_at) < LONGEST_BACKOFF / 4
                && Some(until) > problem.retry_at
            {
                *problem = Problem::throttled(until).on(&problem.host.clone().unwrap_or_default());
            }
        }
        self.put(Table::Health, PAUSE, &Pause { problem: problem.clone(), began_at: now })
    }
}

fn is_corruption(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// None if the file is corrupt or of another version.
fn connect(path: &Path) -> Result<Option<Connection>, Box<dyn std::error::Error + Send + Sync>> {
    // SQLite would make it readable by everyone.
    if !path.exists() {
        towpath_platform::store::make_private_folder(
            path.parent().ok_or(io::Error::from(io::ErrorKind::NotFound))?,
        )?;
        OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
    }
    let connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_WAIT)?;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0)) {
        Ok(FORMAT) => {}
        Ok(0) => {
            let create = |table: Table| {
                format!(
                    "CREATE TABLE IF NOT EXISTS {} (name TEXT PRIMARY KEY, body BLOB);",
                    table.name()
                )
            };
            let tables = Table::ALL.map(create).concat();
            connection.execute_batch(&format!(
                "BEGIN IMMEDIATE; {tables} PRAGMA user_version = {FORMAT}; COMMIT"
            ))?;
        }
        Err(error) if !is_corruption(&error) => return Err(error.into()),
        _ => return Ok(None),
    }
    connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA cache_size = -256")?;
    Ok(Some(connection))
}

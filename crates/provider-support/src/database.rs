//! Reading a SQLite database that a client may be writing, and that also holds its sign-in.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use towpath_session_model::Version;

/// A client's commit takes less. A listing should not wait for anything longer.
const LOCK_WAIT: Duration = Duration::from_millis(500);

/// One value of a row.
#[derive(Clone, Copy, Debug)]
pub struct Cell<'r>(ValueRef<'r>);

impl<'r> Cell<'r> {
    /// Its bytes, if it is a text or a blob, else none.
    pub fn bytes(self) -> &'r [u8] {
        self.0.as_bytes().unwrap_or_default()
    }

    /// Its text, unless it has none.
    pub fn text(self) -> Option<&'r str> {
        self.0.as_str().ok()
    }

    /// Its number, if it is an integer.
    pub fn integer(self) -> Option<i64> {
        self.0.as_i64().ok()
    }
}

/// A view of the database at one moment.
pub struct Reader<'c>(&'c Connection);

impl Reader<'_> {
    /// Hands `take` each row of a query that has `N` columns.
    pub fn for_each<const N: usize>(
        &self,
        query: &str,
        values: &[&str],
        mut take: impl FnMut([Cell<'_>; N]),
    ) -> io::Result<()> {
        let mut run = || {
            let mut statement = self.0.prepare(query)?;
            let mut rows = statement.query(rusqlite::params_from_iter(values))?;
            while let Some(row) = rows.next()? {
                take(std::array::from_fn(|column| {
                    Cell(row.get_ref(column).unwrap_or(ValueRef::Null))
                }));
            }
            Ok(())
        };
        run().map_err(cause)
    }

    /// Whether there is a table of this name.
    pub fn has_table(&self, name: &str) -> io::Result<bool> {
        let mut is_there = false;
        let query = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?";
        self.for_each(query, &[name], |[_]| is_there = true).map(|()| is_there)
    }
}

/// The write-ahead log of a database, which changes before it does.
pub fn log_of(database: &Path) -> PathBuf {
    beside(database, "-wal")
}

/// Gives `look` one view of a database, with all that is committed to its log. It may be called twice.
///
/// While no client has the database open, SQLite would make files beside it, or take a lock that holds up
/// the next writer. So it is then read with no lock, and again with one if it turns out to have changed.
pub fn read<T>(database: &Path, look: impl Fn(&Reader<'_>) -> io::Result<T>) -> io::Result<T> {
    let file = database.metadata()?;
    if !file.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // SQLite keeps its log beside the file that a link leads to.
    let database = database.canonicalize()?;
    let is_at_rest = || {
        let has_journal =
            beside(&database, "-journal").metadata().is_ok_and(|journal| journal.len() > 0);
        !has_journal
            && !log_of(&database).exists()
            && database.metadata().is_ok_and(|now| Version::from(&now) == Version::from(&file))
    };
    if is_at_rest() {
        let result = read_with(&database, "immutable=1", &look);
        if is_at_rest() {
            return result;
        }
    }
    read_with(&database, "mode=ro", &look)
}

fn read_with<T>(
    database: &Path,
    parameter: &str,
    look: impl Fn(&Reader<'_>) -> io::Result<T>,
) -> io::Result<T> {
    let escaped = database.as_os_str().as_bytes().iter().map(|byte| format!("%{byte:02x}"));
    let uri = format!("file:{}?{parameter}", String::from_iter(escaped));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri, flags).map_err(cause)?;
    connection.busy_timeout(LOCK_WAIT).map_err(cause)?;
    connection.execute_batch("BEGIN").map_err(cause)?;
    look(&Reader(&connection))
}

fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// The library's own wording would quote the whole query or address.
fn cause(error: rusqlite::Error) -> io::Error {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => {
            io::Error::other(format!("its layout is not one that Towpath knows ({msg})"))
        }
        rusqlite::Error::SqliteFailure(_, Some(message)) => {
            io::Error::other(message.split(": file:").next().unwrap_or_default().to_owned())
        }
        error => io::Error::other(error),
    }
}

/// Appends JSON that may run over several lines to the one line of a record.
pub fn push_json(line: &mut Vec<u8>, json: &[u8]) {
    line.extend(json.iter().map(|&byte| if matches!(byte, b'\n' | 0) { b' ' } else { byte }));
}

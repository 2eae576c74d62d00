//! The ways in which a harness stores a session.

use std::fs::{File, Metadata};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::Timestamp;

/// How the records of a [`Transcript`](crate::Transcript) are stored at its path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// JSON lines that are appended to. They are zstd-compressed if the name ends in `.zst`.
    #[default]
    Lines,
    /// One JSON object that is written anew on each change. All of it is one record.
    Document,
    /// Rows of a database that other sessions share. Towpath never opens it, and asks the provider
    /// to [export](crate::Provider::export_rows) them.
    Rows {
        /// What the provider finds them by.
        key: String,
        /// Their version, which no other session's changes may move.
        version: Version,
    },
}

/// The state of a transcript. While it stays equal, the transcript need not be read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    size: u64,
    modified_at: Timestamp,
    fingerprint: u64,
    file_id: Option<(u64, u64)>,
}

impl Version {
    /// The version of some rows. `fingerprint` must differ after any insert, update or delete. It is
    /// stored with a kept copy, so it must not depend on the build.
    pub fn new(size: u64, modified_at: Timestamp, fingerprint: u64) -> Self {
        Self { size, modified_at, fingerprint, file_id: None }
    }

    /// The bytes that it takes in its store.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// When it was last written. For a file, that is to the second.
    pub fn modified_at(&self) -> Timestamp {
        self.modified_at
    }

    /// A number that differs after any change.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// The device and inode, which a file keeps when it is moved.
    pub fn file_id(&self) -> Option<(u64, u64)> {
        self.file_id
    }
}

impl From<&Metadata> for Version {
    fn from(file: &Metadata) -> Self {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        Self {
            size: file.len(),
            modified_at: Timestamp::from_unix_millis(file.mtime().saturating_mul(1000)),
            fingerprint: xxh3_64(times.map(i64::to_le_bytes).as_flattened()),
            file_id: Some((file.dev(), file.ino())),
        }
    }
}

/// One transcript's bytes, and nothing of any other.
#[derive(Debug)]
pub enum Export {
    /// The file that it has to itself.
    File(File),
    /// Its rows, as JSON lines that the provider's decoder reads.
    Rows(Cursor<Vec<u8>>),
}

impl Read for Export {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Rows(lines) => lines.read(buffer),
        }
    }
}

impl Seek for Export {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        match self {
            Self::File(file) => file.seek(position),
            Self::Rows(lines) => lines.seek(position),
        }
    }
}

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Damage;
use super::lines::Position;
use crate::Timestamp;

/// How many bytes at each end of what was read are compared before reading on.
const SAMPLE_BYTES: usize = 1024;

/// What the file system says of a file. While it stays equal, the file need not be opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// The file's length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// When the file was last written.
    pub fn modified_at(&self) -> Timestamp {
        Timestamp::from_unix_millis(self.modified.0.saturating_mul(1000))
    }

    /// The device and inode, which a file keeps when it is moved.
    pub fn file_id(&self) -> (u64, u64) {
        (self.device, self.inode)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// How far a file has been read. It holds none of the file's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    stamp: Stamp,
    fingerprint: Option<u64>,
    pub(super) position: Position,
}

impl Checkpoint {
    pub(super) fn of_plain(file: &File, stamp: Stamp, position: Position) -> io::Result<Self> {
        Ok(Self { stamp, fingerprint: fingerprint(file, position.offset)?, position })
    }

    pub(super) fn of_compressed(stamp: Stamp, position: Position) -> Self {
        Self { stamp, fingerprint: None, position }
    }

    /// The file as it was when it was read.
    pub fn stamp(&self) -> &Stamp {
        &self.stamp
    }

    /// What could not be read, from the start of the file up to here.
    pub fn damage(&self) -> &Damage {
        &self.position.damage
    }

    /// Whether `file` is the one that was read, with nothing changed but what was appended.
    pub(super) fn is_start_of(&self, file: &File, now: &Stamp) -> io::Result<bool> {
        let then = &self.stamp;
        // Written to without growing: that was no append.
        let only_grew =
            now.size > then.size || (now.size, now.modified) == (then.size, then.modified);
        Ok(now.file_id() == then.file_id()
            && only_grew
            && self.fingerprint.is_some()
            && self.fingerprint == fingerprint(file, self.position.offset)?)
    }
}

/// A hash of both ends of the file's first `length` bytes, or none if it has become shorter.
fn fingerprint(file: &File, length: u64) -> io::Result<Option<u64>> {
    let sample = length.min(SAMPLE_BYTES as u64);
    let mut ends = [[0; SAMPLE_BYTES]; 2];
    for (end, offset) in ends.iter_mut().zip([0, length - sample]) {
        match file.read_exact_at(&mut end[..sample as usize], offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
            result => result?,
        }
    }
    Ok(Some(xxh3_64(ends.as_flattened())))
}

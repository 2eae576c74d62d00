use std::fs::{File, Metadata};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::Damage;
use super::lines::{CHUNK_BYTES, Position};
use crate::Timestamp;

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
    pub(super) stamp: Stamp,
    /// Of all the bytes that the file had. None if it is compressed.
    pub(super) hash: Option<u64>,
    pub(super) position: Position,
}

impl Checkpoint {
    /// The file as it was when it was read.
    pub fn stamp(&self) -> &Stamp {
        &self.stamp
    }

    /// What could not be read, from the start of the file up to here.
    pub fn damage(&self) -> &Damage {
        &self.position.damage
    }

    /// The hash of `file` up to the position, if nothing in it has changed but what was appended.
    ///
    /// All of it is compared, since a secret can be overwritten anywhere between two appends.
    pub(super) fn verify(&self, file: &File, now: &Stamp) -> io::Result<Option<Xxh3Default>> {
        if self.hash.is_none()
            || now.file_id() != self.stamp.file_id()
            || now.size < self.stamp.size
        {
            return Ok(None);
        }
        let mut hash = Xxh3Default::new();
        let pass_over = |length, hash: &mut Xxh3Default| {
            let bytes = Hashed { input: file.take(length), hash };
            io::copy(&mut BufReader::with_capacity(CHUNK_BYTES, bytes), &mut io::sink())
        };
        pass_over(self.position.offset, &mut hash)?;
        let at_position = hash.clone();
        pass_over(self.stamp.size.saturating_sub(self.position.offset), &mut hash)?;
        Ok((Some(hash.digest()) == self.hash).then_some(at_position))
    }
}

/// Adds what is read to a hash.
pub(super) struct Hashed<'h, R> {
    pub(super) input: R,
    pub(super) hash: &'h mut Xxh3Default,
}

impl<R: Read> Read for Hashed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.hash.update(&buffer[..length]);
        Ok(length)
    }
}

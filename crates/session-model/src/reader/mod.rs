//! The incremental reader that every provider's transcripts go through.
//!
//! [`Source::open`] compares a file with the [`Checkpoint`] of an earlier read. If the file only
//! grew or moved, [`Source::read`] delivers just the appended records; if it was truncated, edited or
//! replaced, it starts over. However a file is split into appends, the records and the [`Damage`]
//! are those of one full read.
//!
//! Memory is a small buffer plus the longest line. Byte order marks, CRLF and blank lines read like
//! a clean file. A whole record is salvaged after a run of NULs, and after a torn record on the same
//! line. A last line that is not a whole record yet is left for the next read.

mod checkpoint;
mod damage;
mod lines;

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;

use crate::json::Malformed;
use checkpoint::Hashed;
pub use checkpoint::{Checkpoint, Stamp};
pub use damage::Damage;
use lines::Position;

/// The longest line that is read. A longer one is skipped, and counted as [`Damage`].
pub const MAX_LINE_BYTES: usize = 256 << 20;

/// Space to read into. Reusing one for many files saves an allocation for each.
#[derive(Debug, Default)]
pub struct Buffer(Vec<u8>);

/// An open transcript, positioned at the first record that has not been read.
pub struct Source {
    file: File,
    stamp: Stamp,
    is_compressed: bool,
    /// With the hash of the bytes before it.
    resumed: Option<(Position, Xxh3Default)>,
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Source").field("file", &self.file).finish_non_exhaustive()
    }
}

impl Source {
    /// Opens a file of JSON lines, which is zstd-compressed if its name ends in `.zst`.
    pub fn open(path: &Path, earlier: Option<&Checkpoint>) -> io::Result<Self> {
        let file = File::open(path)?;
        let stamp = Stamp::from(&file.metadata()?);
        let is_compressed = path.extension().is_some_and(|extension| extension == "zst");
        let resumed = match earlier {
            Some(earlier) if !is_compressed => {
                earlier.verify(&file, &stamp)?.map(|hash| (earlier.position.clone(), hash))
            }
            _ => None,
        };
        Ok(Self { file, stamp, is_compressed, resumed })
    }

    /// Whether reading goes on from the checkpoint. If not, discard what the earlier read gave.
    pub fn continues(&self) -> bool {
        self.resumed.is_some()
    }

    /// Offers `accept` each unread record, up to where the file ended when it was opened.
    ///
    /// When `accept` returns an error it must have had no effect: it may be offered parts of the
    /// same bytes again.
    pub fn read(
        mut self,
        buffer: &mut Buffer,
        mut accept: impl FnMut(&[u8]) -> Result<(), Malformed>,
    ) -> io::Result<Checkpoint> {
        let (mut position, mut hash) = self.resumed.unwrap_or_default();
        self.file.seek(SeekFrom::Start(position.offset))?;
        let unread = (&self.file).take(self.stamp.size().saturating_sub(position.offset));
        let mut read_from = |input: &mut dyn Read| {
            lines::read(input, &mut buffer.0, MAX_LINE_BYTES, &mut position, &mut accept)
        };
        if !self.is_compressed {
            read_from(&mut Hashed { input: unread, hash: &mut hash })?;
            return Ok(Checkpoint { stamp: self.stamp, hash: Some(hash.digest()), position });
        }
        if read_from(&mut zstd::Decoder::new(unread)?).is_err() {
            position.damage.has_broken_compression = true;
        }
        Ok(Checkpoint { stamp: self.stamp, hash: None, position })
    }
}

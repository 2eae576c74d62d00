//! The incremental reader that every provider's transcripts go through.
//!
//! [`Source::new`] compares a transcript with the [`Checkpoint`] of an earlier read. If it only
//! grew or moved, [`Source::read`] delivers just the appended records; if it was truncated, edited or
//! replaced, it starts over. However a file is split into appends, the records and the [`Damage`]
//! are those of one full read.
//!
//! Memory is a small buffer plus the longest line, or all of a document or of one session's rows.
//! Byte order marks, CRLF and blank lines read like
//! a clean file. A whole record is salvaged after a run of NULs, and after a torn record on the same
//! line. A last line that is not a whole record yet is left for the next read.

mod checkpoint;
mod damage;
mod document;
mod lines;

use std::fmt;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use xxhash_rust::xxh3::Xxh3Default;

use crate::json::Malformed;
use crate::{Export, Storage, Transcript, Version};
pub use checkpoint::Checkpoint;
use checkpoint::Hashed;
pub use damage::Damage;
use lines::Position;

/// The longest line or document that is read. A longer one is skipped, and counted as [`Damage`].
pub const MAX_LINE_BYTES: usize = 256 << 20;

/// Space to read into. Reusing one for many files saves an allocation for each.
#[derive(Debug, Default)]
pub struct Buffer(Vec<u8>);

/// An open transcript, positioned at the first record that has not been read.
pub struct Source {
    input: Export,
    version: Version,
    length: u64,
    is_compressed: bool,
    is_document: bool,
    /// With the hash of the bytes before it.
    resumed: Option<(Position, Xxh3Default)>,
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Source").field("version", &self.version).finish_non_exhaustive()
    }
}

impl Source {
    /// Gets ready to read what a provider has exported of a transcript.
    pub fn new(
        transcript: &Transcript,
        mut input: Export,
        earlier: Option<&Checkpoint>,
    ) -> io::Result<Self> {
        let (version, length) = match &input {
            Export::File(file) => {
                let version = Version::from(&file.metadata()?);
                (version, version.size())
            }
            Export::Rows(lines) => (transcript.version()?, lines.get_ref().len() as u64),
        };
        let resumed = match earlier {
            Some(earlier) => earlier
                .verify(&mut input, &version, length)?
                .map(|hash| (earlier.position.clone(), hash)),
            None => None,
        };
        let is_compressed = transcript.is_compressed();
        Ok(Self {
            input,
            version,
            length,
            is_compressed,
            is_document: transcript.storage == Storage::Document,
            resumed: resumed.filter(|_| !is_compressed),
        })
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
        self,
        buffer: &mut Buffer,
        mut accept: impl FnMut(&[u8]) -> Result<(), Malformed>,
    ) -> io::Result<Checkpoint> {
        self.read_with_offsets(buffer, |_, record| accept(record))
    }

    /// Whether a part of it can be read without what comes before.
    pub fn is_seekable(&self) -> bool {
        !self.is_compressed && !self.is_document
    }

    /// Offers `accept` the records between two [offsets](Self::read_with_offsets). One that is not
    /// [seekable](Self::is_seekable) can only be read whole.
    pub fn read_part(
        mut self,
        bytes: Range<u64>,
        buffer: &mut Buffer,
        accept: impl FnMut(&[u8]) -> Result<(), Malformed>,
    ) -> io::Result<()> {
        self.resumed = Some((Position::at(bytes.start), Xxh3Default::new()));
        self.length = self.length.min(bytes.end);
        self.read(buffer, accept).map(drop)
    }

    /// The same as [`read`](Self::read), and gives the offset of each record's line with it.
    pub fn read_with_offsets(
        mut self,
        buffer: &mut Buffer,
        mut accept: impl FnMut(u64, &[u8]) -> Result<(), Malformed>,
    ) -> io::Result<Checkpoint> {
        let can_continue = self.is_seekable();
        let (mut position, mut hash) = self.resumed.unwrap_or_default();
        self.input.seek(SeekFrom::Start(position.offset))?;
        let unread = self.input.take(self.length.saturating_sub(position.offset));
        let mut read_from = |input: &mut dyn Read| {
            if self.is_document {
                document::read(input, MAX_LINE_BYTES, &mut position.damage, &mut accept)
            } else {
                lines::read(input, &mut buffer.0, MAX_LINE_BYTES, &mut position, &mut accept)
            }
        };
        if !self.is_compressed {
            read_from(&mut Hashed { input: unread, hash: &mut hash })?;
        } else if read_from(&mut zstd::Decoder::new(unread)?).is_err() {
            position.damage.has_broken_compression = true;
        }
        let hash = can_continue.then(|| hash.digest());
        Ok(Checkpoint { version: self.version, length: self.length, hash, position })
    }
}

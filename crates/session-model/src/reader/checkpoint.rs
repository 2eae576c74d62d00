use std::io::{self, BufReader, Read};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::Damage;
use super::lines::{CHUNK_BYTES, Position};
use crate::{Export, Version};

/// How far a transcript has been read. It holds none of its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) version: Version,
    /// How many bytes it had.
    pub(super) length: u64,
    /// Of all the bytes that the file had. None if it cannot be read in parts.
    pub(super) hash: Option<u64>,
    pub(super) position: Position,
}

impl Checkpoint {
    /// The version that was read.
    pub fn version(&self) -> &Version {
        &self.version
    }

    /// What could not be read, from the start of the file up to here.
    pub fn damage(&self) -> &Damage {
        &self.position.damage
    }

    /// The hash of `input` up to the position, if nothing in it has changed but what was appended.
    ///
    /// All of it is compared, since a secret can be overwritten anywhere between two appends.
    pub(super) fn verify(
        &self,
        input: &mut Export,
        now: &Version,
        length: u64,
    ) -> io::Result<Option<Xxh3Default>> {
        if self.hash.is_none() || now.file_id() != self.version.file_id() || length < self.length {
            return Ok(None);
        }
        let mut hash = Xxh3Default::new();
        let mut pass_over = |length, hash: &mut Xxh3Default| {
            let bytes = Hashed { input: input.by_ref().take(length), hash };
            io::copy(&mut BufReader::with_capacity(CHUNK_BYTES, bytes), &mut io::sink())
        };
        pass_over(self.position.offset, &mut hash)?;
        let at_position = hash.clone();
        pass_over(self.length.saturating_sub(self.position.offset), &mut hash)?;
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

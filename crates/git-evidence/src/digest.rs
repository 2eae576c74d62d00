//! What stands for a line or a path where its text must not be kept. These are a stored format.

use std::fmt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// 32 bits of a hash. That tells the lines of one file apart, and is too little to get a line back from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(u32);

impl Digest {
    pub(crate) fn of_bytes(bytes: &[u8]) -> Self {
        Self(xxh3_64(bytes) as u32)
    }

    /// White space is left out, since harnesses turn tabs into spaces and formatters indent.
    pub(crate) fn of_line(line: &str) -> Self {
        let mut block = [0; 256];
        let mut length = 0;
        let mut seed = 0;
        for &byte in line.trim_start_matches('\u{FEFF}').as_bytes() {
            block[length] = byte;
            length += usize::from(byte > b' ');
            if length == block.len() {
                seed = xxh3_64_with_seed(&block, seed);
                length = 0;
            }
        }
        Self(xxh3_64_with_seed(&block[..length], seed) as u32)
    }
}

/// A list of digests: base64 in JSON, and plain bytes in the cache.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Digests(Vec<[u8; 4]>);

impl Digests {
    /// One for each name in the path, so that its start and its end can still be compared.
    pub(crate) fn of_path(path: &Path) -> Self {
        let names = path.as_os_str().as_encoded_bytes().split(|&byte| byte == b'/');
        names.filter(|name| !name.is_empty()).map(Digest::of_bytes).collect()
    }

    pub(crate) fn push(&mut self, digest: Digest) {
        self.0.push(digest.0.to_le_bytes());
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = Digest> + ExactSizeIterator {
        self.0.iter().map(|bytes| Digest(u32::from_le_bytes(*bytes)))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn contains(&self, digest: Digest) -> bool {
        self.0.contains(&digest.0.to_le_bytes())
    }

    pub(crate) fn starts_with(&self, start: &Self) -> bool {
        self.0.starts_with(&start.0)
    }

    pub(crate) fn ends_with(&self, end: &Self) -> bool {
        self.0.ends_with(&end.0)
    }

    /// Stands for all but the first `skipped`.
    pub(crate) fn hash_from(&self, skipped: usize) -> u64 {
        xxh3_64(self.0[skipped..].as_flattened())
    }
}

impl FromIterator<Digest> for Digests {
    fn from_iter<I: IntoIterator<Item = Digest>>(digests: I) -> Self {
        Self(digests.into_iter().map(|digest| digest.0.to_le_bytes()).collect())
    }
}

impl Serialize for Digests {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(&BASE64_STANDARD_NO_PAD.encode(self.0.as_flattened()))
        } else {
            serializer.serialize_bytes(self.0.as_flattened())
        }
    }
}

impl<'de> Deserialize<'de> for Digests {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_str(DigestsVisitor)
        } else {
            deserializer.deserialize_bytes(DigestsVisitor)
        }
    }
}

struct DigestsVisitor;

impl Visitor<'_> for DigestsVisitor {
    type Value = Digests;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("digests of four bytes each")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Digests, E> {
        self.visit_bytes(&BASE64_STANDARD_NO_PAD.decode(text).map_err(E::custom)?)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Digests, E> {
        match bytes.as_chunks() {
            (digests, []) => Ok(Digests(digests.to_vec())),
            _ => Err(E::invalid_length(bytes.len(), &self)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_white_space_is_ignored() {
        let long = "word ".repeat(200);
        assert_eq!(Digest::of_line("\u{FEFF}\tif a {\r"), Digest::of_line("    if a{"));
        assert_eq!(Digest::of_line(&long), Digest::of_line(&long.replace(' ', "")));
        assert_ne!(Digest::of_line(&format!("a{long}")), Digest::of_line(&format!("b{long}")));
    }
}

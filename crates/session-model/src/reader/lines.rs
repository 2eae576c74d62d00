//! Cutting a stream of bytes into records.

use std::io::{self, Read};

use memchr::{memchr, memchr2, memmem};
use serde::{Deserialize, Serialize};

use super::Damage;
use crate::json::{Fault, Malformed};

/// Small enough to stay in the processor's cache between being read and being parsed.
pub(super) const CHUNK_BYTES: usize = 128 << 10;
pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Takes the offset of a line, and a record on it.
pub(super) type Accept<'a> = dyn FnMut(u64, &[u8]) -> Result<(), Malformed> + 'a;

/// Everything that the reading of the next byte depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Position {
    pub(super) offset: u64,
    finished_lines: u64,
    /// The line at `offset` is over the limit, and its end has not been seen.
    is_skipping: bool,
    pub(super) damage: Damage,
}

pub(super) fn read(
    input: &mut dyn Read,
    buffer: &mut Vec<u8>,
    line_limit: usize,
    position: &mut Position,
    accept: &mut Accept<'_>,
) -> io::Result<()> {
    // `buffer[..held]` is the start of a line, already searched for its end.
    let mut held = 0;
    let result = loop {
        if buffer.len() < held + CHUNK_BYTES {
            buffer.resize(held + CHUNK_BYTES, 0);
        }
        let filled = match input.read(&mut buffer[held..held + CHUNK_BYTES]) {
            Ok(0) => break Ok(()),
            Ok(count) => held + count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => break Err(error),
        };
        let mut used = position.take_lines(&buffer[..filled], held, line_limit, accept);
        if position.is_skipping || filled - used > line_limit {
            position.skip_long_line();
            used = filled;
        }
        if used > 0 {
            buffer.copy_within(used..filled, 0);
        }
        position.offset += used as u64;
        held = filled - used;
    };
    let rest = position.take_records(position.offset, &buffer[..held], accept);
    position.damage.ends_mid_record = !rest.is_empty();
    position.offset += (held - rest.len()) as u64;
    buffer.truncate(2 * CHUNK_BYTES);
    buffer.shrink_to(4 * CHUNK_BYTES);
    result
}

impl Position {
    pub(super) fn at(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    fn line(&self) -> u64 {
        self.finished_lines + 1
    }

    fn skip_long_line(&mut self) {
        self.is_skipping = true;
        self.damage.too_long.add(self.line());
    }

    /// Reads each piece of `bytes` that a newline or a NUL ends, and returns their total length.
    fn take_lines(
        &mut self,
        bytes: &[u8],
        mut searched: usize,
        line_limit: usize,
        accept: &mut Accept<'_>,
    ) -> usize {
        let mut start = 0;
        while let Some(distance) = memchr2(b'\n', 0, &bytes[searched..]) {
            let end = searched + distance;
            if self.is_skipping || end - start > line_limit {
                self.skip_long_line();
                self.is_skipping = false;
            } else {
                let offset = self.offset + start as u64;
                let torn = self.take_records(offset, &bytes[start..end], accept);
                if !torn.is_empty() {
                    self.damage.malformed.add(self.line());
                    // It is damage already, whether or not this turns out to be a record.
                    let _ = record_glued_as_value(torn).map(|record| accept(offset, record));
                }
            }
            start = end + 1;
            if bytes[end] == 0 {
                self.damage.with_nuls.add(self.line());
                start += bytes[start..].iter().take_while(|&&byte| byte == 0).count();
            } else {
                self.finished_lines += 1;
            }
            searched = start;
        }
        start
    }

    /// Reads the whole records in one piece, and returns the tail in which there is none.
    fn take_records<'a>(
        &mut self,
        offset: u64,
        mut piece: &'a [u8],
        accept: &mut Accept<'_>,
    ) -> &'a [u8] {
        loop {
            piece = piece.trim_ascii_start();
            if let Some(unmarked) = piece.strip_prefix(BYTE_ORDER_MARK) {
                piece = unmarked;
                continue;
            }
            if piece.is_empty() {
                return piece;
            }
            match accept(offset, piece) {
                Ok(()) => return &[],
                Err(Malformed(Fault::Trailing(end))) => {
                    match piece.split_at_checked(end) {
                        Some((record, rest)) if accept(offset, record).is_ok() => piece = rest,
                        _ => return piece,
                    };
                }
                Err(Malformed(Fault::Broken(at))) => {
                    let Some(next) = record_glued_at(piece, at) else { return piece };
                    self.damage.malformed.add(self.line());
                    piece = next;
                }
                Err(Malformed(Fault::Unfinished)) => return piece,
            }
        }
    }
}

/// A client that dies mid-write leaves no newline, so its next record lands on the same line. That
/// breaks the grammar at the new record's `{`, or just after its `{"` if the tear was in a string.
fn record_glued_at(piece: &[u8], broken: usize) -> Option<&[u8]> {
    let starts = [broken.saturating_sub(2), broken].into_iter().filter(|&start| start > 0);
    starts.filter_map(|start| piece.get(start..)).find(|rest| rest.starts_with(b"{\""))
}

/// A tear just where a value is due makes the next record look like that value. It is told from a
/// nested object by opening with the same key as the torn record does.
fn record_glued_as_value(torn: &[u8]) -> Option<&[u8]> {
    let first_key = memchr(b'"', torn.strip_prefix(b"{\"")?)?;
    let (opening, rest) = torn.split_at(first_key + 3);
    memmem::find(rest, opening).map(|start| &rest[start..])
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    use super::*;
    use crate::json;

    /// The records and the position after reading `bytes` as two appends.
    fn read_split(bytes: &[u8], split: usize, line_limit: usize) -> (Vec<String>, Position) {
        let mut records = Vec::new();
        let mut position = Position::default();
        let mut accept = |_, record: &[u8]| {
            json::parse::<IgnoredAny>(record)?;
            records.push(String::from_utf8_lossy(record).into_owned());
            Ok(())
        };
        for end in [split, bytes.len()] {
            let mut input = &bytes[position.offset as usize..end];
            read(&mut input, &mut Vec::new(), line_limit, &mut position, &mut accept).unwrap();
        }
        (records, position)
    }

    #[test]
    fn only_the_line_over_the_limit_is_skipped() {
        let bytes = b"{\"a\":1}\n{\"long\":\"0123456789\"}\n{\"b\":2}\n";
        for split in 0..bytes.len() {
            let (records, position) = read_split(bytes, split, 16);
            assert_eq!(records, [r#"{"a":1}"#, r#"{"b":2}"#]);
            let warning = position.damage.warning("f".as_ref(), false).unwrap();
            assert!(warning.message.starts_with("line 2: skipped, being over the limit"));
        }
    }
}

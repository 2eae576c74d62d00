//! Moving bytes to a kept copy and back, so that a file is there whole or not at all.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use towpath_session_model::{Export, mask_secret_lines};

const LEVEL: i32 = 6;

/// Writes a copy, replacing an earlier one. Returns the size of what it holds.
///
/// Where that one has the first `held` bytes already, only the rest is compressed, as one more frame.
pub(super) fn store(
    mut source: Export,
    copy: &Path,
    is_verbatim: bool,
    held: u64,
) -> io::Result<u64> {
    let mut draft = draft_for(copy)?;
    if held > 0 {
        io::copy(&mut File::open(copy)?, draft.as_file_mut())?;
        source.seek(SeekFrom::Start(held))?;
    }
    let size = if is_verbatim {
        io::copy(&mut source, &mut draft)?
    } else {
        let mut encoder = zstd::Encoder::new(&mut draft, LEVEL)?;
        encoder.include_checksum(true)?;
        let size = io::copy(&mut source, &mut encoder)?;
        encoder.finish()?;
        size
    };
    draft.as_file().sync_all()?;
    draft.persist(copy)?;
    Ok(held + size)
}

/// Writes what a copy holds to a place where there is no file. Its time is now, or the harness
/// would delete it again at once.
pub(super) fn put_back(copy: &Path, place: &Path, is_verbatim: bool) -> io::Result<()> {
    let mut draft = draft_for(place)?;
    io::copy(&mut unpack(File::open(copy)?, !is_verbatim)?, &mut draft)?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(place)?;
    Ok(())
}

/// Writes a copy again in a new place, with its secrets masked.
pub(super) fn store_masked(copy: &Path, place: &Path) -> io::Result<()> {
    let mut lines = BufReader::new(unpack(File::open(copy)?, true)?);
    let mut encoder = zstd::Encoder::new(draft_for(place)?, LEVEL)?;
    let mut line = Vec::new();
    while lines.read_until(b'\n', &mut line)? > 0 {
        for chunk in line.utf8_chunks() {
            encoder.write_all(mask_secret_lines(chunk.valid()).as_bytes())?;
            encoder.write_all(chunk.invalid())?;
        }
        line.clear();
    }
    let draft = encoder.finish()?;
    draft.as_file().sync_all()?;
    draft.persist(place)?;
    Ok(())
}

/// How a file stands to its copy.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comparison {
    /// It begins with all of the copy, which has this many bytes.
    Extends(u64),
    /// It is only the copy's beginning.
    Truncated,
    Differs,
}

pub(super) fn compare(
    original: Export,
    is_compressed: bool,
    copy: &Path,
) -> io::Result<Comparison> {
    let mut now = unpack(original, is_compressed)?;
    let mut kept = BufReader::with_capacity(128 << 10, unpack(File::open(copy)?, true)?);
    let mut chunk = Vec::new();
    let mut same = 0;
    loop {
        let expected = kept.fill_buf()?;
        if expected.is_empty() {
            return Ok(Comparison::Extends(same));
        }
        chunk.clear();
        let length = now.by_ref().take(expected.len() as u64).read_to_end(&mut chunk)?;
        if chunk != expected {
            return Ok(if expected.starts_with(&chunk) {
                Comparison::Truncated
            } else {
                Comparison::Differs
            });
        }
        kept.consume(length);
        same += length as u64;
    }
}

pub(super) fn extends(original: Export, is_compressed: bool, copy: &Path) -> io::Result<bool> {
    Ok(matches!(compare(original, is_compressed, copy)?, Comparison::Extends(_)))
}

fn unpack(input: impl Read + 'static, is_compressed: bool) -> io::Result<Box<dyn Read>> {
    Ok(if is_compressed { Box::new(zstd::Decoder::new(input)?) } else { Box::new(input) })
}

fn draft_for(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    towpath_platform::store::make_private_folder(folder)?;
    tempfile::Builder::new().prefix(".towpath-").tempfile_in(folder)
}

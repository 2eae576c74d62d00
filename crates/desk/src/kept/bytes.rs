//! Moving bytes to the shelf and back, so that a file is there whole or not at all.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use tempfile::NamedTempFile;

use super::manifest::is_compressed;

const LEVEL: i32 = 6;

/// Writes a copy, replacing an earlier one. Returns how many bytes were read.
pub(super) fn store(mut source: File, copy: &Path, is_verbatim: bool) -> io::Result<u64> {
    let mut draft = draft_for(copy)?;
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
    Ok(size)
}

/// Writes what a copy holds to a place where there is no file. Its time is now, or the harness
/// would delete it again at once.
pub(super) fn put_back(copy: &Path, place: &Path, is_verbatim: bool) -> io::Result<()> {
    let mut draft = draft_for(place)?;
    io::copy(&mut open(copy, !is_verbatim)?, &mut draft)?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(place)?;
    Ok(())
}

/// Whether a transcript begins with all that its copy holds.
pub(super) fn extends(transcript: &Path, copy: &Path) -> io::Result<bool> {
    let mut now = open(transcript, is_compressed(transcript))?;
    let (mut kept, mut chunk) = (BufReader::new(open(copy, true)?), Vec::new());
    loop {
        let expected = kept.fill_buf()?;
        chunk.clear();
        let length = now.by_ref().take(expected.len() as u64).read_to_end(&mut chunk)?;
        if expected.is_empty() || chunk != expected {
            return Ok(expected.is_empty());
        }
        kept.consume(length);
    }
}

fn open(path: &Path, decompress: bool) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    Ok(if decompress { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) })
}

fn draft_for(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    towpath_store::make_private_folder(folder)?;
    tempfile::Builder::new().prefix(".towpath-").tempfile_in(folder)
}

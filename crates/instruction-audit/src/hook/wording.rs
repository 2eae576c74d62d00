//! The text that the hook adds, and how to tell from it which files it holds.

use std::io;
use std::path::{Path, PathBuf};

use towpath_prompt_state::{Disk, Entry, Fate, FileSystem, InstructionFile};

/// Past 10,000 characters, Claude Code gives the model only a preview, and Codex cuts the middle out.
const MAX_BYTES: usize = 9_800;
const PREAMBLE: &str = "Project instructions. Each file governs its own folder and all below it, and \
    replaces any earlier copy of itself. Where two disagree, the one nearer to the file that you are \
    working on wins.";
const HEADING: &str = "Contents of ";
const CUT: &str = "\n\n[Cut here. Read the file for the rest before you work under it.]";

/// The disk, with each file read only as far as one reply could hold, so that no more of it is charged to the budget.
pub(super) struct Starts;

impl FileSystem for Starts {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        Disk.entry(path)
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.real_path(path)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        Disk.read(path, limit.min(MAX_BYTES as u64))
    }
}

/// The text for as many of the files as fit, which is at least the first, and those files.
pub(super) fn supply<'f>(files: &[&'f InstructionFile]) -> (String, Vec<&'f InstructionFile>) {
    let mut text = PREAMBLE.to_owned();
    let mut given = Vec::new();
    for &file in files {
        let name = file.path.to_string_lossy().replace(char::is_control, "\u{FFFD}");
        let body = file.text.trim_end();
        let heading = format!(
            "\n\n{}{name}:\n\n",
            if body.is_empty() { "No room is left for " } else { HEADING }
        );
        let room = MAX_BYTES.saturating_sub(text.len() + heading.len() + CUT.len());
        let fits = body.len() < room;
        if fits || given.is_empty() {
            let mark = if fits && file.fate == Fate::Whole { "" } else { CUT };
            text.extend([&heading, &body[..body.floor_char_boundary(room)], mark]);
            given.push(file);
        }
    }
    (if given.is_empty() { String::new() } else { text }, given)
}

/// The files in text that [`supply`] made. Any other text has none.
pub(crate) fn supplied_in(text: &str) -> impl Iterator<Item = PathBuf> {
    let lines = text.strip_prefix(PREAMBLE).unwrap_or_default().lines();
    lines.filter_map(|line| Some(line.strip_prefix(HEADING)?.strip_suffix(':')?.into()))
}

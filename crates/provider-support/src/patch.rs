//! The files that an `apply_patch` envelope names, and what it does to each.

use std::path::{Path, PathBuf};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const FILE_HEADERS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];
const MOVE_HEADER: &str = "*** Move to: ";

/// Whether a tool or a program of this name takes such a patch.
pub fn is_tool(name: &[u8]) -> bool {
    matches!(name, b"apply_patch" | b"applypatch")
}

/// The part of a patch that is about one file.
pub struct Section<'p> {
    path: PathBuf,
    moved_to: Option<PathBuf>,
    /// Its lines, each with its sign.
    pub diff: &'p str,
}

impl Section<'_> {
    /// Its path, and then the one that it is moved to.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        [&self.path].into_iter().chain(&self.moved_to).filter_map(|path| path.to_str())
    }
}

/// The sections of a patch. There are none if it is not a whole patch.
pub fn sections(patch: &str) -> Vec<Section<'_>> {
    sections_in(Path::new(""), patch)
}

fn sections_in<'p>(folder: &Path, patch: &'p str) -> Vec<Section<'p>> {
    let body = patch.split_once(BEGIN).and_then(|(_, body)| body.rsplit_once(END));
    let body = body.map_or("", |(body, _)| body);
    let mut sections: Vec<Section<'p>> = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for line in body.split_inclusive('\n') {
        end += line.len();
        if let Some(path) = FILE_HEADERS.iter().find_map(|header| line.strip_prefix(header)) {
            sections.push(Section { path: folder.join(path.trim()), moved_to: None, diff: "" });
            start = end;
        } else if let Some(section) = sections.last_mut() {
            if let Some(path) = line.strip_prefix(MOVE_HEADER) {
                section.moved_to = Some(folder.join(path.trim()));
            }
            section.diff = &body[start..end];
        }
    }
    sections
}

/// Those of `[cd DIR &&] apply_patch <<EOF`, which Codex applies itself instead of running.
pub fn heredoc_sections(script: &str) -> Option<Vec<Section<'_>>> {
    let (first_line, patch) = script.trim_start().split_once('\n')?;
    let (command, _) = first_line.split_once("<<")?;
    let (folder, program) = match command.split_once("&&") {
        Some((cd, program)) => (cd.strip_prefix("cd ")?.trim().trim_matches(['\'', '"']), program),
        None => ("", command),
    };
    (is_tool(program.trim().as_bytes()) && !folder.contains(['$', '`', '~', '\\']))
        .then(|| sections_in(Path::new(folder), patch))
}

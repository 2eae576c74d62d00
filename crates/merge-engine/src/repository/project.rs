//! The main checkout's folder, and Towpath's own folders in it.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::Layout;
use crate::{Error, Repository};

impl Repository {
    /// The main checkout, or the git folder of a bare repository.
    pub(crate) fn project_folder(&self, layout: &Layout) -> PathBuf {
        let main =
            layout.worktrees.iter().find(|worktree| worktree.is_main && !worktree.is_missing);
        main.map_or(&self.common, |main| &main.path).clone()
    }

    /// Has git ignore a folder of the project, without changing any tracked file.
    pub(crate) fn exclude(&self, folder: &Path) -> Result<(), Error> {
        let literal = |character| {
            if "\\*?[".contains(character) { vec!['\\', character] } else { vec![character] }
        };
        let pattern =
            format!("/{}/", String::from_iter(folder.to_string_lossy().chars().flat_map(literal)));
        let file = self.common.join("info/exclude");
        let known = fs::read(&file).unwrap_or_default();
        if String::from_utf8_lossy(&known).lines().any(|line| line == pattern) {
            return Ok(());
        }
        let gap = if known.last().is_none_or(|&last| last == b'\n') { "" } else { "\n" };
        fs::create_dir_all(self.common.join("info"))
            .and_then(|()| OpenOptions::new().append(true).create(true).open(&file))
            .and_then(|mut list| list.write_all(format!("{gap}{pattern}\n").as_bytes()))
            .map_err(Error::at(&file))
    }
}

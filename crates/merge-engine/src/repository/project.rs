//! The main checkout's folder, and Towpath's own folder beside it.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use xxhash_rust::xxh3::xxh3_64;

use super::Layout;
use super::worktrees::real_path;
use crate::{MergeError, Repository};

impl Repository {
    /// The main checkout, or the git folder of a bare repository.
    pub(crate) fn project_folder(&self, layout: &Layout) -> PathBuf {
        layout.main_checkout().map_or(&self.common, |main| &main.path).clone()
    }

    pub(crate) fn worktrees_folder(&self, layout: &Layout) -> PathBuf {
        self.side_folder(layout).join("worktrees")
    }

    /// `PROJECT.towpath`, where worktrees and trials go. In the project, `git clean` would delete them,
    /// and their tools would find its files by searching upwards.
    pub(crate) fn side_folder(&self, layout: &Layout) -> PathBuf {
        let mut project = self.project_folder(layout);
        if project == self.common && [".git", ".bare"].iter().any(|name| project.ends_with(name)) {
            project.pop();
        }
        let mut name = OsString::from(project.file_name().unwrap_or_default());
        name.push(".towpath");
        let beside = project.with_file_name(&name);
        match &self.spare_folder {
            Some(spare) if !is_good_place(&beside, spare) => {
                name.push(format!(
                    "-{:08x}",
                    xxh3_64(self.common.as_os_str().as_encoded_bytes()) >> 32
                ));
                real_path(&spare.join(name))
            }
            _ => real_path(&beside),
        }
    }

    /// A file of the project: as the main checkout has it, else as the default branch does. What a
    /// session's worktree has is its agent's, and does not count.
    pub fn project_file(&self, path: &str) -> Result<Option<Vec<u8>>, MergeError> {
        let layout = self.layout()?;
        let file = self.project_folder(&layout).join(path);
        if layout.main_checkout().is_some() && file.is_file() {
            return fs::read(&file).map(Some).map_err(MergeError::at(&file));
        }
        let Ok(default) = layout.default_branch() else { return Ok(None) };
        let entries = self.offline().entries_at(&layout.base_tip(&default).id, &[path.into()])?;
        entries.values().find(|entry| entry.is_file()).map(|entry| self.blob(&entry.id)).transpose()
    }

    /// Has git ignore a folder of the project, without changing any tracked file.
    pub(crate) fn exclude(&self, folder: &Path) -> Result<(), MergeError> {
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
            .map_err(MergeError::at(&file))
    }
}

/// Whether a folder is the user's or can be made, and is in no checkout that the `spare` one is out of.
fn is_good_place(folder: &Path, spare: &Path) -> bool {
    let is_usable = match (folder.metadata(), folder.parent()) {
        (Ok(made), _) => made.is_dir() && made.uid() == rustix::process::geteuid().as_raw(),
        (Err(_), parent) => parent.is_some_and(|parent| access(parent, Access::WRITE_OK).is_ok()),
    };
    is_usable
        && !folder.ancestors().any(|above| above.join(".git").exists() && !spare.starts_with(above))
}

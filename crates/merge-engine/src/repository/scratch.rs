//! The object store of merges that are only tried.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use towpath_platform::parallel;

/// A temporary folder of git objects.
#[derive(Debug)]
pub(super) struct Scratch(pub(super) TempDir);

impl Scratch {
    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    /// A survey leaves hundreds of folders, and deleting them in turn would take a tenth of its time.
    fn drop(&mut self) {
        let folders = fs::read_dir(self.path()).into_iter().flatten().flatten();
        parallel::map_in_batches(folders, 16, |folder| drop(fs::remove_dir_all(folder.path())));
    }
}

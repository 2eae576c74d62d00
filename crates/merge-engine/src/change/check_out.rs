//! Making a worktree so that, wherever that is cut off, it is whole or is known not to be.

use std::fs;
use std::path::{Path, PathBuf};

use super::Turn;
use crate::repository::{BEING_MADE, Layout, is_half_made};
use crate::{BranchName, MergeError, ObjectId, Progress};

impl Turn<'_> {
    /// Checks a branch out in a folder that is [free](is_free), with the changes from its tip to a
    /// commit of `leftovers` as uncommitted work.
    pub(super) fn check_out(
        &self,
        layout: &Layout,
        branch: &BranchName,
        folder: &Path,
        leftovers: Option<(&ObjectId, &ObjectId)>,
    ) -> Result<(), MergeError> {
        let repository = self.repository;
        if let Ok(inside) = folder.strip_prefix(repository.project_folder(layout)) {
            repository.exclude(inside)?;
        }
        self.surroundings.report(Progress::MakingWorktree(branch, folder));
        // This takes the place of git's record of a worktree that was in the same folder, and is gone.
        let force =
            layout.checkouts(branch).any(|worktree| worktree.is_missing).then_some("--force");
        let add = repository.git(&["worktree", "add", "--quiet", "--lock", "--reason", BEING_MADE]);
        let added =
            self.writing(add.args(force).arg("--").arg(folder).arg(branch.as_str()))?.answer()?;
        // Git takes back a checkout that fails, and keeps one whose `post-checkout` hook does.
        let is_written = |git_folder: &PathBuf| {
            folder.join(".git").exists() && git_folder.join("index").exists()
        };
        let Some(git_folder) = repository.git_folder_of(folder).filter(is_written) else {
            return Err(added.refusal());
        };
        if added.code() != Some(0) {
            let failure = format!("the post-checkout hook failed: {}", added.message());
            self.surroundings.report(Progress::GitSaid(&failure));
        }
        if let Some((tip, leftovers)) = leftovers {
            self.switch_tree(folder, tip, leftovers)?;
            self.writing(repository.git_in(folder, &["reset", "--quiet"]))?.done()?;
        }
        fs::remove_file(git_folder.join("locked")).map_err(MergeError::at(&git_folder))
    }

    pub(super) fn is_whole_worktree(&self, folder: &Path) -> bool {
        folder.join(".git").exists()
            && self
                .repository
                .git_folder_of(folder)
                .is_some_and(|git_folder| !is_half_made(&git_folder))
    }

    /// Clears away what an unfinished [`check_out`](Self::check_out) left. Someone may have written
    /// there since, so the files are set aside.
    pub(super) fn clear_half_made(
        &self,
        branch: &BranchName,
        folder: &Path,
    ) -> Result<(), MergeError> {
        if is_free(folder) {
            let _ = fs::remove_dir(folder);
        } else {
            let files = self.set_aside(&self.reserve_aside(branch, folder, None)?, folder)?;
            self.surroundings.report(Progress::MovedAside(&files));
        }
        self.repository.forget_worktree(folder)
    }
}

/// Whether there is nothing at a path, or only an empty folder.
pub(super) fn is_free(folder: &Path) -> bool {
    folder
        .read_dir()
        .map_or(folder.symlink_metadata().is_err(), |mut entries| entries.next().is_none())
}

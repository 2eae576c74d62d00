//! Turning a worktree's uncommitted work into commits.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Commit, Dirt, Signature, Worktree, temporary_folder};
use crate::git::Runner;
use crate::{Error, ObjectId, RepoPath, Repository};

/// A copy of a worktree's index, which can be changed without the user seeing it.
pub(crate) struct IndexCopy<'r> {
    repository: &'r Repository,
    checkout: &'r Path,
    file: PathBuf,
    _folder: TempDir,
}

impl<'r> IndexCopy<'r> {
    pub(crate) fn of(repository: &'r Repository, worktree: &'r Worktree) -> Result<Self, Error> {
        let (folder, index) = (temporary_folder()?, worktree.git_folder.join("index"));
        let file = folder.path().join("index");
        // Git trusts an entry only if it is older than the index, so the copy must not be newer.
        let copy = || {
            let written = index.metadata()?.modified()?;
            fs::copy(&index, &file)?;
            File::open(&file)?.set_modified(written)
        };
        if index.exists() {
            copy().map_err(Error::at(&index))?;
        }
        Ok(Self { repository, checkout: &worktree.path, file, _folder: folder })
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Runner<'r> {
        // A split index would put half of the copy in the git folder.
        let runner = self
            .repository
            .git_in(self.checkout, arguments)
            .config("core.splitIndex=false")
            .without_hooks();
        runner.variable("GIT_INDEX_FILE", &self.file)
    }
}

impl Repository {
    /// A throwaway commit on `tip` of all that is uncommitted and not ignored. Neither the index nor
    /// any ref is touched.
    pub(crate) fn snapshot(
        &self,
        worktree: &Worktree,
        tip: &ObjectId,
        dirt: &Dirt,
    ) -> Result<Commit, Error> {
        self.snapshot_of(&IndexCopy::of(self, worktree)?, tip, dirt)
    }

    /// The same, with the edits that git was told not to see.
    pub(crate) fn full_snapshot(
        &self,
        worktree: &Worktree,
        tip: &ObjectId,
    ) -> Result<Commit, Error> {
        let (index, hidden) = (IndexCopy::of(self, worktree)?, self.hidden_edits(&worktree.path)?);
        for unmark in ["--no-assume-unchanged", "--no-skip-worktree"] {
            index
                .git(&["update-index", unmark, "-z", "--stdin"])
                .feed(RepoPath::terminated(hidden.iter().map(|edit| &edit.path)))
                .done()?;
        }
        self.snapshot_of(&index, tip, &self.dirt(&worktree.path)?)
    }

    fn snapshot_of(
        &self,
        index: &IndexCopy<'_>,
        tip: &ObjectId,
        dirt: &Dirt,
    ) -> Result<Commit, Error> {
        self.commit_all(
            |arguments| Ok(index.git(arguments)),
            |_, _| Ok(()),
            tip,
            dirt,
            Signature::TOOL,
        )
    }

    /// Stages everything through `git`, commits it, and tells `advance` of each commit and its parent.
    /// A version that is only in the index gets a commit of its own first, or it would be lost.
    pub(crate) fn commit_all<'r>(
        &self,
        git: impl Fn(&[&str]) -> Result<Runner<'r>, Error>,
        advance: impl Fn(&ObjectId, &ObjectId) -> Result<(), Error>,
        tip: &ObjectId,
        dirt: &Dirt,
        signature: Signature,
    ) -> Result<Commit, Error> {
        let commit = |parent: &ObjectId, message| {
            let commit =
                self.commit_tree(&git(&["write-tree"])?.id()?, &[parent], message, signature)?;
            advance(parent, &commit.id).map(|()| commit)
        };
        let pathspec = |magic: &str, path: &RepoPath| {
            OsString::from_iter([magic.as_ref(), path.as_path().as_os_str()])
        };
        let mut parent = tip.clone();
        if dirt.has_version_only_staged {
            if !dirt.unmerged.is_empty() {
                git(&["add", "--all", "--sparse", "--"])?
                    .args(dirt.unmerged.iter().map(|path| pathspec(":(literal)", path)))
                    .done()?;
            }
            parent = commit(&parent, "Commit staged work")?.id;
        }
        git(&["add", "--all", "--sparse", "--", "."])?
            .args(dirt.nested.iter().map(|path| pathspec(":(exclude,literal)", path)))
            .done()?;
        commit(&parent, "Commit remaining work")
    }
}

//! A worktree's uncommitted work, and staging it without touching the user's index.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{
    Change, Commit, DIFF_INDEX, Dirt, Signature, Worktree, has_file, index_info, temporary_folder,
};
use crate::git::Runner;
use crate::{Edit, HeldBack, MergeError, ObjectId, RepoPath, Repository};

/// What is uncommitted in a worktree, after the gate has looked at it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Leftovers {
    pub(crate) dirt: Dirt,
    pub(crate) held_back: Vec<HeldBack>,
    held_paths: BTreeSet<RepoPath>,
}

impl Leftovers {
    pub(crate) fn new(dirt: Dirt, held_back: Vec<HeldBack>) -> Self {
        Self {
            held_paths: held_back.iter().map(|held| held.path.clone()).collect(),
            dirt,
            held_back,
        }
    }

    fn is_held(&self, path: &RepoPath) -> bool {
        path.as_path().ancestors().any(|place| self.held_paths.contains(place))
    }

    /// What a commit takes in.
    pub(crate) fn edits(&self) -> Vec<Edit> {
        self.dirt.leftovers().into_iter().filter(|edit| !self.is_held(&edit.path)).collect()
    }

    /// Such a version needs a commit of its own, or it would be lost.
    pub(crate) fn has_version_only_staged(&self) -> bool {
        self.dirt.only_staged.iter().any(|path| !self.is_held(path))
    }
}

/// A copy of a worktree's index, which can be changed without the user seeing it.
pub(crate) struct IndexCopy<'r> {
    repository: &'r Repository,
    checkout: &'r Path,
    file: PathBuf,
    _folder: TempDir,
}

impl<'r> IndexCopy<'r> {
    pub(crate) fn of(
        repository: &'r Repository,
        worktree: &'r Worktree,
    ) -> Result<Self, MergeError> {
        let folder = temporary_folder()?;
        let index = worktree.git_folder.join("index");
        let file = folder.path().join("index");
        // Git trusts an entry only if it is older than the index, so the copy must not be newer.
        let copy = || {
            let written = index.metadata()?.modified()?;
            fs::copy(&index, &file)?;
            File::open(&file)?.set_modified(written)
        };
        if index.exists() {
            copy().map_err(MergeError::at(&index))?;
        }
        Ok(Self { repository, checkout: &worktree.path, file, _folder: folder })
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Runner<'r> {
        self.git_with_hooks(arguments).without_hooks()
    }

    pub(crate) fn git_with_hooks(&self, arguments: &[&str]) -> Runner<'r> {
        // A split index would put half of the copy in the git folder.
        let runner =
            self.repository.git_in(self.checkout, arguments).config("core.splitIndex=false");
        runner.variable("GIT_INDEX_FILE", &self.file)
    }

    pub(crate) fn tree(&self) -> Result<ObjectId, MergeError> {
        self.git(&["write-tree"]).id()
    }

    /// Has the entries that are held back be as `tip` has them.
    pub(crate) fn unstage_held(
        &self,
        leftovers: &Leftovers,
        tip: &ObjectId,
    ) -> Result<(), MergeError> {
        if leftovers.held_back.is_empty() {
            return Ok(());
        }
        let mut staged = Change::all(&self.git(&DIFF_INDEX).arg(tip).arg("--").bytes()?);
        staged.retain(|change| leftovers.is_held(&change.path));
        self.take_back(&staged)
    }

    pub(crate) fn take_back(&self, staged: &[Change]) -> Result<(), MergeError> {
        let entries = index_info(staged.iter().map(Change::reversed));
        self.git(&["update-index", "-z", "--index-info"]).feed(entries).done()
    }

    /// Only the paths that the gate has seen are staged, and none that have come since.
    pub(crate) fn stage_rest(&self, leftovers: &Leftovers) -> Result<(), MergeError> {
        self.stage(leftovers.dirt.unstaged.iter().filter(|path| !leftovers.is_held(path)))
    }

    fn stage<'p>(&self, paths: impl IntoIterator<Item = &'p RepoPath>) -> Result<(), MergeError> {
        let (present, gone): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| has_file(self.checkout, path));
        for (mode, paths) in [("--force-remove", gone), ("--add", present)] {
            if !paths.is_empty() {
                let update = self.git(&["update-index", mode, "--replace", "-z", "--stdin"]);
                update.feed(RepoPath::terminated(paths)).done()?;
            }
        }
        Ok(())
    }
}

impl Repository {
    /// A throwaway commit on `tip` of the leftovers that are not held back. Neither the index nor
    /// any ref is touched.
    pub(crate) fn snapshot(
        &self,
        worktree: &Worktree,
        tip: &ObjectId,
        leftovers: &Leftovers,
    ) -> Result<Commit, MergeError> {
        self.snapshot_of(&IndexCopy::of(self, worktree)?, tip, leftovers)
    }

    /// The same, with the edits that git was told not to see.
    pub(crate) fn full_snapshot(
        &self,
        worktree: &Worktree,
        tip: &ObjectId,
        leftovers: &Leftovers,
    ) -> Result<Commit, MergeError> {
        let index = IndexCopy::of(self, worktree)?;
        let hidden =
            Vec::from_iter(self.hidden_edits(&worktree.path)?.into_iter().map(|edit| edit.path));
        for unmark in ["--no-assume-unchanged", "--no-skip-worktree"] {
            index
                .git(&["update-index", unmark, "-z", "--stdin"])
                .feed(RepoPath::terminated(&hidden))
                .done()?;
        }
        let mut leftovers = leftovers.clone();
        leftovers.dirt.unstaged.extend(hidden);
        self.snapshot_of(&index, tip, &leftovers)
    }

    fn snapshot_of(
        &self,
        index: &IndexCopy<'_>,
        tip: &ObjectId,
        leftovers: &Leftovers,
    ) -> Result<Commit, MergeError> {
        let commit = |parent: &ObjectId, message| {
            self.commit_tree(&index.tree()?, &[parent], message, Signature::TOOL)
        };
        let mut parent = tip.clone();
        index.stage(&leftovers.dirt.unmerged)?;
        index.unstage_held(leftovers, tip)?;
        if leftovers.has_version_only_staged() {
            parent = commit(&parent, "Staged work, as Towpath found it")?.id;
        }
        index.stage_rest(leftovers)?;
        commit(&parent, "Uncommitted work, as Towpath found it")
    }
}

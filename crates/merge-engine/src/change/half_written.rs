//! A checkout that git stopped writing half way.
//!
//! A fast-forward is not atomic, and leaves nothing to abort. What git wrote is told from what the
//! user has written since by its contents, and only the former is ever touched.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::journal::Move;
use super::{Turn, trace};
use crate::git::Runner;
use crate::repository::{
    Change, DIFF_INDEX, Entry, IndexCopy, Worktree, has_file, index_info, with_unlisted,
};
use crate::{Blocker, MergeError, ObjectId, RepoPath};

pub(super) struct HalfWritten<'t> {
    turn: &'t Turn<'t>,
    step: &'t Move,
    worktree: Worktree,
    /// The paths that are as the move would leave them.
    written: Vec<Change>,
    /// The files that git had removed, and not yet written again.
    missing: Vec<RepoPath>,
}

impl<'t> Turn<'t> {
    /// None if nothing was written, or if the user has since taken the checkout somewhere else.
    pub(super) fn half_written(
        &'t self,
        step: &'t Move,
    ) -> Result<Option<HalfWritten<'t>>, MergeError> {
        let repository = self.repository;
        let layout = self.clear_locks_of(&step.branch)?;
        let worktree = layout
            .checkout(&step.branch)
            .filter(|worktree| step.checkout.as_ref() == Some(&worktree.path));
        let is_unmoved =
            layout.find(&step.branch).is_ok_and(|branch| layout.tip(&branch).id == step.from);
        let Some(worktree) = worktree.filter(|worktree| is_unmoved && worktree.operation.is_none())
        else {
            return Ok(None);
        };

        let mut half = HalfWritten {
            turn: self,
            step,
            worktree: worktree.clone(),
            written: Vec::new(),
            missing: Vec::new(),
        };
        let staged = staged_against(repository.git_in(&worktree.path, &DIFF_INDEX), &step.from)?;
        let mut on_disk = Vec::new();
        for change in repository.diff(&step.from, &step.to)? {
            let is_file = has_file(&worktree.path, &change.path);
            match (staged.get(&change.path), is_file, &change.new) {
                (Some(entry), ..) if *entry == change.new => half.written.push(change),
                (Some(_), ..) => {}
                _ if change.old.iter().chain(&change.new).any(Entry::is_submodule) => {}
                (None, false, None) => half.written.push(change),
                (None, false, Some(_)) => half.missing.extend(change.old.map(|_| change.path)),
                (None, true, Some(_)) => on_disk.push(change),
                (None, true, None) => {}
            }
        }
        half.sort_by_contents(on_disk)?;
        Ok((!half.written.is_empty() || !half.missing.is_empty()).then_some(half))
    }
}

impl HalfWritten<'_> {
    fn checkout(&self) -> &Path {
        &self.worktree.path
    }

    fn sort_by_contents(&mut self, on_disk: Vec<Change>) -> Result<(), MergeError> {
        let repository = self.turn.repository;
        let Move { from, to, .. } = self.step;
        let index = IndexCopy::of(repository, &self.worktree)?;
        let paths = RepoPath::terminated(on_disk.iter().map(|change| &change.path));
        index.git(&["update-index", "--add", "--replace", "-z", "--stdin"]).feed(paths).done()?;
        let unlike_new = staged_against(index.git(&DIFF_INDEX), to)?;
        let unlike_old = staged_against(index.git(&DIFF_INDEX), from)?;
        let (others, written): (Vec<_>, Vec<_>) =
            on_disk.into_iter().partition(|change| unlike_new.contains_key(&change.path));
        self.written.extend(written);

        if self.written.is_empty() && !trace::was_killed(repository) {
            return Ok(());
        }
        for change in others.into_iter().filter(|change| unlike_old.contains_key(&change.path)) {
            let file = self.checkout().join(change.path.as_path());
            if !file.is_symlink() && self.is_cut_short(&change, &file) {
                fs::remove_file(&file).map_err(MergeError::at(&file))?;
                self.missing.extend(change.old.map(|_| change.path));
            }
        }
        Ok(())
    }

    /// Whether a file holds nothing but the start of what git was writing to it.
    fn is_cut_short(&self, change: &Change, file: &Path) -> bool {
        let mut name = OsString::from(format!("{}:", self.step.to));
        name.push(change.path.as_path());
        let whole = || {
            self.turn
                .repository
                .git_in(self.checkout(), &["cat-file", "--filters"])
                .arg(&name)
                .bytes()
        };
        fs::read(file).is_ok_and(|start| {
            start.is_empty()
                || whole().is_ok_and(|whole| start.len() < whole.len() && whole.starts_with(&start))
        })
    }

    /// Has the index agree with what was written, after which git can go on in either direction.
    pub(super) fn stage(&self) -> Result<(), MergeError> {
        self.turn.set_index(self.checkout(), self.written.clone())
    }

    pub(super) fn roll_back(&self) -> Result<(), MergeError> {
        let back: Vec<Change> = self.written.iter().map(Change::reversed).collect();
        let in_the_way = with_unlisted(self.checkout(), &back, Vec::new());
        MergeError::unless_clear(Vec::from_iter(Blocker::if_overwritten(
            &self.step.branch,
            &Change::paths(&back),
            &in_the_way,
        )))?;
        self.stage()?;
        self.turn.switch_tree(self.checkout(), &self.step.to, &self.step.from)?;
        let missing = self
            .missing
            .iter()
            .filter(|path| self.checkout().join(path.as_path()).symlink_metadata().is_err());
        let restore = self
            .turn
            .repository
            .git_in(self.checkout(), &["checkout-index", "--index", "-z", "--stdin"]);
        self.turn.writing(restore)?.feed(RepoPath::terminated(missing)).done()
    }
}

impl Turn<'_> {
    /// Gives the path of each change its new entry in the index. No file is touched.
    pub(super) fn set_index(
        &self,
        checkout: &Path,
        changes: Vec<Change>,
    ) -> Result<(), MergeError> {
        let update = self.repository.git_in(checkout, &["update-index", "-z", "--index-info"]);
        self.writing(update)?.feed(index_info(changes)).done()
    }
}

/// The entries of an index that differ from a tree's.
fn staged_against(
    diff_index: Runner<'_>,
    tree: &ObjectId,
) -> Result<BTreeMap<RepoPath, Option<Entry>>, MergeError> {
    let changes = Change::all(&diff_index.arg(tree).arg("--").bytes()?);
    Ok(changes.into_iter().map(|change| (change.path, change.new)).collect())
}

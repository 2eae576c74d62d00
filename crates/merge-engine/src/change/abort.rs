//! Giving up the merge that a sync left open.

use std::fs;

use super::journal::{Journal, Pending};
use super::{SyncOutcome, Synced, Turn};
use crate::repository::{Change, DIFF_INDEX, Leftovers, with_unlisted};
use crate::{
    Blocker, BranchName, EditKind, GateOptions, MergeError, Progress, Repository, Request,
    Surroundings,
};

impl Repository {
    /// Waits like [`sync`](Self::sync), and closes the merge that it left open. Work on other files
    /// stays where it is, and work on the merge itself is saved under a ref.
    pub fn abort_sync(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Synced, MergeError> {
        self.when_idle(request, surroundings, |turn| turn.abort(&request.branch))
    }
}

impl Turn<'_> {
    fn abort(&self, branch: &BranchName) -> Result<Synced, MergeError> {
        let repository = self.repository;
        let layout = self.layout()?;
        let branch = layout.find(branch)?;
        let open = layout.checkout(&branch).zip(self.journal()?.open_syncs.remove(&branch)).filter(
            |(worktree, open)| {
                fs::read_to_string(worktree.git_folder.join("MERGE_HEAD"))
                    .is_ok_and(|head| head.trim() == open.merging.as_str())
            },
        );
        let Some((worktree, open)) = open else { return Err(MergeError::NoSync { branch }) };
        let checkout = &worktree.path;
        let tip = &layout.tip(&branch).id;

        let leftovers = repository.leftovers(&layout, worktree, None, &GateOptions::default())?;
        let dirt = &leftovers.dirt;
        let back = repository.diff(&open.tree, tip)?;
        let untracked = dirt.edits.iter().filter(|edit| edit.kind == EditKind::Untracked);
        let mut ignored = with_unlisted(checkout, &back, untracked.cloned().collect());
        ignored.retain(|edit| edit.kind == EditKind::Ignored);
        let merged = Change::paths(&back);
        MergeError::unless_clear(Vec::from_iter(Blocker::if_overwritten(
            &branch, &merged, &ignored,
        )))?;

        // The abort deletes the merge's own files, so none of those is left out of what is saved.
        let mut held_back = leftovers.held_back.clone();
        held_back.retain(|held| {
            !merged.iter().any(|path| path.as_path().starts_with(held.path.as_path()))
        });
        let as_it_is =
            repository.snapshot(worktree, tip, &Leftovers::new(dirt.clone(), held_back))?;
        let has_work = as_it_is.tree != open.tree || !dirt.only_staged.is_empty();
        let saved_as = has_work.then(|| self.save(&as_it_is.id)).transpose()?;
        saved_as.iter().for_each(|name| self.surroundings.report(Progress::Saved(name)));

        // An abort deletes whatever is staged, so what is no part of the merge is unstaged meanwhile.
        let mut unrelated =
            Change::all(&repository.git_in(checkout, &DIFF_INDEX).arg(tip).arg("--").bytes()?);
        unrelated.retain(|change| {
            !merged.contains(&change.path) && !dirt.unmerged.contains(&change.path)
        });
        self.begin(Pending::Abort { branch: branch.clone() })?;
        self.set_index(checkout, unrelated.iter().map(Change::reversed).collect())?;
        let abort = || self.writing(repository.git_in(checkout, &["merge", "--abort"]))?.done();
        let aborted = self.refresh_index(checkout).and_then(|()| abort());
        self.set_index(checkout, unrelated)?;
        self.note(Journal::conclude)?;
        aborted?;
        self.note(|journal| drop(journal.open_syncs.remove(&branch)))?;
        Ok(Synced {
            saved_as,
            ..Synced::new(branch, open.base, Some(checkout.clone()), SyncOutcome::Aborted)
        })
    }
}

//! Giving up the merge that a sync left open.

use std::fs;

use super::half_written::DIFF_INDEX;
use super::{SyncOutcome, Synced, Turn};
use crate::repository::{Change, with_unlisted};
use crate::{Blocker, BranchName, EditKind, Error, Progress, Repository, Request, Surroundings};

impl Repository {
    /// Waits like [`sync`](Self::sync), and closes the merge that it left open. Work on other files
    /// stays where it is, and work on the merge itself is saved under a ref.
    pub fn abort_sync(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Synced, Error> {
        self.when_idle(request, surroundings, |turn| turn.abort(&request.branch))
    }
}

impl Turn<'_> {
    fn abort(&self, branch: &BranchName) -> Result<Synced, Error> {
        let (repository, layout) = (self.repository, self.repository.layout()?);
        let branch = layout.find(branch)?;
        let open = layout.checkout(&branch).zip(self.journal()?.open_syncs.remove(&branch)).filter(
            |(worktree, open)| {
                fs::read_to_string(worktree.git_folder.join("MERGE_HEAD"))
                    .is_ok_and(|head| head.trim() == open.merging.as_str())
            },
        );
        let Some((worktree, open)) = open else { return Err(Error::NoSync { branch }) };
        let (checkout, tip) = (&worktree.path, &layout.tip(&branch).id);

        let dirt = repository.dirt(checkout)?;
        let back = repository.diff(&open.tree, tip)?;
        let untracked = dirt.edits.iter().filter(|edit| edit.kind == EditKind::Untracked);
        let mut ignored = with_unlisted(checkout, &back, untracked.cloned().collect());
        ignored.retain(|edit| edit.kind == EditKind::Ignored);
        let merged = Change::paths(&back);
        Error::unless_clear(Vec::from_iter(Blocker::if_overwritten(&branch, &merged, &ignored)))?;

        let as_it_is = repository.snapshot(worktree, tip, &dirt)?;
        let has_work = as_it_is.tree != open.tree || dirt.has_version_only_staged;
        let saved_as = has_work.then(|| repository.save(&as_it_is.id)).transpose()?;
        saved_as.iter().for_each(|name| self.surroundings.report(Progress::Saved(name)));

        // An abort deletes whatever is staged, so what is no part of the merge is unstaged meanwhile.
        let mut unrelated =
            Change::all(&repository.git_in(checkout, &DIFF_INDEX).arg(tip).arg("--").bytes()?);
        unrelated.retain(|change| {
            !merged.contains(&change.path) && !dirt.unmerged.contains(&change.path)
        });
        self.set_index(checkout, unrelated.iter().map(|change| (change, &change.old)))?;
        let git = |arguments: &[&str]| self.writing(repository.git_in(checkout, arguments));
        let aborted = git(&["update-index", "-q", "--unmerged", "--refresh"])?
            .maybe()
            .and_then(|_| git(&["merge", "--abort"])?.done());
        self.set_index(checkout, unrelated.iter().map(|change| (change, &change.new)))?;
        aborted?;
        self.note(|journal| drop(journal.open_syncs.remove(&branch)))?;
        Ok(Synced {
            saved_as,
            ..Synced::new(branch, open.base, Some(checkout.clone()), SyncOutcome::Aborted)
        })
    }
}

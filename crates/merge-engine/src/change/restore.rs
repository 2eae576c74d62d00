//! Bringing a deleted branch and its worktree back.

use super::Turn;
use super::check_out::is_free;
use super::journal::{Deletion, Journal, Pending};
use crate::{Deleted, MergeError, Progress};

impl Turn<'_> {
    pub(super) fn bring_back(&self, deletion: &Deletion) -> Result<Deleted, MergeError> {
        if let Some(taken) = self.in_the_way_of(deletion)? {
            return Err(MergeError::Taken { branch: deletion.branch.clone(), taken });
        }
        self.begin(Pending::Restoration(deletion.clone()))?;
        let restored = self.restore(deletion);
        self.note(if restored.is_ok() { Journal::conclude } else { Journal::abandon })
            .and(restored)?;
        if let Some(id) = self.whole_aside(deletion) {
            self.drop_aside(id)?;
        } else if deletion.worktree.is_some() {
            self.surroundings.report(Progress::NoLongerAside(&deletion.branch));
        }
        let restored = self.repository.deleted(deletion);
        self.surroundings.report(Progress::BroughtBack(&restored));
        Ok(restored)
    }

    /// Whether it has been finished.
    pub(super) fn settle_restoration(&self, deletion: &Deletion) -> Result<bool, MergeError> {
        self.clear_locks_of(&deletion.branch)?;
        let is_made_anew = self.whole_aside(deletion).is_none();
        if let Some(folder) =
            deletion.worktree.as_ref().filter(|path| is_made_anew && !self.is_whole_worktree(path))
        {
            self.clear_half_made(&deletion.branch, folder)?;
        }
        if self.in_the_way_of(deletion)?.is_some() {
            return Ok(false);
        }
        self.restore(deletion).map(|()| true)
    }

    fn whole_aside<'d>(&self, deletion: &'d Deletion) -> Option<&'d str> {
        deletion.aside.as_deref().filter(|id| self.repository.aside_files(id).is_some())
    }

    /// What is in use again. What an earlier try has brought back is not.
    fn in_the_way_of(&self, deletion: &Deletion) -> Result<Option<String>, MergeError> {
        let layout = self.layout()?;
        let Deletion { branch, tip, worktree, .. } = deletion;
        let has_other_case = layout.find(branch).is_err() && self.repository.has_branch(branch)?;
        if has_other_case || layout.tip_of(branch).is_ok_and(|now_at| now_at.id != *tip) {
            return Ok(Some("its name".to_owned()));
        }
        let Some(folder) = worktree else { return Ok(None) };
        if layout.checkouts(branch).any(|worktree| worktree.path != *folder) {
            return Ok(Some("its name".to_owned()));
        }
        let taken = match self.whole_aside(deletion) {
            Some(id)
                if self.repository.aside_files(id).is_some_and(|files| files.exists())
                    && !is_free(folder) =>
            {
                Some(folder.clone())
            }
            Some(id) => self.git_folder_in_use(id)?,
            None => Some(folder.clone())
                .filter(|_| !is_free(folder) && layout.checkout(branch).is_none()),
        };
        Ok(taken.map(|path| path.display().to_string()))
    }

    /// Each step is passed over if it has been done, so that this can finish an earlier try.
    fn restore(&self, deletion: &Deletion) -> Result<(), MergeError> {
        let Deletion { branch, tip, worktree, leftovers, settings, children, .. } = deletion;
        let git = |arguments: &[&str]| self.writing(self.repository.git(arguments));
        if !self.repository.has_branch(branch)? {
            let reason = if deletion.had_no_work {
                "branch: Created by towpath undo"
            } else {
                "towpath undo"
            };
            git(&[
                "update-ref",
                "--create-reflog",
                "-m",
                reason,
                &branch.full(),
                tip.as_str(),
                "",
            ])?
            .done()?;
        }
        for (key, value) in settings {
            git(&["config", "--local", "--replace-all", "--fixed-value", "--", key, value, value])?
                .done()?;
        }
        children.iter().try_for_each(|child| self.record_base(child, branch))?;
        let Some(folder) = worktree else { return Ok(()) };
        if let Some(id) = self.whole_aside(deletion) {
            return self.put_back(id, folder);
        }
        if self.is_whole_worktree(folder) {
            return Ok(());
        }
        self.clear_half_made(branch, folder)?;
        let leftovers = leftovers.as_ref().map(|leftovers| (tip, leftovers));
        self.check_out(&self.layout()?, branch, folder, leftovers)
    }
}

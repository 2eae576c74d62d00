//! Removing a branch and its worktree.

use super::journal::{Deletion, Journal, Pending};
use super::{Turn, trace};
use crate::git::fields;
use crate::hooks::{HookEvent, Topic};
use crate::{
    AgentIds, BranchName, Deleted, Edit, GateOptions, Loss, MergeError, Repository, Request,
    Surroundings,
};

impl Repository {
    /// Runs the `session-deleted` hooks, and removes a branch and its worktree, unless there are
    /// [`losses`](Self::losses) other than the `accepted` ones. The worktree is set aside whole, and
    /// [`undo`](Self::undo) puts it back.
    pub fn remove(
        &self,
        request: &Request,
        accepted: &[Loss],
        surroundings: &dyn Surroundings,
    ) -> Result<Deleted, MergeError> {
        self.in_turn(surroundings, |turn| match turn.finished_deletion_of(&request.branch) {
            Some(deletion) => Ok(self.deleted(deletion)),
            None => turn.delete(request, accepted, false),
        })
    }

    /// The branch of a deletion that is under way or was cut off, and is past turning back.
    pub(crate) fn branch_being_deleted(&self) -> Option<BranchName> {
        let Pending::Deletion { deletion, .. } = self.peek_at_journal().pending? else {
            return None;
        };
        deletion.worktree.is_none_or(|folder| !folder.exists()).then_some(deletion.branch)
    }

    pub(super) fn deleted(&self, deletion: &Deletion) -> Deleted {
        let Deletion { branch, tip, worktree, leftovers, aside, .. } = deletion.clone();
        Deleted {
            branch,
            tip,
            worktree,
            set_aside: aside.and_then(|id| self.aside_files(&id)),
            leftovers,
        }
    }
}

impl Turn<'_> {
    pub(super) fn delete(
        &self,
        request: &Request,
        accepted: &[Loss],
        follows_landing: bool,
    ) -> Result<Deleted, MergeError> {
        let repository = self.repository;
        let layout = self.layout()?;
        let (branch, base) = layout.resolve(request)?;
        self.expect_only(request, accepted)?;
        let checkout = layout.checkout(&branch);
        let topic = Topic {
            branch: &branch,
            base: Some(&base),
            worktree: checkout.map(|worktree| worktree.path.as_path()),
        };
        let (hooks, _) = repository.run_lifecycle(
            &layout,
            HookEvent::Deleted,
            topic,
            &AgentIds::default(),
            self.surroundings,
        )?;
        if !hooks.is_empty() {
            self.expect_only(request, accepted)?;
        }

        // The commit outlives the worktree that is set aside.
        let tip = layout.tip(&branch).id.clone();
        let mut leftovers = None;
        let has_files = accepted.iter().any(|loss| matches!(loss, Loss::Files(_)));
        if let Some(checkout) = checkout.filter(|worktree| has_files && !worktree.is_half_made) {
            let found =
                repository.leftovers(&layout, checkout, Some(&base), &GateOptions::default())?;
            leftovers = Some(repository.full_snapshot(checkout, &tip, &found)?.id);
        }
        self.save(leftovers.as_ref().unwrap_or(&tip))?;
        if let Some(landed) = layout.landed_parents.get(&branch) {
            // Once it is gone, nothing else tells its commits from its children's own.
            self.record_replacement(&layout, layout.stacked_on(&branch), &tip, &landed.commit)?;
        }
        let deletion = Deletion {
            tip,
            worktree: layout.checkouts(&branch).next().map(|worktree| worktree.path.clone()),
            leftovers,
            settings: self.settings_of(&branch)?,
            aside: checkout
                .map(|worktree| {
                    self.reserve_aside(&branch, &worktree.path, Some(&worktree.git_folder))
                })
                .transpose()?,
            base: Some(
                layout.landed_parents.get(&branch).map_or(base, |landed| landed.base.clone()),
            ),
            children: layout.children_of(&branch),
            had_no_work: !repository.has_had_work(&branch)?,
            branch: branch.clone(),
        };
        self.begin(Pending::Deletion { deletion: deletion.clone(), follows_landing })?;
        if let Err(error) = self.carry_out(&deletion) {
            if let Some((id, folder)) = deletion.aside.as_ref().zip(deletion.worktree.as_ref()) {
                self.put_back(id, folder)?;
            }
            return self.note(Journal::abandon).and(Err(error));
        }
        self.note(Journal::conclude)?;
        Ok(repository.deleted(&deletion))
    }

    /// Whoever asks for a deletion again after a kill means the one that has just been finished.
    pub(super) fn finished_deletion_of(&self, branch: &BranchName) -> Option<&Deletion> {
        self.finished_deletion.as_ref().filter(|deletion| deletion.branch == *branch)
    }

    fn expect_only(&self, request: &Request, accepted: &[Loss]) -> Result<(), MergeError> {
        let is_known = |file: &Edit| {
            accepted.iter().any(|loss| matches!(loss, Loss::Files(known) if known.contains(file)))
        };
        let is_accepted = |loss: &Loss| match loss {
            // A hook may have cleared some away.
            Loss::Files(files) => files.iter().all(is_known),
            loss => loss.can_be_accepted() && accepted.contains(loss),
        };
        let mut losses = self.repository.losses(request, self.surroundings)?;
        losses.retain(|loss| !is_accepted(loss));
        if losses.is_empty() {
            Ok(())
        } else {
            Err(MergeError::WouldLose { branch: request.branch.clone(), losses })
        }
    }

    fn settings_of(&self, branch: &BranchName) -> Result<Vec<(String, String)>, MergeError> {
        let settings = self.repository.git(&["config", "--local", "-z", "--list"]).bytes()?;
        let of_branch = |setting: &[u8]| {
            let (key, value) = str::from_utf8(setting).ok()?.split_once('\n')?;
            (key.strip_prefix("branch.")?.rsplit_once('.')?.0 == branch.as_str())
                .then(|| (key.to_owned(), value.to_owned()))
        };
        Ok(fields(&settings).filter_map(of_branch).collect())
    }

    /// Each step is passed over if it has been done, so that this can finish an earlier try.
    pub(super) fn carry_out(&self, deletion: &Deletion) -> Result<(), MergeError> {
        let Deletion { branch, tip, worktree, aside, base, children, .. } = deletion;
        match (worktree, aside) {
            (Some(folder), Some(id)) => drop(self.set_aside(id, folder)?),
            (Some(folder), None) => self.repository.forget_worktree(folder)?,
            (None, _) => {}
        }
        if let Some(base) = base {
            children.iter().try_for_each(|child| self.record_base(child, base))?;
        }
        self.delete_branch(branch, tip)?;
        self.repository.strike_from_order(std::slice::from_ref(branch))
    }

    /// Whether it has been finished. One that had not taken the worktree yet is dropped.
    pub(super) fn settle_deletion(&self, deletion: &Deletion) -> Result<bool, MergeError> {
        let repository = self.repository;
        let was_killed = trace::was_killed(self.repository);
        let layout = self.clear_locks_of(&deletion.branch)?;
        let is_aside = deletion
            .aside
            .as_ref()
            .and_then(|id| repository.aside_files(id))
            .is_some_and(|files| files.exists());
        if let Some(folder) =
            deletion.worktree.as_ref().filter(|folder| folder.exists() && !is_aside)
        {
            // In the journal's first format git deleted the files, and it may have begun to.
            if was_killed && deletion.base.is_none() {
                repository.git(&["worktree", "repair"]).done()?;
                // It exits 1 over the files that are there, which it leaves alone.
                repository.git_in(folder, &["checkout-index", "--all", "--quiet"]).maybe()?;
            }
            return Ok(false);
        }
        let is_in_use = layout.checkout(&deletion.branch).is_some();
        if is_in_use || repository.tip(&deletion.branch)?.is_some_and(|tip| tip != deletion.tip) {
            if let Some((id, folder)) =
                deletion.aside.as_ref().zip(deletion.worktree.as_ref()).filter(|_| !is_in_use)
            {
                self.put_back(id, folder)?;
            }
            return Ok(false);
        }
        self.carry_out(deletion).map(|()| true)
    }
}

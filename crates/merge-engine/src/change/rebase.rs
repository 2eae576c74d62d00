//! Rebasing a branch in its worktree, and then those that are stacked on it.

use super::Turn;
use super::journal::{Move, Purpose};
use crate::gate::Committer;
use crate::repository::{Layout, Prediction, Replacement};
use crate::strategy::Transplant;
use crate::{Blocker, BranchName, MergeError, ObjectId, Progress, Request};

impl Turn<'_> {
    /// Moves a branch to a copy of its commits. Returns whether that is another commit than its own.
    pub(super) fn rebase(
        &self,
        work: Transplant<'_>,
        base: &BranchName,
        is_restack: bool,
    ) -> Result<bool, MergeError> {
        let Transplant { layout, branch, tip, tree, .. } = work;
        let step = |to| Move::new(layout, branch, tip, to, Purpose::Rebase { is_restack });
        self.expect_room(&step(tree))?;
        let hooks = self.repository.hooks_for(layout, branch, Some(base), self.surroundings)?;
        let top =
            Committer::new(self.repository, branch, hooks, self.surroundings)?.replay(work)?;
        if top.id == *tip {
            return Ok(false);
        }
        self.record_replacement(layout, layout.stacked_on(branch), tip, &top.id)?;
        self.perform(&step(&top.id))?;
        Ok(true)
    }

    /// Notes on each of `branches` that `new` has the work up to `old`. Until its base has `new`, that means nothing.
    pub(super) fn record_replacement(
        &self,
        layout: &Layout,
        branches: Vec<BranchName>,
        old: &ObjectId,
        new: &ObjectId,
    ) -> Result<(), MergeError> {
        if branches.is_empty() || self.repository.contains(new, old)? {
            return Ok(());
        }
        for branch in branches {
            let Some(old) = self.repository.merge_base(old, &layout.tip(&branch).id)? else {
                continue;
            };
            self.add_replacement(&branch, &Replacement { old, new: new.clone() })?;
        }
        Ok(())
    }

    pub(super) fn add_replacement(
        &self,
        branch: &BranchName,
        replacement: &Replacement,
    ) -> Result<(), MergeError> {
        let key = format!("branch.{branch}.towpathReplaced");
        self.writing(self.repository.git(&[
            "config",
            "--local",
            "--add",
            "--",
            &key,
            &replacement.to_string(),
        ]))?
        .done()
    }

    /// Rebases the branches above one whose commits have been replaced. One that cannot be stays as it is.
    pub(super) fn restack_children(&self, parent: &BranchName) -> Result<(), MergeError> {
        for child in self.layout()?.children_of(parent) {
            match self.restack(&child) {
                Ok(false) => {}
                Ok(true) => {
                    self.surroundings.report(Progress::Restacked(&child));
                    self.restack_children(&child)?;
                }
                Err(error @ MergeError::Unsettled { .. }) => return Err(error),
                Err(error) => {
                    self.surroundings.report(Progress::NotRestacked(&child, &error.to_string()))
                }
            }
        }
        Ok(())
    }

    fn restack(&self, branch: &BranchName) -> Result<bool, MergeError> {
        let repository = self.repository;
        let layout = &self.layout()?;
        let (_, base) = layout.resolve(&Request::new(branch.clone()))?;
        let tip = &layout.tip(branch).id;
        let onto = layout.base_tip(&base);
        let Some(graft) = repository.graft(layout, branch, tip, onto)? else { return Ok(false) };
        let mut blockers = layout.holds(branch);
        blockers.extend(
            layout
                .checkout(branch)
                .and_then(|worktree| Blocker::if_mid_turn(&worktree.path, self.surroundings)),
        );
        MergeError::unless_clear(blockers)?;
        match repository.predict(layout.merge_site(branch), graft.id.as_str(), tip) {
            Prediction::Clean(tree) => {
                self.rebase(Transplant { layout, branch, tip, onto, tree: &tree }, &base, true)
            }
            Prediction::Conflicts(_, paths) => {
                Err(Blocker::Conflicts { branch: branch.clone(), base, paths }.into())
            }
            Prediction::Unknown(reason) => Err(Blocker::Unchecked { reason }.into()),
        }
    }
}

impl Layout {
    /// A branch and those that are stacked on it.
    pub(super) fn with_stack(&self, branch: &BranchName) -> Vec<BranchName> {
        [vec![branch.clone()], self.stacked_on(branch)].concat()
    }
}

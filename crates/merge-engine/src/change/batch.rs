//! The changes that the land order makes. None of them waits for an agent.

use super::Turn;
use super::journal::{Move, Purpose};
use crate::gate::Occasion;
use crate::repository::{Commit, Layout, Replacement};
use crate::{
    Blocker, BranchName, HeldBack, MergeError, ObjectId, Repository, Request, Surroundings, Synced,
};

impl Layout {
    /// A fork does not land under its parent's feet. The main checkout is never idle for long, and is
    /// guarded file by file instead.
    pub(crate) fn mid_turn_on_base(
        &self,
        base: &BranchName,
        surroundings: &dyn Surroundings,
    ) -> Option<Blocker> {
        Blocker::if_mid_turn(
            &self.checkout(base).filter(|worktree| !worktree.is_main)?.path,
            surroundings,
        )
    }
}

impl Repository {
    /// Finishes or rolls back a change that was cut off, which would otherwise look like the user's edits.
    pub(crate) fn settle(&self, surroundings: &dyn Surroundings) -> Result<(), MergeError> {
        self.changing_branch().map_or(Ok(()), |_| self.in_turn(surroundings, |_| Ok(())))
    }

    pub(crate) fn sync_if_idle(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Synced, MergeError> {
        self.if_idle(request, surroundings, |turn, layout| {
            turn.sync(layout, request, Occasion::LandRun)
        })
    }

    /// Commits its leftovers, and returns those that are held back.
    pub(crate) fn commit_if_idle(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<HeldBack>, MergeError> {
        self.if_idle(request, surroundings, |turn, layout| {
            MergeError::unless_clear(layout.holds(&request.branch))?;
            Ok(turn.commit_requested(layout, request, Occasion::LandRun)?.1)
        })
    }

    fn if_idle<T>(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
        work: impl FnOnce(&Turn<'_>, &Layout) -> Result<T, MergeError>,
    ) -> Result<T, MergeError> {
        self.in_turn(surroundings, |turn| {
            let layout = turn.layout()?;
            let worktree = layout.checkout(&request.branch);
            MergeError::unless_clear(Vec::from_iter(
                worktree.and_then(|worktree| Blocker::if_mid_turn(&worktree.path, surroundings)),
            ))?;
            work(turn, &layout)
        })
    }

    /// Takes a base to a commit that has all of `branches` in one move, so that it is never at a
    /// tree between the two. `replaced` has the commits that each branch's work became, if those are not its own.
    pub(crate) fn land_together(
        &self,
        base: &BranchName,
        (from, to): (&ObjectId, &Commit),
        branches: &[BranchName],
        replaced: &[(&BranchName, Replacement)],
        surroundings: &dyn Surroundings,
    ) -> Result<(), MergeError> {
        let (landed, others) = branches.split_last().expect("an empty batch is never landed");
        self.in_turn(surroundings, |turn| {
            let layout = turn.layout()?;
            MergeError::unless_clear(Vec::from_iter(layout.mid_turn_on_base(base, surroundings)))?;
            let holders = self.refs_containing(&to.id)?;
            let purpose =
                Purpose::Landing { landed: landed.clone(), others: others.to_vec(), holders };
            let step = Move::new(&layout, base, from, &to.id, purpose);
            turn.expect_room(&step)?;
            for (branch, Replacement { old, new }) in replaced {
                turn.record_replacement(
                    &layout,
                    layout.with_stack(&layout.find(branch)?),
                    old,
                    new,
                )?;
            }
            turn.move_base(&layout, &step)?;
            replaced.iter().try_for_each(|(branch, _)| turn.restack_children(branch))
        })
    }
}

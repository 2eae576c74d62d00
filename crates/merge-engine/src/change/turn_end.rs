//! Committing what an agent did in one turn.

use crate::repository::{Signature, Worktree};
use crate::{Edit, Error, Repository, Request, Surroundings};

impl Repository {
    /// Commits all that is not ignored in the worktree that this was opened in, as Towpath and with no
    /// hook, and returns what that was.
    ///
    /// It does nothing in the main checkout, on a base, or while a merge or the like is open: a commit
    /// then would take in the conflict markers.
    pub fn commit_turn(&self, surroundings: &dyn Surroundings) -> Result<Vec<Edit>, Error> {
        self.in_turn(surroundings, |turn| {
            let layout = self.layout()?;
            let is_free = |own: &&Worktree| !own.is_main && own.operation.is_none();
            let Some(worktree) = self.here(&layout.worktrees).filter(is_free) else {
                return Ok(Vec::new());
            };
            let Some(branch) = worktree.branch.as_ref() else { return Ok(Vec::new()) };
            if matches!(layout.resolve(&Request::new(branch.clone())), Err(Error::IsBase { .. })) {
                return Ok(Vec::new());
            }
            let tip = &layout.tip(&layout.find(branch)?).id;
            match turn.commit_leftovers_as(branch, worktree, tip, Signature::TOOL) {
                Err(Error::Blocked { .. }) => Ok(Vec::new()),
                committed => committed,
            }
        })
    }
}

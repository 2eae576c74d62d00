//! A fast-forward moves whichever branch is checked out, and the user may just have switched to another.

use super::Turn;
use super::journal::{Move, Purpose};
use crate::MergeError;

impl Turn<'_> {
    /// Puts back the branch that moved in the place of a step's own, if one did.
    pub(super) fn put_back_stray(&self, step: &Move) -> Result<(), MergeError> {
        let Some(already_there) = step.already_there.as_ref().filter(|_| !step.purpose.is_rewind())
        else {
            return Ok(());
        };
        let repository = self.repository;
        let layout = self.layout()?;
        for branch in layout
            .branches_at(&step.to)
            .into_iter()
            .filter(|branch| !already_there.contains(branch))
        {
            let reflog = repository.reflog(&branch)?;
            if !reflog.first().is_some_and(|last| last.message.starts_with(&step.reflog_action())) {
                continue;
            }
            let was_at = repository
                .git(&["rev-parse", "--verify", &format!("{}@{{1}}", branch.full())])
                .id()?;
            let back = Move::new(&layout, &branch, &step.to, &was_at, Purpose::PutBack);
            self.expect_room(&back).and_then(|()| self.perform(&back)).map_err(|source| {
                MergeError::Strayed { branch, was_at, source: Box::new(source) }
            })?;
        }
        Ok(())
    }
}

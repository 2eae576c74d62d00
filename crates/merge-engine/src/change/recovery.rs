//! Settling the change that a killed process left in the journal.

use std::fmt;

use super::journal::{Deletion, Journal, Move, Pending, Purpose};
use super::{Turn, trace};
use crate::{BranchName, Error};

/// What became of a change that was cut off.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recovery {
    /// The branch that was being landed, synced or deleted, or the base that was being put back.
    pub branch: BranchName,
    /// Whether it has now happened, rather than been rolled back.
    pub is_finished: bool,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Landing,
    Sync,
    Undo,
    Deletion,
}

impl fmt::Display for Recovery {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            Kind::Landing => "landing of",
            Kind::Sync => "sync of",
            Kind::Undo => "undo on",
            Kind::Deletion => "deletion of",
        };
        let end = if self.is_finished { "finished" } else { "rolled back" };
        write!(formatter, "an interrupted {what} {} has been {end}", self.branch)
    }
}

impl Turn<'_> {
    pub(super) fn recover(&self) -> Result<Option<Recovery>, Error> {
        let Some(pending) = self.journal()?.pending else { return Ok(None) };
        let (kind, branch) = match &pending {
            Pending::Move(Move { purpose: Purpose::Landing { landed, .. }, .. }) => {
                (Kind::Landing, landed.clone())
            }
            Pending::Move(Move { purpose: Purpose::Undo, branch, .. }) => {
                (Kind::Undo, branch.clone())
            }
            Pending::Move(step) => (Kind::Sync, step.branch.clone()),
            Pending::Deletion { deletion, .. } => (Kind::Deletion, deletion.branch.clone()),
        };
        let is_finished = match &pending {
            Pending::Move(step) => self.settle_move(step)?,
            Pending::Deletion { deletion, .. } => self.settle_deletion(deletion)?,
        };
        self.note(if is_finished { Journal::conclude } else { Journal::abandon })?;
        Ok(Some(Recovery { branch, is_finished, kind }))
    }

    /// A move that had begun to write is finished if it still can be. One that had not is dropped.
    fn settle_move(&self, step: &Move) -> Result<bool, Error> {
        let half = self.half_written(step)?;
        let has_happened = || match step.purpose {
            Purpose::OpenMerge => {
                Ok(self.repository.layout()?.operations(&step.branch).next().is_some())
            }
            _ => self.has_arrived(step),
        };
        // An undo would write over ignored files, and some may have come since they were looked for.
        if let Some(half) =
            half.filter(|_| matches!(step.purpose, Purpose::Landing { .. } | Purpose::Sync))
        {
            // Whether this worked shows in where the branch is.
            let _ = half.stage().and_then(|()| self.attempt(step));
        }
        if has_happened()? {
            return Ok(true);
        }
        self.retreat(step).map(|()| false)
    }

    /// A worktree that is still there gets back the files that git had removed.
    fn settle_deletion(&self, deletion: &Deletion) -> Result<bool, Error> {
        let (repository, was_killed) = (self.repository, trace::was_killed(self.repository));
        trace::clear_locks(repository, &deletion.branch, None)?;
        if let Some(folder) = deletion.worktree.as_ref().filter(|folder| folder.exists()) {
            if was_killed && !folder.join(".git").exists() {
                repository.git(&["worktree", "repair"]).done()?;
            }
            if was_killed && folder.join(".git").exists() {
                // It exits 1 over the files that are there, which it leaves alone.
                repository.git_in(folder, &["checkout-index", "--all", "--quiet"]).maybe()?;
            }
            return Ok(false);
        }
        let layout = repository.layout()?;
        let is_in_use = layout.checkout(&deletion.branch).is_some();
        if is_in_use || repository.tip(&deletion.branch)?.is_some_and(|tip| tip != deletion.tip) {
            return Ok(false);
        }
        self.carry_out(deletion).map(|()| true)
    }
}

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
    /// What became of it.
    pub settlement: Settlement,
    pub(super) kind: Kind,
}

/// How a change that was cut off has been settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Settlement {
    /// It has happened.
    Finished,
    /// Nothing is left of it.
    RolledBack,
    /// Someone has moved the branch or its checkout since, so any files that it wrote are left as they are.
    Overtaken,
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
        let end = match self.settlement {
            Settlement::Finished => "finished",
            Settlement::RolledBack => "rolled back",
            Settlement::Overtaken => {
                "given up, since its checkout has gone on; `git status` there shows any files that it left"
            }
        };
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
        let settlement = match &pending {
            Pending::Move(step) => self.settle_move(step)?,
            Pending::Deletion { deletion, .. } if self.finish_deletion(deletion)? => {
                Settlement::Finished
            }
            Pending::Deletion { .. } => Settlement::RolledBack,
        };
        self.note(if settlement == Settlement::Finished {
            Journal::conclude
        } else {
            Journal::abandon
        })?;
        Ok(Some(Recovery { branch, settlement, kind }))
    }

    /// A move that had begun to write is finished if it still can be. One that had not is dropped.
    fn settle_move(&self, step: &Move) -> Result<Settlement, Error> {
        let is_opening = matches!(step.purpose, Purpose::OpenMerge);
        if is_opening && self.has_opened(step)? {
            return Ok(Settlement::Finished);
        }
        // An undo would write over ignored files, and some may have come since they were looked for.
        if let Some(half) = self
            .half_written(step)?
            .filter(|_| matches!(step.purpose, Purpose::Landing { .. } | Purpose::Sync))
        {
            // Whether this worked shows in where the branch is.
            let _ = half.stage().and_then(|()| self.attempt(step));
        }
        if !is_opening && self.has_arrived(step)? {
            return Ok(Settlement::Finished);
        }
        self.retreat(step)?;
        let is_unmoved = self.expect_at(&step.branch, &step.from, step.checkout.as_deref()).is_ok();
        Ok(if is_unmoved { Settlement::RolledBack } else { Settlement::Overtaken })
    }

    /// A worktree that is still there gets back the files that git had removed.
    fn finish_deletion(&self, deletion: &Deletion) -> Result<bool, Error> {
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

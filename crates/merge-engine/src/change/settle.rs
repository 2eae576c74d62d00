//! Settling the change that a killed process left in the journal.

use tracing::debug;

use super::Turn;
use super::journal::{Done, Journal, Move, Pending, Purpose};
use crate::recovery::Kind;
use crate::{MergeError, Recovery, Settlement};

impl Turn<'_> {
    pub(super) fn recover(&mut self) -> Result<(), MergeError> {
        let journal = self.journal()?;
        let Some(pending) = &journal.pending else {
            return self.clear_locks(Vec::new());
        };
        let mut branch = pending.branch().clone();
        let either =
            |is_finished| if is_finished { Settlement::Finished } else { Settlement::RolledBack };
        let (kind, settlement) = match pending {
            Pending::Move(step) => {
                let kind = match &step.purpose {
                    Purpose::Landing { landed, .. } => {
                        branch = landed.clone();
                        Kind::Landing
                    }
                    Purpose::Undo => Kind::Undo,
                    Purpose::PutBack => Kind::Restoration,
                    Purpose::Unrebase => {
                        let is_all =
                            |last: &Done| last.landing.is_none() && last.rebases.len() == 1;
                        if journal.done.last().is_some_and(is_all) {
                            Kind::Undo
                        } else {
                            Kind::Restoration
                        }
                    }
                    Purpose::Sync | Purpose::OpenMerge | Purpose::Rebase { .. } => Kind::Sync,
                };
                (kind, self.settle_move(step)?)
            }
            Pending::Deletion { deletion, .. } => {
                (Kind::Deletion, either(self.settle_deletion(deletion)?))
            }
            Pending::Creation(creation) => (Kind::Start, either(self.settle_creation(creation)?)),
            Pending::Commit(commit) => (Kind::Commit, either(self.settle_commit(commit)?)),
            Pending::Restoration(deletion) => {
                let has_landing = journal.done.last().is_some_and(|last| last.landing.is_some());
                let kind = if has_landing { Kind::Restoration } else { Kind::Undo };
                (kind, either(self.settle_restoration(deletion)?))
            }
            Pending::Abort { branch } => {
                let is_open = self.clear_locks_of(branch)?.operations(branch).next().is_some();
                (Kind::Abort, if is_open { Settlement::Overtaken } else { Settlement::Finished })
            }
        };
        debug!(?kind, ?settlement, "settled an interrupted change");
        let is_finished = settlement == Settlement::Finished;
        self.note(if is_finished { Journal::conclude } else { Journal::abandon })?;
        self.finished_deletion = match pending {
            Pending::Deletion { deletion, .. } if is_finished => Some(deletion.clone()),
            _ => None,
        };
        self.recovery = Some(Recovery { branch, settlement, kind });
        Ok(())
    }

    /// A move that had begun to write is finished if it still can be. One that had not is dropped.
    fn settle_move(&self, step: &Move) -> Result<Settlement, MergeError> {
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
        if matches!(step.purpose, Purpose::PutBack)
            && self.expect_room(step).and_then(|()| self.perform(step)).is_ok()
        {
            return Ok(Settlement::Finished);
        }
        let is_unmoved = self.expect_at(&step.branch, &step.from, step.checkout.as_deref()).is_ok();
        Ok(if is_unmoved { Settlement::RolledBack } else { Settlement::Overtaken })
    }
}

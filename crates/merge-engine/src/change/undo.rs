//! Taking back the last landing or deletion.

use schemars::JsonSchema;
use serde::Serialize;

use super::Turn;
use super::journal::{Landing, Move, Purpose};
use crate::recovery::Kind;
use crate::{BranchName, Deleted, MergeError, ObjectId, Repository, Settlement, Surroundings};

/// What was taken back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Undone {
    /// The branch and worktree that are there again.
    pub restored: Option<Deleted>,
    /// The landing that is reversed.
    pub unlanded: Option<Unlanded>,
}

/// A landing that is reversed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Unlanded {
    /// The branch that had been landed. It is as it was.
    pub branch: BranchName,
    /// The branches that the land order had landed before it, in the same batch.
    pub others: Vec<BranchName>,
    /// Its base.
    pub base: BranchName,
    /// The commit that the base is back at.
    pub to: ObjectId,
}

impl Repository {
    /// Takes back the last landing or deletion, if nothing has built on it. Called again, it takes
    /// back the one before.
    pub fn undo(&self, surroundings: &dyn Surroundings) -> Result<Undone, MergeError> {
        self.in_turn(surroundings, |turn| {
            let finished = turn
                .recovery
                .as_ref()
                .filter(|recovery| recovery.settlement == Settlement::Finished);
            // Whoever runs it again after a kill means that same undo, and not one more.
            if finished.is_some_and(|recovery| recovery.kind == Kind::Undo) {
                return Ok(Undone::default());
            }
            let last = turn.journal()?.done.pop().ok_or(MergeError::NothingToUndo)?;
            let restored = last.deletion.map(|deletion| turn.bring_back(&deletion)).transpose()?;
            let unlanded = last.landing.map(|landing| turn.reverse(landing)).transpose()?;
            Ok(Undone { restored, unlanded })
        })
    }
}

impl Turn<'_> {
    fn reverse(
        &self,
        Landing { branch, others, base, from, to, holders }: Landing,
    ) -> Result<Unlanded, MergeError> {
        let repository = self.repository;
        let layout = self.layout()?;
        let base = layout.find(&base)?;
        MergeError::unless_clear(layout.holds(&base))?;
        let mut refs = repository.refs_containing(&to)?;
        let is_held_elsewhere = refs.contains(&branch.full());
        refs.retain(|name| !holders.contains(name) && *name != base.full());
        refs.extend((layout.tip(&base).id != to).then(|| base.full()));
        if !refs.is_empty() {
            let short = |name: &String| name.splitn(3, '/').last().unwrap_or(name).to_owned();
            return Err(MergeError::BuiltOn { branch, refs: refs.iter().map(short).collect() });
        }
        let step = Move::new(&layout, &base, &to, &from, Purpose::Undo);
        self.expect_room(&step)?;
        // The branch may have been deleted by hand since, leaving its commits nowhere else.
        if !is_held_elsewhere {
            self.save(&to)?;
        }
        self.perform(&step)?;
        Ok(Unlanded { branch, others, base, to: from })
    }
}

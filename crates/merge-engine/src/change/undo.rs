//! Taking back the last landing, rebase or deletion.

use schemars::JsonSchema;
use serde::Serialize;

use super::Turn;
use super::journal::{Done, Landing, Move, Purpose, Rebase};
use crate::recovery::Kind;
use crate::repository::Layout;
use crate::{
    Blocker, BranchName, Deleted, MergeError, ObjectId, Repository, Settlement, Surroundings,
};

/// What was taken back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Undone {
    /// The branch and worktree that are there again.
    pub restored: Option<Deleted>,
    /// The landing that is reversed.
    pub unlanded: Option<Unlanded>,
    /// The branches that are back where they were before a rebase.
    pub unrebased: Vec<BranchName>,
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
    /// Takes back the last landing, rebase or deletion, if nothing has built on it. Called again, it takes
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
            turn.forget_rebases_of_lost_branches()?;
            let last = turn.journal()?.done.pop().ok_or(MergeError::NothingToUndo)?;
            let restored = last.deletion.map(|deletion| turn.bring_back(&deletion)).transpose()?;
            let reversible = turn.expect_reversible(last.landing.as_ref(), &last.rebases);
            // Such a rebase would stand in the way of every earlier change for ever.
            if last.landing.is_none()
                && matches!(reversible, Err(MergeError::MovedSinceRebase { .. }))
            {
                turn.note(|journal| drop(journal.done.pop()))?;
            }
            reversible?;
            let mut unrebased = Vec::new();
            for Rebase { branch, from, to } in last.rebases.into_iter().rev() {
                turn.perform(&Move::new(&turn.layout()?, &branch, &to, &from, Purpose::Unrebase))?;
                unrebased.push(branch);
            }
            let unlanded = last.landing.map(|landing| turn.reverse(landing)).transpose()?;
            Ok(Undone { restored, unlanded, unrebased })
        })
    }
}

impl Turn<'_> {
    /// Those can never be taken back, and would stand in the way of every earlier change.
    fn forget_rebases_of_lost_branches(&self) -> Result<(), MergeError> {
        let layout = self.layout()?;
        let is_lost = |rebase: &Rebase| layout.find(&rebase.branch).is_err();
        let has_one = |last: &Done| last.deletion.is_none() && last.rebases.iter().any(is_lost);
        while self.journal()?.done.last().is_some_and(has_one) {
            self.note(|journal| {
                journal
                    .done
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.rebases.retain(|rebase| !is_lost(rebase)));
                journal.done.pop_if(|last| last.is_empty());
            })?;
        }
        Ok(())
    }

    /// Looks at all of it first, so that an undo does not stop half way.
    fn expect_reversible(
        &self,
        landing: Option<&Landing>,
        rebases: &[Rebase],
    ) -> Result<(), MergeError> {
        let layout = self.layout()?;
        let unmoved =
            |rebase: &&Rebase| layout.tip_of(&rebase.branch).is_ok_and(|tip| tip.id == rebase.to);
        if let Some(landing) = landing {
            let restacked =
                Vec::from_iter(rebases.iter().filter(unmoved).map(|rebase| rebase.branch.full()));
            self.expect_nothing_built_on(&layout, landing, &restacked)?;
        }
        for rebase in rebases {
            let Rebase { branch, from, to } = rebase;
            if !unmoved(&rebase) {
                return Err(MergeError::MovedSinceRebase { branch: branch.clone() });
            }
            let mut blockers = layout.holds(branch);
            blockers.extend(
                layout
                    .checkout(branch)
                    .and_then(|worktree| Blocker::if_mid_turn(&worktree.path, self.surroundings)),
            );
            MergeError::unless_clear(blockers)?;
            self.expect_room(&Move::new(&layout, branch, to, from, Purpose::Unrebase))?;
        }
        Ok(())
    }

    /// The refs among `excused` are about to be put back.
    fn expect_nothing_built_on(
        &self,
        layout: &Layout,
        landing: &Landing,
        excused: &[String],
    ) -> Result<(), MergeError> {
        let Landing { branch, base, from, to, holders, .. } = landing;
        let base = layout.find(base)?;
        MergeError::unless_clear(layout.holds(&base))?;
        let mut refs = self.repository.refs_containing(to)?;
        refs.retain(|name| {
            !holders.contains(name) && !excused.contains(name) && *name != base.full()
        });
        refs.extend((layout.tip(&base).id != *to).then(|| base.full()));
        if !refs.is_empty() {
            let short = |name: &String| name.splitn(3, '/').last().unwrap_or(name).to_owned();
            return Err(MergeError::BuiltOn {
                branch: branch.clone(),
                refs: refs.iter().map(short).collect(),
            });
        }
        self.expect_room(&Move::new(layout, &base, to, from, Purpose::Undo))
    }

    fn reverse(
        &self,
        Landing { branch, others, base, from, to, .. }: Landing,
    ) -> Result<Unlanded, MergeError> {
        let layout = self.layout()?;
        let base = layout.find(&base)?;
        // The branch may have been deleted by hand since, leaving its commits nowhere else.
        if !self.repository.refs_containing(&to)?.contains(&branch.full()) {
            self.save(&to)?;
        }
        self.perform(&Move::new(&layout, &base, &to, &from, Purpose::Undo))?;
        Ok(Unlanded { branch, others, base, to: from })
    }
}

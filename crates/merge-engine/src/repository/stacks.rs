//! Branches that start from another. Once that parent has landed, they land where it did.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use super::Layout;
use crate::{BranchName, MergeError, ObjectId, Repository, Request, Standing};

/// Whether a parent at one commit has landed on a base at another. One command asks many times.
pub(super) type Verdicts = Mutex<HashMap<(BranchName, ObjectId, ObjectId), bool>>;

/// Where a parent has landed.
pub(crate) struct LandedParent {
    pub(crate) base: BranchName,
    /// A commit that has its work. If the base has diverged from its upstream, only that may have it.
    pub(crate) commit: ObjectId,
}

/// Deeper than any real stack. It ends the walk if the recorded bases form a cycle.
const MAX_DEPTH: usize = 64;

impl Repository {
    pub(super) fn find_landed_parents(&self, layout: &mut Layout) -> Result<(), MergeError> {
        let stacked = layout.recorded_bases.iter().filter(|(child, _)| layout.find(child).is_ok());
        let parents = stacked.filter_map(|(_, parent)| layout.find(parent).ok());
        let mut parents = Vec::from_iter(BTreeSet::from_iter(
            parents.filter(|parent| !layout.is_long_lived(parent)),
        ));
        // Where a parent lands depends on those below it.
        parents.sort_by_cached_key(|parent| layout.stack_below(parent).count());
        for parent in parents {
            let base = match layout.recorded_base(&parent) {
                Some(base) => Some(base),
                None => self.last_landed_on(&parent),
            };
            let Some(base) =
                base.and_then(|base| layout.find_base(&base).ok()).filter(|base| *base != parent)
            else {
                continue;
            };
            let diverged = layout.upstreams.get(&base).filter(|upstream| upstream.has_diverged());
            for place in
                [base.clone()].into_iter().chain(diverged.map(|upstream| upstream.name.clone()))
            {
                if self.has_landed(layout, &parent, &place)?
                    || self.has_landed(layout, &self.successor(layout, &parent), &place)?
                {
                    let commit = layout.base_tip(&place).id.clone();
                    layout.landed_parents.insert(parent, LandedParent { base, commit });
                    break;
                }
            }
        }
        Ok(())
    }

    /// A parent's agent may have gone on in a branch of its own.
    fn successor(&self, layout: &Layout, parent: &BranchName) -> BranchName {
        self.follow(layout, parent).unwrap_or_else(|_| parent.clone())
    }

    fn has_landed(
        &self,
        layout: &Layout,
        parent: &BranchName,
        base: &BranchName,
    ) -> Result<bool, MergeError> {
        let verdicts = || self.landed_parents.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (parent.clone(), layout.tip(parent).id.clone(), layout.base_tip(base).id.clone());
        if let Some(&verdict) = verdicts().get(&key) {
            return Ok(verdict);
        }
        let request = Request {
            base: Some(base.clone()),
            with_leftovers: false,
            ..Request::new(parent.clone())
        };
        let looking = self.offline().read_only()?;
        let mut subjects = [looking.subject(layout, &request)?];
        looking.find_standings_in_base(layout, &mut subjects)?;
        let verdict = matches!(subjects[0].standing, Standing::Landed | Standing::Squashed);
        verdicts().insert(key, verdict);
        Ok(verdict)
    }
}

impl Layout {
    /// The base that is recorded for a branch, or what that has landed on.
    pub(crate) fn recorded_base(&self, branch: &BranchName) -> Option<BranchName> {
        let recorded = self.recorded_bases.get(branch)?;
        Some(self.landed_parents.get(recorded).map_or(recorded, |landed| &landed.base).clone())
    }

    /// The parent that a branch no longer lands on, since that has landed.
    pub(crate) fn landed_parent_of(&self, branch: &BranchName) -> Option<&BranchName> {
        self.recorded_bases.get(branch).filter(|parent| self.landed_parents.contains_key(*parent))
    }

    /// The branches that have this one recorded as their base.
    pub(crate) fn children_of(&self, parent: &BranchName) -> Vec<BranchName> {
        let children = self
            .recorded_bases
            .iter()
            .filter(|(child, base)| *base == parent && self.find(child).is_ok());
        children.map(|(child, _)| child.clone()).collect()
    }

    /// Its children, theirs, and so on.
    pub(crate) fn stacked_on(&self, parent: &BranchName) -> Vec<BranchName> {
        let branches = self.recorded_bases.keys().filter(|branch| self.find(branch).is_ok());
        let is_above = |branch: &&BranchName| {
            *branch != parent && self.stack_below(branch).any(|below| below == *parent)
        };
        branches.filter(is_above).cloned().collect()
    }

    /// The branch that all of a stack ends up on.
    pub(crate) fn bottom_of_stack(&self, branch: &BranchName) -> BranchName {
        self.stack_below(branch).last().unwrap_or_else(|| branch.clone())
    }

    pub(super) fn stack_below(&self, branch: &BranchName) -> impl Iterator<Item = BranchName> {
        let base = |branch: &BranchName| self.find_base(self.recorded_bases.get(branch)?).ok();
        std::iter::successors(base(branch), base).take(MAX_DEPTH)
    }
}

//! Commits whose work a base has in other commits, after a squash or a rebase.
//!
//! Git would merge such work a second time, and conflict with whatever has changed it since. So a branch
//! is merged with a *graft* instead: a commit with the base's files, and the old commits among its parents.

use std::fmt;

use super::{Commit, Layout, Signature};
use crate::{BranchName, MergeError, ObjectId, Repository};

/// A branch that lands again and again gains one each time, and the last covers those before it.
const LAST_TRIED: usize = 8;

/// A value of the git setting `branch.NAME.towpathReplaced`. It holds for any base that has `new`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Replacement {
    /// The last of the branch's commits that were replaced.
    pub(crate) old: ObjectId,
    pub(crate) new: ObjectId,
}

impl Replacement {
    pub(super) fn parse(value: &str) -> Option<Self> {
        let (old, new) = value.split_once(' ')?;
        Some(Self { old: ObjectId::parse(old.as_bytes())?, new: ObjectId::parse(new.as_bytes())? })
    }
}

impl fmt::Display for Replacement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.old, self.new)
    }
}

impl Repository {
    /// Those that hold between a branch at `tip` and a base at `onto`.
    pub(crate) fn replacements(
        &self,
        layout: &Layout,
        branch: &BranchName,
        tip: &ObjectId,
        onto: &ObjectId,
    ) -> Result<Vec<Replacement>, MergeError> {
        let recorded = layout.replacements.get(branch).into_iter().flatten();
        let mut found = Vec::from_iter(recorded.rev().take(LAST_TRIED).cloned());
        // A parent that was squashed elsewhere has left no record.
        for parent in layout.stack_below(branch) {
            if let Some(landed) = layout.landed_parents.get(&parent)
                && let Some(old) = self.merge_base(tip, &layout.tip(&parent).id)?
                && found.iter().all(|known| known.old != old)
            {
                found.push(Replacement { old, new: landed.commit.clone() });
            }
        }
        // After an undo, a commit may have been collected as garbage.
        let contains =
            |commit, ancestor: &ObjectId| self.contains(commit, ancestor).unwrap_or(false);
        found.retain(|Replacement { old, new }| {
            contains(onto, new) && contains(tip, old) && !contains(onto, old)
        });
        Ok(found)
    }

    /// What to merge `tip` with in the place of `onto`, unless that will do.
    pub(crate) fn graft(
        &self,
        layout: &Layout,
        branch: &BranchName,
        tip: &ObjectId,
        onto: &Commit,
    ) -> Result<Option<Commit>, MergeError> {
        let mut parents = vec![onto.id.clone()];
        for Replacement { old, new } in self.replacements(layout, branch, tip, &onto.id)? {
            if !self.contains(tip, &new)? && !parents.contains(&old) {
                parents.push(old);
            }
        }
        let message = "Merge commits that have landed by squash or rebase\n\nThis changes no file.";
        let graft =
            || self.commit_tree(&onto.tree, &Vec::from_iter(&parents), message, Signature::TOOL);
        (parents.len() > 1).then(graft).transpose()
    }
}

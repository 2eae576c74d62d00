//! Rebasing with no checkout, to a tree that is known beforehand.
//!
//! A branch that merges cleanly can still have a commit that conflicts by itself, as when a later merge
//! resolved it. Its conflicting files are then taken as that merge, or the branch's end, has them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Transplant;
use crate::gate::{Committer, Origin};
use crate::repository::{Commit, Logged, Prediction, Signature};
use crate::{Blocker, MergeError, ObjectId, RepoPath};

const REMAINDER: &str = "chore: keep what a merge commit changed\n\n\
    Towpath rebased the branch, and none of its other commits makes this change.";

/// Commits that are replayed together, up to a merge or to the tip.
struct Stretch<'c> {
    commits: Vec<&'c Logged>,
    /// The tree that it must end with.
    goal: ObjectId,
}

impl Committer<'_> {
    /// Copies a branch's own commits, with their authors and messages, and returns the last. As in
    /// `git rebase`, no commit hook runs for a copy, and one that no longer changes anything is dropped.
    pub(crate) fn replay(&self, work: Transplant<'_>) -> Result<Commit, MergeError> {
        let commits =
            self.repository.own_commits(work.layout, work.branch, work.tip, &work.onto.id)?;
        let mut top = work.onto.clone();
        for Stretch { commits, goal } in self.stretches(work, &commits)? {
            let mut resolved = BTreeSet::new();
            for commit in commits {
                top = self.pick(work, commit, top, &goal, &mut resolved)?;
            }
            if top.tree != goal {
                top = self.commit(&goal, &top.id, Origin::Squash(work.branch), REMAINDER)?;
            }
        }
        Ok(top)
    }

    fn stretches<'c>(
        &self,
        work: Transplant<'_>,
        commits: &'c [Logged],
    ) -> Result<Vec<Stretch<'c>>, MergeError> {
        let Transplant { layout, branch, tip, onto, tree } = work;
        let by_id: HashMap<&ObjectId, &Logged> =
            commits.iter().map(|commit| (&commit.commit.id, commit)).collect();
        let first_parent = |commit: &&Logged| by_id.get(commit.parents.first()?).copied();
        let line = Vec::from_iter(std::iter::successors(by_id.get(tip).copied(), first_parent));
        let mut ends = Vec::new();
        for merge in line.iter().skip(1).rev().filter(|commit| commit.is_merge()) {
            let end = &merge.commit.id;
            let graft = self.repository.graft(layout, branch, end, onto)?;
            let ours = graft.as_ref().unwrap_or(onto).id.as_str();
            if let Prediction::Clean(goal) =
                self.repository.predict(layout.merge_site(&self.branch), ours, end)
            {
                ends.push((end, goal));
            }
        }
        ends.push((tip, tree.clone()));

        let mut taken = HashSet::new();
        let stretch = |(end, goal): (&ObjectId, ObjectId)| {
            let mut reached = HashSet::new();
            let mut open = Vec::from_iter(by_id.get(end).copied());
            while let Some(commit) = open.pop() {
                if taken.insert(&commit.commit.id) {
                    reached.insert(&commit.commit.id);
                    open.extend(
                        commit.parents.iter().filter_map(|parent| by_id.get(parent).copied()),
                    );
                }
            }
            let is_in_it =
                |commit: &&Logged| commit.parents.len() == 1 && reached.contains(&commit.commit.id);
            Stretch { commits: commits.iter().filter(is_in_it).collect(), goal }
        };
        Ok(ends.into_iter().map(stretch).collect())
    }

    /// `resolved` are the paths that are already as the `goal` has them.
    fn pick(
        &self,
        work: Transplant<'_>,
        Logged { commit, parents, author, message }: &Logged,
        top: Commit,
        goal: &ObjectId,
        resolved: &mut BTreeSet<RepoPath>,
    ) -> Result<Commit, MergeError> {
        let repository = self.repository;
        let parent = &parents[0];
        if *parent == top.id {
            return Ok(commit.clone());
        }
        // With the same parent, the two merge as a cherry-pick does.
        let ours = repository.commit_tree(
            &top.tree,
            &[parent],
            "The rebased work so far",
            Signature::TOOL,
        )?;
        let prediction =
            repository.predict(work.layout.merge_site(&self.branch), ours.id.as_str(), &commit.id);
        let mut tree = match &prediction {
            Prediction::Clean(tree)
                if *tree == top.tree && !repository.diff(parent, &commit.id)?.is_empty() =>
            {
                return Ok(top);
            }
            Prediction::Clean(tree) | Prediction::Conflicts(tree, _) => tree.clone(),
            Prediction::Unknown(reason) => {
                return Err(Blocker::Unchecked { reason: reason.clone() }.into());
            }
        };
        resolved.extend(prediction.conflicts().iter().cloned());
        if !resolved.is_empty() {
            let mut changes = repository.diff(&tree, goal)?;
            changes.retain(|change| resolved.contains(&change.path));
            tree = repository.tree_with(&tree, changes)?;
        }
        repository.commit_by(Some(author), &tree, &[&top.id], message, self.signature)
    }
}

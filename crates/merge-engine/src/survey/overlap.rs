//! Which branches have changed the same files, and which of those would conflict.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Standing, Subject};
use crate::repository::{Change, Graph, Layout};
use crate::{BranchName, MergeError, Outcome, RepoPath, Repository};

/// Another branch that has changed some of the same files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Overlap {
    /// The other branch.
    pub branch: BranchName,
    /// The files that both have changed, leaving out what one has only from the other.
    pub files: Vec<RepoPath>,
    /// Whether the two would conflict with each other.
    pub outcome: Outcome,
    /// Where they would. Git invents some of these names, and some conflicts have none.
    pub conflicts: Vec<RepoPath>,
}

/// The files that each pair of subjects shares, by their indexes, the lower one first.
type Shared<'s> = BTreeMap<(usize, usize), Vec<&'s RepoPath>>;

impl Repository {
    /// For each subject, its overlaps. A pair in which neither is among the first `shown` is left out.
    pub(super) fn overlaps(
        &self,
        layout: &Layout,
        subjects: &[Subject<'_>],
        graph: Option<&Graph>,
        shown: usize,
    ) -> Result<Vec<Vec<Overlap>>, MergeError> {
        let mut shared = shared_files(subjects, shown);
        if let Some(graph) = graph {
            self.leave_out_inherited(&mut shared, subjects, graph)?;
        }
        let merges: Vec<_> = shared
            .keys()
            .map(|&(left, right)| (&subjects[left].head.id, &subjects[right].head.id))
            .collect();
        let predictions = self.predictions(
            subjects.first().and_then(|first| layout.merge_site(&first.base)),
            &merges,
        );

        let mut overlaps = vec![Vec::new(); subjects.len()];
        for (((left, right), files), prediction) in shared.into_iter().zip(predictions) {
            let mut conflicts = prediction.conflicts().to_vec();
            // A conflict in other files is with the base, of which one has more than the other.
            let is_with_base = |path: &RepoPath| {
                !files.contains(&path)
                    && [left, right]
                        .iter()
                        .any(|&side| subjects[side].prediction.conflicts().contains(path))
            };
            conflicts.retain(|path| !is_with_base(path));
            let outcome = if conflicts.is_empty() && !prediction.conflicts().is_empty() {
                Outcome::Clean
            } else {
                prediction.outcome()
            };
            for (side, other) in [(left, right), (right, left)] {
                let branch = subjects[other].branch.clone();
                let files = files.iter().copied().cloned().collect();
                overlaps[side].push(Overlap {
                    branch,
                    files,
                    outcome,
                    conflicts: conflicts.clone(),
                });
            }
        }
        Ok(overlaps)
    }

    /// Where one branch has commits of the other, only what each did after they parted counts.
    fn leave_out_inherited(
        &self,
        shared: &mut Shared<'_>,
        subjects: &[Subject<'_>],
        graph: &Graph,
    ) -> Result<(), MergeError> {
        let mut kin = Vec::new();
        let mut pairs = Vec::new();
        for (&(left, right), files) in shared.iter_mut() {
            let left = &subjects[left];
            let right = &subjects[right];
            let are_kin = [left, right]
                .iter()
                .any(|side| graph.share_beyond(&left.tip.id, &right.tip.id, &side.base_tip.id));
            if are_kin && let Some(parted) = graph.fork_point(&left.tip.id, &right.tip.id) {
                pairs.extend([(&parted.tree, &left.head.tree), (&parted.tree, &right.head.tree)]);
                kin.push(files);
            }
        }
        for (files, since) in kin.into_iter().zip(self.diffs(&pairs)?.chunks(2)) {
            let both = &Change::paths(&since[0]) & &Change::paths(&since[1]);
            files.retain(|file| both.contains(*file));
        }
        shared.retain(|_, files| !files.is_empty());
        Ok(())
    }
}

fn shared_files<'s>(subjects: &'s [Subject<'_>], shown: usize) -> Shared<'s> {
    let mut changed_by = HashMap::<&RepoPath, Vec<usize>>::new();
    let mut shared = Shared::new();
    for (index, subject) in
        subjects.iter().enumerate().filter(|(_, subject)| subject.standing == Standing::Unlanded)
    {
        for Change { path, .. } in &subject.changes {
            let others = changed_by.entry(path).or_default();
            for &other in others.iter().take_while(|&&other| other < shown) {
                shared.entry((other, index)).or_default().push(path);
            }
            others.push(index);
        }
    }
    shared
}

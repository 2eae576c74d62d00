//! How several commits are related, from two calls to git however many there are.

use std::collections::HashMap;

use super::Commit;
use crate::{MergeError, ObjectId, Repository};

/// The commits from some tips down to one that they all have.
pub(crate) struct Graph {
    /// Each comes before its parents.
    commits: Vec<Commit>,
    /// For each tip, which of the commits it leads to.
    reach: HashMap<ObjectId, Vec<bool>>,
}

impl Repository {
    /// None if the tips have no commit in common.
    pub(crate) fn graph(&self, tips: &[&ObjectId]) -> Result<Option<Graph>, MergeError> {
        let Some(common) = self.git(&["merge-base", "--octopus"]).args(tips).maybe()? else {
            return Ok(None);
        };
        let walk = self.git(&["rev-list", "--topo-order", "--format=%H %T %P"]).args(tips);
        let listing = walk.args(["--not", &format!("{common}^@"), "--"]).text()?;
        let lines = listing.lines().filter(|line| !line.starts_with("commit "));
        let rows: Vec<Vec<&str>> = lines.map(|line| line.split_whitespace().collect()).collect();
        let numbers: HashMap<&str, usize> = rows.iter().map(|row| row[0]).zip(0..).collect();
        let parents: Vec<Vec<usize>> = rows
            .iter()
            .map(|row| row[2..].iter().filter_map(|id| numbers.get(id).copied()).collect())
            .collect();

        let reach = |tip: &&ObjectId| {
            let mut reached: Vec<bool> = rows.iter().map(|row| row[0] == tip.as_str()).collect();
            for (number, parents) in parents.iter().enumerate() {
                if reached[number] {
                    parents.iter().for_each(|&parent| reached[parent] = true);
                }
            }
            ((*tip).clone(), reached)
        };
        let commit =
            |row: &Vec<&str>| Commit { id: ObjectId(row[0].into()), tree: ObjectId(row[1].into()) };
        Ok(Some(Graph {
            reach: tips.iter().map(reach).collect(),
            commits: rows.iter().map(commit).collect(),
        }))
    }

    /// How many commits `tip` has that `other` lacks.
    pub(crate) fn count_beyond(
        &self,
        tip: &ObjectId,
        other: &ObjectId,
    ) -> Result<usize, MergeError> {
        let count = self.git(&["rev-list", "--count", &format!("{other}..{tip}"), "--"]).text()?;
        Ok(count.parse().unwrap_or_default())
    }
}

impl Graph {
    fn marks(&self, left: &ObjectId, right: &ObjectId) -> impl Iterator<Item = (bool, bool)> {
        self.reach[left].iter().copied().zip(self.reach[right].iter().copied())
    }

    /// How many commits `tip` has that `other` lacks.
    pub(crate) fn count_beyond(&self, tip: &ObjectId, other: &ObjectId) -> usize {
        self.marks(tip, other).filter(|&marks| marks == (true, false)).count()
    }

    /// The newest commit that two tips share.
    pub(crate) fn fork_point(&self, left: &ObjectId, right: &ObjectId) -> Option<&Commit> {
        Some(&self.commits[self.marks(left, right).position(|marks| marks == (true, true))?])
    }

    /// Whether two tips share a commit that `base` lacks.
    pub(crate) fn share_beyond(&self, left: &ObjectId, right: &ObjectId, base: &ObjectId) -> bool {
        self.marks(left, right)
            .zip(&self.reach[base])
            .any(|(marks, &is_in_base)| marks == (true, true) && !is_in_base)
    }
}

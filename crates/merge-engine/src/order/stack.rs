//! A batch as commits: each entry's on top of the base, made with no checkout and on no branch.

use std::path::PathBuf;

use super::LandOptions;
use crate::gate::{Committer, Incoming, Occasion, Origin};
use crate::repository::{Change, Commit, Layout, Prediction, Replacement, with_unlisted};
use crate::strategy::Transplant;
use crate::{
    Blocker, BranchName, Edit, MergeError, ObjectId, RepoPath, Repository, Strategy, Surroundings,
};

pub(super) struct Stack<'r> {
    repository: &'r Repository,
    options: &'r LandOptions,
    surroundings: &'r dyn Surroundings,
    layout: Layout,
    pub(super) base: BranchName,
    /// Its upstream's, if that is ahead.
    pub(super) base_tip: Commit,
    pub(super) local_tip: ObjectId,
    pub(super) layers: Vec<Layer>,
    committer: Committer<'r>,
    /// The base's checkout, and the user's work in it.
    checkout: Option<(PathBuf, Vec<Edit>)>,
}

pub(super) struct Layer {
    pub(super) branch: BranchName,
    pub(super) tip: Commit,
    pub(super) docs: Vec<RepoPath>,
    merge: Commit,
    /// The PR docs of this layer and those below that `merge` still has.
    lingering: Vec<RepoPath>,
}

impl<'r> Stack<'r> {
    pub(super) fn on(
        repository: &'r Repository,
        base: &BranchName,
        options: &'r LandOptions,
        surroundings: &'r dyn Surroundings,
    ) -> Result<Self, MergeError> {
        let layout = repository.layout()?;
        let base = &layout.find(base)?;
        let work = |path: PathBuf| {
            let edits = [repository.dirt(&path)?.edits, repository.hidden_edits(&path)?].concat();
            Ok::<_, MergeError>((path, edits))
        };
        Ok(Self {
            repository,
            base: base.clone(),
            base_tip: layout.base_tip(base).clone(),
            local_tip: layout.tip(base).id.clone(),
            layers: Vec::new(),
            committer: Committer::landing_on(repository, &layout, base, surroundings)?,
            checkout: layout
                .checkout(base)
                .map(|worktree| work(worktree.path.clone()))
                .transpose()?,
            options,
            surroundings,
            layout,
        })
    }

    pub(super) fn branches(&self, size: usize) -> Vec<BranchName> {
        self.layers[..size].iter().map(|layer| layer.branch.clone()).collect()
    }

    /// What each of the first `size` entries became, unless its own commits land.
    pub(super) fn replacements(&self, size: usize) -> Vec<(&BranchName, Replacement)> {
        let layers =
            self.layers[..size].iter().filter(|_| self.options.strategy != Strategy::Merge);
        layers
            .map(|layer| {
                (
                    &layer.branch,
                    Replacement { old: layer.tip.id.clone(), new: layer.merge.id.clone() },
                )
            })
            .collect()
    }

    /// What the base would be at with the first `size` layers: their merges, and then one commit
    /// that removes their PR docs.
    pub(super) fn result(&self, size: usize) -> Result<Commit, MergeError> {
        let Some(Layer { merge, lingering, .. }) = self.layers[..size].last() else {
            return Ok(self.base_tip.clone());
        };
        if lingering.is_empty() {
            return Ok(merge.clone());
        }
        let tree = self.repository.tree_without(&merge.tree, lingering)?;
        self.committer.commit(
            &tree,
            &merge.id,
            Origin::Towpath,
            &self.options.gate.pr_docs_message(),
        )
    }

    /// Returns false if it does not merge with what is below it.
    pub(super) fn push(&mut self, branch: &BranchName, tip: Commit) -> Result<bool, MergeError> {
        let repository = self.repository;
        let wanted = doc_paths(&self.options.pr_docs, branch, self.layout.session_name(branch));
        let strategy = self.options.strategy;
        let (below, mut lingering) = match self.layers.last() {
            // Two sessions that each write a `PR.md` must not conflict over it.
            Some(top) if wanted.iter().any(|(path, _)| top.lingering.contains(path)) => {
                (self.result(self.layers.len())?, Vec::new())
            }
            Some(top) => (top.merge.clone(), top.lingering.clone()),
            None => (self.base_tip.clone(), Vec::new()),
        };
        let site = self.layout.merge_site(&self.base);
        let graft = repository.graft(&self.layout, branch, &tip.id, &below)?;
        let partner = &graft.as_ref().unwrap_or(&below).id;
        let (tree, existing) = if repository.contains(&tip.id, &below.id)? {
            (tip.tree.clone(), Some(&tip).filter(|_| strategy == Strategy::Merge))
        } else if repository.contains(partner, &tip.id)? {
            (below.tree.clone(), Some(&below))
        } else if let Prediction::Clean(tree) = repository.predict(site, partner.as_str(), &tip.id)
        {
            (tree, None)
        } else {
            return Ok(false);
        };
        // The branch may have moved since it was looked at, and an earlier entry may have brought a filter.
        let changes = &repository.diff(&below.tree, &tree)?;
        let incoming =
            Incoming { head: &tip.id, tree: &tree, changes, options: &self.options.gate };
        let faults = repository.screen_incoming(&self.layout, &below, &[incoming])?.remove(0);
        MergeError::unless_clear(Blocker::without_consented(faults, self.surroundings))?;

        let is_doc = |change: &Change| {
            let is_named = |(path, is_own): &(RepoPath, bool)| {
                *path == change.path && (*is_own || change.old.is_none())
            };
            change.new.is_some() && wanted.iter().any(is_named)
        };
        let mut incoming = repository.diff(&self.base_tip.tree, &tree)?;
        incoming.retain(|change| !lingering.contains(&change.path));
        let (docs, mut changes): (Vec<_>, Vec<_>) = incoming.into_iter().partition(is_doc);
        if self.local_tip != self.base_tip.id {
            changes.extend(repository.diff(&self.local_tip, &self.base_tip.id)?);
        }
        if let Some((checkout, edits)) = &self.checkout {
            let edits = with_unlisted(checkout, &changes, edits.clone());
            if let Some(blocker) =
                Blocker::if_overwritten(&self.base, &Change::paths(&changes), &edits)
            {
                return Err(blocker.into());
            }
        }
        let docs = Vec::from_iter(Change::paths(&docs));
        let tree = if strategy == Strategy::Squash && !docs.is_empty() {
            repository.tree_without(&tree, &docs)?
        } else {
            lingering.extend(docs.iter().cloned());
            tree
        };
        let merge = match existing {
            Some(commit) => commit.clone(),
            None if strategy != Strategy::Merge && tree == below.tree => below.clone(),
            None => {
                let work = Transplant {
                    layout: &self.layout,
                    branch,
                    tip: &tip.id,
                    onto: &below,
                    tree: &tree,
                };
                self.committer.land(work, strategy, &self.options.gate, Occasion::LandRun)?
            }
        };
        self.layers.push(Layer { branch: branch.clone(), tip, docs, merge, lingering });
        Ok(true)
    }
}

/// Each path, and whether it is named after the branch.
fn doc_paths(patterns: &[String], branch: &BranchName, name: &str) -> Vec<(RepoPath, bool)> {
    let path = |pattern: &String| {
        let path = pattern.replace("{name}", name).replace("{branch}", branch.as_str());
        (RepoPath::from(path.trim_start_matches("./")), path != *pattern)
    };
    patterns.iter().map(path).collect()
}

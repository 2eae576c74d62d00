//! A batch as commits: merges on top of the base, made with no checkout and on no branch.

use std::path::PathBuf;

use super::LandOptions;
use crate::gate::{Committer, Incoming, Occasion};
use crate::repository::{Change, Commit, Layout, Prediction, with_unlisted};
use crate::{Blocker, BranchName, Edit, MergeError, RepoPath, Repository, Surroundings};

pub(super) struct Stack<'r> {
    repository: &'r Repository,
    options: &'r LandOptions,
    surroundings: &'r dyn Surroundings,
    layout: Layout,
    pub(super) base: BranchName,
    pub(super) base_tip: Commit,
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
            base_tip: layout.tip(base).clone(),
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
        self.committer.commit(&tree, &merge.id, None, &self.options.gate.pr_docs_message())
    }

    /// Returns false if it does not merge with what is below it.
    pub(super) fn push(&mut self, branch: &BranchName, tip: Commit) -> Result<bool, MergeError> {
        let repository = self.repository;
        let wanted = doc_paths(&self.options.pr_docs, branch);
        let (below, mut lingering) = match self.layers.last() {
            // Two sessions that each write a `PR.md` must not conflict over it.
            Some(top) if wanted.iter().any(|(path, _)| top.lingering.contains(path)) => {
                (self.result(self.layers.len())?, Vec::new())
            }
            Some(top) => (top.merge.clone(), top.lingering.clone()),
            None => (self.base_tip.clone(), Vec::new()),
        };
        let site = self.layout.merge_site(&self.base);
        let (tree, existing) = if repository.contains(&tip.id, &below.id)? {
            (tip.tree.clone(), Some(&tip))
        } else if repository.contains(&below.id, &tip.id)? {
            (below.tree.clone(), Some(&below))
        } else if let Prediction::Clean(tree) = repository.predict(site, below.id.as_str(), &tip.id)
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
        let (docs, changes): (Vec<_>, Vec<_>) = incoming.into_iter().partition(is_doc);
        if let Some((checkout, edits)) = &self.checkout {
            let edits = with_unlisted(checkout, &changes, edits.clone());
            if let Some(blocker) =
                Blocker::if_overwritten(&self.base, &Change::paths(&changes), &edits)
            {
                return Err(blocker.into());
            }
        }
        let merge = match existing {
            Some(commit) => commit.clone(),
            None => {
                let message =
                    self.options.gate.landing_message(Occasion::LandRun, branch, &self.base);
                self.committer.commit(&tree, &below.id, Some((branch, &tip.id)), &message)?
            }
        };
        let docs = Vec::from_iter(Change::paths(&docs));
        lingering.extend(docs.iter().cloned());
        self.layers.push(Layer { branch: branch.clone(), tip, docs, merge, lingering });
        Ok(true)
    }
}

/// Each path, and whether it is named after the branch.
fn doc_paths(patterns: &[String], branch: &BranchName) -> Vec<(RepoPath, bool)> {
    let path = |pattern: &String| {
        let path =
            pattern.replace("{name}", branch.session_name()).replace("{branch}", branch.as_str());
        (RepoPath::from(path.trim_start_matches("./")), path != *pattern)
    };
    patterns.iter().map(path).collect()
}

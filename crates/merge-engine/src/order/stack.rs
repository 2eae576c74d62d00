//! A batch as commits: merges on top of the base, made with no checkout and on no branch.

use std::path::PathBuf;

use crate::change::merge_message;
use crate::repository::{Change, Commit, Layout, Prediction, Signature, with_unlisted};
use crate::{Blocker, BranchName, Edit, Error, RepoPath, Repository};

pub(super) struct Stack<'r> {
    repository: &'r Repository,
    pub(super) base: BranchName,
    pub(super) base_tip: Commit,
    pub(super) layers: Vec<Layer>,
    signature: Signature,
    site: Option<PathBuf>,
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

pub(super) enum Misfit {
    /// It does not merge with what is below it.
    Clash,
    Blocked(Blocker),
}

impl<'r> Stack<'r> {
    pub(super) fn on(
        repository: &'r Repository,
        layout: &Layout,
        base: &BranchName,
    ) -> Result<Self, Error> {
        let work = |path: PathBuf| {
            let edits = [repository.dirt(&path)?.edits, repository.hidden_edits(&path)?].concat();
            Ok::<_, Error>((path, edits))
        };
        Ok(Self {
            repository,
            base: base.clone(),
            base_tip: layout.tip(base).clone(),
            layers: Vec::new(),
            signature: repository.signature()?,
            site: layout.merge_site(base).map(Into::into),
            checkout: layout.checkout(base).map(|own| work(own.path.clone())).transpose()?,
        })
    }

    pub(super) fn branches(&self, size: usize) -> Vec<BranchName> {
        self.layers[..size].iter().map(|layer| layer.branch.clone()).collect()
    }

    /// What the base would be at with the first `size` layers: their merges, and then one commit
    /// that removes their PR docs.
    pub(super) fn result(&self, size: usize) -> Result<Commit, Error> {
        let Some(Layer { merge, lingering, .. }) = self.layers[..size].last() else {
            return Ok(self.base_tip.clone());
        };
        if lingering.is_empty() {
            return Ok(merge.clone());
        }
        let tree = self.repository.tree_without(&merge.tree, lingering)?;
        self.repository.commit_tree(
            &tree,
            &[&merge.id],
            "Remove the PR docs of landed work",
            self.signature,
        )
    }

    pub(super) fn push(
        &mut self,
        branch: &BranchName,
        tip: Commit,
        pr_docs: &[String],
    ) -> Result<Option<Misfit>, Error> {
        let (repository, wanted) = (self.repository, doc_paths(pr_docs, branch));
        let (below, mut lingering) = match self.layers.last() {
            // Two sessions that each write a `PR.md` must not conflict over it.
            Some(top) if wanted.iter().any(|(path, _)| top.lingering.contains(path)) => {
                (self.result(self.layers.len())?, Vec::new())
            }
            Some(top) => (top.merge.clone(), top.lingering.clone()),
            None => (self.base_tip.clone(), Vec::new()),
        };
        let merge = if repository.contains(&tip.id, &below.id)? {
            tip.clone()
        } else if repository.contains(&below.id, &tip.id)? {
            below.clone()
        } else if let Prediction::Clean(tree) =
            repository.predict(self.site.as_deref(), below.id.as_str(), &tip.id)
        {
            repository.commit_tree(
                &tree,
                &[&below.id, &tip.id],
                &merge_message(branch, &self.base),
                self.signature,
            )?
        } else {
            return Ok(Some(Misfit::Clash));
        };

        let is_doc = |change: &Change| {
            let is_named = |(path, is_own): &(RepoPath, bool)| {
                *path == change.path && (*is_own || change.old.is_none())
            };
            change.new.is_some() && wanted.iter().any(is_named)
        };
        let mut incoming = repository.diff(&self.base_tip.id, &merge.id)?;
        incoming.retain(|change| !lingering.contains(&change.path));
        let (docs, changes): (Vec<_>, Vec<_>) = incoming.into_iter().partition(is_doc);
        if let Some((checkout, edits)) = &self.checkout {
            let edits = with_unlisted(checkout, &changes, edits.clone());
            if let Some(blocker) =
                Blocker::if_overwritten(&self.base, &Change::paths(&changes), &edits)
            {
                return Ok(Some(Misfit::Blocked(blocker)));
            }
        }
        let docs = Vec::from_iter(Change::paths(&docs));
        lingering.extend(docs.iter().cloned());
        self.layers.push(Layer { branch: branch.clone(), tip, docs, merge, lingering });
        Ok(None)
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

//! The remote branches that local ones track, as they were last fetched.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Commit, Layout};
use crate::{BranchName, MergeError, ObjectId, Progress, Repository, Surroundings};

const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules"];

/// The remote branch that a local one tracks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Upstream {
    /// What it is called here, such as `origin/main`.
    pub name: BranchName,
    /// Its remote.
    pub remote: String,
    /// What it is called there.
    pub branch: String,
    /// How many commits the local branch has that it lacks.
    pub ahead: usize,
    /// How many it has that the local branch lacks.
    pub behind: usize,
}

impl Upstream {
    /// From what `for-each-ref` gives for `%(upstream)`, and its `remoteref` and `remotename`.
    pub(super) fn parse(tracking: &str, there: &str, remote: &str) -> Option<Self> {
        Some(Self {
            name: BranchName::from_remote(tracking)?,
            remote: remote.to_owned(),
            branch: there.strip_prefix("refs/heads/")?.to_owned(),
            ahead: 0,
            behind: 0,
        })
    }

    /// Whether each has commits that the other lacks.
    pub fn has_diverged(&self) -> bool {
        self.ahead > 0 && self.behind > 0
    }
}

impl Repository {
    /// Fetches each remote that a branch tracks, or else `origin`, and returns their names.
    pub fn fetch(&self) -> Result<Vec<String>, MergeError> {
        let layout = self.layout()?;
        let in_use = |branch: &BranchName| {
            layout.is_long_lived(branch)
                || layout.checkout(branch).is_some()
                || layout.recorded_bases.values().any(|base| base == branch)
        };
        let tracked = layout.upstreams.iter().filter(|(branch, _)| in_use(branch));
        let tracked = BTreeSet::from_iter(tracked.map(|(_, upstream)| upstream.remote.as_str()));
        let is_wanted = |remote: &&str| {
            tracked.contains(remote)
                || (tracked.is_empty() && *remote == "origin")
                || layout
                    .recorded_bases
                    .values()
                    .any(|base| base.as_str().starts_with(&format!("{remote}/")))
        };
        let remotes = self.git(&["remote"]).text()?;
        let remotes = Vec::from_iter(remotes.lines().filter(is_wanted).map(str::to_owned));
        for remote in &remotes {
            self.fetch_from(&layout, remote, &[])?;
        }
        Ok(remotes)
    }

    /// Fetches one branch of a remote, and returns what it is called here.
    pub fn fetch_branch(&self, remote: &str, branch: &str) -> Result<BranchName, MergeError> {
        let refspec = format!("+refs/heads/{branch}:refs/remotes/{remote}/{branch}");
        self.fetch_from(&self.layout()?, remote, &[&refspec])?;
        Ok(format!("{remote}/{branch}").into())
    }

    /// Makes a local branch of a remote's ref, unless there is one of that name.
    pub fn fetch_as(
        &self,
        remote: &str,
        reference: &str,
        branch: &BranchName,
    ) -> Result<(), MergeError> {
        if self.has_branch(branch)? {
            return Ok(());
        }
        self.fetch_from(&self.layout()?, remote, &[&format!("{reference}:{}", branch.full())])
    }

    fn fetch_from(
        &self,
        layout: &Layout,
        remote: &str,
        refspecs: &[&str],
    ) -> Result<(), MergeError> {
        // A remote's relative path is from the top of the main checkout.
        let fetch = self.git_in(&self.project_folder(layout), &FETCH);
        layout.git_hooks.apply(fetch).args(["--", remote]).args(refspecs).done()
    }

    /// Keeps the upstreams that are a branch's own, and counts how far each is from it.
    pub(super) fn measure_upstreams(&self, layout: &mut Layout) -> Result<(), MergeError> {
        let mut upstreams = std::mem::take(&mut layout.upstreams);
        upstreams.retain(|branch, upstream| {
            // `git switch -c fix origin/main` has `fix` track what is really its base.
            let there = BranchName::from(upstream.branch.as_str());
            let is_another_branch = there != *branch
                && !layout.is_long_lived(branch)
                && (layout.is_long_lived(&there) || layout.find(&there).is_ok());
            !is_another_branch && layout.remote_tips.contains_key(&upstream.name)
        });
        let apart = upstreams
            .iter()
            .filter(|(branch, upstream)| layout.tip(branch) != &layout.remote_tips[&upstream.name]);
        let apart = Vec::from_iter(apart.map(|(branch, _)| branch.full()));
        if !apart.is_empty() {
            let format = "--format=%(refname:strip=2) %(upstream:track,nobracket)";
            for line in self.git(&["for-each-ref", format]).args(apart).text()?.lines() {
                let words = Vec::from_iter(line.split([' ', ',']));
                let count = |side: &str| {
                    let pair = words[1..].windows(2).find(|pair| pair[0] == side);
                    pair.and_then(|pair| pair[1].parse().ok()).unwrap_or_default()
                };
                if let Some(upstream) = upstreams.get_mut(words[0]) {
                    upstream.ahead = count("ahead");
                    upstream.behind = count("behind");
                }
            }
        }
        layout.upstreams = upstreams;
        Ok(())
    }

    /// How many commits a branch's upstream has that neither it nor its base has had.
    pub(crate) fn unseen_upstream(
        &self,
        layout: &Layout,
        branch: &BranchName,
        base: &BranchName,
    ) -> Result<usize, MergeError> {
        match layout.upstreams.get(branch).filter(|upstream| upstream.behind > 0) {
            Some(upstream) => {
                let known = [&layout.tip(branch).id, &layout.base_tip(base).id];
                self.count_unseen(branch, &layout.remote_tips[&upstream.name].id, &known)
            }
            None => Ok(0),
        }
    }

    /// How many commits lead to `theirs`, and to none of the `known` ones nor to anywhere that the branch
    /// has been. What a rebase or an amendment replaced is thus no news.
    pub(crate) fn count_unseen(
        &self,
        branch: &BranchName,
        theirs: &ObjectId,
        known: &[&ObjectId],
    ) -> Result<usize, MergeError> {
        let reflog = self.reflog(branch)?;
        let seen = reflog.iter().map(|entry| &entry.commit.id).chain(known.iter().copied());
        let count =
            self.git(&["rev-list", "--count"]).arg(theirs).arg("--not").args(seen).arg("--");
        Ok(count.text()?.parse().unwrap_or_default())
    }
}

impl Layout {
    /// What work is measured against and built on: a base's upstream while that is only ahead of it.
    pub(crate) fn base_tip(&self, base: &BranchName) -> &Commit {
        match self.upstreams.get(base).filter(|upstream| upstream.ahead == 0) {
            Some(upstream) => &self.remote_tips[&upstream.name],
            None => self.tip(base),
        }
    }

    pub(crate) fn report_divergence(&self, base: &BranchName, surroundings: &dyn Surroundings) {
        if let Some(upstream) = self.upstreams.get(base).filter(|upstream| upstream.has_diverged())
        {
            surroundings.report(Progress::Diverged(base, upstream));
        }
    }

    /// A remote branch as a base: the local one that tracks it, if that has nothing of its own, else itself.
    pub(super) fn find_remote(&self, name: &BranchName) -> Option<BranchName> {
        let name = BranchName::from_remote(name.as_str()).unwrap_or_else(|| name.clone());
        let tracks_it = |upstream: &Upstream| upstream.name == name && upstream.ahead == 0;
        let local = self.upstreams.iter().find(|(_, upstream)| tracks_it(upstream));
        local
            .map(|(local, _)| local.clone())
            .or(self.remote_tips.contains_key(&name).then_some(name))
    }

    /// The remote branch that a person means by `origin/fix`, or by `fix` if `origin` or just one remote has that.
    pub(crate) fn remote_branch_named(&self, name: &str) -> Option<&BranchName> {
        let is_on_some_remote = |remote: &&BranchName| {
            remote.as_str().split_once('/').is_some_and(|(_, there)| there == name)
        };
        let only = Vec::from_iter(self.remote_tips.keys().filter(is_on_some_remote));
        let exact = |name: &str| self.remote_tips.get_key_value(name).map(|(name, _)| name);
        exact(name)
            .or_else(|| exact(&format!("origin/{name}")))
            .or(only.first().copied().filter(|_| only.len() == 1))
    }
}

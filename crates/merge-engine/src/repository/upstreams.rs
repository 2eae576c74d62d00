//! The remote branches that local ones track, as they were last fetched.

use std::collections::{BTreeMap, BTreeSet};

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

    /// Makes a local branch of a remote's ref, which `git pull` then follows, unless there is one of that name.
    pub fn fetch_as(
        &self,
        remote: &str,
        reference: &str,
        branch: &BranchName,
    ) -> Result<(), MergeError> {
        if self.has_branch(branch)? {
            return Ok(());
        }
        self.fetch_from(&self.layout()?, remote, &[&format!("{reference}:{}", branch.full())])?;
        [("remote", remote), ("merge", reference)].into_iter().try_for_each(|(setting, value)| {
            self.git(&["config", "--local", "--", &format!("branch.{branch}.{setting}"), value])
                .done()
        })
    }

    /// The commit that each of these refs is at on a remote, for those that it has.
    pub(crate) fn list_remote<'r>(
        &self,
        layout: &Layout,
        remote: &str,
        references: impl IntoIterator<Item = &'r str>,
    ) -> Result<BTreeMap<String, ObjectId>, MergeError> {
        let listing = self
            .git_in(&self.project_folder(layout), &["ls-remote", "--", remote])
            .args(references)
            .text()?;
        let entry = |line: &str| {
            let (id, name) = line.split_once('\t')?;
            Some((name.to_owned(), ObjectId::parse(id.as_bytes())?))
        };
        Ok(listing.lines().filter_map(entry).collect())
    }

    pub(crate) fn has_fetched(&self, id: &ObjectId) -> bool {
        self.offline().git(&["cat-file", "-e"]).arg(id).done().is_ok()
    }

    /// Whether a branch has the commit with this id. One that has not been fetched is on no branch.
    pub fn branch_has(&self, branch: &BranchName, commit: &str) -> Result<bool, MergeError> {
        match self.tip(branch)?.zip(ObjectId::parse(commit.as_bytes())) {
            Some((tip, commit)) if self.has_fetched(&commit) => self.contains(&tip, &commit),
            _ => Ok(false),
        }
    }

    pub(crate) fn fetch_from(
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
            !layout.is_another_branch(branch, &upstream.branch.as_str().into())
                && layout.remote_tips.contains_key(&upstream.name)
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

    /// How many commits of a branch's upstream would be left out if it landed.
    pub(crate) fn unseen_upstream(
        &self,
        layout: &Layout,
        branch: &BranchName,
        base: &BranchName,
    ) -> Result<usize, MergeError> {
        match layout.upstreams.get(branch).filter(|upstream| upstream.behind > 0) {
            Some(upstream) => Ok(self
                .lacking(layout, branch, base, &layout.remote_tips[&upstream.name].id)?
                .left_out),
            None => Ok(0),
        }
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

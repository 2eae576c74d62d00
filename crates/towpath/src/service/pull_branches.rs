//! From a branch to its pull request, and from a pull request to its branch.

use std::collections::HashSet;

use towpath_merge_engine::{
    BranchName, NewWorktree, ProposedHead, Repository, Standing, Unattended,
};
use towpath_pr_queue::{BranchPull, Forge, Problem, Pull, PullName, PullState, Remote};

use super::Towpath;
use crate::Error;
use crate::documents::BranchStatus;

impl Towpath {
    /// Asks GitHub for the pull request, the checks and the reviews of each worktree branch of the environment's
    /// repository, and saves them for [`branches`](Self::branches). What could not be looked up is returned.
    pub fn refresh_branches(
        &self,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Problem>, Error> {
        let repository = self.repository(self.environment.cwd())?;
        let statuses = repository.statuses(&Unattended)?;
        let forges = self.forges();
        let remotes = forges.remotes();
        let mut pushed = Vec::new();
        for branch in statuses.iter().map(|status| status.branch.as_str()) {
            pushed.extend(
                remotes.pushed_to(repository.folder(), branch)?.map(|remote| (remote.repo, branch)),
            );
        }
        let mut problems = Vec::new();
        for site in forges.each() {
            let its = Vec::from_iter(
                pushed.iter().filter(|(repo, _)| repo.host() == site.host()).cloned(),
            );
            if !its.is_empty() {
                problems.extend(self.links().refresh_branches(
                    &its,
                    &site.until(is_cancelled),
                    self.now(),
                ));
            }
        }
        Ok(problems)
    }

    /// Gives each branch the pull request that it was last seen to have. This asks nobody.
    pub(super) fn with_pull_requests(
        &self,
        repository: &Repository,
        mut branches: Vec<BranchStatus>,
    ) -> Vec<BranchStatus> {
        let names = HashSet::from_iter(branches.iter().map(|branch| branch.status.branch.as_str()));
        let seen = self.pulls_from(repository.folder(), &names);
        for BranchStatus { status, pull_request, .. } in &mut branches {
            // A name is used again, so one that has ended counts only while the branch is that same work.
            let has_landed = matches!(status.standing, Standing::Landed | Standing::Squashed);
            let is_its = |BranchPull { pull, .. }: &&BranchPull| {
                pull.head == status.branch.as_str()
                    && (pull.state.is_open()
                        || pull.head_commit == status.tip.as_str()
                        || (has_landed && pull.state == PullState::Merged))
            };
            *pull_request =
                seen.iter().filter(is_its).max_by_key(|seen| seen.pull.state.is_open()).cloned();
        }
        branches
    }

    /// Where the head of each worktree branch's last known pull request is kept.
    pub(super) fn proposed_heads(
        &self,
        repository: &Repository,
    ) -> Result<Vec<ProposedHead>, Error> {
        let branches = repository.branch_names()?;
        let seen = self
            .pulls_from(repository.folder(), &branches.iter().map(BranchName::as_str).collect());
        let forges = self.forges();
        let head = |BranchPull { pull, .. }| {
            let remote = forges.remotes().source_of(repository.folder(), &pull)?;
            Some(ProposedHead {
                branch: pull.head.into(),
                remote,
                reference: format!("refs/pull/{}/head", pull.name.number),
            })
        };
        let mut heads = Vec::from_iter(seen.into_iter().filter_map(head));
        heads.sort_by(|left, right| left.remote.cmp(&right.remote));
        Ok(heads)
    }

    /// Fetches the branch of the pull request that a person means. One from a fork becomes `pr-NUMBER`.
    pub(super) fn worktree_for_pull_named(
        &self,
        repository: &Repository,
        text: &str,
        trusts: bool,
    ) -> Result<(NewWorktree, Pull), Error> {
        let name = self.pull_name(repository, text)?;
        let forges = self.forges();
        // `gh` would send its Enterprise token to any host that it is given.
        if !forges.has(&name.repo.host()) {
            return Err(Error::UnknownHost { host: name.repo.host() });
        }
        let site = forges.github(name.repo.host());
        let on_host = |problem: Problem| problem.on(&name.repo.host());
        let pull = site.pull(&name).map_err(on_host)?;
        if !trusts && pull.author.login != site.viewer().map_err(on_host)? {
            return Err(Error::UntrustedPull { name: pull.name });
        }
        let source = forges.remotes().source_of(repository.folder(), &pull);
        let source = source.ok_or_else(|| Error::NoClone { repo: pull.name.repo.clone() })?;
        self.links().remember(std::slice::from_ref(&pull), &site, self.now());
        if let Some(new) = self.worktree_on_branch_of(repository, &pull)? {
            return Ok((new, pull));
        }
        let branch = BranchName::from(format!("pr-{}", name.number));
        repository.fetch_as(&source, &format!("refs/pull/{}/head", name.number), &branch)?;
        let mut new = NewWorktree::existing(branch.as_str());
        new.base = self.fetch_base_of(repository, &pull);
        Ok((new, pull))
    }

    /// Fetches a pull request's own branch. None if the clone has no remote for the repository that it is in.
    pub(super) fn worktree_on_branch_of(
        &self,
        repository: &Repository,
        pull: &Pull,
    ) -> Result<Option<NewWorktree>, Error> {
        let remotes = self.forges().remotes().all(repository.folder())?;
        let Some(remote) =
            remotes.iter().find(|remote| pull.head_repo.as_ref() == Some(&remote.repo))
        else {
            return Ok(None);
        };
        let branch = match repository.fetch_branch(&remote.name, &pull.head) {
            Ok(fetched) => fetched,
            Err(_) if repository.has_branch(&pull.head.as_str().into())? => {
                pull.head.as_str().into()
            }
            Err(_) => return Ok(None),
        };
        let mut new = NewWorktree::existing(branch.as_str());
        new.base = self.fetch_base_of(repository, pull);
        Ok(Some(new))
    }

    fn fetch_base_of(&self, repository: &Repository, pull: &Pull) -> Option<BranchName> {
        let remotes = self.forges().remotes().all(repository.folder()).ok()?;
        let remote = remotes.iter().find(|remote| remote.repo == pull.name.repo)?;
        let local = BranchName::from(pull.base.as_str());
        let fetched = repository.fetch_branch(&remote.name, &pull.base).ok();
        Some(local).filter(|local| repository.has_branch(local).unwrap_or_default()).or(fetched)
    }

    /// A bare number is of the repository that `gh` would take it to be of.
    fn pull_name(&self, repository: &Repository, text: &str) -> Result<PullName, Error> {
        let Ok(number) = text.trim_start_matches('#').parse() else { return Ok(text.parse()?) };
        let forges = self.forges();
        let remotes = forges.remotes();
        let rank = |remote: &Remote| {
            ["origin", "github", "upstream"].iter().position(|name| *name == remote.name)
        };
        let likeliest = remotes.all(repository.folder())?.into_iter().max_by_key(rank);
        let repo =
            remotes.chosen_for_pulls(repository.folder())?.or(likeliest.map(|remote| remote.repo));
        Ok(PullName { repo: repo.ok_or(Error::NoGitHubRemote)?, number })
    }
}

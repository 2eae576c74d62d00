//! Where a local branch is pushed to, by git's configuration.

use std::path::Path;

use towpath_platform::Environment;
use towpath_platform::git::{Git, GitCommand, GitProgram};

use super::addresses::Addresses;
use crate::{Host, Problem, ProblemKind, Pull, Readers, RepoName};

/// Reads local repositories with the git program.
pub struct Remotes<'a> {
    git: GitProgram,
    readers: &'a Readers,
    addresses: Addresses<'a>,
}

/// A remote that is on GitHub.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remote {
    /// Its name, or the URL that stands in for one.
    pub name: String,
    /// Its repository.
    pub repo: RepoName,
}

/// What an answer about a branch depends on.
#[derive(PartialEq, Eq)]
pub(super) struct Place {
    pub(super) head: Option<RepoName>,
    /// Its tip, and the checkout that it is in.
    position: String,
}

impl Place {
    pub(super) fn is_at(&self, commit: &str) -> bool {
        self.position.split_once(' ').is_some_and(|(tip, _)| tip == commit)
    }
}

impl<'a> Remotes<'a> {
    /// Runs the environment's git, in turn with other readers. A remote counts if it is on one of these hosts.
    pub fn new(environment: &Environment, hosts: &'a [Host], readers: &'a Readers) -> Self {
        Self {
            git: GitProgram::new(environment.programs()),
            readers,
            addresses: Addresses::new(environment, hosts),
        }
    }

    /// Where a branch is pushed to, or was before it was deleted. None if there is no such remote, or it is
    /// a folder.
    pub fn pushed_to(&self, repository: &Path, branch: &str) -> Result<Option<Remote>, Problem> {
        let listing =
            self.git(repository, &["config", "--null", "--get-regexp", r"^(remote|branch)\."])?;
        let settings =
            Vec::from_iter(listing.split('\0').filter_map(|setting| setting.split_once('\n')));
        let get =
            |key: &str| settings.iter().rfind(|(name, _)| *name == key).map(|(_, value)| *value);
        // A branch that was made from `upstream/main` tracks that, and is pushed elsewhere.
        let tracks_its_own =
            get(&format!("branch.{branch}.merge")) == Some(&format!("refs/heads/{branch}"));
        let names = Vec::from_iter(
            settings
                .iter()
                .filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url")),
        );
        let has_it = |name: &&str| {
            self.git(repository, &["show-ref", &format!("refs/remotes/{name}/{branch}")])
                .is_ok_and(|listed| !listed.is_empty())
        };
        let pushed_to = || {
            Some(Vec::from_iter(
                names.iter().copied().filter(|name| names.len() > 1 && has_it(name)),
            ))
            .filter(|found| found.len() == 1)?
            .pop()
        };
        let remote = get(&format!("branch.{branch}.pushremote"))
            .or(get("remote.pushdefault"))
            .or(get(&format!("branch.{branch}.remote")).filter(|_| tracks_its_own))
            .or_else(pushed_to)
            .or(names.iter().copied().find(|&name| name == "origin" || names.len() == 1));
        let Some(remote) = remote else { return Ok(None) };
        let written =
            ["pushurl", "url"].into_iter().filter_map(|key| get(&format!("remote.{remote}.{key}")));
        // `gh pr checkout` gives a branch a URL in place of a remote's name.
        let (written, used) = if names.contains(&remote) {
            (
                Vec::from_iter(written),
                self.git(repository, &["remote", "get-url", "--push", "--", remote])?,
            )
        } else {
            (vec![remote], self.git(repository, &["ls-remote", "--get-url", "--", remote])?)
        };
        Ok(self
            .repository_at(used.trim(), &written)?
            .map(|repo| Remote { name: remote.to_owned(), repo }))
    }

    /// Those that are fetched from GitHub.
    pub fn all(&self, repository: &Path) -> Result<Vec<Remote>, Problem> {
        let listing =
            self.git(repository, &["config", "--null", "--get-regexp", r"^remote\..*\.url$"])?;
        let remote = |setting: &str| {
            let (key, written) = setting.split_once('\n')?;
            let name = key.strip_prefix("remote.")?.strip_suffix(".url")?;
            let used = self.git(repository, &["remote", "get-url", "--", name]).ok()?;
            Some(Remote {
                name: name.to_owned(),
                repo: self.repository_at(used.trim(), &[written]).ok()??,
            })
        };
        Ok(listing.split('\0').filter_map(remote).collect())
    }

    /// The repository that `gh repo set-default` has chosen for a clone's pull requests.
    pub fn chosen_for_pulls(&self, repository: &Path) -> Result<Option<RepoName>, Problem> {
        let listing =
            self.git(repository, &["config", "--get-regexp", r"^remote\..*\.gh-resolved$"])?;
        let Some((key, value)) = listing.lines().find_map(|line| line.split_once(' ')) else {
            return Ok(None);
        };
        let remote = self
            .all(repository)?
            .into_iter()
            .find(|remote| key == format!("remote.{}.gh-resolved", remote.name));
        Ok(remote.map(|Remote { repo, .. }| {
            value.parse::<RepoName>().map_or(repo.clone(), |named| named.on(&repo.host()))
        }))
    }

    /// What a clone can fetch a pull request from: its remote for that repository, else, if it is a clone of
    /// the pull request's fork, that repository's URL.
    pub fn source_of(&self, repository: &Path, pull: &Pull) -> Option<String> {
        let remotes = self.all(repository).ok()?;
        let remote_for = |wanted: &RepoName| remotes.iter().find(|remote| remote.repo == *wanted);
        let by_fork = || {
            remote_for(pull.head_repo.as_ref()?).map(|_| format!("{}.git", pull.name.repo.url()))
        };
        remote_for(&pull.name.repo).map(|remote| remote.name.clone()).or_else(by_fork)
    }

    /// `used` is the URL after `insteadOf`. Where that is a mirror or a proxy, one that is `written` tells more.
    fn repository_at(&self, used: &str, written: &[&str]) -> Result<Option<RepoName>, Problem> {
        let found = self.addresses.repository(used);
        if matches!(found, Ok(Some(_))) {
            return found;
        }
        let mut others = written.iter().filter(|url| **url != used);
        others
            .find_map(|url| self.addresses.repository(url).ok()?)
            .map_or(found, |repo| Ok(Some(repo)))
    }

    pub(super) fn place(&self, repository: &Path, branch: &str) -> Result<Place, Problem> {
        let format = "--format=%(objectname) %(worktreepath)";
        let position =
            self.git(repository, &["for-each-ref", format, &format!("refs/heads/{branch}")])?;
        Ok(Place { head: self.pushed_to(repository, branch)?.map(|remote| remote.repo), position })
    }

    fn git(&self, repository: &Path, arguments: &[&str]) -> Result<String, Problem> {
        let failed = |why: String| {
            let message = format!("{} cannot be read: {}", repository.display(), why.trim());
            Problem::new(ProblemKind::Other, message, "see whether `git remote -v` works there")
        };
        let command = GitCommand {
            deadline: self.readers.deadline,
            ..GitCommand::new(repository, arguments)
        };
        let run = || self.git.run(command);
        let output = self.readers.in_turn(run)?.map_err(|error| failed(error.to_string()))?;
        match output.status.code() {
            // Git exits 1 when nothing matches.
            Some(0 | 1) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            _ => Err(failed(String::from_utf8_lossy(&output.stderr).into_owned())),
        }
    }
}

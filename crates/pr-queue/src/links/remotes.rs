//! Where a local branch is pushed to, by git's configuration.

use std::path::Path;

use towpath_platform::Programs;
use towpath_platform::git::{Git, GitCommand, GitProgram};

use crate::{Problem, ProblemKind, Pull, Readers, RepoName};

/// Reads local repositories with the git program.
pub struct Remotes<'a> {
    git: GitProgram,
    readers: &'a Readers,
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
    /// Runs the git among these programs, in turn with other readers.
    pub fn new(programs: &Programs, readers: &'a Readers) -> Self {
        Self { git: GitProgram::new(programs.clone()), readers }
    }

    /// The repository that a branch is pushed to, or was before it was deleted. None if there is no such
    /// remote, or it is a folder.
    pub fn head_repository(
        &self,
        repository: &Path,
        branch: &str,
    ) -> Result<Option<RepoName>, Problem> {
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
        let urls = ["pushurl", "url"].map(|key| get(&format!("remote.{remote}.{key}")));
        // `gh pr checkout` gives a branch a URL in place of a remote's name.
        let written = Vec::from_iter(urls.into_iter().flatten().chain([remote]));
        match written.iter().find_map(|url| on_github(url).ok()?) {
            Some(name) => Ok(Some(name)),
            None if !names.contains(&remote) => on_github(remote),
            None => on_github(
                self.git(repository, &["remote", "get-url", "--push", "--", remote])?.trim(),
            ),
        }
    }

    /// What a clone can fetch a pull request from: its remote for that repository, else, if it is a clone of
    /// the pull request's fork, that repository's URL.
    pub fn source_of(&self, repository: &Path, pull: &Pull) -> Option<String> {
        let listing = self
            .git(repository, &["config", "--null", "--get-regexp", r"^remote\..*\.url$"])
            .ok()?;
        let remote_for = |wanted: &RepoName| {
            let mut settings = listing.split('\0').filter_map(|setting| setting.split_once('\n'));
            let (key, _) = settings
                .find(|(_, url)| on_github(url).is_ok_and(|name| name.as_ref() == Some(wanted)))?;
            key.strip_prefix("remote.")?.strip_suffix(".url").map(str::to_owned)
        };
        let by_fork = || {
            remote_for(pull.head_repo.as_ref()?)
                .map(|_| format!("https://github.com/{}.git", pull.name.repo))
        };
        remote_for(&pull.name.repo).or_else(by_fork)
    }

    pub(super) fn place(&self, repository: &Path, branch: &str) -> Result<Place, Problem> {
        let format = "--format=%(objectname) %(worktreepath)";
        let position =
            self.git(repository, &["for-each-ref", format, &format!("refs/heads/{branch}")])?;
        Ok(Place { head: self.head_repository(repository, branch)?, position })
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

/// None for a URL that names no host. What comes before an `@` may be a token, and is never kept.
pub(super) fn host_and_path(url: &str) -> Option<(&str, &str)> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    (!host.is_empty()).then_some((host, path.trim_start_matches('/')))
}

fn on_github(url: &str) -> Result<Option<RepoName>, Problem> {
    let Some((host, path)) = host_and_path(url) else { return Ok(None) };
    let lower = host.to_ascii_lowercase();
    // `github.com-work` is the usual alias in an SSH configuration for a second account.
    if matches!(lower.as_str(), "github.com" | "www.github.com" | "ssh.github.com")
        || lower.starts_with("github.com-")
    {
        Ok(path.parse().ok())
    } else {
        Err(Problem::other_host(host))
    }
}

//! The pull request that each branch was last seen to have.

use std::collections::HashSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::Timestamp;

use super::Links;
use super::refresh::{few_at_a_time, unsaved};
use crate::cache::{Cache, Table};
use crate::problem::note;
use crate::{
    CacheError, CheckState, Forge, Problem, Pull, RepoName, ReviewDecision, ReviewerStanding,
};

/// By then a branch's name may well mean other work.
const REMEMBERED_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

/// A branch's pull request, as it was last seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BranchPull {
    /// The pull request.
    #[serde(flatten)]
    pub pull: Pull,
    /// How its checks stood, if it had any and they were asked about.
    pub checks: Option<CheckState>,
    /// What its reviews had decided, if anything.
    pub review: Option<ReviewDecision>,
    /// When that was.
    pub checked_at: Timestamp,
}

fn key(repository: &RepoName, branch: &str) -> String {
    format!("{} {branch}", repository.key())
}

impl BranchPull {
    pub(crate) fn new(
        pull: &Pull,
        standing: Option<&ReviewerStanding>,
        checked_at: Timestamp,
    ) -> Self {
        Self {
            pull: pull.clone(),
            checks: standing.and_then(|standing| standing.checks),
            review: standing.and_then(|standing| standing.review),
            checked_at,
        }
    }

    /// One that is over does not take the place of another that is open.
    pub(crate) fn store(&self, cache: &Cache) -> Result<(), CacheError> {
        let Some(repository) = &self.pull.head_repo else { return Ok(()) };
        let key = key(repository, &self.pull.head);
        let outranks = |old: Self| {
            old.pull.id != self.pull.id
                && old.pull.state.is_open()
                && !self.pull.state.is_open()
                && old.pull.created_at > self.pull.created_at
        };
        if cache.get(Table::Branches, &key)?.is_some_and(outranks) {
            Ok(())
        } else {
            cache.put(Table::Branches, &key, self)
        }
    }
}

impl Links {
    /// What is stored for the branches of these names, in whichever repository. This asks nobody.
    pub fn of_branches(
        &self,
        names: &HashSet<&str>,
        now: Timestamp,
    ) -> Result<Vec<BranchPull>, CacheError> {
        let mut found = Vec::new();
        for host in Cache::hosts(&self.cache_folder) {
            let cache = Cache::open(&self.cache_folder, &host)?;
            for key in cache.names(Table::Branches)? {
                if key.split_once(' ').is_some_and(|(_, name)| names.contains(name)) {
                    found.extend(cache.get::<BranchPull>(Table::Branches, &key)?);
                }
            }
        }
        found.retain(|seen| now.since(seen.checked_at) < REMEMBERED_FOR);
        Ok(found)
    }

    /// Asks one host for the pull request of each of these branches, with its checks and reviews, and stores them.
    pub fn refresh_branches(
        &self,
        branches: &[(RepoName, &str)],
        forge: &dyn Forge,
        now: Timestamp,
    ) -> Vec<Problem> {
        if let Err(pause) = self.expect_no_pause(forge, now) {
            return vec![pause];
        }
        let mut problems = Vec::new();
        let mut pulls = Vec::new();
        for found in few_at_a_time(branches, |(repository, branch)| {
            forge.pulls_from(repository, branch).whole()
        }) {
            match found {
                Ok(found) => pulls.extend(
                    found.into_iter().max_by_key(|pull| (pull.state.is_open(), pull.created_at)),
                ),
                Err(problem) => note(&mut problems, problem.on(&forge.host())),
            }
        }
        self.remember(&pulls, forge, now)
            .into_iter()
            .for_each(|problem| note(&mut problems, problem));
        _ = Cache::open(&self.cache_folder, &forge.host())
            .and_then(|cache| cache.obey(&mut problems, now));
        problems
    }

    /// Fails while a host's rate limit is in force.
    pub fn expect_no_pause(&self, forge: &dyn Forge, now: Timestamp) -> Result<(), Problem> {
        let pause =
            Cache::open(&self.cache_folder, &forge.host()).and_then(|cache| cache.pause(now));
        pause.ok().flatten().map_or(Ok(()), Err)
    }

    /// Stores pull requests that have just been seen, with the checks and reviews of those that are open.
    pub fn remember(&self, pulls: &[Pull], forge: &dyn Forge, now: Timestamp) -> Vec<Problem> {
        let open = Vec::from_iter(
            pulls.iter().filter(|pull| pull.state.is_open()).map(|pull| pull.id.as_str()),
        );
        let mut standings = forge.standings(&open).into_iter();
        let cache = Cache::open(&self.cache_folder, &forge.host());
        let mut problems = Vec::new();
        for pull in pulls {
            let standing = pull.state.is_open().then(|| standings.next()).flatten().transpose();
            let standing = standing
                .map_err(|problem| note(&mut problems, problem.on(&forge.host())))
                .ok()
                .flatten();
            if let Ok(cache) = &cache {
                // It is only a cache, and the next look fills it.
                _ = BranchPull::new(pull, standing.as_ref(), now).store(cache);
            }
            if let Err(error) = self.known.saw(&pull.name, pull, now) {
                note(&mut problems, unsaved(error));
            }
        }
        problems
    }
}

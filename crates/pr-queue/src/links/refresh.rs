//! Asking GitHub about branches and links, a few at a time.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use towpath_platform::store::StoreError;
use towpath_session_model::{PullRequest, Relation, Timestamp};

use super::addresses::host_and_path;
use super::{BranchWork, Links, Refreshed, Remotes};
use crate::cache::{Cache, Table};
use crate::problem::note;
use crate::readers::AT_ONCE;
use crate::{Forge, Found, Problem, ProblemKind, Pull, PullName, RepoName};

const FRESH_FOR: Duration = Duration::from_secs(60);

/// A branch's pull requests at one time.
#[derive(Serialize, Deserialize)]
struct Lookup {
    at: Timestamp,
    pulls: Vec<Pull>,
}

struct Refresh<'a> {
    links: &'a Links,
    sites: Vec<Site<'a>>,
    remotes: &'a Remotes<'a>,
    now: Timestamp,
    problems: Mutex<Vec<Problem>>,
}

struct Site<'a> {
    forge: &'a dyn Forge,
    /// Opened at its first use. None if it cannot be used, which only costs requests.
    cache: OnceLock<Mutex<Option<Cache>>>,
}

impl Links {
    /// Looks for the branches' pull requests, checks those that are linked, and remembers the state of each.
    /// Whatever was answered in the last minute is not asked again. Saving the matches is the caller's job.
    pub fn refresh(
        &self,
        (branches, links): (&[BranchWork], &[PullRequest]),
        forges: &[&dyn Forge],
        remotes: &Remotes<'_>,
        now: Timestamp,
    ) -> Refreshed {
        let sites = forges.iter().map(|&forge| Site { forge, cache: OnceLock::new() }).collect();
        let work = Refresh { links: self, sites, remotes, now, problems: Mutex::default() };
        let found = few_at_a_time(branches, |branch| {
            work.or_note(work.matches(branch)).unwrap_or_default()
        });
        let present = few_at_a_time(links, |link| work.or_note(work.check(&link.url))?);
        let mut matches = Vec::from_iter(found.into_iter().flatten().map(|pull| pull.url));
        let mut renamed = Vec::new();
        for (link, url) in
            links.iter().zip(present).filter_map(|(link, name)| Some((link, name?.url())))
        {
            if link.relation != Relation::Referenced && !url.eq_ignore_ascii_case(&link.url) {
                renamed.push(link.url.clone());
                matches.push(url);
            }
        }
        let mut problems =
            std::mem::take(&mut *work.problems.lock().unwrap_or_else(PoisonError::into_inner));
        for site in work.sites.iter().filter(|site| site.cache.get().is_some()) {
            let mut own = Vec::from_iter(
                problems.extract_if(.., |problem| problem.host == Some(site.forge.host())),
            );
            work.with_cache(site, |cache| {
                cache.obey(&mut own, now).ok()?;
                let is_fresh = |key: &str| {
                    cache.get(Table::Lookups, key).is_ok_and(|lookup: Option<Lookup>| {
                        lookup.is_some_and(|lookup| work.is_fresh(lookup.at))
                    })
                };
                cache.retain(Table::Lookups, is_fresh).ok()
            });
            problems.extend(own);
        }
        Refreshed { matches, renamed, problems }
    }
}

impl Refresh<'_> {
    fn matches(&self, work: &BranchWork) -> Result<Vec<Pull>, Problem> {
        let place = || self.remotes.place(&work.repository, &work.branch);
        let before = place()?;
        let Some(head) = &before.head else { return Ok(Vec::new()) };
        let Lookup { at, mut pulls } = self.look_up(self.site(head)?, head, &work.branch);
        if !pulls.is_empty() && place()? != before {
            return Err(Problem::changed(&work.branch));
        }
        let is_at_tip = |pull: &Pull| {
            pull.state.is_open()
                && before.is_at(&pull.head_commit)
                && work.span.is_none_or(|span| pull.created_at <= span.to)
        };
        pulls.retain(|pull| {
            work.commits.contains(&pull.head_commit)
                || is_at_tip(pull)
                || work.span.is_some_and(|span| span.is_near(pull))
        });
        for pull in &pulls {
            self.or_note(self.links.known.saw(&pull.name, pull, at).map_err(unsaved));
        }
        Ok(pulls)
    }

    fn site(&self, repository: &RepoName) -> Result<&Site<'_>, Problem> {
        let host = repository.host();
        self.sites
            .iter()
            .find(|site| site.forge.host() == host)
            .ok_or_else(|| Problem::other_host(host.as_str()))
    }

    fn pause(&self, site: &Site<'_>) -> Option<Problem> {
        self.with_cache(site, |cache| cache.pause(self.now).ok()?)
    }

    fn look_up(&self, site: &Site<'_>, head: &RepoName, branch: &str) -> Lookup {
        let key = format!("{} {branch}", head.key());
        let cached =
            self.with_cache(site, |cache| cache.get::<Lookup>(Table::Lookups, &key).ok()?);
        cached.filter(|cached| self.is_fresh(cached.at)).unwrap_or_else(|| {
            let Found { items, problem } =
                self.pause(site).map_or_else(|| site.forge.pulls_from(head, branch), Into::into);
            let lookup = Lookup { at: self.now, pulls: items };
            match problem {
                Some(problem) => self.or_note(Err(problem.on(&head.host()))),
                None => {
                    self.with_cache(site, |cache| cache.put(Table::Lookups, &key, &lookup).ok())
                }
            };
            lookup
        })
    }

    /// Returns its present name, if that is known.
    fn check(&self, url: &str) -> Result<Option<PullName>, Problem> {
        let other_host = |_| Problem::other_host(host_and_path(url).map_or(url, |(host, _)| host));
        let name: PullName = url.parse().map_err(other_host)?;
        // `gh` would send its enterprise token to any host that a transcript names.
        let site = self.site(&name.repo)?;
        let known = &self.links.known;
        let seen = known.read(&name).map_err(unsaved)?.seen;
        if seen.as_ref().is_some_and(|seen| self.is_fresh(seen.checked_at)) {
            return Ok(seen.map(|seen| seen.name));
        }
        // A name can pass to another repository after a rename, and an id cannot.
        let ask = || match &seen {
            Some(seen) => site.forge.sightings(&[&seen.id]).remove(0).map(|sighting| sighting.pull),
            None => site.forge.pull(&name),
        };
        match self.pause(site).map_or_else(ask, Err) {
            Ok(pull) => {
                let mut names = vec![&name, &pull.name];
                names.dedup();
                names
                    .into_iter()
                    .try_for_each(|name| known.saw(name, &pull, self.now))
                    .map_err(unsaved)?;
                Ok(Some(pull.name))
            }
            Err(problem) => {
                known.failed(&name, problem.kind).map_err(unsaved)?;
                self.or_note::<()>(Err(problem.on(&name.repo.host())));
                Ok(seen.map(|seen| seen.name))
            }
        }
    }

    fn is_fresh(&self, at: Timestamp) -> bool {
        at <= self.now.plus(FRESH_FOR) && self.now.since(at) < FRESH_FOR
    }

    fn with_cache<T>(&self, site: &Site<'_>, work: impl FnOnce(&Cache) -> Option<T>) -> Option<T> {
        let open = || Mutex::new(Cache::open(&self.links.cache_folder, &site.forge.host()).ok());
        work(site.cache.get_or_init(open).lock().unwrap_or_else(PoisonError::into_inner).as_ref()?)
    }

    fn or_note<T>(&self, result: Result<T, Problem>) -> Option<T> {
        result
            .map_err(|problem| {
                note(&mut self.problems.lock().unwrap_or_else(PoisonError::into_inner), problem)
            })
            .ok()
    }
}

pub(super) fn unsaved(error: StoreError) -> Problem {
    Problem::new(
        ProblemKind::Other,
        format!("a pull request's state cannot be saved: {error}"),
        "mend that, and refresh again",
    )
}

/// The answers, in the order of the items.
pub(super) fn few_at_a_time<'i, I: Sync, T: Send>(
    items: &'i [I],
    work: impl Fn(&'i I) -> T + Sync,
) -> Vec<T> {
    let shares = items.chunks(items.len().div_ceil(AT_ONCE).max(1));
    thread::scope(|scope| {
        let workers = Vec::from_iter(
            shares.map(|share| scope.spawn(|| Vec::from_iter(share.iter().map(&work)))),
        );
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("a look-up does not panic"))
            .collect()
    })
}

//! Pull requests: the queue, and those of one session.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use towpath_git_evidence::Branch;
use towpath_pr_queue::{
    BranchPull, BranchWork, Forge, GitHub, Health, Link, Links, Problem, ProblemKind, PullQueue,
    Queue, QueueEntry, Relationship, Thread, WorkPeriod,
};
use towpath_session_index::{Description, Involved, Involvement, PullRequestHead};
use towpath_session_model::{PullRequest, Relation, Session, SessionKey, SessionQuery, Warning};

use super::Towpath;
use crate::Error;
use crate::documents::{Prs, QueuedPull, SCHEMA_VERSION, Who};

impl Towpath {
    /// The stored queue, with the session that made each. With `all`, also those that are snoozed or are not
    /// waiting on the user. This never asks GitHub.
    pub fn prs(&self, all: bool) -> Result<Prs, Error> {
        let Queue { mut entries, health, .. } = self.stored_queue()?;
        let left_out = Vec::from_iter(entries.extract_if(.., |entry| !all && !entry.is_waiting()));
        let snoozed = left_out.iter().filter(|entry| entry.turn.attention.is_some()).count();
        Ok(Prs {
            snoozed,
            not_waiting: left_out.len() - snoozed,
            ..self.prs_document(entries, health)
        })
    }

    /// The same without the sessions, which is quicker.
    pub fn stored_queue(&self) -> Result<Queue, Error> {
        Ok(self.queue().read(self.now())?)
    }

    /// Makes one pass over each host and stores it. This is the daemon's call: the caller must hold its lock.
    pub fn fetch_queue(&self, is_cancelled: &(dyn Fn() -> bool + Sync)) -> Result<Queue, Error> {
        let forges = self.forges();
        let deadline = self.daemon_settings().pass_deadline;
        let site = |host| forges.github(host).until(is_cancelled).within(deadline);
        let sites = Vec::from_iter(self.polled_hosts().into_iter().map(site));
        Ok(self.queue().refresh(&as_forges(&sites), &self.config.prs.settings(), self.now())?)
    }

    /// The comments on one that wait for an answer, and all its unresolved threads, as the last pass read them.
    pub fn open_threads(&self, entry: &QueueEntry) -> Result<Vec<Thread>, Error> {
        Ok(self.queue().open_threads(entry, &self.config.prs.settings())?)
    }

    /// Hides one until something new happens on it, or for at most this long. The document has that one alone.
    pub fn snooze(&self, pull_request: &str, at_most: Option<Duration>) -> Result<Prs, Error> {
        let queue = self.queue();
        let now = self.now();
        let entry = queue.snooze(pull_request, at_most.map(|time| now.plus(time)), now)?;
        Ok(self.prs_document(vec![entry], queue.read(now)?.health))
    }

    /// Ends its snooze.
    pub fn unsnooze(&self, pull_request: &str) -> Result<Prs, Error> {
        let queue = self.queue();
        let now = self.now();
        let entry = queue.unsnooze(pull_request, now)?;
        Ok(self.prs_document(vec![entry], queue.read(now)?.health))
    }

    /// Asks GitHub for the pull requests of a session's branches and for the state of those that it links to,
    /// and saves them for [`show`](Self::show). What could not be looked up is returned, and loses nothing.
    pub fn refresh_pull_requests(
        &self,
        session: impl Into<SessionQuery>,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Problem>, Error> {
        let found = self.description(session)?;
        let forges = self.forges();
        let sites = Vec::from_iter(forges.each().map(|site| site.until(is_cancelled)));
        let work = (&branch_work(&found)[..], &found.evidence.pull_requests[..]);
        let mut refreshed =
            self.links().refresh(work, &as_forges(&sites), &forges.remotes(), self.now());
        if !refreshed.matches.is_empty() {
            refreshed.problems.extend(
                self.link(&found.session.key(), &refreshed.matches, &refreshed.renamed).err(),
            );
        }
        Ok(refreshed.problems)
    }

    /// Saves that these pull requests are from a session's branches, in place of their `old` URLs.
    pub(super) fn link(
        &self,
        session: &SessionKey,
        urls: &[String],
        old: &[String],
    ) -> Result<(), Problem> {
        self.look(|snapshot, _| snapshot.link(session, urls, old)).map_err(|error| {
            let message = format!("the session's pull requests cannot be saved: {error}");
            Problem::new(ProblemKind::Other, message, "mend that, and run the same command again")
        })
    }

    /// The links as they were last seen. Each of `links` gets the URL that it has now.
    pub(super) fn describe_links(
        &self,
        links: &mut Vec<PullRequest>,
        warnings: &mut Vec<Warning>,
    ) -> Vec<Link> {
        let (described, errors) = self.links().describe(links);
        warnings.extend(
            errors
                .into_iter()
                .map(|error| error.into_warning("a pull request's last state cannot be used")),
        );
        let current =
            Vec::from_iter(described.iter().map(|link| PullRequest::new(&link.url, link.relation)));
        links.retain(|link| current.contains(link));
        links.extend(Vec::from_iter(current.into_iter().filter(|link| !links.contains(link))));
        described
    }

    /// The pull requests that were last seen to be from these branches of a local repository.
    pub(super) fn pulls_from(
        &self,
        repository: &Path,
        branches: &HashSet<&str>,
    ) -> Vec<BranchPull> {
        let mut seen = self.links().of_branches(branches, self.now()).unwrap_or_default();
        if !seen.is_empty() {
            let remotes = self.forges().remotes().all(repository).unwrap_or_default();
            seen.retain(|seen| {
                remotes.iter().any(|remote| seen.pull.head_repo.as_ref() == Some(&remote.repo))
            });
        }
        seen
    }

    fn prs_document(&self, entries: Vec<QueueEntry>, health: Health) -> Prs {
        let makers = self.makers(&entries);
        Prs {
            schema_version: SCHEMA_VERSION,
            pull_requests: entries
                .into_iter()
                .zip(makers)
                .map(|(entry, session)| QueuedPull { entry, session })
                .collect(),
            snoozed: 0,
            not_waiting: 0,
            stale: health.fetched_at.is_none() || !health.problems.is_empty(),
            age_seconds: health.fetched_at.map(|time| self.now().since(time).as_secs()),
            health,
            warnings: self.config_warnings.clone(),
        }
    }

    pub(super) fn makers(&self, entries: &[QueueEntry]) -> Vec<Option<Involved>> {
        if entries.is_empty() {
            return Vec::new();
        }
        let made = Vec::from_iter(entries.iter().map(|QueueEntry { pull, turn, .. }| {
            let mut made = PullRequestHead::new(&pull.url, &pull.head_commit, &pull.base);
            // A session that has someone else's branch checked out is reviewing it.
            made.branch = (turn.relationship == Relationship::Author).then_some(&pull.head);
            made
        }));
        let forges = self.forges();
        let heads = Mutex::new(HashMap::new());
        let is_its_branch = |index: usize, session: &Session, branch: &Branch| {
            let pull = &entries[index].pull;
            let Some(repository) = &branch.repository else { return false };
            let ask = || Some(forges.remotes().pushed_to(repository, &branch.name).ok()??.repo);
            span(session, branch).is_some_and(|span| span.is_near(pull)) && {
                let mut heads = heads.lock().unwrap_or_else(PoisonError::into_inner);
                let head =
                    heads.entry((repository.clone(), branch.name.clone())).or_insert_with(ask);
                head.is_some() && *head == pull.head_repo
            }
        };
        let here = self.repository_of(self.environment.cwd());
        self.look(|snapshot, _| snapshot.makers(&made, here.as_deref(), &is_its_branch))
    }

    /// No transcript names a pull request that a person opened, but the stored queue has its head commit.
    pub(super) fn with_maker_in_queue(&self, thing: &str, mut who: Who) -> Who {
        let names_pull_request = thing.contains("/pull/")
            || thing.rsplit('#').next().is_some_and(|number| number.parse::<u32>().is_ok());
        let is_known =
            who.sessions.first().is_some_and(|first| first.involvement == Involvement::Created);
        if !names_pull_request || is_known || who.commit.is_some() {
            return who;
        }
        let entry = self.stored_queue().ok().and_then(|queue| queue.find(thing).ok().cloned());
        if let Some(Some(maker)) = self.makers(entry.as_slice()).pop() {
            who.sessions.retain(|known| known.session.key() != maker.session.key());
            who.sessions.insert(0, maker);
        }
        who
    }

    pub(super) fn queue(&self) -> PullQueue {
        PullQueue::new(&self.folders.cache, &self.folders.state)
    }

    pub(super) fn links(&self) -> Links {
        Links::new(&self.folders.cache, &self.folders.state)
    }
}

fn as_forges<'a>(sites: &'a [GitHub<'a>]) -> Vec<&'a dyn Forge> {
    sites.iter().map(|site| site as &dyn Forge).collect()
}

fn span(session: &Session, branch: &Branch) -> Option<WorkPeriod> {
    Some(WorkPeriod::ending(branch.last_at.or(session.last_activity_at)?, session.created_at))
}

fn branch_work(Description { session, evidence, .. }: &Description) -> Vec<BranchWork> {
    let work = |branch: &Branch| {
        let repository = branch.repository.clone().filter(|folder| folder.is_dir())?;
        let mut work = BranchWork::new(repository, branch.name.clone(), span(session, branch));
        let made = evidence
            .commits
            .iter()
            .filter(|commit| commit.relation == Relation::Created && !commit.ambiguous);
        work.commits = made.map(|commit| commit.sha.clone()).collect();
        Some(work)
    };
    evidence.branches.iter().filter_map(work).collect()
}

//! The pull requests of a piece of work: those that it links to, and those of its branches.

mod addresses;
mod branches;
mod known;
mod refresh;
mod remotes;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::store::StoreError;
use towpath_session_model::{PullRequest, Relation, Timestamp};

use crate::{Problem, ProblemKind, Pull, PullName, PullState, RepoName};
pub use branches::BranchPull;
use known::{Known, Record};
pub use remotes::{Remote, Remotes};

/// How far a pull request's life may be from the work on a branch of its name, and still be of that work.
const NEAR: Duration = Duration::from_secs(7 * 24 * 3600);

const LONGEST_WORK: Duration = Duration::from_secs(30 * 24 * 3600);

/// A linked pull request, and what it was last seen to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Link {
    /// Its page, under its repository's present name if that is known.
    pub url: String,
    /// How it is linked.
    pub relation: Relation,
    /// Its repository. This and all below are unknown if its URL is not shaped like GitHub's.
    pub repo: Option<RepoName>,
    /// Its number.
    pub number: Option<u32>,
    /// Its title. This and all below are unknown until it has been checked.
    pub title: Option<String>,
    /// The branch that it would merge.
    pub head: Option<String>,
    /// The branch that it would merge into.
    pub base: Option<String>,
    /// What had become of it.
    pub state: Option<PullState>,
    /// When it was opened.
    pub created_at: Option<Timestamp>,
    /// When GitHub last really answered about it.
    pub checked_at: Option<Timestamp>,
    /// Whether a look since then has failed.
    pub offline: bool,
    /// Why it did.
    pub problem: Option<ProblemKind>,
}

/// When work was done on a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkPeriod {
    /// Its start.
    pub from: Timestamp,
    /// Its end.
    pub to: Timestamp,
}

impl WorkPeriod {
    /// Work that ended then, by a session that may have been begun far earlier than its work on the branch.
    pub fn ending(to: Timestamp, session_began: Option<Timestamp>) -> Self {
        Self { from: session_began.unwrap_or(to).clamp(to.minus(LONGEST_WORK), to), to }
    }

    /// Whether a pull request was alive within a week of it. Branch names are used again.
    pub fn is_near(self, pull: &Pull) -> bool {
        let last = pull.closed_at.filter(|_| !pull.state.is_open()).unwrap_or(pull.updated_at);
        pull.created_at <= self.to.plus(NEAR) && self.from <= last.plus(NEAR)
    }
}

/// Work on a local branch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BranchWork {
    /// A folder of its repository.
    pub repository: PathBuf,
    /// The branch, which need not exist any more.
    pub branch: String,
    /// When, if that is known.
    pub span: Option<WorkPeriod>,
    /// The full ids of the commits that it made. A pull request whose head is one is its own at any time.
    pub commits: Vec<String>,
}

impl BranchWork {
    /// Work that made no known commit.
    pub fn new(repository: PathBuf, branch: String, span: Option<WorkPeriod>) -> Self {
        Self { repository, branch, span, commits: Vec::new() }
    }
}

/// What a refresh found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refreshed {
    /// The present URLs of the branches' pull requests, and of the work's own links that have been renamed.
    pub matches: Vec<String>,
    /// The old URLs of those links. Another repository may come to have that name.
    pub renamed: Vec<String>,
    /// Why there may be others, and why links were not checked.
    pub problems: Vec<Problem>,
}

/// What one home knows of linked pull requests.
pub struct Links {
    cache_folder: PathBuf,
    known: Known,
}

impl Links {
    /// Answers about branches go in the cache folder, and each pull request's last state in the state folder.
    pub fn new(cache_folder: &Path, state_folder: &Path) -> Self {
        Self { cache_folder: cache_folder.to_owned(), known: Known::new(state_folder) }
    }

    /// The links, each once: open and draft first, then the unchecked, then the completed, and within
    /// those the closest tie and the newest. This asks nobody. A damaged record reads as none, and is reported.
    pub fn describe(&self, links: &[PullRequest]) -> (Vec<Link>, Vec<StoreError>) {
        let mut all = Vec::<Link>::new();
        let mut errors = Vec::new();
        for link in links {
            let name = link.url.parse::<PullName>().ok();
            let record = name
                .as_ref()
                .and_then(|name| self.known.read(name).map_err(|error| errors.push(error)).ok());
            let described = Link::new(link, name, record.unwrap_or_default());
            match all.iter_mut().find(|known| known.url.eq_ignore_ascii_case(&described.url)) {
                Some(known) => {
                    let relation = known.relation.min(described.relation);
                    *known = Link {
                        relation,
                        ..std::cmp::max_by_key(known.clone(), described, |link| link.checked_at)
                    };
                }
                None => all.push(described),
            }
        }
        all.sort_by_key(|link| {
            let stage = link.state.map_or(1, |state| if state.is_open() { 0 } else { 2 });
            (stage, link.relation == Relation::Referenced, Reverse((link.created_at, link.number)))
        });
        (all, errors)
    }
}

impl Link {
    fn new(link: &PullRequest, name: Option<PullName>, Record { seen, failure }: Record) -> Self {
        let name = seen.as_ref().map(|seen| seen.name.clone()).or(name);
        let seen = seen.as_ref();
        Self {
            url: name.as_ref().map_or_else(|| link.url.clone(), PullName::url),
            relation: link.relation,
            number: name.as_ref().map(|name| name.number),
            problem: failure.or(name.is_none().then_some(ProblemKind::OtherHost)),
            repo: name.map(|name| name.repo),
            title: seen.map(|seen| seen.title.clone()),
            head: seen.map(|seen| seen.head.clone()),
            base: seen.map(|seen| seen.base.clone()),
            state: seen.map(|seen| seen.state),
            created_at: seen.map(|seen| seen.created_at),
            checked_at: seen.map(|seen| seen.checked_at),
            offline: failure.is_some(),
        }
    }
}

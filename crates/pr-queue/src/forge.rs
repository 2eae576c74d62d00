//! The seam between the queue and the site.

use serde::{Deserialize, Serialize};

use crate::{Host, Login, Problem, Pull, PullActivity, PullName, RepoName, ReviewerStanding};

/// The questions that are asked of a site. None changes anything there.
///
/// A method that takes a list answers for each item, in order. An `Ok` is whole: a list that was cut
/// short or has a hole is an `Err`, or a [`Found`] with a problem.
pub trait Forge: Sync {
    /// The site.
    fn host(&self) -> Host {
        Host::default()
    }

    /// The account that is signed in.
    fn viewer(&self) -> Result<Login, Problem>;

    /// An account's teams in an organization, as `organization/slug`.
    fn teams(&self, organization: &str, member: &Login) -> Result<Vec<String>, Problem>;

    /// The open pull requests that a search finds.
    fn search(&self, search: SearchQuery) -> Found<Sighting>;

    /// The open pull requests of repositories, which may have been renamed.
    fn open_in(&self, repositories: &[RepoName]) -> Vec<Found<Sighting>>;

    /// Pull requests by id. One that is gone has a problem of the kind `NotFound`.
    fn sightings(&self, ids: &[&str]) -> Vec<Result<Sighting, Problem>>;

    /// What has happened on them.
    fn activities(&self, ids: &[&str]) -> Vec<Result<PullActivity, Problem>>;

    /// Whether they could be merged.
    fn standings(&self, ids: &[&str]) -> Vec<Result<ReviewerStanding, Problem>>;

    /// One by its name, although its repository may have been renamed.
    fn pull(&self, name: &PullName) -> Result<Pull, Problem>;

    /// Those of any state that were opened from a branch of a repository, to that or to its parent.
    fn pulls_from(&self, repository: &RepoName, branch: &str) -> Found<Pull>;

    /// Whether its caller has asked it to stop. Its failures are then no news, and are not stored.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// How much of the hour's rate limit was left at the last answer.
    fn points_left(&self) -> Option<u32> {
        None
    }
}

/// A search for the viewer's pull requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchQuery {
    /// Those that they opened, commented on, or were mentioned in or assigned.
    Involves,
    /// Those that ask for their review or their team's.
    ReviewRequested,
    /// Those that they have reviewed.
    Reviewed,
}

/// As much of a list as could be had.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found<T> {
    /// The items.
    pub items: Vec<T>,
    /// Why there may be others.
    pub problem: Option<Problem>,
}

impl<T> Found<T> {
    /// All of it, or else the problem.
    pub fn whole(self) -> Result<Vec<T>, Problem> {
        self.problem.map_or(Ok(self.items), Err)
    }

    pub(crate) fn map<U>(self, convert: impl FnMut(T) -> U) -> Found<U> {
        Found { items: self.items.into_iter().map(convert).collect(), problem: self.problem }
    }
}

impl<T> From<Problem> for Found<T> {
    fn from(problem: Problem) -> Self {
        Self { items: Vec::new(), problem: Some(problem) }
    }
}

/// A pull request as a list shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sighting {
    /// The pull request.
    pub pull: Pull,
    /// Whether its repository is archived.
    pub is_archived: bool,
    /// How many comments, reviews and open requests it has. These show a change in the same second as the last.
    pub counts: [u32; 3],
}

impl From<Pull> for Sighting {
    fn from(pull: Pull) -> Self {
        Self { pull, is_archived: false, counts: [0; 3] }
    }
}

//! What has happened on a pull request. Every list is whole, and nothing unsubmitted is in one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::Timestamp;

use crate::{Actor, Login};

/// A pull request's conversation and reviews.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PullActivity {
    /// What its author wrote at the top.
    pub description: String,
    /// The comments of its conversation.
    pub comments: Vec<Post>,
    /// Its reviews, oldest first.
    pub reviews: Vec<Review>,
    /// Its review threads.
    pub threads: Vec<Thread>,
    /// Whose review is being waited for.
    pub requested: Vec<Reviewer>,
    /// Each time that a review was asked for.
    pub requests: Vec<(Reviewer, Timestamp)>,
    /// When it last stopped being a draft.
    pub ready_at: Option<Timestamp>,
    /// The later of its head commit's date and its last force push. GitHub has no time of a plain push.
    pub pushed_at: Option<Timestamp>,
}

/// Something that was said.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Post {
    /// By whom.
    pub author: Actor,
    /// When others could first see it.
    pub at: Timestamp,
    /// Its Markdown.
    pub body: String,
    /// Whether it has been hidden, as spam or as outdated.
    pub is_minimized: bool,
}

impl Post {
    /// One that is not hidden.
    pub fn new(author: Actor, at: Timestamp, body: impl Into<String>) -> Self {
        Self { author, at, body: body.into(), is_minimized: false }
    }
}

/// A submitted review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Review {
    /// Its own text, apart from its comments in threads.
    pub post: Post,
    /// What it decided.
    pub state: ReviewState,
    /// The commit that it was of, if that still exists.
    pub commit: Option<String>,
    /// When it was dismissed.
    pub dismissed_at: Option<Timestamp>,
}

impl Review {
    /// One of no known commit.
    pub fn new(post: Post, state: ReviewState) -> Self {
        Self { post, state, commit: None, dismissed_at: None }
    }
}

/// What a review decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReviewState {
    /// Nothing. Every reply in a thread is such a review.
    Commented,
    /// That it may be merged.
    Approved,
    /// That it may not be yet.
    ChangesRequested,
    /// One of those two, which no longer counts.
    Dismissed,
}

/// The comments on one place in the change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Thread {
    /// The file.
    pub path: String,
    /// The line, if the change still has it.
    pub line: Option<u32>,
    /// Whether someone has marked it as done.
    pub is_resolved: bool,
    /// Whether a push has changed its lines.
    pub is_outdated: bool,
    /// Its comments, oldest first.
    pub posts: Vec<Post>,
}

/// Someone who can be asked for a review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reviewer {
    /// An account.
    User(Login),
    /// A team, as `organization/slug`.
    Team(String),
}

/// Whether a pull request could be merged. This changes with no change to the pull request itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReviewerStanding {
    /// Whether it conflicts with its base. None while GitHub is working that out.
    pub has_conflict: Option<bool>,
    /// Whether nothing stands in the way of merging. None in the same case.
    pub is_clean: Option<bool>,
    /// Whether it is in a merge queue or on auto-merge.
    pub is_merging: bool,
    /// Whether it has to catch up with its base before it can be merged.
    pub is_behind: bool,
    /// How its head's checks stand, if it has any.
    pub checks: Option<CheckState>,
    /// Those whose last run failed, as far as the token may see them.
    pub failures: Vec<CheckRun>,
    /// What its reviews have decided, if anything.
    pub review: Option<ReviewDecision>,
}

/// How the last runs of a commit's checks stand.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    /// All passed, or were skipped.
    Passed,
    /// One was cancelled, and the rest passed.
    Cancelled,
    /// One has not ended, and none has failed.
    Pending,
    /// One failed.
    Failed,
}

/// What a pull request's reviews add up to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewDecision {
    /// It may be merged.
    Approved,
    /// A reviewer wants changes.
    ChangesRequested,
    /// It needs a review that it does not have.
    ReviewRequired,
}

/// A check that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckRun {
    /// Its name.
    pub name: String,
    /// When it ended.
    pub at: Option<Timestamp>,
    /// What it said of the failure, in a line.
    pub summary: Option<String>,
    /// Its page.
    pub url: Option<String>,
    /// Its job in GitHub Actions, which has a log.
    pub job: Option<u64>,
}

impl CheckRun {
    /// The check of this name, which ended then.
    pub fn new(name: impl Into<String>, at: Option<Timestamp>) -> Self {
        Self { name: name.into(), at, summary: None, url: None, job: None }
    }
}

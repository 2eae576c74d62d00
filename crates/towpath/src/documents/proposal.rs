//! The document of `towpath pr`.

use schemars::JsonSchema;
use serde::Serialize;
use towpath_merge_engine::{BranchCommit, BranchName, Edit, Pushed};
use towpath_pr_queue::{Problem, Pull, RepoName};
use towpath_session_model::{SessionKey, Warning};

/// The output of `towpath pr`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pr {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The branch.
    pub branch: BranchName,
    /// The remote that it is pushed to.
    pub remote: String,
    /// The repository that a new pull request is opened in.
    pub repo: RepoName,
    /// The branch there that it asks to be merged into.
    pub base: String,
    /// The title of a new one. One that is open keeps its own, unless another is given.
    pub title: String,
    /// The same for its description.
    pub body: String,
    /// The branch's own commits, oldest first.
    pub commits: Vec<BranchCommit>,
    /// The leftovers that are committed first.
    pub leftovers: Vec<Edit>,
    /// How many commits of the base go along with it, since the remote lacks them.
    pub unpushed_in_base: usize,
    /// What became of the pull request.
    pub action: PrAction,
    /// The push, unless it was only described.
    pub pushed: Option<Pushed>,
    /// The pull request, unless it was only described.
    pub pull_request: Option<Pull>,
    /// The session that wrote the branch, as `harness:id`, if one is known to have.
    pub session: Option<SessionKey>,
    /// What went wrong once the pull request was there.
    pub problems: Vec<Problem>,
    /// The other problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// What became of a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PrAction {
    /// Nothing was committed, pushed or asked.
    Described,
    /// It was opened.
    Opened,
    /// It was open, and has new commits or another title, description, base or state.
    Updated,
    /// It was open, and is as it was.
    Unchanged,
}

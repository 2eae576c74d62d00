//! What is saved of a session, to outlive its checkouts and its transcript.
//!
//! These types are a stored format: every release must read what earlier ones wrote.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use towpath_session_model::{PullRequest, Relation, Timestamp};

use crate::work::CommitRun;
use crate::{CommitProof, CutList, work};

/// The checkouts, branches, commits and pull requests of one session. It holds no prompt, command
/// or output, and may lack whatever happened after it was last saved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    pub(crate) last_work: Option<LastWork>,
    pub(crate) checkouts: Vec<SavedCheckout>,
    pub(crate) branches: Vec<SavedBranch>,
    pub(crate) commits: Vec<SavedCommit>,
    #[serde(default)]
    pub(crate) commit_runs: Vec<CommitRun>,
    pub(crate) pull_requests: Vec<PullRequest>,
    pub(crate) truncated: BTreeSet<CutList>,
}

impl History {
    /// When the session last did something that is known to have succeeded.
    pub fn last_worked_at(&self) -> Option<Timestamp> {
        self.last_work.as_ref()?.at
    }

    /// Drops a link that was only found through a branch.
    pub fn unlink(&mut self, url: &str) {
        self.pull_requests.retain(|link| link.relation != Relation::OnBranch || link.url != url);
    }

    /// Adds a pull request, or makes its tie closer.
    pub fn link(&mut self, pull_request: &PullRequest) {
        work::link(&mut self.pull_requests, pull_request, &mut self.truncated);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LastWork {
    pub(crate) workspace: PathBuf,
    pub(crate) branch: Option<String>,
    pub(crate) at: Option<Timestamp>,
}

/// A checkout that git confirmed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SavedCheckout {
    pub(crate) root: PathBuf,
    pub(crate) repository: PathBuf,
    pub(crate) modified: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SavedBranch {
    pub(crate) name: String,
    pub(crate) repository: Option<PathBuf>,
    pub(crate) last_at: Option<Timestamp>,
}

/// A commit that the session made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SavedCommit {
    pub(crate) id: String,
    pub(crate) repository: Option<PathBuf>,
    pub(crate) branch: Option<String>,
    pub(crate) at: Option<Timestamp>,
    pub(crate) proof: CommitProof,
    /// Whether the command failed, or the reflog had more commits in its time than it could have made.
    pub(crate) ambiguous: bool,
    /// Whether it is a rebased or picked copy of another.
    #[serde(default)]
    pub(crate) is_copy: bool,
}

impl SavedCommit {
    pub(crate) fn is(&self, id: &str) -> bool {
        is_same_commit(&self.id, id)
    }
}

/// Whether two ids, either of which may be abbreviated, can name one commit.
pub(crate) fn is_same_commit(left: &str, right: &str) -> bool {
    left.starts_with(right) || right.starts_with(left)
}

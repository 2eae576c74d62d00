//! The documents of the commands that work on branches.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_agent_messages::Note;
use towpath_merge_engine::{
    Blocker, BranchName, Deleted, Merged, Status, Synced, Undone, Verified,
};
use towpath_session_index::BranchSession;
use towpath_session_model::{Warning, lossy_path};

/// The output of `towpath preview`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Preview {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The branch.
    #[serde(flatten)]
    pub branch: BranchStatus,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath branches`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Branches {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// Every branch that has a worktree and is not its own base, in the order of their names.
    pub branches: Vec<BranchStatus>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// How a branch stands, and whose it is.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BranchStatus {
    /// How it stands.
    #[serde(flatten)]
    pub status: Status,
    /// The sessions that are running in its worktree, and then those that last worked on it.
    pub sessions: Vec<BranchSession>,
    /// The sessions that last worked on the branches that it overlaps, and those that are running on
    /// the base and have changed the same files.
    pub overlapping_sessions: Vec<BranchSession>,
    /// Whether one of its `sessions` has ended a turn since the user last looked at it.
    pub unread: bool,
    /// Its pull request as that was last seen, if one has been.
    #[cfg(feature = "github")]
    pub pull_request: Option<towpath_pr_queue::BranchPull>,
}

/// The output of `towpath diff`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diff {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What would change.
    #[serde(flatten)]
    pub diff: towpath_merge_engine::Diff,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath path`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Location {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The folder.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// The branch whose worktree it is, if it was found as that.
    pub branch: Option<BranchName>,
}

/// The output of `towpath sync`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Sync {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What it did.
    #[serde(flatten)]
    pub synced: Synced,
    /// What to tell the agent, if a merge is open.
    pub note: Option<String>,
    /// The notes that were written or pasted, and how far each got.
    pub notes: Vec<Note>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath verify`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Verify {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What came of it.
    #[serde(flatten)]
    pub verified: Verified,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath merge`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Merge {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The branch.
    pub branch: BranchName,
    /// The landing, unless it was blocked.
    pub merged: Option<Merged>,
    /// What blocked it.
    pub blockers: Vec<Blocker>,
    /// The branch and worktree that were then removed.
    pub deleted: Option<Deleted>,
    /// Why they were not, if that was asked for and the branch has landed.
    pub not_deleted: Option<String>,
    /// The warnings to the sessions that the base now conflicts with.
    pub notes: Vec<Note>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath undo`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Undo {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What was taken back. Every part is empty if all it did was finish an undo that was cut off.
    #[serde(flatten)]
    pub undone: Undone,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

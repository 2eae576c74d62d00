//! The documents of the commands that work on branches.

use schemars::JsonSchema;
use serde::Serialize;
use towpath_agent_messages::Note;
use towpath_merge_engine::{
    Blocker, BranchName, Deleted, Merged, Status, Synced, Undone, Verified,
};
use towpath_session_index::BranchSession;
use towpath_session_model::Warning;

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
    /// What was taken back. Both parts are `null` if all it did was finish an undo that was cut off.
    #[serde(flatten)]
    pub undone: Undone,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

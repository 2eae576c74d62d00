//! How the land order and its entries stand.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::lossy_optional_path;

use crate::{Blocker, BranchName, Check, ObjectId, RepoPath};

/// An entry of the land order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Queued {
    /// The branch.
    pub branch: BranchName,
    /// What it lands on, if both are there.
    pub base: Option<BranchName>,
    /// The commit that it is at.
    pub tip: Option<ObjectId>,
    /// Where it is checked out.
    #[serde(serialize_with = "lossy_optional_path")]
    pub worktree: Option<PathBuf>,
    /// Whether it can go.
    pub state: QueueState,
    /// What sort of thing holds it back, if it is `waiting`.
    pub hold: Option<Hold>,
    /// Why it cannot go, for a person to read.
    pub reason: Option<String>,
    /// What stands in its way, as far as that would also stop a merge.
    pub blockers: Vec<Blocker>,
    /// What its agent has to deal with, if it is `returned`.
    pub setback: Option<Setback>,
}

/// Whether an entry can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum QueueState {
    /// The next run tries it.
    Ready,
    /// Something holds it back. Those behind it go first.
    Waiting,
    /// It is with its agent, and is tried again when its branch moves.
    Returned,
    /// Its base has all of it. The next run takes it out of the order.
    Landed,
}

/// What an entry is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    /// Its blockers, such as the user's edits or a running turn.
    Blocked,
    /// Its branch, its base or its worktree is gone.
    Missing,
    /// An earlier entry has yet to land on it.
    Fork,
    /// Its agent has done nothing yet, or nothing that is to be committed.
    Empty,
    /// It changes the checks or the git hooks, and nobody has agreed to that.
    UntrustedHooks,
    /// A pass is required, and there is no check.
    NothingChecked,
    /// It fails, and so does its base without it.
    FailingBase,
    /// It or its base kept changing while it was being checked.
    Overtaken,
    /// Git refused something.
    Error,
}

/// Why an entry went back to its agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Setback {
    /// It conflicts with its base. If it has a worktree, that merge is open there.
    Conflict {
        /// Where. Some conflicts have no path.
        files: Vec<RepoPath>,
    },
    /// It failed when merged with its base.
    FailedChecks {
        /// The hooks that failed.
        checks: Vec<Check>,
    },
}

/// An entry that has left the order, since its base has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Landed {
    /// The branch.
    pub branch: BranchName,
    /// Its base.
    pub base: BranchName,
    /// Where the base went with its batch, or `null` if there was nothing left to land.
    pub commit: Option<ObjectId>,
    /// Whether that commit's tree passed the checks.
    pub passed: bool,
    /// Its PR docs, which the base does not have.
    pub removed: Vec<RepoPath>,
}

/// What a run of the land order did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LandReport {
    /// The entries that are in the order now, first to last.
    pub entries: Vec<Queued>,
    /// Those that have left it, in the order that they landed.
    pub landed: Vec<Landed>,
    /// How many trees the checks were run on.
    pub check_runs: usize,
}

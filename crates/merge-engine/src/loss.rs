//! What deleting a branch and its worktree would lose, and what is left of them after.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::{lossy_optional_path, lossy_path};

use crate::ObjectId;

use crate::names::listed;
use crate::{Blocker, BranchName, Edit, RepoPath};

/// A reason not to delete a branch or its worktree.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Loss {
    /// It has work that its base lacks.
    #[error("it has commits that {base} lacks: {}", listed(commits))]
    Commits {
        /// The base.
        base: BranchName,
        /// The short id and the subject of each, newest first.
        commits: Vec<String>,
    },
    /// These files are in no commit.
    #[error("these would be lost: {}", listed(.0))]
    Files(Vec<Edit>),
    /// A merge is open in its worktree.
    #[error("a merge is still open there")]
    OpenMerge,
    /// Its worktree is not where it was. It may only be moved or unmounted.
    #[error("its worktree is missing from {}, so what is in it cannot be seen", .0.display())]
    MissingWorktree(PathBuf),
    /// These agents are running in its worktree.
    #[error("{} is running there", listed(.0))]
    Agents(Vec<String>),
    /// It is the base that is recorded for these branches.
    #[error("it is the base of {}", listed(.0))]
    Dependents(Vec<BranchName>),
    /// It is checked out in the repository's main checkout.
    #[error("it is checked out in the main checkout")]
    MainCheckout,
    /// Its worktree is locked with `git worktree lock`.
    #[error("its worktree is locked")]
    Locked,
    /// These submodules of its worktree have edits or commits that are nowhere else.
    #[error("these submodules have work that is nowhere else: {}", listed(.0))]
    Submodules(Vec<RepoPath>),
    /// It cannot be seen from here whether these agents are running in its worktree.
    #[error("it cannot be seen from here whether {} is running there", listed(.0))]
    UnseenAgents(Vec<String>),
    /// The volume takes this other branch's name for its own, so git could delete both.
    #[error("its name differs only in case from {0}; rename one with `git branch -m`")]
    SameButForCase(BranchName),
    /// It cannot be moved either.
    #[error(transparent)]
    Held(Blocker),
}

impl Loss {
    /// Whether a branch can be [removed](crate::Repository::remove) in spite of it.
    pub fn can_be_accepted(&self) -> bool {
        matches!(
            self,
            Self::Commits { .. }
                | Self::Files(_)
                | Self::OpenMerge
                | Self::MissingWorktree(_)
                | Self::Submodules(_)
        )
    }
}

/// A branch that is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Deleted {
    /// The branch.
    pub branch: BranchName,
    /// The commit that it was at.
    pub tip: ObjectId,
    /// Its worktree, which is gone too.
    #[serde(serialize_with = "lossy_optional_path")]
    pub worktree: Option<PathBuf>,
    /// Where that worktree's files are kept for [`SET_ASIDE_DAYS`](crate::SET_ASIDE_DAYS) days.
    #[serde(serialize_with = "lossy_optional_path")]
    pub set_aside: Option<PathBuf>,
    /// A commit of what was uncommitted there, and neither ignored nor held back, if anything was.
    pub leftovers: Option<ObjectId>,
}

/// A removed worktree that is still on the disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SetAside {
    /// The branch that it had.
    pub branch: BranchName,
    /// Where its files are now.
    #[serde(serialize_with = "lossy_path")]
    pub folder: PathBuf,
    /// The room that they take.
    pub bytes: u64,
}

//! `towpath/journal.json` in the git folder: the change under way, and those that can be undone.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use towpath_platform::store::Versioned;

use crate::repository::Layout;
use crate::{BranchName, ObjectId};

pub(super) const FILE: &str = "journal";

const UNDO_DEPTH: usize = 100;

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Journal {
    pub(super) pending: Option<Pending>,
    /// Oldest first.
    pub(super) done: Vec<Done>,
    /// For each branch, the last merge that a sync left open in its worktree.
    pub(super) open_syncs: BTreeMap<BranchName, OpenSync>,
}

impl Versioned for Journal {
    const VERSION: u32 = 2;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Pending {
    Move(Move),
    Deletion {
        deletion: Deletion,
        /// Whether the same command made the last landing, so that one undo takes back both.
        follows_landing: bool,
    },
    Creation(Creation),
    Commit(LeftoverCommit),
    /// Taking back the last deletion.
    Restoration(Deletion),
    Abort {
        branch: BranchName,
    },
}

impl Pending {
    pub(super) fn branch(&self) -> &BranchName {
        match self {
            Self::Move(Move { branch, .. })
            | Self::Creation(Creation { branch, .. })
            | Self::Commit(LeftoverCommit { branch, .. })
            | Self::Abort { branch } => branch,
            Self::Deletion { deletion, .. } | Self::Restoration(deletion) => &deletion.branch,
        }
    }
}

/// Making a worktree in a folder that had nothing in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Creation {
    pub(super) branch: BranchName,
    pub(super) folder: PathBuf,
    /// Where the branch is made, unless it was there before.
    pub(super) start: Option<ObjectId>,
}

/// Moving a branch to a commit of its worktree's files, and then bringing the index along.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LeftoverCommit {
    pub(super) branch: BranchName,
    /// What was staged before, without what is held back.
    pub(super) staged_tree: ObjectId,
    pub(super) to: ObjectId,
}

/// Taking a branch, and its checkout if it has one, from one commit to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Move {
    pub(super) branch: BranchName,
    pub(super) checkout: Option<PathBuf>,
    pub(super) from: ObjectId,
    pub(super) to: ObjectId,
    pub(super) purpose: Purpose,
    /// The branches that were at `to` before it began. The first format does not say.
    #[serde(default)]
    pub(super) already_there: Option<Vec<BranchName>>,
}

impl Move {
    pub(super) fn new(
        layout: &Layout,
        branch: &BranchName,
        from: &ObjectId,
        to: &ObjectId,
        purpose: Purpose,
    ) -> Self {
        Self {
            branch: branch.clone(),
            checkout: layout.checkout(branch).map(|worktree| worktree.path.clone()),
            from: from.clone(),
            to: to.clone(),
            purpose,
            already_there: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Purpose {
    Landing {
        landed: BranchName,
        /// The branches that land before it in the same move.
        #[serde(default)]
        others: Vec<BranchName>,
        /// The refs that already led to the commit, and so have not built on its landing.
        holders: Vec<String>,
    },
    Sync,
    /// Only the checkout moves, to a tree with conflict markers in it.
    OpenMerge,
    Undo,
    /// Taking back a fast-forward of a branch that was checked out just as another was to move.
    PutBack,
    Rebase {
        /// Whether it follows from the last change, so that one undo takes back both.
        is_restack: bool,
    },
    /// Taking back the last rebase.
    Unrebase,
}

impl Purpose {
    /// Whether the branch leaves commits behind, and so cannot be fast-forwarded.
    pub(super) fn is_rewind(&self) -> bool {
        matches!(self, Self::Undo | Self::PutBack | Self::Rebase { .. } | Self::Unrebase)
    }
}

/// What one command did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Done {
    pub(super) landing: Option<Landing>,
    pub(super) deletion: Option<Deletion>,
    /// In the order that they were made, after the landing.
    #[serde(default)]
    pub(super) rebases: Vec<Rebase>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rebase {
    pub(super) branch: BranchName,
    pub(super) from: ObjectId,
    pub(super) to: ObjectId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Landing {
    pub(super) branch: BranchName,
    #[serde(default)]
    pub(super) others: Vec<BranchName>,
    pub(super) base: BranchName,
    pub(super) from: ObjectId,
    pub(super) to: ObjectId,
    pub(super) holders: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Deletion {
    pub(super) branch: BranchName,
    pub(super) tip: ObjectId,
    pub(super) worktree: Option<PathBuf>,
    /// A commit on `tip` of what was uncommitted in the worktree.
    pub(super) leftovers: Option<ObjectId>,
    /// Its `branch.NAME.*` settings, by their full keys.
    pub(super) settings: Vec<(String, String)>,
    /// What its worktree is set aside under.
    #[serde(default)]
    pub(super) aside: Option<String>,
    #[serde(default)]
    pub(super) base: Option<BranchName>,
    /// The branches that had it as their base, and now have its own.
    #[serde(default)]
    pub(super) children: Vec<BranchName>,
    /// Its reflog, which tells this, goes with it.
    #[serde(default)]
    pub(super) had_no_work: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct OpenSync {
    pub(super) base: BranchName,
    /// What `MERGE_HEAD` is while it is open.
    pub(super) merging: ObjectId,
    /// What the merge wrote to the worktree.
    pub(super) tree: ObjectId,
}

impl Done {
    pub(super) fn is_empty(&self) -> bool {
        self.landing.is_none() && self.deletion.is_none() && self.rebases.is_empty()
    }
}

impl Journal {
    /// Notes that the pending change has happened.
    pub(super) fn conclude(&mut self) {
        match self.pending.take() {
            Some(Pending::Move(Move {
                branch: base,
                from,
                to,
                purpose: Purpose::Landing { landed, others, holders },
                ..
            })) => {
                let landing = Some(Landing { branch: landed, others, base, from, to, holders });
                self.done.push(Done { landing, ..Done::default() });
            }
            Some(Pending::Move(Move {
                branch,
                from,
                to,
                purpose: Purpose::Rebase { is_restack },
                ..
            })) => {
                let mut done = self.done.pop_if(|_| is_restack).unwrap_or_default();
                done.rebases.push(Rebase { branch, from, to });
                self.done.push(done);
            }
            Some(Pending::Move(Move { purpose: Purpose::Unrebase, .. })) => {
                self.done.last_mut().into_iter().for_each(|last| drop(last.rebases.pop()));
                self.done.pop_if(|last| last.is_empty());
            }
            Some(Pending::Move(Move { purpose: Purpose::Undo, .. })) => drop(self.done.pop()),
            Some(Pending::Deletion { deletion, follows_landing }) => {
                let earlier = self.done.pop_if(|_| follows_landing).unwrap_or_default();
                self.done.push(Done { deletion: Some(deletion), ..earlier });
            }
            Some(Pending::Restoration(_)) => {
                self.done.last_mut().into_iter().for_each(|last| last.deletion = None);
                self.done.pop_if(|last| last.is_empty());
            }
            Some(
                Pending::Move(_)
                | Pending::Creation(_)
                | Pending::Commit(_)
                | Pending::Abort { .. },
            )
            | None => {}
        }
        self.done.drain(..self.done.len().saturating_sub(UNDO_DEPTH));
    }

    /// Notes that nothing is left of the pending change.
    pub(super) fn abandon(&mut self) {
        self.pending = None;
    }
}

//! `towpath/journal.json` in the git folder: the change under way, and those that can be undone.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use towpath_store::Versioned;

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
    const VERSION: u32 = 1;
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
}

/// Taking a branch, and its checkout if it has one, from one commit to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Move {
    pub(super) branch: BranchName,
    pub(super) checkout: Option<PathBuf>,
    pub(super) from: ObjectId,
    pub(super) to: ObjectId,
    pub(super) purpose: Purpose,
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
}

/// What one command did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Done {
    pub(super) landing: Option<Landing>,
    pub(super) deletion: Option<Deletion>,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Deletion {
    pub(super) branch: BranchName,
    pub(super) tip: ObjectId,
    pub(super) worktree: Option<PathBuf>,
    /// A commit on `tip` of what was uncommitted in the worktree.
    pub(super) leftovers: Option<ObjectId>,
    /// Its `branch.NAME.*` settings, by their full keys.
    pub(super) settings: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct OpenSync {
    pub(super) base: BranchName,
    /// What `MERGE_HEAD` is while it is open.
    pub(super) merging: ObjectId,
    /// What the merge wrote to the worktree.
    pub(super) tree: ObjectId,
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
                self.done.push(Done { landing, deletion: None });
            }
            Some(Pending::Move(Move { purpose: Purpose::Undo, .. })) => drop(self.done.pop()),
            Some(Pending::Deletion { deletion, follows_landing }) => {
                let landing = self.done.pop_if(|_| follows_landing).and_then(|done| done.landing);
                self.done.push(Done { landing, deletion: Some(deletion) });
            }
            Some(Pending::Move(_)) | None => {}
        }
        self.done.drain(..self.done.len().saturating_sub(UNDO_DEPTH));
    }

    /// Notes that nothing is left of the pending change.
    pub(super) fn abandon(&mut self) {
        self.pending = None;
    }
}

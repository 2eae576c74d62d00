use std::path::Path;

use crate::{BranchName, Check, Deleted, Edit, Landed, Queued, Recovery, RepoPath};

/// What the engine asks of its caller, and tells it, while it works.
pub trait Surroundings: Sync {
    /// The agents that are running in the worktree at this path. It is asked again while waiting,
    /// so the answer must be fresh.
    fn agents_in(&self, _worktree: &Path) -> Vec<Agent> {
        Vec::new()
    }

    /// The harness's id for the session that a branch is from, for hooks to know.
    fn session_on(&self, _branch: &BranchName) -> Option<String> {
        None
    }

    /// Whether the user says yes to a hook's question.
    fn agrees(&self, _question: &str) -> bool {
        false
    }

    /// Takes news of long work.
    fn report(&self, _progress: Progress<'_>) {}

    /// Whether to stop waiting or verifying. A change to a branch is never stopped half way.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Whether to run the repository's hooks, although the branch has changed these files of them.
    fn trusts_hooks(&self, _changed: &[RepoPath]) -> bool {
        false
    }
}

/// No agents, and nobody to tell or ask.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unattended;

impl Surroundings for Unattended {}

/// An agent that is running in a worktree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Agent {
    /// What to call it in a message.
    pub name: String,
    /// Whether it may be changing files.
    pub is_mid_turn: bool,
}

impl Agent {
    /// An agent of this name.
    pub fn new(name: impl Into<String>, is_mid_turn: bool) -> Self {
        Self { name: name.into(), is_mid_turn }
    }
}

/// News of long work.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Another process is changing the repository, and this one is next.
    WaitingForLock,
    /// The agent of this name is in the middle of a turn.
    WaitingForAgent(&'a str),
    /// An earlier change that was cut off has been settled.
    Recovered(&'a Recovery),
    /// These leftovers have been committed on this branch. They stay so, whatever happens next.
    Committed(&'a BranchName, &'a [Edit]),
    /// Git, or one of its hooks such as `post-merge`, printed this line while it moved a branch.
    GitSaid(&'a str),
    /// Work that an abort is about to take out of a worktree has been saved under this ref.
    Saved(&'a str),
    /// This branch is there again. It stays so, whatever happens next.
    BroughtBack(&'a Deleted),
    /// The check of this name lies in the base's checkout, and does not run as it is there.
    UncommittedCheck(&'a str),
    /// The merge is being checked out here.
    CheckingOut(&'a Path),
    /// This build folder is being cloned.
    Cloning(&'a Path),
    /// This build folder is left out, for this reason.
    NotCloned(&'a Path, &'a str),
    /// The hook of this name has started.
    CheckStarted(&'a str),
    /// It printed this line.
    CheckOutput(&'a str),
    /// It has ended.
    CheckEnded(&'a Check),
    /// It has failed, and is not one that decides anything.
    HookFailed(&'a Check),
    /// This branch is being checked out here.
    MakingWorktree(&'a BranchName, &'a Path),
    /// The land order has merged this branch's base into it.
    Synced(&'a BranchName),
    /// It is about to check these branches together, on this base.
    Checking(&'a [BranchName], &'a BranchName),
    /// It has landed this entry, or found it landed.
    Landed(&'a Landed),
    /// It gives this entry back to its agent. This is told before it is saved, so it may be told twice.
    Returned(&'a Queued),
    /// It has nothing that can move, and will look again. These entries are left.
    Resting(&'a [Queued]),
}

use std::path::Path;

use crate::{
    Blocker, BranchName, Check, Deleted, Edit, HeldBack, Landed, Queued, Recovery, RepoPath,
    SetAside, Upstream,
};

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
    /// Whether it is unknown if it runs at all. It then guards its worktree as if it were mid-turn.
    pub is_unseen: bool,
}

impl Agent {
    /// An agent of this name.
    pub fn new(name: impl Into<String>, is_mid_turn: bool) -> Self {
        Self { name: name.into(), is_mid_turn, is_unseen: false }
    }

    /// One whose state cannot be seen.
    pub fn unseen(name: impl Into<String>) -> Self {
        Self { name: name.into(), is_mid_turn: false, is_unseen: true }
    }

    /// The names of those that are mid-turn, and of those that may be.
    pub(crate) fn busy_and_unseen(agents: Vec<Self>) -> (Vec<String>, Vec<String>) {
        let names = |is_wanted: fn(&&Self) -> bool| {
            agents.iter().filter(is_wanted).map(|agent| agent.name.clone()).collect()
        };
        (names(|agent| agent.is_mid_turn), names(|agent| agent.is_unseen))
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
    /// Work that is about to be taken out of a worktree or its index has been saved under this ref.
    Saved(&'a str),
    /// This branch is there again. It stays so, whatever happens next.
    BroughtBack(&'a Deleted),
    /// These files stay uncommitted on this branch, and the rest goes on without them.
    HeldBack(&'a BranchName, &'a [HeldBack]),
    /// These submodules or nested repositories have work that does not land with this branch.
    LeftBehind(&'a BranchName, &'a [RepoPath]),
    /// What a half-made worktree held has been moved to this folder.
    MovedAside(&'a Path),
    /// This branch's worktree is no longer set aside, so it comes back without its ignored files.
    NoLongerAside(&'a BranchName),
    /// This worktree, which was removed earlier, is about to be deleted for good.
    Purging(&'a SetAside),
    /// The merge is being checked out here.
    CheckingOut(&'a Path),
    /// This build folder or submodule is being cloned.
    Cloning(&'a Path),
    /// It is left out, for this reason.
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
    /// This branch has been rebased, since the one that it is stacked on was squashed or rebased.
    Restacked(&'a BranchName),
    /// It has not, for this reason, and is left to its next sync.
    NotRestacked(&'a BranchName, &'a str),
    /// This base and its upstream each have commits that the other lacks. The base itself is used.
    Diverged(&'a BranchName, &'a Upstream),
    /// This branch is being pushed to this remote.
    Pushing(&'a BranchName, &'a str),
    /// The land order has brought this branch's base into it.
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

impl Blocker {
    pub(crate) fn if_mid_turn(worktree: &Path, surroundings: &dyn Surroundings) -> Option<Self> {
        let (busy, unseen) = Agent::busy_and_unseen(surroundings.agents_in(worktree));
        Self::if_at_work(busy, unseen)
    }

    /// Drops what the user consents to. Nobody is asked while something else is in the way.
    pub(crate) fn without_consented(
        mut blockers: Vec<Self>,
        surroundings: &dyn Surroundings,
    ) -> Vec<Self> {
        if let [Self::UntrustedHooks { paths }] = &blockers[..]
            && surroundings.trusts_hooks(paths)
        {
            blockers.clear();
        }
        blockers
    }
}

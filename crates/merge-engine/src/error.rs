use std::io;
use std::path::{Path, PathBuf};

use towpath_platform::RunError;
use towpath_platform::store::StoreError;

use crate::names::listed;
use crate::{Blocker, BranchName, Loss, ObjectId};

/// Why something was not done. Whatever it is, no uncommitted work has been lost.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    /// Git or a hook could not be run to its end.
    #[error(transparent)]
    Run(#[from] RunError),
    /// Git refused.
    #[error("`git {command}` failed: {message}")]
    Git {
        /// Which of its commands.
        command: String,
        /// What it said.
        message: String,
    },
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The journal or a verify result cannot be used.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Git finds no repository that it will use.
    #[error("{} is in no usable git repository: {message}", folder.display())]
    NoRepository {
        /// Where it looked.
        folder: PathBuf,
        /// What it said.
        message: String,
    },
    /// The folder is in a checkout that has no branch, or in none.
    #[error("{} is not on a branch", folder.display())]
    NotOnBranch {
        /// The folder.
        folder: PathBuf,
    },
    /// There is no local branch of this name, or it has no commit.
    #[error("there is no local branch {branch}")]
    NoSuchBranch {
        /// The name.
        branch: BranchName,
    },
    /// The base that is recorded for a branch has been deleted or renamed.
    #[error("{base}, the base that is recorded for {branch}, is gone")]
    BaseGone {
        /// The branch.
        branch: BranchName,
        /// The name that is recorded.
        base: BranchName,
    },
    /// No base was given or recorded, and the repository has no default branch.
    #[error("cannot tell which is the repository's default branch")]
    NoDefaultBranch,
    /// The branch is its own base.
    #[error("{branch} is the base itself")]
    IsBase {
        /// The branch.
        branch: BranchName,
    },
    /// Something stands in the way. Nothing was changed on the branch that was to move.
    #[error("{}", blockers.iter().map(ToString::to_string).collect::<Vec<_>>().join("; and "))]
    Blocked {
        /// All that does.
        blockers: Vec<Blocker>,
    },
    /// Someone else moved a branch, or switched its checkout, at the same moment.
    #[error("{branch} or its checkout was changed by something else at the same moment")]
    Raced {
        /// The branch that was to move.
        branch: BranchName,
    },
    /// A checkout was switched just as it was fast-forwarded, and the branch that moved instead cannot be put back.
    #[error(
        "{branch} was checked out at the same moment and moved instead, from {was_at:.8}, and cannot be put back: {source}"
    )]
    Strayed {
        /// That branch.
        branch: BranchName,
        /// Where it belongs.
        was_at: ObjectId,
        /// What is in the way.
        source: Box<MergeError>,
    },
    /// A session's name could mean the branch that was made for it, or the one that its worktree is on.
    #[error(
        "the worktree that was made for {branch} is now on {current}, so the name could mean either"
    )]
    Parted {
        /// The first.
        branch: BranchName,
        /// The second.
        current: BranchName,
    },
    /// A change stopped half way and cannot be settled yet. It is still in the journal.
    #[error(
        "an interrupted change to {branch} can be neither finished nor rolled back yet: {source}"
    )]
    Unsettled {
        /// The branch that it was moving.
        branch: BranchName,
        /// What is in the way.
        source: Box<MergeError>,
    },
    /// A conflict needs a checkout to be resolved in.
    #[error("{branch} conflicts with {base}, and has no worktree to resolve that in")]
    NoWorktree {
        /// The branch.
        branch: BranchName,
        /// Its base.
        base: BranchName,
    },
    /// There is no merge that `sync` left open.
    #[error("{branch} has no open merge that a sync began")]
    NoSync {
        /// The branch.
        branch: BranchName,
    },
    /// A branch and its worktree are not deleted.
    #[error("{branch} is not deleted, because {}", losses.iter().map(ToString::to_string).collect::<Vec<_>>().join("; and "))]
    WouldLose {
        /// The branch.
        branch: BranchName,
        /// Why not.
        losses: Vec<Loss>,
    },
    /// A name cannot be part of a branch's and a folder's.
    #[error(
        "{name:?} cannot name a session: use up to 100 bytes of letters and digits, with - _ . or / between them"
    )]
    BadName {
        /// What was given.
        name: String,
    },
    /// There is a branch or a folder of this name already.
    #[error("the name {name} is in use")]
    NameInUse {
        /// The name.
        name: String,
    },
    /// A branch is given no second worktree.
    #[error("{branch} is checked out in {}", checkout.display())]
    CheckedOut {
        /// The branch.
        branch: BranchName,
        /// Its worktree.
        checkout: PathBuf,
    },
    /// There is nothing to open a pull request for.
    #[error("{branch} has nothing that {base} lacks")]
    NothingToPropose {
        /// The branch.
        branch: BranchName,
        /// Its base.
        base: BranchName,
    },
    /// A pull request cannot be made against a branch that is only here.
    #[error("{branch} is stacked on {base}, which has not been pushed")]
    BaseNotPushed {
        /// The branch.
        branch: BranchName,
        /// Its base.
        base: BranchName,
    },
    /// A push would overwrite commits that the branch has never had.
    #[error(
        "{remote} has commits on {branch} that are not on the branch here, so nothing was pushed"
    )]
    WouldOverwriteRemote {
        /// The branch.
        branch: BranchName,
        /// The remote.
        remote: String,
        /// Whether the branch tracks that one. If not, it may be someone else's of the same name.
        is_upstream: bool,
    },
    /// A push would rewrite a branch that others build on.
    #[error("{branch} on {remote} is long-lived or is someone else's work, so it is not rewritten")]
    SharedBranch {
        /// The branch.
        branch: BranchName,
        /// The remote.
        remote: String,
    },
    /// A push would publish what looks like a secret.
    #[error("a commit on {branch} seems to add a secret to {}", Vec::from_iter(files.iter().map(ToString::to_string)).join(", "))]
    CommittedSecret {
        /// The branch.
        branch: BranchName,
        /// The files.
        files: Vec<crate::RepoPath>,
    },
    /// A push would put back what someone has taken off the remote.
    #[error("commit {commit:.8} was taken off {branch} on {remote}, and a push would put it back")]
    Withdrawn {
        /// The branch.
        branch: BranchName,
        /// The remote.
        remote: String,
        /// The newest such commit.
        commit: ObjectId,
    },
    /// A pull request would show work that has been squashed or rebased into the base.
    #[error("{branch} still has commits that have landed on {base} as others")]
    NeedsRestack {
        /// The branch.
        branch: BranchName,
        /// Its base.
        base: BranchName,
    },
    /// A remote branch cannot be checked out under its name.
    #[error("there is a local branch {branch}, and it is other work than {remote_branch}")]
    Namesake {
        /// The local branch.
        branch: BranchName,
        /// The remote one.
        remote_branch: BranchName,
    },
    /// A new branch would have the name of a remote one.
    #[error("the name {name} is in use by {remote_branch}")]
    NameOnRemote {
        /// The name.
        name: String,
        /// The remote branch.
        remote_branch: BranchName,
    },
    /// An agent is running in the worktree that another was to start in.
    #[error("{} is already running in the worktree of {branch}", listed(agents))]
    Occupied {
        /// The branch.
        branch: BranchName,
        /// The agents.
        agents: Vec<String>,
    },
    /// The land order has no such entry.
    #[error("{branch} is not in the land order")]
    NotInOrder {
        /// The branch.
        branch: BranchName,
    },
    /// The journal has no landing or deletion left.
    #[error("there is no landing or deletion to undo")]
    NothingToUndo,
    /// A landing is not taken back, since these refs have gone on from it.
    #[error(
        "the landing of {branch} is not undone, because it has been built on: {}",
        listed(refs)
    )]
    BuiltOn {
        /// The branch that was landed.
        branch: BranchName,
        /// The refs.
        refs: Vec<String>,
    },
    /// A rebase is not taken back, since that would drop what has been committed since.
    #[error("the rebase of {branch} is not undone, because that branch has moved since")]
    MovedSinceRebase {
        /// The branch.
        branch: BranchName,
    },
    /// A deletion is not taken back, since its name or its folder is in use again.
    #[error("{branch} is not brought back, because {taken} is in use again")]
    Taken {
        /// The branch that was deleted.
        branch: BranchName,
        /// The name or the folder.
        taken: String,
    },
    /// The branch is no longer as it was when someone agreed to it.
    #[error("{branch} has changed since it was shown, so nothing was done")]
    NotAsAgreed {
        /// The branch.
        branch: BranchName,
    },
    /// The caller is a git hook of a change to the same repository.
    #[error("a git hook cannot change the repository while Towpath is changing it")]
    WithinChange,
    /// The caller asked to stop.
    #[error("interrupted")]
    Cancelled,
}

impl MergeError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { path: path.to_owned(), source }
    }

    pub(crate) fn unless_clear(blockers: Vec<Blocker>) -> Result<(), Self> {
        if blockers.is_empty() { Ok(()) } else { Err(Self::Blocked { blockers }) }
    }
}

impl From<Blocker> for MergeError {
    fn from(blocker: Blocker) -> Self {
        Self::Blocked { blockers: vec![blocker] }
    }
}

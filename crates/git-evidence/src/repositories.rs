//! The seam between evidence and git.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use towpath_session_model::{Head, Timestamp};

use crate::{BlamedFile, Changeset, Reflog};

/// The questions that are asked of git. None of them changes a repository or uses the network.
pub trait Repositories: Send + Sync {
    /// The checkout that an absolute folder is in. Many sessions ask about the same few, so an
    /// implementation should remember its answers.
    fn locate(&self, folder: &Path) -> Located;

    /// The commit that each whole or abbreviated id names in a [`Checkout::repository`], if any.
    fn commits(
        &self,
        repository: &Path,
        ids: &[&str],
    ) -> Result<Vec<Option<CommitFacts>>, GitError>;

    /// The full id of the commit that a revision such as `HEAD~2` names in a checkout, if any.
    fn resolve(&self, checkout: &Path, revision: &str) -> Result<Option<String>, GitError>;

    /// Whether a repository has each of these commits. This is quicker than [`commits`](Self::commits).
    fn has_commits(&self, repository: &Path, ids: &[&str]) -> Vec<bool>;

    /// What each commit changes, newest first. A merge is compared with its first parent.
    fn changesets(
        &self,
        repository: &Path,
        range: CommitRange<'_>,
    ) -> Result<Vec<Changeset>, GitError>;

    /// The commit that last changed one line of a text file, counting from 1, or each line. The file's
    /// path starts from the top of the checkout.
    fn blame(
        &self,
        checkout: &Path,
        file: &Path,
        line: Option<u32>,
    ) -> Result<BlamedFile, GitError>;

    /// Whether such a file is as `HEAD` has it.
    fn is_committed(&self, checkout: &Path, file: &Path) -> Result<bool, GitError>;

    /// Whether two repositories are clones of one project. None if either is gone or cannot be read.
    fn share_history(&self, left: &Path, right: &Path) -> Option<bool>;
}

/// Some commits of a repository.
#[derive(Clone, Copy, Debug)]
pub enum CommitRange<'a> {
    /// The one with this id.
    One(&'a str),
    /// A branch's own commits, without its merges.
    Branch {
        /// The revision at its head.
        tip: &'a str,
        /// The branch that it is to be merged into, here or on any remote.
        base: &'a str,
    },
}

impl CommitRange<'_> {
    /// Of a longer branch, the newest are taken.
    pub const MAX_COMMITS: usize = 250;
}

/// Git could not answer, for this reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct GitError(pub String);

/// What is at a folder now.
#[derive(Clone, Debug)]
pub enum Located {
    /// It is in this checkout.
    In(Arc<Checkout>),
    /// It is in none.
    Outside,
    /// It does not exist.
    Missing {
        /// The checkout that its nearest existing ancestor is in.
        around: Option<Arc<Checkout>>,
        /// How many of its ancestors do not exist either.
        ancestors: usize,
    },
    /// It is in the checkout at this root, which cannot be read.
    Unreadable(PathBuf, GitError),
}

/// A main checkout, a linked worktree, a submodule or a bare repository.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checkout {
    /// Its top folder, with symbolic links resolved.
    pub root: PathBuf,
    /// What all worktrees of one repository share: the main checkout, or else the git folder.
    pub repository: PathBuf,
    /// What it has checked out now.
    pub head: Head,
    /// What it had checked out before.
    pub reflog: Reflog,
}

impl Checkout {
    /// A checkout with an empty reflog.
    pub fn new(root: PathBuf, repository: PathBuf, head: Head) -> Self {
        Self { root, repository, head, reflog: Reflog::default() }
    }
}

/// A commit that exists.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommitFacts {
    /// Its full id.
    pub id: String,
    /// The first line of its message.
    pub subject: String,
    /// When it was first written. Amending and rebasing keep this.
    pub authored_at: Timestamp,
    /// When it was last rewritten, or else written.
    pub committed_at: Timestamp,
    /// Whether any ref or any worktree's `HEAD` leads to it.
    pub is_reachable: bool,
}

impl CommitFacts {
    /// A commit that is not known to be reachable.
    pub fn new(
        id: String,
        subject: String,
        authored_at: Timestamp,
        committed_at: Timestamp,
    ) -> Self {
        Self { id, subject, authored_at, committed_at, is_reachable: false }
    }
}

/// Whether a folder lies where tools put worktrees, as in `.claude/worktrees/NAME`.
pub fn is_among_worktrees(folder: &Path) -> bool {
    let mut parts = folder.as_os_str().as_encoded_bytes().rsplit(|&byte| byte == b'/');
    parts.nth(1).is_some_and(|parent| parent.ends_with(b"worktrees"))
}

/// The project that a folder belongs to by its path alone, which still tells once it is gone. Towpath
/// makes the worktrees of `PROJECT` in `PROJECT.towpath/worktrees`.
pub fn project_beside(folder: &Path) -> Option<PathBuf> {
    folder
        .to_str()?
        .rsplit_once(".towpath/worktrees/")
        .map(|(project, _)| project)
        .filter(|project| !project.ends_with('/'))
        .map(Into::into)
}

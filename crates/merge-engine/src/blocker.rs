//! What can stand in the way of moving a branch.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::lossy_path;

use crate::names::listed;
use crate::{BranchName, HeldBack, RepoPath};

/// The edits that are at, above or below one of the `incoming` paths.
pub(crate) fn overwritten(incoming: &BTreeSet<RepoPath>, edits: &[Edit]) -> Vec<Edit> {
    let meets = |edit: &&Edit| {
        let path = edit.path.as_path();
        let next = incoming.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).next();
        next.is_some_and(|next| next.as_path().starts_with(path))
            || path.ancestors().any(|above| incoming.contains(above))
    };
    edits.iter().filter(meets).cloned().collect()
}

/// Something in a checkout that git does not have in a commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Edit {
    /// Where it is.
    pub path: RepoPath,
    /// What it is.
    pub kind: EditKind,
}

impl Edit {
    /// An edit of this kind.
    pub fn new(path: impl Into<RepoPath>, kind: EditKind) -> Self {
        Self { path: path.into(), kind }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            EditKind::Modified => "modified",
            EditKind::Staged => "staged",
            EditKind::Deleted => "deleted",
            EditKind::Untracked => "untracked",
            EditKind::Ignored => "ignored",
        };
        write!(formatter, "{} ({kind})", self.path)
    }
}

/// What sort of [`Edit`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EditKind {
    /// A tracked file has changed, even if git was told to assume that it has not.
    Modified,
    /// A change is in the index.
    Staged,
    /// A tracked file is gone.
    Deleted,
    /// A file is not tracked.
    Untracked,
    /// A file is not tracked, and git ignores it.
    Ignored,
}

/// Something that git has begun in a checkout, and that a person must end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// `git merge`.
    Merge,
    /// `git rebase`.
    Rebase,
    /// `git am`.
    Am,
    /// `git cherry-pick`.
    CherryPick,
    /// `git revert`.
    Revert,
    /// `git bisect`.
    Bisect,
    /// Paths are unmerged with none of those open, as after `git stash pop`.
    Conflict,
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Merge => "a merge",
            Self::Rebase => "a rebase",
            Self::Am => "`git am`",
            Self::CherryPick => "a cherry-pick",
            Self::Revert => "a revert",
            Self::Bisect => "a bisect",
            Self::Conflict => "a conflict",
        })
    }
}

/// A reason why a branch must not move now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Blocker {
    /// The branch and its base conflict.
    #[error("{branch} conflicts with {base} in {}", if paths.is_empty() { "how folders were moved".to_owned() } else { listed(paths) })]
    Conflicts {
        /// The branch.
        branch: BranchName,
        /// Its base.
        base: BranchName,
        /// Where. Git invents some of these names, and some conflicts have none.
        paths: Vec<RepoPath>,
    },
    /// Whether they conflict could not be checked.
    #[error("the merge could not be checked: {reason}")]
    Unchecked {
        /// Why not.
        reason: String,
    },
    /// A merge is open in the branch's worktree.
    #[error("sync unresolved: a merge is still open in {}", checkout.display())]
    SyncUnresolved {
        /// The worktree.
        #[serde(serialize_with = "lossy_path")]
        checkout: PathBuf,
    },
    /// Git is in the middle of something that involves one of the branches.
    #[error("{operation} is still open in {}", checkout.display())]
    InProgress {
        /// What.
        operation: Operation,
        /// Where.
        #[serde(serialize_with = "lossy_path")]
        checkout: PathBuf,
    },
    /// Moving a branch would write over work in its checkout.
    #[error("it would overwrite work in the checkout of {branch}: {}", listed(edits))]
    WouldOverwrite {
        /// The branch that would move.
        branch: BranchName,
        /// The work.
        edits: Vec<Edit>,
    },
    /// The leftovers may be half written.
    #[error("its work may be half done, since {} is mid-turn", listed(agents))]
    MidTurn {
        /// The agents that are at work.
        agents: Vec<String>,
    },
    /// Whether these agents are at work cannot be seen from here.
    #[error(
        "its work may be half done, since it cannot be seen from here whether {} is running",
        listed(agents)
    )]
    UnseenAgents {
        /// The agents.
        agents: Vec<String>,
    },
    /// The gate holds some of the leftovers back.
    #[error("these uncommitted files are held back: {}", listed(files))]
    HeldBack {
        /// Which, and why.
        files: Vec<HeldBack>,
    },
    /// The branch adds conflict markers.
    #[error("it adds conflict markers to {}", listed(paths))]
    ConflictMarkers {
        /// Where.
        paths: Vec<RepoPath>,
    },
    /// The branch has committed files without the filter, such as Git LFS, that its base gives them.
    #[error("these were committed without the filter that the base gives them: {}", listed(paths))]
    Unfiltered {
        /// The files.
        paths: Vec<RepoPath>,
    },
    /// One of the repository's git hooks refused a commit.
    #[error("the {hook} hook refused the commit")]
    HookRefused {
        /// Its name.
        hook: String,
        /// The last 8 KiB that it printed, with secrets masked.
        output: String,
    },
    /// The branch changes what the repository's git hooks or checks run, and that needs consent.
    #[error("it changes the hooks: {}", listed(paths))]
    UntrustedHooks {
        /// The files.
        paths: Vec<RepoPath>,
    },
    /// The very tree that would land has failed its checks.
    #[error("it failed {}", listed(checks))]
    FailedVerify {
        /// The names of those that failed.
        checks: Vec<String>,
    },
    /// Only committed checks are run, and these differ from what is committed.
    #[error("these checks are not committed in {}, so they would not run: {}", checkout.display(), listed(checks))]
    UncommittedChecks {
        /// Their paths.
        checks: Vec<String>,
        /// The checkout that has them.
        #[serde(serialize_with = "lossy_path")]
        checkout: PathBuf,
    },
    /// Someone has pushed to the branch, and their commits would be left out.
    #[error("{upstream} has {} that {branch} lacks", if *commits == 1 { "a commit".to_owned() } else { format!("{commits} commits") })]
    UpstreamAhead {
        /// The branch.
        branch: BranchName,
        /// Its upstream.
        upstream: BranchName,
        /// How many.
        commits: usize,
    },
    /// Only a local branch can be landed on.
    #[error("{base} is a remote branch, and no local branch is level with it or behind it")]
    RemoteBase {
        /// The base.
        base: BranchName,
    },
    /// A branch's checkout cannot be brought along with it, or its uncommitted work cannot be seen.
    #[error("{branch} is checked out in {}, which {problem}", checkout.display())]
    CheckoutUnusable {
        /// The branch.
        branch: BranchName,
        /// Its checkout.
        #[serde(serialize_with = "lossy_path")]
        checkout: PathBuf,
        /// What is wrong with that.
        problem: String,
    },
}

impl Blocker {
    /// Whether a person who is there may be asked, and the merge tried. It looks again, and may fetch.
    pub fn can_be_asked_about(&self) -> bool {
        matches!(
            self,
            Self::FailedVerify { .. } | Self::UntrustedHooks { .. } | Self::Unchecked { .. }
        )
    }

    pub(crate) fn if_at_work(busy: Vec<String>, unseen: Vec<String>) -> Option<Self> {
        if !busy.is_empty() {
            return Some(Self::MidTurn { agents: busy });
        }
        (!unseen.is_empty()).then_some(Self::UnseenAgents { agents: unseen })
    }

    pub(crate) fn if_overwritten(
        branch: &BranchName,
        incoming: &BTreeSet<RepoPath>,
        edits: &[Edit],
    ) -> Option<Self> {
        let edits = overwritten(incoming, edits);
        (!edits.is_empty()).then(|| Self::WouldOverwrite { branch: branch.clone(), edits })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_blocks_only_at_above_or_below_an_incoming_path() {
        let incoming = ["a/b", "a-b", "c"].map(RepoPath::from).into();
        let edits = ["a", "a/b", "a/b/c", "a/bc", "a.b", "c/d", "cd"]
            .map(|path| Edit::new(path, EditKind::Staged));
        assert_eq!(
            listed(overwritten(&incoming, &edits).iter().map(|edit| &edit.path)),
            "a, a/b, a/b/c, c/d"
        );
    }
}

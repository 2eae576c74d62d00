use std::path::PathBuf;

/// What a command did, if it succeeded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// The folders that something ran in, in order and without repeats.
    pub locations: Vec<PathBuf>,
    /// Whether something may also have run in a folder that cannot be named.
    pub has_unknown_location: bool,
    /// The files that were printed, as by `cat` or `sed -n`.
    pub reads: Vec<FileRead>,
    /// The git commands in it. These may not have run: their output or a reflog has to say so.
    pub git_calls: Vec<GitCall>,
    /// The `gh pr` commands in it.
    pub pull_request_calls: Vec<PullRequestCall>,
    /// The texts in it that may be the subject of a commit that it makes.
    pub commit_subjects: Vec<String>,
    /// Whether it runs an alias, a script or some other program that may commit by itself.
    pub may_hide_commits: bool,
}

impl Effects {
    /// The effects of something that could have done anything anywhere.
    pub fn unknown() -> Self {
        Self { has_unknown_location: true, ..Self::default() }
    }
}

/// A file that a command printed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileRead {
    /// The file.
    pub path: PathBuf,
    /// Whether success proves it. If not, the read was tried, and a failure would be in the output.
    pub is_proven: bool,
}

/// One run of git.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GitCall {
    /// The folder that it acted in, if it ran at all.
    pub folder: Option<PathBuf>,
    /// What it does.
    pub action: GitAction,
    /// Whether the command's success proves this call's.
    pub is_proven: bool,
    /// Its arguments that look like commit ids.
    pub commit_ids: Vec<String>,
}

/// What a run of git does to `HEAD`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitAction {
    /// `commit`, which makes one commit at most.
    #[non_exhaustive]
    Commit {
        /// Whether it was told to print nothing.
        is_quiet: bool,
        /// Whether it replaces the last commit.
        is_amend: bool,
    },
    /// Something that makes any number of new commits: `revert`, or a `commit` in a script whose flow
    /// is unknown.
    Commits,
    /// `cherry-pick` or `rebase --continue`, which copy any number of commits.
    Replay,
    /// A name that is none of git's usual commands.
    Alias,
    /// `worktree add`.
    #[non_exhaustive]
    AddWorktree {
        /// The worktree, which may be relative to the call's folder.
        path: PathBuf,
        /// The branch that is made for it.
        new_branch: Option<String>,
    },
    /// `merge` or `pull`, which may make a commit and prints no id.
    Merge,
    /// `switch` or `checkout`.
    #[non_exhaustive]
    Switch {
        /// The branch, if the arguments leave no doubt of it.
        branch: Option<String>,
        /// Whether it makes that branch.
        creates: bool,
    },
    /// Anything else.
    Other,
}

/// One run of `gh pr`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PullRequestCall {
    /// `gh pr create`.
    #[non_exhaustive]
    Create {
        /// Whether it came last, so that the command's success is its own.
        is_last: bool,
        /// Whether the command's success proves this call's.
        is_proven: bool,
        /// Whether it is in a loop.
        may_repeat: bool,
    },
    /// A command that may print the bare URL of a pull request that is already there.
    PrintUrl,
    /// A command that acts on the pull request at this URL.
    ActOn(String),
}

impl PullRequestCall {
    /// A creation of which nothing is proven.
    pub(crate) const CREATE: Self =
        Self::Create { is_last: false, is_proven: false, may_repeat: false };
}

use std::io;
use std::path::PathBuf;

use towpath_agent_messages::{AskError, TrayError};
use towpath_platform::store::StoreError;
use towpath_platform::tmux::TmuxError;
use towpath_session_index::{
    DialogueError, FilterError, LookupError, ResumeError, SearchError, WhoError,
};
use towpath_session_model::Harness;
use towpath_session_restore::LaunchError;

/// Why a call did nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Default folders are needed, and there is no home to find them in.
    #[error("HOME is not set")]
    NoHome,
    /// The configuration file exists and cannot be used.
    #[error("{}: {problem}", path.display())]
    Config {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line.
        problem: String,
    },

    /// An id does not name exactly one session.
    #[error(transparent)]
    Lookup(#[from] LookupError),
    /// A session cannot be reopened.
    #[error(transparent)]
    Resume(ResumeError),
    /// Its worktree is gone, and its branch is not.
    #[error("{gone}")]
    #[cfg(feature = "merge")]
    WorktreeGone {
        /// Which session and folder.
        gone: ResumeError,
        /// The branch.
        branch: towpath_merge_engine::BranchName,
    },
    /// A harness was not started.
    #[error(transparent)]
    Launch(LaunchError),
    /// A filter cannot be applied.
    #[error(transparent)]
    Filter(#[from] FilterError),
    /// A line cannot be traced.
    #[error(transparent)]
    Who(#[from] WhoError),
    /// Nothing can be searched.
    #[error(transparent)]
    Search(#[from] SearchError),
    /// A session's dialogue cannot be read.
    #[error(transparent)]
    Dialogue(DialogueError),

    /// A value in an agent's request cannot be used.
    #[error("`{field}` {problem}")]
    BadRequest {
        /// Its name.
        field: &'static str,
        /// What is wrong.
        problem: &'static str,
    },
    /// A dialogue does not have the text to read around.
    #[error(
        "no message in those turns has that text; for a match in a subagent, name the subagent"
    )]
    NoMatch,
    /// There is nothing to ask a model through.
    #[error("{} is on the PATH to ask a model with", harness.as_ref().map_or("no harness".to_owned(), |name| format!("no `{name}`")))]
    NoModel {
        /// The harness that was chosen, if one was.
        harness: Option<Harness>,
    },
    /// A model gave no answer.
    #[error(transparent)]
    Ask(#[from] AskError),
    /// There is nowhere to run a model's command.
    #[error("cannot make a temporary folder: {0}")]
    Scratch(#[source] io::Error),
    /// A branch was not previewed, synced, verified, merged or put back.
    #[error(transparent)]
    #[cfg(feature = "merge")]
    Merge(#[from] towpath_merge_engine::MergeError),
    /// A target is no branch here, no worktree and no session.
    #[error("{name:?} is no local branch, worktree or session")]
    NoTarget {
        /// What was given.
        name: String,
    },
    /// It is not known which branch of which repository a session last worked on.
    #[error(
        "session {short_id} did not last work on one known branch of a repository that is still there"
    )]
    SessionHasNoBranch {
        /// The session.
        short_id: String,
    },

    /// There is no folder to go to.
    #[error("{name} has no worktree or folder that is still there")]
    NoFolder {
        /// What was given.
        name: String,
    },
    /// A message has nobody to go to.
    #[error("no one session is known to work on {branch}")]
    NoSessionOn {
        /// The branch.
        branch: String,
    },
    /// There is nothing in a message.
    #[error("the message is empty")]
    EmptyMessage,

    /// A message would be run as a command.
    #[error("a message that begins with `!` would be run by the agent's shell")]
    ShellMessage,
    /// A message could not be sent at once, and must not be stored.
    #[error(
        "the message was not sent, since {reason}; it seems to hold a secret, so it is not kept for later"
    )]
    SecretMessage {
        /// Why it could not be sent.
        reason: String,
    },
    /// Each repository has a land order of its own.
    #[error("those branches are in different repositories")]
    SeveralRepositories,
    /// The checks were to be skipped, and a pass is required.
    #[error("the checks cannot be skipped, since a pass is required")]
    VerifyRequired,
    /// There is no note that still holds for a branch or a session.
    #[error("there is no note for {name}")]
    NoNote {
        /// What was given.
        name: String,
    },
    /// A session's agent has said nothing.
    #[error("session {short_id} has no reply")]
    NoReply {
        /// The session.
        short_id: String,
    },
    /// Instructions, or a setting that they depend on, cannot be read.
    #[error(transparent)]
    Instructions(#[from] towpath_prompt_state::LoadError),
    /// A session's instructions are those of its folder.
    #[error("the folder of session {short_id} is gone, or is not known")]
    NoWorkspace {
        /// The session.
        short_id: String,
    },
    /// A provider does not say.
    #[error("it is not known how {harness} takes instructions")]
    NoInstructionRules {
        /// Its harness.
        harness: Harness,
    },
    /// A client's hook was not answered.
    #[error(transparent)]
    Hook(#[from] towpath_instruction_audit::HookError),
    /// The stored queue or its snoozes cannot be used, or a pull request is not in it.
    #[error(transparent)]
    #[cfg(feature = "github")]
    Queue(#[from] towpath_pr_queue::QueueError),
    /// The daemon gave no answer.
    #[error(transparent)]
    #[cfg(feature = "github")]
    Daemon(#[from] towpath_control::ConnectError),
    /// No pass has stored anything.
    #[error("there is no pull request data yet")]
    NoQueue,
    /// The queue has no top.
    #[error("no pull request is known to be waiting on you")]
    NothingWaiting,
    /// There is nowhere to make a worktree from.
    #[error("no clone of {repo} is here, or is known from a session")]
    #[cfg(feature = "github")]
    NoClone {
        /// The repository.
        repo: towpath_pr_queue::RepoName,
    },
    /// GitHub gave no answer, or refused.
    #[error(transparent)]
    #[cfg(feature = "github")]
    GitHub(#[from] towpath_pr_queue::Problem),
    /// What was given names no pull request.
    #[error(transparent)]
    #[cfg(feature = "github")]
    PullName(#[from] towpath_pr_queue::InvalidName),
    /// There is nowhere to open or find a pull request.
    #[error("this repository has no remote that is known to be on GitHub")]
    NoGitHubRemote,
    /// The branch is as it was when its pull request was merged or closed.
    #[error("{name} was {} at this very commit, so no other is opened", if *is_merged { "merged" } else { "closed" })]
    #[cfg(feature = "github")]
    PullEnded {
        /// That pull request.
        name: towpath_pr_queue::PullName,
        /// Whether it was merged.
        is_merged: bool,
    },
    /// The branch has commits that were merged with an earlier pull request.
    #[error("{name} was merged with commits that {branch} still has, so no other is opened")]
    #[cfg(all(feature = "github", feature = "merge"))]
    PullMerged {
        /// That pull request.
        name: towpath_pr_queue::PullName,
        /// The branch.
        branch: towpath_merge_engine::BranchName,
    },
    /// The branch follows a pull request that is from a branch of another name.
    #[error("{branch} tracks {tracked}, which has a pull request, so no second one is opened")]
    PullElsewhere {
        /// The branch.
        branch: String,
        /// What it tracks.
        tracked: String,
    },
    /// A push would publish commits of the base.
    #[error(
        "it would also publish {commits} of the commits on your {base}, which the remote lacks"
    )]
    UnpushedBase {
        /// The base.
        base: String,
        /// How many.
        commits: usize,
    },
    /// A pull request is on a host that nothing says is the user's.
    #[error("`gh` is not signed in to {host}")]
    #[cfg(feature = "github")]
    UnknownHost {
        /// The host.
        host: towpath_pr_queue::Host,
    },
    /// An agent would be steered by files that someone else wrote.
    #[error(
        "{name} is someone else's, and would bring its own agent settings, hooks and instructions"
    )]
    #[cfg(feature = "github")]
    UntrustedPull {
        /// The pull request.
        name: towpath_pr_queue::PullName,
    },
    /// A page was not opened.
    #[error(transparent)]
    Browser(#[from] towpath_platform::BrowserError),
    /// The tray is as it was.
    #[error(transparent)]
    Tray(#[from] TrayError),
    /// Something in the state folder cannot be read or saved.
    #[error(transparent)]
    State(#[from] StoreError),
}

impl From<DialogueError> for Error {
    fn from(error: DialogueError) -> Self {
        match error {
            DialogueError::Lookup(error) => Self::Lookup(error),
            error => Self::Dialogue(error),
        }
    }
}

impl From<ResumeError> for Error {
    fn from(error: ResumeError) -> Self {
        match error {
            ResumeError::Lookup(error) => Self::Lookup(error),
            error => Self::Resume(error),
        }
    }
}

impl From<LaunchError> for Error {
    fn from(error: LaunchError) -> Self {
        match error {
            LaunchError::Resume(error) => error.into(),
            error => Self::Launch(error),
        }
    }
}

impl From<TmuxError> for Error {
    fn from(error: TmuxError) -> Self {
        Self::Launch(error.into())
    }
}

//! Every error, with the next step that it suggests.

use std::process::ExitCode;

use towpath::index::{DialogueError, LookupError, ResumeError, SearchError};
use towpath::messages::{AskError, TrayError};
use towpath::model::Session;
use towpath::platform::RunError;
use towpath::platform::tmux::TmuxError;
use towpath::prs::{Problem, QueueError};
use towpath::restore::KeepError;
use towpath::{Error, merge};
use towpath_daemon::SuperviseError;
use towpath_render::text::shell_word;

use crate::commands::landing;
use crate::output;

const CANDIDATES_SHOWN: usize = 10;

pub(crate) struct Failure {
    messages: Vec<String>,
    hints: Vec<String>,
    status: u8,
}

impl Failure {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { messages: vec![message.to_string()], hints: Vec::new(), status: 1 }
    }

    pub(crate) fn usage(message: impl ToString) -> Self {
        Self { status: 2, ..Self::new(message) }
    }

    /// For an answer that has been printed, and is that the work is not done.
    pub(crate) fn silent() -> Self {
        Self { messages: Vec::new(), hints: Vec::new(), status: 1 }
    }

    /// For a command that goes on after an item fails. None if none did.
    pub(crate) fn of_all(messages: impl Iterator<Item = String>) -> Option<Self> {
        let messages: Vec<String> = messages.collect();
        (!messages.is_empty()).then_some(Self { messages, ..Self::silent() })
    }

    /// None if GitHub gave none.
    pub(crate) fn of_problems(problems: &[Problem]) -> Option<Self> {
        let failure = Self::of_all(problems.iter().map(ToString::to_string))?;
        Some(Self {
            hints: problems.iter().map(|problem| problem.next_step.clone()).collect(),
            ..failure
        })
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub(crate) fn report(self) -> ExitCode {
        self.messages.iter().for_each(|message| output::error(message));
        self.hints.iter().for_each(output::hint);
        self.status.into()
    }
}

impl From<SuperviseError> for Failure {
    fn from(error: SuperviseError) -> Self {
        match error {
            SuperviseError::Service(_) => {
                Self::new(error).hint("`towpath daemon start` runs it with no service manager")
            }
            _ => Self::new(error),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let failure = Self::new(&error);
        match error {
            Error::NoHome => {
                failure.hint("set HOME, or all of TOWPATH_HOME, CLAUDE_CONFIG_DIR and CODEX_HOME")
            }
            Error::Config { .. } => {
                failure.hint("correct the file, or move it away to use the defaults")
            }
            Error::Lookup(LookupError::NotFound { .. }) => {
                failure.hint("`towpath sessions --all` lists every id")
            }
            Error::Lookup(LookupError::Ambiguous { candidates, .. }) => {
                with_candidates(failure, &candidates)
            }
            Error::Resume(ResumeError::Running { short_id, .. }) => failure
                .hint(format!("plain `towpath resume {short_id}` switches to it, if its tmux pane is known"))
                .hint(format!("`towpath resume {short_id} --fork` branches off")),

            Error::Resume(
                ResumeError::FolderGone { short_id, .. } | ResumeError::FolderUnknown { short_id },
            ) => {
                failure.hint(format!("choose a folder with `towpath resume {short_id} --cwd DIR`"))
            }
            Error::Resume(ResumeError::NotAFolder { .. }) => {
                failure.hint("give --cwd a folder that exists")
            }
            Error::Resume(ResumeError::Expired { short_id }) | Error::Dialogue(DialogueError::Expired { short_id }) => {
                failure.hint(format!("`towpath show {short_id}` has what was saved of it"))
            }
            Error::Resume(ResumeError::Unreadable(_)) | Error::Dialogue(DialogueError::Unreadable(_)) => {
                failure.hint("check the file's owner and permissions")
            }
            Error::Search(SearchError::ContentOff) | Error::Dialogue(DialogueError::ContentOff) => {
                failure.hint("leave out --no-content, and `content = false` in config.toml")
            }
            Error::Search(SearchError::Index(_)) | Error::Scratch(_) => failure.hint("check that the disk has room"),
            Error::NoWorkspace { short_id } => failure.hint(format!("`towpath resume {short_id}` offers to make a lost worktree again")),
            Error::Queue(QueueError::NotInQueue(_)) => failure.hint("`towpath prs --all` lists them"),
            Error::Queue(QueueError::Cache(_)) => failure.hint("that file can be deleted; `towpath daemon run --once` fetches the queue again"),
            Error::NoQueue => failure.hint("`towpath daemon start` keeps the queue fresh, and `towpath daemon run --once` fetches it once"),
            Error::NothingWaiting => failure.hint("name one from `towpath prs --all`"),
            Error::NoClone { repo } => failure.hint(format!("run this in a clone of it; `gh repo clone {repo}` makes one")),
            Error::HooksOverridden { .. } => failure.hint("put those settings in the harness's own settings file"),
            Error::UnknownHarness { .. } => failure.hint("set `harness` under `[start]` in config.toml to claude or codex"),
            Error::NoHarness { .. } => failure.hint("install it, or see the command with --print"),
            Error::Tmux(TmuxError::Run(RunError::NotFound { .. })) => failure.hint("install it, or see the command with --print"),
            Error::Tmux(_) => failure.hint("`towpath resume ID --no-tmux` opens a session without it"),
            Error::ClosedAtOnce { short_id } => failure.hint(format!("`towpath resume {short_id} --no-tmux` shows why")),
            Error::PutBack { short_id, source: KeepError::Diverged { .. } } => failure.hint(format!(
                "move that file away to get the copy back, or drop the copy with `towpath keep --forget {short_id}`"
            )),
            Error::PutBack { .. } => failure.hint("the copy is left as it is"),
            Error::NoModel { .. } => failure.hint("install one, or set `command` under `[summary]` in config.toml"),
            Error::Ask(AskError::Run(RunError::TimedOut { .. })) => {
                failure.hint("any earlier summary is kept; --timeout allows more time")
            }
            Error::Ask(AskError::Run(RunError::Cancelled { .. })) => failure,
            Error::Ask(_) => failure.hint("any earlier summary is kept; --with asks through another harness"),
            Error::NoTarget { .. } => failure.hint("`towpath branches` and `towpath sessions` list them"),
            Error::SessionHasNoBranch { short_id } => failure.hint(format!("name the branch; `towpath show {short_id}` lists those it worked on")),
            Error::NotLaunched { .. } => failure.hint("start the harness there yourself to see why; `towpath remove` deletes the worktree"),
            Error::VerifyRequired => failure.hint("leave out --no-verify, or `require_verify` under `[land]` in config.toml"),
            Error::SeveralRepositories => failure.hint("each repository has its own land order, so name them apart"),
            Error::NoNote { .. } => failure.hint("`towpath notes --all` lists those that still hold"),
            Error::Tray(TrayError::TooLong | TrayError::NotText { .. }) => failure.hint("name the file's path in a note instead, and the agent can read it"),
            Error::Tray(TrayError::Empty | TrayError::NoItem(_)) => failure.hint("`towpath tray` shows it, and `towpath tray --help` how to fill it"),
            Error::Merge(error) => error.into(),
            Error::State(_) => failure.hint("check its permissions, or move it away to start afresh"),
            Error::Filter(_) | Error::Search(SearchError::Filter(_)) => failure.hint("`git status` in that folder may say more"),
            Error::Who(_) => failure.hint("leave out the line to see who worked on the file"),
            _ => failure,
        }
    }
}

impl From<merge::MergeError> for Failure {
    fn from(error: merge::MergeError) -> Self {
        use merge::MergeError::*;
        let failure = Self::new(&error);
        match error {
            Blocked { blockers } => landing::blocked(&blockers, None),
            Run(RunError::NotFound { .. }) => failure.hint("install git 2.38 or later"),
            NoRepository { .. } => {
                failure.hint("run it in a repository, unless the command can name a worktree or a session")
            }
            NotOnBranch { .. } | IsBase { .. } => {
                failure.hint("name the branch; `towpath branches` lists those with a worktree")
            }
            NameInUse { .. } => failure.hint("choose another, or clear the old one away with `towpath remove`"),
            Parted { branch, current } => failure.hint(format!("name one in full: {branch} or {current}")),
            Strayed { was_at, .. } => failure.hint(format!("once that is dealt with, `git reset --keep {was_at:.8}` on that branch puts it back")),
            NotInOrder { .. } => failure.hint("`towpath land list` shows the order"),
            NoSuchBranch { .. } => failure.hint("`git branch` lists them"),
            BaseGone { .. } | NoDefaultBranch => failure.hint("name the base with --base"),
            Raced { .. } => {
                failure.hint("look at `git status` and `git reflog` there, and try again")
            }
            Unsettled { .. } => {
                failure.hint("deal with that, and the next sync, merge or undo settles it").hint("or delete .git/towpath/journal.json to leave things as they are, with nothing to undo")
            }
            NoWorktree { branch, .. } => failure.hint(format!(
                "give it one with `git worktree add DIR {}`",
                shell_word(branch.as_str())
            )),
            NotAsAgreed { .. } => failure.hint("run it again to see the branch as it is now"),
            NoSync { .. } => failure.hint("`git merge --abort` closes a merge of your own"),
            BuiltOn { .. } => failure.hint("`git revert` takes its changes back with a new commit"),
            Store(_) => failure.hint("check its permissions, or move it away to start afresh"),
            _ => failure,
        }
    }
}

fn with_candidates(mut failure: Failure, candidates: &[Session]) -> Failure {
    for session in candidates.iter().take(CANDIDATES_SHOWN) {
        let title = session.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
        failure = failure.hint(format!(
            "use {} for {} {}{title}",
            session.short_id, session.harness, session.id
        ));
    }
    match candidates.len().saturating_sub(CANDIDATES_SHOWN) {
        0 => failure,
        more => failure.hint(format!("and {more} more, which `towpath sessions --all` lists")),
    }
}

//! The arguments of the commands that start sessions, land them in order and write to them.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand, ValueEnum};
use towpath::model::Harness;

use super::{CommitArguments, FetchArguments, Format, StrategyArguments, harness_parser};

#[derive(Args)]
pub(crate) struct StartArguments {
    /// Its branch is towpath/NAME, unless another prefix is configured [default: made from the prompt]
    pub(crate) name: Option<String>,
    /// Its first message, or - to read that from standard input. Alone, text with a space in it is taken for this
    pub(crate) prompt: Option<String>,
    /// The harness [default: that of --from, else the configured one, else the first installed]
    #[arg(long, value_parser = harness_parser())]
    pub(crate) harness: Option<Harness>,
    /// The branch to start from and land on [default: the repository's default branch]
    #[arg(long, value_name = "BRANCH")]
    pub(crate) base: Option<String>,
    /// Fork from this session's branch, and land back on it
    #[arg(long, value_name = "ID", conflicts_with = "base")]
    pub(crate) from: Option<String>,
    /// Begin the first message with a brief of that session
    #[arg(long, requires = "from")]
    pub(crate) brief: bool,
    /// Go on with this local or remote branch, instead of making one
    #[arg(long, value_name = "BRANCH", group = "existing", conflicts_with = "from")]
    pub(crate) branch: Option<String>,
    /// Go on with the branch of this pull request: its number, owner/name#number or URL
    #[arg(long = "pr", value_name = "PR", group = "existing", conflicts_with = "from")]
    pub(crate) pull_request: Option<String>,
    /// Let someone else's pull request bring its own agent settings, hooks and instructions
    #[arg(long, requires = "pull_request")]
    pub(crate) trust: bool,
    #[command(flatten)]
    pub(crate) fetch: FetchArguments,
    /// Begin the first message with what is in the tray, and empty it
    #[arg(long)]
    pub(crate) tray: bool,
    /// Commit its work at the end of each turn
    #[arg(long, overrides_with = "no_commit_turns")]
    pub(crate) commit_turns: bool,
    /// Do not, whatever the configuration says
    #[arg(long)]
    pub(crate) no_commit_turns: bool,
    /// Open it in a new window of this tmux session [default: the one you are in, else towpath]
    #[arg(long, value_name = "SESSION", conflicts_with = "print")]
    pub(crate) tmux: Option<Option<String>>,
    /// Open it in tmux, and stay where you are
    #[arg(long, short, conflicts_with = "print")]
    pub(crate) detach: bool,
    /// Make the worktree, and print the command instead of running it
    #[arg(long)]
    pub(crate) print: bool,
    /// Print one JSON document. The harness is then run only in tmux
    #[arg(long)]
    pub(crate) json: bool,
    /// Arguments for the harness
    #[arg(last = true, value_name = "ARGUMENTS")]
    pub(crate) harness_arguments: Vec<String>,
}

#[derive(Args)]
pub(crate) struct RemoveArguments {
    /// A branch, a worktree's path or a session's id
    #[arg(value_name = "TARGET", required_unless_present = "landed", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) targets: Vec<String>,
    /// Remove every worktree branch whose work is safely in its base
    #[arg(long, conflicts_with_all = ["targets", "force"])]
    pub(crate) landed: bool,
    /// The base [default: the one recorded for the branch, else the repository's default branch]
    #[arg(long, value_name = "BRANCH")]
    pub(crate) base: Option<String>,
    /// Go ahead although commits or files would be lost
    #[arg(long, short)]
    pub(crate) force: bool,
    /// Do not ask first. With --landed, also take the branches that Towpath did not make
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// Close the idle agents that are all that keeps a branch, without asking
    #[arg(long)]
    pub(crate) close_agents: bool,
    #[command(flatten)]
    pub(crate) fetch: FetchArguments,
    /// Take sessions whose state cannot be seen from here to have stopped
    #[arg(long)]
    pub(crate) assume_stopped: bool,
    /// Say what would be removed and lost, and stop there
    #[arg(long, short = 'n')]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct LandArguments {
    #[command(subcommand)]
    pub(crate) command: Option<LandCommand>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum LandCommand {
    /// Put branches at the end of the order, or have one that is in it tried again
    Add {
        /// A branch, a worktree's path or a session's id [default: this worktree]
        #[arg(value_name = "TARGET", value_parser = NonEmptyStringValueParser::new())]
        targets: Vec<String>,
        /// The base [default: the one recorded for the branch, else the repository's default branch]
        #[arg(long, value_name = "BRANCH")]
        base: Option<String>,
    },
    /// Show the order, and what holds each entry back (the default)
    #[command(visible_alias = "ls")]
    List,
    /// Give an entry another place
    Move {
        /// A branch, a worktree's path or a session's id
        target: String,
        /// Its new place, counted from 1
        place: NonZeroUsize,
    },
    /// Take entries out of the order. Their branches stay
    Remove {
        /// A branch, a worktree's path or a session's id
        #[arg(value_name = "TARGET", required = true)]
        targets: Vec<String>,
    },
    /// Verify and land every entry that can go
    Run(LandRunArguments),
}

#[derive(Args)]
pub(crate) struct LandRunArguments {
    /// Keep going until the order is empty
    #[arg(long)]
    pub(crate) wait: bool,
    /// Land only trees that passed. Having no check is not a pass
    #[arg(long)]
    pub(crate) require_verify: bool,
    /// Run no checks
    #[arg(long, conflicts_with = "require_verify")]
    pub(crate) no_verify: bool,
    /// Check each entry by itself, rather than those that are ready together
    #[arg(long)]
    pub(crate) no_batch: bool,
    #[command(flatten)]
    pub(crate) commit: CommitArguments,
    #[command(flatten)]
    pub(crate) strategy: StrategyArguments,
    #[command(flatten)]
    pub(crate) fetch: FetchArguments,
    /// Land conflict markers, for files that really hold them
    #[arg(long)]
    pub(crate) allow_markers: bool,
    /// Give each run of the checks this long [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = super::time::seconds)]
    pub(crate) timeout: Option<NonZeroU32>,
}

#[derive(Args)]
pub(crate) struct NotesArguments {
    /// Include the notes that were handed over, and still hold
    #[arg(long, short, group = "what")]
    pub(crate) all: bool,
    /// Paste this branch's or session's note again
    #[arg(long, value_name = "TARGET", group = "what")]
    pub(crate) resend: Option<String>,
    /// Delete this branch's or session's notes
    #[arg(long, value_name = "TARGET", group = "what")]
    pub(crate) dismiss: Option<String>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct SendArguments {
    /// With --message, the session, branch or worktree to talk to. Else the session whose last reply it is
    #[arg(value_name = "SESSION")]
    pub(crate) from: String,
    /// The session to paste that reply into. You press Enter there
    #[arg(required_unless_present = "message")]
    pub(crate) to: Option<String>,
    /// Send these words, or with - those on standard input, and press Enter
    #[arg(long, short, value_name = "TEXT", conflicts_with = "to", allow_hyphen_values = true)]
    pub(crate) message: Option<String>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct TrayArguments {
    #[command(subcommand)]
    pub(crate) command: Option<TrayCommand>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum TrayCommand {
    /// Show what is in the tray (the default)
    #[command(visible_alias = "ls")]
    List,
    /// Add your own words
    Note {
        /// The words
        #[arg(required = true, value_parser = NonEmptyStringValueParser::new())]
        text: Vec<String>,
    },
    /// Add what text files hold now
    File {
        /// The files
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
    },
    /// Add a session's last reply
    Reply {
        /// A unique start of the session's id, harness:start, or the name that `start` gave it
        id: String,
    },
    /// Give an item another place
    Move {
        /// Its number
        number: NonZeroUsize,
        /// Its new number
        place: NonZeroUsize,
    },
    /// Take an item out
    Remove {
        /// Its number
        number: NonZeroUsize,
    },
    /// Take everything out
    Clear,
    /// Put back what the last start or clear took out
    Restore,
    /// Print the message that it makes
    Print,
}

#[derive(Args)]
pub(crate) struct SessionEventArguments {
    pub(crate) event: SessionEvent,
    #[arg(long)]
    pub(crate) commit: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum SessionEvent {
    Ready,
    Turn,
}

//! The command line's grammar. The doc comments are its `--help`.

mod examples;
mod finding;
mod fleet;
mod help;
mod instructions;
mod landing;
mod pulls;
mod time;

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::builder::{
    NonEmptyStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser,
};
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use towpath::documents::schemas;
use towpath::model::Harness;

pub(crate) use examples::with_examples;
pub(crate) use finding::{
    Filters, MarkArguments, RenameArguments, SearchArguments, SessionsArguments, ShowArguments,
    TranscriptArguments, UsageArguments,
};
pub(crate) use fleet::{
    LandArguments, LandCommand, LandRunArguments, NotesArguments, RemoveArguments, SendArguments,
    SessionEvent, SessionEventArguments, StartArguments, TrayArguments, TrayCommand,
};
pub(crate) use help::parse;
pub(crate) use instructions::{HookCommand, InstructionsArguments};
pub(crate) use landing::{
    BranchesArguments, CommitArguments, DiffArguments, FetchArguments, LeftoverArguments,
    MergeArguments, PathArguments, PreviewArguments, StrategyArguments, SyncArguments,
    TargetArguments, VerifyArguments,
};
pub(crate) use pulls::{
    DaemonCommand, DaemonRunArguments, InvestigateArguments, ManagerName, NextArguments,
    PrArguments, PrsArguments, PrsCommand,
};
use towpath::harnesses::{self, KnownHarness};

/// Find, explain and resume coding-agent sessions, and land their work
#[derive(Parser)]
#[command(name = "towpath", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,

    /// Keep titles, prompts and replies out of the output and the cache
    #[arg(long, global = true, display_order = 100)]
    pub(crate) no_content: bool,
    /// Log each step to standard error; twice for each file too
    #[arg(long, short, global = true, action = ArgAction::Count, display_order = 101)]
    pub(crate) verbose: u8,
}

// Deferred, so that a run builds the arguments of only its own command.
#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// List sessions, newest activity first
    #[command(visible_alias = "ls")]
    Sessions(SessionsArguments),
    /// Find sessions by what was said, run or printed in them
    Search(SearchArguments),
    /// Show what one session did, and where it stopped
    Show(ShowArguments),
    /// Give a session another title, in Towpath only
    Rename(RenameArguments),
    /// Star sessions, for --starred and the top of the dashboard
    Star(MarkArguments),
    /// Leave sessions out of lists and searches, unless --all is given
    Hide(MarkArguments),
    /// Find the sessions behind a commit, a line, a file, a branch or a pull request
    Who(WhoArguments),
    /// Show a file with the session behind each line
    Blame(BlameArguments),
    /// Total the tokens used, by day, project, model, harness, branch or pull request
    Usage(UsageArguments),
    /// Reopen a session in its own folder, or carry it on in another harness
    #[command(override_usage = "towpath resume [OPTIONS] <ID> [-- <ARGUMENTS>...]")]
    Resume(ResumeArguments),
    /// Reopen what was open before a reboot or a crash
    Restore(RestoreArguments),
    /// Keep a copy of a session that outlives the harness's own
    Keep(KeepArguments),
    /// Have a model summarize a session. No other command calls one
    Summarize(SummarizeArguments),
    /// Show which instruction files apply in a folder, or which a session lacked
    Instructions(InstructionsArguments),
    /// Give a running agent the nested instructions that its harness does not load
    #[command(subcommand)]
    Hook(HookCommand),
    /// Start a session on a branch and in a worktree of its own
    Start(StartArguments),
    /// Collect notes, files and replies for the first message of a `start --tray`
    Tray(TrayArguments),
    /// Send an agent a message, or paste one session's last reply into another
    #[command(
        override_usage = "towpath send <TARGET> --message <TEXT>\n       towpath send <FROM> <TO>"
    )]
    Send(SendArguments),
    /// Print the folder of a branch's worktree or of a session
    Path(PathArguments),
    /// Show the notes that have not reached their agents, or hand one over again
    Notes(NotesArguments),
    /// Show what merging a branch would do, without touching anything
    Preview(PreviewArguments),
    /// Show the changes that a branch would land, with its uncommitted work
    Diff(DiffArguments),
    /// Show how every worktree's branch stands against its base and the others
    Branches(BranchesArguments),
    /// Bring the base into a branch, in the branch's own worktree
    Sync(SyncArguments),
    /// Run the project's checks on a throwaway checkout of the merge
    Verify(VerifyArguments),
    /// Land a branch on its base, without risking uncommitted work
    Merge(MergeArguments),
    /// Land many branches in order, checking them in batches
    Land(LandArguments),
    /// Delete a branch and its worktree, naming first what would be lost
    #[command(visible_alias = "rm")]
    Remove(RemoveArguments),
    /// What a harness that `start` set up calls
    #[command(name = "on-event", hide = true)]
    SessionEvent(SessionEventArguments),
    /// Take back the last landing, rebase or deletion in this repository
    Undo(Format),
    /// Push a branch, and open or update its pull request
    Pr(PrArguments),
    /// List the pull requests that are waiting on you, the longest first
    Prs(PrsArguments),
    /// Open the right agent on a pull request, with a prompt for what it needs
    Investigate(InvestigateArguments),
    /// Go to the agent that has waited longest for you
    Next(NextArguments),
    /// Keep the pull request queue fresh, and show banners
    #[command(subcommand)]
    Daemon(DaemonCommand),
    /// Give each installed harness the MCP server and the instruction hook
    Setup(SetupArguments),
    /// Serve this project's sessions to an agent, over MCP on standard input and output
    Mcp,
    /// Report the stores found, damaged files, missing programs and what is set up
    Doctor(Format),
    /// Try Towpath on a throwaway sample home
    Demo(DemoArguments),
    /// Print the script that completes commands, session ids and branches
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Print the shell function `tcd`, which changes to the folder that `path` prints
    Shell {
        /// The shell
        shell: Shell,
    },
    /// Write the man pages into a folder
    Man {
        /// The folder, such as ~/.local/share/man/man1
        folder: PathBuf,
    },
    /// Print the JSON Schema of a command's --json output
    Schema {
        /// The command, or `watch` for a line of `sessions --watch`
        #[arg(value_parser = PossibleValuesParser::new(schemas().map(|(name, _)| name)))]
        command: String,
    },
}

#[derive(Args, Default)]
pub(crate) struct Format {
    /// Print one JSON document
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Shell {
    Bash,
    Fish,
    Zsh,
}

fn harness_parser() -> impl TypedValueParser<Value = Harness> {
    parser_offering(|_| true)
}

/// It accepts the other harnesses too, so that the command can say why they will not do.
fn parser_offering(
    is_offered: fn(&KnownHarness) -> bool,
) -> impl TypedValueParser<Value = Harness> {
    let value = |known: &'static KnownHarness| {
        PossibleValue::new(known.harness.as_str()).hide(!is_offered(known))
    };
    PossibleValuesParser::new(harnesses::ALL.iter().map(value)).map(|typed| {
        let name = harnesses::names().find(|name| *name == typed);
        Harness::new(name.expect("the parser allows only these"))
    })
}

#[derive(Args)]
pub(crate) struct WhoArguments {
    /// A commit, PATH, PATH:LINE, a branch, a pull request's URL or number, or a work reference
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub(crate) thing: String,
    /// Print an Agent Trace record of a commit, PATH or PATH:LINE
    #[arg(long, conflicts_with = "json")]
    pub(crate) agent_trace: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct BlameArguments {
    /// A text file in a git checkout
    pub(crate) path: PathBuf,
    /// Print an Agent Trace record
    #[arg(long, conflicts_with = "json")]
    pub(crate) agent_trace: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args, Default)]
pub(crate) struct ResumeArguments {
    /// A unique start of the session's id, harness:start, its title, or the name that `start` gave it
    #[arg(required_unless_present = "tmux")]
    pub(crate) id: Option<String>,
    /// Print the command instead of running it
    #[arg(long)]
    pub(crate) print: bool,
    /// Print the command as one JSON document instead of running it
    #[arg(long)]
    pub(crate) json: bool,
    /// Go on in a new session, and leave this one as it is
    #[arg(long)]
    pub(crate) fork: bool,
    /// Open a new session of this harness instead, with a brief of this one
    #[arg(long, value_name = "HARNESS", value_parser = harness_parser())]
    #[arg(conflicts_with_all = ["fork", "replay_permissions", "no_replay", "notes"])]
    pub(crate) with: Option<Harness>,
    /// Use this folder instead of the session's own; it is remembered if that one is gone
    #[arg(long, value_name = "DIR")]
    pub(crate) cwd: Option<PathBuf>,
    /// Open it in a new window of this tmux session [default: the one it was last in]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["no_tmux", "print", "json"])]
    pub(crate) tmux: Option<Option<String>>,
    /// Open it in this terminal, even if it was last in tmux
    #[arg(long)]
    pub(crate) no_tmux: bool,
    /// If its worktree is gone and its branch is not, make the worktree again without asking
    #[arg(long, conflicts_with = "cwd")]
    pub(crate) recreate: bool,
    /// Also give it again, without asking, the arguments that widened its permissions
    #[arg(long)]
    pub(crate) replay_permissions: bool,
    /// Give it none of the arguments that it was launched with
    #[arg(long, conflicts_with = "replay_permissions")]
    pub(crate) no_replay: bool,
    /// Send it the notes that are waiting for it, without asking
    #[arg(long, conflicts_with = "fork")]
    pub(crate) notes: bool,
    /// Arguments for the harness
    #[arg(last = true, value_name = "ARGUMENTS")]
    pub(crate) harness_arguments: Vec<String>,
}

#[derive(Args, Default)]
pub(crate) struct RestoreArguments {
    /// Only these of the sessions
    #[arg(value_name = "ID")]
    pub(crate) ids: Vec<String>,
    /// Reopen them without asking
    #[arg(long, short, conflicts_with_all = ["print", "dismiss"])]
    pub(crate) yes: bool,
    /// Print the commands instead of running them
    #[arg(long, conflicts_with = "dismiss")]
    pub(crate) print: bool,
    /// Also give them again, without asking, the arguments that widened their permissions
    #[arg(long, conflicts_with = "dismiss")]
    pub(crate) replay_permissions: bool,
    /// Stop offering them
    #[arg(long)]
    pub(crate) dismiss: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct KeepArguments {
    /// A unique start of each session's id, or harness:start
    #[arg(value_name = "ID", required_unless_present = "expiring")]
    pub(crate) ids: Vec<String>,
    /// Keep every session that the harness will delete within a week
    #[arg(long)]
    pub(crate) expiring: bool,
    /// Delete the kept copies instead
    #[arg(long, conflicts_with = "expiring")]
    pub(crate) forget: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct SummarizeArguments {
    /// A unique start of the session's id, harness:start, its title, or the name that `start` gave it
    pub(crate) id: String,
    /// Print what would be sent, and call no model
    #[arg(long)]
    pub(crate) print_prompt: bool,
    /// Ask through this harness [default: the configured command, else the session's own harness]
    #[arg(long, value_name = "HARNESS", value_parser = parser_offering(|known| known.can_summarize))]
    pub(crate) with: Option<Harness>,
    /// Give up after this long [default: 180]
    #[arg(long, value_name = "SECONDS", value_parser = time::seconds)]
    pub(crate) timeout: Option<NonZeroU32>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct SetupArguments {
    /// Only this harness
    #[arg(long, value_parser = harness_parser())]
    pub(crate) harness: Option<Harness>,
    /// Take them out again
    #[arg(long)]
    pub(crate) undo: bool,
    /// Go ahead without asking
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// Print one JSON document. Nothing is then changed without --yes
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct DemoArguments {
    /// Build the sample home in this new folder, and leave it there to explore
    #[arg(long, value_name = "DIR")]
    pub(crate) keep: Option<PathBuf>,
}

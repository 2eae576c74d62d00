//! The command line's grammar. The doc comments are its `--help`.

use std::path::PathBuf;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use towpath::documents::schemas;

use crate::when::Since;

/// Find, explain and resume Claude Code and Codex sessions
#[derive(Parser)]
#[command(name = "towpath", version, after_help = "With no command, lists sessions.")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,

    /// Keep titles, prompts and replies out of the output and the cache
    #[arg(long, global = true, display_order = 100)]
    pub(crate) no_content: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List sessions, newest activity first
    #[command(visible_alias = "ls")]
    Sessions(SessionsArguments),
    /// Show what one session did, and where it stopped
    Show(ShowArguments),
    /// Find the sessions behind a commit, a line, a file, a branch or a pull request
    Who(WhoArguments),
    /// Reopen a session in its own folder
    Resume(ResumeArguments),
    /// Report the stores found, damaged files and missing programs
    Doctor(Format),
    /// Try Towpath on a throwaway sample home
    Demo(DemoArguments),
    /// Print the JSON Schema of a command's --json output
    Schema {
        /// The command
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

#[derive(Args, Default)]
pub(crate) struct SessionsArguments {
    /// Include archived sessions, and expired ones of which history is saved
    #[arg(long, short)]
    pub(crate) all: bool,
    /// Only this harness's sessions
    #[arg(long)]
    pub(crate) harness: Option<HarnessName>,
    /// Only sessions active since then: 90m, 2h, 3d, 1w, a UTC date such as 2026-01-31, or an RFC 3339 time
    #[arg(long, value_name = "WHEN")]
    pub(crate) since: Option<Since>,
    /// Only sessions that are running
    #[arg(long)]
    pub(crate) running: bool,
    /// Only sessions in this repository and its worktrees
    #[arg(long, conflicts_with = "repo")]
    pub(crate) here: bool,
    /// Only sessions in that repository: a path, its folder's name, or owner/name of a pull request
    #[arg(long)]
    pub(crate) repo: Option<String>,
    /// Only sessions that ever worked on this branch
    #[arg(long)]
    pub(crate) branch: Option<String>,
    /// Only sessions with this work reference, such as RMI-12
    #[arg(long = "ref", value_name = "REF")]
    pub(crate) work_ref: Option<String>,
    /// At most this many
    #[arg(long, short = 'n', value_name = "N")]
    pub(crate) limit: Option<usize>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum HarnessName {
    Claude,
    Codex,
}

#[derive(Args)]
pub(crate) struct ShowArguments {
    /// A unique start of the session's id, or harness:start
    pub(crate) id: String,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct WhoArguments {
    /// A commit, PATH, PATH:LINE, a branch, a pull request's URL or number, or a work reference
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub(crate) thing: String,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct ResumeArguments {
    /// A unique start of the session's id, or harness:start
    pub(crate) id: String,
    /// Print the command instead of running it
    #[arg(long)]
    pub(crate) print: bool,
    /// Print the command as one JSON document instead of running it
    #[arg(long)]
    pub(crate) json: bool,
    /// Go on in a new session, and leave this one as it is
    #[arg(long)]
    pub(crate) fork: bool,
    /// Use this folder instead of the session's own
    #[arg(long, value_name = "DIR")]
    pub(crate) cwd: Option<PathBuf>,
    /// Arguments for the harness
    #[arg(last = true, value_name = "ARGUMENTS")]
    pub(crate) harness_arguments: Vec<String>,
}

#[derive(Args)]
pub(crate) struct DemoArguments {
    /// Build the sample home in this new folder, and leave it there to explore
    #[arg(long, value_name = "DIR")]
    pub(crate) keep: Option<PathBuf>,
}

//! The arguments of the commands for pull requests.

use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand, ValueEnum};
use towpath::model::Harness;

use super::{CommitArguments, Format, TargetArguments, harness_parser};

#[derive(Args, Default)]
pub(crate) struct PrsArguments {
    #[command(subcommand)]
    pub(crate) command: Option<PrsCommand>,
    /// Include those that are snoozed, or are not waiting on you
    #[arg(long, short)]
    pub(crate) all: bool,
    /// Have the daemon make a pass first
    #[arg(long)]
    pub(crate) refresh: bool,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum PrsCommand {
    /// Hide one until something new happens on it
    Snooze {
        /// Its number, name#number, owner/name#number or URL
        #[arg(value_name = "PR")]
        pull_request: String,
        /// Hide it for no longer than this, such as 90m, 2h, 3d or 1w
        #[arg(value_parser = super::time::length_of_time)]
        duration: Option<Duration>,
    },
    /// Show one again
    Unsnooze {
        /// Its number, name#number, owner/name#number or URL
        #[arg(value_name = "PR")]
        pull_request: String,
    },
}

#[derive(Args)]
pub(crate) struct PrArguments {
    #[command(flatten)]
    pub(crate) target: TargetArguments,
    #[command(flatten)]
    pub(crate) commit: CommitArguments,
    /// Push conflict markers, for files that really hold them
    #[arg(long)]
    pub(crate) allow_markers: bool,
    /// Open it as a draft, or make it one again
    #[arg(long)]
    pub(crate) draft: bool,
    /// Mark a draft as ready for review
    #[arg(long, conflicts_with = "draft")]
    pub(crate) ready: bool,
    /// Its title [default: the subject of its first commit]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub(crate) title: Option<String>,
    /// Its description, or - to read that from standard input [default: what its commits say]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) body: Option<String>,
    /// End a new description with the first prompt of the branch's session
    #[arg(long)]
    pub(crate) with_prompt: bool,
    /// Also publish the commits of your base that the remote lacks
    #[arg(long)]
    pub(crate) with_base_commits: bool,
    /// Show what would be sent, and send nothing
    #[arg(long)]
    pub(crate) print: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct InvestigateArguments {
    /// Its number, name#number, owner/name#number or URL [default: the one that has waited longest]
    #[arg(value_name = "PR")]
    pub(crate) pull_request: Option<String>,
    /// The harness, if a new session is needed [default: the configured one, else the first installed]
    #[arg(long, value_parser = harness_parser())]
    pub(crate) harness: Option<Harness>,
    /// Let someone else's pull request bring its own agent settings, hooks and instructions
    #[arg(long)]
    pub(crate) trust: bool,
    /// Stay where you are
    #[arg(long, short)]
    pub(crate) detach: bool,
    /// Make the checkout, and print the command instead of running it
    #[arg(long)]
    pub(crate) print: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct NextArguments {
    /// Go to this session instead, if it is waiting
    pub(crate) id: Option<String>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Subcommand)]
pub(crate) enum DaemonCommand {
    /// Start it in the background, as a service if it is installed
    Start,
    /// Stop it
    Stop,
    /// Stop it, and start it again
    Restart,
    /// Say whether it is running, and what is wrong
    Status(Format),
    /// Print the end of its log
    Logs {
        /// How many lines
        #[arg(long, short = 'n', default_value_t = 50)]
        lines: usize,
    },
    /// Show a banner, to see that they reach you
    TestBanner,
    /// Have systemd or launchd run it, now and at each login
    Install {
        /// Only print the service's file [default: for this system's manager]
        #[arg(long, value_name = "MANAGER")]
        print: Option<Option<ManagerName>>,
    },
    /// Stop it, and delete its service
    Uninstall,
    /// Run it here, until it is interrupted
    Run(DaemonRunArguments),
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum ManagerName {
    Systemd,
    Launchd,
}

#[derive(Args)]
pub(crate) struct DaemonRunArguments {
    /// Fetch the queue once, with no banner, and exit
    #[arg(long)]
    pub(crate) once: bool,
    /// Write each pass's line only to the log
    #[arg(long, short, conflicts_with = "once")]
    pub(crate) quiet: bool,
    #[arg(long, hide = true)]
    pub(crate) detached: bool,
    /// Print the queue as `prs --json` does
    #[arg(long, requires = "once")]
    pub(crate) json: bool,
}

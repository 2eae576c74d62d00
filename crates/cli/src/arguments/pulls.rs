//! The arguments of the commands for pull requests.

use std::time::Duration;

use clap::{Args, Subcommand};

use super::Format;
use crate::when;

#[derive(Args)]
pub(crate) struct PrsArguments {
    #[command(subcommand)]
    pub(crate) command: Option<PrsCommand>,
    /// Include those that are snoozed, or are not waiting on you
    #[arg(long, short)]
    pub(crate) all: bool,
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
        #[arg(value_parser = when::length_of_time)]
        duration: Option<Duration>,
    },
    /// Show one again
    Unsnooze {
        /// Its number, name#number, owner/name#number or URL
        #[arg(value_name = "PR")]
        pull_request: String,
    },
}

#[derive(Subcommand)]
pub(crate) enum DaemonCommand {
    /// Fetch the queue from GitHub
    Run {
        /// Make one pass, and exit
        #[arg(long, required = true)]
        once: bool,
        #[command(flatten)]
        format: Format,
    },
}

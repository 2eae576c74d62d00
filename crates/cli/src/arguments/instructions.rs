//! The arguments of the commands for project instructions.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{Format, HarnessName};

#[derive(Args)]
pub(crate) struct InstructionsArguments {
    /// The folder that the agent is launched in [default: this one]
    #[arg(value_name = "DIR")]
    pub(crate) folder: Option<PathBuf>,
    /// Take this session's folder and files, and name the rules that it never loaded
    #[arg(long, value_name = "ID", conflicts_with = "folder")]
    pub(crate) session: Option<String>,
    /// Add what reading this file would discover. May be given many times
    #[arg(long, value_name = "PATH")]
    pub(crate) touch: Vec<PathBuf>,
    /// Predict what this harness loads by itself
    #[arg(long = "as", value_name = "HARNESS")]
    pub(crate) harness: Option<HarnessName>,
    /// Print the text instead of the list
    #[arg(long)]
    pub(crate) render: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Subcommand)]
pub(crate) enum HookCommand {
    /// Print the settings that have a harness call the hook
    Print {
        /// The harness
        #[arg(default_value = "claude")]
        harness: HarnessName,
    },
    /// Answer Claude Code's hook, which is read from standard input
    Claude,
    /// Answer Codex's hook, which is read from standard input
    Codex,
}

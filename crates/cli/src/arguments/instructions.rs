//! The arguments of the commands for project instructions.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use towpath::harnesses;
use towpath::model::Harness;

use super::{Format, parser_offering};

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
    #[arg(long = "as", value_name = "HARNESS", value_parser = parser_offering(|known| known.has_instruction_rules))]
    pub(crate) harness: Option<Harness>,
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
        #[arg(default_value = harnesses::names().next(), value_parser = parser_offering(|known| known.has_instruction_rules))]
        harness: Harness,
    },
    #[command(flatten)]
    Answer(CallingHarness),
}

/// `hook NAME`, for each harness.
pub(crate) struct CallingHarness(pub(crate) Harness);

impl Subcommand for CallingHarness {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(harnesses::ALL.iter().filter(|known| known.has_instruction_rules).map(
            |known| {
                let about =
                    format!("Answer {}'s hook, which is read from standard input", known.title);
                Command::new(known.harness.as_str()).about(about)
            },
        ))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(typed: &str) -> bool {
        harnesses::ALL
            .iter()
            .any(|known| known.has_instruction_rules && known.harness.as_str() == typed)
    }
}

impl FromArgMatches for CallingHarness {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        match harnesses::names().find(|name| matches.subcommand_name() == Some(name)) {
            Some(name) => Ok(Self(Harness::new(name))),
            None => Err(clap::Error::new(ErrorKind::MissingSubcommand)),
        }
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

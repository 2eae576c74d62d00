//! `towpath` with no command, on a terminal.

use std::io::{self, IsTerminal};

use towpath::Environment;
use towpath_tui::{DashboardOptions, Exit};

use super::{launch, restore, resume};
use crate::arguments::{RestoreArguments, ResumeArguments};
use crate::context::Context;
use crate::failure::Failure;

pub(super) fn can_open(environment: &Environment) -> bool {
    io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && environment.variable("TERM").is_some_and(|term| term != "dumb")
}

pub(super) fn run(context: &Context, environment: &Environment) -> Result<(), Failure> {
    match show(context, environment, DashboardOptions::default())? {
        Exit::Resume(session) => resume::run(
            context,
            ResumeArguments { id: Some(session.to_string()), ..ResumeArguments::default() },
        ),
        Exit::Fork(session) => resume::run(
            context,
            ResumeArguments {
                id: Some(session.to_string()),
                fork: true,
                ..ResumeArguments::default()
            },
        ),
        Exit::Restore => restore::run(context, &RestoreArguments::default()),
        Exit::Attach(pane) => launch::go_to(context, &pane),
        // So that the shell sees what ended it.
        Exit::Signal(signal) => {
            signal_hook::low_level::emulate_default_handler(signal).map_err(Failure::new)
        }
        _ => Ok(()),
    }
}

pub(super) fn show(
    context: &Context,
    environment: &Environment,
    options: DashboardOptions,
) -> Result<Exit, Failure> {
    towpath_tui::run(&context.towpath, environment, options).map_err(|error| {
        Failure::new(format!("cannot use the terminal: {error}"))
            .hint("`towpath sessions` prints the listing")
    })
}

//! The log that `-v` and `TOWPATH_LOG` ask for. No event holds text from a transcript.

use std::io;

use towpath::Environment;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::prelude::*;

use crate::output;

const VARIABLE: &str = "TOWPATH_LOG";

/// Sends the log to standard error, and returns whether one was asked for. `-v` wins over the variable.
pub(crate) fn start(environment: &Environment, verbosity: u8) -> bool {
    let targets = match (verbosity, environment.variable(VARIABLE)) {
        (0, None) => return false,
        (0, Some(filter)) => match filter.to_string_lossy().parse() {
            Ok(targets) => targets,
            // Hooks inherit the variable, and one that fails can block its agent.
            Err(error) => {
                output::warning(format!("{VARIABLE} cannot be used: {error}"));
                output::hint(
                    "set it to a level such as debug, or to a list such as towpath_platform=trace",
                );
                return false;
            }
        },
        (1, _) => Targets::new().with_target("towpath", Level::DEBUG),
        _ => Targets::new().with_target("towpath", Level::TRACE),
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_timer(uptime());
    tracing_subscriber::registry().with(lines).with(targets).init();
    true
}

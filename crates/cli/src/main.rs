//! The `towpath` command: arguments in, text out.

mod arguments;
mod commands;
mod context;
mod failure;
mod output;
mod style;
mod table;
mod text;
mod when;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match commands::run(arguments::Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

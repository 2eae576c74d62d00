//! The `towpath` command: arguments in, text out.

mod arguments;
mod commands;
mod context;
mod failure;
mod input;
mod interrupt;
mod logging;
mod memory;
mod output;
mod pager;
mod progress_bar;

use std::process::ExitCode;

fn main() -> ExitCode {
    commands::completions::answer_if_asked();
    let outcome = commands::run(arguments::parse());
    progress_bar::pause();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            output::failure(&failure);
            failure.status.into()
        }
    }
}

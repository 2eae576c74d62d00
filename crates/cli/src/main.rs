//! The `towpath` command: arguments in, text out.

mod arguments;
mod commands;
mod context;
mod failure;
mod input;
mod interrupt;
mod logging;
mod output;
mod pager;
mod progress_bar;

use std::process::ExitCode;

/// A listing makes many small allocations on several threads, where the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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

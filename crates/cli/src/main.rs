//! The `towpath` command: arguments in, text out.

mod arguments;
mod commands;
mod context;
mod failure;
mod interrupt;
mod output;
mod style;
mod table;
mod text;
mod when;

use std::process::ExitCode;

use clap::Parser;

/// A listing makes many small allocations on several threads, where the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match commands::run(arguments::Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

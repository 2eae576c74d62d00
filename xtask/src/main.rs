//! `cargo xtask`: the development tasks that need more than `cargo test`.
#![expect(clippy::print_stdout, reason = "its reports are its output")]

mod attribution;
mod bench;
mod branch_bench;
mod dashboard;
mod database_bench;
mod desk;
mod dist;
mod e2e;
mod embedding;
mod hook_bench;
mod keep_bench;
mod land_bench;
mod masking;
mod mcp_bench;
mod memory;
mod needs;
mod relevance;
mod schema;
mod shell_share;
mod tmux;
mod usage;
mod workspace;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Write schemas/ from the Rust types
    Schema {
        /// Fail if they are out of date, instead of writing them
        #[arg(long)]
        check: bool,
    },
    /// Test the binary against recorded stores and the real clients
    E2e {
        /// Run only the tests whose names contain one of these
        only: Vec<String>,
        /// Leave out the test with this name
        #[arg(long, value_name = "NAME")]
        except: Option<String>,
    },
    /// Build the release archive for this system, in target/archives
    Dist,
    /// Measure whole runs of the binary
    Bench {
        /// Run only the benchmarks whose names contain this
        only: Option<String>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Schema { check } => schema::run(check),
        Task::E2e { only, except } => e2e::run(&only, except.as_deref()),
        Task::Dist => dist::run(),
        Task::Bench { only } => bench::run(only.as_deref().unwrap_or_default()),
    }
}

//! Lists your sessions, or reopens the one whose id is given.
//!
//! `cargo run --package towpath --example list_and_resume [ID]`
#![expect(clippy::print_stdout, reason = "the list is its output")]

use std::process::Command;

use towpath::{Environment, Filter, Options, Towpath};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let towpath =
        Towpath::open(&Environment::of_this_process(), Options::default().with_content(true))?;

    let Some(id) = std::env::args().nth(1) else {
        for session in towpath.sessions(&Filter::default())?.sessions {
            // A title is outside text. `{:?}` keeps its control characters from the terminal.
            println!(
                "{} {} {:?}",
                session.harness,
                session.short_id,
                session.title.unwrap_or_default()
            );
        }
        return Ok(());
    };

    let resume = towpath.resume(&id, &Default::default())?.command;
    let mut harness = Command::new(&resume.argv[0]);
    let status = resume.prepare(&mut harness).args(&resume.argv[1..]).status()?;
    std::process::exit(status.code().unwrap_or(1))
}

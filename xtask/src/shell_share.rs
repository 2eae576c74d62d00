//! How many of the shell calls in the public transcripts yield a location.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use towpath::model::reader::Buffer;
use towpath::model::{Event, Provider, Timestamp, ToolAction, ToolOutcome};
use towpath_command_evidence::{of_argv, of_script};
use towpath_provider_claude::ClaudeProvider;
use towpath_provider_codex::CodexProvider;

use crate::workspace::shared;

/// A little under what is measured, so that only a real loss fails.
const LEAST_PERCENT: usize = 90;

struct ShellCall {
    text: String,
    has_location: bool,
    outcome: ToolOutcome,
}

pub(crate) fn check() -> Result<()> {
    let mut calls = shell_calls(&ClaudeProvider::at(shared("public-transcripts/claude")))?;
    calls.extend(shell_calls(&CodexProvider::at(shared("public-transcripts/codex")))?);
    let count = |is_counted: &dyn Fn(&ShellCall) -> bool| {
        calls.iter().filter(|call| is_counted(call)).count()
    };
    let readable = count(&|call| call.has_location);
    let succeeded = count(&|call| call.outcome == ToolOutcome::Succeeded);
    let confirmed = count(&|call| call.has_location && call.outcome == ToolOutcome::Succeeded);
    let unreported = count(&|call| call.outcome == ToolOutcome::Unknown);
    println!(
        "{} shell calls; the text of {readable} proves a location if it succeeded",
        calls.len()
    );
    println!(
        "{succeeded} succeeded, and {confirmed} of those yield a location; {unreported} have no recorded exit status"
    );
    if std::env::var_os("SHOW_UNLOCATED").is_some() {
        calls
            .iter()
            .filter(|call| !call.has_location)
            .for_each(|call| println!("  {:.200}", call.text.replace('\n', "⏎")));
    }
    ensure!(
        succeeded > 0 && confirmed * 100 >= succeeded * LEAST_PERCENT,
        "fewer than {LEAST_PERCENT}% yield a location"
    );
    Ok(())
}

fn shell_calls(provider: &dyn Provider) -> Result<Vec<ShellCall>> {
    let mut all = Vec::new();
    for transcript in provider.discover().transcripts {
        let mut calls: HashMap<String, ShellCall> = HashMap::new();
        let mut observer = |_: Option<Timestamp>, event: Event<'_>| match event {
            Event::Call(call) => {
                let cwd = call.cwd.decode();
                // Only whether there is a location counts here, and any home gives one.
                let home = Some(Path::new("/home"));
                let (text, effects) = match call.action {
                    ToolAction::Shell(script) => (
                        script.decode().into_owned(),
                        of_script(&script.decode(), Some(Path::new(&*cwd)), home),
                    ),
                    ToolAction::Exec(argv) => {
                        let argv: Vec<_> = argv.iter().map(|word| word.decode()).collect();
                        (argv.join(" "), of_argv(&argv, Some(Path::new(&*cwd)), home))
                    }
                    _ => return,
                };
                let has_location = !effects.locations.is_empty();
                calls.entry(call.id.decode().into_owned()).or_insert(ShellCall {
                    text,
                    has_location,
                    outcome: ToolOutcome::Pending,
                });
            }
            Event::Receipt(receipt) => {
                if let Some(call) = calls
                    .get_mut(&*receipt.call.decode())
                    .filter(|call| call.outcome == ToolOutcome::Pending)
                {
                    call.outcome = receipt.outcome;
                }
            }
            _ => {}
        };
        let mut decoder = provider.decoder(&transcript);
        provider
            .open(&transcript, None)?
            .read(&mut Buffer::default(), |record| decoder.decode(record, &mut observer))?;
        all.extend(calls.into_values());
    }
    Ok(all)
}

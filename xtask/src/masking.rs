//! What masking hides in real sessions. They were published without secrets, so a mask is at best over a made-up one.

use std::process::Command;

use anyhow::{Result, ensure};
use towpath::model::reader::Buffer;
use towpath::model::{Event, Provider, Text, Timestamp, mask_secrets};
use towpath_provider_claude::ClaudeProvider;
use towpath_provider_codex::CodexProvider;
use towpath_testkit::Home;

use crate::workspace::{self, shared};

/// Of a million lines. It is a little over what is measured.
const MOST_MASKED: usize = 500;

#[derive(Default)]
struct Tally {
    lines: usize,
    masked: Vec<(String, String)>,
}

impl Tally {
    fn add(&mut self, text: Text<'_>) {
        for line in text.decode().lines() {
            self.lines += 1;
            let masked = mask_secrets(line);
            if masked != line {
                self.masked.push((line.to_owned(), masked.into_owned()));
            }
        }
    }
}

pub(crate) fn check() -> Result<()> {
    let home = Home::new();
    workspace::run(
        Command::new("tar")
            .arg("-xf")
            .arg(shared("attribution/transcripts.tar.xz"))
            .arg("-C")
            .arg(home.path()),
    )?;
    let providers: [&dyn Provider; 2] =
        [&ClaudeProvider::in_home(home.path()), &CodexProvider::in_home(home.path())];
    let mut dialogue = Tally::default();
    let mut output = Tally::default();
    for provider in providers {
        for transcript in provider.discover().transcripts {
            let mut observer = |_: Option<Timestamp>, event: Event<'_>| match event {
                Event::Prompt(text) | Event::Command(text) | Event::Reply(text) => {
                    dialogue.add(text)
                }
                Event::Receipt(receipt) => output.add(receipt.output),
                _ => {}
            };
            let mut decoder = provider.decoder(&transcript);
            provider
                .open(&transcript, None)?
                .read(&mut Buffer::default(), |record| decoder.decode(record, &mut observer))?;
        }
    }
    for (name, Tally { lines, masked }) in [("dialogue", dialogue), ("tool output", output)] {
        println!("{} of {lines} lines of {name} have a mask", masked.len());
        if std::env::var_os("SHOW_MASKED").is_some() {
            masked.iter().for_each(|(line, masked)| println!("  {}", differing(line, masked)));
        }
        let hides_commit =
            masked.iter().find(|(line, masked)| commit_ids(line) > commit_ids(masked));
        ensure!(hides_commit.is_none(), "a commit id is masked: {hides_commit:?}");
        ensure!(
            lines > 10_000 && masked.len() * 1_000_000 <= lines * MOST_MASKED,
            "too much {name} is masked"
        );
    }
    Ok(())
}

fn commit_ids(line: &str) -> usize {
    line.split(|character: char| !character.is_ascii_hexdigit())
        .filter(|word| word.len() == 40)
        .count()
}

/// The line around its first mask.
fn differing(line: &str, masked: &str) -> String {
    let same =
        line.chars().zip(masked.chars()).take_while(|(original, other)| original == other).count();
    line.chars().skip(same.saturating_sub(30)).take(70).collect()
}

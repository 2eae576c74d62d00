//! How often a search from memory finds its session, beside a peer. The searches are model-labelled.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::attribution;
use crate::workspace::{self, Binary};

const SEARCHES: &str = include_str!("../data/searches.jsonl");

#[derive(Deserialize)]
struct Search {
    kind: String,
    query: String,
    /// Any of these is right.
    sessions: Vec<String>,
    /// A UTC day on which it was active, which the user remembers too.
    day: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    sessions: Vec<Found>,
}

#[derive(Deserialize)]
struct Found {
    id: String,
}

#[derive(Clone, Copy, Default)]
struct Score {
    asked: usize,
    first: usize,
    in_five: usize,
}

pub(crate) fn run(binary: &Binary, peer: &Path) -> Result<()> {
    let home = attribution::unpack()?;
    let mut by_kind = BTreeMap::<String, [Score; 2]>::new();
    let mut all = [Score::default(); 2];
    for line in SEARCHES.lines() {
        let search: Search = serde_json::from_str(line)?;
        let mut ours = binary.command(&home, &["search", "--all", "--json", "--limit", "5"]);
        if let Some(day) = &search.day {
            ours.args(["--since", day]);
        }
        let mut theirs = workspace::in_home("unshare".as_ref(), &home);
        theirs.args(["--map-root-user", "--net"]).arg(peer).args(["--json", "--limit", "5"]);
        for (tool, command) in [ours, theirs].into_iter().enumerate() {
            let place = search.place_in(command)?;
            by_kind.entry(search.kind.clone()).or_default()[tool].add(place);
            all[tool].add(place);
        }
    }
    println!(
        "| Kind | Searches | First | In five | Peer, first | Peer, in five |\n|---|---|---|---|---|---|"
    );
    for (kind, [ours, theirs]) in by_kind.into_iter().chain([("All".to_owned(), all)]) {
        println!(
            "| {kind} | {} | {} | {} | {} | {} |",
            ours.asked, ours.first, ours.in_five, theirs.first, theirs.in_five
        );
    }
    Ok(())
}

impl Search {
    /// Where a right session stands in the command's answer, counting from 0.
    fn place_in(&self, mut command: Command) -> Result<Option<usize>> {
        let output = command.arg("--").arg(&self.query).output()?;
        let answer: Answer = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)))?;
        Ok(answer.sessions.iter().position(|found| self.sessions.contains(&found.id)))
    }
}

impl Score {
    fn add(&mut self, place: Option<usize>) {
        self.asked += 1;
        self.first += usize::from(place == Some(0));
        self.in_five += usize::from(place.is_some());
    }
}

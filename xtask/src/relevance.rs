//! How often and how fast a search from memory finds its session. The searches are model-labelled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use towpath_testkit::Home;

use crate::attribution;
use crate::memory::peak_megabytes;
use crate::workspace::{self, Binary};

/// The weights were chosen on the first set. Another model wrote the second afterwards.
const SETS: [(&str, &str); 2] = [
    ("First set", include_str!("../data/searches.jsonl")),
    ("Second set", include_str!("../data/more-searches.jsonl")),
];
const LEAST_FIRST: f64 = 0.85;
const MAX_INDEX_SHARE: f64 = 0.08;
const CAT: &str = "`cat` of the store";
const RUNS: usize = 5;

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
    #[serde(default)]
    searched: Vec<String>,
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

pub(crate) fn check(binary: &Binary) -> Result<()> {
    let home = attribution::unpack()?;
    for (set, lines) in SETS {
        let mut score = Score::default();
        for search in searches(lines)? {
            score.add(search.place_in(search.ours(binary, &home, "5"))?);
        }
        println!("{set}: {} of {} first", score.first, score.asked);
        ensure!(score.first as f64 >= LEAST_FIRST * score.asked as f64, "too few are first");
    }
    let (index, store) = index_and_store_bytes(&home)?;
    ensure!(index < MAX_INDEX_SHARE * store, "the index is {index} bytes, for {store}");
    Ok(())
}

pub(crate) fn run(binary: &Binary, peer: &Path) -> Result<()> {
    let home = attribution::unpack()?;
    let mut by_kind = BTreeMap::<String, [Score; 2]>::new();
    let mut by_set = BTreeMap::<String, [Score; 2]>::new();
    for (set, lines) in SETS {
        for search in searches(lines)? {
            let mut theirs = workspace::in_home("unshare".as_ref(), &home);
            theirs.args(["--map-root-user", "--net"]).arg(peer).args([
                "--json",
                "--limit",
                "5",
                "--",
                &search.query,
            ]);
            for (tool, command) in [search.ours(binary, &home, "5"), theirs].into_iter().enumerate()
            {
                let place = search.place_in(command)?;
                by_kind.entry(search.kind.clone()).or_default()[tool].add(place);
                by_set.entry(set.to_owned()).or_default()[tool].add(place);
            }
        }
    }
    println!(
        "| Kind | Searches | First | In five | Peer, first | Peer, in five |\n|---|---|---|---|---|---|"
    );
    for (kind, [ours, theirs]) in by_kind.into_iter().chain(by_set) {
        println!(
            "| {kind} | {} | {} | {} | {} | {} |",
            ours.asked, ours.first, ours.in_five, theirs.first, theirs.in_five
        );
    }
    time(binary, &home)
}

/// Each search takes turns with a `cat` of the store.
fn time(binary: &Binary, home: &Home) -> Result<()> {
    let mut cat = workspace::in_home("cat".as_ref(), home);
    cat.args(transcripts(home)?);
    let mut rows = BTreeMap::<&str, (Vec<Duration>, u64)>::new();
    rows.insert(CAT, (Vec::new(), peak_megabytes(&cat, Stdio::null())?));
    for search in searches(&SETS.map(|(_, lines)| lines).concat())? {
        let mut command = search.ours(binary, home, "20");
        let is_scan = answer(&mut command)?.searched.iter().any(|field| field == "output");
        let (times, peak) =
            rows.entry(if is_scan { "Needs tool output" } else { "From the index" }).or_default();
        *peak = peak_megabytes(&command, Stdio::null())?.max(*peak);
        times.push(median_time(&mut command)?);
        rows.entry(CAT).or_default().0.push(median_time(&mut cat)?);
    }
    println!(
        "\n| Search | Searches | Median | Nine in ten | Slowest | Peak memory |\n|---|---|---|---|---|---|"
    );
    for (name, (mut times, peak)) in rows {
        times.sort();
        let [median, most, slowest] =
            [5, 9, 10].map(|tenths| times[(times.len() - 1) * tenths / 10].as_millis());
        println!(
            "| {name} | {} | {median} ms | {most} ms | {slowest} ms | {peak} MB |",
            times.len()
        );
    }
    let (index, store) = index_and_store_bytes(home)?;
    println!("(the index is {:.1} MB, {:.1}% of the store)", index / 1e6, 100.0 * index / store);
    Ok(())
}

fn median_time(command: &mut Command) -> Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let started = Instant::now();
        workspace::run(command.stdout(Stdio::null()))?;
        times.push(started.elapsed());
    }
    times.sort();
    Ok(times[RUNS / 2])
}

fn transcripts(home: &Home) -> Result<Vec<PathBuf>> {
    let stores = [".claude", ".codex"].map(|store| home.path().join(store));
    let found = Command::new("find").args(stores).args(["-name", "*.jsonl"]).output()?;
    Ok(String::from_utf8(found.stdout)?.lines().map(PathBuf::from).collect())
}

fn index_and_store_bytes(home: &Home) -> Result<(f64, f64)> {
    let size = |file: PathBuf| Ok(file.metadata()?.len() as f64);
    let store = transcripts(home)?.into_iter().map(size).sum::<Result<f64>>()?;
    Ok((size(home.path().join("towpath/cache/search.db"))?, store))
}

fn searches(lines: &str) -> Result<Vec<Search>> {
    Ok(lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn answer(command: &mut Command) -> Result<Answer> {
    let output = command.output()?;
    serde_json::from_slice(&output.stdout)
        .with_context(|| format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)))
}

impl Search {
    fn ours(&self, binary: &Binary, home: &Home, limit: &str) -> Command {
        let mut command = binary.command(home, &["search", "--all", "--json", "--limit", limit]);
        command.args(self.day.iter().flat_map(|day| ["--since", day, "--until", day]));
        command.env("TZ", "UTC").args(["--", &self.query]);
        command
    }

    /// Where a right session stands in the command's answer, counting from 0.
    fn place_in(&self, mut command: Command) -> Result<Option<usize>> {
        Ok(answer(&mut command)?
            .sessions
            .iter()
            .position(|found| self.sessions.contains(&found.id)))
    }
}

impl Score {
    fn add(&mut self, place: Option<usize>) {
        self.asked += 1;
        self.first += usize::from(place == Some(0));
        self.in_five += usize::from(place.is_some());
    }
}

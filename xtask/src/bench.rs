//! Whole runs of the binary, on 40 copies of the public transcripts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use towpath_testkit::{Home, TestRepository};

use crate::memory::peak_megabytes;
use crate::workspace::{self, Binary};
use crate::{
    attribution, branch_bench, database_bench, e2e, hook_bench, keep_bench, land_bench, mcp_bench,
    relevance,
};

const PEER: &str = "fast-resume==2.14.0";
const COPIES: u32 = 40;
const REPOSITORIES: usize = 20;
const CHECKOUTS_EACH: usize = 10;
const LIST: &[&str] = &["sessions", "--all", "--json"];
const SEARCH: &[&str] = &["search", "hook"];

/// Runs the benchmarks whose names have `only` in them.
pub(crate) fn run(only: &str) -> Result<()> {
    let binary = Binary::build()?;
    let all = [
        ("sessions", sessions as fn(&Binary) -> _),
        ("peer", peer),
        ("many-sessions", |binary| {
            workspace::run(&mut e2e::isolated(binary, "speed.py", "many_sessions"))
        }),
        ("large-transcript", |binary| {
            workspace::run(&mut e2e::isolated(binary, "speed.py", "large_transcript"))
        }),
        ("database", database_bench::run),
        ("relevance", |binary| relevance::run(binary, &install_peer()?)),
        ("who", attribution::bench),
        ("keep", keep_bench::many_files),
        ("long-dialogue", keep_bench::long_dialogue),
        ("dashboard", dashboard),
        ("branches", branch_bench::run),
        ("land", land_bench::run),
        ("hook", hook_bench::run),
        ("mcp", mcp_bench::run),
        ("prs", |binary| e2e::script(binary, "github.py", "bench")),
        ("soak", |binary| e2e::script(binary, "daemon.py", "soak")),
    ];
    ensure!(all.iter().any(|(name, _)| name.contains(only)), "no benchmark has that name");
    all.into_iter().filter(|(name, _)| name.contains(only)).try_for_each(|(_, run)| run(&binary))
}

fn sessions(binary: &Binary) -> Result<()> {
    let home = workspace::corpus(COPIES)?;
    println!("| Work | Median | Range | Peak memory |\n|---|---|---|---|");
    measure_store(binary, &home, "no checkouts")?;
    move_into_checkouts(binary, &home)?;
    measure_store(binary, &home, &format!("{} checkouts", REPOSITORIES * CHECKOUTS_EACH))
}

fn peer(binary: &Binary) -> Result<()> {
    workspace::run(e2e::isolated(binary, "speed.py", "peer").arg(install_peer()?))
}

fn install_peer() -> Result<PathBuf> {
    let folder = workspace::target().join("bench").join(PEER);
    if !folder.exists() {
        let install = ["-m", "pip", "install", "--quiet", PEER, "--target"];
        workspace::run(Command::new("python3").args(install).arg(&folder))?;
    }
    Ok(folder.join("bin/fr"))
}

fn dashboard(binary: &Binary) -> Result<()> {
    let home = workspace::corpus(COPIES)?;
    move_into_checkouts(binary, &home)?;
    let mut script = workspace::in_home("/usr/bin/python3".as_ref(), &home);
    workspace::run(script.arg(e2e::scenario("dashboard.py")).arg(&binary.0))
}

fn measure_store(binary: &Binary, home: &Home, store: &str) -> Result<()> {
    // The corpus was just written, and its way to the disk would slow the saving of histories.
    workspace::run(&mut Command::new("sync"))?;
    let forget = || drop(fs::remove_dir_all(home.path().join("towpath")));
    let report = |work: &str, runs, arguments: &[&str], prepare: &dyn Fn()| {
        measure(&format!("{work}, {store}"), runs, binary.command(home, arguments), prepare)
    };
    report("First list", 7, LIST, &forget)?;
    report("Later list, histories still being saved", 3, LIST, &|| ())?;
    for _ in 0..60 {
        binary.list(home)?;
    }
    report("Later list", 31, LIST, &|| ())?;
    report("Later list as a table", 31, &["sessions"], &|| ())?;
    report("Later list, `--limit 20`", 31, &["sessions", "--limit", "20"], &|| ())?;
    let index = home.path().join("towpath/cache/search.db");
    report("First search, with no index", 3, SEARCH, &|| drop(fs::remove_file(&index)))?;
    report("Later search, `hook`", 31, SEARCH, &|| ())?;
    report("Later search, `tests`", 31, &["search", "tests"], &|| ())?;
    report("Later search, `the test file`", 31, &["search", "the test file"], &|| ())?;
    let indexed = size(&index);
    let stored = binary.store_bytes(home)?;
    println!(
        "(the index is {:.1} MB, {:.1}% of the store)",
        indexed as f64 / 1e6,
        100.0 * indexed as f64 / stored as f64
    );
    ensure!(indexed * 100 < stored * 8, "the index is over 8% of the store");
    let largest = binary
        .list(home)?
        .sessions
        .into_iter()
        .max_by_key(|row| row.transcripts.iter().map(|path| size(path)).sum::<u64>());
    report(
        "`show` of the largest session",
        31,
        &["show", &largest.context("the corpus is empty")?.id, "--json"],
        &|| (),
    )
}

fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

/// Prints one row of a table. `prepare` comes before each run, and is not timed.
pub(crate) fn measure(
    name: &str,
    runs: usize,
    mut command: Command,
    prepare: &dyn Fn(),
) -> Result<()> {
    let mut times = Vec::new();
    for _ in 0..runs {
        prepare();
        let started = Instant::now();
        workspace::run(command.stdout(Stdio::null()).stderr(Stdio::null()))?;
        times.push(started.elapsed());
    }
    times.sort();
    prepare();
    let millis = |time: &Duration| time.as_millis();
    let [fastest, median, slowest] = [0, runs / 2, runs - 1].map(|index| millis(&times[index]));
    println!(
        "| {name} | {median} ms | {fastest}–{slowest} ms | {} MB |",
        peak_megabytes(&command, Stdio::null())?
    );
    Ok(())
}

/// Rewrites each session so that it worked in one of many real checkouts, each with a reflog.
fn move_into_checkouts(binary: &Binary, home: &Home) -> Result<()> {
    let mut checkouts = Vec::new();
    for number in 0..REPOSITORIES {
        let main = TestRepository::at_path(&home.folder(format!("src/{number}")))
            .at("2025-01-01T00:00:00Z");
        main.git(&["init", "--quiet", "--initial-branch=main"]);
        main.commit("README.md", "Start the project");
        checkouts.extend((1..CHECKOUTS_EACH).map(|branch| {
            main.worktree(
                &home.path().join(format!("src/{number}-{branch}")),
                &format!("work/{branch}"),
            )
        }));
        checkouts.push(main);
    }
    for (number, checkout) in checkouts.iter().enumerate() {
        for month in [3, 6, 9] {
            let later = checkout.at(format!("2026-0{month}-01T00:00:00Z"));
            later.git(&["switch", "--quiet", "--create", &format!("topic/{number}-{month}")]);
            later.git(&["commit", "--quiet", "--allow-empty", "--message", "Work"]);
        }
    }
    for (row, checkout) in binary.list(home)?.sessions.iter().zip(checkouts.iter().cycle()) {
        let Some(launch) = &row.launch_cwd else { continue };
        for transcript in &row.transcripts {
            let mut text =
                fs::read_to_string(transcript)?.replace(launch, &checkout.path().to_string_lossy());
            // A recorded branch that the reflog has never heard of would win over it.
            for key in ["gitBranch", "branch"] {
                text =
                    text.replace(&format!(r#""{key}":""#), &format!(r#""{key}":"main","was":""#));
            }
            fs::write(transcript, text)?;
        }
    }
    let sessions = binary.list(home)?.sessions;
    let placed =
        sessions.iter().filter(|row| row.context.source.as_deref() == Some("reflog")).count();
    ensure!(placed * 3 >= sessions.len() * 2, "only {placed} sessions are placed by a reflog");
    println!("({placed} of {} sessions last worked in one of the checkouts)", sessions.len());
    Ok(())
}

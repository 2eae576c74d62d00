//! `who` and `blame` on real sessions and the history that they wrote.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use towpath_testkit::Home;

use crate::bench;
use crate::workspace::{self, Binary, python, shared};

const LEAST_RECALL: f64 = 0.95;
const LEAST_PRECISION: f64 = 0.97;
const RUNS: usize = 21;

/// Has the scorer unpack its set into a home.
const UNPACK: &str = "import json, pathlib, sys
checks, source, home = map(pathlib.Path, sys.argv[1:])
sys.path.insert(0, str(checks))
import attribution
attribution.Home(home, home).fill(source, json.loads((source / 'truth.json').read_text()))";

pub(crate) fn check(binary: &Binary) -> Result<()> {
    let mut scorer = python(shared("checks/attribution.py"));
    let output =
        scorer.arg(&binary.0).arg(shared("attribution")).stderr(Stdio::inherit()).output()?;
    let report = String::from_utf8(output.stdout)?;
    print!("{report}");
    for level in ["commits", "lines"] {
        let line =
            report.lines().find(|line| line.starts_with(level)).context("the scorer failed")?;
        let figures = Vec::from_iter(line.split(' ').filter_map(|word| word.parse::<f64>().ok()));
        ensure!(
            matches!(figures[..], [recall, precision] if recall >= LEAST_RECALL && precision >= LEAST_PRECISION),
            "too low: {line}"
        );
    }
    Ok(())
}

/// A scratch home with the real sessions and their repositories.
pub(crate) fn unpack() -> Result<Home> {
    let home = Home::new();
    let mut unpack = python("-c".into());
    workspace::run(
        unpack.arg(UNPACK).arg(shared("checks")).arg(shared("attribution")).arg(home.path()),
    )?;
    workspace::run(&mut Command::new("sync"))?;
    Ok(home)
}

pub(crate) fn bench(binary: &Binary) -> Result<()> {
    let home = unpack()?;
    let clone = home.path().join("clones/git-sync");
    let (file, lines) = file_of_about(&clone, 1000)?;
    let line = format!("{file}:{}", lines / 2);
    let towpath = |arguments: &[&str]| {
        let mut command = binary.command(&home, arguments);
        command.current_dir(&clone);
        command
    };
    let mut git = workspace::in_home("git".as_ref(), &home);
    git.current_dir(&clone).args(["blame", &file]);
    let measure = |name, command, prepare: &dyn Fn()| bench::measure(name, RUNS, command, prepare);
    let forget = || drop(fs::remove_dir_all(home.path().join("towpath")));

    println!(
        "{file} has {lines} lines.\n| Work | Median | Range | Peak memory |\n|---|---|---|---|"
    );
    measure("First list", towpath(&["sessions", "--all", "--json"]), &forget)?;
    measure("First `who COMMIT`, with no cache", towpath(&["who", "HEAD~3"]), &forget)?;
    // Each run saves some more of the histories.
    (0..4).try_for_each(|_| towpath(&["who", "HEAD~3"]).output().map(drop))?;
    measure("Later `who COMMIT`", towpath(&["who", "HEAD~3"]), &|| ())?;
    measure("Later `who PATH:LINE`", towpath(&["who", &line]), &|| ())?;
    measure("Later `blame`", towpath(&["blame", &file]), &|| ())?;
    measure("`git blame`", git, &|| ())
}

/// The tracked Go file whose length is nearest, and that length.
pub(crate) fn file_of_about(checkout: &Path, lines: usize) -> Result<(String, usize)> {
    let listed = Command::new("git").arg("-C").arg(checkout).args(["ls-files", "*.go"]).output()?;
    let count = |file: &str| {
        Some((file.to_owned(), fs::read_to_string(checkout.join(file)).ok()?.lines().count()))
    };
    let files = String::from_utf8(listed.stdout)?;
    files
        .lines()
        .filter_map(count)
        .min_by_key(|(_, count)| count.abs_diff(lines))
        .context("there is no Go file")
}

//! `towpath land run` on 16 branches with a one-second check, in batches and one at a time.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Deserialize;
use towpath_testkit::Home;

use crate::workspace::{self, Binary};

const BRANCHES: usize = 16;
const FILES: usize = 1000;
const RUNS: usize = 3;
const SILENT: &str = "test ! -e bad";
const NAMING: &str = "test ! -e bad || { echo 'FAILED bad'; exit 1; }";

#[derive(Deserialize)]
struct Report {
    landed: Vec<serde::de::IgnoredAny>,
}

pub(crate) fn run(binary: &Binary) -> Result<()> {
    for (label, bad, check) in [
        ("all good", None, SILENT),
        ("the tenth bad", Some(9), SILENT),
        ("the first bad, and named", Some(0), NAMING),
        ("the tenth bad, and named", Some(9), NAMING),
    ] {
        let measure = |options: &[&str]| {
            let mut runs =
                (0..RUNS).map(|_| land(binary, bad, check, options)).collect::<Result<Vec<_>>>()?;
            anyhow::Ok(*runs.select_nth_unstable(RUNS / 2).1)
        };
        let (together, few) = measure(&[])?;
        let (alone, many) = measure(&["--no-batch"])?;
        println!(
            "`land run` of {BRANCHES} branches, {label}: {few} check runs and {:.1} s. One at a time: {many} and {:.1} s, {:.1} times as long",
            together.as_secs_f64(),
            alone.as_secs_f64(),
            alone.div_duration_f64(together),
        );
    }
    Ok(())
}

/// The time that it takes, and how often the check itself says that it ran.
fn land(
    binary: &Binary,
    bad: Option<usize>,
    check: &str,
    options: &[&str],
) -> Result<(Duration, usize)> {
    let home = Home::new();
    let main = home.repository("project");
    (0..FILES).for_each(|number| {
        _ = main.write(&format!("src/{}/{number}.txt", number % 40), &number.to_string())
    });
    main.save(&[]);
    home.file("towpath/hooks/session-integrate.sh", format!("echo >> ~/runs; sleep 1; {check}"));
    let names: Vec<String> = (0..BRANCHES).map(|number| format!("n{number:02}")).collect();
    for (number, name) in names.iter().enumerate() {
        main.worktree(&home.path().join(name), name)
            .save(&[(if bad == Some(number) { "bad" } else { name }, name)]);
    }
    main.save(&[("later", "")]);
    workspace::run(
        binary
            .command(&home, &["land", "add"])
            .args(&names)
            .current_dir(main.path())
            .stdout(Stdio::null()),
    )?;

    let started = Instant::now();
    let output = binary
        .command(&home, &["land", "run", "--json"])
        .args(options)
        .current_dir(main.path())
        .output()?;
    let time = started.elapsed();
    let report = serde_json::from_slice::<Report>(&output.stdout)?;
    ensure!(report.landed.len() == BRANCHES - bad.iter().count(), "{} landed", report.landed.len());
    Ok((time, std::fs::read(home.path().join("runs"))?.len()))
}

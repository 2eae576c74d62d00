//! `towpath usage` beside ccusage, on real sessions.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::attribution;
use crate::workspace::{self, Binary};

#[derive(Debug, PartialEq, Deserialize)]
struct Tokens {
    #[serde(alias = "inputTokens")]
    input: u64,
    #[serde(alias = "outputTokens")]
    output: u64,
    #[serde(alias = "cacheReadTokens")]
    cache_read: u64,
    #[serde(alias = "cacheCreationTokens")]
    cache_write: u64,
}

#[derive(Deserialize)]
struct Report {
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    key: String,
    usage: Tokens,
}

#[derive(Deserialize)]
struct PeerReport {
    daily: Vec<PeerRow>,
}

#[derive(Deserialize)]
struct PeerRow {
    period: String,
    #[serde(flatten)]
    usage: Tokens,
}

/// Each day must have the same four counts. `prefix` is where npm installed the peer.
pub(crate) fn check(binary: &Binary, prefix: &Path) -> Result<()> {
    let home = attribution::unpack()?;
    let mut peer = workspace::in_home("unshare".as_ref(), &home);
    peer.env("PATH", std::env::var("PATH")?).args(["--map-root-user", "--net"]);
    peer.arg(prefix.join("node_modules/.bin/ccusage")).args(["daily", "--offline"]);
    let theirs: PeerReport = report(peer)?;
    let ours: Report = report(binary.command(&home, &["usage"]))?;

    let theirs = BTreeMap::from_iter(theirs.daily.into_iter().map(|row| (row.period, row.usage)));
    let ours = BTreeMap::from_iter(ours.rows.into_iter().map(|row| (row.key, row.usage)));
    ensure!(!theirs.is_empty(), "ccusage found no session");
    for day in ours.keys().chain(theirs.keys()) {
        let [ours, theirs] = [ours.get(day), theirs.get(day)];
        ensure!(ours == theirs, "on {day} Towpath has {ours:?}, and ccusage {theirs:?}");
    }
    println!("all {} days agree", ours.len());
    Ok(())
}

fn report<T: DeserializeOwned>(mut command: Command) -> Result<T> {
    let output = command.arg("--json").env("TZ", "UTC").stderr(Stdio::inherit()).output()?;
    Ok(serde_json::from_slice(&output.stdout)?)
}

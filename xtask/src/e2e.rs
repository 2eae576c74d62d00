//! The tests that need the shared recordings, or the real clients in their rigs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use towpath_testkit::Home;

use crate::shell_share;
use crate::workspace::{self, Binary, python, run as run_command, shared};

const CLAUDE: &str = "@anthropic-ai/claude-code@2.1.358";
const CODEX: &str = "@openai/codex@0.177.3";

struct Test {
    name: &'static str,
    needs_rig: bool,
    run: fn(&Binary) -> Result<()>,
}

const TESTS: [Test; 6] = [
    Test { name: "recordings-catalog", needs_rig: false, run: |binary| score(binary, "catalog") },
    Test { name: "recordings-evidence", needs_rig: false, run: |binary| score(binary, "evidence") },
    Test { name: "public-titles", needs_rig: false, run: public_titles },
    Test { name: "public-shell-calls", needs_rig: false, run: |_| shell_share::check() },
    Test { name: "real-claude", needs_rig: true, run: real_claude },
    Test { name: "real-codex", needs_rig: true, run: real_codex },
];

pub(crate) fn run(only: &str) -> Result<()> {
    let binary = Binary::build()?;
    let is_ci = std::env::var_os("CI").is_some();
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for test in TESTS.iter().filter(|test| test.name.contains(only)) {
        let (counter, verdict) = match lacking(test) {
            Some(need) if is_ci => (&mut failed, format!("FAILED: it needs {need}")),
            Some(need) => (&mut skipped, format!("skipped: it needs {need}")),
            None => match (test.run)(&binary) {
                Ok(()) => (&mut passed, "ok".to_owned()),
                Err(error) => (&mut failed, format!("FAILED: {error:#}")),
            },
        };
        *counter += 1;
        println!("test {} ... {verdict}", test.name);
    }
    println!("e2e: {passed} passed, {failed} failed, {skipped} skipped");
    ensure!(failed == 0 && passed + skipped > 0, "the end-to-end tests did not pass");
    Ok(())
}

fn lacking(test: &Test) -> Option<String> {
    let works = |command: &str| {
        Command::new("sh")
            .args(["-c", command])
            .output()
            .is_ok_and(|output| output.status.success())
    };
    if !shared("rigs").is_dir() || !Path::new("/usr/bin/python3").exists() {
        return Some("../shared and /usr/bin/python3".to_owned());
    }
    let rig_needs = [
        ("Linux, as root", "test $(id -u) = 0 && unshare -mnpf true"),
        ("tmux", "tmux -V"),
        ("npm", "npm -v"),
        ("ip", "ip -V"),
        ("ps", "command -v ps"),
    ];
    rig_needs
        .into_iter()
        .find(|(_, probe)| test.needs_rig && !works(probe))
        .map(|(need, _)| need.to_owned())
}

fn score(binary: &Binary, mode: &str) -> Result<()> {
    run_command(python("checks/recordings.py").arg(mode).arg(&binary.0))
}

fn public_titles(binary: &Binary) -> Result<()> {
    let listing = binary.list(&workspace::corpus(1)?)?;
    ensure!(listing.sessions.len() == 55, "{} sessions are listed", listing.sessions.len());
    ensure!(listing.warnings.is_empty(), "there are warnings: {:?}", listing.warnings);
    for row in listing.sessions {
        let title = row.title.unwrap_or_default();
        let is_injected =
            ["<", "#", "[", "Caveat", "Implement the following plan", "This session is"]
                .iter()
                .any(|start| title.starts_with(start));
        ensure!(title.chars().count() > 3 && !is_injected, "{} has the title {title:?}", row.id);
    }
    Ok(())
}

/// Installs a client under `target/`, once, and returns its npm prefix.
fn install(package: &str) -> Result<PathBuf> {
    let prefix =
        workspace::target().join("e2e").join(package.trim_start_matches('@').replace('/', "-"));
    let done = prefix.join("installed");
    if !done.exists() {
        run_command(
            Command::new("npm").args(["install", "--silent", "--prefix"]).arg(&prefix).arg(package),
        )?;
        fs::write(done, "")?;
    }
    Ok(prefix)
}

fn scenario(name: &str) -> PathBuf {
    workspace::root().join("xtask/scenarios").join(name)
}

fn real_claude(binary: &Binary) -> Result<()> {
    let (prefix, out) = (install(CLAUDE)?, Home::new());
    fs::create_dir_all(prefix.join("bin"))?;
    fs::copy(&binary.0, prefix.join("bin/towpath"))?;
    run_command(
        python("rigs/claude/run.py")
            .arg(scenario("claude_resume.py"))
            .arg("--install")
            .arg(prefix)
            .arg("--out")
            .arg(out.path()),
    )
}

fn real_codex(binary: &Binary) -> Result<()> {
    let (prefix, out) = (install(CODEX)?, Home::new());
    let arch = std::env::consts::ARCH;
    let package = if arch == "aarch64" { "codex-linux-arm64" } else { "codex-linux-x64" };
    let client =
        prefix.join(format!("node_modules/@openai/{package}/vendor/{arch}-unknown-linux-musl"));
    fs::copy(&binary.0, out.path().join("towpath"))?;
    let mut rig = python("rigs/codex/run.py");
    run_command(
        rig.args(["resume", "--file"])
            .arg(scenario("codex_resume.py"))
            .arg("--codex")
            .arg(client)
            .arg("--out")
            .arg(out.path()),
    )
}

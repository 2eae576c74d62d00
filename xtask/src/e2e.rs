//! The tests that need the shared recordings, tmux, or the real clients in their rigs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use towpath_testkit::Home;

use crate::workspace::{self, Binary, python, run as run_command, shared};
use crate::{dashboard, embedding, masking, shell_share, tmux};
use Needs::{Desktop, Gh, Rig, Shared, Tmux};

const CLAUDE: &str = "@anthropic-ai/claude-code@2.1.358";
const CODEX: &str = "@openai/codex@0.177.3";

struct Test {
    name: &'static str,
    needs: Needs,
    run: fn(&Binary) -> Result<()>,
}

/// Each includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Needs {
    Shared,
    Gh,
    Tmux,
    Rig,
    Desktop,
}

const TESTS: &[Test] = &[
    Test { name: "recordings-catalog", needs: Shared, run: |binary| score(binary, "catalog") },
    Test { name: "recordings-evidence", needs: Shared, run: |binary| score(binary, "evidence") },
    Test { name: "faults-landing", needs: Rig, run: |binary| faults(binary, "landing") },
    Test { name: "faults-keeping", needs: Rig, run: |binary| faults(binary, "keeping") },
    Test { name: "real-masking", needs: Shared, run: |_| masking::check() },
    Test { name: "public-titles", needs: Shared, run: public_titles },
    Test { name: "public-shell-calls", needs: Shared, run: |_| shell_share::check() },
    Test { name: "other-gits", needs: Shared, run: |_| other_gits() },
    Test { name: "every-kill", needs: Shared, run: |_| every_kill() },
    Test { name: "github-queue", needs: Gh, run: |binary| script(binary, "github.py", "queue") },
    Test { name: "github-faults", needs: Gh, run: |binary| script(binary, "github.py", "faults") },
    Test { name: "github-links", needs: Gh, run: |binary| script(binary, "github.py", "links") },
    Test { name: "tmux-resume", needs: Tmux, run: tmux::resume },
    Test { name: "tmux-restore", needs: Tmux, run: tmux::restore },
    Test { name: "dashboard-resume", needs: Tmux, run: dashboard::resume },
    Test { name: "dashboard-merge", needs: Tmux, run: dashboard::merge },
    Test { name: "dashboard-exits", needs: Tmux, run: dashboard::exits },
    Test { name: "dashboard-panic", needs: Tmux, run: dashboard::panic },
    Test { name: "examples", needs: Tmux, run: embedding::examples },
    Test { name: "stress-crowd", needs: Rig, run: |binary| stress(binary, "crowd") },
    Test { name: "stress-kills", needs: Rig, run: |binary| stress(binary, "kills") },
    Test { name: "stress-full-disk", needs: Rig, run: |binary| stress(binary, "full_disk") },
    Test { name: "stress-read-only", needs: Rig, run: |binary| stress(binary, "read_only") },
    Test { name: "claude-resume", needs: Rig, run: |binary| claude(binary, "claude_resume.py") },
    Test { name: "claude-desk", needs: Rig, run: |binary| claude(binary, "claude_desk.py") },
    Test { name: "claude-land", needs: Rig, run: |binary| claude(binary, "claude_land.py") },
    Test {
        name: "claude-hand-off",
        needs: Rig,
        run: |binary| claude(binary, "claude_hand_off.py"),
    },
    Test { name: "claude-predict", needs: Rig, run: |binary| claude(binary, "claude_predict.py") },
    Test { name: "claude-hook", needs: Rig, run: |binary| claude(binary, "claude_hook.py") },
    Test {
        name: "codex-predict",
        needs: Rig,
        run: |binary| codex(binary, "codex_instructions.py", "predictions"),
    },
    Test {
        name: "codex-hook",
        needs: Rig,
        run: |binary| codex(binary, "codex_instructions.py", "hook"),
    },
    Test { name: "claude-turn", needs: Desktop, run: claude_with_github },
    Test {
        name: "service-files",
        needs: Desktop,
        run: |binary| script(binary, "daemon.py", "service_files"),
    },
    Test {
        name: "claude-recovery",
        needs: Rig,
        run: |binary| claude_outside_docker(binary, "claude_recovery.py"),
    },
    Test {
        name: "codex-recovery",
        needs: Rig,
        run: |binary| codex(binary, "codex_recovery.py", "recovery"),
    },
    Test { name: "codex-land", needs: Rig, run: |binary| codex(binary, "codex.py", "land") },
    Test {
        name: "codex-hand-off",
        needs: Rig,
        run: |binary| codex(binary, "codex_guards.py", "hand_off"),
    },
    Test {
        name: "codex-sandbox",
        needs: Rig,
        run: |binary| codex(binary, "codex_guards.py", "sandbox"),
    },
    Test { name: "codex-resume", needs: Rig, run: |binary| codex(binary, "codex.py", "resume") },
    Test { name: "codex-desk", needs: Rig, run: |binary| codex(binary, "codex.py", "desk") },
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
    let programs = [
        (Gh, "gh", "gh --version"),
        (Gh, "npm", "npm -v"),
        (Gh, "pip", "python3 -m pip --version"),
        (Tmux, "tmux", "tmux -V"),
        (Rig, "Linux, as root", "test $(id -u) = 0 && unshare -mnpf true"),
        (Rig, "ip", "ip -V"),
        (
            Desktop,
            "dunst, Xvfb and D-Bus",
            "command -v dunst && command -v Xvfb && command -v dbus-daemon",
        ),
        (Desktop, "systemd-analyze", "command -v systemd-analyze"),
        (Rig, "ps", "command -v ps"),
    ];
    let missing =
        programs.into_iter().find(|&(level, _, probe)| level <= test.needs && !works(probe));
    missing.map(|(_, need, _)| need.to_owned())
}

fn score(binary: &Binary, mode: &str) -> Result<()> {
    run_command(python("checks/recordings.py").arg(mode).arg(&binary.0))
}

fn faults(binary: &Binary, group: &str) -> Result<()> {
    // The benchmarks measure what these do.
    const TIMED: [&str; 2] =
        ["keep-quadratic-in-subagents.sh", "summarize-holds-whole-dialogue.sh"];
    let mut cases = fs::read_dir(shared("faults").join(group))?
        .map(|case| Ok(case?.path()))
        .collect::<Result<Vec<_>>>()?;
    cases.retain(|case| !TIMED.iter().any(|name| case.ends_with(name)));
    run_command(python("faults/run").arg(&binary.0).args(cases).arg("-v"))
}

/// The suite itself kills each command at only a sample of its steps.
fn every_kill() -> Result<()> {
    let mut test = Command::new(env!("CARGO"));
    test.current_dir(workspace::root()).env("TOWPATH_TEST_EVERY_KILL", "1");
    run_command(test.args(["test", "--workspace", "--test", "suite", "--quiet", "kills::"]))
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

/// Runs the test suite again with each installed version of git but the one that `cargo test` uses.
fn other_gits() -> Result<()> {
    let path = std::env::var("PATH")?;
    let mut versions = Vec::new();
    let folders = format!("{path}:/usr/bin:/usr/local/bin");
    for git in
        std::env::split_paths(&folders).map(|folder| folder.join("git")).filter(|git| git.is_file())
    {
        let version = String::from_utf8(Command::new(&git).arg("version").output()?.stdout)?;
        if !versions.contains(&version) && !versions.is_empty() {
            print!("with {version}");
            let first = Home::new();
            std::os::unix::fs::symlink(git, first.path().join("git"))?;
            let mut test = Command::new(env!("CARGO"));
            test.current_dir(workspace::root())
                .env("PATH", format!("{}:{path}", first.path().display()));
            run_command(test.args(["test", "--workspace", "--test", "suite", "--quiet"]))?;
        }
        versions.push(version);
    }
    ensure!(
        versions.iter().any(|version| *version != versions[0]),
        "only one version of git is installed"
    );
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

pub(crate) fn scenario(name: &str) -> PathBuf {
    workspace::root().join("xtask/scenarios").join(name)
}

/// Runs a function of a scenario that needs no client.
pub(crate) fn script(binary: &Binary, file: &str, function: &str) -> Result<()> {
    let mut script = Command::new("/usr/bin/python3");
    script.arg("-B").arg(scenario(file)).arg(function).arg(&binary.0);
    run_command(script.arg(shared("rigs/github")).arg(workspace::target().join("e2e/fake-github")))
}

/// A function of a scenario on the public transcripts, with mounts of its own and no network.
pub(crate) fn isolated(binary: &Binary, file: &str, function: &str) -> Command {
    let mut script = Command::new("unshare");
    script.args(["--map-root-user", "--mount", "--net", "/usr/bin/python3", "-B"]);
    script.arg(scenario(file)).arg(function).arg(&binary.0).arg(shared("checks"));
    script
}

fn stress(binary: &Binary, function: &str) -> Result<()> {
    run_command(&mut isolated(binary, "stress.py", function))
}

/// Inside its rig, a client's scenario can count on seeing only that client's folder.
fn claude_with_github(binary: &Binary) -> Result<()> {
    let folder = install(CLAUDE)?.join("github");
    fs::create_dir_all(&folder)?;
    run_command(Command::new("cp").arg("-Rf").arg(shared("rigs/github/.")).arg(&folder))?;
    run_command(
        Command::new(folder.join("start.sh")).arg("--install").env("FAKE_GITHUB_DEPS", &folder),
    )?;
    claude(binary, "claude_turn.py")
}

fn claude(binary: &Binary, file: &str) -> Result<()> {
    let out = Home::new();
    run_command(&mut claude_rig(binary, file, out.path())?)
}

/// A client that sees `/.dockerenv` leaves other clients' leftovers alone, as on a user's machine it would not.
fn claude_outside_docker(binary: &Binary, file: &str) -> Result<()> {
    const NEW_ROOT: &str = r#"mount -t tmpfs -o mode=755 tmpfs "$0" && for own in /*; do
        if [ -L "$own" ]; then cp -P "$own" "$0"; elif [ -d "$own" ]; then mkdir "$0$own" && mount --rbind "$own" "$0$own"; fi
    done && exec chroot "$0" "$@""#;
    let (root, out) = (Home::new(), Home::new());
    let rig = claude_rig(binary, file, out.path())?;
    let mut hidden = Command::new("unshare");
    hidden.args(["--mount", "sh", "-c", NEW_ROOT]).arg(root.path());
    run_command(hidden.arg(rig.get_program()).args(rig.get_args()))
}

fn claude_rig(binary: &Binary, file: &str, out: &Path) -> Result<Command> {
    let prefix = install(CLAUDE)?;
    fs::create_dir_all(prefix.join("bin"))?;
    fs::copy(&binary.0, prefix.join("bin/towpath"))?;
    let mut rig = python("rigs/claude/run.py");
    rig.arg(scenario(file)).arg("--install").arg(prefix).arg("--out").arg(out);
    Ok(rig)
}

fn codex(binary: &Binary, file: &str, function: &str) -> Result<()> {
    let (prefix, out) = (install(CODEX)?, Home::new());
    let arch = std::env::consts::ARCH;
    let package = if arch == "aarch64" { "codex-linux-arm64" } else { "codex-linux-x64" };
    let client =
        prefix.join(format!("node_modules/@openai/{package}/vendor/{arch}-unknown-linux-musl"));
    fs::copy(&binary.0, out.path().join("towpath"))?;
    let mut rig = python("rigs/codex/run.py");
    run_command(
        rig.args([function, "--file"])
            .arg(scenario(file))
            .arg("--codex")
            .arg(client)
            .arg("--out")
            .arg(out.path()),
    )
}

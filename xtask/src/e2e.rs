//! The tests that need outside data, tmux, `gh`, or the real clients in their rigs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use towpath_testkit::Home;

use crate::needs::Need::{self, Desktop, Gh, Linux, Npm, Root, Shared, Tmux, TwoGits};
use crate::workspace::{self, Binary, python, run as run_command, shared};
use crate::{
    attribution, dashboard, dist, embedding, masking, relevance, shell_share, tmux, usage,
};

const CLAUDE: &str = "@anthropic-ai/claude-code@2.1.358";
const CODEX: &str = "@openai/codex@0.177.3";
const OPENCODE: (&str, &str) = ("opencode", "opencode-ai@1.19.5");
const GEMINI: (&str, &str) = ("gemini", "@google/gemini-cli@0.72.0");
const PI: (&str, &str) = ("pi", "@earendil-works/pi-coding-agent@1.11.0");
const COPILOT: (&str, &str) = ("copilot", "@github/copilot@1.0.102");
const CCUSAGE: &str = "ccusage@20.0.24";
/// Pi needs a newer one than Debian has.
const NODE: &str = "node@22.20.0";

struct Test {
    name: &'static str,
    needs: &'static [Need],
    run: fn(&Binary) -> Result<()>,
}

const fn test(name: &'static str, needs: &'static [Need], run: fn(&Binary) -> Result<()>) -> Test {
    Test { name, needs, run }
}

/// What a real client needs in its rig.
const CLIENT: &[Need] = &[Tmux, Npm, Root];

const TESTS: &[Test] = &[
    test("recordings-catalog", &[Shared], |binary| score(binary, "catalog")),
    test("recordings-evidence", &[Shared], |binary| score(binary, "evidence")),
    test("recordings-usage", &[Shared], |binary| score(binary, "usage")),
    test("faults-landing", &[Shared, Tmux, Root], |binary| faults(binary, "landing")),
    test("faults-keeping", &[Shared, Tmux, Root], |binary| faults(binary, "keeping")),
    test("faults-evidence", &[Shared, Root], |binary| faults(binary, "evidence")),
    test("faults-sessions", &[Shared, Root], |binary| faults(binary, "sessions")),
    test("faults-instructions", &[Shared, Root], |binary| faults(binary, "instructions")),
    test("faults-team", &[Shared, Gh, Npm, Root], team_faults),
    test("real-attribution", &[Shared], attribution::check),
    test("real-searches", &[Shared], relevance::check),
    test("real-usage", &[Shared, Npm, Root], |binary| usage::check(binary, &install(CCUSAGE)?)),
    test("real-masking", &[Shared], |_| masking::check()),
    test("public-titles", &[Shared], public_titles),
    test("public-shell-calls", &[Shared], |_| shell_share::check()),
    test("archive", &[], dist::check),
    test("other-gits", &[TwoGits], |_| other_gits()),
    test("every-kill", &[Linux], |_| every_kill()),
    test("github-queue", &[Gh, Npm], |binary| script(binary, "github.py", "queue")),
    test("github-faults", &[Gh, Npm], |binary| script(binary, "github.py", "faults")),
    test("github-links", &[Gh, Npm], |binary| script(binary, "github.py", "links")),
    test("team-retries", &[Gh, Npm], |binary| script(binary, "team.py", "retries")),
    test("team-stack", &[Gh, Npm], |binary| script(binary, "team.py", "stack")),
    test("team-fork", &[Gh, Npm], |binary| script(binary, "team.py", "fork")),
    test("team-answers", &[Gh, Npm], |binary| script(binary, "team.py", "answers")),
    test("team-hosts", &[Gh, Npm], |binary| script(binary, "team.py", "hosts")),
    test("tmux-resume", &[Tmux], tmux::resume),
    test("tmux-restore", &[Tmux], tmux::restore),
    test("dashboard-resume", &[Tmux], dashboard::resume),
    test("dashboard-read", &[Tmux], dashboard::read),
    test("pager", &[Tmux], dashboard::pager),
    test("dashboard-merge", &[Tmux], dashboard::merge),
    test("dashboard-exits", &[Tmux], dashboard::exits),
    test("dashboard-panic", &[Tmux], dashboard::panic),
    test("examples", &[Tmux], embedding::examples),
    test("stress-crowd", &[Shared, Root], |binary| stress(binary, "crowd")),
    test("stress-kills", &[Shared, Root], |binary| stress(binary, "kills")),
    test("stress-full-disk", &[Shared, Root], |binary| stress(binary, "full_disk")),
    test("stress-read-only", &[Shared, Root], |binary| stress(binary, "read_only")),
    test("claude-resume", CLIENT, |binary| claude(binary, "claude_resume.py")),
    test("claude-desk", CLIENT, |binary| claude(binary, "claude_desk.py")),
    test("claude-land", CLIENT, |binary| claude(binary, "claude_land.py")),
    test("claude-hand-off", CLIENT, |binary| claude(binary, "claude_hand_off.py")),
    test("claude-predict", CLIENT, |binary| claude(binary, "claude_predict.py")),
    test("claude-hook", CLIENT, |binary| claude(binary, "claude_hook.py")),
    test("codex-predict", CLIENT, |binary| codex(binary, "codex_instructions.py", "predictions")),
    test("codex-hook", CLIENT, |binary| codex(binary, "codex_instructions.py", "hook")),
    test("claude-turn", &[Gh, Tmux, Npm, Root, Desktop], |binary| {
        claude_with_github(binary, "claude_turn.py")
    }),
    test("claude-team", &[Gh, Tmux, Npm, Root], |binary| {
        claude_with_github(binary, "claude_team.py")
    }),
    test("service-files", &[Gh, Npm, Desktop], |binary| {
        script(binary, "daemon.py", "service_files")
    }),
    test("claude-recovery", CLIENT, |binary| claude_outside_docker(binary, "claude_recovery.py")),
    test("codex-recovery", CLIENT, |binary| codex(binary, "codex_recovery.py", "recovery")),
    test("codex-land", CLIENT, |binary| codex(binary, "codex.py", "land")),
    test("codex-hand-off", CLIENT, |binary| codex(binary, "codex_guards.py", "hand_off")),
    test("codex-sandbox", CLIENT, |binary| codex(binary, "codex_guards.py", "sandbox")),
    test("codex-resume", CLIENT, |binary| codex(binary, "codex.py", "resume")),
    test("codex-desk", CLIENT, |binary| codex(binary, "codex.py", "desk")),
    test("claude-codex-memory", CLIENT, memory),
    test("opencode-resume", CLIENT, |binary| other(binary, OPENCODE, "resume")),
    test("opencode-fork", CLIENT, |binary| other(binary, OPENCODE, "fork")),
    test("opencode-setup", CLIENT, |binary| other(binary, OPENCODE, "setup")),
    test("opencode-work", CLIENT, |binary| other(binary, OPENCODE, "work")),
    test("gemini-resume", CLIENT, |binary| other(binary, GEMINI, "resume")),
    test("gemini-fork", CLIENT, |binary| other(binary, GEMINI, "fork")),
    test("gemini-setup", CLIENT, |binary| other(binary, GEMINI, "setup")),
    test("gemini-work", CLIENT, |binary| other(binary, GEMINI, "work")),
    test("pi-resume", CLIENT, |binary| other(binary, PI, "resume")),
    test("pi-fork", CLIENT, |binary| other(binary, PI, "fork")),
    test("pi-setup", CLIENT, |binary| other(binary, PI, "setup")),
    test("pi-work", CLIENT, |binary| other(binary, PI, "work")),
    test("copilot-resume", CLIENT, |binary| other(binary, COPILOT, "resume")),
    test("copilot-setup", CLIENT, |binary| other(binary, COPILOT, "setup")),
    test("copilot-work", CLIENT, |binary| other(binary, COPILOT, "work")),
];

pub(crate) fn run(only: &[String], except: Option<&str>) -> Result<()> {
    let binary = Binary::build()?;
    let is_ci = std::env::var_os("CI").is_some();
    let mut passed = 0;
    let mut failed = Vec::new();
    let mut skipped = Vec::new();
    let is_asked_for = |test: &&Test| {
        except != Some(test.name)
            && (only.is_empty() || only.iter().any(|part| test.name.contains(part)))
    };
    for Test { name, needs, run } in TESTS.iter().filter(is_asked_for) {
        let started = Instant::now();
        let outcome = match needs.iter().find(|need| !need.is_met()) {
            Some(need) if is_ci => Err(anyhow!("it needs {need}")),
            Some(need) => {
                println!("test {name} ... skipped: it needs {need}");
                skipped.push(*name);
                continue;
            }
            None => run(&binary),
        };
        match outcome {
            Ok(()) => {
                println!("test {name} ... ok in {} s", started.elapsed().as_secs());
                passed += 1;
            }
            Err(error) => {
                println!("test {name} ... FAILED: {error:#}");
                failed.push(*name);
            }
        }
    }
    println!("e2e: {passed} passed, {} failed, {} skipped", failed.len(), skipped.len());
    if !skipped.is_empty() {
        println!("skipped: {}", skipped.join(", "));
    }
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    ensure!(passed > 0, "no test ran");
    Ok(())
}

fn score(binary: &Binary, mode: &str) -> Result<()> {
    run_command(
        python(shared("checks/recordings.py")).arg(mode).arg(&binary.0).args(["--only", "*"]),
    )
}

fn faults(binary: &Binary, group: &str) -> Result<()> {
    // The benchmarks measure what these do.
    const TIMED: [&str; 2] =
        ["keep-quadratic-in-subagents.sh", "summarize-holds-whole-dialogue.sh"];
    let mut cases = fs::read_dir(shared("faults").join(group))?
        .map(|case| Ok(case?.path()))
        .collect::<Result<Vec<_>>>()?;
    cases.retain(|case| !TIMED.iter().any(|name| case.ends_with(name)));
    let mut runner = python(shared("faults/run"));
    run_command(runner.arg(&binary.0).args(cases).arg("-v").env("FAKE_GITHUB_DEPS", github_deps()))
}

/// The cases have no network, so what their fake GitHub needs is installed first.
fn team_faults(binary: &Binary) -> Result<()> {
    let mut install = Command::new(workspace::rig("github/start.sh"));
    run_command(install.arg("--install").env("FAKE_GITHUB_DEPS", github_deps()))?;
    faults(binary, "team")
}

fn github_deps() -> PathBuf {
    workspace::target().join("e2e/fake-github")
}

/// The suite itself kills each command at only a sample of its steps.
fn every_kill() -> Result<()> {
    let mut test = Command::new(env!("CARGO"));
    test.current_dir(workspace::root()).env("TOWPATH_TEST_EVERY_KILL", "1");
    run_command(test.args(["test", "--workspace", "--test", "suite", "--quiet", "kills::"]))
}

fn public_titles(binary: &Binary) -> Result<()> {
    let home = workspace::corpus(1)?;
    for harness in ["copilot", "gemini", "kiro", "pi"] {
        let store = shared("public-transcripts").join(harness).join(".");
        run_command(
            Command::new("cp").args(["-R", "--no-preserve=mode"]).arg(store).arg(home.path()),
        )?;
    }
    let listing = binary.list(&home)?;
    ensure!(listing.sessions.len() == 75, "{} sessions are listed", listing.sessions.len());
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
    install_with(package, &[])
}

fn install_with(package: &str, options: &[&str]) -> Result<PathBuf> {
    let prefix =
        workspace::target().join("e2e").join(package.trim_start_matches('@').replace('/', "-"));
    let done = prefix.join("installed");
    if !done.exists() {
        run_command(
            Command::new("npm")
                .args(["install", "--silent", "--prefix"])
                .arg(&prefix)
                .args(options)
                .arg(package),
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
    run_command(script.arg(workspace::rig("github")).arg(github_deps()))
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
fn claude_with_github(binary: &Binary, file: &str) -> Result<()> {
    let folder = install(CLAUDE)?.join("github");
    fs::create_dir_all(&folder)?;
    run_command(Command::new("cp").arg("-Rf").arg(workspace::rig("github/.")).arg(&folder))?;
    run_command(
        Command::new(folder.join("start.sh")).arg("--install").env("FAKE_GITHUB_DEPS", &folder),
    )?;
    claude(binary, file)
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
    let root = Home::new();
    let out = Home::new();
    let rig = claude_rig(binary, file, out.path())?;
    let mut hidden = Command::new("unshare");
    hidden.args(["--mount", "sh", "-c", NEW_ROOT]).arg(root.path());
    run_command(hidden.arg(rig.get_program()).args(rig.get_args()))
}

fn claude_rig(binary: &Binary, file: &str, out: &Path) -> Result<Command> {
    let prefix = install(CLAUDE)?;
    fs::create_dir_all(prefix.join("bin"))?;
    fs::copy(&binary.0, prefix.join("bin/towpath"))?;
    let mut rig = python(workspace::rig("claude/run.py"));
    rig.arg(scenario(file)).arg("--install").arg(prefix).arg("--out").arg(out);
    Ok(rig)
}

/// Codex goes on from what Claude Code left.
fn memory(binary: &Binary) -> Result<()> {
    let out = Home::new();
    run_command(&mut claude_rig(binary, "claude_memory.py", out.path())?)?;
    codex_in(binary, "codex_memory.py", "memory", &out)
}

fn codex(binary: &Binary, file: &str, function: &str) -> Result<()> {
    codex_in(binary, file, function, &Home::new())
}

fn codex_in(binary: &Binary, file: &str, function: &str, out: &Home) -> Result<()> {
    let prefix = install(CODEX)?;
    let arch = std::env::consts::ARCH;
    let package = if arch == "aarch64" { "codex-linux-arm64" } else { "codex-linux-x64" };
    let client =
        prefix.join(format!("node_modules/@openai/{package}/vendor/{arch}-unknown-linux-musl"));
    fs::copy(&binary.0, out.path().join("towpath"))?;
    let mut rig = python(workspace::rig("codex/run.py"));
    run_command(
        rig.args([function, "--file"])
            .arg(scenario(file))
            .arg("--codex")
            .arg(client)
            .arg("--out")
            .arg(out.path()),
    )
}

fn other(binary: &Binary, (harness, package): (&str, &str), function: &str) -> Result<()> {
    let program = Home::new();
    fs::copy(&binary.0, program.folder("own/bin").join("towpath"))?;
    let out = Home::new();
    let mut rig = python(workspace::rig("others/run.py"));
    rig.args([harness, function, "--file"]).arg(scenario("others.py"));
    let client = install_with(package, &["--ignore-scripts"])?;
    for folder in [client, install(NODE)?, program.path().join("own")] {
        rig.arg("--install").arg(folder);
    }
    run_command(rig.arg("--out").arg(out.path()))
}

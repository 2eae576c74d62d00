//! Where things are, and how they are run.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use towpath_testkit::Home;

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

pub(crate) fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A file of the recordings, public transcripts and fault cases, which are kept beside the repository.
pub(crate) fn shared(relative: &str) -> PathBuf {
    root().join("../shared").join(relative)
}

pub(crate) fn rig(relative: &str) -> PathBuf {
    root().join("xtask/rigs").join(relative)
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// The rigs need the system's Python. `-B` keeps it from writing beside their scripts.
pub(crate) fn python(script: PathBuf) -> Command {
    let mut command = Command::new("/usr/bin/python3");
    command.arg("-B").arg(script);
    command
}

/// Builds every example, and returns their folder.
pub(crate) fn examples() -> Result<PathBuf> {
    // With the whole workspace's features, nothing that the tests built is built again.
    let arguments = ["build", "--quiet", "--workspace", "--examples"];
    run(Command::new(env!("CARGO")).current_dir(root()).args(arguments))?;
    Ok(target().join("debug/examples"))
}

/// The optimised `towpath`, built if it is out of date.
pub(crate) struct Binary(pub(crate) PathBuf);

#[derive(Deserialize)]
pub(crate) struct Listing {
    pub(crate) sessions: Vec<Row>,
    pub(crate) warnings: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
pub(crate) struct Row {
    pub(crate) id: String,
    pub(crate) title: Option<String>,
    pub(crate) launch_cwd: Option<String>,
    pub(crate) transcripts: Vec<PathBuf>,
    pub(crate) context: RowContext,
}

#[derive(Deserialize)]
pub(crate) struct RowContext {
    pub(crate) source: Option<String>,
}

impl Binary {
    pub(crate) fn build() -> Result<Self> {
        run(Command::new(env!("CARGO")).current_dir(root()).args([
            "build",
            "--release",
            "--locked",
            "--package",
            "towpath-cli",
        ]))?;
        Ok(Self(target().join("release/towpath")))
    }

    /// A run that can see nothing but a scratch home.
    pub(crate) fn command(&self, home: &Home, arguments: &[&str]) -> Command {
        let mut command = in_home(&self.0, home);
        command.args(arguments);
        command
    }

    /// The size of all the transcripts.
    pub(crate) fn store_bytes(&self, home: &Home) -> Result<u64> {
        #[derive(Deserialize)]
        struct Doctor {
            stores: Vec<Store>,
        }
        #[derive(Deserialize)]
        struct Store {
            bytes: u64,
        }
        let doctor: Doctor =
            serde_json::from_slice(&self.command(home, &["doctor", "--json"]).output()?.stdout)?;
        Ok(doctor.stores.iter().map(|store| store.bytes).sum())
    }

    pub(crate) fn list(&self, home: &Home) -> Result<Listing> {
        Ok(serde_json::from_slice(
            &self.command(home, &["sessions", "--all", "--json"]).output()?.stdout,
        )?)
    }
}

pub(crate) fn in_home(program: &Path, home: &Home) -> Command {
    let mut command = Command::new(program);
    command.env_clear().current_dir(home.path()).env("PATH", "/usr/bin:/bin");
    command.env("HOME", home.path()).env("TOWPATH_HOME", home.path().join("towpath"));
    command
}

/// A home with this many copies of the 55 public transcripts.
pub(crate) fn corpus(copies: u32) -> Result<Home> {
    let home = Home::new();
    run(python(shared("checks/corpus.py")).arg(home.path()).arg(copies.to_string()))?;
    Ok(home)
}

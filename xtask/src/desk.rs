//! Real tmux on a private socket, with a stand-in for the client.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use towpath_testkit::Home;

use crate::workspace::{self, Binary};

/// Writes what it was given, fails if its folder says to, and otherwise stays.
const CLIENT: &str =
    "#!/bin/sh\nprintf '%s\\n' \"$@\" > started\ntest -e fail && exit 1\nexec sleep 120\n";

pub(crate) struct Desk<'b> {
    binary: &'b Binary,
    pub(crate) home: Home,
}

impl<'b> Desk<'b> {
    pub(crate) fn new(binary: &'b Binary) -> Result<Self> {
        let home = Home::new();
        fs::set_permissions(home.file("bin/claude", CLIENT), fs::Permissions::from_mode(0o755))?;
        Ok(Self { binary, home })
    }

    pub(crate) fn command(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = workspace::in_home(program, &self.home);
        let path = format!("{}/bin:/usr/bin:/bin", self.home.path().display());
        command
            .args(arguments)
            .env("PATH", path)
            .env("TMUX_TMPDIR", self.home.path())
            .stdin(Stdio::null());
        command
    }

    pub(crate) fn towpath(&self, arguments: &[&str]) -> Result<String> {
        Ok(text(self.command(&self.binary.0, arguments).output()?))
    }

    pub(crate) fn tmux(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8(
            self.command("tmux".as_ref(), &[&["-u"], arguments].concat()).output()?.stdout,
        )?)
    }

    pub(crate) fn panes(&self, format: &str) -> Result<String> {
        self.tmux(&["list-panes", "-a", "-F", format])
    }

    pub(crate) fn end_server(&self) -> Result<()> {
        self.tmux(&["kill-server"])?;
        until("tmux ends", || Ok(self.panes("#D")?.is_empty()))
    }
}

impl Drop for Desk<'_> {
    fn drop(&mut self) {
        drop(self.tmux(&["kill-server"]));
    }
}

pub(crate) fn text(output: Output) -> String {
    let streams = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    format!("{streams}[{}]", output.status)
}

pub(crate) fn until(what: &str, is_done: impl Fn() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !is_done()? {
        ensure!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

pub(crate) fn expect(found: &str, expected: &str) -> Result<()> {
    ensure!(found.contains(expected), "expected {expected:?} in {found:?}");
    Ok(())
}

//! The real binary, in a cleared environment with a scratch home and a fixed clock.

mod blame;
mod commands;
mod contract;
mod daemon;
mod finding;
mod fleet;
mod guards;
mod hand_over;
mod harnesses;
mod hook;
mod instructions;
mod interrupted;
mod investigate;
mod keeping;
#[cfg(target_os = "linux")]
mod kills;
mod landing;
mod logging;
mod mcp;
mod pulls;
mod reading;
mod recovery;
mod resume;
mod safety;
mod setup;
mod summarize;
mod team;
mod usage;

use std::process::{Command, Output};

use serde_json::Value;
use towpath_testkit::Home;

const NOW: &str = "2026-03-05T12:00:00Z";

struct World {
    home: Home,
}

impl World {
    fn empty() -> Self {
        Self { home: Home::new() }
    }

    fn demo() -> Self {
        let world = Self::empty();
        towpath_demo::build_sessions(&world.home, NOW.parse().unwrap());
        world
    }

    /// The `PATH` has only what a test puts in `bin`, so no real client can ever be started.
    fn command(&self, arguments: &[&str]) -> Command {
        let bin = self.home.folder("bin");
        let git = std::env::split_paths(&std::env::var_os("PATH").unwrap())
            .map(|folder| folder.join("git"))
            .find(|git| git.is_file());
        if !bin.join("git").exists() {
            std::os::unix::fs::symlink(git.unwrap(), bin.join("git")).unwrap();
        }
        let mut command = Command::new(env!("CARGO_BIN_EXE_towpath"));
        command.env_clear().current_dir(self.home.path()).args(arguments);
        command
            .env("HOME", self.home.path())
            .env("TOWPATH_HOME", self.home.path().join("towpath"))
            .env("PATH", bin);
        command.env("TOWPATH_TEST_NOW", NOW).env("COLUMNS", "100").env("TZ", "UTC");
        command
            .env("TOWPATH_TEST_MANAGED", self.home.path().join("managed"))
            .env("TMUX_TMPDIR", self.home.path());
        command
    }

    /// Both streams and a failing exit status as one text, with the home written as `$HOME`.
    fn describe(&self, output: &Output) -> String {
        let status =
            output.status.code().filter(|&code| code != 0).map(|code| format!("[exit {code}]"));
        let text = [&output.stdout, &output.stderr]
            .map(|stream| String::from_utf8(stream.clone()).unwrap())
            .concat()
            + &status.unwrap_or_default();
        let home = self.home.path().to_str().unwrap();
        text.replace(home, "$HOME").replace(
            &home.replace(|character: char| !character.is_ascii_alphanumeric(), "-"),
            "-HOME",
        )
    }

    fn run(&self, arguments: &[&str]) -> String {
        self.describe(&self.command(arguments).output().unwrap())
    }

    /// A command's document, which must fit the schema that the binary prints for it.
    fn json(&self, arguments: &[&str]) -> Value {
        self.json_of(arguments, |arguments| self.command(arguments))
    }

    fn json_of(&self, arguments: &[&str], command: impl Fn(&[&str]) -> Command) -> Value {
        let read = |arguments: &[&str]| {
            serde_json::from_slice::<Value>(&command(arguments).output().unwrap().stdout).unwrap()
        };
        let document = read(&[&[arguments[0], "--json"], &arguments[1..]].concat());
        jsonschema::validate(&read(&["schema", arguments[0]]), &document).unwrap();
        document
    }

    fn listed(&self, filters: &[&str]) -> Vec<String> {
        let listing = self.json(&[&["sessions"], filters].concat());
        listing["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|session| session["short_id"].as_str().unwrap().to_owned())
            .collect()
    }
}

//! terminal-notifier, else osascript.

use std::collections::BTreeSet;
use std::process::Output;
use std::time::Duration;

use super::{Banner, DEADLINE, Notifier, NotifyError};
use crate::{Programs, RunError};

const SCRIPT: [&str; 7] = [
    "-e",
    "on run argv",
    "-e",
    "display notification (item 1 of argv) with title (item 2 of argv)",
    "-e",
    "end run",
    "--",
];

/// At its first use, terminal-notifier 3 waits until a person has answered its request for permission.
const TIME_TO_PERMIT: Duration = Duration::from_secs(120);
const UNANSWERED: &str = "terminal-notifier may be waiting for permission; run `towpath daemon test-banner`, and allow it";
const REFUSED_CODE: i32 = 3;
const REFUSED: &str =
    "terminal-notifier may not show banners; allow it in System Settings, under Notifications";

struct TerminalNotifier {
    programs: Programs,
    groups: BTreeSet<String>,
}

/// It can neither replace a banner nor take one away, and a click does nothing.
struct Osascript(Programs);

#[cfg(target_os = "macos")]
pub(super) fn detect(programs: &Programs) -> Result<Box<dyn Notifier>, NotifyError> {
    if run(programs, "/bin/launchctl", ["managername".to_owned()])?.trim() != "Aqua" {
        return Err(NotifyError("this is no desktop session".to_owned()));
    }
    choose(programs)
}

fn choose(programs: &Programs) -> Result<Box<dyn Notifier>, NotifyError> {
    match ["terminal-notifier", "osascript"].map(|name| programs.find(name).is_some()) {
        [true, _] => {
            Ok(Box::new(TerminalNotifier { programs: programs.clone(), groups: BTreeSet::new() }))
        }
        [_, true] => Ok(Box::new(Osascript(programs.clone()))),
        _ => Err(NotifyError("neither terminal-notifier nor osascript is on the PATH".to_owned())),
    }
}

impl Notifier for TerminalNotifier {
    fn name(&self) -> String {
        "terminal-notifier".to_owned()
    }

    /// It would read a value that begins with a bracket or a dash as a property list, and strips one backslash.
    fn show(&mut self, banner: &Banner) -> Result<(), NotifyError> {
        let words = banner.on_click.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''")));
        let options = [
            ("-group", banner.key.clone()),
            ("-title", format!("\\{}", banner.plain_title())),
            ("-message", format!("\\{}", banner.plain_body())),
            ("-execute", Vec::from_iter(words).join(" ")),
        ];
        let options = options.into_iter().filter(|(_, value)| !value.is_empty());
        self.groups.insert(banner.key.clone());
        let mut command = self.programs.command("terminal-notifier").map_err(failure)?;
        command.args(options.flat_map(|(option, value)| [option.to_owned(), value]));
        let deadline = if banner.is_test { TIME_TO_PERMIT } else { DEADLINE };
        match crate::run(&mut command, deadline) {
            Err(RunError::TimedOut { .. }) => Err(NotifyError(UNANSWERED.to_owned())),
            Ok(output) if output.status.code() == Some(REFUSED_CODE) => {
                Err(NotifyError(REFUSED.to_owned()))
            }
            outcome => printed("terminal-notifier", outcome).map(drop),
        }
    }

    fn keep_only(&mut self, keys: &[&str]) -> Result<(), NotifyError> {
        for group in self.groups.clone().into_iter().filter(|group| !keys.contains(&group.as_str()))
        {
            run(&self.programs, "terminal-notifier", ["-remove".to_owned(), group.clone()])?;
            self.groups.remove(&group);
        }
        Ok(())
    }
}

impl Notifier for Osascript {
    fn name(&self) -> String {
        "osascript".to_owned()
    }

    fn show(&mut self, banner: &Banner) -> Result<(), NotifyError> {
        run(
            &self.0,
            "osascript",
            SCRIPT
                .map(str::to_owned)
                .into_iter()
                .chain([banner.plain_body(), banner.plain_title()]),
        )
        .map(drop)
    }

    fn keep_only(&mut self, _: &[&str]) -> Result<(), NotifyError> {
        Ok(())
    }
}

fn run(
    programs: &Programs,
    program: &str,
    arguments: impl IntoIterator<Item = String>,
) -> Result<String, NotifyError> {
    let output = programs
        .command(program)
        .and_then(|mut command| crate::run(command.args(arguments), DEADLINE));
    printed(program, output)
}

fn failure(error: RunError) -> NotifyError {
    NotifyError(error.to_string())
}

fn printed(program: &str, outcome: Result<Output, RunError>) -> Result<String, NotifyError> {
    match outcome.map_err(failure)? {
        output if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        output => Err(NotifyError(format!(
            "{program} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn text_is_only_ever_a_value() {
        let folder = tempfile::tempdir().unwrap();
        let programs = Programs::on_path(folder.path().as_ref());
        let log = folder.path().join("log");
        assert!(choose(&programs).is_err());
        // A file that this process had open for writing could not be run while another test forks.
        let write = r#"printf '#!/bin/sh\nprintf "<%%s>" "$@" > %s' "$1" > "$0" && chmod +x "$0""#;
        let script = folder.path().join("osascript");
        std::process::Command::new("sh")
            .args(["-c", write])
            .args([&script, &log])
            .status()
            .unwrap();
        let mut banner = Banner::new("prs", "[x]\u{1b} -y");
        banner.lines = vec!["\" & z\nw".to_owned()];
        banner.on_click = vec!["/it's/towpath".to_owned(), "next".to_owned()];
        let shown = || {
            choose(&programs)
                .unwrap()
                .show(&banner)
                .map(|()| fs::read_to_string(&log).unwrap())
                .unwrap()
        };
        assert!(shown().ends_with("<end run><--><\" & z w><[x]  -y>"));
        symlink(script, folder.path().join("terminal-notifier")).unwrap();
        assert_eq!(
            shown(),
            r#"<-group><prs><-title><\[x]  -y><-message><\" & z w><-execute><'/it'\''s/towpath' 'next'>"#
        );

        std::process::Command::new("sh")
            .args(["-c", r#"echo '; exit 3' >> "$0""#])
            .arg(folder.path().join("osascript"))
            .status()
            .unwrap();
        assert_eq!(choose(&programs).unwrap().show(&banner), Err(NotifyError(REFUSED.to_owned())));
    }
}

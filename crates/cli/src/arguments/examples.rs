//! The examples at the end of each command's `--help` and man page.

use clap::Command;

/// Each command's name, with the arguments of its examples and what those do.
const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    ("sessions", &[("--here --since 2d", "This repository's, from the last two days")]),
    (
        "search",
        &[
            ("retry webhook", "Sessions with both words"),
            ("in:command migrate --here", "Those here that ran it"),
        ],
    ),
    ("show", &[("e721", "What it did"), ("e721 --tail 2", "Its last two turns")]),
    ("rename", &[("e721 'Webhook retries'", "List it under that title")]),
    ("star", &[("e721", "Star it")]),
    ("hide", &[("e721 b7d2", "Hide both")]),
    (
        "who",
        &[
            ("src/client.rs:40", "The session that wrote this line"),
            ("HEAD~2", "The one that made this commit"),
        ],
    ),
    ("blame", &[("src/client.rs", "Each line's session")]),
    (
        "usage",
        &[
            ("--by pr --since 1w", "What each pull request took this week"),
            ("yesterday", "That day's tokens and commits"),
        ],
    ),
    ("resume", &[("e721", "Reopen it"), ("e721 --with codex", "Carry it on in Codex")]),
    ("restore", &[("--yes", "Reopen them all, each in its tmux session")]),
    ("keep", &[("--expiring", "Keep those that are about to be deleted")]),
    ("summarize", &[("e721 --print-prompt", "See what would be sent")]),
    ("instructions", &[("--as codex", "What Codex would load here")]),
    ("hook", &[("print claude", "The settings to add to Claude Code")]),
    ("hook print", &[("codex", "The settings to add to Codex")]),
    (
        "start",
        &[
            ("retries 'Retry failed webhooks'", "On a new branch, towpath/retries"),
            ("--pr 318 'Fix the test'", "On a pull request's branch"),
        ],
    ),
    ("tray", &[("file docs/plan.md", "Have the next `start --tray` begin with it")]),
    ("tray list", &[("--json", "The items, for a script")]),
    ("tray note", &[("Keep the old API", "Add those words")]),
    ("tray file", &[("docs/plan.md", "Add its text")]),
    ("tray reply", &[("e721", "Add that session's last reply")]),
    ("tray move", &[("3 1", "Put the third item first")]),
    ("tray remove", &[("2", "Take the second item out")]),
    ("tray clear", &[("", "Empty it; `tray restore` undoes that")]),
    ("tray restore", &[("", "Fill it again after a start")]),
    ("tray print", &[("", "See the message")]),
    (
        "send",
        &[
            ("retries --message 'Run the tests'", "Type it into that agent"),
            ("e721 b7d2", "Paste e721's last reply into b7d2"),
        ],
    ),
    ("path", &[("retries", "Where its worktree is")]),
    ("notes", &[("--resend retries", "Paste that branch's note again")]),
    ("preview", &[("retries", "Whether it merges, and what it changes")]),
    ("diff", &[("retries --stat", "The lines that it changes in each file")]),
    ("branches", &[("--fetch", "Against the remote as it is now")]),
    ("sync", &[("retries", "Merge its base into it")]),
    ("verify", &[("retries", "Run the checks on its merge")]),
    (
        "merge",
        &[("retries --strategy squash --delete", "Land it as one commit, and clear it away")],
    ),
    ("land", &[("add retries limits", "Queue two branches"), ("run", "Check them and land them")]),
    ("land add", &[("retries limits", "Queue them in that order")]),
    ("land list", &[("", "See what each is waiting for")]),
    ("land move", &[("limits 1", "Land it first")]),
    ("land remove", &[("limits", "Do not land it")]),
    ("land run", &[("--wait", "Also wait for agents to mend what is sent back")]),
    (
        "remove",
        &[
            ("retries --dry-run", "What would be lost"),
            ("--landed --fetch", "Clear away all that has been merged"),
        ],
    ),
    ("undo", &[("", "Take back the last `merge` or `remove`")]),
    ("pr", &[("retries --draft", "Push it, and open a draft")]),
    ("prs", &[("--all", "Also those that wait on others")]),
    ("prs snooze", &[("318 2d", "Hide it for two days at most")]),
    ("prs unsnooze", &[("api#318", "Show it again")]),
    ("investigate", &[("318", "Give its threads and failed logs to the agent that wrote it")]),
    ("next", &[("", "Switch to its tmux pane")]),
    ("daemon", &[("install", "Run it now and at each login")]),
    ("daemon run", &[("--once", "Fetch the pull requests, and exit")]),
    ("daemon start", &[("", "Run it until the next reboot")]),
    ("daemon stop", &[("", "Stop it, and take its banners away")]),
    ("daemon restart", &[("", "Do this after an upgrade")]),
    ("daemon status", &[("", "See why there are no banners")]),
    ("daemon logs", &[("-n 5", "Its last five passes")]),
    ("daemon test-banner", &[("", "Do this once after `daemon install`")]),
    ("daemon install", &[("--print", "Read the service's file first")]),
    ("daemon uninstall", &[("", "Stop starting it at login")]),
    (
        "setup",
        &[
            ("", "See what is missing, and add it"),
            ("--undo --harness codex", "Take it out of Codex"),
        ],
    ),
    ("mcp", &[("--no-content", "Serve no text from sessions")]),
    ("doctor", &[("", "Do this when a session is missing")]),
    ("demo", &[("--keep /tmp/sample", "Leave the sample there to explore")]),
    ("completions", &[("fish", "Save as ~/.config/fish/completions/towpath.fish")]),
    ("shell", &[("bash", "Give this to `eval` in ~/.bashrc")]),
    ("man", &[("~/.local/share/man/man1", "Install them for yourself")]),
    ("schema", &[("sessions", "The shape of `sessions --json`")]),
];

/// The grammar, with the examples.
pub(crate) fn with_examples(mut command: Command) -> Command {
    // Until it is built, the commands below it are empty.
    command.build();
    add_below(command, "")
}

fn add_below(parent: Command, prefix: &str) -> Command {
    parent.mut_subcommands(|command| {
        let name = format!("{prefix}{}", command.get_name());
        let command = add_below(command, &format!("{name} "));
        let Some((_, examples)) = EXAMPLES.iter().find(|(known, _)| *known == name) else {
            return command;
        };
        let lines =
            examples.iter().map(|(words, what)| format!("\n  # {what}\n  {}", line(&name, words)));
        let header = *command.get_styles().get_header();
        command.after_help(format!("{header}Example:{header:#}{}", String::from_iter(lines)))
    })
}

fn line(name: &str, words: &str) -> String {
    format!("towpath {name} {words}").trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::arguments::Arguments;

    #[test]
    fn each_command_for_people_has_an_example() {
        let towpath = with_examples(Arguments::command());
        let is_for_people = |command: &&Command| {
            !command.is_hide_set()
                && command.get_name() != "help"
                && towpath::harnesses::names().all(|name| name != command.get_name())
        };
        for command in towpath.get_subcommands().filter(is_for_people) {
            for one in command.get_subcommands().filter(is_for_people).chain([command]) {
                assert!(
                    one.get_after_help().is_some(),
                    "{} {}",
                    command.get_name(),
                    one.get_name()
                );
            }
        }
    }

    #[test]
    fn each_example_is_accepted() {
        for (name, examples) in EXAMPLES {
            for (words, _) in *examples {
                let line = line(name, words);
                let words = line.split('\'').enumerate().flat_map(|(index, part)| {
                    if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
                });
                assert_eq!(
                    Arguments::try_parse_from(words).err().map(|error| error.to_string()),
                    None,
                    "{line}"
                );
            }
        }
    }
}

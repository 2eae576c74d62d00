//! The top `--help`, in which the commands are grouped by job.

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use towpath_render::style::{self, paint};

use super::{Arguments, with_examples};

const GROUPS: [(&str, &[&str]); 7] = [
    ("Find a session", &["sessions", "search", "show", "who", "blame", "summarize", "usage"]),
    ("Tidy the list", &["rename", "star", "hide"]),
    ("Get back in", &["resume", "next", "restore", "keep"]),
    ("Start and brief agents", &["start", "instructions", "hook", "send", "path", "tray", "notes"]),
    (
        "Land their branches",
        &["branches", "preview", "diff", "sync", "verify", "merge", "land", "undo", "remove"],
    ),
    ("Open and follow pull requests", &["pr", "prs", "investigate", "daemon"]),
    ("Set up", &["demo", "setup", "mcp", "doctor", "completions", "shell", "man", "schema"]),
];

/// The grouped page and the examples are made only if help is asked for, since every run would pay for them.
pub(crate) fn parse() -> Arguments {
    Arguments::try_parse().unwrap_or_else(|error| {
        if error.kind() == ErrorKind::DisplayVersion {
            error.exit();
        }
        let error = grouped().try_get_matches().expect_err("the grammar is the same");
        error.exit()
    })
}

fn grouped() -> clap::Command {
    let command = with_examples(Arguments::command());
    let line = |name: &&str| {
        let about = command
            .find_subcommand(name)
            .and_then(|found| found.get_about())
            .expect("each is documented");
        format!("  {} {about}\n", paint(style::HEADING, format!("{name:12}")))
    };
    let heading = |text: &str| paint(*command.get_styles().get_header(), format!("{text}:"));
    let groups = GROUPS.map(|(job, names)| {
        format!("{}\n{}\n", heading(job), String::from_iter(names.iter().map(line)))
    });
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n\
         With no command, it opens the dashboard on a terminal, and lists sessions elsewhere.\n\
         New here? Try `towpath demo`. `towpath COMMAND --help` has each command's options.\n\n{}{}\n{{options}}",
        groups.concat(),
        heading("Options"),
    );
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        let command = grouped();
        let mut shown = Vec::from_iter(
            command
                .get_subcommands()
                .filter(|subcommand| !subcommand.is_hide_set() && subcommand.get_name() != "help")
                .map(|subcommand| subcommand.get_name()),
        );
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        shown.sort();
        grouped.sort();
        assert_eq!(shown, grouped);
    }

    #[test]
    fn no_doc_comment_on_shared_arguments_replaces_a_commands_own() {
        let built = grouped();
        for declared in Arguments::command().get_subcommands() {
            let built = built.find_subcommand(declared.get_name()).unwrap();
            assert_eq!(built.get_about(), declared.get_about());
        }
    }

    #[test]
    fn every_command_with_json_has_a_schema() {
        fn has_json(command: &clap::Command) -> bool {
            command.get_arguments().any(|argument| argument.get_long() == Some("json"))
                || command.get_subcommands().any(has_json)
        }
        for command in grouped().get_subcommands() {
            let has_schema =
                towpath::documents::schemas().any(|(name, _)| name == command.get_name());
            assert_eq!(has_json(command), has_schema, "{}", command.get_name());
        }
    }
}

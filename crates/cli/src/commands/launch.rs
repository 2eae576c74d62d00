//! Handing the terminal to a harness, or showing the pane that it is in.

use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::Command;

use towpath::model::ResumeSpec;
use towpath::platform::tmux::Pane;
use towpath::restore::NotReplayed;
use towpath_render::text::{printable, shell_word};

use crate::context::Context;
use crate::failure::Failure;
use crate::{output, progress_bar};

pub(super) fn announce(news: &str, pane: &Pane) -> Result<(), Failure> {
    output::text(&format!(
        "{} in tmux session {}, pane {}.\n",
        printable(news),
        printable(pane.session.as_str()),
        pane.id
    ))
}

pub(super) fn go_to(context: &Context, pane: &Pane) -> Result<(), Failure> {
    let attach = format!("tmux attach -t {}", pane.id);
    match context.towpath.go_to(pane) {
        Ok(None) => {}
        Ok(Some(mut command)) if io::stdin().is_terminal() && io::stdout().is_terminal() => {
            progress_bar::pause();
            return Err(Failure::new(format!("cannot run `{attach}`: {}", command.exec())));
        }
        Ok(Some(_)) => output::hint(format!("`{attach}` shows it")),
        // The session is open, which is what was asked. Often no terminal is attached to switch.
        Err(error) => {
            output::hint(format!("`{attach}` shows it; it was not switched to, since {error}"))
        }
    }
    Ok(())
}

/// With no terminal of its own, as after a click on a banner, it uses the one that tmux is attached in.
pub(super) fn bring_up(context: &Context, pane: &Pane) -> Result<(), Failure> {
    if io::stdin().is_terminal() || context.towpath.show_in_any_terminal(pane).is_err() {
        go_to(context, pane)
    } else {
        Ok(())
    }
}

pub(super) fn shell_line(spec: &ResumeSpec) -> String {
    let variables = spec.env.iter().map(|(name, value)| format!("{name}={}", shell_word(value)));
    let unset = spec.unset.iter().map(|name| format!("-u {name}"));
    let env = (!spec.unset.is_empty()).then(|| "env".to_owned()).into_iter().chain(unset);
    let words: Vec<String> =
        env.chain(variables).chain(spec.argv.iter().map(|word| shell_word(word))).collect();
    format!("cd {} && {}\n", shell_word(&spec.cwd.to_string_lossy()), words.join(" "))
}

pub(super) fn shell_words(words: &[String]) -> String {
    Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" ")
}

/// Says what a session that is being reopened does not get again, and how it could.
pub(super) fn mention_not_replayed(short_id: &str, not_replayed: &NotReplayed, consent: &str) {
    if !not_replayed.widening.is_empty() {
        let words = shell_words(&not_replayed.widening);
        output::hint(format!(
            "session {short_id} also had {words}, which widens its permissions; {consent} gives that again"
        ));
    }
    if !not_replayed.not_recorded.is_empty() {
        let names = not_replayed.not_recorded.join(", ");
        output::warning(format!(
            "session {short_id} also had {names}, which is not recorded; `towpath resume {short_id} -- ARGUMENTS` gives it"
        ));
    }
}

/// Replaces this process, and so returns only on failure.
pub(super) fn become_harness(context: &Context, spec: &ResumeSpec) -> Failure {
    let (name, arguments) = spec.argv.split_first().expect("a command names its program");
    let program = context.towpath.find_program(name).unwrap_or_else(|| name.into());
    progress_bar::pause();
    let mut command = Command::new(&program);
    let error = spec.prepare(&mut command).arg0(name).args(arguments).exec();
    Failure::new(format!("cannot run {} in {}: {error}", program.display(), spec.cwd.display()))
        .hint("see the command with --print")
}

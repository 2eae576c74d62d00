use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::Command;

use towpath::catalog::ResumeOptions;
use towpath::documents::Resume;
use towpath::host::tmux::Pane;
use towpath::model::ResumeSpec;
use towpath::{Reopened, TmuxChoice};

use crate::arguments::ResumeArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::text::{count, printable, shell_word};

pub(super) fn run(context: &Context, arguments: ResumeArguments) -> Result<(), Failure> {
    let (id, tmux) = match (arguments.id, arguments.tmux) {
        (Some(id), tmux) => (id, tmux),
        // In `resume --tmux e721`, the parser has taken the id for a name.
        (None, Some(Some(id))) => (id, Some(None)),
        (None, _) => return Err(Failure::usage("name the session to resume")),
    };
    let mut options = ResumeOptions::default();
    options.cwd = arguments.cwd.map(|cwd| context.folder(&cwd));
    options.fork = arguments.fork;
    options.arguments = arguments.harness_arguments;
    if arguments.json || arguments.print {
        let resume = context.towpath.resume(&id, &options)?;
        caution(&resume, &options);
        return match arguments.json {
            true => output::json(&resume),
            false => output::text(&shell_line(&resume.command)),
        };
    }
    let choice = match tmux {
        Some(name) => {
            TmuxChoice::Window(name.map(TryInto::try_into).transpose().map_err(Failure::usage)?)
        }
        None if arguments.no_tmux => TmuxChoice::Never,
        None => TmuxChoice::Remembered,
    };
    match context.towpath.reopen(&id, &options, &choice)? {
        Reopened::Here(resume) => {
            caution(&resume, &options);
            Err(become_harness(context, &resume.command))
        }
        Reopened::InNewPane(resume, pane) => {
            caution(&resume, &options);
            let what = if options.fork { "A fork of session" } else { "Session" };
            go_to(context, &format!("{what} {} is now open", resume.session.short_id), &pane)
        }
        Reopened::InPane(session, pane) => {
            go_to(context, &format!("Session {} is already open", session.short_id), &pane)
        }
        _ => Ok(()),
    }
}

fn caution(resume: &Resume, options: &ResumeOptions) {
    output::warnings(&resume.warnings);
    if let Some(reason) = resume.session.state_reason.as_ref().filter(|_| !options.fork) {
        output::warning(format!(
            "session {} may still be running: {reason}",
            resume.session.short_id
        ));
    }
    if !resume.put_back.is_empty() {
        output::hint(format!(
            "put back {} from the kept copy",
            count(resume.put_back.len(), "file")
        ));
    }
}

fn go_to(context: &Context, news: &str, pane: &Pane) -> Result<(), Failure> {
    let place = printable(pane.session.as_str());
    output::text(&format!("{news} in tmux session {place}, pane {}.\n", pane.id))?;
    let attach = format!("tmux attach -t {}", pane.id);
    match context.towpath.go_to(pane) {
        Ok(None) => {}
        Ok(Some(mut command)) if io::stdin().is_terminal() && io::stdout().is_terminal() => {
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

pub(super) fn shell_line(spec: &ResumeSpec) -> String {
    let variables = spec.env.iter().map(|(name, value)| format!("{name}={}", shell_word(value)));
    let words: Vec<String> =
        variables.chain(spec.argv.iter().map(|word| shell_word(word))).collect();
    format!("cd {} && {}\n", shell_word(&spec.cwd.to_string_lossy()), words.join(" "))
}

/// Replaces this process, and so returns only on failure.
fn become_harness(context: &Context, spec: &ResumeSpec) -> Failure {
    let (name, arguments) = spec.argv.split_first().expect("a command names its program");
    let program = context.towpath.find_program(name).unwrap_or_else(|| name.into());
    let mut command = Command::new(&program);
    let error = command
        .arg0(name)
        .args(arguments)
        .envs(&spec.env)
        .env("PWD", &spec.cwd)
        .current_dir(&spec.cwd)
        .exec();
    Failure::new(format!("cannot run {} in {}: {error}", program.display(), spec.cwd.display()))
        .hint("see the command with --print")
}

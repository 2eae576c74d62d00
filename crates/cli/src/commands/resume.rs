use std::os::unix::process::CommandExt;
use std::process::Command;

use towpath::catalog::ResumeOptions;
use towpath::model::ResumeSpec;

use crate::arguments::ResumeArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::text::shell_word;

pub(super) fn run(context: &Context, arguments: ResumeArguments) -> Result<(), Failure> {
    let mut options = ResumeOptions::default();
    options.cwd = arguments.cwd.map(|cwd| context.folder(&cwd));
    options.fork = arguments.fork;
    options.arguments = arguments.harness_arguments;
    let resume = context.towpath.resume(&arguments.id, &options)?;
    if let Some(reason) = resume.session.state_reason.as_ref().filter(|_| !arguments.fork) {
        output::warning(format!(
            "session {} may still be running: {reason}",
            resume.session.short_id
        ));
    }
    if arguments.json {
        output::json(&resume)
    } else if arguments.print {
        output::text(&shell_line(&resume.command))
    } else {
        Err(become_harness(context, &resume.command))
    }
}

fn shell_line(spec: &ResumeSpec) -> String {
    let variables = spec.env.iter().map(|(name, value)| format!("{name}={}", shell_word(value)));
    let words: Vec<String> =
        variables.chain(spec.argv.iter().map(|word| shell_word(word))).collect();
    format!("cd {} && {}\n", shell_word(&spec.cwd.to_string_lossy()), words.join(" "))
}

/// Replaces this process, and so returns only on failure.
fn become_harness(context: &Context, spec: &ResumeSpec) -> Failure {
    let (name, arguments) = spec.argv.split_first().expect("a command names its program");
    let Some(program) = context.towpath.find_program(name) else {
        return Failure::new(format!("`{name}` is not on the PATH"))
            .hint("install it, or see the command with --print");
    };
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

//! Shell completion. The script that a shell loads calls this program back for each Tab.

use clap::{Arg, Command, CommandFactory, ValueHint};
use clap_complete::env::{Bash, EnvCompleter, Fish, Zsh};
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};
use towpath::{Environment, Filter};
use towpath_render::text::{fit, printable, shell_word};

use crate::arguments::{Arguments, Shell};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const VARIABLE: &str = "TOWPATH_COMPLETE";
const TITLE_WIDTH: usize = 60;

/// Zsh would quote the `~` of a candidate, which then names a folder called `~`.
const ZSH_HOME_PATHS: &str = r#"function _towpath() {
    case $PREFIX in
        ('~'*) _files ;;
        (--*='~'*) ;;
        (*) _clap_dynamic_completer_towpath ;;
    esac
}
compdef _towpath towpath
"#;

pub(super) fn print(shell: Shell) -> Result<(), Failure> {
    let (shell, ending): (&dyn EnvCompleter, _) = match shell {
        Shell::Bash => (&Bash, ""),
        Shell::Fish => (&Fish, ""),
        Shell::Zsh => (&Zsh, ZSH_HOME_PATHS),
    };
    let mut script = Vec::new();
    shell
        .write_registration(VARIABLE, "towpath", "towpath", "towpath", &mut script)
        .map_err(Failure::new)?;
    output::text(&(String::from_utf8_lossy(&script) + ending))
}

/// Ends the process, if it was started by such a script.
pub(crate) fn answer_if_asked() {
    let grammar = || {
        let mut command = Arguments::command();
        command.build();
        with_candidates(command)
    };
    CompleteEnv::with_factory(grammar).var(VARIABLE).complete();
}

fn with_candidates(command: Command) -> Command {
    let complete = |argument: Arg| match argument.get_id().as_str() {
        "id" | "ids" | "from" | "to" | "session" => {
            argument.add(ArgValueCandidates::new(|| offer(sessions)))
        }
        "target" | "targets" | "base" | "branch" => {
            argument.add(ArgValueCandidates::new(|| offer(branches)))
        }
        "thing" => argument.value_hint(ValueHint::AnyPath),
        "pull_request" => argument.add(ArgValueCandidates::new(|| offer(pull_requests))),
        _ => argument,
    };
    command.mut_args(complete).mut_subcommands(with_candidates)
}

/// Each word, with what to say of it.
type Candidates = Option<Vec<(String, String)>>;

/// A shell puts a candidate on the command line as it is, so one that would need quoting is left out.
fn offer(find: fn(&Context) -> Candidates) -> Vec<CompletionCandidate> {
    let context = Context::open(&Environment::of_this_process(), true).ok();
    let is_plain = |word: &str| {
        !word.starts_with('#') && shell_word(&word.replace('#', "")) == word.replace('#', "")
    };
    let candidates =
        context.as_ref().and_then(find).into_iter().flatten().filter(|(word, _)| is_plain(word));
    let candidate = |(word, about): (String, String)| {
        let about = fit(&printable(&about), TITLE_WIDTH).into_owned();
        CompletionCandidate::new(word).help((!about.is_empty()).then(|| about.into()))
    };
    candidates.map(candidate).collect()
}

fn sessions(context: &Context) -> Candidates {
    let sessions = context.towpath.sessions(&Filter::default()).ok()?.sessions;
    Some(
        sessions
            .into_iter()
            .map(|session| (session.id.to_string(), session.title.unwrap_or_default()))
            .collect(),
    )
}

fn branches(context: &Context) -> Candidates {
    Some(
        context
            .towpath
            .branch_names()
            .ok()?
            .iter()
            .map(|name| (name.to_string(), String::new()))
            .collect(),
    )
}

fn pull_requests(context: &Context) -> Candidates {
    let entries = context.towpath.stored_queue().ok()?.entries;
    Some(entries.into_iter().map(|entry| (entry.pull.name.to_string(), entry.pull.title)).collect())
}

//! `start`, and what the harness calls back.

use std::io::{self, Read};

use towpath::merge::HookEvent;
use towpath::{ExistingBranch, Launch, StartOptions, Target};
use towpath_render::text::count;

use super::watcher::Watcher;
use super::{landing, launch};
use crate::arguments::{SessionEvent, SessionEventArguments, StartArguments};
use crate::context::Context;
use crate::failure::Failure;
use crate::{input, output};

const MAX_HOOK_INPUT_BYTES: u64 = 16 << 20;

pub(super) fn run(context: &Context, arguments: StartArguments) -> Result<(), Failure> {
    let mut name = arguments.name;
    let mut prompt = arguments.prompt;
    let mut tmux = arguments.tmux;
    let is_sentence = |text: &mut String| text.contains(char::is_whitespace) || text == "-";
    let of_pull_request = |name| ExistingBranch::OfPullRequest { name, trusts: arguments.trust };
    let existing =
        arguments.branch.map(ExistingBranch::Named).or(arguments.pull_request.map(of_pull_request));
    if existing.is_some() && prompt.is_some() {
        return Err(Failure::usage("a branch that is there already takes no name, only a prompt"));
    }
    // In `start fix --tmux "Fix it"`, the parser has taken the prompt for a tmux session.
    prompt = prompt
        .or_else(|| name.take_if(|name| existing.is_some() || is_sentence(name)))
        .or_else(|| tmux.as_mut()?.take_if(is_sentence));

    let mut options = StartOptions::default();
    options.name = name;
    options.existing = existing;
    options.prompt = prompt.as_deref().map(input::text).transpose()?;
    options.with_tray = arguments.tray;
    options.harness = arguments.harness;
    options.base = arguments.base;
    options.from = arguments.from;
    options.with_brief = arguments.brief;
    options.commits_turns =
        (arguments.commit_turns || arguments.no_commit_turns).then_some(arguments.commit_turns);
    options.arguments = arguments.harness_arguments;
    options.launch = match tmux.or(arguments.detach.then_some(None)) {
        Some(name) => {
            Launch::Window(name.map(TryInto::try_into).transpose().map_err(Failure::usage)?)
        }
        None if arguments.print || arguments.json => Launch::Described,
        None => Launch::Here,
    };
    let target = options.from.as_ref().map(Target::named).unwrap_or_default();
    landing::fetch(context, &target, &arguments.fetch)?;
    let started = context.towpath.start(&options, &Watcher::new(context))?;
    if arguments.json {
        return output::json(&started);
    }
    output::warnings(&started.warnings);
    if let Some(base) = started.created.base.as_ref().filter(|_| started.left_behind > 0) {
        output::warning(format!(
            "the fork lacks {} that {base} has",
            count(started.left_behind, "uncommitted file")
        ));
    }
    match &started.pane {
        Some(pane) => {
            launch::announce(
                &format!("Started {} on {}", started.harness, started.created.branch),
                pane,
            )?;
            if arguments.detach { Ok(()) } else { launch::go_to(context, pane) }
        }
        None if arguments.print => output::text(&launch::shell_line(&started.command)),
        None => Err(launch::become_harness(context, &started.command)),
    }
}

/// A harness gives its model what a hook prints, and takes exit 2 as an order to go on. So this prints
/// no answer, and fails only with 1.
pub(super) fn on_event(
    context: &Context,
    arguments: &SessionEventArguments,
) -> Result<(), Failure> {
    let mut input = Vec::new();
    io::stdin().take(MAX_HOOK_INPUT_BYTES).read_to_end(&mut input).map_err(Failure::new)?;
    let event = match arguments.event {
        SessionEvent::Ready => HookEvent::Ready,
        SessionEvent::Turn => HookEvent::Turn,
    };
    let is_well = context.towpath.on_session_event(
        event,
        arguments.commit,
        &input,
        &Watcher::new(context).only_warning(),
    )?;
    if is_well { Ok(()) } else { Err(Failure::silent()) }
}

//! `investigate` and `next`: going to what is waiting.

use towpath::InvestigateOptions;
use towpath::documents::Investigation;
use towpath::messages::NoteState;
use towpath::model::SessionState;
use towpath::restore::{WaitingAgent, WaitingFor};
use towpath_render::when;

use super::launch;
use crate::arguments::{InvestigateArguments, NextArguments};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn investigate(
    context: &Context,
    arguments: InvestigateArguments,
) -> Result<(), Failure> {
    let mut options = InvestigateOptions::default();
    options.pull_request = arguments.pull_request;
    options.harness = arguments.harness;
    options.trusts = arguments.trust;
    options.only_describes = arguments.print;
    let found = context.towpath.investigate(&options)?;
    let name = &found.pull_request.pull.name;
    let id = found.session.as_ref().map(|session| session.short_id.as_str());
    let who = id.map_or("An agent".to_owned(), |id| format!("Session {id}"));
    match (&found.pane, &found.command) {
        _ if arguments.format.json => output::json(&found)?,
        (Some(pane), _) if found.action == Investigation::Found => {
            launch::announce(&format!("{who} is already open on {name}"), pane)?
        }
        (Some(pane), _) => launch::announce(&format!("{who} is now open on {name}"), pane)?,
        (None, Some(command)) => output::text(&launch::shell_line(command))?,
        (None, None) => {}
    }
    let consent = "`replay_permissions = true` under `[resume]`";
    launch::mention_not_replayed(id.unwrap_or_default(), &found.not_replayed, consent);
    found.problems.iter().for_each(|problem| {
        output::warning(format!("a failed check's log was not read: {problem}"))
    });
    if found.is_guarded {
        output::hint(
            "it is someone else's, so its agent settings, hooks and instruction files are left out; --trust keeps them",
        );
    }
    if arguments.trust && found.action == Investigation::Found {
        output::hint("--trust does not change an agent that is open; close it first");
    }
    if let Some(note) = &found.note {
        output::hint(match (note.state, &note.reason) {
            (NoteState::Waiting, Some(reason)) => {
                format!("the prompt waits in `towpath notes`, since {reason}")
            }
            _ => "the prompt is pasted there, and Enter sends it".to_owned(),
        });
    }
    match &found.pane {
        Some(_) if arguments.format.json || arguments.detach => Ok(()),
        Some(pane) => launch::bring_up(context, pane),
        None if arguments.print => Ok(()),
        None => Err(Failure::new(format!("{who} made {name}, and is running outside tmux"))
            .hint("go to its terminal; `towpath notes` has the prompt")),
    }
}

pub(super) fn next(context: &Context, arguments: &NextArguments) -> Result<(), Failure> {
    let mut waiting = context.towpath.next();
    if let Some(id) = &arguments.id {
        let session = context.towpath.show(id)?.session;
        waiting.next = waiting.agents.iter().position(|agent| agent.session.id == session.id);
    }
    if arguments.format.json {
        return output::json(&waiting);
    }
    let Some(agent) = waiting
        .next
        .or(arguments.id.is_none().then_some(0))
        .and_then(|index| waiting.agents.get(index))
    else {
        return output::text(if arguments.id.is_some() {
            "It is not waiting on you.\n"
        } else {
            "No agent is waiting on you.\n"
        });
    };
    let what = match agent.waiting_for {
        WaitingFor::Answer => "waited for an answer",
        WaitingFor::Note => "had an undelivered note",
        WaitingFor::Unread => "been unread",
        WaitingFor::Prompt => "waited for its next prompt",
    };
    let news = format!(
        "Session {} has {what} since {}",
        agent.session.short_id,
        when::age_and_time(agent.since, &context.viewpoint)
    );
    let id = &agent.session.short_id;
    if agent.session.state == SessionState::Resumable {
        return Err(Failure::new(format!("{news}, and is closed"))
            .hint(format!("`towpath resume {id}` offers it the note")));
    }
    if agent.waiting_for == WaitingFor::Note {
        output::hint(format!(
            "`towpath notes` says why, and `towpath notes --resend {id}` pastes it"
        ));
    }
    let Some(pane) = &agent.pane else {
        // It cannot be gone to, and would be named for ever.
        if agent.unread {
            context.towpath.mark_read(&agent.session);
        }
        return Err(Failure::new(format!("{news}, in {}", place(agent)))
            .hint(format!("`towpath show {id}` says where it runs")));
    };
    // No pane leads to these, so going round the panes would never mention them.
    for other in waiting
        .agents
        .iter()
        .filter(|other| other.pane.is_none() && other.waiting_for != WaitingFor::Note)
    {
        output::hint(format!(
            "session {} is waiting too, in {}",
            other.session.short_id,
            place(other)
        ));
    }
    launch::announce(&format!("{news},"), pane)?;
    launch::bring_up(context, pane)
}

fn place(agent: &WaitingAgent) -> &str {
    let known = agent.session.clients.iter().find_map(|client| client.shown_in.as_deref());
    known.unwrap_or("no known tmux pane")
}

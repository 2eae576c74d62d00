use std::io::{self, IsTerminal};

use towpath::documents::Resume;
use towpath::index::ResumeOptions;
use towpath::model::{Harness, SessionState};
use towpath::restore::{Reopened, ResumePlan, TmuxChoice};
use towpath::{HandOverOptions, ResumeFlow, ResumeQuestion};
use towpath_render::text::{count, without_colour};

use super::watcher::Watcher;
use super::{launch, notes};
use crate::arguments::ResumeArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn run(context: &Context, mut arguments: ResumeArguments) -> Result<(), Failure> {
    let (id, tmux) = match (arguments.id.take(), arguments.tmux.take()) {
        (Some(id), tmux) => (id, tmux),
        // In `resume --tmux e721`, the parser has taken the id for a name.
        (None, Some(Some(id))) => (id, Some(None)),
        (None, _) => return Err(Failure::usage("name the session to resume")),
    };

    let choice = match tmux {
        Some(name) => {
            TmuxChoice::Window(name.map(TryInto::try_into).transpose().map_err(Failure::usage)?)
        }
        None if arguments.no_tmux => TmuxChoice::Never,
        None => TmuxChoice::Remembered,
    };
    let mut options = ResumeOptions::default();
    options.cwd = arguments.cwd.as_ref().map(|cwd| context.folder(cwd));
    options.fork = arguments.fork;
    options.arguments = arguments.harness_arguments.clone();
    options.skips_replay = arguments.no_replay;
    let is_printed = arguments.json || arguments.print;
    let mut flow = context.towpath.begin_resume(&id, options)?;
    if arguments.notes {
        flow.send_notes()?;
    }
    if arguments.recreate {
        flow.recreate_worktree(&Watcher::new(context))?;
    }
    if let Some(harness) = &arguments.with {
        return hand_over(context, &id, harness, &arguments, choice);
    }
    if arguments.replay_permissions {
        flow.replay_permissions();
    }
    if io::stdin().is_terminal() && !is_printed {
        while let Some(question) = flow.next_question()? {
            ask(context, &mut flow, question)?;
        }
    }
    match flow.notes() {
        Ok(notes) if notes.is_empty() || flow.sends_notes() => {}
        Ok(notes) => output::hint(format!(
            "it has {} waiting in `towpath notes`; --notes sends that as it opens",
            count(notes.len(), "note")
        )),
        Err(warning) => output::warning(warning),
    }

    if is_printed {
        let plan = flow.command()?;
        caution(&plan, arguments.fork);
        if arguments.json {
            return output::json(&Resume::from(plan));
        }
        return output::text(&launch::shell_line(&plan.command));
    }
    match flow.open(&choice)? {
        Reopened::Here(plan) => {
            caution(&plan, arguments.fork);
            Err(launch::become_harness(context, &plan.command))
        }
        Reopened::InNewPane(plan, pane) => {
            caution(&plan, arguments.fork);
            let what = if arguments.fork { "A fork of session" } else { "Session" };
            launch::announce(&format!("{what} {} is now open", plan.session.short_id), &pane)?;
            launch::go_to(context, &pane)
        }
        Reopened::InPane(session, pane) => {
            launch::announce(&format!("Session {} is already open", session.short_id), &pane)?;
            if flow.sends_notes() {
                output::hint(format!(
                    "nothing was sent; `towpath notes --resend {}` pastes its notes",
                    session.short_id
                ));
            }
            launch::go_to(context, &pane)
        }
    }
}

fn hand_over(
    context: &Context,
    id: &str,
    harness: &Harness,
    arguments: &ResumeArguments,
    choice: TmuxChoice,
) -> Result<(), Failure> {
    let mut options = HandOverOptions::default();
    options.cwd = arguments.cwd.as_ref().map(|cwd| context.folder(cwd));
    options.arguments.clone_from(&arguments.harness_arguments);
    options.is_only_described = arguments.json || arguments.print;
    let plan = context.towpath.hand_over(id, harness, &options)?;
    let short_id = &plan.session.short_id;
    output::warnings(&plan.warnings);
    if plan.session.state == SessionState::Running {
        output::warning(format!(
            "session {short_id} is still open, so two agents may change the same files"
        ));
    }
    match choice {
        _ if arguments.json => output::json(&plan),
        _ if arguments.print => output::text(&launch::shell_line(&plan.command)),
        TmuxChoice::Window(name) => {
            let pane = context.towpath.open_hand_over(&plan, name)?;
            launch::announce(&format!("Session {short_id} is carried on by {harness}"), &pane)?;
            launch::go_to(context, &pane)
        }
        _ => Err(launch::become_harness(context, &plan.command)),
    }
}

fn ask(context: &Context, flow: &mut ResumeFlow, question: ResumeQuestion) -> Result<(), Failure> {
    match question {
        ResumeQuestion::SendNotes(waiting) => {
            for note in &waiting {
                without_colour(&notes::render(context, note)).lines().for_each(output::progress);
            }
            if output::confirm("Send this as its next message?") {
                flow.send_notes()?;
            }
        }
        ResumeQuestion::FollowMove { gone, moved_to } => {
            let question = format!(
                "{} is gone. Resume in {}, as another session from there did?",
                context.path(&gone),
                context.path(&moved_to)
            );
            if output::confirm(&question) {
                flow.use_folder(moved_to);
            }
        }
        ResumeQuestion::RecreateWorktree(lost) => {
            let worktree = context.path(&lost.worktree);
            if output::confirm(&format!(
                "{worktree} is gone. Check {} out there again?",
                lost.branch
            )) {
                flow.recreate_worktree(&Watcher::new(context))?;
            }
        }
        ResumeQuestion::ChooseFolder(gone) => {
            let gone = context.path(&gone);
            let typed =
                output::ask(&format!("{gone} is gone. Folder to resume in, or Enter for none:"));
            if !typed.is_empty() {
                flow.use_folder(context.typed_folder(&typed));
            }
        }
        ResumeQuestion::ReplayPermissions(arguments) => {
            let words = launch::shell_words(&arguments);
            if output::confirm(&format!(
                "It ran with {words}, which widens its permissions. Give that again?"
            )) {
                flow.replay_permissions();
            }
        }
        _ => {}
    }
    Ok(())
}

fn caution(plan: &ResumePlan, is_fork: bool) {
    output::warnings(&plan.warnings);
    if let Some(reason) = &plan.session.state_reason
        && !is_fork
    {
        output::warning(format!(
            "session {} may still be running: {reason}",
            plan.session.short_id
        ));
    }
    launch::mention_not_replayed(
        &plan.session.short_id,
        &plan.not_replayed,
        "--replay-permissions",
    );
    if !plan.put_back.is_empty() {
        output::hint(format!("put back {} from the kept copy", count(plan.put_back.len(), "file")));
    }
}

use std::io::{self, IsTerminal};

use towpath::catalog::{ResumeError, ResumeOptions};
use towpath::documents::Resume;
use towpath::handoff::{Note, first_message};
use towpath::{Error, Reopened, TmuxChoice};

use super::watcher::Watcher;
use super::{launch, notes};
use crate::arguments::ResumeArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::text::count;

pub(super) fn run(context: &Context, mut arguments: ResumeArguments) -> Result<(), Failure> {
    let (id, tmux) = match (arguments.id.take(), arguments.tmux.take()) {
        (Some(id), tmux) => (id, tmux),
        // In `resume --tmux e721`, the parser has taken the id for a name.
        (None, Some(Some(id))) => (id, Some(None)),
        (None, _) => return Err(Failure::usage("name the session to resume")),
    };
    let id = context.id(&id);
    let choice = match tmux {
        Some(name) => {
            TmuxChoice::Window(name.map(TryInto::try_into).transpose().map_err(Failure::usage)?)
        }
        None if arguments.no_tmux => TmuxChoice::Never,
        None => TmuxChoice::Remembered,
    };
    let mut options = ResumeOptions::default();
    options.cwd = arguments.cwd.as_ref().map(|cwd| context.folder(cwd));
    (options.fork, options.arguments) = (arguments.fork, arguments.harness_arguments.clone());
    let is_printed = arguments.json || arguments.print;
    let offers = Offers {
        context,
        id: &id,
        arguments: &arguments,
        can_ask: io::stdin().is_terminal() && !is_printed,
    };
    let notes = offers.notes(&mut options)?;

    if is_printed {
        let resume = offers.with_worktree(|| context.towpath.resume(&id, &options))?;
        caution(&resume, &options);
        return match arguments.json {
            true => output::json(&resume),
            false => output::text(&launch::shell_line(&resume.command)),
        };
    }
    let (resume, pane) =
        match offers.with_worktree(|| context.towpath.reopen(&id, &options, &choice))? {
            Reopened::Here(resume) => (resume, None),
            Reopened::InNewPane(resume, pane) => (resume, Some(pane)),
            Reopened::InPane(session, pane) => {
                launch::announce(&format!("Session {} is already open", session.short_id), &pane)?;
                if !notes.is_empty() {
                    output::hint(format!(
                        "nothing was sent; `towpath notes --resend {}` pastes its notes",
                        session.short_id
                    ));
                }
                return launch::go_to(context, &pane);
            }
            _ => return Ok(()),
        };
    caution(&resume, &options);
    if !notes.is_empty() {
        context.towpath.mark_sent(&notes)?;
    }
    let Some(pane) = pane else { return Err(launch::become_harness(context, &resume.command)) };
    let what = if options.fork { "A fork of session" } else { "Session" };
    launch::announce(&format!("{what} {} is now open", resume.session.short_id), &pane)?;
    launch::go_to(context, &pane)
}

/// What is asked about on a terminal, and otherwise only mentioned.
struct Offers<'a> {
    context: &'a Context,
    id: &'a str,
    arguments: &'a ResumeArguments,
    can_ask: bool,
}

impl Offers<'_> {
    /// Returns those that have become the prompt.
    fn notes(&self, options: &mut ResumeOptions) -> Result<Vec<Note>, Failure> {
        let Self { context, id, arguments, .. } = *self;
        let waiting = match context.towpath.notes_for(id) {
            Err(Error::State(error)) if !arguments.notes => {
                output::warning(error);
                Vec::new()
            }
            waiting => waiting?,
        };
        if waiting.is_empty() || arguments.fork {
            return Ok(Vec::new());
        }
        let is_wanted = || {
            waiting
                .iter()
                .flat_map(|note| {
                    Vec::from_iter(
                        crate::text::without_colour(&notes::render(context, note))
                            .lines()
                            .map(str::to_owned),
                    )
                })
                .for_each(output::progress);
            output::confirm("Send this as its next message?")
        };
        let can_ask = self.can_ask && context.towpath.show(id)?.session.clients.is_empty();
        if arguments.notes || (can_ask && is_wanted()) {
            let text = Vec::from_iter(waiting.iter().map(|note| note.text.as_str())).join("\n");
            options.prompt = Some(first_message(&[], Some(&text)).map_err(Error::from)?);
            return Ok(waiting);
        }
        output::hint(format!(
            "it has {} waiting in `towpath notes`; --notes sends that as it opens",
            count(waiting.len(), "note")
        ));
        Ok(Vec::new())
    }

    fn with_worktree<T>(&self, resume: impl Fn() -> Result<T, Error>) -> Result<T, Failure> {
        let Self { context, id, .. } = *self;
        let error = match resume() {
            Err(error @ Error::Resume(ResumeError::FolderGone { .. })) => error,
            result => return Ok(result?),
        };
        let Some(lost) = context.towpath.lost_worktree(id)? else { return Err(error.into()) };
        let question = || {
            format!(
                "{} is gone. Check {} out there again?",
                context.path(&lost.worktree),
                lost.branch
            )
        };
        if !(self.arguments.recreate || (self.can_ask && output::confirm(&question()))) {
            return Err(Failure::from(error).hint(format!(
                "{} is still there, and --recreate makes its worktree again",
                lost.branch
            )));
        }
        context.towpath.recreate(&lost, &Watcher::new(context))?;
        Ok(resume()?)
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

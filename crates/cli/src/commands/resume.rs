use std::io::{self, IsTerminal};

use towpath::documents::Resume;
use towpath::index::{ResumeError, ResumeOptions};
use towpath::messages::{Note, first_message};
use towpath::model::Session;
use towpath::{Error, Reopened, TmuxChoice, Towpath};
use towpath_render::text::{count, shell_word};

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
    options.skips_replay = arguments.no_replay;
    let is_printed = arguments.json || arguments.print;
    let offers = Offers {
        context,
        id: &id,
        arguments: &arguments,
        can_ask: io::stdin().is_terminal() && !is_printed,
    };
    let notes = offers.notes(&mut options)?;
    offers.folder(&mut options)?;
    let towpath = offers.permissions(&options);

    if is_printed {
        let resume = towpath.resume(&id, &options).map_err(|error| offers.explain(error))?;
        caution(&resume, &options);
        return match arguments.json {
            true => output::json(&resume),
            false => output::text(&launch::shell_line(&resume.command)),
        };
    }
    let (resume, pane) =
        match towpath.reopen(&id, &options, &choice).map_err(|error| offers.explain(error))? {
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
                        towpath_render::text::without_colour(&notes::render(context, note))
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

    /// Finds a way on for a session whose folder is gone.
    fn folder(&self, options: &mut ResumeOptions) -> Result<(), Failure> {
        let Self { context, id, arguments, can_ask } = *self;
        if !(can_ask || arguments.recreate) {
            return Ok(());
        }
        let Err(Error::Resume(ResumeError::FolderGone { folder, .. })) =
            context.towpath.plan_resume(id, options)
        else {
            return Ok(());
        };
        let session = context.towpath.show(id)?.session;
        // One that is open in a pane is switched to.
        if !session.clients.is_empty() && !options.fork {
            return Ok(());
        }
        let gone = format!("{} is gone.", context.path(&folder));
        if let Some(moved) = session.moved_to.filter(|_| !arguments.recreate)
            && output::confirm(&format!(
                "{gone} Resume in {}, as another session from there did?",
                context.path(&moved)
            ))
        {
            options.cwd = Some(moved);
        } else if let Some(lost) = context.towpath.lost_worktree(id)?
            && (arguments.recreate
                || output::confirm(&format!(
                    "{} is gone. Check {} out there again?",
                    context.path(&lost.worktree),
                    lost.branch
                )))
        {
            context.towpath.recreate(&lost, &Watcher::new(context))?;
        } else if can_ask {
            let typed = output::ask(&format!("{gone} Folder to resume in, or Enter for none:"));
            options.cwd = (!typed.is_empty()).then(|| context.typed_folder(&typed));
        }
        Ok(())
    }

    fn permissions(&self, options: &ResumeOptions) -> Towpath {
        let towpath = &self.context.towpath;
        let is_wanted = || {
            let Ok(plan) = towpath.plan_resume(self.id, options) else { return false };
            let words = launch::shell_words(&plan.not_replayed.widening);
            !words.is_empty()
                && output::confirm(&format!(
                    "It ran with {words}, which widens its permissions. Give that again?"
                ))
        };
        if self.arguments.replay_permissions || (self.can_ask && is_wanted()) {
            towpath.replaying_permissions()
        } else {
            towpath.clone()
        }
    }

    fn explain(&self, error: Error) -> Failure {
        let is_folder_gone = matches!(error, Error::Resume(ResumeError::FolderGone { .. }));
        let (towpath, mut failure) = (&self.context.towpath, Failure::from(error));
        if !is_folder_gone {
            return failure;
        }
        if let Some(hint) = towpath.show(self.id).ok().and_then(|show| moved_hint(&show.session)) {
            failure = failure.hint(hint);
        }
        if let Ok(Some(lost)) = towpath.lost_worktree(self.id) {
            failure = failure.hint(format!(
                "{} is still there, and --recreate makes its worktree again",
                lost.branch
            ));
        }
        failure
    }
}

pub(super) fn moved_hint(session: &Session) -> Option<String> {
    let folder = shell_word(&session.moved_to.as_ref()?.to_string_lossy());
    Some(format!(
        "another session from there has moved; `towpath resume {} --cwd {folder}` follows it",
        session.short_id
    ))
}

fn caution(resume: &Resume, options: &ResumeOptions) {
    output::warnings(&resume.warnings);
    if let Some(reason) = resume.session.state_reason.as_ref().filter(|_| !options.fork) {
        output::warning(format!(
            "session {} may still be running: {reason}",
            resume.session.short_id
        ));
    }
    launch::mention_not_replayed(
        &resume.session.short_id,
        &resume.not_replayed,
        "--replay-permissions",
    );
    if !resume.put_back.is_empty() {
        output::hint(format!(
            "put back {} from the kept copy",
            count(resume.put_back.len(), "file")
        ));
    }
}

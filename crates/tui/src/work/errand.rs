//! Running an errand.

use towpath::documents::Notes;
use towpath::index::{LabelChange, ResumeOptions};
use towpath::model::SessionKey;
use towpath::platform::clipboard;
use towpath::platform::tmux::Pane;
use towpath::restore::{Reopened, TmuxChoice};
use towpath::{Error, InvestigateOptions};
use towpath_render::sheet::News;
use towpath_render::text::count;
use towpath_render::{progress, prs, sessions};

use super::Worker;
use crate::Exit;
use crate::errand::{Errand, Outcome};

fn done(news: impl Into<String>) -> Result<Outcome, Error> {
    Ok(Outcome::Told(News::Step(news.into())))
}

fn not_done(reason: impl Into<String>) -> Result<Outcome, Error> {
    Ok(Outcome::Told(News::Warning(reason.into())))
}

fn handed_over(done: &Notes) -> Result<Outcome, Error> {
    let last = done.notes.last().expect("having none is an error");
    Ok(Outcome::Told(progress::of_note(last)))
}

impl Worker {
    pub(super) fn run_errand(&self, errand: &Errand) -> Result<Outcome, Error> {
        let towpath = &self.towpath;
        match errand {
            Errand::Snooze(name) => done(String::from_iter(
                towpath
                    .snooze(name, None)?
                    .pull_requests
                    .iter()
                    .map(|pull| prs::snooze(&self.viewpoint, &pull.entry)),
            )),
            Errand::Unsnooze(name) => {
                towpath.unsnooze(name).and(done(format!("{name} is no longer snoozed.")))
            }
            Errand::Label(session, change) => {
                let news =
                    sessions::labelled(&towpath.label([session], change)?.sessions[0], change);
                done(if *change == LabelChange::Hidden(true) {
                    news + " (Ctrl-A shows it)"
                } else {
                    news
                })
            }
            Errand::Keep(session) => self.keep(session),
            Errand::Copy(text) => match clipboard::copy(&self.programs, text) {
                Some(program) => {
                    done(format!("Copied {} with {program}.", count(text.lines().count(), "line")))
                }
                None => Ok(Outcome::CopyByTerminal(text.clone())),
            },
            _ if self.options.is_sample => done(in_earnest(errand)),
            Errand::Reopen(session) => self.reopen(session, false),
            Errand::Fork(session) => self.reopen(session, true),
            Errand::Restore if towpath.plan_restore(None)?.sessions.is_empty() => {
                done("Nothing to restore.")
            }
            Errand::Restore => Ok(Outcome::Leave(Exit::Restore)),
            Errand::Browse(url) => towpath.open_in_browser(url).and(done(format!("Opened {url}"))),
            Errand::Investigate(name) => self.investigate(name),
            Errand::Message(session, text) => {
                handed_over(&towpath.send_message(&session.to_string(), text)?)
            }
            Errand::PassReply { from, to } => handed_over(&towpath.send(from, to)?),
            Errand::ResendNote(repository, branch) => {
                handed_over(&towpath.in_folder(repository).resend_notes(branch)?)
            }
            Errand::Refresh => match towpath.refresh_queue(&|| false)?.errors.first() {
                None => done("The pull requests are up to date."),
                Some(error) => not_done(format!("The refresh was not complete: {error}")),
            },
        }
    }

    fn keep(&self, session: &SessionKey) -> Result<Outcome, Error> {
        let kept = self.towpath.keep([session], false)?;
        match kept.sessions.iter().find_map(|row| row.problem.as_ref()) {
            Some(problem) => not_done(format!("It was not kept: {problem}")),
            None => done("Kept a copy, which outlives the harness's own."),
        }
    }

    fn reopen(&self, session: &SessionKey, fork: bool) -> Result<Outcome, Error> {
        let exit = if fork { Exit::Fork } else { Exit::Resume };
        let in_the_terminal = Outcome::Leave(exit(session.clone()));
        let mut options = ResumeOptions::default();
        options.fork = fork;
        let mut flow = self.towpath.begin_resume(session, options)?;
        // The command puts the questions, and names the arguments that were not recorded.
        let lacks_arguments =
            flow.plan().is_ok_and(|plan| !plan.not_replayed.not_recorded.is_empty());
        if (fork || flow.session()?.clients.is_empty())
            && (lacks_arguments || flow.next_question()?.is_some())
        {
            return Ok(in_the_terminal);
        }
        let choice =
            if self.is_in_tmux { TmuxChoice::Window(None) } else { TmuxChoice::Remembered };
        match flow.open(&choice)? {
            Reopened::InPane(_, pane) | Reopened::InNewPane(_, pane) => self.go_to(pane),
            Reopened::Here(_) => Ok(in_the_terminal),
        }
    }

    fn investigate(&self, name: &str) -> Result<Outcome, Error> {
        let mut options = InvestigateOptions::default();
        options.pull_request = Some(name.to_owned());
        let found = self.towpath.investigate(&options)?;
        let Some(pane) = found.pane else {
            return not_done(format!(
                "The session that made {name} is running outside tmux; `towpath notes` has the prompt."
            ));
        };
        Ok(match (self.go_to(pane)?, found.note) {
            (Outcome::Told(_), Some(note)) => Outcome::Told(progress::of_note(&note)),
            (outcome, _) => outcome,
        })
    }

    fn go_to(&self, pane: Pane) -> Result<Outcome, Error> {
        let place =
            format!("It is open in tmux session {}, pane {}", pane.session.as_str(), pane.id);
        match self.towpath.go_to(&pane) {
            Ok(None) => done(place + "."),
            Ok(Some(_)) => Ok(Outcome::Leave(Exit::Attach(pane))),
            Err(error) => not_done(format!("{place}. It was not switched to, since {error}")),
        }
    }
}

fn in_earnest(errand: &Errand) -> String {
    let action = match errand {
        Errand::Reopen(_) => "reopens the session in its own folder, or switches to it",
        Errand::Fork(_) => "goes on in a new session, and leaves this one as it is",
        Errand::Restore => "offers the sessions that were open before a crash",
        Errand::Investigate(_) => "opens the right agent, with a prompt for what it needs",
        Errand::Browse(_) => "opens the pull request in your browser",
        Errand::Message(..) | Errand::PassReply { .. } | Errand::ResendNote(..) => {
            "types into the agent's pane, if that is safe"
        }
        _ => "has the daemon ask GitHub",
    };
    format!("Outside the demo, this {action}.")
}

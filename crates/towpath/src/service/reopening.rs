//! Getting back into one session.

use std::process::Command;
use std::thread;

use towpath_platform::tmux::{Multiplexer, Pane, SessionName};
use towpath_session_index::{ResumeOptions, Snapshot};
use towpath_session_model::{Kept, Session, StartRequest};
use towpath_session_restore::{ArgumentSources, KeptStore, OpenSessions, Opened, TurnHook};

use super::Towpath;
use super::launching::{START_TIME, default_tmux_session, is_alive};
use crate::Error;
use crate::documents::{NotReplayed, Resume, SCHEMA_VERSION};

/// Whether a session is reopened in tmux.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TmuxChoice {
    /// In the tmux session that it was last in, if there is one and the caller is not in it already.
    #[default]
    Remembered,
    /// In a new window: of this tmux session, else the remembered one, else the caller's, else `towpath`.
    Window(Option<SessionName>),
    /// Where the caller is.
    Never,
}

/// What [`Towpath::reopen`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reopened {
    /// All is ready, and the caller is to run the command.
    Here(Box<Resume>),
    /// The command was started in this pane.
    InNewPane(Box<Resume>, Pane),
    /// The session was open in this pane already.
    InPane(Box<Session>, Pane),
}

impl Towpath {
    /// The same, for a user who agrees that sessions get their arguments that widen permissions again.
    #[must_use]
    pub fn replaying_permissions(&self) -> Self {
        Self { replays_permissions: true, ..self.clone() }
    }

    /// What [`resume`](Self::resume) would answer. This puts back and remembers nothing.
    pub fn plan_resume(&self, id: &str, options: &ResumeOptions) -> Result<Resume, Error> {
        self.look(|snapshot, view| self.plan(snapshot, view, id, options))
    }

    /// The command that reopens a session. Running it is up to the caller.
    ///
    /// If only a kept copy of the transcript is left, this puts it back, so that the command works.
    pub fn resume(&self, id: &str, options: &ResumeOptions) -> Result<Resume, Error> {
        self.look(|snapshot, view| {
            let mut resume = self.plan(snapshot, view, id, options)?;
            self.prepare(snapshot, view, &mut resume, options)?;
            Ok(resume)
        })
    }

    /// Finds the pane that a session is open in, or opens a tmux window for it, or leaves the
    /// command to the caller. Nothing is switched to: that is [`go_to`](Self::go_to).
    pub fn reopen(
        &self,
        id: &str,
        options: &ResumeOptions,
        choice: &TmuxChoice,
    ) -> Result<Reopened, Error> {
        self.reopen_named(id, options, choice, None)
    }

    pub(super) fn reopen_named(
        &self,
        id: &str,
        options: &ResumeOptions,
        choice: &TmuxChoice,
        window_name: Option<&str>,
    ) -> Result<Reopened, Error> {
        self.look(|snapshot, view| {
            let session = &snapshot.session(id)?;
            let is_as_it_is = !options.fork
                && options.cwd.is_none()
                && options.arguments.is_empty()
                && !options.skips_replay;
            if is_as_it_is
                && *choice != TmuxChoice::Never
                && let Some(pane) = view.pane_of(session)
            {
                return Ok(Reopened::InPane(Box::new(session.clone()), pane.clone()));
            }
            let mut resume = self.plan(snapshot, view, id, options)?;
            let here = self.tmux_pane.as_deref().and_then(|pane| view.pane(pane));
            let current = here.map(|pane| pane.session.clone());
            let remembered = resume.tmux_session.clone();
            let target = match choice {
                TmuxChoice::Remembered => {
                    remembered.filter(|name| self.tmux.is_some() && current.as_ref() != Some(name))
                }
                TmuxChoice::Window(name) => Some(
                    name.clone().or(remembered).or(current).unwrap_or_else(default_tmux_session),
                ),
                TmuxChoice::Never => None,
            };
            self.program(&resume.command)?;
            let Some(target) = target else {
                self.prepare(snapshot, view, &mut resume, options)?;
                if !options.fork {
                    record_launch(snapshot, view, &resume);
                }
                // Whether the client starts is not known from here, so the session still counts as lost.
                if let Some(here) = here.filter(|_| !options.fork) {
                    view.remember(session, &here.session);
                }
                resume.warnings = self.warnings(view, Vec::new());
                return Ok(Reopened::Here(Box::new(resume)));
            };

            let tmux = self.tmux()?;
            self.prepare(snapshot, view, &mut resume, options)?;
            let window =
                self.window(&resume.command, window_name.unwrap_or(name_of(session)), target)?;
            // A fork is another session, whose id is not known yet.
            let pane = match options.fork {
                true => tmux.open(&window)?,
                false => match view.open(tmux, session, window)? {
                    Opened { pane, is_new: true, .. } => pane,
                    Opened { pane, .. } => {
                        return Ok(Reopened::InPane(Box::new(resume.session), pane));
                    }
                },
            };
            thread::sleep(START_TIME);
            if !is_alive(&pane, &tmux.panes()?) {
                return Err(Error::ClosedAtOnce { short_id: resume.session.short_id });
            }
            if !options.fork {
                view.launched(session, &pane);
                record_launch(snapshot, view, &resume);
            }
            resume.warnings = self.warnings(view, Vec::new());
            Ok(Reopened::InNewPane(Box::new(resume), pane))
        })
    }

    /// Shows a pane. Inside tmux this switches to it. Outside, it returns the command that attaches
    /// to it, for a caller that has a terminal to give.
    pub fn go_to(&self, pane: &Pane) -> Result<Option<Command>, Error> {
        match self.tmux_pane {
            Some(_) => Ok(self.tmux()?.switch_to(pane).map(|()| None)?),
            None => Ok(Some(self.tmux()?.attach_to(pane)?)),
        }
    }

    /// Shows a pane in whichever terminal tmux was last used in, for a caller that has none.
    pub fn show_in_any_terminal(&self, pane: &Pane) -> Result<(), Error> {
        Ok(self.tmux()?.switch_to(pane)?)
    }

    pub(super) fn plan(
        &self,
        snapshot: &Snapshot<'_>,
        view: &OpenSessions<'_>,
        id: &str,
        options: &ResumeOptions,
    ) -> Result<Resume, Error> {
        let (session, mut request) = snapshot.resume(id, options)?;
        let provider = snapshot.provider_of(&session);
        let launch = view.launch_of(&session, snapshot).filter(|_| !options.skips_replay);
        let sources = ArgumentSources {
            defaults: self.config.arguments_for(&session.harness),
            recorded: launch.as_ref(),
            given: &options.arguments,
            has_consent: self.replays_permissions,
            is_untrusted: false,
        };
        let replayed = sources.combine(provider, &request.cwd);
        request.arguments = replayed.arguments;
        request.on_turn_end = replayed.turn_hook.map(TurnHook::command);

        let is_unknown = launch.is_none() && !options.skips_replay;
        let mut command = provider.resume(&session, &request);
        if let Some(launch) = launch.filter(|_| request.on_turn_end.is_some()) {
            let mut like_start = StartRequest::new(&request.cwd);
            like_start.arguments = request.arguments;
            like_start.on_turn_end = request.on_turn_end;
            provider
                .start(&like_start)
                .ok_or(Error::HooksOverridden { harness: provider.harness() })?;
            command.env.extend(self.hook_variables(&launch.folder, None));
        }
        Ok(Resume {
            schema_version: SCHEMA_VERSION,
            command,
            tmux_session: view.tmux_session_of(&session),
            session,
            not_replayed: NotReplayed {
                widening: replayed.left_out,
                not_recorded: replayed.missing,
                unknown: is_unknown,
            },
            put_back: Vec::new(),
            warnings: self.warnings(view, Vec::new()),
        })
    }

    /// Puts back what only a kept copy has, and remembers a folder that has moved.
    pub(super) fn prepare(
        &self,
        snapshot: &Snapshot<'_>,
        view: &OpenSessions<'_>,
        resume: &mut Resume,
        options: &ResumeOptions,
    ) -> Result<(), Error> {
        let (parents, _) = KeptStore::needed_by(&resume.session, snapshot);
        for session in parents.iter().rev().chain([&resume.session]) {
            let transcripts = snapshot.transcripts(&session.full_id())?;
            if transcripts.iter().any(|transcript| transcript.kept == Some(Kept::OnlyCopy)) {
                let written =
                    self.shelf.put_back(snapshot.provider_of(session), session, &transcripts);
                let failed = |source| Error::PutBack { short_id: session.short_id.clone(), source };
                resume.put_back.extend(written.map_err(failed)?);
            }
        }
        if let Some(folder) = &options.cwd {
            view.or_warn(snapshot.remember_folder(&resume.session, folder));
        }
        resume.warnings = self.warnings(view, Vec::new());
        Ok(())
    }
}

pub(super) fn record_launch(snapshot: &Snapshot<'_>, view: &OpenSessions<'_>, resume: &Resume) {
    let Resume { session, command, not_replayed, .. } = resume;
    view.record_launch(session, snapshot.provider_of(session), command, &not_replayed.not_recorded);
}

pub(super) fn name_of(session: &Session) -> &str {
    session.title.as_ref().unwrap_or(&session.short_id)
}

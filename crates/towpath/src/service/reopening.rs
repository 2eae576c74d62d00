//! Getting back into one session.

use std::process::Command;
use std::thread;
use std::time::Duration;

use towpath_catalog::{ResumeOptions, Snapshot};
use towpath_desk::{Opened, View};
use towpath_host::RunError;
use towpath_host::tmux::{Multiplexer, Pane, SessionName, Tmux, TmuxError, Window};
use towpath_provider_claude as claude;
use towpath_provider_codex as codex;
use towpath_session_model::{Kept, ResumeSpec, Session, is_unsafe_character};

use super::Towpath;
use crate::Error;
use crate::documents::{Resume, SCHEMA_VERSION};

const DEFAULT_TMUX_SESSION: &str = "towpath";
const WINDOW_NAME_CHARS: usize = 24;
/// Long enough to see a program that cannot start at all, and too short to notice.
pub(super) const START_TIME: Duration = Duration::from_millis(300);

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
    /// The command that reopens a session. Running it is up to the caller.
    ///
    /// If only a kept copy of the transcript is left, this puts it back, so that the command works.
    pub fn resume(&self, id: &str, options: &ResumeOptions) -> Result<Resume, Error> {
        self.look(|snapshot, view| {
            let mut resume = self.plan(snapshot, view, id, options)?;
            self.put_back(snapshot, &mut resume)?;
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
            let is_as_it_is =
                !options.fork && options.cwd.is_none() && options.arguments.is_empty();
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
            let program = self.program(&resume.command)?;
            let Some(target) = target else {
                self.put_back(snapshot, &mut resume)?;
                // Whether the client starts is not known from here, so the session still counts as lost.
                if let Some(here) = here.filter(|_| !options.fork) {
                    view.remember(session, &here.session);
                }
                resume.warnings = self.warnings(view, Vec::new());
                return Ok(Reopened::Here(Box::new(resume)));
            };

            let tmux = self.tmux()?;
            self.put_back(snapshot, &mut resume)?;
            let window =
                window(&resume.command, program, window_name.unwrap_or(name_of(session)), target);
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
    #[doc(hidden)]
    pub fn show_in_any_terminal(&self, pane: &Pane) -> Result<(), Error> {
        Ok(self.tmux()?.switch_to(pane)?)
    }

    pub(super) fn tmux(&self) -> Result<&Tmux, TmuxError> {
        self.tmux.as_ref().ok_or_else(|| RunError::NotFound { program: "tmux".to_owned() }.into())
    }

    pub(super) fn plan(
        &self,
        snapshot: &Snapshot<'_>,
        view: &View<'_>,
        id: &str,
        options: &ResumeOptions,
    ) -> Result<Resume, Error> {
        let (session, command) = snapshot.resume(id, options)?;
        Ok(Resume {
            schema_version: SCHEMA_VERSION,
            command,
            tmux_session: view.tmux_session_of(&session),
            session,
            put_back: Vec::new(),
            warnings: self.warnings(view, Vec::new()),
        })
    }

    /// The path of the harness, since a tmux server may have another `PATH`.
    pub(super) fn program(&self, command: &ResumeSpec) -> Result<String, Error> {
        let program = command.argv.first().cloned().unwrap_or_default();
        let path = self.programs.find(&program).ok_or(Error::NoHarness { program })?;
        Ok(path.to_string_lossy().into_owned())
    }

    pub(super) fn put_back(
        &self,
        snapshot: &Snapshot<'_>,
        resume: &mut Resume,
    ) -> Result<(), Error> {
        let session = &resume.session;
        let transcripts = snapshot.transcripts(&session.full_id())?;
        if transcripts.iter().any(|transcript| transcript.kept == Some(Kept::OnlyCopy)) {
            let written = self.shelf.put_back(self.provider(session), session, &transcripts);
            resume.put_back = written
                .map_err(|source| Error::PutBack { short_id: session.short_id.clone(), source })?;
        }
        Ok(())
    }
}

pub(super) fn default_tmux_session() -> SessionName {
    DEFAULT_TMUX_SESSION.parse().expect("the name is valid")
}

pub(super) fn name_of(session: &Session) -> &str {
    session.title.as_ref().unwrap_or(&session.short_id)
}

pub(super) fn window(
    command: &ResumeSpec,
    program: String,
    name: &str,
    target: SessionName,
) -> Window {
    let argv = [program].into_iter().chain(command.argv.iter().skip(1).cloned()).collect();
    let mut window = Window::new(target, argv, command.cwd.clone());
    window.name = name
        .chars()
        .filter(|&character| !is_unsafe_character(character))
        .take(WINDOW_NAME_CHARS)
        .collect();
    window.env.clone_from(&command.env);
    // The server may have been started for another store than the one that this session is in.
    window.unset = [claude::ROOT_VARIABLE, codex::ROOT_VARIABLE].map(str::to_owned).into();
    window
}

pub(super) fn is_alive(pane: &Pane, panes: &[Pane]) -> bool {
    panes.iter().any(|live| live.pid == pane.pid)
}

//! Getting back into one session.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::tmux::{Pane, SessionName};
use towpath_session_index::{ResumeOptions, Snapshot};
use towpath_session_model::{Kept, ResumeSpec, Session, SessionQuery, StartRequest, Warning};

use crate::launcher::default_tmux_session;
use crate::{
    ArgumentSources, DefaultArguments, KeptStore, LaunchError, Launcher, OpenSessions, TurnHook,
};

/// Whether a session is reopened in tmux.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum TmuxChoice {
    /// In the tmux session that it was last in, if there is one and the caller is not in it already.
    #[default]
    Remembered,
    /// In a new window: of this tmux session, else the remembered one, else the caller's, else `towpath`.
    Window(Option<SessionName>),
    /// Where the caller is.
    Never,
}

/// How a session is reopened.
#[derive(Clone, Debug)]
pub struct ResumePlan {
    /// What to run.
    pub command: ResumeSpec,
    /// The session that it reopens.
    pub session: Session,
    /// The tmux session that it was last in.
    pub tmux_session: Option<SessionName>,
    /// What it was launched with before, and does not get again.
    pub not_replayed: NotReplayed,
    /// The files that were just put back from a kept copy.
    pub put_back: Vec<PathBuf>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The arguments of a session's last launch that a command to reopen it lacks.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct NotReplayed {
    /// Those that widen permissions, and need the user's consent.
    pub widening: Vec<String>,
    /// The names of the options whose values were never recorded.
    pub not_recorded: Vec<String>,
    /// Whether its arguments are not known at all.
    pub unknown: bool,
}

/// What [`Reopener::reopen`] did.
#[derive(Clone, Debug)]
pub enum Reopened {
    /// All is ready, and the caller is to run the command.
    Here(Box<ResumePlan>),
    /// The command was started in this pane.
    InNewPane(Box<ResumePlan>, Pane),
    /// The session was open in this pane already.
    InPane(Box<Session>, Pane),
}

/// All that it takes to reopen the sessions of one snapshot.
#[derive(Clone, Copy)]
pub struct Reopener<'a> {
    /// The sessions.
    pub snapshot: &'a Snapshot<'a>,
    /// Which are open, and how each was launched.
    pub open: &'a OpenSessions<'a>,
    /// Their kept copies.
    pub kept: &'a KeptStore,
    /// What starts a harness.
    pub launcher: &'a Launcher,
    /// The user's arguments for each harness.
    pub defaults: &'a DefaultArguments,
    /// Whether the user agrees to recorded arguments that widen permissions.
    pub has_consent: bool,
}

impl Reopener<'_> {
    /// What [`resume`](Self::resume) would answer. This puts back and remembers nothing.
    pub fn plan(
        &self,
        query: impl Into<SessionQuery>,
        options: &ResumeOptions,
    ) -> Result<ResumePlan, LaunchError> {
        let (session, mut request) = self.snapshot.resume(query, options)?;
        let provider = self.snapshot.provider_of(&session);
        let launch =
            if options.skips_replay { None } else { self.open.launch_of(&session, self.snapshot) };
        let sources = ArgumentSources {
            defaults: self.defaults.of(&session.harness),
            recorded: launch.as_ref(),
            given: &options.arguments,
            has_consent: self.has_consent,
            is_untrusted: false,
        };
        let replayed = sources.combine(provider, &request.cwd);
        request.arguments = replayed.arguments;
        request.on_turn_end = replayed.turn_hook.map(TurnHook::command);
        let mut command = provider.resume(&self.as_put_back(&session), &request);
        self.launcher.pin_store(&session.harness, &mut command);

        if let Some(launch) = &launch
            && request.on_turn_end.is_some()
        {
            let mut like_start = StartRequest::new(&request.cwd);
            like_start.arguments = request.arguments;
            like_start.on_turn_end = request.on_turn_end;
            if provider.start(&like_start).is_none() {
                return Err(LaunchError::HooksOverridden { harness: provider.harness() });
            }
            command.env.extend(self.launcher.hook_variables(&launch.folder));
        }
        Ok(ResumePlan {
            command,
            tmux_session: self.open.tmux_session_of(&session),
            session,
            not_replayed: NotReplayed {
                widening: replayed.left_out,
                not_recorded: replayed.missing,
                unknown: launch.is_none() && !options.skips_replay,
            },
            put_back: Vec::new(),
            warnings: self.open.warnings(),
        })
    }

    /// The command that reopens a session, with any kept copy that it needs put back.
    pub fn resume(
        &self,
        query: impl Into<SessionQuery>,
        options: &ResumeOptions,
    ) -> Result<ResumePlan, LaunchError> {
        let mut plan = self.plan(query, options)?;
        self.prepare(&mut plan, options)?;
        Ok(plan)
    }

    /// Finds the pane that a session is open in, or opens a tmux window for it, or leaves the command
    /// to the caller. A window is named after the session, unless it is given a name.
    pub fn reopen(
        &self,
        query: impl Into<SessionQuery>,
        options: &ResumeOptions,
        choice: &TmuxChoice,
        window_name: Option<&str>,
    ) -> Result<Reopened, LaunchError> {
        let session = self.snapshot.session(query)?;
        let is_as_it_is = !options.fork
            && options.cwd.is_none()
            && options.arguments.is_empty()
            && !options.skips_replay;
        if is_as_it_is
            && *choice != TmuxChoice::Never
            && let Some(pane) = self.open.pane_of(&session)
        {
            return Ok(Reopened::InPane(Box::new(session), pane.clone()));
        }

        let mut plan = self.plan(session.key(), options)?;
        self.launcher.find_client(&plan.command)?;
        let here = self
            .launcher
            .caller_pane()
            .and_then(|pane| self.open.pane(pane))
            .map(|pane| &pane.session);
        let Some(target) =
            choice.target(plan.tmux_session.as_ref(), here, self.launcher.tmux().is_ok())
        else {
            self.prepare(&mut plan, options)?;
            if !options.fork {
                self.record_launch(&plan);
                // Whether the client starts is not known from here, so the session still counts as lost.
                if let Some(here) = here {
                    self.open.remember(&session, here);
                }
            }
            plan.warnings = self.open.warnings();
            return Ok(Reopened::Here(Box::new(plan)));
        };

        let tmux = self.launcher.tmux()?;
        self.prepare(&mut plan, options)?;
        let window = self.launcher.window(
            &plan.command,
            window_name.unwrap_or(name_of(&session)),
            target,
        )?;
        let pane = if options.fork {
            // A fork is another session, whose id is not known yet.
            tmux.open(&window)?
        } else {
            let opened = self.open.open(tmux, &session, window)?;
            if !opened.is_new {
                return Ok(Reopened::InPane(Box::new(plan.session), opened.pane));
            }
            opened.pane
        };
        if !self.launcher.has_started(&pane)? {
            return Err(LaunchError::ClosedAtOnce { short_id: session.short_id });
        }
        if !options.fork {
            self.open.launched(&session, &pane);
            self.record_launch(&plan);
        }
        plan.warnings = self.open.warnings();
        Ok(Reopened::InNewPane(Box::new(plan), pane))
    }

    /// A client may be given a transcript's path, which must be its own and not the copy's.
    fn as_put_back(&self, session: &Session) -> Session {
        let mut session = session.clone();
        if session.kept == Some(Kept::OnlyCopy) {
            let places = session.transcripts.iter().map(|path| self.kept.place_of(&session, path));
            session.transcripts = places.collect();
        }
        session
    }

    /// Puts back what only a kept copy has, and remembers a folder that has moved.
    pub(crate) fn prepare(
        &self,
        plan: &mut ResumePlan,
        options: &ResumeOptions,
    ) -> Result<(), LaunchError> {
        let (parents, _) = KeptStore::needed_by(&plan.session, self.snapshot);
        for session in parents.iter().rev().chain([&plan.session]) {
            let transcripts = self.snapshot.transcripts(session.key())?;
            if transcripts.iter().any(|transcript| transcript.kept == Some(Kept::OnlyCopy)) {
                let provider = self.snapshot.provider_of(session);
                let import = |import| self.launcher.import(&session.harness, import);
                let cwd = &plan.command.cwd;
                let written = self.kept.put_back(provider, session, &transcripts, cwd, &import);
                let failed =
                    |source| LaunchError::PutBack { short_id: session.short_id.clone(), source };
                plan.put_back.extend(written.map_err(failed)?);
            }
        }
        if let Some(folder) = &options.cwd {
            self.open.or_warn(self.snapshot.remember_folder(&plan.session, folder));
        }
        plan.warnings = self.open.warnings();
        Ok(())
    }

    fn record_launch(&self, ResumePlan { session, command, not_replayed, .. }: &ResumePlan) {
        self.open.record_launch(
            session,
            self.snapshot.provider_of(session),
            command,
            &not_replayed.not_recorded,
        );
    }
}

impl TmuxChoice {
    /// The tmux session to open a window in, or none for the caller's own terminal.
    fn target(
        &self,
        remembered: Option<&SessionName>,
        here: Option<&SessionName>,
        has_tmux: bool,
    ) -> Option<SessionName> {
        match self {
            Self::Remembered if has_tmux && remembered != here => remembered.cloned(),
            Self::Remembered | Self::Never => None,
            Self::Window(name) => Some(
                name.as_ref().or(remembered).or(here).cloned().unwrap_or_else(default_tmux_session),
            ),
        }
    }
}

pub(crate) fn name_of(session: &Session) -> &str {
    session.title.as_ref().unwrap_or(&session.short_id)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(choice: &TmuxChoice, remembered: &str, here: &str) -> String {
        let [remembered, here] = [remembered, here].map(|name| name.parse::<SessionName>().ok());
        let target = choice.target(remembered.as_ref(), here.as_ref(), true);
        target.map_or("this terminal".to_owned(), |name| name.to_string())
    }

    #[test]
    fn a_session_goes_back_to_its_tmux_session_unless_the_caller_is_there() {
        assert_eq!(target(&TmuxChoice::Remembered, "api", "web"), "api");
        assert_eq!(target(&TmuxChoice::Remembered, "api", "api"), "this terminal");
        assert_eq!(target(&TmuxChoice::Remembered, "", "web"), "this terminal");
        assert_eq!(target(&TmuxChoice::Never, "api", "web"), "this terminal");
        assert_eq!(TmuxChoice::Remembered.target("api".parse().ok().as_ref(), None, false), None);
    }

    #[test]
    fn a_window_that_is_asked_for_always_has_a_tmux_session() {
        assert_eq!(target(&TmuxChoice::Window("docs".parse().ok()), "api", "web"), "docs");
        assert_eq!(target(&TmuxChoice::Window(None), "api", "web"), "api");
        assert_eq!(target(&TmuxChoice::Window(None), "", "web"), "web");
        assert_eq!(target(&TmuxChoice::Window(None), "", ""), "towpath");
    }
}

//! Getting back into one session, or into all that were open.

use std::process::Command;

use towpath_platform::tmux::Pane;
use towpath_session_index::ResumeOptions;
use towpath_session_model::SessionQuery;
use towpath_session_restore::{Reopened, Reopener, Restored, TmuxChoice};

use super::Towpath;
use crate::Error;
use crate::documents::{Restore, Resume, SCHEMA_VERSION};

impl Towpath {
    /// The same, for a user who agrees that sessions get their arguments that widen permissions again.
    #[must_use]
    pub fn replaying_permissions(&self) -> Self {
        Self { replays_permissions: true, ..self.clone() }
    }

    /// The command that reopens a session. Running it is up to the caller.
    ///
    /// If only a kept copy of the transcript is left, this puts it back, so that the command works.
    pub fn resume(
        &self,
        session: impl Into<SessionQuery>,
        options: &ResumeOptions,
    ) -> Result<Resume, Error> {
        let query = self.resolve(session);
        Ok(self.with_reopener(|reopener| reopener.resume(query, options))?.into())
    }

    /// Finds the pane that a session is open in, or opens a tmux window for it, or leaves the
    /// command to the caller. Nothing is switched to: that is [`go_to`](Self::go_to).
    pub fn reopen(
        &self,
        session: impl Into<SessionQuery>,
        options: &ResumeOptions,
        choice: &TmuxChoice,
    ) -> Result<Reopened, Error> {
        let query = self.resolve(session);
        self.with_reopener(|reopener| {
            let reopened = reopener.reopen(query.clone(), options, choice, None)?;
            reopener
                .snapshot
                .session(query)
                .iter()
                .for_each(|session| reopener.open.mark_read(session));
            Ok(reopened)
        })
    }

    /// Shows a pane. Inside tmux this switches to it. Outside, it returns the command that attaches
    /// to it, for a caller that has a terminal to give.
    pub fn go_to(&self, pane: &Pane) -> Result<Option<Command>, Error> {
        let attach = self.launcher.go_to(pane)?;
        self.look(|_, open| open.mark_pane_read(pane));
        Ok(attach)
    }

    /// Shows a pane in whichever terminal tmux was last used in, for a caller that has none.
    pub fn show_in_any_terminal(&self, pane: &Pane) -> Result<(), Error> {
        self.launcher.switch_to(pane)?;
        self.look(|_, open| open.mark_pane_read(pane));
        Ok(())
    }

    /// The sessions that were open before a reboot or a crash, or `only` these of them, and what would
    /// reopen each.
    pub fn plan_restore(&self, only: Option<&[SessionQuery]>) -> Result<Restore, Error> {
        self.with_lost(only, |_, _| Ok(()))
    }

    /// Opens a tmux window for each session in [`plan_restore`](Self::plan_restore). One that
    /// fails does not stop the rest, and one that is open by now is not opened again.
    pub fn restore(&self, only: Option<&[SessionQuery]>) -> Result<Restore, Error> {
        self.launcher.tmux()?;
        self.with_lost(only, |reopener, rows| {
            reopener.restore(rows);
            Ok(())
        })
    }

    /// Stops offering the sessions in [`plan_restore`](Self::plan_restore).
    pub fn dismiss_restore(&self, only: Option<&[SessionQuery]>) -> Result<Restore, Error> {
        self.with_lost(only, |reopener, rows| Ok(reopener.dismiss(rows)?))
    }

    pub(super) fn with_reopener<T>(&self, work: impl FnOnce(Reopener<'_>) -> T) -> T {
        self.look(|snapshot, open| {
            work(Reopener {
                snapshot,
                open,
                kept: &self.kept,
                launcher: &self.launcher,
                defaults: &self.config.harness.arguments,
                has_consent: self.replays_permissions,
            })
        })
    }

    fn with_lost(
        &self,
        only: Option<&[SessionQuery]>,
        act: impl FnOnce(Reopener<'_>, &mut [Restored]) -> Result<(), Error>,
    ) -> Result<Restore, Error> {
        let only = only.map(|sessions| self.resolve_all(sessions));
        self.with_reopener(|reopener| {
            let mut sessions = reopener.plan_restore(only.as_deref())?;
            act(reopener, &mut sessions)?;
            Ok(Restore {
                schema_version: SCHEMA_VERSION,
                sessions,
                has_tmux: self.launcher.tmux().is_ok(),
                warnings: reopener.open.warnings(),
            })
        })
    }
}

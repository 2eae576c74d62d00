//! Getting back into all that was open.

use std::thread;
use std::time::Duration;

use towpath_platform::tmux::Multiplexer;
use towpath_session_index::{ResumeOptions, Snapshot};
use towpath_session_restore::{Lost, OpenSessions, Opened};

use super::Towpath;
use super::launching::{default_tmux_session, is_alive};
use super::reopening::name_of;
use crate::Error;
use crate::documents::{NotReplayed, Restore, RestoreOutcome, Restored, SCHEMA_VERSION};

/// Long enough for a client to find that it cannot resume.
const START_TIME: Duration = Duration::from_millis(1500);

impl Towpath {
    /// The sessions that were open before a reboot or a crash, and what would reopen each. With
    /// `only`, those among the sessions with these ids.
    pub fn plan_restore(&self, only: Option<&[String]>) -> Result<Restore, Error> {
        self.with_lost(only, |_, _, _| Ok(()))
    }

    /// Opens a tmux window for each session in [`plan_restore`](Self::plan_restore). One that
    /// fails does not stop the rest, and one that is open by now is not opened again.
    pub fn restore(&self, only: Option<&[String]>) -> Result<Restore, Error> {
        let tmux = self.tmux()?;
        self.with_lost(only, |snapshot, view, rows| {
            // Oldest first, so that windows are numbered in the order that the sessions began.
            let mut rows: Vec<&mut Restored> =
                rows.iter_mut().filter(|row| row.outcome == RestoreOutcome::Planned).collect();
            rows.sort_by_key(|row| row.session.created_at);
            for row in &mut rows {
                match self.open_window(snapshot, view, row) {
                    Ok(Opened { pane, is_new, .. }) => {
                        row.outcome = if is_new {
                            RestoreOutcome::Opened
                        } else {
                            RestoreOutcome::AlreadyOpen
                        };
                        row.pane = Some(pane);
                    }
                    Err(error) => row.fail(&error),
                }
            }
            rows.retain(|row| row.outcome == RestoreOutcome::Opened);
            if rows.is_empty() {
                return Ok(());
            }
            thread::sleep(START_TIME);
            let panes = tmux.panes();
            for row in rows {
                row.pane.take_if(|pane| panes.as_ref().is_ok_and(|panes| !is_alive(pane, panes)));
                match &row.pane {
                    Some(pane) => view.launched(&row.session, pane),
                    None => {
                        row.fail(&Error::ClosedAtOnce { short_id: row.session.short_id.clone() })
                    }
                }
            }
            Ok(())
        })
    }

    /// Stops offering the sessions in [`plan_restore`](Self::plan_restore).
    pub fn dismiss_restore(&self, only: Option<&[String]>) -> Result<Restore, Error> {
        self.with_lost(only, |_, view, rows| {
            for row in rows {
                view.dismiss(&row.session)?;
                (row.outcome, row.problem) = (RestoreOutcome::Dismissed, None);
            }
            Ok(())
        })
    }

    fn with_lost(
        &self,
        only: Option<&[String]>,
        act: impl FnOnce(&Snapshot<'_>, &OpenSessions<'_>, &mut [Restored]) -> Result<(), Error>,
    ) -> Result<Restore, Error> {
        self.look(|snapshot, view| {
            let mut lost = view.lost(snapshot);
            if let Some(ids) = only {
                let named =
                    ids.iter().map(|id| snapshot.session(id)).collect::<Result<Vec<_>, _>>()?;
                lost.retain(|lost| named.contains(&lost.session));
            }
            let mut sessions: Vec<Restored> =
                lost.into_iter().map(|lost| self.restore_row(snapshot, view, lost)).collect();
            act(snapshot, view, &mut sessions)?;
            Ok(Restore {
                schema_version: SCHEMA_VERSION,
                sessions,
                has_tmux: self.tmux.is_some(),
                warnings: self.warnings(view, Vec::new()),
            })
        })
    }

    fn open_window(
        &self,
        snapshot: &Snapshot<'_>,
        view: &OpenSessions<'_>,
        row: &Restored,
    ) -> Result<Opened, Error> {
        let options = ResumeOptions::default();
        let mut resume = self.plan(snapshot, view, &row.session.full_id(), &options)?;
        let window =
            self.window(&resume.command, name_of(&resume.session), row.tmux_session.clone())?;
        self.prepare(snapshot, view, &mut resume, &options)?;
        Ok(view.open(self.tmux()?, &row.session, window)?)
    }

    fn restore_row(
        &self,
        snapshot: &Snapshot<'_>,
        view: &OpenSessions<'_>,
        lost: Lost,
    ) -> Restored {
        let plan = self.plan(snapshot, view, &lost.session.full_id(), &ResumeOptions::default());
        let mut row = Restored {
            session: lost.session,
            reason: lost.reason,
            certain: lost.reason.is_certain(),
            open_at: lost.open_at,
            tmux_session: lost.tmux_session.unwrap_or_else(default_tmux_session),
            command: None,
            not_replayed: NotReplayed::default(),
            outcome: RestoreOutcome::Planned,
            pane: None,
            problem: None,
        };
        match plan {
            Ok(resume) => {
                row.session = resume.session;
                row.command = Some(resume.command);
                row.not_replayed = resume.not_replayed;
            }
            Err(error) => row.fail(&error),
        }
        row
    }
}

impl Restored {
    fn fail(&mut self, error: &dyn std::error::Error) {
        (self.outcome, self.problem) = (RestoreOutcome::Failed, Some(error.to_string()));
    }
}

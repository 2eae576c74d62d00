//! Getting back into all that was open.

use std::thread;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::store::StoreError;
use towpath_platform::tmux::{Pane, SessionName};
use towpath_session_index::{LookupError, ResumeOptions};
use towpath_session_model::{ResumeSpec, Session, SessionQuery, Timestamp};

use crate::launcher::{default_tmux_session, is_alive};
use crate::reopen::name_of;
use crate::{LaunchError, Lost, NotReplayed, Opened, Reopener, RestoreReason};

/// Long enough for a client to find that it cannot resume.
const START_TIME: Duration = Duration::from_millis(1500);

/// A session that was open before a reboot or a crash.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Restored {
    /// The session, as it was before it was reopened.
    #[serde(flatten)]
    pub session: Session,
    /// The best evidence that it was open.
    pub reason: RestoreReason,
    /// False if the user may as well have closed it.
    pub certain: bool,
    /// The last time at which it is known to have been open.
    pub open_at: Option<Timestamp>,
    /// The tmux session that it goes into.
    pub tmux_session: SessionName,
    /// What reopens it, unless it cannot be.
    pub command: Option<ResumeSpec>,
    /// What it was launched with before, and does not get again.
    pub not_replayed: NotReplayed,
    /// What became of it.
    pub outcome: RestoreOutcome,
    /// Where it is now, if it is open.
    pub pane: Option<Pane>,
    /// Why it failed.
    pub problem: Option<String>,
}

/// What became of a session that was to be restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RestoreOutcome {
    /// Nothing yet.
    Planned,
    /// It has a new window.
    Opened,
    /// Another run had just opened it.
    AlreadyOpen,
    /// It is no longer offered.
    Dismissed,
    /// It cannot be reopened.
    Failed,
}

impl Restored {
    fn fail(&mut self, error: &LaunchError) {
        self.outcome = RestoreOutcome::Failed;
        self.problem = Some(error.to_string());
    }
}

impl Reopener<'_> {
    /// The sessions that were open before a reboot or a crash, or `only` these of them, and what would reopen each.
    pub fn plan_restore(
        &self,
        only: Option<&[SessionQuery]>,
    ) -> Result<Vec<Restored>, LookupError> {
        let mut lost = self.open.lost(self.snapshot);
        if let Some(queries) = only {
            let named = queries
                .iter()
                .map(|query| self.snapshot.session(query))
                .collect::<Result<Vec<_>, _>>()?;
            lost.retain(|lost| named.contains(&lost.session));
        }
        Ok(lost.into_iter().map(|lost| self.plan_row(lost)).collect())
    }

    /// Opens a window for each. One that fails does not stop the rest.
    pub fn restore(&self, rows: &mut [Restored]) {
        let mut rows: Vec<&mut Restored> =
            rows.iter_mut().filter(|row| row.outcome == RestoreOutcome::Planned).collect();
        // Oldest first, so that windows are numbered in the order that the sessions began.
        rows.sort_by_key(|row| row.session.created_at);
        for row in &mut rows {
            match self.open_window(row) {
                Ok(Opened { pane, is_new }) => {
                    row.outcome =
                        if is_new { RestoreOutcome::Opened } else { RestoreOutcome::AlreadyOpen };
                    row.pane = Some(pane);
                }
                Err(error) => row.fail(&error),
            }
        }

        rows.retain(|row| row.outcome == RestoreOutcome::Opened);
        if rows.is_empty() {
            return;
        }
        thread::sleep(START_TIME);
        let panes = self.launcher.tmux().and_then(|tmux| tmux.panes());
        for row in rows {
            row.pane.take_if(|pane| panes.as_ref().is_ok_and(|panes| !is_alive(pane, panes)));
            match &row.pane {
                Some(pane) => self.open.launched(&row.session, pane),
                None => {
                    row.fail(&LaunchError::ClosedAtOnce { short_id: row.session.short_id.clone() })
                }
            }
        }
    }

    /// Stops offering each.
    pub fn dismiss(&self, rows: &mut [Restored]) -> Result<(), StoreError> {
        for row in rows {
            self.open.dismiss(&row.session)?;
            row.outcome = RestoreOutcome::Dismissed;
            row.problem = None;
        }
        Ok(())
    }

    fn open_window(&self, row: &Restored) -> Result<Opened, LaunchError> {
        let options = ResumeOptions::default();
        let mut plan = self.plan(row.session.key(), &options)?;
        let window = self.launcher.window(
            &plan.command,
            name_of(&plan.session),
            row.tmux_session.clone(),
        )?;
        self.prepare(&mut plan, &options)?;
        Ok(self.open.open(self.launcher.tmux()?, &row.session, window)?)
    }

    fn plan_row(&self, lost: Lost) -> Restored {
        let plan = self.plan(lost.session.key(), &ResumeOptions::default());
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
            Ok(plan) => {
                row.session = plan.session;
                row.command = Some(plan.command);
                row.not_replayed = plan.not_replayed;
            }
            Err(error) => row.fail(&error),
        }
        row
    }
}

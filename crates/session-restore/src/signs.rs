//! Signs that a session was open when something went down.
//!
//! Each is saved when it is first seen, since the next client to start sweeps it away.

use std::time::Duration;

use towpath_session_index::Snapshot;
use towpath_session_model::{Session, SessionState, Timestamp};

use crate::open_set::{OpenSet, Sign};
use crate::{OpenSessions, RestoreReason};

pub(crate) const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// What only a transcript shows counts for this long.
pub(crate) const WEEK: Duration = DAY.saturating_mul(7);
const MONTH: Duration = DAY.saturating_mul(30);

impl Sign {
    /// False once the session has gone on, or has been opened and closed, with nobody looking.
    pub(crate) fn holds(&self, session: &Session, snapshot: &Snapshot<'_>) -> bool {
        let seen_until = self.noticed_at.max(self.at);
        let detached_at = snapshot.ending(&session.key()).and_then(|ending| ending.detached_at);
        let was_closed = match self.reason {
            // A file's time is known to the second.
            RestoreReason::NeverClosed => {
                detached_at.is_some_and(|at| at.plus(Duration::from_secs(1)) > self.at)
            }
            _ => detached_at > Some(seen_until),
        };
        !was_closed && session.last_activity_at <= Some(seen_until)
    }
}

impl OpenSessions<'_> {
    pub(crate) fn collect_signs(&self, open_set: &mut OpenSet, snapshot: &Snapshot<'_>) {
        let now = self.machine.now;
        open_set.signs.retain(|_, sign| {
            now.since(sign.noticed_at) < if sign.reason.is_certain() { MONTH } else { WEEK }
        });
        for session in snapshot.abandoned(now.minus(WEEK)) {
            if let Some(sign) = &session.abandoned {
                self.add_sign(open_set, &session, RestoreReason::NeverClosed, sign.at);
            }
        }
        self.look_into_outages(open_set, snapshot);
        for ending in snapshot
            .endings()
            .take_while(|ending| now.since(ending.active_at) < WEEK)
            .filter(|ending| ending.is_cut_off)
        {
            let key = ending.key();
            if !open_set.signs.contains_key(&key)
                && !open_set.sessions.contains_key(&key)
                && let Some(session) = snapshot
                    .session(&key)
                    .ok()
                    .filter(|found| found.state == SessionState::Resumable)
            {
                self.add_sign(open_set, &session, RestoreReason::CutOff, ending.active_at);
            }
        }
    }

    pub(crate) fn add_sign(
        &self,
        open_set: &mut OpenSet,
        session: &Session,
        reason: RestoreReason,
        at: Timestamp,
    ) {
        let key = session.key();
        let is_open = open_set.sessions.get(&key).is_some_and(|entry| entry.loss.is_none());
        let is_as_good =
            |saved: &Sign| saved.at >= at && (saved.reason.is_certain() || !reason.is_certain());
        if (is_open && session.state == SessionState::Running)
            || open_set.signs.get(&key).is_some_and(is_as_good)
        {
            return;
        }
        let attachment = self.attachment(session);
        if attachment.is_new(at) {
            let saved = open_set.signs.get(&key).and_then(|sign| sign.tmux_session.clone());
            let tmux_session = attachment.tmux_session(session).or(saved);
            open_set
                .signs
                .insert(key, Sign { reason, at, noticed_at: self.machine.now, tmux_session });
        }
    }
}

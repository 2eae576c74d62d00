//! Which sessions were open when the machine, tmux or their client went down.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use towpath_platform::tmux::SessionName;
use towpath_session_index::Snapshot;
use towpath_session_model::{Session, SessionState, Timestamp};

use crate::open_set::Cause;
use crate::signs::DAY;
use crate::{OpenSessions, RestoreReason};

/// A session that was open, is not now, and was not seen to be closed on purpose.
#[derive(Clone, Debug)]
pub struct Lost {
    /// The session.
    pub session: Session,
    /// The best evidence that it was open.
    pub reason: RestoreReason,
    /// The last time at which that evidence shows it open.
    pub open_at: Option<Timestamp>,
    /// The tmux session that it belongs in.
    pub tmux_session: Option<SessionName>,
    noticed_at: Timestamp,
}

impl OpenSessions<'_> {
    /// The sessions to bring back, newest activity first.
    pub fn lost(&self, snapshot: &Snapshot<'_>) -> Vec<Lost> {
        let gone = self.open_set.sessions.iter().filter(|(_, entry)| entry.loss.is_some());
        let mut keys = BTreeSet::from_iter(
            gone.map(|(key, _)| key).chain(self.open_set.signs.keys()).cloned(),
        );
        keys.extend(self.running.iter().map(Session::key));
        let can_reopen = |session: &Session| {
            session.state != SessionState::Expired
                && !session.archived
                && session.clients.iter().all(|client| client.can_rejoin)
        };
        let sessions = keys.iter().filter_map(|key| snapshot.session(key).ok()).filter(can_reopen);
        let mut lost = Vec::from_iter(sessions.filter_map(|session| self.judge(session, snapshot)));
        lost.retain(|lost| self.panes().place(&lost.session).is_none());
        lost.sort_by_key(|lost| Reverse(lost.session.last_activity_at));
        lost
    }

    /// How many are [lost](Self::lost), if that is worth saying unasked. A guess is for a day, and one
    /// session that was closed in good order is what every day ends with.
    pub fn count_lost(&self, snapshot: &Snapshot<'_>) -> usize {
        let lost = self.lost(snapshot);
        if let [only] = &lost[..]
            && only.reason == RestoreReason::LastSeenOpen
            && snapshot
                .ending(&only.session.key())
                .is_some_and(|ending| ending.detached_at.is_some())
        {
            return 0;
        }
        let is_news =
            |lost: &Lost| lost.reason.is_certain() || self.machine.now.since(lost.noticed_at) < DAY;
        if lost.iter().any(is_news) { lost.len() } else { 0 }
    }

    fn judge(&self, session: Session, snapshot: &Snapshot<'_>) -> Option<Lost> {
        let key = session.key();
        let entry = self.open_set.sessions.get(&key);
        let attachment = self.attachment(&session);
        let sign = self.open_set.signs.get(&key).filter(|sign| sign.holds(&session, snapshot));
        let signed = sign.map(|sign| (sign.reason, sign.noticed_at));
        let seen = entry.and_then(|entry| entry.loss).map(|loss| match loss.cause {
            Cause::Reboot => (RestoreReason::OpenBeforeReboot, loss.noticed_at),
            Cause::TmuxEnded => (RestoreReason::OpenBeforeTmuxEnded, loss.noticed_at),
            Cause::AllGone => (RestoreReason::LastSeenOpen, loss.noticed_at),
        });
        let is_detached = session.state == SessionState::Running
            && !session.headless
            && !attachment.is_closed(&session);
        let detached = is_detached.then_some((RestoreReason::Detached, self.machine.now));
        let certain = signed.filter(|(reason, _)| reason.is_certain());
        let (reason, noticed_at) = certain.or(seen).or(detached).or(signed)?;

        let open_at = sign
            .map(|sign| sign.at)
            .max(entry.map(|entry| entry.seen_at))
            .max(session.last_activity_at);
        Some(Lost {
            reason,
            open_at,
            tmux_session: self.tmux_session_of(&session),
            noticed_at,
            session,
        })
    }
}

//! Which sessions were open when the machine, tmux or their client went down.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_host::tmux::SessionName;
use towpath_session_model::{Session, State, Timestamp};

use crate::View;
use crate::open_set::Cause;

/// No record says when a machine went down, so the last activity before it started stands for that.
const LAST_STRETCH: Duration = Duration::from_secs(30 * 60);
/// Activity alone is weak evidence. It counts only this long before a boot, and after it.
const NEAR_BOOT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// A session that was open, is not now, and was not seen to be closed on purpose.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lost<'a> {
    /// The session.
    pub session: &'a Session,
    /// The best evidence that it was open.
    pub reason: Reason,
    /// The last time at which that evidence shows it open.
    pub open_at: Option<Timestamp>,
    /// The tmux session that it belongs in.
    pub tmux_session: Option<SessionName>,
}

/// How it is known that a session was open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// Its client left behind a record or lock that closing would have removed.
    NeverClosed,
    /// Towpath saw it open, and the machine has restarted since.
    OpenBeforeReboot,
    /// Towpath saw it open in a tmux server that has ended.
    OpenBeforeTmuxEnded,
    /// It is one of the last sessions that Towpath saw open.
    LastSeenOpen,
    /// A daemon still has it, and no terminal does.
    Detached,
    /// It was active within half an hour of the last activity before the machine restarted.
    ActiveBeforeReboot,
}

impl Reason {
    /// A few words for a person to read.
    pub fn describe(self) -> &'static str {
        match self {
            Self::NeverClosed => "its client never closed it",
            Self::OpenBeforeReboot => "open before the restart",
            Self::OpenBeforeTmuxEnded => "open before tmux ended",
            Self::LastSeenOpen => "among the last seen open",
            Self::Detached => "its terminal is gone",
            Self::ActiveBeforeReboot => "active just before the restart",
        }
    }
}

impl View<'_> {
    /// The sessions to bring back, out of all that there are, in the order that they were given.
    pub fn lost<'s>(&self, sessions: &'s [Session]) -> Vec<Lost<'s>> {
        let can_reopen = |session: &&Session| {
            session.state != State::Expired
                && !session.archived
                && session.clients.iter().all(|client| client.can_rejoin)
        };
        let last_stretch = self.last_stretch(sessions);
        let lost = sessions
            .iter()
            .filter(can_reopen)
            .filter_map(|session| self.judge(session, last_stretch));
        lost.filter(|lost| self.panes().place(lost.session).is_none()).collect()
    }

    fn last_stretch(&self, sessions: &[Session]) -> Option<(Timestamp, Timestamp)> {
        let boot = self
            .machine
            .processes
            .booted_at()
            .filter(|&boot| self.machine.now.since(boot) < NEAR_BOOT)?;
        let times = sessions
            .iter()
            .filter_map(|session| session.last_activity_at)
            .chain(self.open_set.last_before_boot);
        let last = times.filter(|&time| time < boot && boot.since(time) < NEAR_BOOT).max()?;
        if self.open_set.last_before_boot != Some(last) {
            self.or_warn(self.change_open_set(|open_set| open_set.last_before_boot = Some(last)));
        }
        Some((last.minus(LAST_STRETCH), last))
    }

    fn judge<'s>(
        &self,
        session: &'s Session,
        last_stretch: Option<(Timestamp, Timestamp)>,
    ) -> Option<Lost<'s>> {
        let active_at = session.last_activity_at;
        let entry = self.open_set.sessions.get(&session.full_id());
        let seen = entry.and_then(|entry| entry.loss).map(|loss| match loss.cause {
            Cause::Reboot => Reason::OpenBeforeReboot,
            Cause::TmuxEnded => Reason::OpenBeforeTmuxEnded,
            Cause::AllGone => Reason::LastSeenOpen,
        });
        let was_active =
            last_stretch.zip(active_at).is_some_and(|((from, to), at)| (from..=to).contains(&at));
        let hinted = match session.state {
            _ if session.headless => None,
            State::Running => Some(Reason::Detached),
            State::Resumable if was_active => Some(Reason::ActiveBeforeReboot),
            _ => None,
        };
        if session.abandoned.is_none() && seen.or(hinted).is_none() {
            return None;
        }

        let attachment = self.attachment(session);
        let signed_at = attachment.new_sign(session).map(|sign| sign.at);
        let reason = (signed_at.map(|_| Reason::NeverClosed))
            .or(seen)
            .or(hinted.filter(|_| !attachment.is_closed(session)))?;
        let open_at = signed_at.max(entry.map(|entry| entry.seen_at)).max(active_at);
        Some(Lost { session, reason, open_at, tmux_session: attachment.tmux_session(session) })
    }
}

//! Which agents have stopped since the user last looked at them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use towpath_platform::store::Versioned;
use towpath_platform::tmux::Pane;
use towpath_session_model::{Activity, Client, Session, SessionKey, Timestamp, TurnEnd};

use crate::OpenSessions;

const FILE: &str = "marks";
const MARKS_KEPT: usize = 500;

/// For each session, its last activity when the user last looked. This is a stored format: every release must
/// read what earlier ones wrote.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ReadMarks {
    sessions: BTreeMap<SessionKey, Timestamp>,
}

impl Versioned for ReadMarks {
    const VERSION: u32 = 1;
}

impl ReadMarks {
    fn covers(&self, session: &Session) -> bool {
        self.sessions.get(&session.key()).copied() >= session.last_activity_at
    }

    fn add(&mut self, session: &Session) {
        self.sessions.extend(session.last_activity_at.map(|time| (session.key(), time)));
        let oldest =
            self.sessions.iter().min_by_key(|(_, time)| **time).map(|(key, _)| key.clone());
        if let Some(oldest) = oldest.filter(|_| self.sessions.len() > MARKS_KEPT) {
            self.sessions.remove(&oldest);
        }
    }
}

/// Whether a session has ended its turn, and a person could give it the next. A script that drives a client needs nobody.
pub(crate) fn awaits_prompt(session: &Session) -> bool {
    let is_attended = |client: &Client| {
        !client.terminals.is_empty()
            || client.shown_in.is_some()
            || (client.can_rejoin && !session.headless)
    };
    session.activity == Some(Activity::Idle)
        && matches!(session.last_turn, Some(TurnEnd::Finished | TurnEnd::Failed))
        && session.clients.iter().any(is_attended)
}

impl OpenSessions<'_> {
    /// The running sessions that have ended a turn since the user last looked. One whose pane is in view is read.
    pub fn unread(&self) -> Vec<SessionKey> {
        let mut stopped =
            Vec::from_iter(self.running.iter().filter(|session| awaits_prompt(session)));
        if stopped.is_empty() {
            return Vec::new();
        }
        let marks = self.read_marks();
        stopped.retain(|session| !marks.covers(session));
        let in_view = stopped
            .extract_if(.., |session| self.pane_of(session).is_some_and(|pane| pane.is_in_view));
        in_view.for_each(|session| self.mark_read(session));
        stopped.into_iter().map(Session::key).collect()
    }

    /// Notes that the user has seen a session as it is now.
    pub fn mark_read(&self, session: &Session) {
        if !self.read_marks().covers(session) {
            let add = |marks: Option<ReadMarks>| {
                let mut marks = marks.unwrap_or_default();
                marks.add(session);
                Some(marks)
            };
            self.or_warn(self.store.read_marks.lock().and_then(|lock| lock.update(FILE, add)));
        }
    }

    /// The same for the session that is in a pane.
    pub fn mark_pane_read(&self, pane: &Pane) {
        let is_in_it =
            |session: &&Session| self.pane_of(session).is_some_and(|its| its.id == pane.id);
        self.running.iter().filter(is_in_it).for_each(|session| self.mark_read(session));
    }

    fn read_marks(&self) -> ReadMarks {
        self.or_warn(self.store.read_marks.read(FILE)).flatten().unwrap_or_default()
    }
}

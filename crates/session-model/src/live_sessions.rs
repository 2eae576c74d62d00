//! Asking a provider which of its sessions are running.

use std::path::Path;

use crate::{Abandoned, Liveness, Session, SessionId, Timestamp, Unknowable};

/// The little that is known of every session without loading it.
#[derive(Clone, Copy, Debug)]
pub struct SessionOutline<'a> {
    /// Its id.
    pub id: &'a SessionId,
    /// The folder that it was launched in.
    pub folder: Option<&'a Path>,
    /// Its last activity.
    pub active_at: Option<Timestamp>,
    /// Whether its transcript stops in the middle of a turn.
    pub is_cut_off: bool,
}

/// What a provider saw of its harness's clients at one moment.
pub trait LiveSessions: Send + Sync {
    /// Is shown the harness's sessions, newest first, before it is asked about any. This is for clients
    /// that do not say which they have.
    fn place_clients(&mut self, _sessions: &mut dyn Iterator<Item = SessionOutline<'_>>) {}

    /// The pids of such clients. Any session's state may change when these do.
    fn unplaced_clients(&self) -> Vec<u32> {
        Vec::new()
    }

    /// False if the session is certainly neither [running](Liveness::Running) nor likely to be. This is asked of every
    /// session, so that the others need not be loaded.
    fn may_be_running(&self, id: &SessionId) -> bool;

    /// False if the session's state is certainly not [unknown](Liveness::Unknown).
    fn may_be_unknown(&self, _id: &SessionId) -> bool {
        true
    }

    /// Whether a session is running.
    fn liveness(&self, session: &Session) -> Liveness;

    /// False if the session is certainly not [abandoned](Self::abandoned).
    fn may_be_abandoned(&self, _id: &SessionId) -> bool {
        false
    }

    /// When the daemon that holds all of the harness's open sessions last started, if it has one.
    fn daemon_started_at(&self) -> Option<Timestamp> {
        None
    }

    /// The newest sign that a killed client left of a session, whose state has been set.
    fn abandoned(&self, _session: &Session) -> Option<Abandoned> {
        None
    }
}

/// The answer of a provider that could not look.
impl LiveSessions for Unknowable {
    fn may_be_running(&self, _: &SessionId) -> bool {
        false
    }

    fn liveness(&self, _: &Session) -> Liveness {
        Liveness::Unknown(self.0.clone())
    }
}

//! Asking a provider which of its sessions are running.

use crate::{Abandoned, Liveness, Session, SessionId, Timestamp, Unknowable};

/// What a provider saw of its harness's clients at one moment.
pub trait LiveSessions: Send + Sync {
    /// False if the session is certainly not [running](Liveness::Running). This is asked of every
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

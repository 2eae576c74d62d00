use towpath_session_model::{Harness, Session, State, Timestamp};

/// Which sessions to list. The default is all that are not archived.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Include archived sessions.
    pub all: bool,
    /// Only this harness's.
    pub harness: Option<Harness>,
    /// Only those active at or after this time.
    pub since: Option<Timestamp>,
    /// Only those that are running.
    pub running: bool,
    /// At most this many, the most recently active first.
    pub limit: Option<usize>,
}

impl Filter {
    pub(crate) fn admits(&self, session: &Session) -> bool {
        (self.all || !session.archived)
            && self.harness.as_ref().is_none_or(|harness| *harness == session.harness)
            && session.last_activity_at >= self.since
            && (!self.running || session.state == State::Running)
    }
}

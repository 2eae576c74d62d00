//! Closing an agent that has nothing left to do.

use std::thread;
use std::time::Duration;

use towpath_session_model::{Activity, Composer, Provider, Session};

use crate::OpenSessions;

const LOOKS: usize = 100;
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

impl OpenSessions<'_> {
    /// Whether a session is idle in terminal programs of its own, with no draft to be seen in its composer.
    pub fn can_close(&self, session: &Session, provider: &dyn Provider) -> bool {
        let screen = || self.machine.tmux?.screen(self.pane_running(session)?).ok()?;
        session.activity == Some(Activity::Idle)
            && session
                .clients
                .iter()
                .all(|client| !client.can_rejoin && client.terminals == [client.pid])
            && screen().is_none_or(|screen| provider.composer(&screen) != Composer::Filled)
    }

    /// Asks a session's programs to end, and gives them a few seconds.
    pub fn close(&self, session: &Session) {
        session.terminals().for_each(towpath_platform::ask_to_end);
        let is_gone = |pid| matches!(self.machine.processes.start_mark(pid), Ok(None));
        (0..LOOKS)
            .take_while(|_| !session.terminals().all(is_gone))
            .for_each(|_| thread::sleep(BETWEEN_LOOKS));
    }
}

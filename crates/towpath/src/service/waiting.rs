//! The agents that are waiting on the user.

use towpath_session_model::{Session, SessionState};
use towpath_session_restore::{WaitingAgent, next_agent};

use super::Towpath;
use crate::DaemonSettings;
use crate::documents::{Next, SCHEMA_VERSION};

impl Towpath {
    /// How the user wants the daemon to behave.
    pub fn daemon_settings(&self) -> DaemonSettings {
        DaemonSettings::new(&self.config.daemon, &self.config.notify)
    }

    /// The agents at a permission prompt, those that have finished a long turn or are unread, and those that a note
    /// has not reached, the longest first.
    pub fn waiting_agents(&self) -> Vec<WaitingAgent> {
        #[cfg(feature = "merge")]
        let notes = self.courier().undelivered();
        #[cfg(not(feature = "merge"))]
        let notes = Default::default();
        self.look(|snapshot, open| open.waiting(snapshot, self.daemon_settings().long_turn, notes))
    }

    /// Notes that the user has seen a running session as it is now. Going to its pane, or reopening it, does too.
    pub fn mark_read(&self, session: &Session) {
        if session.state == SessionState::Running {
            self.look(|_, open| open.mark_read(session));
        }
    }

    /// The waiting agents, and which to go to. Going there is [`go_to`](Self::go_to).
    pub fn next(&self) -> Next {
        let agents = self.waiting_agents();
        let next = next_agent(&agents, self.launcher.caller_pane());
        Next { schema_version: SCHEMA_VERSION, agents, next }
    }
}

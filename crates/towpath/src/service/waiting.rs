//! The agents that are waiting on the user.

use towpath_session_model::{Activity, Session, SessionState, TurnEnd};

use super::Towpath;
use crate::DaemonSettings;
use crate::documents::{Next, SCHEMA_VERSION, WaitingAgent, WaitingFor};

impl Towpath {
    /// How the user wants the daemon to behave.
    pub fn daemon_settings(&self) -> DaemonSettings {
        DaemonSettings::new(&self.config.daemon, &self.config.notify)
    }

    /// The agents at a permission prompt, those that have finished a long turn, and those that a note
    /// has not reached, the longest first.
    pub fn waiting_agents(&self) -> Vec<WaitingAgent> {
        let long_turn = self.daemon_settings().long_turn;
        #[cfg(feature = "merge")]
        let notes = self.undelivered_notes();
        #[cfg(not(feature = "merge"))]
        let notes = std::collections::BTreeMap::<String, _>::new();
        let mut agents = self.look(|snapshot, view| {
            let waiting = |session: Session| {
                let since = session.last_activity_at.filter(|_| {
                    session.clients.iter().any(|client| !client.terminals.is_empty())
                })?;
                let was_long =
                    session.last_human_at.is_some_and(|asked| since.since(asked) >= long_turn);
                let waiting_for = match (session.activity?, session.last_turn) {
                    (Activity::Waiting, _) => WaitingFor::Answer,
                    (Activity::Idle, Some(TurnEnd::Finished | TurnEnd::Failed)) if was_long => {
                        WaitingFor::Prompt
                    }
                    _ => return None,
                };
                Some(WaitingAgent {
                    pane: view.pane_of(&session).cloned(),
                    session,
                    waiting_for,
                    since,
                })
            };
            let mut agents = Vec::from_iter(snapshot.running().into_iter().filter_map(waiting));
            for (id, since) in notes {
                // A busy agent takes no note, and one at a prompt needs its answer first.
                let can_take_it = |session: &Session| {
                    session.state != SessionState::Expired
                        && !matches!(session.activity, Some(Activity::Busy | Activity::Waiting))
                };
                if let Some(session) = snapshot.session(&id).ok().filter(can_take_it) {
                    let pane = view.pane_of(&session).cloned();
                    agents.retain(|agent| agent.session.full_id() != id);
                    agents.push(WaitingAgent {
                        session,
                        waiting_for: WaitingFor::Note,
                        since,
                        pane,
                    });
                }
            }
            agents
        });
        agents.sort_by_key(|agent| agent.since);
        agents
    }

    /// The waiting agents, and which to go to. Going there is [`go_to`](Self::go_to).
    pub fn next(&self) -> Next {
        let agents = self.waiting_agents();
        let is_here = |agent: &WaitingAgent| {
            agent.pane.as_ref().is_some_and(|pane| Some(&pane.id) == self.tmux_pane.as_ref())
        };
        let first = agents.iter().position(is_here).map_or(0, |here| here + 1);
        let next =
            (first..agents.len()).chain(0..first).find(|&index| agents[index].pane.is_some());
        Next { schema_version: SCHEMA_VERSION, agents, next }
    }
}

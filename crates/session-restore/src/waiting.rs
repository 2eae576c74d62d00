//! The agents that are waiting on the user.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::tmux::Pane;
use towpath_session_index::Snapshot;
use towpath_session_model::{Activity, Session, SessionKey, SessionState, Timestamp};

use crate::OpenSessions;
use crate::unread::awaits_prompt;

/// An agent that needs the user.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WaitingAgent {
    /// Its session.
    pub session: Session,
    /// What it needs.
    pub waiting_for: WaitingFor,
    /// When it last did anything, or when its note was written.
    pub since: Timestamp,
    /// Its pane, if that is known.
    pub pane: Option<Pane>,
    /// Whether it has ended a turn since the user last looked at it.
    pub unread: bool,
}

/// What an agent needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitingFor {
    /// An answer to a permission prompt or a dialog.
    Answer,
    /// The next prompt, after a long turn.
    Prompt,
    /// A note that could not be delivered. Its session may be closed.
    Note,
    /// A look at a short turn that it has ended.
    Unread,
}

impl OpenSessions<'_> {
    /// The agents at a permission prompt, those that have finished a `long_turn` or are unread, and those with
    /// one of these undelivered notes, the longest waiting first.
    pub fn waiting(
        &self,
        snapshot: &Snapshot<'_>,
        long_turn: Duration,
        notes: BTreeMap<SessionKey, Timestamp>,
    ) -> Vec<WaitingAgent> {
        let unread = self.unread();
        let agent = |session: Session, waiting_for, since| WaitingAgent {
            unread: unread.contains(&session.key()),
            pane: self.pane_of(&session).cloned(),
            session,
            waiting_for,
            since,
        };
        let mut agents = Vec::new();
        for session in &self.running {
            if let Some((waiting_for, since)) =
                need_of(session, long_turn, unread.contains(&session.key()))
            {
                agents.push(agent(session.clone(), waiting_for, since));
            }
        }
        for (key, since) in notes {
            if let Some(session) = snapshot.session(&key).ok().filter(could_take_a_note) {
                agents.retain(|agent| agent.session.key() != key);
                agents.push(agent(session, WaitingFor::Note, since));
            }
        }
        agents.sort_by_key(|agent| agent.since);
        agents
    }
}

/// The index of the first agent in a known pane, or from one of those panes, of the one after it.
pub fn next_agent(agents: &[WaitingAgent], caller_pane: Option<&str>) -> Option<usize> {
    let is_here = |agent: &WaitingAgent| {
        agent.pane.as_ref().is_some_and(|pane| Some(pane.id.as_str()) == caller_pane)
    };
    let first = agents.iter().position(is_here).map_or(0, |here| here + 1);
    (first..agents.len()).chain(0..first).find(|&index| agents[index].pane.is_some())
}

fn need_of(
    session: &Session,
    long_turn: Duration,
    is_unread: bool,
) -> Option<(WaitingFor, Timestamp)> {
    let since = session.last_activity_at?;
    let was_long = session.last_human_at.is_some_and(|asked| since.since(asked) >= long_turn);
    if session.activity == Some(Activity::Waiting) {
        Some((WaitingFor::Answer, since))
    } else if was_long && awaits_prompt(session) {
        Some((WaitingFor::Prompt, since))
    } else {
        is_unread.then_some((WaitingFor::Unread, since))
    }
}

/// A busy agent takes no note, and one at a prompt needs its answer first.
fn could_take_a_note(session: &Session) -> bool {
    session.state != SessionState::Expired
        && !matches!(session.activity, Some(Activity::Busy | Activity::Waiting))
}

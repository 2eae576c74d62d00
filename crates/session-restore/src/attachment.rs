//! What is remembered of one session: `attachments/HARNESS.ID.json` in the state folder.

use serde::{Deserialize, Serialize};
use towpath_platform::store::Versioned;
use towpath_platform::tmux::SessionName;
use towpath_session_model::{Abandoned, Session, Timestamp};

use crate::launch::record::Launch;
use crate::open_set::Sign;

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attachment {
    /// The last tmux session with a chosen name that it was in.
    tmux_session: Option<SessionName>,
    /// The pane that its client named then. A client does not notice a renaming.
    claimed_pane: Option<String>,
    /// What killed clients left up to this time has been dealt with. Such files are never removed.
    signs_spent_until: Option<Timestamp>,
    /// When it was last seen to have been closed on purpose, or was dismissed.
    closed_at: Option<Timestamp>,
    /// How it was last launched.
    pub(crate) launch: Option<Launch>,
}

impl Versioned for Attachment {
    const VERSION: u32 = 2;
}

impl Attachment {
    pub(crate) fn file(session: &Session) -> String {
        format!("{}.{}", session.harness, session.id)
    }

    /// What a killed client left of the session, unless that has been dealt with.
    pub(crate) fn new_sign<'s>(&self, session: &'s Session) -> Option<&'s Abandoned> {
        session.abandoned.as_ref().filter(|sign| self.is_new(sign.at))
    }

    pub(crate) fn is_new(&self, signed_at: Timestamp) -> bool {
        Some(signed_at) > self.signs_spent_until
    }

    pub(crate) fn is_closed(&self, session: &Session) -> bool {
        self.closed_at.is_some() && self.closed_at >= session.last_activity_at
    }

    /// The tmux session to prefer. A killed client that was never seen may name a later one.
    pub(crate) fn tmux_session(&self, session: &Session) -> Option<SessionName> {
        let unseen = self.new_sign(session).filter(|sign| sign.tmux != self.claimed_pane);
        (unseen.and_then(|sign| SessionName::of_target(sign.tmux.as_ref()?)))
            .filter(SessionName::is_chosen)
            .or_else(|| self.tmux_session.clone())
    }

    /// Both what is there now and the sign that was `saved`.
    pub(crate) fn spend_signs(&mut self, session: &Session, saved: Option<&Sign>) {
        let signed_in = saved.and_then(|sign| sign.tmux_session.clone());
        self.tmux_session = signed_in.or_else(|| self.tmux_session(session));
        let times = [session.abandoned.as_ref().map(|sign| sign.at), saved.map(|sign| sign.at)];
        self.signs_spent_until = times.into_iter().fold(self.signs_spent_until, Option::max);
    }

    pub(crate) fn attach(
        &mut self,
        session: &Session,
        saved: Option<&Sign>,
        tmux_session: Option<&SessionName>,
    ) {
        self.spend_signs(session, saved);
        tmux_session.into_iter().for_each(|name| self.prefer(session, name));
    }

    pub(crate) fn prefer(&mut self, session: &Session, name: &SessionName) {
        if name.is_chosen() {
            let claims = session
                .clients
                .iter()
                .map(|client| &client.tmux)
                .chain(session.abandoned.iter().map(|sign| &sign.tmux));
            self.tmux_session = Some(name.clone());
            self.claimed_pane = claims.flatten().next().cloned();
        }
    }

    pub(crate) fn close(&mut self, now: Timestamp) {
        self.closed_at = Some(now);
    }
}

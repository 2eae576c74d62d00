//! How each session was left, as far as its transcript and its harness's leftovers tell.

use towpath_session_model::{
    Abandoned, Harness, Kept, Session, SessionId, SessionKey, SessionState, Timestamp,
};

use crate::Snapshot;
use crate::roster::Group;
use crate::snapshot::without_indexes;

/// The end of the transcript of a session that a person had in a terminal.
#[derive(Clone, Debug)]
pub struct Ending<'a> {
    /// The session's harness.
    pub harness: Harness,
    /// Its id.
    pub id: &'a SessionId,
    /// Its last activity.
    pub active_at: Timestamp,
    /// When its client let go of it in good order, if the transcript records that.
    pub detached_at: Option<Timestamp>,
    /// Whether it stops in the middle of a turn.
    pub is_cut_off: bool,
}

impl Ending<'_> {
    /// The session.
    pub fn key(&self) -> SessionKey {
        SessionKey { harness: self.harness.clone(), id: self.id.clone() }
    }
}

impl Snapshot<'_> {
    /// Those of the sessions that are not archived, newest activity first. No digest is loaded for this.
    pub fn endings(&self) -> impl Iterator<Item = Ending<'_>> {
        (0..self.groups.len()).filter_map(|index| self.ending_at(index))
    }

    /// That of one session.
    pub fn ending(&self, session: &SessionKey) -> Option<Ending<'_>> {
        self.ending_at(self.find(&session.into()).ok()?)
    }

    /// The sessions that are [abandoned](Session::abandoned). A transcript that was never closed
    /// counts only if it was written after `since`.
    pub fn abandoned(&self, since: Timestamp) -> Vec<Session> {
        let may_be = |&index: &usize| {
            let group = &self.groups[index];
            self.live_sessions_of(group).any(|live| live.may_be_abandoned(&group.id))
                || self.written_while(group, true).is_some_and(|written| written >= since)
        };
        let candidates = Vec::from_iter((0..self.groups.len()).filter(may_be));
        let mut sessions = without_indexes(self.assemble_all(&candidates));
        sessions.retain(|session| session.abandoned.is_some());
        sessions
    }

    /// When each harness that keeps its open sessions in a daemon last started that.
    pub fn daemon_starts(&self) -> impl Iterator<Item = (Harness, Timestamp)> {
        let providers = self.scanner.catalog.providers().zip(&self.live_sessions);
        providers.filter_map(|(provider, live_sessions)| {
            Some((provider.harness(), live_sessions.daemon_started_at()?))
        })
    }

    /// This outlasts the leftovers that the next client sweeps away.
    pub(crate) fn never_detached(&self, group: &Group, session: &Session) -> Option<Abandoned> {
        self.written_while(group, true)
            .filter(|_| session.state == SessionState::Resumable)
            .map(Abandoned::new)
    }

    fn ending_at(&self, index: usize) -> Option<Ending<'_>> {
        let group = &self.groups[index];
        let card = self.files[*group.mains.last()?].card.as_ref()?;
        if card.is_headless || card.was_in_desktop_app || group.is_archived {
            return None;
        }
        Some(Ending {
            harness: self.provider(index).harness(),
            id: &group.id,
            active_at: group.last_activity_at?,
            detached_at: self.written_while(group, false),
            is_cut_off: card.is_cut_off,
        })
    }

    /// The time of a terminal session's transcript, if that ends with its client attached, or not.
    fn written_while(&self, group: &Group, is_attached: bool) -> Option<Timestamp> {
        let file = &self.files[*group.mains.last()?];
        let card = file.card.as_ref().filter(|card| card.is_attached == Some(is_attached))?;
        let is_original = file.transcript.kept != Some(Kept::OnlyCopy);
        (is_original && !card.is_headless && !card.was_in_desktop_app)
            .then(|| file.version.modified_at())
    }
}

//! Which sessions are kept together, and keeping copies fresh unasked.

use std::collections::HashSet;

use towpath_session_index::{AutoKeep, Snapshot};
use towpath_session_model::{
    Kept, Session, SessionId, SessionState, Timestamp, Warning, WarningKind,
};

use super::{KeepError, KeptStore};

/// What [`KeptStore::refresh`] did.
#[derive(Debug, Default)]
pub struct KeepReport {
    /// Whether any copy was written, so that the snapshot is out of date.
    pub has_changed: bool,
    /// The copies that could not be brought up to date, or were set aside.
    pub warnings: Vec<Warning>,
}

impl KeptStore {
    /// Brings up to date each copy whose session has gone on, and keeps those that `auto` asks for.
    pub fn refresh(&self, snapshot: &Snapshot<'_>, auto: AutoKeep, now: Timestamp) -> KeepReport {
        let mut refreshed = KeepReport::default();
        for session in snapshot.due_for_keeping(auto) {
            let id = &session.short_id;
            let transcripts = snapshot.transcripts(session.key()).unwrap_or_default();
            let kept = self.keep(snapshot.provider_of(&session), &session, &transcripts, now);
            refreshed.has_changed |= kept.is_ok();
            let message = match kept {
                Ok(copy) if copy.set_aside > 0 => format!(
                    "a file of session {id} was edited, and its earlier copy is set aside here until `towpath keep --forget {id}`"
                ),
                Ok(_) => continue,
                // The copy is what is shown, and `resume` says what is in its way.
                Err(KeepError::Diverged { .. }) if session.kept == Some(Kept::OnlyCopy) => continue,
                Err(error) => format!("the copy of session {id} is not up to date: {error}"),
            };
            let folder = self.folder(&session.harness, session.id.as_str());
            refreshed.warnings.push(Warning::new(WarningKind::State, folder, message));
        }
        refreshed
    }

    /// The sessions whose transcripts this one cannot be resumed without, nearest first, and a warning
    /// if the chain is broken.
    pub fn needed_by(
        session: &Session,
        snapshot: &Snapshot<'_>,
    ) -> (Vec<Session>, Option<Warning>) {
        if !snapshot.provider_of(session).fork_needs_parent() {
            return (Vec::new(), None);
        }
        let parents = parents_of(session, snapshot);
        let is_in_chain =
            |id: &&SessionId| parents.iter().chain([session]).any(|known| known.id == **id);
        let gone =
            parents.last().unwrap_or(session).forked_from.as_ref().filter(|id| !is_in_chain(id));
        let warning = gone.map(|id| {
            let fork = &session.short_id;
            let message =
                format!("session {fork} may need its parent {id} to resume, and that is gone");
            let path = session.transcripts.first().cloned().unwrap_or_default();
            Warning::new(WarningKind::State, path, message)
        });
        (parents, warning)
    }

    /// A kept fork that needs this session's copy, other than the `forgotten` ones.
    pub fn kept_fork_of(
        session: &Session,
        forgotten: &[Session],
        snapshot: &Snapshot<'_>,
    ) -> Option<Session> {
        if !snapshot.provider_of(session).fork_needs_parent() {
            return None;
        }
        snapshot.sessions().into_iter().find(|fork| {
            fork.kept.is_some()
                && fork.harness == session.harness
                && !forgotten.iter().any(|gone| gone.id == fork.id)
                && Self::needed_by(fork, snapshot).0.iter().any(|parent| parent.id == session.id)
        })
    }
}

/// The sessions that this one was forked from, nearest first, as far as their transcripts are there.
pub(super) fn parents_of(session: &Session, snapshot: &Snapshot<'_>) -> Vec<Session> {
    let mut seen = HashSet::new();
    let is_readable =
        |one: &Session| one.state != SessionState::Expired && seen.insert(one.id.clone());
    snapshot.lineage(session).take_while(is_readable).skip(1).collect()
}

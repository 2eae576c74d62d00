//! Copies of transcripts that the harness will delete.

use std::collections::HashSet;

use towpath_session_index::Snapshot;
use towpath_session_model::{Session, Transcript};
use towpath_session_restore::{KeepError, KeptCopy, KeptStore};

use super::Towpath;
use crate::Error;
use crate::documents::{Keep, KeepOutcome, KeptSession, SCHEMA_VERSION};

impl Towpath {
    /// Stores a compressed copy of each session with one of these ids, and if `expiring`, of each
    /// that is about to be deleted. A parent that a fork needs is kept too. One that fails does not
    /// stop the rest.
    pub fn keep(&self, ids: &[String], expiring: bool) -> Result<Keep, Error> {
        self.look(|snapshot, view| {
            let mut wanted =
                Vec::from_iter(named(snapshot, ids)?.into_iter().map(|session| (session, None)));
            if expiring {
                let sessions = snapshot.sessions().into_iter();
                wanted.extend(
                    sessions.filter(|session| session.expiring).map(|session| (session, None)),
                );
            }
            let mut warnings = snapshot.warnings();
            for (fork, _) in wanted.clone() {
                let (parents, broken) = KeptStore::needed_by(&fork, snapshot);
                wanted.extend(
                    parents.into_iter().map(|parent| (parent, Some(fork.short_id.clone()))),
                );
                warnings.extend(broken);
            }
            let mut seen = HashSet::new();
            wanted.retain(|(session, _)| seen.insert(session.full_id()));
            let keep = |(session, parent_of): (Session, _)| {
                let row = self.kept_row(snapshot, &session, |transcripts| {
                    self.shelf
                        .keep(snapshot.provider_of(&session), &session, transcripts, self.now())
                        .map(Some)
                });
                KeptSession { parent_of, ..row }
            };
            let sessions = wanted.into_iter().map(keep).collect();
            Ok(Keep {
                schema_version: SCHEMA_VERSION,
                sessions,
                warnings: self.warnings(view, warnings),
            })
        })
    }

    /// Deletes the kept copy of each session with one of these ids, even if it is the only one left.
    pub fn forget_kept(&self, ids: &[String]) -> Result<Keep, Error> {
        self.look(|snapshot, view| {
            let sessions = named(snapshot, ids)?;
            let forget = |session: &Session| {
                self.kept_row(snapshot, session, |_| {
                    match KeptStore::kept_fork_of(session, &sessions, snapshot) {
                        Some(fork) => Err(KeepError::NeededByFork { short_id: fork.short_id }),
                        None => self.shelf.forget(session).map(|()| None),
                    }
                })
            };
            Ok(Keep {
                schema_version: SCHEMA_VERSION,
                sessions: sessions.iter().map(forget).collect(),
                warnings: self.warnings(view, snapshot.warnings()),
            })
        })
    }

    /// Whether forgetting the session's kept copy would lose some of its conversation for good.
    pub fn has_only_copy(&self, id: &str) -> Result<bool, Error> {
        self.look(|snapshot, _| {
            let session = snapshot.session(id)?;
            Ok(self.shelf.has_only_copy(
                snapshot.provider_of(&session),
                &session,
                &snapshot.transcripts(id)?,
            ))
        })
    }

    fn kept_row(
        &self,
        snapshot: &Snapshot<'_>,
        session: &Session,
        act: impl FnOnce(&[&Transcript]) -> Result<Option<KeptCopy>, KeepError>,
    ) -> KeptSession {
        let transcripts = snapshot.transcripts(&session.full_id()).unwrap_or_default();
        let is_only_copy =
            self.shelf.has_only_copy(snapshot.provider_of(session), session, &transcripts);
        let (outcome, copy, problem) = match act(&transcripts) {
            Ok(Some(copy)) => (KeepOutcome::Kept, Some(copy), None),
            Ok(None) => (KeepOutcome::Forgotten, None, None),
            Err(error) => (KeepOutcome::Failed, None, Some(error.to_string())),
        };
        let Session { harness, id, short_id, title, .. } = session.clone();
        KeptSession {
            harness,
            id,
            short_id,
            title,
            parent_of: None,
            outcome,
            copy,
            is_only_copy,
            problem,
        }
    }
}

/// Every id is looked up first, so that a mistyped one changes nothing.
fn named(snapshot: &Snapshot<'_>, ids: &[String]) -> Result<Vec<Session>, Error> {
    let mut sessions = ids.iter().map(|id| snapshot.session(id)).collect::<Result<Vec<_>, _>>()?;
    let mut seen = HashSet::new();
    sessions.retain(|session| seen.insert(session.full_id()));
    Ok(sessions)
}

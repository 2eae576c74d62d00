//! Copies of transcripts that the harness will delete.

use std::collections::HashSet;

use towpath_session_index::Snapshot;
use towpath_session_model::{Session, SessionQuery};

use super::Towpath;
use crate::Error;
use crate::documents::{Keep, SCHEMA_VERSION};

impl Towpath {
    /// Stores a compressed copy of each of these sessions, and if `expiring`, of each that is about to be
    /// deleted. A parent that a fork needs is kept too. One that fails does not stop the rest.
    pub fn keep(
        &self,
        sessions: impl IntoIterator<Item: Into<SessionQuery>>,
        expiring: bool,
    ) -> Result<Keep, Error> {
        let queries = self.resolve_all(sessions);
        self.look(|snapshot, open| {
            let mut wanted = named(snapshot, &queries)?;
            if expiring {
                wanted.extend(snapshot.sessions().into_iter().filter(|session| session.expiring));
            }
            let (sessions, lost_parents) = self.kept.keep_all(snapshot, &wanted, self.now());
            let warnings = [open.warnings(), snapshot.warnings(), lost_parents].concat();
            Ok(Keep { schema_version: SCHEMA_VERSION, sessions, warnings })
        })
    }

    /// Deletes the kept copy of each of these sessions, even if it is the only one left.
    pub fn forget_kept(
        &self,
        sessions: impl IntoIterator<Item: Into<SessionQuery>>,
    ) -> Result<Keep, Error> {
        let queries = self.resolve_all(sessions);
        self.look(|snapshot, open| {
            Ok(Keep {
                schema_version: SCHEMA_VERSION,
                sessions: self.kept.forget_all(snapshot, &named(snapshot, &queries)?),
                warnings: [open.warnings(), snapshot.warnings()].concat(),
            })
        })
    }

    /// Whether forgetting the session's kept copy would lose some of its conversation for good.
    pub fn has_only_copy(&self, session: impl Into<SessionQuery>) -> Result<bool, Error> {
        let query = self.resolve(session);
        self.look(|snapshot, _| {
            let session = snapshot.session(&query)?;
            Ok(self.kept.has_only_copy(
                snapshot.provider_of(&session),
                &session,
                &snapshot.transcripts(query)?,
            ))
        })
    }
}

/// Every one is looked up first, so that a mistyped id changes nothing.
pub(super) fn named(
    snapshot: &Snapshot<'_>,
    queries: &[SessionQuery],
) -> Result<Vec<Session>, Error> {
    let mut sessions =
        queries.iter().map(|query| snapshot.session(query)).collect::<Result<Vec<_>, _>>()?;
    let mut seen = HashSet::new();
    sessions.retain(|session| seen.insert(session.key()));
    Ok(sessions)
}

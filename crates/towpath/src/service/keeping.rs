//! Copies of transcripts that the harness will delete.

use std::collections::HashSet;

use towpath_desk::{KeepError, KeptCopy};
use towpath_session_model::{Session, Transcript};

use super::Towpath;
use crate::Error;
use crate::documents::{Keep, KeepOutcome, KeptSession, SCHEMA_VERSION};

impl Towpath {
    /// Stores or refreshes a compressed copy of each session with one of these ids, and if
    /// `expiring`, of each that is about to be deleted. One that fails does not stop the rest.
    pub fn keep(&self, ids: &[String], expiring: bool) -> Result<Keep, Error> {
        self.for_each_named(ids, expiring, |session, transcripts| {
            self.shelf.keep(self.provider(session), session, transcripts, self.now()).map(Some)
        })
    }

    /// Deletes the kept copy of each session with one of these ids, even if it is the only one left.
    pub fn forget_kept(&self, ids: &[String]) -> Result<Keep, Error> {
        self.for_each_named(ids, false, |session, _| self.shelf.forget(session).map(|()| None))
    }

    /// Whether forgetting the session's kept copy would lose some of its conversation for good.
    pub fn has_only_copy(&self, id: &str) -> Result<bool, Error> {
        self.look(|snapshot, _| {
            Ok(self.shelf.has_only_copy(&snapshot.session(id)?, &snapshot.transcripts(id)?))
        })
    }

    fn for_each_named(
        &self,
        ids: &[String],
        expiring: bool,
        act: impl Fn(&Session, &[&Transcript]) -> Result<Option<KeptCopy>, KeepError>,
    ) -> Result<Keep, Error> {
        self.look(|snapshot, view| {
            // Every id is looked up first, so that a mistyped one changes nothing.
            let mut sessions =
                ids.iter().map(|id| snapshot.session(id)).collect::<Result<Vec<_>, _>>()?;
            if expiring {
                sessions.extend(snapshot.sessions().into_iter().filter(|session| session.expiring));
            }
            let mut seen = HashSet::new();
            sessions.retain(|session| seen.insert(session.full_id()));
            let row = |session: &Session| {
                let transcripts = snapshot.transcripts(&session.full_id()).unwrap_or_default();
                let is_only_copy = self.shelf.has_only_copy(session, &transcripts);
                let (outcome, copy, problem) = match act(session, &transcripts) {
                    Ok(Some(copy)) => (KeepOutcome::Kept, Some(copy), None),
                    Ok(None) => (KeepOutcome::Forgotten, None, None),
                    Err(error) => (KeepOutcome::Failed, None, Some(error.to_string())),
                };
                let Session { harness, id, short_id, title, .. } = session.clone();
                KeptSession { harness, id, short_id, title, outcome, copy, is_only_copy, problem }
            };
            Ok(Keep {
                schema_version: SCHEMA_VERSION,
                sessions: sessions.iter().map(row).collect(),
                warnings: self.warnings(view, snapshot.warnings()),
            })
        })
    }
}

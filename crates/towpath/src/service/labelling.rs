//! Renaming, starring and hiding sessions.

use towpath_session_index::LabelChange;
use towpath_session_model::{Session, SessionQuery};

use super::Towpath;
use super::keeping::named;
use crate::Error;
use crate::documents::{Labelled, SCHEMA_VERSION};

impl Towpath {
    /// Renames, stars or hides each of these sessions, in Towpath's own state.
    pub fn label(
        &self,
        sessions: impl IntoIterator<Item: Into<SessionQuery>>,
        change: &LabelChange,
    ) -> Result<Labelled, Error> {
        let queries = self.resolve_all(sessions);
        let sessions = self.look(|snapshot, _| named(snapshot, &queries))?;
        let keys = Vec::from_iter(sessions.iter().map(Session::key));
        self.catalog.label(&keys, change)?;
        let sessions = self.look(|snapshot, _| named(snapshot, &self.resolve_all(keys)))?;
        Ok(Labelled { schema_version: SCHEMA_VERSION, sessions })
    }
}

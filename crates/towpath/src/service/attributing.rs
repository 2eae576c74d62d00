//! Going from code back to sessions.

use std::path::Path;

use towpath_session_index::AgentTrace;

use super::Towpath;
use crate::Error;
use crate::documents::{Blame, SCHEMA_VERSION, Who};

impl Towpath {
    /// Finds the sessions behind a commit, `PATH`, `PATH:LINE`, a branch, a pull request's URL or
    /// number, or a work reference. Paths and revisions start from the environment's folder.
    pub fn who(&self, thing: &str) -> Result<Who, Error> {
        let who = self.look(|snapshot, open| {
            snapshot.who(thing, self.environment.cwd()).map(|found| Who {
                schema_version: SCHEMA_VERSION,
                commit: found.commit,
                sessions: found.sessions,
                warnings: [open.warnings(), found.warnings].concat(),
            })
        })?;
        #[cfg(feature = "github")]
        let who = self.with_maker_in_queue(thing, who);
        Ok(who)
    }

    /// The session behind each line of a file, as it is now.
    pub fn blame(&self, file: &Path) -> Result<Blame, Error> {
        self.look(|snapshot, open| {
            let mut found = snapshot.blame(file, self.environment.cwd())?;
            Ok(Blame {
                schema_version: SCHEMA_VERSION,
                revision: found.revision,
                file: found.files.pop().expect("one file was asked about"),
                sessions: found.sessions,
                warnings: [open.warnings(), found.warnings].concat(),
            })
        })
    }

    /// The same for `PATH`, `PATH:LINE` or the lines that a commit adds, as an Agent Trace record.
    pub fn agent_trace(&self, thing: &str) -> Result<AgentTrace, Error> {
        let found = self.look(|snapshot, _| snapshot.provenance(thing, self.environment.cwd()))?;
        Ok(AgentTrace::new(&found, self.now()))
    }

    /// The same for a file, whatever its name.
    pub fn agent_trace_of_file(&self, file: &Path) -> Result<AgentTrace, Error> {
        let found = self.look(|snapshot, _| snapshot.blame(file, self.environment.cwd()))?;
        Ok(AgentTrace::new(&found, self.now()))
    }
}

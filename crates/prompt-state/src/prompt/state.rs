//! What one session's sections have saved.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::{Object, PrepareError, Secrets};

/// One entry of a [`StateLog`]. As JSON it is a stored format: every release reads what earlier ones wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum Record {
    /// A section's state, in place of any before it.
    #[serde(rename = "prompt_state")]
    Section {
        /// The section's id.
        section: String,
        /// Its state, with secrets redacted.
        state: serde_json::Map<String, serde_json::Value>,
    },
    /// Every record before it is void.
    #[serde(rename = "prompt_state_cleared")]
    Cleared,
}

/// Where one session's records are kept, apart from its conversation, so that no compaction drops them.
pub trait StateLog: Send + Sync {
    /// Every record, oldest first. A log that has none, or is not there, is empty.
    fn load(&self) -> impl Future<Output = io::Result<Vec<Record>>> + Send;

    /// Adds a record, and ends only once that would survive a crash.
    fn append(&self, record: &Record) -> impl Future<Output = io::Result<()>> + Send;
}

/// A session's log, with the last state of each section.
#[derive(Debug)]
pub struct State<L> {
    log: L,
    secrets: Secrets,
    /// None until the log has been read, and while it is not known whether a write reached it.
    sections: Option<BTreeMap<String, Object>>,
}

impl<L: StateLog> State<L> {
    /// The state in a log, which is read at first need. For a session that is resumed, give its old log.
    pub fn new(log: L) -> Self {
        Self { log, secrets: Secrets::default(), sections: None }
    }

    /// Keeps these secrets out of whatever is saved from now on.
    pub fn set_secrets(&mut self, secrets: Secrets) {
        self.secrets = secrets;
    }

    /// Copies the state to a fork's log. Afterwards the two share nothing.
    pub async fn fork<M: StateLog>(&mut self, log: M) -> Result<State<M>, PrepareError> {
        let mut fork = State { log, secrets: self.secrets.clone(), sections: None };
        for (id, state) in self.sections().await?.clone() {
            fork.save(&id, state).await?;
        }
        Ok(fork)
    }

    /// Forgets every section's state, for a new conversation or another workspace.
    pub async fn clear(&mut self) -> Result<(), PrepareError> {
        if self.sections().await.is_ok_and(|sections| sections.is_empty()) {
            return Ok(());
        }
        self.write(Record::Cleared).await
    }

    pub(super) async fn section(&mut self, id: &str) -> Result<Option<Object>, PrepareError> {
        Ok(self.sections().await?.get(id).cloned())
    }

    pub(super) async fn save(&mut self, id: &str, state: Object) -> Result<(), PrepareError> {
        let state = self.secrets.redact_object(state);
        if self.sections().await?.get(id) == Some(&state) {
            return Ok(());
        }
        self.write(Record::Section { section: id.to_owned(), state }).await
    }

    async fn write(&mut self, record: Record) -> Result<(), PrepareError> {
        let mut sections = self.sections.take().unwrap_or_default();
        self.log.append(&record).await.map_err(PrepareError::Save)?;
        apply(&mut sections, record);
        self.sections = Some(sections);
        Ok(())
    }

    async fn sections(&mut self) -> Result<&BTreeMap<String, Object>, PrepareError> {
        let mut sections = BTreeMap::new();
        if self.sections.is_none() {
            self.log
                .load()
                .await
                .map_err(PrepareError::Load)?
                .into_iter()
                .for_each(|record| apply(&mut sections, record));
        }
        Ok(self.sections.get_or_insert(sections))
    }
}

fn apply(sections: &mut BTreeMap<String, Object>, record: Record) {
    match record {
        Record::Section { section, state } => drop(sections.insert(section, state)),
        Record::Cleared => sections.clear(),
    }
}

//! What each linked pull request was last seen to be.

use std::path::Path;

use serde::{Deserialize, Serialize};
use towpath_platform::store::{Folder, StoreError, Versioned};
use towpath_session_model::Timestamp;

use crate::{ProblemKind, Pull, PullName, PullState};

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) seen: Option<Seen>,
    /// Why the last look failed, if it did.
    pub(super) failure: Option<ProblemKind>,
}

impl Versioned for Record {
    const VERSION: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Seen {
    pub(super) id: String,
    /// Its present name, which after a rename is not the one that it is filed under.
    pub(super) name: PullName,
    pub(super) title: String,
    pub(super) head: String,
    pub(super) base: String,
    pub(super) state: PullState,
    pub(super) created_at: Timestamp,
    pub(super) checked_at: Timestamp,
}

pub(super) struct Known(Folder<Record>);

impl Known {
    pub(super) fn new(state_folder: &Path) -> Self {
        Self(Folder::new(state_folder.join("pull-requests")))
    }

    pub(super) fn read(&self, name: &PullName) -> Result<Record, StoreError> {
        Ok(self.0.read(&file(name))?.unwrap_or_default())
    }

    /// A slow answer does not replace a later one.
    pub(super) fn saw(
        &self,
        name: &PullName,
        pull: &Pull,
        checked_at: Timestamp,
    ) -> Result<(), StoreError> {
        let Pull { id, name: present, title, head, base, state, created_at, .. } = pull.clone();
        let seen = Seen { id, name: present, title, head, base, state, created_at, checked_at };
        self.0.lock()?.update(&file(name), |old| {
            let is_later = |old: Record| old.seen.is_some_and(|old| old.checked_at > checked_at);
            (!old.is_some_and(is_later)).then_some(Record { seen: Some(seen), failure: None })
        })
    }

    pub(super) fn failed(&self, name: &PullName, kind: ProblemKind) -> Result<(), StoreError> {
        self.0.lock()?.update(&file(name), |old| {
            Some(Record { failure: Some(kind), ..old.unwrap_or_default() })
        })
    }
}

fn file(name: &PullName) -> String {
    format!("{}+{}", name.repo.key(), name.number)
}

//! The names, stars and hiding that the user gives to sessions: `labels.json` in the state folder.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use towpath_platform::store::{Folder, StoreError, Versioned};
use towpath_session_model::{Provider, SessionKey};

use crate::Catalog;
use crate::excerpt::Draft;
use crate::roster::Group;

const FILE: &str = "labels";

/// A stored format: every release must read what earlier ones wrote.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    sessions: BTreeMap<SessionKey, Label>,
}

impl Versioned for Record {
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub(crate) name: Option<String>,
    pub(crate) starred: bool,
    pub(crate) hidden: bool,
}

/// A change to how a session is listed. The harness's files are not touched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelChange {
    /// Gives it this title, masked and cut like any other. A blank one gives its own back.
    Name(String),
    /// Stars it, or takes the star away.
    Starred(bool),
    /// Leaves it out of listings and searches unless they ask for all, or brings it back.
    Hidden(bool),
}

impl Catalog {
    /// Makes one change to each of these sessions.
    pub fn label(&self, sessions: &[SessionKey], change: &LabelChange) -> Result<(), StoreError> {
        let Some(folder) = self.options.labels.as_deref() else { return Ok(()) };
        store(folder).lock()?.update(FILE, |record| {
            let mut record = record.unwrap_or_default();
            for session in sessions {
                let label = record.sessions.entry(session.clone()).or_default();
                match change {
                    LabelChange::Name(name) => {
                        label.name = Draft::new(name.as_str().into()).title()
                    }
                    LabelChange::Starred(starred) => label.starred = *starred,
                    LabelChange::Hidden(hidden) => label.hidden = *hidden,
                }
            }
            record.sessions.retain(|_, label| *label != Label::default());
            Some(record)
        })
    }

    pub(crate) fn add_labels(&self, groups: &mut [Group]) -> Result<(), StoreError> {
        let Some(folder) = self.options.labels.as_deref() else { return Ok(()) };
        let Some(mut record) = store(folder).read(FILE)? else { return Ok(()) };
        let harnesses = Vec::from_iter(self.providers().map(Provider::harness));
        for group in groups {
            let key =
                SessionKey { harness: harnesses[group.provider].clone(), id: group.id.clone() };
            group.label = record.sessions.remove(&key).unwrap_or_default();
        }
        Ok(())
    }
}

fn store(folder: &Path) -> Folder<Record> {
    Folder::new(folder.to_owned())
}

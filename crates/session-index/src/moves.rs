//! Folders that are gone, and where the user said that they went: `moves.json` in the state folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use towpath_platform::store::{Folder, StoreError, Versioned};
use towpath_session_model::{Session, SessionKey, Warning};

const FILE: &str = "moves";

/// A stored format: every release must read what earlier ones wrote.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    sessions: BTreeMap<SessionKey, PathBuf>,
    folders: BTreeMap<PathBuf, PathBuf>,
}

impl Versioned for Record {
    const VERSION: u32 = 1;
}

pub(crate) struct Moves {
    store: Option<Folder<Record>>,
    record: Record,
    pub(crate) warning: Option<Warning>,
    /// Many sessions share a folder.
    is_there: RwLock<HashMap<PathBuf, bool>>,
}

impl Moves {
    pub(crate) fn open(folder: Option<&Path>) -> Self {
        let store = folder.map(|folder| Folder::new(folder.to_owned()));
        let (record, warning) = match store.as_ref().map_or(Ok(None), |store| store.read(FILE)) {
            Ok(record) => (record.unwrap_or_default(), None),
            Err(error) => (
                Record::default(),
                Some(error.into_warning("where folders have moved cannot be remembered")),
            ),
        };
        Self { store, record, warning, is_there: RwLock::default() }
    }

    /// Notes whether a session's folder is gone, and follows it if so.
    pub(crate) fn follow(&self, session: &mut Session) {
        if session.resume_cwd.as_ref().is_none_or(|folder| !self.is_there(folder))
            && let Some(folder) = self.record.sessions.get(&session.key())
        {
            session.resume_cwd = Some(folder.clone());
        }
        if let Some(folder) = session.resume_cwd.as_ref().filter(|folder| !self.is_there(folder)) {
            session.folder_gone = true;
            session.moved_to = self.successor(folder);
        }
    }

    /// Another folder for a session whose own is still there is for that once.
    pub(crate) fn remember(&self, session: &Session, to: &Path) -> Result<(), StoreError> {
        let key = session.key();
        let has_own_folder = session.resume_cwd.is_some()
            && !session.folder_gone
            && self.record.sessions.get(&key) != session.resume_cwd.as_ref();
        let Some(store) = self.store.as_ref().filter(|_| !has_own_folder) else { return Ok(()) };
        store.lock()?.update(FILE, |record| {
            let mut record = record.unwrap_or_default();
            record.sessions.insert(key, to.to_owned());
            if let Some(from) = session.resume_cwd.as_ref().filter(|_| session.folder_gone) {
                let (from, to) = self.what_moved(from, to);
                record.folders.insert(from.to_owned(), to.to_owned());
            }
            Some(record)
        })
    }

    /// If `old/src` is now `new/src` and `old` is gone, all of `old` has moved.
    fn what_moved<'p>(&self, mut from: &'p Path, mut to: &'p Path) -> (&'p Path, &'p Path) {
        while from.file_name() == to.file_name()
            && let Some(parents) =
                from.parent().filter(|above| !self.is_there(above)).zip(to.parent())
        {
            (from, to) = parents;
        }
        (from, to)
    }

    fn successor(&self, folder: &Path) -> Option<PathBuf> {
        folder.ancestors().find_map(|moved| {
            let below = folder.strip_prefix(moved).ok()?;
            let place = PathBuf::from_iter(
                self.record.folders.get(moved)?.components().chain(below.components()),
            );
            self.is_there(&place).then_some(place)
        })
    }

    pub(crate) fn is_there(&self, folder: &Path) -> bool {
        if let Some(&is_there) =
            self.is_there.read().unwrap_or_else(PoisonError::into_inner).get(folder)
        {
            return is_there;
        }
        let is_there = folder.is_absolute() && folder.is_dir();
        self.is_there
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(folder.to_owned(), is_there);
        is_there
    }
}

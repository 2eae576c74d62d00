//! Each session's saved history: `HARNESS/ID.json` in the state folder.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use towpath_git_evidence::History;
use towpath_platform::store::{Folder, StoreError, Versioned};
use towpath_session_model::{Session, SessionId, Timestamp, Warning};
use xxhash_rust::xxh3::xxh3_64;

use crate::Catalog;
use crate::saved_edits::SavedEdits;

/// Saving waits for the disk and not the processor, and the disk can flush several files at once.
const WRITERS: usize = 8;

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The harness's folder that the session was found in.
    store: String,
    launch_cwd: Option<PathBuf>,
    created_at: Option<Timestamp>,
    forked_from: Option<SessionId>,
    pub(crate) work: History,
    /// Stands for the edits that were last saved with it, if any were.
    #[serde(default)]
    edits_mark: Option<u32>,
}

impl Versioned for Record {
    const VERSION: u32 = 2;
}

impl Record {
    /// False if it was saved before the session was found to be a fork, and so has the parent's work.
    pub(crate) fn is_all_its_own(&self, session: &Session) -> bool {
        self.forked_from.is_some() || session.forked_from.is_none()
    }

    /// Whether it has work from an earlier transcript of this id, which was deleted and begun again.
    pub(crate) fn precedes(&self, session: &Session) -> bool {
        self.is_all_its_own(session)
            && self.created_at.zip(session.created_at).is_some_and(|(saved, now)| saved < now)
    }

    /// Fills in a session that is known by its id alone.
    pub(crate) fn revive(&self, session: &mut Session) {
        session.launch_cwd.clone_from(&self.launch_cwd);
        session.resume_cwd.clone_from(&self.launch_cwd);
        session.forked_from.clone_from(&self.forked_from);
        session.created_at = self.created_at;
        session.last_activity_at = self.work.last_worked_at().max(self.created_at);
    }
}

/// A history that differs from what is saved.
pub(crate) struct Update {
    id: SessionId,
    old: Option<Record>,
    new: Record,
    was_begun_again: bool,
}

impl Update {
    fn has_new_edits(&self) -> bool {
        self.new.edits_mark != self.old.as_ref().and_then(|old| old.edits_mark)
    }
}

/// The histories of one provider's sessions.
pub(crate) struct Histories {
    folder: Option<Folder<Record>>,
    edits: Option<Folder<SavedEdits>>,
    store: String,
    /// The index of the provider for each of the harness's stores.
    stores: HashMap<PathBuf, usize>,
    /// Each saved session, and which writing of its file is there.
    pub(crate) ids: HashMap<SessionId, u64>,
    warnings: Mutex<Vec<Warning>>,
}

impl Histories {
    pub(crate) fn open(catalog: &Catalog, index: usize) -> Self {
        let provider = &catalog.providers[index];
        let folder = catalog.options.histories.as_deref();
        let path = folder.map(|folder| folder.join(provider.harness().as_str()));
        let edits = path.as_ref().map(|path| Folder::new(path.join("edits")));
        let folder = path.map(Folder::new);
        let store = provider.root().to_string_lossy().into_owned();
        let root = |&store: &usize| (catalog.providers[store].root().to_owned(), store);
        let stores = catalog.stores_like(index).iter().map(root).collect();
        let mut histories = Self {
            folder,
            edits,
            store,
            stores,
            ids: HashMap::default(),
            warnings: Mutex::default(),
        };
        let names = histories.folder.as_ref().and_then(|folder| histories.or_warn(folder.list()));
        histories.ids = names
            .into_iter()
            .flatten()
            .filter_map(|(name, writing)| Some((name.try_into().ok()?, writing)))
            .collect();
        histories
    }

    fn or_warn<T>(&self, result: Result<T, StoreError>) -> Option<T> {
        let warn = |error: StoreError| {
            let warning = error.into_warning("saved history cannot be used");
            self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
        };
        result.map_err(warn).ok()
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn read(&self, id: &SessionId) -> Option<Record> {
        self.or_warn(self.folder.as_ref().filter(|_| self.ids.contains_key(id))?.read(id.as_str()))?
    }

    pub(crate) fn read_edits(&self, id: &SessionId) -> Option<SavedEdits> {
        self.or_warn(self.edits.as_ref().filter(|_| self.ids.contains_key(id))?.read(id.as_str()))?
    }

    /// The index of the provider whose store the session was in, if that is read.
    pub(crate) fn store_of(&self, record: &Record) -> Option<usize> {
        self.stores.get(Path::new(&record.store)).copied()
    }

    /// Whether the session is simply in a store that is not read, such as a second account's, and not gone.
    pub(crate) fn is_elsewhere(&self, record: &Record) -> bool {
        self.store_of(record).is_none() && Path::new(&record.store).is_dir()
    }

    pub(crate) fn record(
        &self,
        session: &Session,
        work: History,
        edits_mark: Option<u32>,
    ) -> Record {
        Record {
            store: self.store.clone(),
            launch_cwd: session.launch_cwd.clone(),
            created_at: session.created_at,
            forked_from: session.forked_from.clone(),
            work,
            edits_mark,
        }
    }

    /// Stands for the fact that a session's file, as it is now, holds exactly `record`.
    pub(crate) fn hash(&self, id: &SessionId, record: &Record) -> Option<u64> {
        let bytes =
            postcard::to_extend(&(id, self.ids.get(id)?, record), Vec::with_capacity(1024)).ok()?;
        Some(xxh3_64(&bytes))
    }

    /// What to save so that `work` is the session's history, unless it is already.
    pub(crate) fn update(
        &self,
        session: &Session,
        old: Option<&Record>,
        work: History,
        edits_mark: Option<u32>,
    ) -> Option<Update> {
        // A file that cannot be read must not be replaced.
        if self.folder.is_none() || (old.is_none() && self.ids.contains_key(&session.id)) {
            return None;
        }
        let mut new = self.record(session, work, edits_mark.or(old.and_then(|old| old.edits_mark)));
        let earlier = old.filter(|old| old.precedes(session));
        new.created_at = earlier.map_or(new.created_at, |earlier| earlier.created_at);
        let was_begun_again = earlier.is_some();
        (old != Some(&new)).then(|| Update {
            id: session.id.clone(),
            old: old.cloned(),
            new,
            was_begun_again,
        })
    }

    /// Changes what is saved of a session, or else `unsaved`. Unlike [`save`](Self::save), it waits its turn.
    pub(crate) fn amend(
        &self,
        id: &SessionId,
        unsaved: Option<Record>,
        change: impl FnOnce(&mut History),
    ) -> Result<(), StoreError> {
        let Some(folder) = &self.folder else { return Ok(()) };
        folder.lock()?.update(id.as_str(), |old| {
            let mut new = old.clone().or(unsaved)?;
            change(&mut new.work);
            Some(new).filter(|new| old.as_ref() != Some(new))
        })
    }

    /// Saves what it can. What another run is saving, or has just saved, is left to the next run. Each
    /// update comes with the index of its session, by which `edits_of` gives its edits.
    pub(crate) fn save(
        &self,
        updates: &[(usize, &Update)],
        edits_of: &(dyn Fn(usize) -> SavedEdits + Sync),
    ) {
        let Some((folder, edits)) = self.folder.as_ref().zip(self.edits.as_ref()) else { return };
        if updates.is_empty() {
            return;
        }
        let Some(Some(lock)) = self.or_warn(folder.try_lock()) else { return };
        let has_edits = updates.iter().any(|(_, update)| update.has_new_edits());
        let edits_lock = has_edits.then(|| self.or_warn(edits.lock())).flatten();
        let save_edits = |session: usize, update: &Update| {
            self.or_warn(edits_lock.as_ref()?.update(update.id.as_str(), |saved| {
                let mut edits = edits_of(session);
                edits.add_saved(saved.unwrap_or_default(), update.was_begun_again);
                edits.transcripts.retain(|_, edits| !edits.is_empty());
                Some(edits)
            }))
        };
        let write = |updates: &[(usize, &Update)]| {
            updates.iter().try_for_each(|&(session, update)| {
                let Update { id, old, new, .. } = update;
                let mut new = new.clone();
                // The history must not say that edits are saved unless they are.
                if update.has_new_edits() && save_edits(session, update).is_none() {
                    new.edits_mark = old.as_ref().and_then(|old| old.edits_mark);
                }
                self.or_warn(lock.update(id.as_str(), |now| (now == *old).then_some(new)))
            })
        };
        thread::scope(|scope| {
            for share in updates.chunks(updates.len().div_ceil(WRITERS)) {
                scope.spawn(|| write(share));
            }
        });
    }
}

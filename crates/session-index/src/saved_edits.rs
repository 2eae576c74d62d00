//! The digests of each session's edits: `HARNESS/edits/ID.json` beside the saved histories. They are
//! larger than those, and a listing never reads them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use towpath_git_evidence::Edit;
use towpath_platform::parallel;
use towpath_platform::store::Versioned;
use towpath_session_model::SessionId;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::digest::Digest;
use crate::scan::File;
use crate::{ReadProgress, ReadStage, Snapshot};

/// A stored format: every release must read what earlier ones wrote.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct SavedEdits {
    /// By the id of the session, or of its subagent, whose file the harness may delete sooner.
    pub(crate) transcripts: BTreeMap<SessionId, Vec<Edit>>,
}

impl Versioned for SavedEdits {
    const VERSION: u32 = 1;
}

impl SavedEdits {
    /// Adds those of the transcripts that are gone, and of one that was deleted and begun again.
    pub(crate) fn add_saved(&mut self, saved: Self, was_begun_again: bool) {
        for (id, mut saved) in saved.transcripts {
            match self.transcripts.entry(id) {
                Entry::Vacant(gone) => _ = gone.insert(saved),
                Entry::Occupied(mut current) if was_begun_again => {
                    saved.retain(|edit| !current.get().iter().any(|other| other.is_same(edit)));
                    current.get_mut().splice(..0, saved);
                }
                Entry::Occupied(_) => {}
            }
        }
    }
}

impl Snapshot<'_> {
    /// Changes whenever the edits in a session's transcripts do. None if they have none, or if saving them
    /// would take another pass over a transcript.
    pub(crate) fn edits_mark(&self, session: usize) -> Option<u32> {
        if self.working_files(session).any(|file| self.lacks_edits(file)) {
            return None;
        }
        let mark = |file: &File| {
            let steps = self.scanner.digest(file)?.facts.work.edits_mark()?;
            Some(xxh3_64_with_seed(file.transcript.id.as_str().as_bytes(), steps.into()) as u32)
        };
        self.working_files(session).filter_map(mark).reduce(u32::wrapping_add)
    }

    fn lacks_edits(&self, file: &File) -> bool {
        let Some(Digest { facts, .. }) = self.scanner.digest(file) else { return false };
        facts.work.edits_mark().is_some()
            && !facts.has_edits_followed
            && !file.has_edits_read.load(Ordering::Relaxed)
    }

    /// Reads the edits that the first read of these sessions left out.
    pub(crate) fn catch_up_edits(&self, sessions: impl Iterator<Item = usize>) {
        let files = sessions.flat_map(|session| self.working_files(session));
        let mut due = Vec::from_iter(files.filter(|file| self.lacks_edits(file)));
        if due.is_empty() {
            return;
        }
        due.sort_by_key(|file| Reverse(file.version.size()));
        let done = AtomicUsize::new(0);
        parallel::map(&due, |file| {
            self.scanner.edits(file);
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            _ = self.scanner.catalog.report(ReadProgress {
                stage: ReadStage::Edits,
                done,
                total: due.len(),
            });
        });
        self.scanner.cache.flush();
    }

    /// Those in the transcripts that the session has now.
    pub(crate) fn current_edits(&self, session: usize) -> SavedEdits {
        let mut edits = SavedEdits::default();
        for file in self.working_files(session) {
            let Some(digest) = self.scanner.digest(file) else { continue };
            let has_some = digest.facts.work.edits_mark().is_some();
            let own = if has_some { self.scanner.edits(file) } else { Some(Vec::new()) };
            // What is saved of a file that has just gone must stay.
            if let Some(own) = own {
                edits.transcripts.entry(file.transcript.id.clone()).or_default().extend(own);
            }
        }
        edits
    }

    /// The edits of each of a session's transcripts, with those that are only saved. None if unknown.
    pub(crate) fn edits(&self, session: usize) -> Option<Vec<Vec<Edit>>> {
        let group = &self.groups[session];
        let histories = &self.histories[group.provider];
        let was_begun_again = histories
            .read(&group.id)
            .is_some_and(|record| record.precedes(&self.assemble(session)));
        let mut edits = self.current_edits(session);
        let lacks_subagents = group.subagent_count as usize > group.subagents.len();
        if group.is_expired() || lacks_subagents || was_begun_again {
            let saved = histories.read_edits(&group.id);
            if saved.is_none() && group.is_expired() {
                return None;
            }
            edits.add_saved(saved.unwrap_or_default(), was_begun_again);
        }
        let mut edits = edits.transcripts;
        // A subagent's own file has more of an edit than its parent's copy does.
        let own = edits.remove(&group.id);
        Some(edits.into_values().chain(own).collect())
    }
}

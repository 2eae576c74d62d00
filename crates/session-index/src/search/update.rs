//! Bringing the index up to date: many threads read, and one writes.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{io, thread};

use towpath_platform::parallel;
use towpath_session_model::Warning;
use towpath_session_model::reader::Buffer;
use tracing::debug;

use super::documents::{Document, Earlier, Source, Written};
use super::index::{Index, Indexed, Manifest, PassageId};
use super::passage::{Passage, Prepared};
use crate::cache::Key;
use crate::{ReadProgress, ReadStage, Snapshot};

/// How many passages may wait for the writer, which bounds memory.
const QUEUE: usize = 64;

/// What the index holds of each provider's store, in the order of the providers.
pub(super) struct Manifests(Vec<(Key, Manifest)>);

impl Manifests {
    pub(super) fn load(index: Index<'_>, snapshot: &Snapshot<'_>) -> rusqlite::Result<Self> {
        let providers = snapshot.scanner.catalog.providers();
        let stores =
            providers.map(|provider| Key::of(&provider.root().join(provider.harness().as_str())));
        stores.map(|store| Ok((store, index.manifest(store)?))).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn get(&self, snapshot: &Snapshot<'_>, document: &Document) -> Option<&Indexed> {
        self.0[snapshot.groups[document.session].provider].1.get(&document.key)
    }

    fn of(&mut self, snapshot: &Snapshot<'_>, document: &Document) -> &mut Manifest {
        &mut self.0[snapshot.groups[document.session].provider].1
    }

    fn is_current(&self, snapshot: &Snapshot<'_>, document: &Document) -> bool {
        self.get(snapshot, document).is_some_and(|indexed| indexed.signature == document.signature)
    }

    pub(super) fn are_current(&self, snapshot: &Snapshot<'_>, documents: &[Document]) -> bool {
        self.0.iter().map(|(_, manifest)| manifest.len()).sum::<usize>() == documents.len()
            && documents.iter().all(|document| self.is_current(snapshot, document))
    }
}

/// A document that is being indexed again.
struct Revision<'d> {
    document: &'d Document,
    has_only_grown: bool,
    old: Vec<PassageId>,
    new: Vec<PassageId>,
}

enum Step {
    Passage(Prepared),
    Done(io::Result<Written>),
}

/// Makes the index hold these documents and no others of their stores. Returns a warning for each
/// file that could not be read. If `on_progress` breaks, those not yet begun stay as they were.
pub(super) fn run(
    index: Index<'_>,
    snapshot: &Snapshot<'_>,
    documents: &[Document],
    on_progress: &(dyn Fn(ReadProgress) -> ControlFlow<()> + Sync),
) -> rusqlite::Result<Vec<Warning>> {
    let mut before = Manifests::load(index, snapshot)?;
    let mut after =
        Manifests(before.0.iter().map(|(store, _)| (*store, Manifest::default())).collect());
    let mut revisions = Vec::new();
    let mut jobs = Vec::new();
    for document in documents {
        let indexed = before.of(snapshot, document).remove(&document.key);
        if indexed.as_ref().is_none_or(|indexed| indexed.signature != document.signature) {
            let earlier = indexed.as_ref().map(|indexed| earlier(index, document, indexed));
            jobs.push((revisions.len(), document, earlier.transpose()?.flatten()));
            let old = indexed.as_ref().map_or_else(Vec::new, |indexed| indexed.passages.clone());
            let has_only_grown = document.file().is_some()
                && indexed.as_ref().is_some_and(|indexed| indexed.epoch == document.epoch);
            revisions.push(Revision { document, has_only_grown, old, new: Vec::new() });
        }
        after.of(snapshot, document).extend(indexed.map(|indexed| (document.key, indexed)));
    }
    let mut unwanted = Vec::new();
    let mut warnings = Vec::new();
    for (key, gone) in before.0.into_iter().flat_map(|(_, manifest)| manifest) {
        index.set_bookmark(key, None)?;
        unwanted.extend(gone.passages);
    }

    let mut has_lost_text = !unwanted.is_empty();
    let mut grown = HashSet::new();
    let mut renamed = HashSet::new();

    let named =
        revisions.iter().filter(|revision| matches!(revision.document.source, Source::Names));
    snapshot.preload(&Vec::from_iter(named.map(|revision| revision.document.session)));
    debug!(documents = documents.len(), changed = jobs.len(), "updating the search index");
    let (sender, steps) = mpsc::sync_channel(QUEUE);
    thread::scope(|scope| {
        // Sending fails only if the writer has given up, and then the rest need not be read.
        scope.spawn(move || {
            let done = AtomicUsize::new(0);
            let total = jobs.len();
            let is_stopped = AtomicBool::new(false);
            parallel::map_with(jobs, Buffer::default, |buffer, (job, document, earlier)| {
                if is_stopped.load(Ordering::Relaxed) {
                    return;
                }
                let emit = |passage| drop(sender.send((job, Step::Passage(passage))));
                let written = document.write(snapshot, earlier, buffer, emit);
                let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                let progress = ReadProgress { stage: ReadStage::SearchIndex, done, total };
                let stops = sender.send((job, Step::Done(written))).is_err()
                    || on_progress(progress).is_break();
                is_stopped.fetch_or(stops, Ordering::Relaxed);
            });
        });
        for (job, step) in steps {
            let Revision { document, has_only_grown, old, new } = &mut revisions[job];
            match step {
                Step::Passage(passage) => revisions[job].add(index, &passage)?,
                Step::Done(Ok(written)) => {
                    let kept = if written.continues { old.len().saturating_sub(1) } else { 0 };
                    let replaced = Vec::from_iter(old.drain(kept..).filter(|id| !new.contains(id)));
                    if written.continues || *has_only_grown {
                        grown.insert(document.session);
                    } else if !replaced.is_empty() && !matches!(document.source, Source::Names) {
                        has_lost_text = true;
                    } else if !replaced.is_empty() {
                        renamed.insert(document.session);
                    }
                    unwanted.extend(replaced);
                    let passages = [old.as_slice(), new].concat();
                    let indexed =
                        Indexed { signature: document.signature, epoch: document.epoch, passages };
                    after.of(snapshot, document).insert(document.key, indexed);
                    index.set_bookmark(document.key, written.bookmark.as_ref())?;
                }
                Step::Done(Err(error)) => {
                    has_lost_text |= !old.is_empty();
                    unwanted.extend(old.iter().chain(&*new));
                    after.of(snapshot, document).remove(&document.key);
                    let file = document.file().map(|file| &snapshot.files[file]);
                    warnings.extend(
                        file.map(|file| Warning::unreadable(file.transcript.locator(), &error)),
                    );
                }
            }
        }
        Ok::<_, rusqlite::Error>(())
    })?;

    // FTS5 writes out all that it holds whenever a row id is lower than the one before.
    unwanted.sort_unstable();
    unwanted.dedup();
    unwanted.into_iter().try_for_each(|id| index.remove(id))?;
    // A session's names change as it goes on. Otherwise the file that they were in has been edited.
    if has_lost_text || !renamed.is_subset(&grown) {
        index.purge()?;
    }
    after.0.iter().try_for_each(|(store, manifest)| index.set_manifest(*store, manifest))?;
    Ok(warnings)
}

fn earlier(
    index: Index<'_>,
    document: &Document,
    indexed: &Indexed,
) -> rusqlite::Result<Option<Earlier>> {
    let Some(bookmark) = index.bookmark(document.key)? else { return Ok(None) };
    let last = indexed.passages.last().map(|&id| Passage::from_stored(&index.stored(id)?));
    Ok(Some(Earlier { bookmark, last: last.transpose()?.unwrap_or_default() }))
}

impl Revision<'_> {
    /// Most appends are tool results, which change no passage. The one that this would replace stays.
    fn add(&mut self, index: Index<'_>, passage: &Prepared) -> rusqlite::Result<()> {
        let counterpart = match self.document.file() {
            Some(_) => self.old.last().filter(|_| self.new.is_empty()),
            None => self.old.get(self.new.len()),
        };
        self.new.push(match counterpart {
            Some(&id) if index.stored(id)? == passage.stored => id,
            _ => index.add(passage)?,
        });
        Ok(())
    }
}

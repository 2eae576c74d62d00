//! Bringing every transcript's digest up to date, reading as little as possible.

mod discovery;

use std::cmp::Reverse;
use std::io;
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use foldhash::HashMap;
use towpath_git_evidence::{Edit, RecorderState};
use towpath_platform::parallel;
use towpath_session_model::reader::Buffer;
use towpath_session_model::{Provider, Storage, Transcript, Version, Warning};
use tracing::{debug, trace};

use crate::cache::{Cache, Key};
use crate::card::{self, Card};
use crate::digest::{Detail, Digest, Facts, Lineage, Told};
use crate::fold::Fold;
use crate::usage::Call;
use crate::{Catalog, CatalogOptions};

/// How many digests one thread takes from the cache at a time.
const BATCH: usize = 32;

/// A run that has more than this to read from the start leaves the edits until something needs them.
const MAX_BYTES_WITH_EDITS: u64 = 16 << 20;

/// Whether a read keeps the digests of a transcript's edits. One that has them never loses them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edits {
    AsBefore,
    /// Also if it has to start from the beginning anyway.
    IfCheap,
    Needed,
}

/// How far the reading of new and changed transcripts has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadProgress {
    /// What they are being read for.
    pub stage: ReadStage,
    /// How many have been read.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// What transcripts are being read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadStage {
    /// The cache, which every call needs.
    Transcripts,
    /// The search index.
    SearchIndex,
    /// The lines that they wrote.
    Edits,
    /// A search of what their tools printed and wrote.
    ToolOutput,
}

/// A transcript, and what was read from it.
pub(crate) struct File {
    /// An index into the catalog's providers.
    pub(crate) provider: usize,
    pub(crate) transcript: Transcript,
    pub(crate) key: Key,
    pub(crate) version: Version,
    /// What its card has, if that is current.
    signature: u64,
    /// None if it cannot be read.
    pub(crate) card: Option<Box<Card>>,
    /// Set once its edits have been read in this run, which its loaded digest may not say.
    pub(crate) has_edits_read: AtomicBool,
    /// Loaded on first need, by [`Scanner::digest`].
    digest: OnceLock<Option<Box<Digest>>>,
}

impl File {
    pub(crate) fn set_digest(&mut self, digest: Option<Box<Digest>>) {
        self.card = digest.as_ref().map(|digest| Box::new(Card::of(digest)));
        self.digest = digest.into();
    }
}

/// The indexes of one provider's files, which stand together.
pub(crate) fn files_of(provider: usize, files: &[File]) -> Range<usize> {
    let start = |provider| files.partition_point(|file| file.provider < provider);
    start(provider)..start(provider + 1)
}

pub(crate) struct Scanner<'c> {
    pub(crate) catalog: &'c Catalog,
    pub(crate) cache: Cache,
    /// For each provider, the part of a recipe that its files have in common.
    recipes: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) files: Vec<File>,
    /// For each provider, how long its harness lets a transcript lie.
    pub(crate) retentions: Vec<Retention>,
    pub(crate) unread_databases: Vec<Option<Warning>>,
    pub(crate) warnings: Vec<Warning>,
    /// A file went away after it was found, perhaps to another folder.
    has_lost_file: bool,
}

impl Scan {
    fn unreadable(&mut self, transcript: &Transcript, error: &io::Error) {
        self.has_lost_file |=
            error.kind() == io::ErrorKind::NotFound && !transcript.path.is_symlink();
        self.warnings.push(Warning::unreadable(transcript.locator(), error));
    }
}

impl<'c> Scanner<'c> {
    pub(crate) fn new(catalog: &'c Catalog) -> Self {
        let patterns = catalog.options.work_refs.expressions();
        let recipe = |provider: &dyn Provider| {
            card::hash((
                env!("CARGO_PKG_VERSION"),
                provider.harness(),
                provider.revision(),
                &patterns,
                home_of(provider, &catalog.options),
            ))
        };
        Self {
            catalog,
            cache: Cache::new(&catalog.options),
            recipes: catalog.providers().map(recipe).collect(),
        }
    }

    pub(crate) fn provider(&self, file: &File) -> &'c dyn Provider {
        &*self.catalog.providers[file.provider]
    }

    pub(crate) fn recipe(&self, provider: usize, transcript: &Transcript) -> u64 {
        let Transcript { id, role, parent, sidecar, .. } = transcript;
        let sidecar = sidecar.as_ref().map(|sidecar| sidecar.version);
        card::hash((self.recipes[provider], id, role, parent, sidecar))
    }

    /// Every transcript, in the order of their providers and then of their locators.
    pub(crate) fn scan(&self) -> Scan {
        let scan_once = || self.scan_once(&|reading| self.catalog.report(reading));
        let scan = scan_once();
        if scan.has_lost_file { scan_once() } else { scan }
    }

    pub(crate) fn scan_once(
        &self,
        on_progress: &(dyn Fn(ReadProgress) -> ControlFlow<()> + Sync),
    ) -> Scan {
        let stores: Vec<Key> =
            self.catalog.providers().map(|provider| Key::of(provider.root())).collect();
        let (mut cached, found) = parallel::join(|| self.cache.cards(&stores), || self.discover());
        let mut scan = self.look_at(found);

        let mut stale = Vec::new();
        for (index, file) in scan.files.iter_mut().enumerate() {
            match cached.remove(&file.key) {
                Some(card) if card.signature == file.signature => file.card = Some(card),
                earlier => stale.push((index, earlier.map(|_| file.key))),
            }
        }
        debug!(
            transcripts = scan.files.len(),
            changed = stale.len(),
            gone = cached.len(),
            "compared the stores with the cache"
        );
        // What is left was deleted, or moved and is now among the stale under another path.
        let gone: HashMap<_, Key> =
            cached.iter().filter_map(|(key, card)| Some((card.file_id?, *key))).collect();

        // Largest first, so that no thread starts a huge file when the others are nearly done.
        stale.sort_by_key(|&(index, _)| Reverse(scan.files[index].version.size()));
        let new_files = stale.iter().filter(|(_, earlier)| earlier.is_none());
        let new_bytes: u64 = new_files.map(|&(index, _)| scan.files[index].version.size()).sum();
        let edits =
            if new_bytes <= MAX_BYTES_WITH_EDITS { Edits::IfCheap } else { Edits::AsBefore };
        let done = AtomicUsize::new(0);
        let total = stale.len();
        let is_stopped = AtomicBool::new(false);
        let read = |buffer: &mut Buffer, (index, key): (usize, Option<Key>)| {
            if is_stopped.load(Ordering::Relaxed) {
                return None;
            }
            let file = &scan.files[index];
            let earlier = key.or_else(|| gone.get(&file.version.file_id()?).copied());
            let digest =
                self.read(file, earlier, None, edits, buffer).map(|(digest, _)| Box::new(digest));
            let reading = ReadProgress {
                stage: ReadStage::Transcripts,
                done: done.fetch_add(1, Ordering::Relaxed) + 1,
                total,
            };
            is_stopped.fetch_or(on_progress(reading).is_break(), Ordering::Relaxed);
            Some((index, digest))
        };
        for (index, result) in
            parallel::map_with(stale, Buffer::default, read).into_iter().flatten()
        {
            match result {
                Ok(digest) => scan.files[index].set_digest(Some(digest)),
                Err(error) => {
                    let transcript = scan.files[index].transcript.clone();
                    scan.unreadable(&transcript, &error);
                }
            }
        }
        let has_changes = total > 0 || !cached.is_empty();
        cached.into_keys().for_each(|key| self.cache.remove(key));
        self.cache.flush();
        if has_changes {
            self.cache.scrub();
        }
        scan
    }

    /// Reads what is new in a file since the row cached under `earlier`, and caches the result.
    ///
    /// A `lineage` replaces the cached one. If it leaves out other entries, reading starts over.
    pub(crate) fn read(
        &self,
        file: &File,
        earlier: Option<Key>,
        lineage: Option<&Lineage>,
        edits: Edits,
        buffer: &mut Buffer,
    ) -> io::Result<(Digest, Detail)> {
        let provider = self.provider(file);
        let recipe = self.recipe(file.provider, &file.transcript);
        let mut decoder = provider.decoder(&file.transcript);
        let earlier = earlier.and_then(|key| self.cache.get(key));
        let had_edits = earlier.as_ref().is_some_and(|(digest, _)| digest.facts.has_edits_followed);
        let earlier_text = earlier.as_ref().map(|(digest, _)| (digest.epoch, digest.facts.told));
        let earlier = earlier.filter(|(digest, detail)| {
            digest.recipe == recipe
                && (had_edits || edits != Edits::Needed)
                && lineage.is_none_or(|lineage| lineage.inherited == digest.lineage.inherited)
                && decoder.restore(&detail.decoder).is_ok()
        });
        let source = provider
            .open(&file.transcript, earlier.as_ref().map(|(digest, _)| &digest.checkpoint))?;
        trace!(transcript = ?file.transcript.locator(), continues = source.continues(), "reading");
        let continues = source.continues();
        let is_appended_to =
            file.transcript.storage == Storage::Lines && file.transcript.sidecar.is_none();
        let could_have_continued = earlier.is_some() || !is_appended_to;
        let (facts, detail, cached_lineage) = match earlier {
            Some((digest, detail)) if continues => (digest.facts, detail, digest.lineage),
            _ => {
                decoder = provider.decoder(&file.transcript);
                let mut detail = Detail::default();
                if had_edits || edits != Edits::AsBefore {
                    detail.progress = RecorderState::following_edits();
                }
                let facts =
                    Facts { told: (!is_appended_to).then(Told::default), ..Facts::default() };
                (facts, detail, Lineage::default())
            }
        };
        let lineage = lineage.cloned().unwrap_or(cached_lineage);

        let options = &self.catalog.options;
        let is_scratch = |folder: &Path| provider.is_scratch(folder);
        let home = home_of(provider, options);
        let mut fold = Fold::new(facts, detail, lineage.inherited, options, home, &is_scratch);
        fold.untold = earlier_text.and_then(|(_, told)| told);
        let checkpoint = source.read_with_offsets(buffer, |offset, record| {
            fold.start_record(offset, &*decoder);
            decoder.decode(record, &mut fold)
        })?;
        let has_only_grown = continues || (!is_appended_to && fold.untold.is_none());
        let epoch = match earlier_text {
            Some((epoch, _)) if has_only_grown => epoch,
            _ => card::signature(&file.version, recipe),
        };
        let (facts, mut detail) = fold.finish();
        detail.decoder = decoder.save();
        let digest = Digest { recipe, checkpoint, epoch, lineage, facts };
        self.cache.put(file.key, Key::of(provider.root()), &digest, &detail);
        if earlier_text.is_some() && could_have_continued && !has_only_grown {
            self.cache.note_rewritten(file.key);
        }
        Ok((digest, detail))
    }

    /// Loads the digests of several files, which is much faster than each on first need.
    pub(crate) fn preload<'f>(&self, files: impl Iterator<Item = &'f File>) {
        let files = files.filter(|file| file.card.is_some() && file.digest.get().is_none());
        let mut files: Vec<_> = files.map(|file| (file.key, file)).collect();
        // In the order of the table, so that no page is read twice.
        files.sort_unstable_by_key(|(key, _)| key.0);
        parallel::map(files.chunks(BATCH), |batch| {
            let digests = self.cache.digests(&Vec::from_iter(batch.iter().map(|(key, _)| *key)));
            for ((_, file), digest) in batch.iter().zip(digests) {
                if digest.as_ref().is_some_and(|digest| goes_with(digest, file)) {
                    file.digest.get_or_init(|| digest);
                }
            }
        });
    }

    /// None if the file cannot be read.
    pub(crate) fn digest<'f>(&self, file: &'f File) -> Option<&'f Digest> {
        if file.digest.get().is_none() {
            self.preload([file].into_iter());
        }
        file.digest
            .get_or_init(|| Some(Box::new(self.read_again(file, Edits::AsBefore)?.0)))
            .as_deref()
    }

    pub(crate) fn detail(&self, file: &File) -> Option<Detail> {
        let cached = self.cache.get(file.key).filter(|(digest, _)| goes_with(digest, file));
        cached.or_else(|| self.read_again(file, Edits::AsBefore)).map(|(_, detail)| detail)
    }

    /// The same as the calls in its detail, and much quicker to load.
    pub(crate) fn calls(&self, file: &File) -> Option<Vec<Call>> {
        let cached = self.cache.calls(file.key).filter(|(digest, _)| goes_with(digest, file));
        let read = || Some(self.read_again(file, Edits::AsBefore)?.1.calls);
        cached.map(|(_, calls)| calls).or_else(read)
    }

    /// Reads the file again if its edits were left out.
    pub(crate) fn edits(&self, file: &File) -> Option<Vec<Edit>> {
        let cached = self.cache.get(file.key).filter(|(digest, _)| goes_with(digest, file));
        let edits = cached.and_then(|(_, detail)| detail.progress.into_edits());
        let edits =
            edits.or_else(|| self.read_again(file, Edits::Needed)?.1.progress.into_edits())?;
        file.has_edits_read.store(true, Ordering::Relaxed);
        Some(edits)
    }

    /// For when the cache has lost a row, or another run has replaced it.
    fn read_again(&self, file: &File, edits: Edits) -> Option<(Digest, Detail)> {
        let key = file.key;
        let lineage = &file.card.as_ref()?.lineage;
        self.read(file, Some(key), Some(lineage), edits, &mut Buffer::default()).ok()
    }
}

/// What `~` meant to a store's sessions. A store outside the user's home may be someone's own `~/.NAME`.
fn home_of<'a>(provider: &'a dyn Provider, options: &'a CatalogOptions) -> Option<&'a Path> {
    let root = provider.root();
    let home = options.home.as_deref();
    if home.is_some_and(|home| root.starts_with(home)) {
        return home;
    }
    if root.ends_with(format!(".{}", provider.harness())) { root.parent() } else { home }
}

fn goes_with(digest: &Digest, file: &File) -> bool {
    let signature = card::signature(digest.checkpoint.version(), digest.recipe);
    file.card
        .as_ref()
        .is_some_and(|card| card.signature == signature && card.lineage == digest.lineage)
}

/// How long one harness lets transcripts lie.
#[derive(Clone, Copy)]
pub(crate) struct Retention {
    pub(crate) ordinary: Option<Duration>,
    pub(crate) desktop: Option<Duration>,
}

//! Bringing every transcript's digest up to date, reading as little as possible.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use foldhash::HashMap;
use rayon::prelude::*;
use towpath_session_model::reader::{Buffer, Source, Stamp};
use towpath_session_model::{Provider, Transcript, Warning};

use crate::Catalog;
use crate::cache::{Cache, Key};
use crate::digest::{Detail, Digest, Facts, Lineage};
use crate::fold::Fold;

/// A transcript that is a file, and what was read from it.
pub(crate) struct File {
    /// An index into the catalog's providers.
    pub(crate) provider: usize,
    pub(crate) transcript: Transcript,
    pub(crate) stamp: Stamp,
    /// None if it cannot be read.
    pub(crate) digest: Option<Box<Digest>>,
}

impl File {
    pub(crate) fn facts(&self) -> Option<&Facts> {
        self.digest.as_ref().map(|digest| &digest.facts)
    }
}

pub(crate) struct Scanner<'c> {
    pub(crate) catalog: &'c Catalog,
    pub(crate) cache: Cache,
}

#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) files: Vec<File>,
    pub(crate) warnings: Vec<Warning>,
    /// A file went away after it was found, perhaps to another folder.
    has_lost_file: bool,
}

impl Scan {
    fn unreadable(&mut self, transcript: &Transcript, error: &io::Error) {
        self.has_lost_file |=
            error.kind() == io::ErrorKind::NotFound && !transcript.path.is_symlink();
        self.warnings.push(Warning::unreadable(&transcript.path, error));
    }
}

impl<'c> Scanner<'c> {
    pub(crate) fn new(catalog: &'c Catalog) -> Self {
        Self { catalog, cache: Cache::new(&catalog.options) }
    }

    pub(crate) fn provider(&self, file: &File) -> &'c dyn Provider {
        &*self.catalog.providers[file.provider]
    }

    /// Every transcript, in the order of their paths.
    pub(crate) fn scan(&self) -> Scan {
        let scan = self.scan_once();
        if scan.has_lost_file { self.scan_once() } else { scan }
    }

    fn scan_once(&self) -> Scan {
        let stores: Vec<Key> =
            self.catalog.providers().map(|provider| Key::of(provider.root())).collect();
        let (mut scan, cached) = rayon::join(|| self.discover(), || self.cache.digests(&stores));
        let mut cached: HashMap<Key, Box<Digest>> = cached.into_iter().collect();

        let mut stale = Vec::new();
        for (index, file) in scan.files.iter_mut().enumerate() {
            let key = Key::of(&file.transcript.path);
            match cached.remove(&key) {
                Some(digest) if self.is_current(file, &digest) => file.digest = Some(digest),
                earlier => stale.push((index, earlier.map(|_| key))),
            }
        }
        // What is left was deleted, or moved and is now among the stale under another path.
        let gone: HashMap<_, Key> = cached
            .iter()
            .map(|(key, digest)| (digest.checkpoint.stamp().file_id(), *key))
            .collect();

        // Largest first, so that no thread starts a huge file when the others are nearly done.
        stale.sort_by_key(|&(index, _)| Reverse(scan.files[index].stamp.size()));
        let read = |buffer: &mut Buffer, (index, key): (usize, Option<Key>)| {
            let file = &scan.files[index];
            let earlier = key.or_else(|| gone.get(&file.stamp.file_id()).copied());
            (index, self.read(file, earlier, None, buffer).map(|(digest, _)| Box::new(digest)))
        };
        let results: Vec<_> =
            stale.into_iter().par_bridge().map_init(Buffer::default, read).collect();
        for (index, result) in results {
            match result {
                Ok(digest) => scan.files[index].digest = Some(digest),
                Err(error) => {
                    let transcript = scan.files[index].transcript.clone();
                    scan.unreadable(&transcript, &error);
                }
            }
        }
        cached.into_keys().for_each(|key| self.cache.remove(key));
        self.cache.flush();
        scan
    }

    fn discover(&self) -> Scan {
        let discoveries: Vec<_> =
            self.catalog.providers.par_iter().map(|provider| provider.discover()).collect();
        let mut scan = Scan::default();
        scan.files.reserve(discoveries.iter().map(|discovery| discovery.transcripts.len()).sum());
        for (provider, mut discovery) in discoveries.into_iter().enumerate() {
            scan.warnings.append(&mut discovery.warnings);
            discovery
                .transcripts
                .sort_unstable_by(|left, right| left.path.as_os_str().cmp(right.path.as_os_str()));
            let stamps: Vec<_> = discovery.transcripts.par_iter().map(stamp).collect();
            for (transcript, stamp) in discovery.transcripts.into_iter().zip(stamps) {
                match stamp {
                    Ok(stamp) => {
                        scan.files.push(File { provider, transcript, stamp, digest: None })
                    }
                    Err(error) => scan.unreadable(&transcript, &error),
                }
            }
        }
        scan
    }

    fn recipe(&self, file: &File) -> u64 {
        let (provider, transcript) = (self.provider(file), &file.transcript);
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), provider.harness(), provider.revision()).hash(&mut hasher);
        self.catalog.options.work_refs.expressions().hash(&mut hasher);
        (&transcript.id, transcript.role, &transcript.parent).hash(&mut hasher);
        hasher.finish()
    }

    fn is_current(&self, file: &File, digest: &Digest) -> bool {
        *digest.checkpoint.stamp() == file.stamp && digest.recipe == self.recipe(file)
    }

    /// Reads what is new in a file since the row cached under `earlier`, and caches the result.
    ///
    /// A `lineage` replaces the cached one. If it leaves out other entries, reading starts over.
    pub(crate) fn read(
        &self,
        file: &File,
        earlier: Option<Key>,
        lineage: Option<&Lineage>,
        buffer: &mut Buffer,
    ) -> io::Result<(Digest, Detail)> {
        let (provider, path, recipe) =
            (self.provider(file), &file.transcript.path, self.recipe(file));
        let mut decoder = provider.decoder(&file.transcript);
        let earlier = earlier.and_then(|key| self.cache.get(key)).filter(|(digest, detail)| {
            digest.recipe == recipe
                && lineage.is_none_or(|lineage| lineage.inherited == digest.lineage.inherited)
                && decoder.restore(&detail.decoder).is_ok()
        });
        let source = Source::open(path, earlier.as_ref().map(|(digest, _)| &digest.checkpoint))?;
        let (facts, detail, cached_lineage) = match earlier {
            Some((digest, detail)) if source.continues() => (digest.facts, detail, digest.lineage),
            _ => {
                decoder = provider.decoder(&file.transcript);
                Default::default()
            }
        };
        let lineage = lineage.cloned().unwrap_or(cached_lineage);

        let mut fold = Fold::new(facts, detail, lineage.inherited, &self.catalog.options);
        let checkpoint = source.read(buffer, |record| {
            fold.start_record();
            decoder.decode(record, &mut fold)
        })?;
        let (facts, mut detail) = fold.finish();
        detail.decoder = decoder.save();
        let digest = Digest { recipe, checkpoint, lineage, facts };
        self.cache.put(Key::of(path), Key::of(provider.root()), &digest, &detail);
        Ok((digest, detail))
    }

    /// The detail that goes with a file's digest.
    pub(crate) fn detail(&self, file: &File) -> Option<Detail> {
        let (digest, key) = (file.digest.as_ref()?, Key::of(&file.transcript.path));
        let cached = self.cache.get(key).filter(|(cached, _)| {
            (cached.recipe, &cached.checkpoint, &cached.lineage)
                == (digest.recipe, &digest.checkpoint, &digest.lineage)
        });
        let read =
            || self.read(file, Some(key), Some(&digest.lineage), &mut Buffer::default()).ok();
        cached.or_else(read).map(|(_, detail)| detail)
    }
}

/// Anything but a regular file is refused here, since opening a pipe would wait for ever.
fn stamp(transcript: &Transcript) -> io::Result<Stamp> {
    let metadata = transcript.path.metadata()?;
    if metadata.is_file() {
        Ok(Stamp::from(&metadata))
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

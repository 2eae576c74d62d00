//! Making a session's copy, and bringing it up to date.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use towpath_session_model::reader::{Buffer, Source};
use towpath_session_model::{Event, Kept, Provider, Role, Session, Timestamp, Transcript};

use super::bytes::{self, Comparison};
use super::manifest::{Identity, InnerPath, KeptFile, Manifest, change_time};
use super::{KeepError, KeptCopy, KeptStore, SET_ASIDE, at};

/// A file of the harness's that has to be copied.
struct Job {
    source: PathBuf,
    file: KeptFile,
    /// How many of its bytes its copy has already.
    held: u64,
    /// Its copy from before it was moved or compressed.
    moved_from: Option<KeptFile>,
    /// Its copy from before it was edited.
    edited_from: Option<PathBuf>,
}

impl KeptStore {
    /// Copies a session's `transcripts` and the files that go with them. What an earlier copy has
    /// and the harness no longer does stays.
    ///
    /// The copy follows a file that was edited, and the earlier one is set aside. It does not follow a
    /// transcript that has lost its end, which is an error once the other files are copied.
    pub fn keep(
        &self,
        provider: &dyn Provider,
        session: &Session,
        transcripts: &[&Transcript],
        now: Timestamp,
    ) -> Result<KeptCopy, KeepError> {
        if transcripts.is_empty() {
            return Err(KeepError::Gone);
        }
        let (manifests, id) = (self.manifests(&session.harness), session.id.as_str());
        let (lock, folder) = (manifests.lock()?, self.folder(&session.harness, id));
        let earlier = manifests.read(id)?.into_iter().flat_map(|manifest| manifest.files);
        let mut files = BTreeMap::from_iter(earlier.map(|file| (file.path.clone(), file)));

        let (mut left_behind, mut set_aside) = (Vec::new(), Vec::new());
        let (jobs, diverged) = jobs(provider, transcripts, &files, &folder)?;
        if let Some(path) = diverged.clone().filter(|_| jobs.is_empty()) {
            return Err(KeepError::Diverged { path });
        }
        for Job { source, mut file, held, moved_from, edited_from } in jobs {
            if let Some(old) = edited_from {
                set_aside.push(put_aside(&old, &folder).map_err(at(&old))?);
            }
            let (original, copy) = (File::open(&source).map_err(at(&source))?, file.copy(&folder));
            file.size =
                bytes::store(original, &copy, file.is_verbatim(), held).map_err(at(&copy))?;
            if let Some(moved) = moved_from {
                files.remove(&moved.path);
                left_behind.push(moved.copy(&folder));
            }
            files.insert(file.path.clone(), file);
        }

        let copies: HashSet<PathBuf> = files.values().map(|file| file.copy(&folder)).collect();
        let kept = KeptCopy {
            files: files.len(),
            bytes: files.values().map(|file| file.size).sum(),
            stored_bytes: copies.iter().filter_map(|copy| Some(copy.metadata().ok()?.len())).sum(),
            set_aside: set_aside.len(),
        };
        let store = provider.root().to_string_lossy().into_owned();
        lock.update(id, |_| {
            Some(Manifest { store, kept_at: now, files: files.into_values().collect() })
        })?;
        for moved in left_behind.iter().filter(|copy| !copies.contains(*copy) && copy.exists()) {
            fs::remove_file(moved).map_err(at(moved))?;
        }
        diverged.map_or(Ok(kept), |path| Err(KeepError::Diverged { path }))
    }
}

/// The files to copy, and a transcript that must not be.
fn jobs(
    provider: &dyn Provider,
    transcripts: &[&Transcript],
    kept: &BTreeMap<InnerPath, KeptFile>,
    folder: &Path,
) -> Result<(Vec<Job>, Option<PathBuf>), KeepError> {
    let root = provider.root();
    let by_key: HashMap<_, _> =
        kept.values().filter_map(|file| Some((file.key()?, file))).collect();
    let (mut jobs, mut diverged) = (Vec::new(), None);
    for (source, transcript) in sources(provider, transcripts)? {
        let path = InnerPath::try_from(source.strip_prefix(root).unwrap_or(&source).to_owned());
        let path = path.map_err(io::Error::other).map_err(at(&source))?;
        let metadata = source.metadata().map_err(at(&source))?;
        let file = KeptFile {
            path,
            size: 0,
            changed: Some(change_time(&metadata)),
            transcript: transcript.map(Identity::of),
        };
        let in_place = kept.get(&file.path);
        if in_place.is_some_and(|own| {
            own.changed.is_some() && own.is_current(&metadata) && own.copy(folder).exists()
        }) {
            continue;
        }
        let has_moved =
            |earlier: &&KeptFile| in_place.is_none() && !earlier.path.below(root).exists();
        let moved_from = file.key().and_then(|key| by_key.get(&key).copied()).filter(has_moved);
        let mut job =
            Job { source, file, held: 0, moved_from: moved_from.cloned(), edited_from: None };
        let copy = in_place
            .or(moved_from)
            .map(|earlier| earlier.copy(folder))
            .filter(|copy| copy.exists());
        if let Some(copy) = copy {
            match bytes::compare(&job.source, job.file.is_verbatim(), &copy).map_err(at(&copy))? {
                Comparison::Extends(held) if in_place.is_some() && !job.file.is_verbatim() => {
                    job.held = held
                }
                Comparison::Extends(_) => {}
                comparison => match transcript {
                    Some(own)
                        if comparison == Comparison::Truncated
                            || !reaches_end_of(provider, own, &copy).map_err(at(&copy))? =>
                    {
                        diverged = Some(job.source);
                        continue;
                    }
                    _ => job.edited_from = Some(copy),
                },
            }
        }
        jobs.push(job);
    }
    Ok((jobs, diverged))
}

/// Whether a transcript still has the last entry of its copy. One that was edited does, and one that
/// was lost and begun again does not.
fn reaches_end_of(
    provider: &dyn Provider,
    transcript: &Transcript,
    copy: &Path,
) -> io::Result<bool> {
    let (mut last, mut is_reached) = (None, false);
    read_marks(provider, transcript, copy, &mut |mark| last = Some(mark))?;
    read_marks(provider, transcript, &transcript.path, &mut |mark| {
        is_reached |= Some(mark) == last
    })?;
    Ok(is_reached)
}

/// Whether a transcript is the same conversation as its copy, rather than a stub or another in its place.
pub(super) fn begins_like(provider: &dyn Provider, transcript: &Transcript, copy: &Path) -> bool {
    let first = |path| {
        let mut first = None;
        read_marks(provider, transcript, path, &mut |mark| _ = first.get_or_insert(mark))
            .ok()
            .and(first)
    };
    first(&transcript.path).is_some_and(|own| Some(own) == first(copy))
}

/// When something happened, and in which entry.
type Mark = (Timestamp, Vec<u8>);

fn read_marks(
    provider: &dyn Provider,
    transcript: &Transcript,
    path: &Path,
    on_mark: &mut dyn FnMut(Mark),
) -> io::Result<()> {
    let (mut decoder, mut entry) = (provider.decoder(transcript), Vec::new());
    let mut observe = |at: Option<Timestamp>, event: Event<'_>| match (event, at) {
        (Event::Entry(own), _) => entry = own.id.as_written().to_owned(),
        (Event::Activity | Event::Prompt(_) | Event::Reply(_), Some(at)) => {
            on_mark((at, entry.clone()))
        }
        _ => {}
    };
    Source::open(path, None)?
        .read(&mut Buffer::default(), |record| decoder.decode(record, &mut observe))
        .map(drop)
}

fn put_aside(copy: &Path, folder: &Path) -> io::Result<PathBuf> {
    let aside = folder.join(SET_ASIDE);
    towpath_platform::store::make_private_folder(&aside)?;
    let name = copy.file_name().unwrap_or_default().to_string_lossy();
    let place = aside.join(format!("{}-{name}", aside.read_dir()?.count() + 1));
    fs::copy(copy, &place).and_then(|_| File::open(&place)?.sync_all()).map(|()| place)
}

/// The harness's own transcripts, and then the other files in their companion folders.
fn sources<'t>(
    provider: &dyn Provider,
    transcripts: &[&'t Transcript],
) -> Result<Vec<(PathBuf, Option<&'t Transcript>)>, KeepError> {
    let originals = || transcripts.iter().copied().filter(|own| own.kept != Some(Kept::OnlyCopy));
    let mut sources = Vec::from_iter(originals().map(|own| (own.path.clone(), Some(own))));
    let known: HashSet<&Path> = originals().map(|own| own.path.as_path()).collect();
    let mut folders: Vec<PathBuf> = originals()
        .filter(|own| own.role == Role::Main)
        .filter_map(|own| provider.companion_folder(&own.path))
        .filter(|folder| folder.is_dir())
        .collect();
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder).map_err(at(&folder))? {
            let (kind, path) = entry
                .and_then(|entry| Ok((entry.file_type()?, entry.path())))
                .map_err(at(&folder))?;
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() && !known.contains(path.as_path()) {
                sources.push((path, None));
            }
        }
    }
    Ok(sources)
}

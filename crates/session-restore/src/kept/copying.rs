//! Making a session's copy, and bringing it up to date.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use towpath_session_model::{Provider, Session, Storage, Timestamp, Transcript};

use super::bytes::{self, Comparison};
use super::manifest::{Identity, InnerPath, KeptFile, Manifest};
use super::marks::{begins_alike, has_all_of, reaches_end_of};
use super::original::Original;
use super::{KeepError, KeptCopy, KeptStore, SET_ASIDE, at};

/// A file of the harness's that has to be copied.
struct Job<'t> {
    original: Original<'t>,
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
        let manifests = self.manifests(&session.harness);
        let id = session.id.as_str();
        let lock = manifests.lock()?;
        let folder = self.folder(&session.harness, id);
        let earlier = manifests.read(id)?.into_iter().flat_map(|manifest| manifest.files);
        let mut files = BTreeMap::from_iter(earlier.map(|file| (file.path.clone(), file)));

        let mut left_behind = Vec::new();
        let mut set_aside = Vec::new();
        let (jobs, diverged) = jobs(provider, transcripts, &files, &folder)?;
        if let Some(path) = diverged.clone().filter(|_| jobs.is_empty()) {
            return Err(KeepError::Diverged { path });
        }
        for Job { original, mut file, held, moved_from, edited_from } in jobs {
            if let Some(old) = edited_from {
                set_aside.push(put_aside(&old, &folder).map_err(at(&old))?);
            }
            let source = original.open(provider).map_err(at(&original.locator()))?;
            let copy = file.copy(&folder);
            file.size = bytes::store(source, &copy, file.is_verbatim(), held).map_err(at(&copy))?;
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
fn jobs<'t>(
    provider: &dyn Provider,
    transcripts: &[&'t Transcript],
    kept: &BTreeMap<InnerPath, KeptFile>,
    folder: &Path,
) -> Result<(Vec<Job<'t>>, Option<PathBuf>), KeepError> {
    let root = provider.root();
    let by_key: HashMap<_, _> =
        kept.values().filter_map(|file| Some((file.key()?, file))).collect();
    let mut jobs = Vec::new();
    let mut diverged = None;
    for original in Original::all(provider, transcripts)? {
        let locator = original.locator();
        let version = original.version().map_err(at(&locator))?;
        let file = KeptFile {
            path: original.inner_path(root).map_err(at(&locator))?,
            size: 0,
            fingerprint: Some(version.fingerprint()),
            transcript: original.transcript().map(|transcript| Identity::of(transcript, root)),
        };
        let in_place = kept.get(&file.path);
        let is_current = |earlier: &KeptFile| {
            earlier.fingerprint.is_some()
                && earlier.is_current(&version)
                && earlier.copy(folder).exists()
        };
        if in_place.is_some_and(is_current) {
            continue;
        }
        let has_moved =
            |earlier: &&KeptFile| in_place.is_none() && !earlier.path.below(root).exists();
        let moved_from = file.key().and_then(|key| by_key.get(&key).copied()).filter(has_moved);
        let mut job =
            Job { original, file, held: 0, moved_from: moved_from.cloned(), edited_from: None };

        let copy = in_place.or(moved_from).map(|earlier| earlier.copy(folder));
        if let Some(copy) = copy.filter(|copy| copy.exists()) {
            match job.change_since(provider, &copy, folder).map_err(at(&copy))? {
                Change::Grown(held) if in_place.is_some() && !job.file.is_verbatim() => {
                    job.held = held
                }
                Change::Grown(_) | Change::Rewritten => {}
                Change::Edited => job.edited_from = Some(copy),
                Change::Diverged => {
                    diverged = Some(locator);
                    continue;
                }
            }
        }
        jobs.push(job);
    }
    Ok((jobs, diverged))
}

/// What has happened to an original since it was copied.
enum Change {
    /// It begins with all of the copy, which has this many bytes.
    Grown(u64),
    /// It was written anew, as its kind always is, and has lost no entry.
    Rewritten,
    /// The copy holds something that it no longer does.
    Edited,
    /// Lines that are only ever appended have lost their end.
    Diverged,
}

impl Job<'_> {
    fn change_since(
        &self,
        provider: &dyn Provider,
        copy: &Path,
        folder: &Path,
    ) -> io::Result<Change> {
        let comparison =
            bytes::compare(self.original.open(provider)?, self.file.is_verbatim(), copy)?;
        if let Comparison::Extends(held) = comparison {
            return Ok(Change::Grown(held));
        }
        let transcript = match self.original {
            Original::Transcript(transcript) => transcript,
            Original::Sidecar(_) => return Ok(Change::Rewritten),
            Original::Companion(_) => return Ok(Change::Edited),
        };
        let copy = Identity::of(transcript, provider.root()).at(copy.to_owned(), folder);
        Ok(match transcript.storage {
            Storage::Lines
                if provider.cuts_transcripts() && begins_alike(provider, transcript, &copy) =>
            {
                Change::Edited
            }
            Storage::Lines
                if comparison == Comparison::Truncated
                    || !reaches_end_of(provider, transcript, &copy)? =>
            {
                Change::Diverged
            }
            Storage::Document | Storage::Rows { .. }
                if has_all_of(provider, transcript, &copy)? =>
            {
                Change::Rewritten
            }
            _ => Change::Edited,
        })
    }
}

/// The edit may have been made to take a secret out, which must not live on here.
fn put_aside(copy: &Path, folder: &Path) -> io::Result<PathBuf> {
    let aside = folder.join(SET_ASIDE);
    towpath_platform::store::make_private_folder(&aside)?;
    let name = copy.file_name().unwrap_or_default().to_string_lossy();
    let place = aside.join(format!("{}-{name}", aside.read_dir()?.count() + 1));
    bytes::store_masked(copy, &place).map(|()| place)
}

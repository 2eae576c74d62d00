//! Copies of transcripts, which outlive the harness's own.

mod bytes;
mod manifest;
mod provider;

use std::path::{Path, PathBuf};
use std::{fs, io};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::{Harness, Kept, Provider, Role, Session, Timestamp, Transcript};
use towpath_store::{Folder, StoreError};

use manifest::{Identity, InnerPath, KeptFile, Manifest};

/// The kept copies: for each session, a list `HARNESS/ID.json`, and below `HARNESS/ID/` its files
/// as they lay in the harness's folder, each compressed with zstd.
#[derive(Clone, Debug)]
pub struct Shelf {
    path: PathBuf,
}

/// The size of what is kept of one session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KeptCopy {
    /// How many files it has.
    pub files: usize,
    /// Their size in the harness's folder.
    pub bytes: u64,
    /// Their size on the shelf.
    pub stored_bytes: u64,
}

/// Why a session was not kept, put back or forgotten. No earlier copy or transcript was harmed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KeepError {
    /// There is no transcript to copy.
    #[error("its transcript is gone")]
    Gone,
    /// There is no copy to put back or forget.
    #[error("it is not kept")]
    NotKept,
    /// A transcript no longer begins with what its copy holds, so neither can replace the other.
    #[error("{} lacks some of what its kept copy holds", path.display())]
    Diverged {
        /// The harness's file.
        path: PathBuf,
    },
    /// A file could not be copied or deleted.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The list of its kept files cannot be used.
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> KeepError {
    |source| KeepError::Io { path: path.to_owned(), source }
}

impl Shelf {
    /// The shelf in this state folder.
    pub fn new(state: &Path) -> Self {
        Self { path: state.join("kept") }
    }

    fn manifests(&self, harness: &Harness) -> Folder<Manifest> {
        Folder::new(self.path.join(harness.as_str()))
    }

    fn folder(&self, harness: &Harness, id: &str) -> PathBuf {
        self.path.join(harness.as_str()).join(id)
    }

    /// A provider that also finds the copies of deleted transcripts, and marks which are kept.
    pub fn behind(&self, provider: Box<dyn Provider>) -> Box<dyn Provider> {
        Box::new(provider::WithKept { inner: provider, shelf: self.clone() })
    }

    /// Copies a session's `transcripts` and the files that go with them. What an earlier copy has
    /// and the harness no longer does stays.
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
        let (manifests, id, root) =
            (self.manifests(&session.harness), session.id.as_str(), provider.root());
        let (lock, folder) = (manifests.lock()?, self.folder(&session.harness, id));
        let mut files = manifests.read(id)?.map(|manifest| manifest.files).unwrap_or_default();

        let originals: Vec<&Transcript> =
            transcripts.iter().copied().filter(|own| own.kept != Some(Kept::OnlyCopy)).collect();
        let mut replaced = Vec::new();
        for original in &originals {
            for earlier in files.extract_if(.., |file| file.is_of(original)) {
                let copy = earlier.copy(&folder);
                if copy.exists() && !bytes::extends(&original.path, &copy).map_err(at(&copy))? {
                    return Err(KeepError::Diverged { path: original.path.clone() });
                }
                replaced.push(copy);
            }
        }
        for (source, transcript) in sources(provider, &originals)? {
            let path = InnerPath::try_from(source.strip_prefix(root).unwrap_or(&source).to_owned());
            let path = path.map_err(io::Error::other).map_err(at(&source))?;
            let mut file = KeptFile { path, size: 0, transcript };
            let (original, copy) =
                (fs::File::open(&source).map_err(at(&source))?, file.copy(&folder));
            file.size = bytes::store(original, &copy, file.is_verbatim()).map_err(at(&copy))?;
            files.retain(|earlier| earlier.path != file.path);
            files.push(file);
        }

        let copies: Vec<PathBuf> = files.iter().map(|file| file.copy(&folder)).collect();
        let kept = KeptCopy {
            files: files.len(),
            bytes: files.iter().map(|file| file.size).sum(),
            stored_bytes: copies.iter().filter_map(|copy| Some(copy.metadata().ok()?.len())).sum(),
        };
        lock.update(id, |_| {
            Some(Manifest { store: root.to_string_lossy().into_owned(), kept_at: now, files })
        })?;
        // The transcript has moved, and its new copy has all that this one does.
        for moved in replaced.iter().filter(|copy| !copies.contains(copy) && copy.exists()) {
            fs::remove_file(moved).map_err(at(moved))?;
        }
        Ok(kept)
    }

    /// Writes back those of a session's `transcripts` that are left only here, and the files that
    /// go with them. It never replaces a file. Returns the paths written.
    pub fn put_back(
        &self,
        provider: &dyn Provider,
        session: &Session,
        transcripts: &[&Transcript],
    ) -> Result<Vec<PathBuf>, KeepError> {
        let (id, root) = (session.id.as_str(), provider.root());
        let folder = self.folder(&session.harness, id);
        let mut files = self.manifests(&session.harness).read(id)?.ok_or(KeepError::NotKept)?.files;
        files.retain(|file| {
            file.transcript.is_none()
                || transcripts.iter().any(|own| own.path == file.copy(&folder))
        });
        let is_there = |file: &mut KeptFile| file.path.below(root).symlink_metadata().is_ok();
        for file in files.extract_if(.., is_there).filter(|file| file.transcript.is_some()) {
            let path = file.path.below(root);
            if !bytes::extends(&path, &file.copy(&folder)).map_err(at(&path))? {
                return Err(KeepError::Diverged { path });
            }
        }
        // The session's own transcript goes last, so that after a failure it is still seen to be gone.
        files.sort_by_key(|file| file.transcript.as_ref().is_some_and(|own| own.id == session.id));
        let write = |file: &KeptFile| {
            let (copy, place) = (file.copy(&folder), file.path.below(root));
            let with_place =
                |error| io::Error::other(format!("cannot be put at {}: {error}", place.display()));
            bytes::put_back(&copy, &place, file.is_verbatim())
                .map_err(with_place)
                .map_err(at(&copy))?;
            Ok(place)
        };
        files.iter().map(write).collect()
    }

    /// Whether a session's copy holds anything of a transcript that the harness's own files do not.
    pub fn has_only_copy(&self, session: &Session, transcripts: &[&Transcript]) -> bool {
        let (id, originals) = (session.id.as_str(), || {
            transcripts.iter().filter(|own| own.kept != Some(Kept::OnlyCopy))
        });
        let is_spare = |file: &KeptFile| {
            let copy = file.copy(&self.folder(&session.harness, id));
            file.transcript.is_none()
                || originals()
                    .any(|own| file.is_of(own) && bytes::extends(&own.path, &copy).unwrap_or(false))
        };
        self.manifests(&session.harness)
            .read(id)
            .map_or(true, |kept| kept.is_some_and(|kept| !kept.files.iter().all(is_spare)))
    }

    /// Deletes a session's copy.
    pub fn forget(&self, session: &Session) -> Result<(), KeepError> {
        let (manifests, id) = (self.manifests(&session.harness), session.id.as_str());
        let folder = self.folder(&session.harness, id);
        if !manifests.list()?.iter().any(|(name, _)| name == id) {
            return Err(KeepError::NotKept);
        }
        let lock = manifests.lock()?;
        if folder.exists() {
            fs::remove_dir_all(&folder).map_err(at(&folder))?;
        }
        Ok(lock.remove(id)?)
    }
}

/// The transcripts, and then the other files in their companion folders.
fn sources(
    provider: &dyn Provider,
    transcripts: &[&Transcript],
) -> Result<Vec<(PathBuf, Option<Identity>)>, KeepError> {
    let mut sources: Vec<_> =
        transcripts.iter().map(|own| (own.path.clone(), Some(Identity::of(own)))).collect();
    let mains = transcripts.iter().filter(|own| own.role == Role::Main);
    let mut folders: Vec<PathBuf> = mains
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
            } else if kind.is_file() && transcripts.iter().all(|own| own.path != path) {
                sources.push((path, None));
            }
        }
    }
    Ok(sources)
}

//! Copies of transcripts, which outlive the harness's own.

mod batch;
mod bytes;
mod copying;
mod discovery;
mod manifest;
mod marks;
mod original;
mod upkeep;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::store::{Folder, StoreError};
use towpath_session_model::{
    Export, Harness, Import, Kept, Provider, Session, Sidecar, Transcript,
};

pub use batch::{KeepOutcome, KeptSession};
use manifest::{KeptFile, Manifest, TranscriptKey};

/// The folder, among a session's copies, for those from before an edit. Nothing reads them.
const SET_ASIDE: &str = ".before-edits";

/// The kept copies: for each session, a list `HARNESS/ID.json`, and below `HARNESS/ID/` its files
/// as they lay in the harness's folder, each compressed with zstd.
#[derive(Clone, Debug)]
pub struct KeptStore {
    path: PathBuf,
}

/// The size of what is kept of one session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct KeptCopy {
    /// How many files it has.
    pub files: usize,
    /// Their size in the harness's folder.
    pub bytes: u64,
    /// The size of their copies.
    pub stored_bytes: u64,
    /// How many earlier copies were just set aside, since their transcripts had been edited.
    pub set_aside: usize,
}

/// Why a session was not kept, put back or forgotten. No earlier copy or transcript was harmed.
#[derive(Debug, thiserror::Error)]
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
    /// The place that it was in now holds the sessions of another folder.
    #[error("{} now names another folder, which the session would move to", path.display())]
    OtherFolder {
        /// The harness's file.
        path: PathBuf,
    },
    /// Its harness stores it in a database, and Towpath writes to none.
    #[error(
        "it was in a database, which Towpath never writes to, and its harness has no command to import it"
    )]
    InDatabase,
    /// The harness's own command did not take it back.
    #[error("`{command}` did not take it: {problem}")]
    NotImported {
        /// The command.
        command: String,
        /// What went wrong.
        problem: String,
    },
    /// Its copy is not to be forgotten before this fork's.
    #[error("the kept fork {short_id} cannot be resumed without it")]
    NeededByFork {
        /// The fork.
        short_id: String,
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

impl KeptStore {
    /// The copies in this state folder.
    pub fn new(state: &Path) -> Self {
        Self { path: state.join("kept") }
    }

    fn manifests(&self, harness: &Harness) -> Folder<Manifest> {
        Folder::new(self.path.join(harness.as_str()))
    }

    fn folder(&self, harness: &Harness, id: &str) -> PathBuf {
        self.path.join(harness.as_str()).join(id)
    }

    /// Writes back those of a session's `transcripts` that are left only here, and the files that
    /// go with them. It never replaces a file, and leaves rows to `import`, as a session of the folder `cwd`.
    /// Returns the paths written.
    pub fn put_back(
        &self,
        provider: &dyn Provider,
        session: &Session,
        transcripts: &[&Transcript],
        cwd: &Path,
        import: &dyn Fn(Import) -> Result<(), KeepError>,
    ) -> Result<Vec<PathBuf>, KeepError> {
        let id = session.id.as_str();
        let root = provider.root();
        let folder = self.folder(&session.harness, id);
        let mut files = self.manifests(&session.harness).read(id)?.ok_or(KeepError::NotKept)?.files;
        let wanted: HashSet<&Path> =
            transcripts.iter().map(|transcript| transcript.path.as_path()).collect();
        files.retain(|file| {
            file.transcript.is_none() || wanted.contains(file.copy(&folder).as_path())
        });
        // The session's own transcript goes last, so that after a failure it is still seen to be gone.
        files.sort_by_key(|file| {
            file.transcript.as_ref().is_some_and(|identity| identity.id == session.id)
        });
        for rows in files.extract_if(.., |file| file.is_of_rows()) {
            let copy = rows.copy(&folder);
            let rows = File::open(&copy).and_then(zstd::decode_all).map_err(at(&copy))?;
            import(provider.import_rows(&rows, cwd).ok_or(KeepError::InDatabase)?)?;
        }
        let is_there = |file: &mut KeptFile| file.path.below(root).symlink_metadata().is_ok();
        for file in files.extract_if(.., is_there) {
            let path = file.path.below(root);
            let copy = file.copy(&folder);
            if file.transcript.is_some() {
                let original = Export::File(File::open(&path).map_err(at(&path))?);
                if !bytes::extends(original, file.is_verbatim(), &copy).map_err(at(&path))? {
                    return Err(KeepError::Diverged { path });
                }
            } else if provider.is_folder_record(&path) {
                let text = |file: &Path| Sidecar::at(file.to_owned())?.read().ok();
                if text(&path) != text(&copy) {
                    return Err(KeepError::OtherFolder { path });
                }
            }
        }
        let write = |file: &KeptFile| {
            let copy = file.copy(&folder);
            let place = file.path.below(root);
            let with_place =
                |error| io::Error::other(format!("cannot be put at {}: {error}", place.display()));
            bytes::put_back(&copy, &place, file.is_verbatim())
                .map_err(with_place)
                .map_err(at(&copy))?;
            Ok(place)
        };
        files.iter().map(write).collect()
    }

    /// Where a transcript of a session is once it has been put back.
    pub(crate) fn place_of(&self, session: &Session, transcript: &Path) -> PathBuf {
        match transcript.strip_prefix(self.folder(&session.harness, session.id.as_str())) {
            Ok(copy) => session.store.join(copy.with_extension("")),
            Err(_) => transcript.to_owned(),
        }
    }

    /// Whether a session's copy holds anything of a transcript that the harness's own files do not.
    pub fn has_only_copy(
        &self,
        provider: &dyn Provider,
        session: &Session,
        transcripts: &[&Transcript],
    ) -> bool {
        let id = session.id.as_str();
        let mut originals = HashMap::<_, Vec<&Transcript>>::new();
        for original in
            transcripts.iter().filter(|transcript| transcript.kept != Some(Kept::OnlyCopy))
        {
            originals.entry(TranscriptKey::of(original)).or_default().push(original);
        }
        let folder = self.folder(&session.harness, id);
        let is_spare = |file: &KeptFile| {
            let Some(key) = file.key() else { return true };
            let has_it_all = |original: &&Transcript| {
                let extends =
                    |export| bytes::extends(export, original.is_compressed(), &file.copy(&folder));
                provider.export(original).and_then(extends).unwrap_or(false)
            };
            originals.get(&key).is_some_and(|originals| originals.iter().any(has_it_all))
        };
        folder.join(SET_ASIDE).exists()
            || self
                .manifests(&session.harness)
                .read(id)
                .map_or(true, |kept| kept.is_some_and(|kept| !kept.files.iter().all(is_spare)))
    }

    /// Deletes a session's copy.
    pub fn forget(&self, session: &Session) -> Result<(), KeepError> {
        let manifests = self.manifests(&session.harness);
        let id = session.id.as_str();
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

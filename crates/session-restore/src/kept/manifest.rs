//! What a kept copy is made of: `kept/HARNESS/ID.json` in the state folder.

use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use towpath_platform::store::Versioned;
use towpath_session_model::{Role, SessionId, Timestamp, Transcript};

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// The harness's folder that the files were in.
    pub(super) store: String,
    pub(super) kept_at: Timestamp,
    pub(super) files: Vec<KeptFile>,
}

impl Versioned for Manifest {
    const VERSION: u32 = 2;
}

impl Manifest {
    /// Whether it is of another store, such as a second account's, rather than of one that moved.
    pub(super) fn is_of_other_store(&self, root: &Path) -> bool {
        Path::new(&self.store).canonicalize().is_ok_and(|own| Some(own) != root.canonicalize().ok())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct KeptFile {
    pub(super) path: InnerPath,
    /// Its size in the harness's folder.
    pub(super) size: u64,
    /// When it had last been changed there, in seconds and nanoseconds. Version 1 lacks this.
    pub(super) changed: Option<(i64, i64)>,
    /// None for a file that only goes with the transcripts.
    pub(super) transcript: Option<Identity>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Identity {
    pub(super) id: SessionId,
    role: Role,
    parent: Option<SessionId>,
    is_archived: bool,
}

impl Identity {
    pub(super) fn of(transcript: &Transcript) -> Self {
        let Transcript { id, role, parent, is_archived, .. } = transcript.clone();
        Self { id, role, parent, is_archived }
    }

    pub(super) fn at(&self, path: PathBuf) -> Transcript {
        let mut transcript = Transcript::new(path, self.id.clone(), self.role);
        (transcript.parent, transcript.is_archived) = (self.parent.clone(), self.is_archived);
        transcript
    }
}

impl KeptFile {
    /// Whether the harness had compressed it already, so that the copy is the same bytes.
    pub(super) fn is_verbatim(&self) -> bool {
        self.transcript.is_some() && is_compressed(&self.path.0)
    }

    /// Where the copy is, given the session's folder on the shelf.
    pub(super) fn copy(&self, folder: &Path) -> PathBuf {
        let path = folder.join(&self.path.0);
        if self.is_verbatim() { path } else { path.with_added_extension("zst") }
    }

    /// Whether the harness's file is as it was when it was copied.
    pub(super) fn is_current(&self, original: &Metadata) -> bool {
        self.size == original.len()
            && self.changed.is_none_or(|changed| changed == change_time(original))
    }

    pub(super) fn key(&self) -> Option<TranscriptKey> {
        let identity = self.transcript.as_ref()?;
        Some(TranscriptKey::new(&identity.id, &identity.parent, &self.path.0))
    }
}

/// What a transcript keeps when it is moved or compressed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TranscriptKey(SessionId, Option<SessionId>, Option<OsString>);

impl TranscriptKey {
    pub(super) fn of(transcript: &Transcript) -> Self {
        Self::new(&transcript.id, &transcript.parent, &transcript.path)
    }

    fn new(id: &SessionId, parent: &Option<SessionId>, path: &Path) -> Self {
        let name = if is_compressed(path) { path.file_stem() } else { path.file_name() };
        Self(id.clone(), parent.clone(), name.map(Into::into))
    }
}

pub(super) fn change_time(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

pub(super) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// A path below the harness's folder, which cannot lead out of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "PathBuf")]
pub(super) struct InnerPath(PathBuf);

impl InnerPath {
    pub(super) fn below(&self, root: &Path) -> PathBuf {
        root.join(&self.0)
    }
}

impl TryFrom<PathBuf> for InnerPath {
    type Error = &'static str;

    fn try_from(path: PathBuf) -> Result<Self, Self::Error> {
        let is_inner = path.file_name().is_some()
            && path.components().all(|part| matches!(part, Component::Normal(_)));
        match path.to_str() {
            None => Err("its name is not UTF-8"),
            Some(_) if is_inner => Ok(Self(path)),
            Some(_) => Err("it is outside the harness's folder"),
        }
    }
}

//! What a kept copy is made of: `kept/HARNESS/ID.json` in the state folder.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use towpath_platform::store::Versioned;
use towpath_session_model::{Role, SessionId, Sidecar, Storage, Timestamp, Transcript, Version};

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
        Path::new(&self.store)
            .canonicalize()
            .is_ok_and(|store| Some(store) != root.canonicalize().ok())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct KeptFile {
    pub(super) path: InnerPath,
    /// Its size in the harness's folder, or that of its rows as they were exported.
    pub(super) size: u64,
    /// That of the [`Version`] that was copied. Version 1 of the manifest lacks this.
    pub(super) fingerprint: Option<u64>,
    /// None for a file that only goes with the transcripts.
    pub(super) transcript: Option<Identity>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Identity {
    pub(super) id: SessionId,
    role: Role,
    parent: Option<SessionId>,
    is_archived: bool,
    #[serde(default)]
    pub(super) form: Form,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sidecar: Option<InnerPath>,
}

/// How the harness stored it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form {
    #[default]
    Lines,
    Document,
    Rows,
}

impl Identity {
    pub(super) fn of(transcript: &Transcript, root: &Path) -> Self {
        let Transcript { id, role, parent, is_archived, storage, sidecar, .. } = transcript.clone();
        let sidecar = sidecar
            .and_then(|sidecar| sidecar.path.strip_prefix(root).ok()?.to_owned().try_into().ok());
        let form = match storage {
            Storage::Lines => Form::Lines,
            Storage::Document => Form::Document,
            Storage::Rows { .. } => Form::Rows,
        };
        Self { id, role, parent, is_archived, form, sidecar }
    }

    /// The copy at this path in the session's `folder` of copies, as a transcript. Rows were copied as lines.
    pub(super) fn at(&self, path: PathBuf, folder: &Path) -> Transcript {
        let mut transcript = Transcript::new(path, self.id.clone(), self.role);
        transcript.parent = self.parent.clone();
        transcript.is_archived = self.is_archived;
        let copy_of =
            |sidecar: &InnerPath| Sidecar::at(sidecar.below(folder).with_added_extension("zst"));
        transcript.sidecar = self.sidecar.as_ref().and_then(copy_of);
        if self.form == Form::Document {
            transcript.storage = Storage::Document;
        }
        transcript
    }
}

impl KeptFile {
    /// Whether the harness had compressed it already, so that the copy is the same bytes.
    pub(super) fn is_verbatim(&self) -> bool {
        self.transcript.is_some() && is_compressed(&self.path.0)
    }

    /// Where the copy is, given the session's folder of copies.
    pub(super) fn copy(&self, folder: &Path) -> PathBuf {
        let path = folder.join(&self.path.0);
        if self.is_verbatim() { path } else { path.with_added_extension("zst") }
    }

    /// Whether the harness's file is as it was when it was copied.
    pub(super) fn is_current(&self, original: &Version) -> bool {
        let is_same_size = self.is_of_rows() || self.size == original.size();
        is_same_size
            && self.fingerprint.is_none_or(|fingerprint| fingerprint == original.fingerprint())
    }

    pub(super) fn is_of_rows(&self) -> bool {
        self.transcript.as_ref().is_some_and(|identity| identity.form == Form::Rows)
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
        Self::new(&transcript.id, &transcript.parent, &kept_path(transcript))
    }

    fn new(id: &SessionId, parent: &Option<SessionId>, path: &Path) -> Self {
        let name = if is_compressed(path) { path.file_stem() } else { path.file_name() };
        Self(id.clone(), parent.clone(), name.map(Into::into))
    }
}

/// The path that a transcript's copy is named after. Rows have none of their own, and their database
/// may be outside the harness's folder.
pub(super) fn kept_path(transcript: &Transcript) -> PathBuf {
    match transcript.storage {
        Storage::Lines | Storage::Document => transcript.path.clone(),
        Storage::Rows { .. } => format!("{}.jsonl", transcript.id).into(),
    }
}

fn is_compressed(path: &Path) -> bool {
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

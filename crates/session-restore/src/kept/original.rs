//! What there is to copy of a session in its harness's store.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use towpath_session_model::{Export, Kept, Provider, Role, Transcript, Version};

use super::manifest::{InnerPath, kept_path};
use super::{KeepError, at};

pub(super) enum Original<'t> {
    Transcript(&'t Transcript),
    /// A file that the harness writes anew as the session goes on.
    Sidecar(PathBuf),
    /// A file that only goes with the transcripts.
    Companion(PathBuf),
}

impl<'t> Original<'t> {
    /// The harness's own transcripts, and then the files that go with them.
    pub(super) fn all(
        provider: &dyn Provider,
        transcripts: &[&'t Transcript],
    ) -> Result<Vec<Self>, KeepError> {
        let mut transcripts = transcripts.to_vec();
        transcripts.retain(|transcript| transcript.kept != Some(Kept::OnlyCopy));
        let mut known: HashSet<PathBuf> =
            transcripts.iter().map(|transcript| transcript.path.clone()).collect();
        let mut all: Vec<Self> = transcripts.iter().copied().map(Self::Transcript).collect();
        let mut folders = Vec::new();
        for transcript in transcripts {
            let mut paths =
                Vec::from_iter(transcript.sidecar.iter().map(|sidecar| sidecar.path.clone()));
            if transcript.role == Role::Main {
                paths.extend(provider.companions(&transcript.path));
            }
            for path in paths {
                if path.is_dir() {
                    folders.push(path);
                } else if path.is_file() && known.insert(path.clone()) {
                    all.push(Self::Sidecar(path));
                }
            }
        }
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(&folder).map_err(at(&folder))? {
                let entry = entry.map_err(at(&folder))?;
                let kind = entry.file_type().map_err(at(&folder))?;
                let path = entry.path();
                if kind.is_dir() {
                    folders.push(path);
                } else if kind.is_file() && !known.contains(&path) {
                    all.push(Self::Companion(path));
                }
            }
        }
        Ok(all)
    }

    pub(super) fn transcript(&self) -> Option<&'t Transcript> {
        match *self {
            Self::Transcript(transcript) => Some(transcript),
            Self::Sidecar(_) | Self::Companion(_) => None,
        }
    }

    pub(super) fn locator(&self) -> PathBuf {
        match self {
            Self::Transcript(transcript) => transcript.locator().into_owned(),
            Self::Sidecar(path) | Self::Companion(path) => path.clone(),
        }
    }

    /// Its name among a session's copies.
    pub(super) fn inner_path(&self, root: &Path) -> io::Result<InnerPath> {
        let path = self.transcript().map_or_else(|| self.locator(), kept_path);
        InnerPath::try_from(path.strip_prefix(root).unwrap_or(&path).to_owned())
            .map_err(io::Error::other)
    }

    pub(super) fn version(&self) -> io::Result<Version> {
        match self {
            Self::Transcript(transcript) => transcript.version(),
            Self::Sidecar(path) | Self::Companion(path) => Ok(Version::from(&path.metadata()?)),
        }
    }

    pub(super) fn open(&self, provider: &dyn Provider) -> io::Result<Export> {
        match self {
            Self::Transcript(transcript) => provider.export(transcript),
            Self::Sidecar(path) | Self::Companion(path) => File::open(path).map(Export::File),
        }
    }
}

//! Where a session is stored.

use std::borrow::Cow;
use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::reader::MAX_LINE_BYTES;
use crate::{Kept, SessionId, Storage, Version, Warning};

/// What a transcript is to the session it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// The conversation itself, or one of the files that it runs over.
    Main,
    /// An agent that the session handed work to.
    Subagent,
    /// A thread that the harness ran on the side, such as a warm-up or a review.
    Helper,
    /// No conversation, but a file that names sessions.
    Index,
}

/// The stored records of one session or thread.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transcript {
    /// The file or the database that it is in.
    pub path: PathBuf,
    /// How it is stored there.
    pub storage: Storage,
    /// The id of the session or thread in it.
    pub id: SessionId,
    /// What it is, as far as its path tells. Its records may say otherwise.
    pub role: Role,
    /// The session that it is a thread of, if its path tells.
    pub parent: Option<SessionId>,
    /// Whether the user put it away.
    pub is_archived: bool,
    /// Whether Towpath has a copy. If that is the only one, `path` is the copy's.
    pub kept: Option<Kept>,
    /// The file that says what its records do not, such as its folder.
    pub sidecar: Option<Sidecar>,
}

/// A file that a transcript cannot be decoded without. It is kept with the transcript, and a change in it
/// has that read anew.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sidecar {
    /// The file.
    pub path: PathBuf,
    /// Its version when it was found.
    pub version: Version,
}

impl Sidecar {
    /// None unless there is such a file.
    pub fn at(path: PathBuf) -> Option<Self> {
        let version = Version::from(&path.metadata().ok().filter(fs::Metadata::is_file)?);
        Some(Self { path, version })
    }

    /// Its text, up to the size of the longest record.
    pub fn read(&self) -> io::Result<String> {
        let mut input: Box<dyn Read> = Box::new(File::open(&self.path)?);
        if is_compressed(&self.path) {
            input = Box::new(zstd::Decoder::new(input)?);
        }
        let text = io::read_to_string(input.take(MAX_LINE_BYTES as u64))?;
        Ok(text.trim_start_matches('\u{FEFF}').trim().to_owned())
    }
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

impl Transcript {
    /// A file of JSON lines that is not archived and has no known parent.
    pub fn new(path: PathBuf, id: SessionId, role: Role) -> Self {
        Self {
            path,
            storage: Storage::Lines,
            id,
            role,
            parent: None,
            is_archived: false,
            kept: None,
            sidecar: None,
        }
    }

    /// The same, stored in another way.
    #[must_use]
    pub fn stored_as(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// What tells it from every other transcript: its path, or for rows, `PATH#KEY`.
    pub fn locator(&self) -> Cow<'_, Path> {
        match &self.storage {
            Storage::Lines | Storage::Document => Cow::Borrowed(&self.path),
            Storage::Rows { key, .. } => {
                let mut locator = self.path.clone().into_os_string();
                locator.push(format!("#{key}"));
                Cow::Owned(locator.into())
            }
        }
    }

    /// Its version now, or for rows, when they were discovered.
    pub fn version(&self) -> io::Result<Version> {
        if let Storage::Rows { version, .. } = self.storage {
            return Ok(version);
        }
        let file = self.path.metadata()?;
        // Opening a pipe would wait for ever.
        if !file.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(Version::from(&file))
    }

    /// Whether its bytes are zstd-compressed.
    pub fn is_compressed(&self) -> bool {
        is_compressed(&self.path)
    }
}

/// The transcripts of one store, and the folders that could not be searched.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Discovery {
    /// The transcripts, in any order.
    pub transcripts: Vec<Transcript>,
    /// How long after a transcript was last written the harness deletes it, if it does.
    pub retention: Option<Duration>,
    /// How long one that was [in its desktop app](crate::Event::InDesktopApp) lasts at least. None is for ever.
    pub desktop_retention: Option<Duration>,
    /// The problems met on the way.
    pub warnings: Vec<Warning>,
    /// The one of those that says why a database was not read. Any session may be in it.
    pub unread_database: Option<Warning>,
}

impl Discovery {
    /// Notes a database that cannot be read.
    pub fn skip_database(&mut self, database: PathBuf, error: &io::Error) {
        let warning = Warning::unreadable(database, error);
        self.warnings.push(warning.clone());
        self.unread_database = Some(warning);
    }

    /// Lists a folder. One that is not there is empty; any other failure becomes a warning.
    pub fn list(&mut self, folder: &Path) -> Vec<DirEntry> {
        let mut entries = Vec::new();
        let listed = fs::read_dir(folder).and_then(|mut listing| {
            listing.try_for_each(|entry| entry.map(|entry| entries.push(entry)))
        });
        if let Err(error) = listed
            && !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
        {
            self.warnings.push(Warning::unreadable(folder, &error));
        }
        entries
    }
}

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// A problem with one file that did not stop the work.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Warning {
    /// The file or folder.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// What sort of problem it is.
    pub kind: WarningKind,
    /// What is wrong, for a person to read.
    pub message: String,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// A file or folder could not be opened or read.
    Unreadable,
    /// Part of a file was skipped, and the rest was read.
    Damaged,
    /// The cache could not be used. Results are the same without it, only slower.
    Cache,
    /// Something in the state folder could not be read or saved. It is left as it is.
    State,
    /// The configuration holds something that is ignored.
    Config,
    /// A list of what a session did reached its bound, so the answer may lack that session.
    Truncated,
    /// Git could not answer a part of the question.
    Git,
}

impl Warning {
    /// A warning about `path`.
    pub fn new(kind: WarningKind, path: impl Into<PathBuf>, message: impl Into<String>) -> Self {
        Self { path: path.into(), kind, message: message.into() }
    }

    /// A warning that `path` could not be read.
    pub fn unreadable(path: impl Into<PathBuf>, error: &io::Error) -> Self {
        Self::new(WarningKind::Unreadable, path, format!("cannot be read: {error}"))
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.path.display(), self.message)
    }
}

/// For `#[serde(serialize_with)]`: writes a path that is not UTF-8 with U+FFFD instead of failing.
pub fn lossy_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

/// Like [`lossy_path`], for a list.
pub fn lossy_paths<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

/// Like [`lossy_path`], for a path that may be missing.
pub fn lossy_optional_path<S: Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}

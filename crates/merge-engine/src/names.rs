use std::borrow::Borrow;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::lossy_path;

pub(crate) const SESSION_PREFIX: &str = "towpath/";

/// The full id of a commit, a tree or a blob.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct ObjectId(pub(crate) String);

impl ObjectId {
    /// The id in hexadecimal.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let is_id = matches!(bytes.len(), 40 | 64) && bytes.iter().all(u8::is_ascii_hexdigit);
        is_id.then(|| Self(String::from_utf8_lossy(bytes).into_owned()))
    }
}

impl AsRef<OsStr> for ObjectId {
    fn as_ref(&self) -> &OsStr {
        self.0.as_ref()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// The name of a branch, without `refs/heads/`. A base may be a remote one, such as `origin/main`.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct BranchName(String);

impl BranchName {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The branch that [`Repository::create`](crate::Repository::create) makes for this name, with the default prefix.
    pub fn of_session(name: &str) -> Self {
        Self(format!("{SESSION_PREFIX}{name}"))
    }

    /// The name without any `towpath/` before it.
    pub(crate) fn session_name(&self) -> &str {
        self.0.strip_prefix(SESSION_PREFIX).unwrap_or(&self.0)
    }

    pub(crate) fn is_session(&self) -> bool {
        self.0.starts_with(SESSION_PREFIX)
    }

    /// What a session's worktree is called.
    pub(crate) fn folder_name(&self) -> String {
        self.session_name().replace('/', "-")
    }

    pub(crate) fn differs_only_in_case(&self, other: &Self) -> bool {
        self != other && self.0.to_lowercase() == other.0.to_lowercase()
    }

    /// The only form that git is given, since a tag of the same name would win over the short one.
    pub(crate) fn full(&self) -> String {
        format!("refs/heads/{self}")
    }

    pub(crate) fn from_full(name: &str) -> Option<Self> {
        name.strip_prefix("refs/heads/").map(Self::from)
    }

    pub(crate) fn from_remote(name: &str) -> Option<Self> {
        name.strip_prefix("refs/remotes/").map(Self::from)
    }
}

impl<T: Into<String>> From<T> for BranchName {
    fn from(name: T) -> Self {
        Self(name.into())
    }
}

impl Borrow<str> for BranchName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for BranchName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// A path from the top of a checkout. Those below a folder sort directly after it.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct RepoPath(#[serde(serialize_with = "lossy_path")] PathBuf);

impl RepoPath {
    /// The path.
    pub fn as_path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self(OsStr::from_bytes(bytes.strip_suffix(b"/").unwrap_or(bytes)).into())
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.0.as_os_str().as_bytes()
    }

    /// The paths as git reads them with `-z`.
    pub(crate) fn terminated<'p>(paths: impl IntoIterator<Item = &'p Self>) -> Vec<u8> {
        paths.into_iter().flat_map(|path| [path.as_bytes(), b"\0"].concat()).collect()
    }
}

impl<T: Into<PathBuf>> From<T> for RepoPath {
    fn from(path: T) -> Self {
        Self(path.into())
    }
}

impl Borrow<Path> for RepoPath {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0.to_string_lossy())
    }
}

/// `a, b, c`, or for a long list its start and how many more there are.
pub(crate) fn listed(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    const SHOWN: usize = 20;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

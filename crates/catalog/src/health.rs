use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::{Harness, Provider, Session, lossy_path};

use crate::scan::File;

/// What was found in one harness's folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StoreHealth {
    /// The harness.
    pub harness: Harness,
    /// The folder.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// Whether the folder exists.
    pub exists: bool,
    /// How many sessions it holds, archived ones included.
    pub sessions: u64,
    /// How many files were read: transcripts of sessions and their threads, and indexes.
    pub files: u64,
    /// Their size on disk.
    pub bytes: u64,
    /// How many of them are unreadable, or had parts skipped.
    pub damaged_files: u64,
    /// How many sessions each version of the harness was the last to write to.
    pub versions: BTreeMap<String, u64>,
    /// How many records there are of each type that Towpath does not know, and ignored.
    pub unknown_records: BTreeMap<String, u64>,
}

impl StoreHealth {
    pub(crate) fn new<'a>(
        provider: &dyn Provider,
        files: impl Iterator<Item = &'a File>,
        sessions: impl Iterator<Item = &'a Session>,
    ) -> Self {
        let mut health = Self {
            harness: provider.harness(),
            path: provider.root().to_owned(),
            exists: provider.root().is_dir(),
            sessions: 0,
            files: 0,
            bytes: 0,
            damaged_files: 0,
            versions: BTreeMap::new(),
            unknown_records: BTreeMap::new(),
        };
        for file in files {
            health.files += 1;
            health.bytes += file.stamp.size();
            health.damaged_files += u64::from(
                file.digest.as_ref().is_none_or(|digest| !digest.checkpoint.damage().is_empty()),
            );
            for (kind, count) in file.facts().into_iter().flat_map(|facts| &facts.unrecognized) {
                *health.unknown_records.entry(kind.clone()).or_default() += count;
            }
        }
        for session in sessions {
            health.sessions += 1;
            if let Some(version) = &session.harness_version {
                *health.versions.entry(version.clone()).or_default() += 1;
            }
        }
        health
    }
}

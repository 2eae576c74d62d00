use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::{Harness, Provider, lossy_path};

use crate::Snapshot;

/// What was found in one harness's folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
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

impl Snapshot<'_> {
    /// What was found in each provider's folder.
    pub fn stores(&self) -> Vec<StoreHealth> {
        let empty = |provider: &dyn Provider| StoreHealth {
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
        let mut stores: Vec<StoreHealth> = self.scanner.catalog.providers().map(empty).collect();
        for (session, group) in self.sessions().into_iter().zip(&self.groups) {
            let health = &mut stores[group.provider];
            health.sessions += u64::from(!group.is_expired());
            if let Some(version) = session.harness_version {
                *health.versions.entry(version).or_default() += 1;
            }
        }
        for file in &self.files {
            let health = &mut stores[file.provider];
            health.files += 1;
            health.bytes += file.version.size();
            health.damaged_files +=
                u64::from(file.card.as_ref().is_none_or(|card| card.is_damaged));
            for (kind, count) in
                self.scanner.digest(file).into_iter().flat_map(|digest| &digest.facts.unrecognized)
            {
                *health.unknown_records.entry(kind.clone()).or_default() += count;
            }
        }
        stores
    }

    /// Reads every saved history, so that [`warnings`](Self::warnings) names those that are damaged.
    pub fn check_histories(&self) {
        for histories in &self.histories {
            histories
                .ids
                .keys()
                .for_each(|id| drop((histories.read(id), histories.read_edits(id))));
        }
    }
}

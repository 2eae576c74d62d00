//! A cheap way to tell that a new snapshot is worth taking.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use towpath_session_model::Version;
use towpath_session_model::{Liveness, ProcessTable, Role, Session, SessionId};

use crate::{Catalog, Snapshot, card};

/// Nearly every write is to a session that is running, or is among the newest.
const FILES_WATCHED: usize = 128;

/// Where a change is likely to show first. One that shows nowhere else is missed, so take a new
/// snapshot now and then whatever the [`Pulse`] is.
#[derive(Debug, Default)]
pub struct Watchlist {
    paths: BTreeSet<PathBuf>,
    /// Each with the index of its provider.
    sessions: Vec<(usize, SessionId)>,
    running: Vec<Session>,
}

impl Watchlist {
    /// Also watches these files, and the names in these folders.
    #[must_use]
    pub fn and(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.paths.extend(paths);
        self
    }
}

/// What was seen of a [`Watchlist`] at one moment. It is only good for comparing.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Pulse {
    versions: u64,
    unplaced_clients: Vec<u32>,
    clients: BTreeMap<(usize, SessionId), Option<Liveness>>,
}

impl Snapshot<'_> {
    /// The folders that new sessions appear in, and the files that are most likely to grow.
    pub fn watchlist(&self) -> Watchlist {
        let (running, sessions): (Vec<_>, _) = self.find_running().into_iter().unzip();
        let likely = running.into_iter().chain(0..self.groups.len());
        let files = likely.flat_map(|index| self.groups[index].files()).take(FILES_WATCHED);
        let mut paths = BTreeSet::from_iter(files.map(|file| &*self.files[file].transcript.path));
        paths.extend(self.scanner.catalog.providers().map(|provider| provider.root()));
        let mut last_folder = None;
        for file in &self.files {
            let path = &file.transcript.path;
            let root = self.scanner.provider(file).root();
            match file.transcript.role {
                Role::Index => paths.extend([&**path]),
                Role::Main if path.parent() != last_folder => {
                    last_folder = path.parent();
                    paths.extend(
                        path.ancestors().skip(1).take_while(|folder| folder.starts_with(root)),
                    );
                }
                _ => {}
            }
        }
        paths.extend(self.scanner.catalog.options.labels.as_deref());
        let logs = self.scanner.catalog.providers().flat_map(|provider| provider.watched_files());
        Watchlist {
            paths: paths.into_iter().map(Into::into).chain(logs).collect(),
            sessions: self.groups.iter().map(|group| (group.provider, group.id.clone())).collect(),
            running: sessions,
        }
    }
}

impl Catalog {
    /// Looks at what is on a watchlist, and at which of its sessions have clients. No transcript is opened.
    pub fn pulse(&self, watchlist: &Watchlist, processes: &dyn ProcessTable) -> Pulse {
        let Watchlist { paths, sessions, running } = watchlist;
        let version = |path: &PathBuf| path.metadata().ok().map(|file| Version::from(&file));
        let versions = card::hash(Vec::from_iter(paths.iter().map(version)));
        let mut pulse = Pulse { versions, ..Pulse::default() };
        if sessions.is_empty() {
            return pulse;
        }
        for (index, provider) in self.providers().enumerate() {
            let live_sessions = provider.live_sessions(processes);
            pulse.unplaced_clients.extend(live_sessions.unplaced_clients());
            for (_, id) in sessions.iter().filter(|(store, id)| {
                self.stores_like(index).contains(store) && live_sessions.may_be_running(id)
            }) {
                let known = running.iter().find(|session| session.id == *id);
                pulse.clients.insert(
                    (index, id.clone()),
                    known.map(|session| live_sessions.liveness(session)),
                );
            }
        }
        pulse
    }
}

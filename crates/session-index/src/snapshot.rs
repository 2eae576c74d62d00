use std::path::PathBuf;
use std::sync::OnceLock;

use foldhash::HashMap;
use towpath_git_evidence::{Repositories, Work};
use towpath_platform::parallel;
use towpath_session_model::{
    LiveSessions, ProcessTable, Provider, Session, SessionId, SessionQuery, SessionState,
    Timestamp, Transcript, Warning, WarningKind,
};

use crate::digest::NameTarget;
use crate::histories::Histories;
use crate::moves::Moves;
use crate::roster::{self, Group};
use crate::scan::{File, Retention, Scan, Scanner, files_of};
use crate::{Catalog, LookupError, lineage, lookup};

/// How far up a chain of forks is gone. It ends the walk if parents form a cycle.
pub(crate) const MAX_FORK_DEPTH: usize = 32;

/// The sessions at one moment. A session is read from the cache, and git is asked about it, only
/// when a call needs it.
pub struct Snapshot<'a> {
    pub(crate) scanner: Scanner<'a>,
    pub(crate) repositories: &'a dyn Repositories,
    pub(crate) now: Timestamp,
    pub(crate) files: Vec<File>,
    /// Newest activity first, and then the expired ones. A session is known by its index here.
    pub(crate) groups: Vec<Group>,
    short_ids: OnceLock<Vec<Option<u8>>>,
    /// The indexes of the sessions that are about to be deleted.
    pub(crate) expiring: OnceLock<Vec<usize>>,
    pub(crate) moves: Moves,
    /// For each folder of a store, the project that it is named after.
    pub(crate) projects: OnceLock<HashMap<PathBuf, PathBuf>>,
    warnings: Vec<Warning>,

    // Each of these has one item for each provider.
    pub(crate) histories: Vec<Histories>,
    pub(crate) live_sessions: Vec<Box<dyn LiveSessions + 'a>>,
    pub(crate) retentions: Vec<Retention>,
    pub(crate) unread_databases: Vec<Option<Warning>>,
    /// The file that has the last word on each name.
    pub(crate) namers: Vec<HashMap<NameTarget, usize>>,
}

impl Drop for Snapshot<'_> {
    /// Freeing thousands of digests takes a while, and nobody need wait for it.
    fn drop(&mut self) {
        self.scanner.cache.flush();
        parallel::drop_later((std::mem::take(&mut self.files), std::mem::take(&mut self.groups)));
    }
}

impl<'a> Snapshot<'a> {
    pub(crate) fn take(
        catalog: &'a Catalog,
        processes: &'a dyn ProcessTable,
        repositories: &'a dyn Repositories,
        now: Timestamp,
    ) -> Self {
        let scanner = Scanner::new(catalog);
        let mut scan = scanner.scan();
        let roster = || {
            let open = |provider| Histories::open(catalog, provider);
            let histories = Vec::from_iter((0..catalog.providers.len()).map(open));
            lineage::settle(&scanner, &mut scan);
            let groups = roster::groups(catalog, &scan.files, &histories);
            for (index, provider) in catalog.providers().enumerate() {
                if files_of(index, &scan.files).is_empty() {
                    continue;
                }
                let own = groups.iter().filter(|group| group.provider == index);
                scan.retentions[index].shorten(provider, own, &scan.files);
            }
            (groups, histories)
        };
        let live_sessions = || {
            Vec::from_iter(catalog.providers().map(|provider| provider.live_sessions(processes)))
        };
        let ((mut groups, histories), mut live_sessions) = parallel::join(roster, live_sessions);
        let Scan { files, mut warnings, retentions, unread_databases, .. } = scan;
        for (index, live_sessions) in live_sessions.iter_mut().enumerate() {
            if catalog.stores_like(index).iter().all(|&store| files_of(store, &files).is_empty()) {
                continue;
            }
            let is_of_harness = |group: &&Group| {
                catalog.stores_like(index).contains(&group.provider) && !group.is_expired()
            };
            let mut outlines =
                groups.iter().filter(is_of_harness).map(|group| group.outline(&files));
            live_sessions.place_clients(&mut outlines);
        }
        if let Err(error) = catalog.add_labels(&mut groups) {
            warnings
                .push(error.into_warning("your names, stars and hidden sessions cannot be used"));
        }
        let moves = Moves::open(catalog.options.moves.as_deref());
        warnings.extend(moves.warning.clone());
        let mut namers = vec![HashMap::default(); histories.len()];
        for (index, file) in files.iter().enumerate() {
            let targets = file.card.iter().flat_map(|card| card.names.keys());
            namers[file.provider].extend(targets.map(|target| (target.clone(), index)));
        }
        let snapshot = Self {
            scanner,
            repositories,
            now,
            files,
            groups,
            short_ids: OnceLock::new(),
            expiring: OnceLock::new(),
            moves,
            projects: OnceLock::new(),
            warnings,
            histories,
            live_sessions,
            retentions,
            unread_databases,
            namers,
        };
        // Nearly every call needs both.
        parallel::join(|| snapshot.expiring(), || snapshot.short_id_lengths());
        snapshot
    }

    /// The problems met so far, in the order of their paths.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.warnings.clone();
        let is_damaged = |file: &File| file.card.as_ref().is_some_and(|card| card.is_damaged);
        let running = OnceLock::new();
        for (index, file) in self.files.iter().enumerate().filter(|(_, file)| is_damaged(file)) {
            let running = running.get_or_init(|| self.find_running());
            let is_being_written = running
                .iter()
                .any(|(session, _)| self.groups[*session].files().any(|member| member == index));
            let damage = self.scanner.digest(file).map(|digest| digest.checkpoint.damage());
            warnings.extend(
                damage.and_then(|damage| {
                    damage.warning(&file.transcript.locator(), is_being_written)
                }),
            );
        }
        warnings.extend((0..self.histories.len()).filter_map(|store| self.unknown_shapes(store)));
        warnings.extend(
            self.histories.iter().flat_map(Histories::warnings).chain(self.scanner.cache.warning()),
        );
        warnings.sort();
        warnings.dedup();
        warnings
    }

    fn unknown_shapes(&self, store: usize) -> Option<Warning> {
        let mut files = self.files[files_of(store, &self.files)]
            .iter()
            .filter(|file| file.card.as_ref().is_some_and(|card| card.has_unknown_shape));
        let first = files.next()?.transcript.locator();
        let subject = match files.count() {
            0 => "it has".to_owned(),
            others => format!("it and {others} more have"),
        };
        let message =
            format!("{subject} records in a shape that Towpath does not know, which were skipped");
        Some(Warning::new(WarningKind::Damaged, first, message))
    }

    /// Every session, newest activity first and then the expired ones. None has its branch,
    /// context or pull requests, since git is not asked.
    pub fn sessions(&self) -> Vec<Session> {
        without_indexes(self.assemble_every())
    }

    /// Those of the [`sessions`](Self::sessions) that are running.
    pub fn running(&self) -> Vec<Session> {
        without_indexes(self.find_running())
    }

    /// The same, and those that a client which does not say is likely to have.
    pub fn likely_open(&self) -> Vec<Session> {
        let mut sessions = without_indexes(self.find_live(LiveSessions::may_be_running));
        sessions.retain(|session| {
            session.state == SessionState::Running || session.terminals().next().is_some()
        });
        sessions
    }

    /// Those that may be running, although that cannot be seen from here.
    pub fn unseen(&self) -> Vec<Session> {
        let mut sessions = without_indexes(self.find_live(LiveSessions::may_be_unknown));
        sessions.retain(|session| session.state == SessionState::Unknown);
        sessions
    }

    /// The one of the [`sessions`](Self::sessions) that a query names.
    pub fn session(&self, query: impl Into<SessionQuery>) -> Result<Session, LookupError> {
        Ok(self.assemble(self.find(&query.into())?))
    }

    /// A session, and then those that it was forked from, nearest first.
    pub fn lineage(&self, session: &Session) -> impl Iterator<Item = Session> {
        let parent = |child: &Session| self.session(child.parent_key()?).ok();
        std::iter::successors(Some(session.clone()), parent).take(MAX_FORK_DEPTH)
    }

    /// The sessions that began with this one's brief, newest activity first.
    pub fn carried_on_in(&self, session: &Session) -> Vec<Session> {
        let key = Some(session.key());
        let carries_on = |&index: &usize| {
            let mut cards =
                self.groups[index].mains.iter().filter_map(|&file| self.files[file].card.as_ref());
            cards.any(|card| card.carried_from == key)
        };
        without_indexes(
            self.assemble_all(&Vec::from_iter((0..self.groups.len()).filter(carries_on))),
        )
    }

    /// The transcripts of that session and of all its threads, in the store that it resumes under.
    pub fn transcripts(
        &self,
        query: impl Into<SessionQuery>,
    ) -> Result<Vec<&Transcript>, LookupError> {
        let group = &self.groups[self.find(&query.into())?];
        let files = group.files().map(|file| &self.files[file]);
        Ok(files
            .filter(|file| file.provider == group.provider)
            .map(|file| &file.transcript)
            .collect())
    }

    /// The provider of the store that a session is in.
    pub fn provider_of(&self, session: &Session) -> &'a dyn Provider {
        self.scanner.catalog.provider_of(session).expect("one of them found it")
    }

    pub(crate) fn find_running(&self) -> Vec<(usize, Session)> {
        let mut sessions = self.find_live(LiveSessions::may_be_running);
        sessions.retain(|(_, session)| session.state == SessionState::Running);
        sessions
    }

    fn find_live(
        &self,
        may_be: fn(&(dyn LiveSessions + 'a), &SessionId) -> bool,
    ) -> Vec<(usize, Session)> {
        let is_candidate = |&index: &usize| {
            let group = &self.groups[index];
            self.live_sessions_of(group).any(|live| group.live_ids().any(|id| may_be(live, id)))
        };
        self.assemble_all(&Vec::from_iter((0..self.groups.len()).filter(is_candidate)))
    }

    /// Stores may share their transcripts and not their clients' marks, so each of the harness's is asked.
    pub(crate) fn live_sessions_of(
        &self,
        group: &Group,
    ) -> impl Iterator<Item = &(dyn LiveSessions + 'a)> {
        let stores = self.scanner.catalog.stores_like(group.provider);
        stores.iter().map(|&store| &*self.live_sessions[store])
    }

    /// The index of the one session that a query names.
    pub(crate) fn find(&self, query: &SessionQuery) -> Result<usize, LookupError> {
        let harnesses: Vec<_> = self.scanner.catalog.providers().map(Provider::harness).collect();
        let mut sessions = self.groups.iter().map(|group| (&harnesses[group.provider], &group.id));
        let found = match query {
            SessionQuery::Typed(typed) => self.with_named(lookup::find(sessions, typed), typed),
            SessionQuery::Key(key) => Vec::from_iter(
                sessions.position(|(harness, id)| *id == key.id && *harness == key.harness),
            ),
        };
        match found[..] {
            [index] => Ok(index),
            [] => Err(LookupError::NotFound { query: query.to_string() }),
            _ => Err(LookupError::Ambiguous {
                query: query.to_string(),
                candidates: without_indexes(self.assemble_all(&found)),
            }),
        }
    }

    fn short_id_lengths(&self) -> &[Option<u8>] {
        self.short_ids
            .get_or_init(|| lookup::unique_lengths(self.groups.iter().map(|group| &group.id)))
    }

    pub(crate) fn short_id(&self, session: usize) -> String {
        let id = &self.groups[session].id;
        match self.short_id_lengths()[session] {
            Some(length) => id.as_str()[..length.into()].to_owned(),
            None => format!("{}:{id}", self.provider(session).harness()),
        }
    }

    pub(crate) fn provider(&self, session: usize) -> &'a dyn Provider {
        &*self.scanner.catalog.providers[self.groups[session].provider]
    }

    /// The files whose work counts for a session: its own, then its subagents'.
    pub(crate) fn working_files(&self, session: usize) -> impl Iterator<Item = &File> {
        self.groups[session].working_files().map(|index| &self.files[index])
    }

    pub(crate) fn work(&self, session: usize) -> impl Iterator<Item = &Work> {
        self.working_files(session).filter_map(|file| Some(&self.scanner.digest(file)?.facts.work))
    }
}

pub(crate) fn without_indexes(sessions: Vec<(usize, Session)>) -> Vec<Session> {
    sessions.into_iter().map(|(_, session)| session).collect()
}

use std::cmp::Reverse;

use foldhash::HashSet;
use towpath_git_evidence::{Repositories, Trail, Work};
use towpath_session_model::{
    ProcessTable, Provider, PullRequest, ResumeSpec, Session, State, Warning, WarningKind,
    WorkContext,
};

use crate::assemble::{self, Group};
use crate::histories::{Histories, Update};
use crate::scan::{File, Scanner};
use crate::{
    Catalog, LookupError, ResumeError, ResumeOptions, StoreHealth, lineage, lookup, resume,
};

/// The sessions at one moment. Git is asked only about those that a call needs.
pub struct Snapshot<'a> {
    /// Newest activity first, and then the expired ones. None is placed in git yet.
    pub(crate) sessions: Vec<Session>,
    pub(crate) sources: Sources<'a>,
}

/// All that the sessions were made from, and can be completed from.
pub(crate) struct Sources<'a> {
    pub(crate) scanner: Scanner<'a>,
    pub(crate) repositories: &'a dyn Repositories,
    pub(crate) files: Vec<File>,
    /// The files of each session, in the same order.
    pub(crate) groups: Vec<Group>,
    /// One for each provider.
    pub(crate) histories: Vec<Histories>,
    warnings: Vec<Warning>,
}

impl Drop for Sources<'_> {
    /// Freeing thousands of digests takes a while, and nobody need wait for it.
    fn drop(&mut self) {
        let owned = (std::mem::take(&mut self.files), std::mem::take(&mut self.groups));
        rayon::spawn(|| drop(owned));
    }
}

/// What was found out about a session while it was being placed.
pub(crate) struct Placed<T> {
    pub(crate) found: T,
    pub(crate) update: Option<Box<Update>>,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn take(
        catalog: &'a Catalog,
        processes: &dyn ProcessTable,
        repositories: &'a dyn Repositories,
    ) -> Self {
        let scanner = Scanner::new(catalog);
        let open = |provider| Histories::open(catalog.options.histories.as_deref(), provider);
        let (mut scan, histories): (_, Vec<_>) =
            rayon::join(|| scanner.scan(), || catalog.providers().map(open).collect());
        lineage::settle(&scanner, &mut scan);

        let (mut sessions, mut groups) = (Vec::with_capacity(scan.files.len()), Vec::new());
        for (index, provider) in catalog.providers().enumerate() {
            let first = sessions.len();
            assemble::sessions(&scan.files, index, &provider.harness(), &mut sessions, &mut groups);
            let own = &mut sessions[first..];
            if !own.is_empty() {
                let answers = provider.liveness(own, processes);
                own.iter_mut()
                    .zip(answers)
                    .for_each(|(session, answer)| session.set_liveness(answer));
            }
            let present: HashSet<_> = own.iter().map(|session| &session.id).collect();
            let mut expired: Vec<_> =
                histories[index].ids.keys().filter(|id| !present.contains(id)).cloned().collect();
            expired.sort_unstable();
            for id in expired {
                let mut session = Session::new(provider.harness(), id);
                session.state = State::Expired;
                sessions.push(session);
                groups.push(Group { provider: index, ..Group::default() });
            }
        }
        // Both sorts are stable and have the same keys, so the two lists stay in step.
        let mut keys = sessions.iter().map(|session| Reverse(session.last_activity_at));
        let mut keyed: Vec<_> = groups.into_iter().map(|group| (keys.next(), group)).collect();
        keyed.sort_by_key(|(key, _)| *key);
        sessions.sort_by_cached_key(|session| Reverse(session.last_activity_at));
        lookup::shorten_ids(&mut sessions);

        let groups = keyed.into_iter().map(|(_, group)| group).collect();
        let mut sources = Sources {
            scanner,
            repositories,
            files: scan.files,
            groups,
            histories,
            warnings: scan.warnings,
        };
        sources.warn_of_damage(&sessions);
        Self { sessions, sources }
    }

    /// The problems met so far, in the order of their paths.
    pub fn warnings(&self) -> Vec<Warning> {
        self.sources.warnings()
    }

    /// The index of the one session that an id names.
    pub(crate) fn find(&self, id: &str) -> Result<usize, LookupError> {
        let query = id.to_owned();
        match lookup::find(&self.sessions, id)[..] {
            [] => Err(LookupError::NotFound { query }),
            [index] => Ok(index),
            ref several => Err(LookupError::Ambiguous {
                query,
                candidates: several.iter().map(|&index| self.sessions[index].clone()).collect(),
            }),
        }
    }

    /// The session that `id` names and the command that reopens it, unless that would be unsafe, or
    /// would be in another folder than its own.
    pub fn resume(
        &self,
        id: &str,
        options: &ResumeOptions,
    ) -> Result<(Session, ResumeSpec), ResumeError> {
        let index = self.find(id)?;
        let mut session = self.sessions[index].clone();
        let is_unreadable = |warning: &Warning| {
            warning.kind == WarningKind::Unreadable
                && session.transcripts.last() == Some(&warning.path)
        };
        if let Some(warning) = self.warnings().into_iter().find(is_unreadable) {
            return Err(ResumeError::Unreadable(warning));
        }
        let spec = resume::plan(self.sources.provider(index), &session, options)?;
        self.sources.place(index, &mut session, |_, _| ());
        Ok((session, spec))
    }

    /// What was found in each provider's folder.
    pub fn stores(&self) -> Vec<StoreHealth> {
        let health = |(index, provider): (usize, &dyn Provider)| {
            let files = self.sources.files.iter().filter(|file| file.provider == index);
            let sessions = self.sessions.iter().zip(&self.sources.groups);
            let own = sessions.filter(|(session, group)| {
                group.provider == index && session.state != State::Expired
            });
            StoreHealth::new(provider, files, own.map(|(session, _)| session))
        };
        self.sources.scanner.catalog.providers().enumerate().map(health).collect()
    }

    /// Reads every saved history, so that [`warnings`](Self::warnings) names those that are damaged.
    pub fn check_histories(&self) {
        for histories in &self.sources.histories {
            histories.ids.keys().for_each(|id| drop(histories.read(id)));
        }
    }
}

impl Sources<'_> {
    fn provider(&self, session: usize) -> &dyn Provider {
        &*self.scanner.catalog.providers[self.groups[session].provider]
    }

    fn warn_of_damage(&mut self, sessions: &[Session]) {
        let running = sessions
            .iter()
            .zip(&self.groups)
            .filter(|(session, _)| session.state == State::Running);
        let being_written: HashSet<usize> = running.flat_map(|(_, group)| group.files()).collect();
        for (index, file) in self.files.iter().enumerate() {
            let damage = file
                .digest
                .as_ref()
                .map(|digest| digest.checkpoint.damage())
                .filter(|damage| !damage.is_empty());
            self.warnings.extend(damage.and_then(|damage| {
                damage.warning(&file.transcript.path, being_written.contains(&index))
            }));
        }
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.warnings.clone();
        warnings.extend(
            self.histories.iter().flat_map(Histories::warnings).chain(self.scanner.cache.warning()),
        );
        warnings.sort();
        warnings.dedup();
        warnings
    }

    /// The files whose work counts for a session: its own, then its subagents'.
    pub(crate) fn working_files(&self, session: usize) -> impl Iterator<Item = &File> {
        let group = &self.groups[session];
        group.mains.iter().chain(&group.subagents).map(|&index| &self.files[index])
    }

    pub(crate) fn work(&self, session: usize) -> impl Iterator<Item = &Work> {
        self.working_files(session).filter_map(|file| Some(&file.facts()?.work))
    }

    /// Completes the session at `index` from git and its saved history, and lets `look` at its trail.
    ///
    /// None if it is an expired session whose history is unreadable, or belongs to another store.
    pub(crate) fn place<T>(
        &self,
        index: usize,
        session: &mut Session,
        look: impl FnOnce(&Session, &Trail<'_>) -> T,
    ) -> Option<Placed<T>> {
        let histories = &self.histories[self.groups[index].provider];
        let saved = histories.read(&session.id);
        if session.state == State::Expired {
            saved.as_ref().filter(|record| !histories.is_elsewhere(record))?.revive(session);
        }
        let parts: Vec<&Work> = self.work(index).collect();
        let own = saved.as_ref().filter(|record| record.is_all_its_own(session));
        let trail = Trail::new(session, &parts, own.map(|record| &record.work), self.repositories);
        let found = look(session, &trail);
        // With no transcript to read, there is nothing to add to what was saved.
        let history = trail.history().filter(|_| !parts.is_empty());
        let update = history
            .and_then(|history| histories.update(session, saved.as_ref(), history))
            .map(Box::new);
        summarize(trail.into_summary(), session);
        Some(Placed { found, update })
    }

    /// Saves histories, each given with the index of its session.
    pub(crate) fn save(&self, updates: &[(usize, Box<Update>)]) {
        for (provider, histories) in self.histories.iter().enumerate() {
            let own =
                updates.iter().filter(|(session, _)| self.groups[*session].provider == provider);
            histories.save(&own.map(|(_, update)| &**update).collect::<Vec<_>>());
        }
    }
}

pub(crate) fn summarize(
    (context, pull_requests): (WorkContext, Vec<PullRequest>),
    session: &mut Session,
) {
    session.branch = context.branch().map(str::to_owned);
    (session.context, session.pull_requests) = (context, pull_requests);
}

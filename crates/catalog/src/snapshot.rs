use std::cmp::Reverse;
use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::{ProcessTable, Provider, ResumeSpec, Session, State, Warning};

use crate::assemble::{self, Group};
use crate::digest::Turn;
use crate::scan::{File, Scanner};
use crate::{
    Catalog, LookupError, ResumeError, ResumeOptions, StoreHealth, lineage, lookup, resume,
};

/// The sessions at one moment.
pub struct Snapshot<'c> {
    scanner: Scanner<'c>,
    files: Vec<File>,
    sessions: Vec<Session>,
    /// The files of each session, in the same order.
    groups: Vec<Group>,
    warnings: Vec<Warning>,
}

/// The last thing that was said in a session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exchange {
    /// The first 2,000 characters of the last prompt.
    pub prompt: Option<String>,
    /// The first 2,000 characters of the model's last message after that prompt.
    pub reply: Option<String>,
    /// The tools that were called in the last turn and have not answered.
    pub unanswered_tools: Vec<String>,
}

impl<'c> Snapshot<'c> {
    pub(crate) fn take(catalog: &'c Catalog, processes: &dyn ProcessTable) -> Self {
        let scanner = Scanner::new(catalog);
        let mut scan = scanner.scan();
        lineage::settle(&scanner, &mut scan);

        let mut rows = Vec::new();
        for (index, provider) in catalog.providers().enumerate() {
            let (mut sessions, groups): (Vec<_>, Vec<_>) =
                assemble::sessions(&scan.files, index, &provider.harness()).into_iter().unzip();
            if !sessions.is_empty() {
                let answers = provider.liveness(&sessions, processes);
                sessions
                    .iter_mut()
                    .zip(answers)
                    .for_each(|(session, answer)| session.set_liveness(answer));
            }
            rows.extend(sessions.into_iter().zip(groups));
        }
        rows.sort_by_cached_key(|(session, _)| Reverse(session.last_activity_at));
        let (mut sessions, groups): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        lookup::shorten_ids(&mut sessions);

        let mut snapshot =
            Self { scanner, files: scan.files, sessions, groups, warnings: scan.warnings };
        snapshot.warn_of_damage();
        snapshot
    }

    fn warn_of_damage(&mut self) {
        let running = self
            .sessions
            .iter()
            .zip(&self.groups)
            .filter(|(session, _)| session.state == State::Running);
        let being_written: HashSet<usize> = running.flat_map(|(_, group)| group.files()).collect();
        for (index, file) in self.files.iter().enumerate() {
            let damage = file.digest.as_ref().map(|digest| digest.checkpoint.damage());
            self.warnings.extend(damage.and_then(|damage| {
                damage.warning(&file.transcript.path, being_written.contains(&index))
            }));
        }
        self.warnings.extend(self.scanner.cache.warning());
        self.warnings.sort();
    }

    /// Every session, archived ones included, newest activity first.
    pub fn sessions(&self) -> &[Session] {
        &self.sessions
    }

    /// The problems met, in the order of their paths.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The one session that a unique `prefix` or `harness:prefix` of an id names.
    pub fn find(&self, id: &str) -> Result<&Session, LookupError> {
        lookup::find(&self.sessions, id)
    }

    /// The warnings about one session's files.
    pub fn warnings_about(&self, session: &Session) -> Vec<Warning> {
        let paths: Vec<_> = self
            .group(session)
            .into_iter()
            .flat_map(Group::files)
            .map(|index| &self.files[index].transcript.path)
            .collect();
        self.warnings.iter().filter(|warning| paths.contains(&&warning.path)).cloned().collect()
    }

    /// The last prompt of a session, and what came of it.
    pub fn last_exchange(&self, session: &Session) -> Exchange {
        let mains = self.group(session).into_iter().flat_map(|group| &group.mains);
        let mut newest_first = mains.rev().map(|&index| &self.files[index]);
        let Some((file, turn)) = newest_first.find_map(|file| {
            Some((file, &file.facts()?.turn)).filter(|(_, turn)| turn.end().is_some())
        }) else {
            return Exchange::default();
        };
        let detail = self.scanner.detail(file).unwrap_or_default();
        let unanswered_tools = match turn {
            Turn::Open(calls) => calls.iter().map(|(_, tool)| tool.clone()).collect(),
            _ => Vec::new(),
        };
        Exchange { prompt: detail.last_prompt, reply: detail.last_reply, unanswered_tools }
    }

    /// The command that reopens one of these sessions, unless that would be unsafe or elsewhere.
    ///
    /// # Panics
    ///
    /// If the session's harness is none of the catalog's.
    pub fn resume(
        &self,
        session: &Session,
        options: &ResumeOptions,
    ) -> Result<ResumeSpec, ResumeError> {
        let provider = match self.group(session) {
            Some(group) => Some(self.scanner.provider(&self.files[group.mains[0]])),
            None => self
                .scanner
                .catalog
                .providers()
                .find(|provider| provider.harness() == session.harness),
        };
        resume::plan(
            provider.expect("the session is of one of the catalog's harnesses"),
            session,
            options,
        )
    }

    /// What was found in each provider's folder.
    pub fn stores(&self) -> Vec<StoreHealth> {
        let health = |(index, provider): (usize, &dyn Provider)| {
            let files = self.files.iter().filter(|file| file.provider == index);
            let sessions = self
                .sessions
                .iter()
                .zip(&self.groups)
                .filter(|(_, group)| self.files[group.mains[0]].provider == index);
            StoreHealth::new(provider, files, sessions.map(|(session, _)| session))
        };
        self.scanner.catalog.providers().enumerate().map(health).collect()
    }

    fn group(&self, session: &Session) -> Option<&Group> {
        let position = self
            .sessions
            .iter()
            .position(|own| own.id == session.id && own.harness == session.harness)?;
        Some(&self.groups[position])
    }
}

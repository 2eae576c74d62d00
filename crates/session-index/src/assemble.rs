//! From a group of files to the [`Session`] that they hold. Git is not asked here.

use std::path::Path;

use towpath_platform::parallel;
use towpath_session_model::{Activity, Liveness, Session, SessionId, SessionState};

use crate::digest::{Digest, Facts};
use crate::roster::Group;
use crate::snapshot::MAX_FORK_DEPTH;
use crate::{Snapshot, expiry};

impl Snapshot<'_> {
    /// Loads the digests of these sessions together, which is much faster than each on first need.
    pub(crate) fn preload(&self, sessions: &[usize]) {
        let files = sessions.iter().flat_map(|&session| self.groups[session].files());
        self.scanner.preload(files.map(|file| &self.files[file]));
    }

    /// Every session, so that each is at its own index.
    pub(crate) fn assemble_every(&self) -> Vec<(usize, Session)> {
        self.assemble_all(&Vec::from_iter(0..self.groups.len()))
    }

    /// These sessions, each with its index.
    pub(crate) fn assemble_all(&self, sessions: &[usize]) -> Vec<(usize, Session)> {
        self.preload(sessions);
        parallel::map_in_batches(sessions, 16, |&index| (index, self.assemble(index)))
    }

    pub(crate) fn assemble(&self, index: usize) -> Session {
        let group = &self.groups[index];
        let mut session = Session::new(self.provider(index).harness(), group.id.clone());
        self.set_store(&mut session, group.provider);
        session.short_id = self.short_id(index);
        session.starred = group.label.starred;
        session.hidden = group.label.hidden;
        (session.title, session.title_source) = self.title(group, MAX_FORK_DEPTH).unzip();
        if group.is_expired() {
            session.state = SessionState::Expired;
            return session;
        }
        let facts = || self.digests(group).map(|digest| &digest.facts);
        let first =
            |field: fn(&Facts) -> &Option<String>| facts().find_map(|facts| field(facts).clone());
        let last = |field: fn(&Facts) -> &Option<String>| {
            facts().rev().find_map(|facts| field(facts).clone())
        };

        session.launch_cwd = first(|facts| &facts.launch_cwd).map(Into::into);
        session.resume_cwd = last(|facts| &facts.relocated_cwd)
            .map(Into::into)
            .or_else(|| session.launch_cwd.clone());
        let outside = facts().rev().find_map(|facts| facts.outside_cwd.as_deref());
        self.settle_home(group, &mut session, outside.map(Path::new));
        session.harness_version = last(|facts| &facts.version);
        session.first_prompt = first(|facts| &facts.words.first_prompt);
        session.last_prompt = last(|facts| &facts.words.last_prompt);
        session.created_at = group.created_at;
        session.last_activity_at = group.last_activity_at;
        session.last_human_at = facts().filter_map(|facts| facts.last_human_at).max();
        session.last_turn = facts().rev().find_map(|facts| facts.turn.end());
        session.forked_from = self.parent(group).cloned();
        session.carried_from = facts().find_map(|facts| facts.carried_from.clone());
        self.add_usage(group, &mut session);
        session.subagents = group.subagent_count;
        session.helper_threads = group.helpers.len() as u32;
        session.archived = group.is_archived;
        session.headless = facts().next_back().is_some_and(|facts| facts.is_headless);
        session.transcripts =
            group.mains.iter().map(|&file| self.files[file].transcript.path.clone()).collect();
        let expiry = expiry::assess(self, group);
        session.kept = expiry.kept;
        session.expires_at = expiry.at;
        session.expiring = expiry.is_near;

        session.set_liveness(self.liveness(group, &session));
        let sign = self.live_sessions_of(group).find_map(|live| live.abandoned(&session));
        session.abandoned = sign.or_else(|| self.never_detached(group, &session));
        session
    }

    pub(crate) fn set_store(&self, session: &mut Session, provider: usize) {
        let catalog = self.scanner.catalog;
        session.store = catalog.providers[provider].root().to_owned();
        session.store_name = catalog.store_name(provider);
    }

    fn liveness(&self, group: &Group, session: &Session) -> Liveness {
        let ask = |session: &Session| {
            let answers = self.live_sessions_of(group).map(|live| live.liveness(session));
            answers.fold(Liveness::Stopped, Liveness::or)
        };
        let mut own = ask(session);
        if let Liveness::Running(clients) = &mut own
            && self.scanner.catalog.providers[group.provider].writes_turns_late()
        {
            clients.iter_mut().for_each(|client| client.activity = Activity::Unknown);
        }
        let Some(id) = &group.continued_in else { return own };
        let mut successor = session.clone();
        successor.id = id.clone();
        own.or(ask(&successor))
    }

    pub(crate) fn digests<'s>(
        &'s self,
        group: &'s Group,
    ) -> impl DoubleEndedIterator<Item = &'s Digest> {
        group.mains.iter().filter_map(|&file| self.scanner.digest(&self.files[file]))
    }

    pub(crate) fn parent<'s>(&'s self, group: &'s Group) -> Option<&'s SessionId> {
        (self.digests(group))
            .filter_map(|digest| {
                digest.facts.forked_from.as_ref().or(digest.lineage.parent.as_ref())
            })
            .find(|parent| **parent != group.id)
    }
}

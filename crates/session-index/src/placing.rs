//! Completing sessions from git and their saved histories.
//!
//! Most saved histories say just what the transcript and git still say. The cache remembers which,
//! so that a listing does not open thousands of files to learn nothing.

use foldhash::HashSet;
use towpath_git_evidence::{Trail, Work};
use towpath_platform::parallel;
use towpath_platform::store::StoreError;
use towpath_session_model::{
    PullRequest, Relation, Session, SessionKey, SessionState, WorkContext,
};

use crate::cache::Key;
use crate::histories::Update;
use crate::{Snapshot, card};

/// Each history costs a flush to disk. A call saves this many, the most recently active first, and
/// leaves the rest to the calls after it.
const SAVES_PER_CALL: usize = 48;
const PLACED_TOGETHER: usize = 4;
/// Up to this many histories, reading them all costs less than remembering does.
const FEW_HISTORIES: usize = 100;

/// What was found out about a session while it was being placed.
pub(crate) struct Placed<T> {
    pub(crate) found: T,
    pub(crate) update: Option<Box<Update>>,
}

struct Placement<T> {
    found: Option<T>,
    is_unsaved: bool,
    /// The hash of its history, if that says nothing new.
    settled: Option<u64>,
}

impl Snapshot<'_> {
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
        if session.state == SessionState::Expired {
            let record = saved.as_ref().filter(|record| !histories.is_elsewhere(record))?;
            record.revive(session);
            if let Some(provider) = histories.store_of(record) {
                self.set_store(session, provider);
            }
        }
        let parts: Vec<&Work> = self.work(index).collect();
        let usable = saved.as_ref().filter(|record| record.is_all_its_own(session));
        let trail =
            Trail::new(session, &parts, usable.map(|record| &record.work), self.repositories);
        let found = look(session, &trail);
        // With no transcript to read, there is nothing to add to what was saved.
        let history = trail.history().filter(|_| !parts.is_empty());
        let update = history
            .and_then(|history| {
                histories.update(session, saved.as_ref(), history, self.edits_mark(index))
            })
            .map(Box::new);
        summarize(trail.into_summary(), session);
        Some(Placed { found, update })
    }

    /// Saves in a session's history that these pull requests are from its branches, in place of their old URLs.
    pub fn link(
        &self,
        session: &SessionKey,
        urls: &[String],
        old: &[String],
    ) -> Result<(), StoreError> {
        let Ok(index) = self.find(&session.into()) else { return Ok(()) };
        let mut session = self.assemble(index);
        let histories = &self.histories[self.groups[index].provider];
        let placed = self.place(index, &mut session, |session, trail| {
            Some(histories.record(session, trail.history()?, None))
        });
        histories.amend(&session.id, placed.and_then(|placed| placed.found), |history| {
            old.iter().for_each(|url| history.unlink(url));
            urls.iter().for_each(|url| history.link(&PullRequest::new(url, Relation::OnBranch)));
        })
    }

    /// Saves histories, each given with the index of its session.
    pub(crate) fn save(&self, updates: &[(usize, Box<Update>)]) {
        for (provider, histories) in self.histories.iter().enumerate() {
            let of_provider =
                updates.iter().filter(|(session, _)| self.groups[*session].provider == provider);
            let of_provider =
                Vec::from_iter(of_provider.map(|(session, update)| (*session, &**update)));
            histories.save(&of_provider, &|session| self.current_edits(session));
        }
    }

    /// Saves the history of every session that is expiring, however many there are.
    pub fn save_expiring_histories(&self) {
        let Some(folder) = &self.scanner.catalog.options.histories else { return };
        // Stands for a session's files and its saved history, as they are now.
        let state = |index: usize| {
            let group = &self.groups[index];
            let versions =
                self.working_files(index).map(|file| file.card.as_ref().map(|card| card.signature));
            card::hash((
                Vec::from_iter(versions),
                self.histories[group.provider].ids.get(&group.id),
            ))
        };
        let expiring = Vec::from_iter(self.expiring().iter().map(|&index| (index, state(index))));
        if expiring.is_empty() {
            return;
        }
        let cache = &self.scanner.cache;
        let key = Key::of(&folder.join("expiring"));
        let known = HashSet::from_iter(cache.settled(key));
        let due = Vec::from_iter(
            expiring.iter().filter(|(_, state)| !known.contains(state)).map(|(index, _)| *index),
        );
        let mut unsettled = HashSet::default();
        for batch in due.chunks(SAVES_PER_CALL) {
            let update = |(index, mut session): (usize, Session)| {
                Some((index, self.place(index, &mut session, |_, _| ())?.update?))
            };
            let sessions = self.assemble_all(batch);
            self.catch_up_edits(batch.iter().copied());
            let updates = parallel::map_in_batches(sessions, PLACED_TOGETHER, update);
            let updates = Vec::from_iter(updates.into_iter().flatten());
            self.save(&updates);
            // Another run may have had the lock, so the next one sees whether they were saved.
            unsettled.extend(updates.iter().map(|(index, _)| *index));
        }
        if !due.is_empty() {
            let settled = expiring.iter().filter(|(index, _)| !unsettled.contains(index));
            cache.set_settled(key, &Vec::from_iter(settled.map(|(_, state)| *state)));
        }
    }

    /// Places sessions in parallel, each given with its index, and returns what `look` found in each.
    pub(crate) fn place_all<T: Send>(
        &self,
        sessions: &mut [(usize, Session)],
        look: impl Fn(usize, &Session, &Trail<'_>) -> Option<T> + Sync,
    ) -> Vec<Option<T>> {
        if sessions.is_empty() {
            return Vec::new();
        }
        let cache = &self.scanner.cache;
        let key = self.scanner.catalog.options.histories.as_deref().map(Key::of);
        let saved: usize = self.histories.iter().map(|histories| histories.ids.len()).sum();
        let key = key.filter(|_| saved > FEW_HISTORIES);
        let known: Option<HashSet<u64>> = key.map(|key| cache.settled(key).into_iter().collect());
        let place = |(index, session): &mut (usize, Session)| {
            let look = |session: &Session, trail: &Trail<'_>| look(*index, session, trail);
            self.place_one(*index, session, known.as_ref(), look)
        };
        let placements = parallel::map_in_batches(&mut *sessions, PLACED_TOGETHER, place);

        let settled = || placements.iter().flatten().filter_map(|placement| placement.settled);
        if let Some((key, mut known)) =
            key.zip(known).filter(|(_, known)| settled().any(|hash| !known.contains(&hash)))
        {
            // Old hashes are harmless, and are dropped only when they outnumber the histories.
            if known.len() > 2 * saved {
                known.clear();
            }
            known.extend(settled());
            cache.set_settled(key, &Vec::from_iter(known));
        }
        // Placing a few again is cheaper than holding on to the history of every session.
        let unsaved = (sessions.iter_mut().zip(&placements))
            .filter(|(_, placement)| {
                placement.as_ref().is_some_and(|placement| placement.is_unsaved)
            })
            .take(SAVES_PER_CALL);
        let updates: Vec<_> = unsaved
            .filter_map(|((index, session), _)| {
                Some((*index, self.place(*index, session, |_, _| ())?.update?))
            })
            .collect();
        self.save(&updates);
        placements.into_iter().map(|placement| placement?.found).collect()
    }

    fn place_one<T>(
        &self,
        index: usize,
        session: &mut Session,
        known: Option<&HashSet<u64>>,
        look: impl Fn(&Session, &Trail<'_>) -> Option<T>,
    ) -> Option<Placement<T>> {
        let histories = &self.histories[self.groups[index].provider];
        if let Some(known) = known.filter(|_| histories.ids.contains_key(&session.id)) {
            let parts: Vec<&Work> = self.work(index).collect();
            let trail = Trail::new(session, &parts, None, self.repositories);
            let record = trail
                .history()
                .map(|history| histories.record(session, history, self.edits_mark(index)));
            let hash = record.as_ref().and_then(|record| histories.hash(&session.id, record));
            if let Some(hash) =
                hash.filter(|hash| known.contains(hash) || histories.read(&session.id) == record)
            {
                let found = look(session, &trail);
                summarize(trail.into_summary(), session);
                return Some(Placement { found, is_unsaved: false, settled: Some(hash) });
            }
        }
        let placed = self.place(index, session, look)?;
        Some(Placement { found: placed.found, is_unsaved: placed.update.is_some(), settled: None })
    }
}

fn summarize((context, pull_requests): (WorkContext, Vec<PullRequest>), session: &mut Session) {
    session.branch = context.branch().map(str::to_owned);
    session.context = context;
    session.pull_requests = pull_requests;
}

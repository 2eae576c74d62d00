use std::cmp::Reverse;

use rayon::prelude::*;
use towpath_git_evidence::Trail;
use towpath_session_model::{Session, State, Warning};

use crate::snapshot::Sources;
use crate::{Filter, FilterError, Snapshot};

/// Each history costs a flush to disk. A listing saves this many, the most recently active first,
/// and leaves the rest to the listings after it.
const SAVES_PER_CALL: usize = 48;

/// The sessions that pass a [`Filter`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The sessions, newest activity first.
    pub sessions: Vec<Session>,
    /// How many there are before filtering, not counting expired ones.
    pub total: usize,
    /// How many archived ones were left out because `all` was not set.
    pub archived_not_shown: usize,
    /// The problems met, in the order of their paths.
    pub warnings: Vec<Warning>,
}

impl Snapshot<'_> {
    /// Lists sessions, each with the branch that it last worked on.
    pub fn list(self, filter: &Filter) -> Result<Listing, FilterError> {
        let Self { mut sessions, sources } = self;
        let filter = filter.resolved(sources.repositories)?;
        let total = sessions.iter().filter(|session| session.state != State::Expired).count();
        let limit = filter.limit.unwrap_or(usize::MAX);

        // Where git has no say in which sessions pass, only those that are shown are placed.
        let mut room = if filter.needs_trail() { usize::MAX } else { limit };
        let mut is_wanted = |session: &Session| match session.state {
            _ if !filter.admits(session) => false,
            State::Expired => filter.all,
            _ if session.archived && !filter.all => true,
            _ => room.checked_sub(1).inspect(|less| room = *less).is_some(),
        };
        let wanted: Vec<bool> = sessions.iter().map(&mut is_wanted).collect();
        let patterns = &sources.scanner.catalog.options.work_refs;
        let passes = sources.place_all(
            &mut sessions,
            |index| wanted[index],
            |_, session, trail| {
                filter.admits_trail(session, trail, patterns, sources.repositories).then_some(())
            },
        );

        let mut passes = passes.into_iter();
        sessions.retain(|_| passes.next().flatten().is_some());
        let passed = sessions.len();
        sessions.retain(|session| filter.all || !session.archived);
        let archived_not_shown = passed - sessions.len();
        if !sessions.is_sorted_by_key(|session| Reverse(session.last_activity_at)) {
            sessions.sort_by_cached_key(|session| Reverse(session.last_activity_at));
        }
        sessions.truncate(limit);
        Ok(Listing { sessions, total, archived_not_shown, warnings: sources.warnings() })
    }
}

impl Sources<'_> {
    /// Places the wanted sessions in parallel, and returns what `look` found in each.
    pub(crate) fn place_all<T: Send>(
        &self,
        sessions: &mut [Session],
        is_wanted: impl Fn(usize) -> bool + Sync,
        look: impl Fn(usize, &Session, &Trail<'_>) -> Option<T> + Sync,
    ) -> Vec<Option<T>> {
        let place = |(index, session): (usize, &mut Session)| {
            let placed = is_wanted(index)
                .then(|| self.place(index, session, |session, trail| look(index, session, trail)))
                .flatten();
            placed.map_or((None, false), |placed| (placed.found, placed.update.is_some()))
        };
        let (found, is_unsaved): (Vec<Option<T>>, Vec<bool>) =
            sessions.par_iter_mut().enumerate().map(place).unzip();
        // Placing a few again is cheaper than holding on to the history of every session.
        let unsaved = sessions
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| is_unsaved[*index])
            .take(SAVES_PER_CALL);
        let updates: Vec<_> = unsaved
            .filter_map(|(index, session)| {
                Some((index, self.place(index, session, |_, _| ())?.update?))
            })
            .collect();
        self.save(&updates);
        found
    }
}

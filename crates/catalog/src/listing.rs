use std::cmp::Reverse;

use towpath_session_model::{Session, State, Warning};

use crate::{Filter, FilterError, Snapshot};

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

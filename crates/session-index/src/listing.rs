use std::cmp::Reverse;
use std::path::PathBuf;

use towpath_session_model::{Session, SessionState, Warning};

use crate::snapshot::without_indexes;
use crate::{Filter, FilterError, Snapshot};

/// The sessions that pass a [`Filter`].
#[derive(Clone, Debug)]
pub struct Listing {
    /// The sessions, newest activity first.
    pub sessions: Vec<Session>,
    /// How many there would be with no limit and no offset.
    pub matched: usize,
    /// How many there are before filtering, not counting expired ones.
    pub total: usize,
    /// How many archived ones were left out because `all` was not set.
    pub archived_not_shown: usize,
    /// The same for hidden ones that are not archived.
    pub hidden_not_shown: usize,
    /// The problems met, in the order of their paths.
    pub warnings: Vec<Warning>,
}

pub(crate) struct Selection {
    /// Each with its index, and placed in git.
    pub(crate) shown: Vec<(usize, Session)>,
    /// How many would be shown if there were no limit.
    pub(crate) passed: usize,
    pub(crate) archived_not_shown: usize,
    pub(crate) hidden_not_shown: usize,
}

impl Snapshot<'_> {
    /// Lists sessions, each with the branch that it last worked on.
    pub fn list(&self, filter: &Filter) -> Result<Listing, FilterError> {
        let filter = filter.resolved(self.repositories)?;
        let total = self.groups.iter().filter(|group| !group.is_expired()).count();
        let Selection { shown, passed, archived_not_shown, hidden_not_shown } =
            self.select(0..self.groups.len(), &filter);
        Ok(Listing {
            sessions: without_indexes(shown),
            matched: passed,
            total,
            archived_not_shown,
            hidden_not_shown,
            warnings: self.warnings(),
        })
    }

    /// The first of the `candidates` that pass a resolved filter. They keep their order, unless
    /// some are expired: those have no time until they are placed, so all are then sorted by it.
    pub(crate) fn select(
        &self,
        candidates: impl Iterator<Item = usize>,
        filter: &Filter,
    ) -> Selection {
        let limit = filter.limit.unwrap_or(usize::MAX).saturating_add(filter.offset);
        let running = filter.running.then(|| self.find_running());
        let is_admitted = |&index: &usize| {
            filter.admits(&self.groups[index], self.provider(index))
                && running
                    .as_ref()
                    .is_none_or(|running| running.iter().any(|(found, _)| *found == index))
        };
        let is_put_away = |index: usize| filter.puts_away(&self.groups[index]);
        let mut wanted = Vec::new();
        let mut passed = 0;
        let mut put_away = Vec::new();
        // Where git has no say in which sessions pass, only those that are shown are placed.
        for index in candidates.filter(is_admitted) {
            let is_of_project = filter
                .project
                .as_ref()
                .map_or(Some(true), |project| self.was_launched_in(index, project));
            if is_of_project == Some(false) {
                continue;
            }
            let is_decided = !filter.needs_trail()
                && is_of_project.is_some()
                && !self.groups[index].is_expired();
            if is_decided && is_put_away(index) {
                put_away.push(index);
            } else if is_decided && wanted.len() >= limit {
                passed += 1;
            } else {
                wanted.push(index);
            }
        }
        let mut shown = self.assemble_all(&wanted);
        let patterns = &self.scanner.catalog.options.work_refs;
        let passes = self.place_all(&mut shown, |index, session, trail| {
            let is_of_project =
                |project: &PathBuf| self.is_of_project(index, session, trail, project);
            (filter.project.as_ref().is_none_or(is_of_project)
                && filter.admits_trail(session, trail, patterns, self.repositories))
            .then_some(())
        });
        let mut passes = passes.into_iter();
        shown.retain(|_| passes.next().flatten().is_some());
        put_away
            .extend(shown.extract_if(.., |(index, _)| is_put_away(*index)).map(|(index, _)| index));
        let archived_not_shown =
            put_away.iter().filter(|&&index| self.groups[index].is_archived).count();
        passed += shown.len();
        if shown.iter().any(|(_, session)| session.state == SessionState::Expired) {
            shown.sort_by_cached_key(|(_, session)| Reverse(session.last_activity_at));
        }
        shown.truncate(limit);
        shown.drain(..filter.offset.min(shown.len()));
        Selection {
            shown,
            passed,
            archived_not_shown,
            hidden_not_shown: put_away.len() - archived_not_shown,
        }
    }
}

//! Which page the reader needs next, and what to do with it when it comes.

use towpath::Error;
use towpath::index::{DialoguePage, PageSeek};
use towpath::model::Timestamp;

use super::Reader;
use super::scroll::Direction;
use crate::listing::Listing;
use crate::shell::Shell;
use crate::ticket::{Stub, Ticket};
use crate::work::{Job, PageRequest, Stop};

/// The next page is fetched when the cursor is within this many messages of it.
const MARGIN: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// The start or the end.
    Edge(Direction),
    /// The stop that was recorded at this time.
    At(Timestamp, Stop),
    /// The next stop beyond what is loaded.
    Next(Stop, Direction),
    /// The page beside those that are loaded.
    More(Direction),
    /// The last of them again.
    Fresh,
}

impl Reader {
    pub(in crate::views) fn follow(&mut self, listing: &Listing) {
        let Some(now) =
            listing.position(&self.scroll.session.key()).map(|row| &listing.sessions[row])
        else {
            return;
        };
        self.is_behind |= now.last_activity_at != self.scroll.session.last_activity_at;
        self.problem.take_if(|_| self.is_behind);
        self.scroll.session.clone_from(now);
    }

    pub(in crate::views) fn ask(&mut self, shell: &mut Shell) {
        if self.goal.is_none() && self.problem.is_none() {
            self.goal = self.upkeep().map(|goal| (goal, None));
        }
        let Some((goal, ticket @ None)) = &mut self.goal else { return };
        let beyond = |direction| match direction {
            Direction::Forward => PageSeek::Forward(self.loaded.end),
            Direction::Backward => PageSeek::Backward(self.loaded.start - 1),
        };
        let (seek, stop) = match *goal {
            Goal::Edge(Direction::Forward) => (PageSeek::Backward(usize::MAX), Stop::Any),
            Goal::Edge(Direction::Backward) => (PageSeek::Forward(0), Stop::Any),
            Goal::At(time, _) => (PageSeek::Time(time), Stop::Any),
            Goal::Next(stop, direction) => (beyond(direction), stop),
            Goal::More(direction) => (beyond(direction), Stop::Any),
            Goal::Fresh => (PageSeek::Forward(self.loaded.end.saturating_sub(1)), Stop::Any),
        };
        let request = PageRequest {
            session: self.scroll.session.key(),
            subagent: self.subagent.clone(),
            seek,
            stop,
            pattern: self.scroll.pattern().cloned(),
        };
        shell.start(Job::Page(request, ticket.insert(Ticket::default()).stub()));
    }

    /// What to fetch while nothing is asked for.
    fn upkeep(&mut self) -> Option<Goal> {
        let entry = self.scroll.cursor.entry;
        if self.is_behind && !self.has_more(Direction::Forward) {
            self.is_behind = false;
            Some(Goal::Fresh)
        } else if self.has_more(Direction::Forward) && entry + MARGIN >= self.scroll.entries.len() {
            Some(Goal::More(Direction::Forward))
        } else {
            (self.has_more(Direction::Backward) && entry < MARGIN)
                .then_some(Goal::More(Direction::Backward))
        }
    }

    pub(super) fn has_more(&self, direction: Direction) -> bool {
        match direction {
            Direction::Forward => self.loaded.end < self.pages,
            Direction::Backward => self.loaded.start > 0,
        }
    }

    pub(in crate::views) fn awaits(&self, stub: &Stub) -> bool {
        matches!(&self.goal, Some((_, Some(ticket))) if ticket.has(stub))
    }

    pub(in crate::views) fn set_page(
        &mut self,
        page: Result<Option<DialoguePage>, Error>,
        shell: &mut Shell,
    ) {
        let Some((goal, _)) = self.goal.take() else { return };
        match (page, goal) {
            (Ok(Some(page)), _) => self.take_page(page, goal),
            (Ok(None), Goal::Next(stop, direction)) => self.found_none(stop, direction, shell),
            (Ok(None), Goal::More(Direction::Forward)) => self.loaded.end = self.pages,
            (Ok(None), Goal::More(Direction::Backward)) => self.loaded.start = 0,
            (Ok(None), Goal::At(..)) => self.goal = Some((Goal::Edge(Direction::Forward), None)),
            (Ok(None), Goal::Edge(_) | Goal::Fresh) => {}
            (Err(error), _) => self.problem = Some(error.to_string()),
        }
    }

    fn take_page(&mut self, page: DialoguePage, goal: Goal) {
        self.problem = None;
        self.pages = page.pages;
        self.turns = page.turns;
        let was_at_end = self.scroll.neighbour(self.scroll.cursor, Direction::Forward).is_none();
        if matches!(goal, Goal::More(_) | Goal::Fresh) {
            self.loaded = self.loaded.start.min(page.number)..self.loaded.end.max(page.number + 1);
        } else {
            self.loaded = page.number..page.number + 1;
            self.scroll.entries.clear();
            self.scroll.cursor = Default::default();
            self.scroll.cursor_line = self.height / 4;
        }
        let entries = self.scroll.insert(page);
        match goal {
            Goal::Edge(Direction::Forward) => self.scroll.go_to_end(),
            Goal::Fresh if was_at_end && self.has_more(Direction::Forward) => {
                self.goal = Some((Goal::Edge(Direction::Forward), None));
            }
            Goal::Fresh if was_at_end => self.scroll.go_to_end(),
            Goal::Next(stop, direction) => _ = self.scroll.go_to_first(stop, direction, entries),
            Goal::At(time, stop) => self.go_to_time(time, stop),
            Goal::Edge(Direction::Backward) | Goal::More(_) | Goal::Fresh => {}
        }
        let count = self.scroll.entries.len();
        self.scroll.trim(2 * MARGIN);
        if let Some((first, last)) = self.scroll.entries.front().zip(self.scroll.entries.back())
            && self.scroll.entries.len() < count
        {
            self.loaded = first.page..last.page + 1;
        }
    }

    /// A match in a tool's output is recorded after the call that shows it.
    fn go_to_time(&mut self, time: Timestamp, stop: Stop) {
        let entries = &self.scroll.entries;
        let count = entries.len();
        let first =
            entries.iter().position(|entry| entry.message.at >= Some(time)).unwrap_or(count);
        let after = first
            + entries.range(first..).take_while(|entry| entry.message.at == Some(time)).count();
        let before = entries
            .range(..first)
            .rposition(|entry| Stop::Match.is_at(&entry.message, self.scroll.pattern()));
        let mut tries = [
            (stop, first..after),
            (stop, before.unwrap_or(first)..count),
            (Stop::Any, first.min(count - 1)..count),
        ];
        if stop == Stop::Any {
            tries.reverse();
        }
        _ = tries
            .into_iter()
            .any(|(stop, entries)| self.scroll.go_to_first(stop, Direction::Forward, entries));
    }
}

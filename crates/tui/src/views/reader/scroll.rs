//! The messages that are loaded, and a cursor on one of their rows. A message is laid out only when it is met.

use std::collections::VecDeque;
use std::ops::Range;

use towpath::index::{DialoguePage, Pattern};
use towpath::model::{Message, Session};
use towpath_render::Viewpoint;
use towpath_render::dialogue::{self, Setting};
use towpath_render::flow::Row;

use crate::work::Stop;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) struct Position {
    pub(super) entry: usize,
    pub(super) row: usize,
}

pub(super) struct Entry {
    pub(super) page: usize,
    pub(super) message: Message,
    pub(super) is_unfolded: bool,
    rows: Option<Vec<Row>>,
}

pub(super) struct Scroll {
    pub(super) session: Session,
    viewpoint: Viewpoint,
    pattern: Option<Pattern>,
    width: usize,
    pub(super) entries: VecDeque<Entry>,
    pub(super) cursor: Position,
    /// The row of the screen that the cursor is on.
    pub(super) cursor_line: usize,
}

impl Scroll {
    pub(super) fn new(session: Session, viewpoint: Viewpoint, pattern: Option<Pattern>) -> Self {
        Self {
            session,
            viewpoint,
            pattern,
            width: 78,
            entries: VecDeque::new(),
            cursor: Position::default(),
            cursor_line: 0,
        }
    }

    pub(super) fn pattern(&self) -> Option<&Pattern> {
        self.pattern.as_ref()
    }

    pub(super) fn set_pattern(&mut self, pattern: Option<Pattern>) {
        self.pattern = pattern;
        self.lay_out_again();
    }

    pub(super) fn set_width(&mut self, width: usize) {
        if std::mem::replace(&mut self.width, width) != width {
            self.lay_out_again();
        }
    }

    fn lay_out_again(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.rows = None);
        self.settle();
    }

    /// Brings the cursor back onto a row that is there.
    fn settle(&mut self) {
        let Some(last) = self.entries.len().checked_sub(1) else {
            return self.cursor = Position::default();
        };
        self.cursor.entry = self.cursor.entry.min(last);
        self.cursor.row = self.cursor.row.min(self.rows(self.cursor.entry).len() - 1);
    }

    pub(super) fn current(&self) -> Option<&Entry> {
        self.entries.get(self.cursor.entry)
    }

    /// Never none. The last is blank, unless this and the next message are a line each.
    pub(super) fn rows(&mut self, index: usize) -> &[Row] {
        let Self { session, viewpoint, pattern, width, entries, .. } = self;
        if entries[index].rows.is_none() {
            let setting = Setting { viewpoint, session, width: *width, pattern: pattern.as_ref() };
            let is_line = |entry: &Entry| dialogue::one_line(session, &entry.message).is_some();
            let entry = &entries[index];
            let mut rows = setting.rows(&entry.message, entry.is_unfolded);
            if rows.len() != 1 || !is_line(entry) || !entries.get(index + 1).is_none_or(is_line) {
                rows.push(Row::default());
            }
            entries[index].rows = Some(rows);
        }
        entries[index].rows.as_deref().unwrap_or_default()
    }

    pub(super) fn neighbour(
        &mut self,
        Position { entry, row }: Position,
        direction: Direction,
    ) -> Option<Position> {
        match direction {
            _ if self.entries.is_empty() => None,
            Direction::Forward if row + 1 < self.rows(entry).len() => {
                Some(Position { entry, row: row + 1 })
            }
            Direction::Forward => {
                (entry + 1 < self.entries.len()).then_some(Position { entry: entry + 1, row: 0 })
            }
            Direction::Backward if row > 0 => Some(Position { entry, row: row - 1 }),
            Direction::Backward => {
                Some(Position { entry: entry.checked_sub(1)?, row: self.rows(entry - 1).len() - 1 })
            }
        }
    }

    /// Moves the cursor, and returns by how many rows it could.
    pub(super) fn step(&mut self, direction: Direction, rows: usize) -> usize {
        for moved in 0..rows {
            let Some(next) = self.neighbour(self.cursor, direction) else { return moved };
            self.cursor = next;
        }
        rows
    }

    pub(super) fn go_to_end(&mut self) {
        self.cursor = Position { entry: usize::MAX, row: usize::MAX };
        self.cursor_line = usize::MAX;
        self.settle();
    }

    pub(super) fn toggle_fold(&mut self) {
        let entry = &mut self.entries[self.cursor.entry];
        entry.is_unfolded = !entry.is_unfolded;
        entry.rows = None;
        if !entry.is_unfolded {
            self.cursor_line = self.cursor_line.saturating_sub(self.cursor.row);
            self.cursor.row = 0;
        }
    }

    /// Moves to the next stop after the cursor. False if none is loaded.
    pub(super) fn go_on(&mut self, stop: Stop, direction: Direction) -> bool {
        let Position { entry, row } = self.cursor;
        if self.entries.is_empty() {
            return false;
        }
        if stop == Stop::Match {
            let rows = self.matching_rows(entry);
            let next = match direction {
                Direction::Forward => rows.into_iter().find(|&other| other > row),
                Direction::Backward => rows.into_iter().rfind(|&other| other < row),
            };
            if let Some(row) = next {
                self.cursor.row = row;
                return true;
            }
        }
        match direction {
            Direction::Forward => self.go_to_first(stop, direction, entry + 1..self.entries.len()),
            // From inside a prompt, the first step back is to its start.
            Direction::Backward if stop != Stop::Match && row > 0 => {
                self.go_to_first(stop, direction, 0..entry + 1)
            }
            Direction::Backward => self.go_to_first(stop, direction, 0..entry),
        }
    }

    /// Moves to the first stop met among these entries, if there is one.
    pub(super) fn go_to_first(
        &mut self,
        stop: Stop,
        direction: Direction,
        mut entries: Range<usize>,
    ) -> bool {
        let is_stop =
            |&index: &usize| stop.is_at(&self.entries[index].message, self.pattern.as_ref());
        let found = match direction {
            Direction::Forward => entries.find(is_stop),
            Direction::Backward => entries.rfind(is_stop),
        };
        let Some(entry) = found else { return false };
        let rows = if stop == Stop::Match { self.matching_rows(entry) } else { Vec::new() };
        let row = if direction == Direction::Forward { rows.first() } else { rows.last() };
        self.cursor = Position { entry, row: row.copied().unwrap_or(0) };
        true
    }

    /// Unfolds an entry that has a match. Of rows that follow each other, only the first counts.
    fn matching_rows(&mut self, index: usize) -> Vec<usize> {
        let entry = &mut self.entries[index];
        if !entry.is_unfolded && Stop::Match.is_at(&entry.message, self.pattern.as_ref()) {
            entry.is_unfolded = true;
            entry.rows = None;
        }
        let rows = self.rows(index);
        (0..rows.len())
            .filter(|&row| rows[row].has_match && (row == 0 || !rows[row - 1].has_match))
            .collect()
    }

    /// Puts a page in its place among those loaded, or in the place of an earlier reading of it. Returns its entries.
    pub(super) fn insert(&mut self, page: DialoguePage) -> Range<usize> {
        let start = self.entries.partition_point(|entry| entry.page < page.number);
        let end = self.entries.partition_point(|entry| entry.page <= page.number);
        let later = self.entries.split_off(end);
        let mut replaced = self.entries.split_off(start).into_iter();
        if let Some(before) = self.entries.back_mut() {
            before.rows = None;
        }
        for message in page.messages {
            let is_unfolded = replaced.next().is_some_and(|entry| entry.is_unfolded);
            self.entries.push_back(Entry { page: page.number, message, is_unfolded, rows: None });
        }
        let inserted = start..self.entries.len();
        if !later.is_empty() && self.cursor.entry >= end {
            self.cursor.entry = self.cursor.entry - end + inserted.end;
        }
        self.entries.extend(later);
        self.settle();
        inserted
    }

    /// Drops the pages that have no entry within `margin` of the cursor.
    pub(super) fn trim(&mut self, margin: usize) {
        let Some(last) = self.entries.len().checked_sub(1) else { return };
        let first_page = self.entries[self.cursor.entry.saturating_sub(margin)].page;
        let last_page = self.entries[last.min(self.cursor.entry + margin)].page;
        self.cursor.entry -= self.entries.partition_point(|entry| entry.page < first_page);
        self.entries.retain(|entry| (first_page..=last_page).contains(&entry.page));
    }
}

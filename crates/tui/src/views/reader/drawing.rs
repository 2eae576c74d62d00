//! The rows around the cursor, under a rule that says where they are.

use std::collections::VecDeque;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Paragraph;
use towpath_render::style;

use super::scroll::{Direction, Position};
use super::{Goal, Reader};
use crate::widgets::{explain, line_of, rule, span, split_off};

/// Longer lines are hard to follow.
const WIDEST: usize = 160;

impl Reader {
    pub(in crate::views) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect) {
        let [top, body] = split_off(area, 1);
        self.height = body.height.into();
        self.scroll.set_width(usize::from(body.width - 2).min(WIDEST));
        match &self.finding {
            Some(finding) => finding.draw(frame, top, "/", "text to find", 0),
            None => frame.render_widget(rule(&self.title(), &self.whereabouts(), area.width), top),
        }
        if let Some(problem) = &self.problem {
            return explain(frame, body, style::BAD, problem);
        }
        if self.scroll.entries.is_empty() {
            let news =
                if self.goal.is_some() { "Reading…" } else { "Nothing has been said here." };
            return explain(frame, body, style::QUIET, news);
        }
        let cursor = self.scroll.cursor;
        let lines = self.in_view().into_iter().map(|position| {
            let mark = match position {
                _ if position == cursor => span(style::ATTENTION, "› "),
                _ if position.entry == cursor.entry => span(style::QUIET, "▏ "),
                _ => span(style::PLAIN, "  "),
            };
            let mut line = line_of(&self.scroll.rows(position.entry)[position.row]);
            line.spans.insert(0, mark);
            line
        });
        frame.render_widget(Paragraph::new(Vec::from_iter(lines)), body);
    }

    /// As many rows as fit, with the cursor on its line unless that would leave part of the screen empty.
    fn in_view(&mut self) -> VecDeque<Position> {
        let scroll = &mut self.scroll;
        let mut rows = VecDeque::from([scroll.cursor]);
        let above = scroll.cursor_line.saturating_add(1).min(self.height);
        for (direction, count) in [
            (Direction::Backward, above),
            (Direction::Forward, self.height),
            (Direction::Backward, self.height),
        ] {
            let edge = |rows: &VecDeque<_>| {
                if direction == Direction::Forward { rows[rows.len() - 1] } else { rows[0] }
            };
            while rows.len() < count
                && let Some(next) = scroll.neighbour(edge(&rows), direction)
            {
                rows.insert(if direction == Direction::Forward { rows.len() } else { 0 }, next);
            }
        }
        scroll.cursor_line = rows.partition_point(|&row| row < scroll.cursor);
        rows
    }

    fn title(&self) -> String {
        let session = &self.scroll.session;
        let title = session.title.clone().unwrap_or_else(|| session.full_id());
        self.subagent.as_ref().map_or(title.clone(), |id| format!("Subagent {id} of {title}"))
    }

    fn whereabouts(&self) -> String {
        match (&self.goal, self.scroll.current().and_then(|entry| entry.message.turn)) {
            (Some((Goal::Next(..), _)), _) => " searching… ".to_owned(),
            (_, Some(turn)) => format!(" turn {turn} of {} ", self.turns.max(turn)),
            (_, None) => String::new(),
        }
    }
}

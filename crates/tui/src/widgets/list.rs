//! A table with one row selected.

use std::ops::Range;

use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use towpath_render::style;
use towpath_render::table::{Cell, Layout};

use super::span;
use crate::key::Key;

#[derive(Default)]
pub(crate) struct Cursor {
    pub(crate) row: usize,
    first_line: usize,
    height: usize,
}

impl Cursor {
    /// False for a key that does not move it.
    pub(crate) fn press(&mut self, key: Key, rows: usize) -> bool {
        let row = match key {
            Key::Up | Key::Char('k') => self.row.saturating_sub(1),
            Key::Down | Key::Char('j') => self.row + 1,
            Key::PageUp => self.row.saturating_sub(self.height),
            Key::PageDown => self.row + self.height,
            Key::Home => 0,
            Key::End => rows,
            _ => return false,
        };
        self.settle(Some(row), rows);
        true
    }

    /// After the rows have changed: on to where its row is now, or else where it was.
    pub(crate) fn settle(&mut self, row: Option<usize>, rows: usize) {
        self.row = row.unwrap_or(self.row).min(rows.saturating_sub(1));
    }

    /// The lines to show, scrolled as little as it takes to include `selected`.
    pub(crate) fn window(
        &mut self,
        selected: Range<usize>,
        lines: usize,
        height: u16,
    ) -> Range<usize> {
        self.height = height.into();
        let first =
            self.first_line.min(selected.start).max(selected.end.saturating_sub(self.height));
        self.first_line = first.min(lines.saturating_sub(self.height));
        self.first_line..lines.min(self.first_line + self.height)
    }
}

/// `mark` is one column wide. With the space after it, it takes two that the layout must leave.
pub(crate) fn table_line<const N: usize>(
    layout: &Layout<'_, N>,
    row: &[Cell; N],
    mark: Option<&str>,
    is_selected: bool,
) -> Line<'static> {
    let mark = match mark {
        Some(mark) => span(style::ATTENTION, mark),
        None => Span::raw(if is_selected { "›" } else { " " }),
    };
    let mut line = Line::from(vec![mark, Span::raw(" ")]);
    for cell in layout.fit(row) {
        line.extend([span(cell.style, cell.text), Span::raw(" ".repeat(cell.padding))]);
    }
    if is_selected {
        // Reversed colours would be a row of blocks, some of them unreadable.
        line.spans.iter_mut().for_each(|span| span.style = Style::new());
        line.style = Modifier::REVERSED.into();
    }
    line
}

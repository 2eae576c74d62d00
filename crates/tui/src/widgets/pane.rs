//! A sheet under a ruled title, wrapped to fit and turned by the page.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use towpath_render::sheet::{self, LABEL_WIDTH, Sheet};
use towpath_render::style;
use towpath_render::text::{fit, wrap};

use super::{span, split_off};
use crate::key::Key;

#[derive(Default)]
pub(crate) struct Pane {
    first_line: usize,
    page: usize,
}

impl Pane {
    /// One that stays on its last line until it is turned back.
    pub(crate) const AT_END: Self = Self { first_line: usize::MAX, page: 0 };

    /// False for a key that does not turn it.
    pub(crate) fn press(&mut self, key: Key) -> bool {
        self.first_line = match key {
            Key::Left => self.first_line.saturating_sub(self.page),
            Key::Right => self.first_line.saturating_add(self.page),
            _ => return false,
        };
        true
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, title: &str, sheet: &Sheet) {
        let [top, body] = split_off(area, 1);
        let lines = wrapped(sheet, area.width);
        let last_page = lines.len().saturating_sub(body.height.into());
        self.first_line = self.first_line.min(last_page);
        self.page = usize::from(body.height.max(2) - 1);
        let more = match (self.first_line > 0, self.first_line < last_page) {
            (true, true) => " ← more → ",
            (true, false) => " ← more ",
            (false, true) => " more → ",
            (false, false) => "",
        };
        frame.render_widget(rule(title, more, area.width), top);
        frame.render_widget(
            Paragraph::new(Vec::from_iter(lines.into_iter().skip(self.first_line))),
            body,
        );
    }
}

/// A line across, with a title at its start and a note at its end.
pub(crate) fn rule(title: &str, note: &str, width: u16) -> Line<'static> {
    let room = usize::from(width).saturating_sub(note.chars().count() + 4);
    let title = span(style::HEADING, format!(" {} ", fit(title, room)));
    let rule = span(style::QUIET, "─".repeat((room + 2).saturating_sub(title.width())));
    let end = || span(style::QUIET, "─");
    Line::from(vec![end(), title, rule, span(style::PLAIN, note), end()])
}

pub(crate) fn wrapped(sheet: &Sheet, width: u16) -> Vec<Line<'static>> {
    sheet.lines().iter().flat_map(|line| wrap_line(line, width.into())).collect()
}

fn wrap_line(line: &sheet::Line, width: usize) -> Vec<Line<'static>> {
    let indent = if line.label.is_some() { LABEL_WIDTH } else { 0 };
    let whole = String::from_iter(line.spans.iter().map(|span| span.text.as_str()));
    let mut label = line.label.as_deref().unwrap_or_default();
    let styled = |piece: &str| {
        let start = piece.as_ptr().addr() - whole.as_ptr().addr();
        let mut shown =
            Line::from(span(style::QUIET, format!("{:indent$}", std::mem::take(&mut label))));
        let mut at = 0;
        for part in &line.spans {
            let within = at.max(start)..(at + part.text.len()).min(start + piece.len());
            shown.extend(whole.get(within).map(|text| span(part.style, text)));
            at += part.text.len();
        }
        shown
    };
    wrap(&whole, width.saturating_sub(indent)).into_iter().map(styled).collect()
}

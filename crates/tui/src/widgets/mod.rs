//! The pieces that the views are drawn from.

mod input;
mod list;
mod pane;

use anstyle::{AnsiColor, Effects};
pub(crate) use input::Input;
pub(crate) use list::{Cursor, table_line};
pub(crate) use pane::{Pane, rule, wrapped};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use towpath_render::flow::Row;
use towpath_render::sheet::Sheet;
use towpath_render::text::printable;

/// The one style with a background. It sets both colours, so it reads the same on any theme.
pub(crate) const BADGE: anstyle::Style =
    AnsiColor::Black.on_default().bg_color(Some(anstyle::Color::Ansi(AnsiColor::BrightYellow)));

const EFFECTS: [(Effects, Modifier); 6] = [
    (Effects::BOLD, Modifier::BOLD),
    (Effects::DIMMED, Modifier::DIM),
    (Effects::ITALIC, Modifier::ITALIC),
    (Effects::UNDERLINE, Modifier::UNDERLINED),
    (Effects::INVERT, Modifier::REVERSED),
    (Effects::STRIKETHROUGH, Modifier::CROSSED_OUT),
];

/// Only the terminal's own palette is used.
pub(crate) fn look(style: anstyle::Style) -> Style {
    let colour = |colour| match colour {
        anstyle::Color::Ansi(colour) => {
            Some(Color::Indexed(anstyle::Ansi256Color::from_ansi(colour).index()))
        }
        _ => None,
    };
    let mut look = Style {
        fg: style.get_fg_color().and_then(colour),
        bg: style.get_bg_color().and_then(colour),
        ..Style::new()
    };
    for (effect, modifier) in EFFECTS {
        look.add_modifier.set(modifier, style.get_effects().contains(effect));
    }
    look
}

pub(crate) fn span(style: anstyle::Style, text: impl AsRef<str>) -> Span<'static> {
    Span::styled(printable(text.as_ref()).into_owned(), look(style))
}

pub(crate) fn line_of(row: &Row) -> Line<'static> {
    row.spans.iter().map(|part| span(part.style, &part.text)).collect()
}

/// For a view that has nothing to list.
pub(crate) fn explain(frame: &mut Frame<'_>, area: Rect, style: anstyle::Style, text: &str) {
    let mut sheet = Sheet::default();
    let area = area.inner(ratatui::layout::Margin::new(2, 1));
    text.lines().for_each(|line| sheet.say(style, line));
    frame.render_widget(Paragraph::new(wrapped(&sheet, area.width)), area);
}

/// The first `lines` of an area, and the rest.
pub(crate) fn split_off(area: Rect, lines: usize) -> [Rect; 2] {
    let lines = lines.min(area.height.into()) as u16;
    Layout::vertical([Constraint::Length(lines), Constraint::Fill(1)]).areas(area)
}

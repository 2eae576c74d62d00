//! One line that is being typed.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use towpath_render::style;
use towpath_render::text::{fit_end, printable};
use unicode_width::UnicodeWidthStr;

use super::span;
use crate::key::Key;

const LONGEST: usize = 500;

#[derive(Default)]
pub(crate) struct Input {
    pub(crate) text: String,
}

impl Input {
    pub(crate) fn paste(&mut self, text: &str) {
        let room = LONGEST.saturating_sub(self.text.chars().count());
        self.text += &printable(&String::from_iter(text.chars().take(room)));
    }

    /// False for a key that does not edit it.
    pub(crate) fn press(&mut self, key: Key) -> bool {
        match key {
            Key::Char(character) => self.paste(&character.to_string()),
            Key::Backspace => _ = self.text.pop(),
            Key::Control('w') => {
                let kept = self.text.trim_end().trim_end_matches(|character| character != ' ');
                self.text.truncate(kept.len());
            }
            Key::Control('u') => self.text.clear(),
            _ => return false,
        }
        true
    }

    /// `reserved` columns at the end are left for something else.
    pub(crate) fn draw(
        &self,
        frame: &mut Frame<'_>,
        area: Rect,
        prompt: &str,
        placeholder: &str,
        reserved: usize,
    ) {
        let room = usize::from(area.width).saturating_sub(reserved + prompt.width() + 2).max(16);
        let mut line = Line::from(vec![
            span(style::ID, prompt),
            span(style::HEADING, fit_end(&self.text, room)),
        ]);
        frame.set_cursor_position((area.x + line.width() as u16, area.y));
        if self.text.is_empty() {
            line.push_span(span(style::QUIET, placeholder));
        }
        frame.render_widget(line, area);
    }
}

//! A page of headings and labelled values.

use anstyle::Style;

use crate::style::{self, paint};
use crate::text::{printable, wrap};

const LABEL_WIDTH: usize = 13;

pub(super) struct Sheet {
    text: String,
    /// The columns left for a value.
    room: usize,
}

impl Sheet {
    pub(super) fn new(width: Option<usize>) -> Self {
        Self {
            text: String::new(),
            room: width.map_or(usize::MAX, |width| width.saturating_sub(LABEL_WIDTH).max(20)),
        }
    }

    pub(super) fn heading(&mut self, heading: &str) {
        self.gap();
        self.text += &paint(style::HEADING, printable(heading));
        self.text.push('\n');
    }

    pub(super) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// One value on one line, which is never broken, so that a path or an id can be copied.
    pub(super) fn field(&mut self, label: &str, value: impl AsRef<str>) {
        self.styled(label, style::PLAIN, value);
    }

    pub(super) fn styled(&mut self, label: &str, style: Style, value: impl AsRef<str>) {
        let line = match printable(value.as_ref()) {
            value if value.is_empty() => String::new(),
            value => paint(style::QUIET, format!("{label:LABEL_WIDTH$}")) + &paint(style, value),
        };
        self.text += &line;
        self.text.push('\n');
    }

    /// Text that a terminal opens a URL from, and plain text after it.
    pub(super) fn link(&mut self, label: &str, style: Style, text: &str, url: &str, after: &str) {
        let (text, url) = (paint(style, printable(text)), printable(url));
        let label = paint(style::QUIET, format!("{label:LABEL_WIDTH$}"));
        self.text +=
            &format!("{label}\x1b]8;;{url}\x1b\\{text}\x1b]8;;\x1b\\{}\n", printable(after));
    }

    /// Several values under one label, or nothing if there are none.
    pub(super) fn list(&mut self, label: &str, values: impl IntoIterator<Item = impl AsRef<str>>) {
        for (index, value) in values.into_iter().enumerate() {
            self.field(if index == 0 { label } else { "" }, value);
        }
    }

    /// Running text, wrapped to the terminal.
    pub(super) fn prose(&mut self, label: &str, text: &str) {
        let (lines, room): (Vec<_>, _) = (text.lines().map(printable).collect(), self.room);
        self.list(label, lines.iter().flat_map(|line| wrap(line, room)));
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

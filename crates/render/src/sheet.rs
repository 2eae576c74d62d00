//! A page of headings, labelled values and sentences.

use anstyle::Style;

use crate::style::{self, paint};
use crate::text::{printable, wrap};

pub const LABEL_WIDTH: usize = 13;

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    lines: Vec<Line>,
    width: Option<usize>,
}

/// All of its text is printable.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// None for a line that starts at the margin.
    pub label: Option<String>,
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub style: Style,
    pub text: String,
    url: Option<String>,
}

impl Span {
    pub fn new(style: Style, text: impl AsRef<str>) -> Self {
        Self { style, text: printable(text.as_ref()).into_owned(), url: None }
    }
}

impl Sheet {
    pub fn new(width: Option<usize>) -> Self {
        Self { lines: Vec::new(), width }
    }

    pub fn heading(&mut self, heading: &str) {
        self.gap();
        self.say(style::HEADING, heading);
    }

    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.spans.is_empty()) {
            self.lines.push(Line::default());
        }
    }

    /// A line with no label.
    pub fn say(&mut self, style: Style, sentence: impl AsRef<str>) {
        self.spans([Span::new(style, sentence)]);
    }

    pub fn spans(&mut self, spans: impl Into<Vec<Span>>) {
        self.lines.push(Line { label: None, spans: spans.into() });
    }

    pub fn labelled(&mut self, label: &str, spans: Vec<Span>) {
        self.lines.push(Line { label: Some(label.to_owned()), spans });
    }

    pub fn tell(&mut self, news: &News) {
        match news {
            News::Step(step) => self.say(style::PLAIN, step),
            News::Warning(problem) => self.say(style::ATTENTION, problem),
        }
    }

    /// One value on one line, which is never broken, so that a path or an id can be copied.
    pub fn field(&mut self, label: &str, value: impl AsRef<str>) {
        self.styled(label, style::PLAIN, value);
    }

    pub fn styled(&mut self, label: &str, style: Style, value: impl AsRef<str>) {
        self.lines.push(match value.as_ref() {
            "" => Line::default(),
            value => Line { label: Some(label.to_owned()), spans: vec![Span::new(style, value)] },
        });
    }

    /// Text that a terminal opens a URL from, and plain text after it.
    pub fn link(&mut self, label: &str, style: Style, text: &str, url: &str, after: &str) {
        let link = Span { url: Some(printable(url).into_owned()), ..Span::new(style, text) };
        self.labelled(label, vec![link, Span::new(style::PLAIN, after)]);
    }

    /// Several values under one label, or nothing if there are none.
    pub fn list(&mut self, label: &str, values: impl IntoIterator<Item = impl AsRef<str>>) {
        for (index, value) in values.into_iter().enumerate() {
            self.field(if index == 0 { label } else { "" }, value);
        }
    }

    /// Running text, wrapped to the terminal.
    pub fn prose(&mut self, label: &str, text: &str) {
        let lines = Vec::from_iter(text.lines().map(printable));
        let room = self.width.map_or(usize::MAX, |width| width.saturating_sub(LABEL_WIDTH).max(20));
        self.list(label, lines.iter().flat_map(|line| wrap(line, room)));
    }

    pub fn append(&mut self, other: Self) {
        self.lines.extend(other.lines);
    }

    pub fn keep_last(&mut self, lines: usize) {
        self.lines.drain(..self.lines.len().saturating_sub(lines));
    }

    /// All but the gaps at its end.
    pub fn lines(&self) -> &[Line] {
        &self.lines[..self
            .lines
            .iter()
            .rposition(|line| !line.spans.is_empty())
            .map_or(0, |last| last + 1)]
    }

    /// As text for a terminal.
    pub fn finish(self) -> String {
        let mut page = String::new();
        for Line { label, spans } in self.lines() {
            page.extend(
                label.iter().map(|label| paint(style::QUIET, format!("{label:LABEL_WIDTH$}"))),
            );
            page.extend(spans.iter().map(|Span { style, text, url }| match url {
                Some(url) => format!("\x1b]8;;{url}\x1b\\{}\x1b]8;;\x1b\\", paint(*style, text)),
                None => paint(*style, text),
            }));
            page.push('\n');
        }
        page
    }
}

/// One line about work that is going on.
#[derive(Debug)]
pub enum News {
    Step(String),
    Warning(String),
}

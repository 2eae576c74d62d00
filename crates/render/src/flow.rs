//! Styled lines of any length, to be marked with matches and then wrapped.

use std::ops::Range;

use anstyle::Style;
use towpath::index::Pattern;
use unicode_width::UnicodeWidthStr;

use crate::sheet::Span;
use crate::style;
use crate::text::wrap;

#[derive(Clone, Debug, Default)]
pub struct TextLine {
    /// What stands before it, such as a bullet. It is never matched.
    pub lead: String,
    /// What stands before each further row, when it is wrapped.
    pub hang: String,
    pub spans: Vec<Span>,
}

/// A line, or a piece of one, that fits.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The first is its lead.
    pub spans: Vec<Span>,
    pub has_match: bool,
}

impl TextLine {
    pub fn new(lead: &str, style: Style, text: &str) -> Self {
        Self { lead: lead.to_owned(), hang: lead.to_owned(), spans: vec![span(style, text)] }
    }

    pub fn text(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }
}

/// Tabs would be one space each.
pub(crate) fn span(style: Style, text: &str) -> Span {
    Span::new(style, text.replace('\t', "    "))
}

/// Matches are found before the lines are wrapped, so that the width changes none.
pub fn rows(lines: &[TextLine], width: usize, pattern: Option<&Pattern>) -> Vec<Row> {
    let texts = Vec::from_iter(lines.iter().map(TextLine::text));
    let matches = pattern.map(|pattern| pattern.find(&texts.join("\n"))).unwrap_or_default();
    let mut rows = Vec::new();
    let mut line_start = 0;
    for (line, text) in lines.iter().zip(&texts) {
        let room = width.saturating_sub(line.hang.width()).max(8);
        // The first span that is not wholly in an earlier row, and its place.
        let mut next_span = (0, 0);
        for (number, piece) in wrap(text, room).into_iter().enumerate() {
            let start = piece.as_ptr().addr() - text.as_ptr().addr();
            let mut row = Row::default();
            row.spans
                .push(Span::new(style::QUIET, if number == 0 { &line.lead } else { &line.hang }));
            let end = start + piece.len();
            let (first, mut at) = next_span;
            for (index, span) in line.spans.iter().enumerate().skip(first) {
                next_span = (index, at);
                let within = at.max(start)..(at + span.text.len()).min(end);
                if let Some(shown) = text.get(within.clone()) {
                    row.add(span.style, shown, line_start + within.start, &matches);
                }
                at += span.text.len();
                if at > end {
                    break;
                }
            }
            rows.push(row);
        }
        line_start += text.len() + 1;
    }
    rows
}

impl Row {
    /// `text` stands at `start` in the text that the matches are places of.
    fn add(&mut self, style: Style, text: &str, start: usize, matches: &[Range<usize>]) {
        let end = start + text.len();
        let mut done = 0;
        let after = &matches[matches.partition_point(|found| found.end <= start)..];
        for found in after.iter().take_while(|found| found.start < end && start < end) {
            let marked = found.start.max(start) - start..found.end.min(end) - start;
            self.spans.push(Span::new(style, &text[done..marked.start]));
            done = marked.end;
            self.spans.push(Span::new(style::MATCH, &text[marked]));
            self.has_match = true;
        }
        self.spans.push(Span::new(style, &text[done..]));
    }

    /// As text for a terminal.
    pub fn painted(&self) -> String {
        let spans = self.spans.iter().filter(|span| !span.text.is_empty());
        spans.map(|span| style::paint(span.style, &span.text)).collect()
    }
}

/// The rows that have a match, with one on each side, and `…` for each gap between them.
pub fn around_matches(rows: Vec<Row>) -> Vec<Row> {
    let is_near = |index: usize| {
        rows[index.saturating_sub(1)..rows.len().min(index + 2)].iter().any(|row| row.has_match)
    };
    let kept = Vec::from_iter((0..rows.len()).filter(|&index| is_near(index)));
    let mut shown = Vec::new();
    for run in kept.chunk_by(|earlier, later| earlier + 1 == *later) {
        if !shown.is_empty() {
            shown.push(Row {
                spans: vec![Span::new(style::QUIET, "  "), Span::new(style::QUIET, "…")],
                has_match: false,
            });
        }
        shown.extend(run.iter().map(|&index| rows[index].clone()));
    }
    shown
}

//! Markdown as styled lines for a terminal.

use anstyle::Style;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use unicode_width::UnicodeWidthStr;

use crate::flow::{TextLine, span};
use crate::sheet::Span;
use crate::{code, style};

/// Lists and quotes nested deeper than this are indented no further.
const MAX_INDENTS: usize = 8;
const COLUMN_GAP: &str = " │ ";

type Cell = Vec<Span>;

/// `width` decides only whether a table is drawn as one.
pub(crate) fn lines(markdown: &str, width: usize) -> Vec<TextLine> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut writer = Writer { width, ..Writer::default() };
    Parser::new_ext(markdown, options).for_each(|event| writer.take(event));
    writer.end_line();
    writer.lines
}

#[derive(Default)]
struct Writer {
    width: usize,
    lines: Vec<TextLine>,
    /// The line or the cell so far.
    spans: Vec<Span>,
    styles: Vec<Style>,
    /// For each open quote or list item, what leads its next line and what leads those after.
    indents: Vec<(String, String)>,
    /// For each open list, its next number.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    /// That of the open code block.
    language: Option<String>,
    table: Vec<Vec<Cell>>,
}

impl Writer {
    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.text(&text),
            Event::Code(text) => {
                self.spans.push(span(style::CODE.effects(self.style().get_effects()), &text))
            }
            // In a chat, a new line is meant.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.gap();
                self.spans.push(span(style::QUIET, "────────"));
                self.end_line();
            }
            Event::TaskListMarker(is_done) => self.text(if is_done { "[x] " } else { "[ ] " }),
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        for piece in text.split_inclusive('\n') {
            let line = piece.trim_end_matches(['\n', '\r']);
            match &self.language {
                Some(language) => self.spans.extend(code::spans(language, line)),
                None => self.spans.push(span(self.style(), line)),
            }
            if piece.ends_with('\n') {
                self.end_line();
            }
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        let style = self.style();
        match tag {
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => self.gap(),
            Tag::Heading { .. } => {
                self.gap();
                self.styles.push(style.bold().underline());
            }
            Tag::BlockQuote(_) => self.indent("> "),
            Tag::CodeBlock(kind) => {
                self.indent("│ ");
                self.language = Some(match kind {
                    CodeBlockKind::Fenced(info) => {
                        info.split([' ', ',']).next().unwrap_or_default().to_lowercase()
                    }
                    CodeBlockKind::Indented => String::new(),
                });
            }
            Tag::List(first) => {
                self.gap();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let bullet = number.map_or("• ".to_owned(), |number| {
                    *number += 1;
                    format!("{}. ", *number - 1)
                });
                let hang = " ".repeat(bullet.width());
                self.indents.push((bullet, hang));
            }
            Tag::Emphasis => self.styles.push(style.italic()),
            Tag::Strong => self.styles.push(style.bold()),
            Tag::Strikethrough => self.styles.push(style.strikethrough()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.styles.push(style.underline());
                self.links.push(dest_url.into_string());
            }
            Tag::TableHead => {
                self.styles.push(style.bold());
                self.table.push(Vec::new());
            }
            Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock => self.end_line(),
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.end_line();
            }
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => {
                self.end_line();
                self.indents.pop();
                self.language = None;
            }
            TagEnd::List(_) => _ = self.lists.pop(),
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::TableHead => {
                _ = self.styles.pop()
            }
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                // A link to a file has the file's name as its text.
                let is_news = |url: &String| {
                    url.contains("://") && self.spans.last().is_none_or(|text| text.text != *url)
                };
                let url = self.links.pop().filter(is_news);
                self.spans.extend(url.map(|url| span(style::QUIET, &format!(" ({url})"))));
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.spans);
                self.table.last_mut().expect("a cell is in a row").push(cell);
            }
            TagEnd::Table => self.end_table(),
            _ => {}
        }
    }

    fn indent(&mut self, lead: &str) {
        self.gap();
        self.indents.push((lead.to_owned(), lead.to_owned()));
    }

    /// Parts two blocks, except inside a list.
    fn gap(&mut self) {
        self.end_line();
        if self.lists.is_empty() && self.lines.last().is_some_and(|line| !line.spans.is_empty()) {
            self.lines.push(TextLine::default());
        }
    }

    fn end_line(&mut self) {
        if self.spans.is_empty() {
            return;
        }
        let mut line = TextLine { spans: std::mem::take(&mut self.spans), ..TextLine::default() };
        for (lead, hang) in self.indents.iter_mut().take(MAX_INDENTS) {
            line.lead += &std::mem::replace(lead, hang.clone());
            line.hang += hang;
        }
        self.lines.push(line);
    }

    /// Columns if they fit, and otherwise each row as a list of its cells under their headings.
    fn end_table(&mut self) {
        let rows = std::mem::take(&mut self.table);
        let width_of = |cell: &Cell| cell.iter().map(|span| span.text.width()).sum::<usize>();
        let column_width =
            |column| rows.iter().filter_map(|row| row.get(column)).map(width_of).max().unwrap_or(0);
        let widths = Vec::from_iter((0..rows[0].len()).map(column_width));
        if widths.iter().map(|width| width + COLUMN_GAP.width()).sum::<usize>() <= self.width {
            for row in rows {
                for (cell, width) in row.into_iter().zip(&widths) {
                    let padding = " ".repeat(width - width_of(&cell));
                    self.spans.extend(cell);
                    self.spans.push(span(style::QUIET, &(padding + COLUMN_GAP)));
                }
                self.spans.pop();
                self.end_line();
            }
            return;
        }
        for row in &rows[1..] {
            self.indents.push(("• ".to_owned(), "  ".to_owned()));
            for (heading, cell) in rows[0].iter().zip(row) {
                self.spans.extend(
                    heading
                        .iter()
                        .cloned()
                        .chain([span(style::QUIET, ": ")])
                        .chain(cell.iter().cloned()),
                );
                self.end_line();
            }
            self.indents.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flow;
    use crate::text::without_colour;

    fn shown(markdown: &str, width: usize) -> String {
        let rows = flow::rows(&lines(markdown, width), width, None);
        rows.iter().map(|row| without_colour(&row.painted()) + "\n").collect()
    }

    #[test]
    fn blocks_lose_their_marks_and_keep_their_shape() {
        let markdown = "# Fix\n**Two** `ways` [here](https://a.b):\n1. one that is long enough\n   - inner\n2. two\n\n```go\nif x {\n\n\treturn\n```\n> said <b>";
        let expected = "Fix\n\nTwo ways here\n(https://a.b):\n\n1. one that is long\n   enough\n   • inner\n2. two\n\n│ if x {\n│ \n│     return\n\n> said <b>\n";
        assert_eq!(shown(markdown, 20), expected);
    }

    #[test]
    fn a_table_that_does_not_fit_becomes_a_list() {
        let table = "| Name | Count |\n|---|---|\n| retries | 3 |";
        assert_eq!(shown(table, 40), "Name    │ Count\nretries │ 3\n");
        assert_eq!(shown(table, 16), "• Name: retries\n  Count: 3\n");
    }
}

//! A message of a session, as the reader, the preview and `show --transcript` have it.

use std::path::Path;

use anstyle::Style;
use towpath::index::Pattern;
use towpath::model::{Message, MessageKind, Session, ToolDetails, ToolOutcome};

use crate::flow::{self, Row, TextLine, span};
use crate::text::{count, fit, printable};
use crate::{Viewpoint, code, markdown, style};

/// A prompt or a plan with many more lines than this is folded after them.
const LINES_UNFOLDED: usize = 16;
const MAX_HANG: usize = 8;
const DETAIL_LEAD: &str = "  │ ";

/// What a message is shown in the light of.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub viewpoint: &'a Viewpoint,
    pub session: &'a Session,
    pub width: usize,
    pub pattern: Option<&'a Pattern>,
}

/// Who it is from, unless it is part of the agent's turn.
pub fn speaker(message: &Message) -> Option<(Style, &'static str)> {
    match message.kind {
        MessageKind::Prompt | MessageKind::Command => Some((style::ID.bold(), "You")),
        MessageKind::Relayed => Some((style::BRANCH.bold(), "Another agent or an automation")),
        _ => None,
    }
}

/// `turn 3, 2026-01-31 09:30 CET`.
pub fn place(viewpoint: &Viewpoint, message: &Message) -> String {
    let turn = message.turn.map(|turn| format!("turn {turn}"));
    let time = message.at.map(|at| viewpoint.zone.to_the_minute(at));
    Vec::from_iter(turn.into_iter().chain(time)).join(", ")
}

/// How a tool call went, if that was not well.
pub fn trouble(message: &Message) -> Option<(Style, &'static str)> {
    match message.outcome? {
        ToolOutcome::Failed => Some((style::BAD, "failed")),
        ToolOutcome::Refused => Some((style::ATTENTION, "refused")),
        ToolOutcome::Stopped => Some((style::ATTENTION, "interrupted")),
        _ => None,
    }
}

/// The one line that stands for a message that is not part of the conversation. None for one that is.
pub fn one_line(session: &Session, message: &Message) -> Option<String> {
    let start = || Vec::from_iter(message.text.split_whitespace().take(80)).join(" ");
    Some(match (message.kind, &message.subagent) {
        (MessageKind::Tool, _) => {
            let folder = session.resume_cwd.as_ref().or(session.launch_cwd.as_ref());
            folder.map_or(message.text.clone(), |folder| {
                message.text.replace(&format!(" {}/", folder.display()), " ")
            })
        }
        (MessageKind::Subagent, Some(id)) if message.text.is_empty() => format!("Subagent {id}"),
        (MessageKind::Subagent, Some(id)) => format!("Subagent {id}: {}", start()),
        (MessageKind::Report, _) => format!("Subagent's report: {}", start()),
        (MessageKind::Summary, _) => format!("Summary: {}", start()),
        _ => return None,
    })
}

/// Whether it has more to show when it is unfolded.
pub fn is_foldable(message: &Message) -> bool {
    match message.kind {
        MessageKind::Tool => message.texts().skip(1).any(|text| !text.is_empty()),
        MessageKind::Report | MessageKind::Summary => true,
        MessageKind::Reply | MessageKind::Notice | MessageKind::Subagent => false,
        _ => message.text.lines().nth(2 * LINES_UNFOLDED).is_some(),
    }
}

impl Setting<'_> {
    /// All of a message, or if it is folded, its start.
    pub fn rows(&self, message: &Message, is_unfolded: bool) -> Vec<Row> {
        let is_folded = is_foldable(message) && !is_unfolded;
        let mut rows = self.headline(message, is_folded);
        if is_folded && one_line(self.session, message).is_some() {
            return rows;
        }
        let mut lines = self.body(message);
        if is_folded && lines.len() > LINES_UNFOLDED {
            let more = format!("▸ {}", count(lines.len() - LINES_UNFOLDED, "more line"));
            lines.splice(LINES_UNFOLDED.., [TextLine::new("", style::QUIET, &more)]);
        }
        rows.extend(flow::rows(&lines, self.width, self.pattern));
        rows
    }

    /// The rows around its matches, under a row that says what it is. Markdown is left as it was written if
    /// rendering would hide them.
    pub fn matching_rows(&self, message: &Message) -> Vec<Row> {
        let around =
            |lines: &[TextLine]| flow::around_matches(flow::rows(lines, self.width, self.pattern));
        let mut rows = self.headline(message, false);
        let mut matches = around(&self.body(message));
        if matches.is_empty() && !rows.iter().any(|row| row.has_match) {
            matches = around(&Vec::from_iter(plain("", style::PLAIN, &message.text)));
        }
        rows.append(&mut matches);
        rows
    }

    /// Who a message is from, and its place.
    pub fn heading(&self, style: Style, speaker: &str, message: &Message) -> Vec<Row> {
        let place = span(style::QUIET, &format!("  {}", place(self.viewpoint, message)));
        flow::rows(
            &[TextLine { spans: vec![span(style, speaker), place], ..TextLine::default() }],
            self.width,
            None,
        )
    }

    fn headline(&self, message: &Message, is_folded: bool) -> Vec<Row> {
        let mut line = TextLine::default();
        let mut pattern = None;
        if let Some(text) = one_line(self.session, message) {
            line.lead = match message.kind {
                MessageKind::Subagent => "→ ",
                _ if is_folded => "▸ ",
                _ if is_foldable(message) => "▾ ",
                _ => "· ",
            }
            .to_owned();
            let mark = trouble(message).map(|(style, word)| span(style, &format!("({word}) ")));
            let room =
                self.width.saturating_sub(2 + mark.as_ref().map_or(0, |mark| mark.text.len()));
            let style =
                if message.kind == MessageKind::Subagent { style::BRANCH } else { style::QUIET };
            line.spans.extend(mark.into_iter().chain([span(style, &fit(&printable(&text), room))]));
            pattern = self.pattern;
        } else if let Some((style, speaker)) = speaker(message) {
            return self.heading(style, speaker, message);
        } else if message.kind == MessageKind::Plan {
            line.spans.push(span(style::GOOD.bold(), "Plan"));
        } else {
            return Vec::new();
        }
        flow::rows(&[line], self.width, pattern)
    }

    fn body(&self, message: &Message) -> Vec<TextLine> {
        let text = &message.text;
        match message.kind {
            // Pasted logs and paths would be taken for Markdown.
            MessageKind::Prompt | MessageKind::Command => plain("", style::ID, text).collect(),
            MessageKind::Reply | MessageKind::Relayed | MessageKind::Plan => {
                markdown::lines(text, self.width)
            }
            MessageKind::Report | MessageKind::Summary => {
                let mut lines = markdown::lines(text, self.width.saturating_sub(2));
                for line in &mut lines {
                    line.lead.insert_str(0, "  ");
                    line.hang.insert_str(0, "  ");
                }
                lines
            }
            MessageKind::Notice => vec![TextLine::new("", style::ATTENTION, &format!("({text})"))],
            MessageKind::Subagent => Vec::new(),
            MessageKind::Tool => {
                message.details.iter().flat_map(|details| self.details(details)).collect()
            }
        }
    }

    fn details(&self, details: &ToolDetails) -> Vec<TextLine> {
        let mut lines = Vec::new();
        for (number, line) in details.command.lines().enumerate() {
            let lead = if number == 0 { "  $ " } else { "    " };
            lines.push(TextLine {
                lead: lead.to_owned(),
                hang: "    ".to_owned(),
                spans: code::spans("sh", line),
            });
        }
        for change in &details.changes {
            lines.push(TextLine::new("  ", style::HEADING, &self.path(&change.path)));
            lines.extend(
                change
                    .diff
                    .lines()
                    .map(|line| TextLine::new("  ", style::of_diff_line(line), line)),
            );
        }
        lines.extend(plain(DETAIL_LEAD, style::PLAIN, &details.output));
        lines
    }

    fn path(&self, path: &Path) -> String {
        let within =
            self.session.resume_cwd.as_ref().and_then(|folder| path.strip_prefix(folder).ok());
        self.viewpoint.path(within.unwrap_or(path))
    }
}

/// A line that is wrapped goes on under its own start.
fn plain(lead: &str, style: Style, text: &str) -> impl Iterator<Item = TextLine> {
    text.lines().map(move |line| {
        let mut line = TextLine::new(lead, style, line.trim_end());
        let text = &line.spans[0].text;
        line.hang += &text[..(text.len() - text.trim_start_matches(' ').len()).min(MAX_HANG)];
        line
    })
}

//! A dialogue as plain text, with each message as it was written.

use std::mem::take;

use anstyle::Style;
use towpath::index::Pattern;
use towpath::model::{Message, MessageKind, Session, ToolOutcome};
use towpath_render::dialogue::{self, Setting};
use towpath_render::style::{self, paint};
use towpath_render::text::{count, fit, printable, wrap};

use super::{Page, Speakers};
use crate::context::Context;

/// Of a longer run of tool calls, only the first few are listed.
const TOOLS_SHOWN: usize = 6;
const INDENT: &str = "  ";
/// What a line about a report or a summary is cut to, if the output has no width.
const LONGEST_ASIDE: usize = 240;

pub(super) struct TextPage<'a> {
    setting: Setting<'a>,
    speakers: Speakers,
    /// What has not been handed over yet.
    text: String,
    is_among_asides: bool,
    /// The length of the run of tool calls that is going on.
    tool_calls: usize,
    last_call: String,
    /// Among the calls that are left out.
    failures: usize,
}

impl<'a> TextPage<'a> {
    pub(super) fn new(
        context: &'a Context,
        session: &'a Session,
        pattern: Option<&'a Pattern>,
    ) -> Self {
        // Without a width, a match in a very long line still shows only what is around it.
        let unlimited = if pattern.is_some() { LONGEST_ASIDE } else { usize::MAX };
        let width =
            context.width.map_or(unlimited, |width| width.saturating_sub(INDENT.len()).max(20));
        Self {
            setting: Setting { viewpoint: &context.viewpoint, session, width, pattern },
            speakers: Speakers::default(),
            text: String::new(),
            is_among_asides: false,
            tool_calls: 0,
            last_call: String::new(),
            failures: 0,
        }
    }

    fn add_aside(&mut self, message: &Message, line: &str) {
        let mark = dialogue::trouble(message).map(|(_, word)| format!("({word}) "));
        let line = format!("· {}{line}", mark.unwrap_or_default());
        // A refusal is what the person answers next, so it is never among those left out.
        let is_refused = message.outcome == Some(ToolOutcome::Refused);
        if message.kind != MessageKind::Tool || is_refused {
            self.end_tool_calls();
            return self.aside(if is_refused { style::ATTENTION } else { style::QUIET }, &line);
        }
        self.tool_calls += 1;
        if self.tool_calls <= TOOLS_SHOWN {
            self.aside(style::QUIET, &line);
        } else if message.outcome == Some(ToolOutcome::Failed) {
            self.failures += 1;
        }
        self.last_call = line;
    }

    fn add_said(&mut self, message: &Message) {
        match message.kind {
            MessageKind::Notice => {
                return self.aside(style::ATTENTION, &format!("({})", message.text));
            }
            MessageKind::Plan => self.aside(style::HEADING, "Plan"),
            _ => {}
        }
        for line in message.text.lines() {
            let spaced = line.trim_end().replace('\t', "    ");
            wrap(&printable(&spaced), self.setting.width)
                .into_iter()
                .for_each(|piece| self.line(piece));
        }
    }

    fn add_matches(&mut self, message: &Message) {
        // Its speaker has just been named.
        let named = usize::from(dialogue::speaker(message).is_some());
        for row in self.setting.matching_rows(message).iter().skip(named) {
            self.line(&row.painted());
        }
    }

    fn end_tool_calls(&mut self) {
        let failed = match take(&mut self.failures) {
            0 => String::new(),
            failures => format!(", of which {failures} failed"),
        };
        match take(&mut self.tool_calls).saturating_sub(TOOLS_SHOWN) {
            0 => {}
            1 => self.aside(style::QUIET, &self.last_call.clone()),
            more => {
                self.aside(style::QUIET, &format!("· {}{failed}", count(more, "more tool call")))
            }
        }
    }

    fn aside(&mut self, style: Style, text: &str) {
        self.line(&paint(style, fit(&printable(text), self.setting.width.min(LONGEST_ASIDE))));
    }

    fn line(&mut self, line: &str) {
        let indent = if line.is_empty() { "" } else { INDENT };
        self.text.extend([indent, line, "\n"]);
    }
}

impl Page for TextPage<'_> {
    fn heading(&self) -> String {
        let Setting { viewpoint, session, .. } = self.setting;
        let title = session.title.iter().map(|title| paint(style::HEADING, printable(title)));
        let notes =
            super::origin(viewpoint, session).into_iter().map(|note| paint(style::QUIET, note));
        title.chain(notes).map(|line| line + "\n").collect()
    }

    fn add(&mut self, message: &Message) -> String {
        let aside = dialogue::one_line(self.setting.session, message)
            .filter(|_| self.setting.pattern.is_none());
        let speaker = self.speakers.announce(message);
        if aside.is_none() || speaker.is_some() || !self.is_among_asides {
            self.end_tool_calls();
            self.text.push('\n');
        }
        self.is_among_asides = aside.is_some();
        if let Some((style, name)) = speaker {
            let place = dialogue::place(self.setting.viewpoint, message);
            self.text += &format!("{}  {}\n", paint(style, name), paint(style::QUIET, place));
        }
        match aside {
            Some(line) => self.add_aside(message, &line),
            None if self.setting.pattern.is_some() => self.add_matches(message),
            None => self.add_said(message),
        }
        take(&mut self.text)
    }

    fn end(&mut self) -> String {
        self.end_tool_calls();
        take(&mut self.text)
    }
}

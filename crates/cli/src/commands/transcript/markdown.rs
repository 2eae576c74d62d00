//! A dialogue as a Markdown document.

use towpath::index::Pattern;
use towpath::model::{Message, MessageKind, Session};
use towpath_render::dialogue::{self, Setting};
use towpath_render::export::{code_block, code_span, contained, escaped};
use towpath_render::flow::Row;

use super::{Page, Speakers};
use crate::context::Context;

/// That of the rows around a match.
const WIDTH: usize = 120;

pub(super) struct MarkdownPage<'a> {
    setting: Setting<'a>,
    speakers: Speakers,
    is_in_list: bool,
}

impl<'a> MarkdownPage<'a> {
    pub(super) fn new(
        context: &'a Context,
        session: &'a Session,
        pattern: Option<&'a Pattern>,
    ) -> Self {
        let setting = Setting { viewpoint: &context.viewpoint, session, width: WIDTH, pattern };
        Self { setting, speakers: Speakers::default(), is_in_list: false }
    }

    fn list_item(&self, message: &Message) -> Option<String> {
        let is_listed = matches!(message.kind, MessageKind::Tool | MessageKind::Subagent);
        let line = dialogue::one_line(self.setting.session, message).filter(|_| is_listed)?;
        let mark = dialogue::trouble(message).map(|(_, word)| format!(" ({word})"));
        let mut item = format!("- {}{}\n", code_span(&line), mark.unwrap_or_default());
        if self.setting.pattern.is_some() {
            let rows = self.setting.matching_rows(message).into_iter().skip(1);
            let text = |row: Row| {
                String::from_iter(row.spans.into_iter().skip(1).map(|span| span.text)) + "\n"
            };
            let lines = String::from_iter(rows.map(text));
            item.extend((!lines.is_empty()).then(|| format!("\n{}\n", code_block(&lines))));
        }
        Some(item)
    }
}

impl Page for MarkdownPage<'_> {
    fn heading(&self) -> String {
        let Setting { viewpoint, session, .. } = self.setting;
        let notes =
            Vec::from_iter(super::origin(viewpoint, session).iter().map(|note| escaped(note)));
        format!(
            "# {}\n\n{}\n",
            escaped(session.title.as_deref().unwrap_or("Session")),
            notes.join("\n\n")
        )
    }

    fn add(&mut self, message: &Message) -> String {
        let mut text = String::new();
        if let Some((_, name)) = self.speakers.announce(message) {
            text += &format!(
                "\n## {} ({})\n",
                escaped(&name),
                dialogue::place(self.setting.viewpoint, message)
            );
            self.is_in_list = false;
        }
        let item = self.list_item(message);
        if item.is_none() || !self.is_in_list {
            text.push('\n');
        }
        self.is_in_list = item.is_some();
        let quoted = |label: &str| {
            let lines = format!("**{label}**\n\n{}", message.text);
            contained(&String::from_iter(
                lines.lines().map(|line| format!("> {line}").trim_end().to_owned() + "\n"),
            ))
        };
        text + &item.unwrap_or_else(|| match message.kind {
            MessageKind::Notice => format!("*({})*\n", message.text),
            MessageKind::Command => code_block(&message.text),
            MessageKind::Plan => quoted("Plan"),
            MessageKind::Summary => quoted("Summary"),
            MessageKind::Report => quoted("Subagent's report"),
            _ => contained(&message.text),
        })
    }

    fn end(&mut self) -> String {
        String::new()
    }
}

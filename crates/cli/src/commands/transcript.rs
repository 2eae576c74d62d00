//! A session's dialogue, as `show --transcript` prints it while it is being read.

use anstyle::Style;
use towpath::documents::Show;
use towpath::model::{Message, MessageKind, Session, ToolOutcome};
use towpath_render::style::{self, paint};
use towpath_render::text::{count, fit, printable, wrap};
use towpath_render::when;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::{self, JsonRows};

/// Of a longer run of tool calls, only the first few are listed.
const TOOLS_SHOWN: usize = 6;
const INDENT: &str = "  ";
const FLUSH_BYTES: usize = 64 << 10;

pub(super) fn print_json(context: &Context, mut show: Show) -> Result<(), Failure> {
    show.transcript = Some(Vec::new());
    let mut rows = JsonRows::new(&show, "transcript");
    context.towpath.read_dialogue(show.session.key(), &mut |message| rows.push(&message))?;
    rows.finish()
}

pub(super) fn print(context: &Context, session: &Session) -> Result<(), Failure> {
    let mut page = Page {
        text: heading(context, session),
        room: context.width.map_or(usize::MAX, |width| width.saturating_sub(INDENT.len()).max(20)),
        is_agents_turn: false,
        tool_calls: 0,
        last_call: String::new(),
    };
    let mut written = Ok(());
    context.towpath.read_dialogue(session.key(), &mut |message| {
        if written.is_ok() {
            page.add(message);
            if page.text.len() >= FLUSH_BYTES {
                written = output::text(&std::mem::take(&mut page.text));
            }
        }
    })?;
    written?;
    page.end_tool_calls();
    output::text(&page.text)
}

fn heading(context: &Context, session: &Session) -> String {
    let mut lines: Vec<String> =
        session.title.iter().map(|title| paint(style::HEADING, printable(title))).collect();
    let folder = session.resume_cwd.as_ref().map(|cwd| format!(" in {}", context.path(cwd)));
    lines.push(paint(
        style::QUIET,
        format!("{} {}{}", session.harness, session.id, folder.unwrap_or_default()),
    ));
    if let Some(parent) = &session.forked_from {
        lines.push(paint(style::QUIET, format!("What came before it was forked is in {parent}.")));
    }
    lines.join("\n") + "\n"
}

struct Page {
    /// What has not been printed yet.
    text: String,
    room: usize,
    is_agents_turn: bool,
    /// The length of the run of tool calls that is going on.
    tool_calls: usize,
    last_call: String,
}

impl Page {
    fn add(&mut self, message: Message) {
        if message.kind != MessageKind::Tool || self.tool_calls == 0 {
            self.end_tool_calls();
            self.begin_paragraph(&message);
        }
        match message.kind {
            // It is what the person answers next, so it is never among those left out.
            MessageKind::Tool if message.outcome == Some(ToolOutcome::Refused) => {
                self.end_tool_calls();
                self.aside(style::ATTENTION, &format!("· (refused) {}", message.text));
            }
            MessageKind::Tool => {
                let mark = match message.outcome {
                    Some(ToolOutcome::Stopped) => "(interrupted) ",
                    Some(ToolOutcome::Failed) => "(failed) ",
                    _ => "",
                };
                let call = format!("· {mark}{}", message.text);
                self.tool_calls += 1;
                if self.tool_calls <= TOOLS_SHOWN {
                    self.aside(style::QUIET, &call);
                }
                self.last_call = call;
            }
            MessageKind::Notice => self.aside(style::ATTENTION, &format!("({})", message.text)),
            _ => {
                for line in message.text.lines() {
                    let spaced = line.trim_end().replace('\t', "    ");
                    wrap(&printable(&spaced), self.room)
                        .into_iter()
                        .for_each(|piece| self.line(piece));
                }
            }
        }
    }

    fn begin_paragraph(&mut self, message: &Message) {
        let is_agents = !matches!(
            message.kind,
            MessageKind::Prompt | MessageKind::Command | MessageKind::Relayed
        );
        self.text.push('\n');
        if !(is_agents && self.is_agents_turn) {
            let (style, speaker) = match message.kind {
                MessageKind::Prompt | MessageKind::Command => (style::ID, "You"),
                MessageKind::Relayed => (style::BRANCH, "Another agent or an automation"),
                _ => (style::GOOD, "Agent"),
            };
            let time =
                message.at.map(|at| format!("  {}", when::to_the_minute(at))).unwrap_or_default();
            self.text.extend([&paint(style.bold(), speaker), &paint(style::QUIET, time), "\n"]);
        }
        self.is_agents_turn = is_agents;
    }

    fn end_tool_calls(&mut self) {
        match std::mem::take(&mut self.tool_calls).saturating_sub(TOOLS_SHOWN) {
            0 => {}
            1 => self.aside(style::QUIET, &self.last_call.clone()),
            more => self.aside(style::QUIET, &format!("· {}", count(more, "more tool call"))),
        }
    }

    fn aside(&mut self, style: Style, text: &str) {
        self.line(&paint(style, fit(&printable(text), self.room)));
    }

    fn line(&mut self, line: &str) {
        let indent = if line.is_empty() { "" } else { INDENT };
        self.text.extend([indent, line, "\n"]);
    }
}

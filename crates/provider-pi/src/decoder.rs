//! From a session's lines to events.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use towpath_provider_support::{Report, Tool, joined, state};
use towpath_session_model::json::{self, Json, Malformed, TextOr};
use towpath_session_model::{
    ContextFill, Cost, Decoder, Event, ModelCall, Named, Observer, Text, Timestamp, TitleSource,
    ToolOutcome, TranscriptEntry, TurnEnd, Usage,
};

use crate::layout;

/// The types of line that say nothing Towpath needs.
const IGNORED: [&str; 6] =
    ["model_change", "thinking_level_change", "label", "context_edit", "custom", "custom_message"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    timestamp: Text<'a>,
    cwd: Text<'a>,
    parent_session: Text<'a>,
    name: Text<'a>,
    summary: Text<'a>,
    message: Message<'a>,
    model: Text<'a>,
    usage: Tokens<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tokens<'a> {
    #[serde(borrow)]
    input: Json<'a>,
    output: Json<'a>,
    cache_read: Json<'a>,
    cache_write: Json<'a>,
    cost: Json<'a>,
}

impl Tokens<'_> {
    fn usage(&self) -> Usage {
        let mut usage = Usage::new(
            self.input.count(),
            self.output.count(),
            self.cache_read.count(),
            self.cache_write.count(),
        );
        usage.cost_usd = Cost::recorded(self.cost.member("total").number());
        usage
    }
}

impl Line<'_> {
    /// Its eight digits alone would be the same in some two of a few thousand sessions.
    fn unique_id(&self) -> String {
        [self.id.decode(), self.timestamp.decode()].concat()
    }

    /// A reply has its tokens in its message, and any other call beside that.
    fn report_usage(&self, report: &mut Report<'_>) {
        let is_reply = self.message.role.as_written() == b"assistant";
        let (model, usage) = if is_reply {
            (self.message.model, self.message.usage.usage())
        } else {
            (self.model, self.usage.usage())
        };
        if usage.total() == 0 {
            return;
        }
        report.event(Event::Used(ModelCall { id: self.unique_id().as_str().into(), model, usage }));
        if is_reply {
            report.event(Event::Filled(Some(ContextFill::after(usage, 0))));
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    content: TextOr<'a, Part<'a>>,
    model: Text<'a>,
    stop_reason: Text<'a>,
    tool_call_id: Text<'a>,
    tool_name: Text<'a>,
    is_error: bool,
    details: Details<'a>,
    command: Text<'a>,
    usage: Tokens<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    id: Text<'a>,
    name: Text<'a>,
    arguments: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details<'a> {
    #[serde(borrow)]
    patch: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Arguments<'a> {
    #[serde(borrow)]
    command: Text<'a>,
    path: Text<'a>,
    content: Text<'a>,
    old_text: Text<'a>,
    new_text: Text<'a>,
    edits: Vec<Arguments<'a>>,
}

impl<'a> Message<'a> {
    fn text(&self) -> Cow<'a, str> {
        joined(
            [self.content.text].into_iter().chain(self.content.items.iter().map(|part| part.text)),
        )
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SessionDecoder {
    cwd: String,
    /// When a fork was made. Older lines are its parent's.
    forked_at: Option<Timestamp>,
}

impl Decoder for SessionDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let line: Line<'_> = json::parse(record)?;
        let at = line.timestamp.to_timestamp();
        if line.kind.as_written() == b"session" {
            self.header(&line, at, observer);
            return Ok(());
        }
        if at < self.forked_at {
            return Ok(());
        }
        let report = &mut Report { at, cwd: &self.cwd, observer };
        match line.kind.as_written() {
            b"message" => {
                enter(&line, report);
                message(&line.message, report);
            }
            b"compaction" | b"branch_summary" => {
                enter(&line, report);
                report.event(Event::Summary(line.summary));
                report.event(Event::Filled(None));
            }
            b"usage" => line.report_usage(report),
            b"session_info" => {
                report.event(Event::Title(Named::This, TitleSource::User, line.name))
            }
            b"" => report.event(Event::UnknownShape),
            kind if IGNORED.iter().any(|known| known.as_bytes() == kind) => {}
            _ => report.event(Event::Unrecognized(line.kind)),
        }
        Ok(())
    }

    fn save(&self) -> Vec<u8> {
        state::save(self)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), Malformed> {
        *self = state::restore(saved)?;
        Ok(())
    }
}

impl SessionDecoder {
    fn header(&mut self, header: &Line<'_>, at: Option<Timestamp>, observer: &mut dyn Observer) {
        self.cwd = header.cwd.decode().into_owned();
        observer.observe(at, Event::Activity);
        observer.observe(at, Event::Folder(header.cwd));
        if let Some(parent) = layout::id_of((*header.parent_session.decode()).as_ref()) {
            self.forked_at = at;
            observer.observe(at, Event::Opened);
            observer.observe(at, Event::ForkedFrom(parent.as_str().into()));
        }
    }
}

fn enter(line: &Line<'_>, report: &mut Report<'_>) {
    report.event(Event::Entry(TranscriptEntry::new(line.unique_id().as_str().into())));
    report.event(Event::Activity);
    line.report_usage(report);
}

fn message(message: &Message<'_>, report: &mut Report<'_>) {
    match message.role.as_written() {
        b"user" => report.event(Event::Prompt(Text::from(&*as_typed(&message.text())))),
        b"assistant" => answer(message, report),
        b"toolResult" => result(message, report),
        b"bashExecution" => report.typed_command(message.command),
        b"system" | b"custom" | b"hookMessage" => {}
        _ => report.event(Event::Unrecognized(message.role)),
    }
}

/// A skill and the files that are named on the command line are stored with their contents.
fn as_typed(text: &str) -> Cow<'_, str> {
    let mut typed = String::new();
    let mut rest = text;
    while let Some((sign, name, after)) =
        [("skill", "/skill:"), ("file", "@")].into_iter().find_map(|(tag, sign)| {
            let (name, contents) =
                rest.strip_prefix(&format!("<{tag} name=\""))?.split_once('"')?;
            Some((sign, name, contents.split_once(&format!("</{tag}>"))?.1))
        })
    {
        typed.extend([sign, name, " "]);
        rest = after.trim_start();
    }
    if typed.is_empty() { text.into() } else { (typed + rest).trim_end().to_owned().into() }
}

fn answer(message: &Message<'_>, report: &mut Report<'_>) {
    report.event(Event::TurnStarted);
    report.event(Event::Model(message.model));
    report.reply(message.content.text);
    for part in &message.content.items {
        match part.kind.as_written() {
            b"text" => report.reply(part.text),
            b"toolCall" => report.tool(part.id, part.name, tool(part)),
            _ => {}
        }
    }
    let end = match message.stop_reason.as_written() {
        b"stop" | b"length" => TurnEnd::Finished,
        b"aborted" => TurnEnd::Interrupted,
        b"error" => TurnEnd::Failed,
        _ => return,
    };
    report.event(Event::TurnEnded(end));
}

fn tool<'a>(call: &Part<'a>) -> Tool<'a> {
    let given: Arguments<'a> = call.arguments.read();
    match call.name.as_written() {
        b"bash" => Tool::Shell { script: given.command, folder: Text::default() },
        b"read" => Tool::Read(given.path),
        b"write" => Tool::Write(given.path, given.content),
        b"edit" if given.edits.is_empty() => {
            Tool::Edit(given.path, vec![(given.old_text, given.new_text)])
        }
        b"edit" => Tool::Edit(
            given.path,
            given.edits.iter().map(|edit| (edit.old_text, edit.new_text)).collect(),
        ),
        _ => Tool::Other(call.arguments),
    }
}

fn result(message: &Message<'_>, report: &mut Report<'_>) {
    let output = message.text();
    let outcome = match message.is_error {
        false => ToolOutcome::Succeeded,
        true if output.ends_with("Command aborted") || output.ends_with("Operation aborted") => {
            ToolOutcome::Stopped
        }
        true => ToolOutcome::Failed,
    };
    if message.tool_name.as_written() == b"edit" {
        report.recorded_diff(message.tool_call_id, Text::default(), message.details.patch);
    }
    report.receipt(message.tool_call_id, outcome, Text::from(&*output));
}

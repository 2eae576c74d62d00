//! From a chat's records to events.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use towpath_provider_support::{Report, joined, state};
use towpath_session_model::json::{self, Json, Malformed, TextOr};
use towpath_session_model::{
    ContextFill, Decoder, Event, ModelCall, Named, Observer, Role, Text, Timestamp, TitleSource,
    TranscriptEntry, TurnEnd, Usage,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::tools::{self, Call};

/// A message is written again only while its calls run, so this many steps back is enough.
const STEPS_REMEMBERED: usize = 256;
const CONTEXT: &str = "<session_context>";
/// How the text opens that the client sends in the user's name.
const INJECTED: [&str; 3] = [CONTEXT, "<hook_context>", "System: Please continue."];
/// Copies are written at once, so after a longer pause a message is new.
const COPY_MILLIS: i64 = 1000;
const ATTACHMENTS: &str = "--- Content from referenced files ---";
const SHELL_MODE: &str = "I ran the following shell command:\n```sh\n";
const SUMMARY: &str = "<state_snapshot>";

/// A header, a message, a change to either, or a whole document.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record<'a> {
    #[serde(borrow)]
    start_time: Text<'a>,
    kind: Text<'a>,
    summary: Text<'a>,
    messages: Vec<Record<'a>>,
    #[serde(rename = "$set")]
    set: Option<Box<Record<'a>>>,
    #[serde(rename = "$patch")]
    patch: Json<'a>,
    #[serde(rename = "$rewindTo")]
    rewind: Json<'a>,

    id: Text<'a>,
    timestamp: Text<'a>,
    #[serde(rename = "type")]
    speaker: Text<'a>,
    content: TextOr<'a, Part<'a>>,
    display_content: TextOr<'a, Part<'a>>,
    model: Text<'a>,
    tool_calls: Vec<Call<'a>>,
    tokens: Tokens<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens<'a> {
    #[serde(borrow)]
    input: Json<'a>,
    output: Json<'a>,
    cached: Json<'a>,
    thoughts: Json<'a>,
    tool: Json<'a>,
}

impl Tokens<'_> {
    fn usage(&self) -> Usage {
        let input = self.input.count() + self.tool.count();
        let output = self.output.count() + self.thoughts.count();
        Usage::with_cache_in_input(input, output, self.cached.count(), 0)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Part<'a> {
    #[serde(borrow)]
    text: Text<'a>,
    thought: bool,
    function_response: Json<'a>,
}

fn texts<'a>(content: &TextOr<'a, Part<'a>>) -> impl Iterator<Item = Text<'a>> {
    let parts = content.items.iter().filter(|part| !part.thought).map(|part| part.text);
    [content.text].into_iter().chain(parts).filter_map(Text::non_empty)
}

/// What has been reported of the last messages.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reported(VecDeque<u64>);

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Text,
    Call,
    Receipt,
}

impl Reported {
    /// Whether this step of the message or call with this id is new.
    pub(crate) fn insert(&mut self, step: Step, id: Text<'_>) -> bool {
        let hash = xxh3_64_with_seed(id.as_written(), step as u64);
        if self.0.contains(&hash) && !id.is_empty() {
            return false;
        }
        self.0.push_front(hash);
        self.0.truncate(STEPS_REMEMBERED);
        true
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    has_begun: bool,
    is_subagent: bool,
    /// After `/compress` or `/chat resume`, old messages are written with new ids and times.
    is_copying: bool,
    last_message_at: Option<Timestamp>,
    /// The id of the message that opens every chat. A copy of it has another.
    context_id: Option<String>,
    reported: Reported,
}

pub(crate) struct ChatDecoder {
    cwd: String,
    progress: Progress,
}

impl ChatDecoder {
    pub(crate) fn new(cwd: String, role: Role) -> Self {
        Self {
            cwd,
            progress: Progress { is_subagent: role == Role::Subagent, ..Progress::default() },
        }
    }
}

impl Decoder for ChatDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let record: Record<'_> = json::parse(record)?;
        let report = &mut Report { at: record.start_time.to_timestamp(), cwd: &self.cwd, observer };
        let progress = &mut self.progress;
        if !progress.has_begun {
            progress.has_begun = true;
            report.event(Event::Folder(self.cwd.as_str().into()));
        }
        if !record.speaker.is_empty() {
            progress.message(&record, report);
        } else if !record.start_time.is_empty() {
            progress.header(&record, report);
        } else if let Some(change) = &record.set {
            progress.change(change, report);
        } else if record.patch.is_null() && record.rewind.is_null() {
            report.event(Event::UnknownShape);
        } else {
            // These edit the model's context. What they drop still happened.
            progress.is_copying = false;
        }
        Ok(())
    }

    fn save(&self) -> Vec<u8> {
        state::save(&self.progress)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), Malformed> {
        self.progress = state::restore(saved)?;
        Ok(())
    }
}

impl Progress {
    fn header(&mut self, header: &Record<'_>, report: &mut Report<'_>) {
        // Older versions file a subagent like a session, and do not say whose it is.
        if header.kind.as_written() == b"subagent" && !self.is_subagent {
            self.is_subagent = true;
            report.event(Event::ThreadOf(Text::default(), Role::Subagent));
        }
        report.event(Event::Activity);
        self.title(header.summary, report);
        for message in &header.messages {
            self.is_copying = false;
            self.message(message, report);
        }
    }

    fn change(&mut self, change: &Record<'_>, report: &mut Report<'_>) {
        self.is_copying &= change.messages.is_empty();
        self.title(change.summary, report);
        // A new list of messages repeats old ones, after a summary of the rest.
        for message in
            change.messages.iter().filter(|message| message.speaker.as_written() == b"user")
        {
            let text = joined(texts(&message.content));
            if is_summary(&text) && self.reported.insert(Step::Text, message.id) {
                report.at = message.timestamp.to_timestamp();
                report.event(Event::Summary(Text::from(&*text)));
                report.event(Event::Filled(None));
            }
        }
    }

    fn title(&self, summary: Text<'_>, report: &mut Report<'_>) {
        if !summary.is_empty() && !self.is_subagent {
            report.event(Event::Title(Named::This, TitleSource::Harness, summary));
        }
    }

    fn message(&mut self, message: &Record<'_>, report: &mut Report<'_>) {
        report.at = message.timestamp.to_timestamp();
        if let Some((last, now)) = self.last_message_at.zip(report.at) {
            self.is_copying &= now.unix_millis().saturating_sub(last.unix_millis()) <= COPY_MILLIS;
        }
        self.last_message_at = report.at;
        if texts(&message.content)
            .next()
            .is_some_and(|text| text.as_written().starts_with(CONTEXT.as_bytes()))
        {
            let id = message.id.decode();
            self.is_copying |= *self.context_id.get_or_insert_with(|| id.to_string()) != id;
        }
        match message.speaker.as_written() {
            b"user" | b"gemini" if self.is_copying => {}
            b"user" => self.input(message, report),
            b"gemini" if message.model.is_empty() && !message.content.items.is_empty() => {
                self.is_copying = true
            }
            b"gemini" => self.answer(message, report),
            b"info" if message.content.text.as_written() == b"Request cancelled." => {
                report.event(Event::TurnEnded(TurnEnd::Interrupted));
            }
            b"error" if message.content.text.as_written().starts_with(b"[API Error") => {
                report.event(Event::TurnEnded(TurnEnd::Failed));
            }
            b"info" | b"warning" | b"error" => {}
            _ => report.event(Event::Unrecognized(message.speaker)),
        }
    }

    fn input(&mut self, message: &Record<'_>, report: &mut Report<'_>) {
        if message.content.items.iter().any(|part| !part.function_response.is_null()) {
            return;
        }
        let has_display = texts(&message.display_content).next().is_some();
        let parts = texts(if has_display { &message.display_content } else { &message.content });
        let is_typed = |text: &Text<'_>| {
            let start = text.head(64);
            !INJECTED.iter().any(|opening| start.trim_start().starts_with(opening))
        };
        let text = joined(parts.filter(is_typed));
        let text = text.split(ATTACHMENTS).next().unwrap_or_default().trim();
        if text.is_empty() {
            return;
        }
        enter(message, report);
        if !self.reported.insert(Step::Text, message.id) {
            return;
        }
        if is_summary(text) {
            self.is_copying = true;
            report.event(Event::Summary(text.into()));
            report.event(Event::Filled(None));
        } else if let Some(rest) = text.strip_prefix(SHELL_MODE) {
            report.typed_command(rest.split("\n```").next().unwrap_or_default().into());
        } else if self.is_subagent {
            report.event(Event::Assigned(text.into()));
        } else {
            report.event(Event::Prompt(text.into()));
        }
    }

    fn answer(&mut self, message: &Record<'_>, report: &mut Report<'_>) {
        enter(message, report);
        report.event(Event::Model(message.model));
        let usage = message.tokens.usage();
        if usage.total() > 0 {
            report.event(Event::Used(ModelCall { id: message.id, model: message.model, usage }));
            report.event(Event::Filled(Some(ContextFill::after(usage, 0))));
        }
        let text = joined(texts(&message.content));
        if !text.is_empty() && self.reported.insert(Step::Text, message.id) {
            report.reply(Text::from(&*text));
            if message.tool_calls.is_empty() {
                report.event(Event::TurnEnded(TurnEnd::Finished));
            }
        }
        let asked_at = report.at;
        for call in &message.tool_calls {
            report.at = asked_at;
            tools::report(call, &mut self.reported, report);
        }
    }
}

fn enter(message: &Record<'_>, report: &mut Report<'_>) {
    report.event(Event::Entry(TranscriptEntry::new(message.id)));
    report.event(Event::Activity);
}

/// The model may think aloud before its summary.
fn is_summary(text: &str) -> bool {
    text.starts_with(SUMMARY)
        || (text.starts_with("<scratchpad>") && text.contains(SUMMARY))
        || (text.contains(SUMMARY)
            && text.trim_end_matches(['`', '\n']).ends_with("</state_snapshot>"))
}

//! From [exported](crate::export) lines to events.

use serde::{Deserialize, Serialize};
use towpath_provider_support::{Report, joined, state, time_of_millis};
use towpath_session_model::json::{self, Json, Malformed};
use towpath_session_model::{
    ContextFill, Cost, Decoder, Event, ModelCall, Named, Observer, Text, Timestamp, TitleSource,
    TranscriptEntry, TurnEnd, Usage,
};

use crate::tools::{self, State};

/// What a session is called until a model has named it.
const UNNAMED: [&str; 2] = ["New session - ", "Child session - "];
/// The client puts this before a command that a person ran with `!`.
const SHELL_MODE: &[u8] = b"The following tool was executed by the user";
/// The kinds of part that say nothing Towpath needs.
const IGNORED: [&str; 9] = [
    "step-start",
    "step-finish",
    "reasoning",
    "patch",
    "snapshot",
    "file",
    "agent",
    "compaction",
    "retry",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow)]
    session: Option<Info<'a>>,
    forked_from: Text<'a>,
    id: Text<'a>,
    data: Message<'a>,
    parts: Vec<PartRow<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info<'a> {
    #[serde(borrow)]
    directory: Text<'a>,
    #[serde(rename = "parentID")]
    parent: Text<'a>,
    title: Text<'a>,
    version: Text<'a>,
    permission: Vec<Rule<'a>>,
    time: Times<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rule<'a> {
    #[serde(borrow)]
    permission: Text<'a>,
    action: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Times<'a> {
    #[serde(borrow)]
    created: Json<'a>,
    completed: Json<'a>,
    pub(crate) start: Json<'a>,
    pub(crate) end: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    time: Times<'a>,
    #[serde(rename = "modelID")]
    model: Text<'a>,
    summary: bool,
    finish: Text<'a>,
    error: Failure<'a>,
    tokens: Tokens<'a>,
    cost: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens<'a> {
    #[serde(borrow)]
    input: Json<'a>,
    output: Json<'a>,
    reasoning: Json<'a>,
    total: Json<'a>,
    cache: CacheTokens<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CacheTokens<'a> {
    #[serde(borrow)]
    read: Json<'a>,
    write: Json<'a>,
}

impl Message<'_> {
    fn usage(&self) -> Usage {
        let Tokens { input, output, reasoning, total, cache } = &self.tokens;
        let mut usage =
            Usage::new(input.count(), output.count(), cache.read.count(), cache.write.count());
        // Only some versions take the reasoning out of the output, which the total then shows.
        if usage.total().checked_add(reasoning.count()) == Some(total.count()) {
            usage.output += reasoning.count();
        }
        usage.cost_usd = Cost::recorded(self.cost.number());
        usage
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure<'a> {
    #[serde(borrow)]
    name: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PartRow<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    data: Part<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    synthetic: bool,
    ignored: bool,
    prompt: Text<'a>,
    time: Times<'a>,
    tool: Text<'a>,
    state: State<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct RowDecoder {
    cwd: String,
    /// Older messages were copied from the session that it is a fork of.
    created_at: Option<Timestamp>,
    is_subagent: bool,
    is_headless: bool,
    /// Whether the next tool call is a person's.
    is_in_shell_mode: bool,
}

impl Decoder for RowDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let line: Line<'_> = json::parse(record)?;
        if let Some(info) = &line.session {
            self.header(info, line.forked_from, observer);
            return Ok(());
        }
        let at = time_of_millis(line.data.time.created);
        if at < self.created_at {
            return Ok(());
        }
        let report = &mut Report { at, cwd: &self.cwd, observer };
        report.event(Event::Entry(TranscriptEntry::new(line.id)));
        report.event(Event::Activity);
        match line.data.role.as_written() {
            b"user" => {
                self.is_in_shell_mode =
                    line.parts.iter().any(|part| part.data.text.as_written() == SHELL_MODE);
                self.input(&line.parts, report);
            }
            b"assistant" if self.is_in_shell_mode => {
                for part in line.parts.iter().filter(|part| !part.data.tool.is_empty()) {
                    report.typed_command(tools::command_of(&part.data.state));
                }
            }
            b"assistant" => answer(&line, report),
            _ => report.event(Event::UnknownShape),
        }
        report.at = time_of_millis(line.data.time.completed);
        report.event(Event::Activity);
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

impl RowDecoder {
    fn header(&mut self, info: &Info<'_>, forked_from: Text<'_>, observer: &mut dyn Observer) {
        let at = time_of_millis(info.time.created);
        let title = info.title.decode();
        let is_fork = !forked_from.is_empty() || title.contains(" (fork #");
        self.cwd = info.directory.decode().into_owned();
        self.created_at = at;
        self.is_subagent = !info.parent.is_empty();
        // `opencode run` has nobody to ask.
        self.is_headless = info.permission.iter().any(|rule| {
            rule.permission.as_written() == b"question" && rule.action.as_written() == b"deny"
        });

        let report = &mut Report { at, cwd: &self.cwd, observer };
        report.event(if is_fork { Event::Opened } else { Event::Activity });
        report.event(Event::ForkedFrom(forked_from));
        report.event(Event::Folder(info.directory));
        report.event(Event::Version(info.version));
        report.event(Event::Headless(self.is_headless));
        if !UNNAMED.iter().any(|start| title.starts_with(start)) {
            report.event(Event::Title(Named::This, TitleSource::Harness, info.title));
        }
    }

    fn input(&self, parts: &[PartRow<'_>], report: &mut Report<'_>) {
        let typed =
            parts.iter().map(|part| &part.data).filter(|part| !part.synthetic && !part.ignored);
        let texts = Vec::from_iter(typed.filter_map(|part| match part.kind.as_written() {
            b"text" => Some(part.text),
            b"subtask" => Some(part.prompt),
            b"file" => Some(Text::default()),
            _ => None,
        }));
        if texts.is_empty() {
            return;
        }
        let text = joined(texts);
        if self.is_subagent {
            return report.event(Event::Assigned(Text::from(&*text)));
        }
        let unquoted = unquoted(text.trim_end()).filter(|_| self.is_headless);
        report.event(Event::Prompt(unquoted.as_deref().unwrap_or(&text).into()));
    }
}

/// `opencode run` puts an argument that has a space in quotes.
fn unquoted(text: &str) -> Option<String> {
    let inside = text.strip_prefix('"')?.strip_suffix('"')?;
    let is_one_argument = !inside.replace("\\\"", "").contains('"');
    is_one_argument.then(|| inside.replace("\\\"", "\""))
}

fn answer(line: &Line<'_>, report: &mut Report<'_>) {
    let message = &line.data;
    let began = report.at;
    if !message.summary {
        report.event(Event::TurnStarted);
        report.event(Event::Model(message.model));
    }
    let usage = message.usage();
    if usage.total() > 0 {
        report.event(Event::Used(ModelCall { id: line.id, model: message.model, usage }));
        report.event(Event::Filled((!message.summary).then(|| ContextFill::after(usage, 0))));
    }
    let mut was_refused = false;
    for PartRow { id, data: part } in &line.parts {
        report.at = time_of_millis(part.time.start).or(began);
        match part.kind.as_written() {
            b"text" if message.summary => report.event(Event::Summary(part.text)),
            b"text" => report.reply(part.text),
            // Some providers number their calls anew in each message, so the part's id is the call's.
            b"tool" => was_refused |= tools::report(*id, part.tool, &part.state, report),
            kind if IGNORED.iter().any(|known| known.as_bytes() == kind) => {}
            _ => report.event(Event::Unrecognized(part.kind)),
        }
    }
    report.at = time_of_millis(message.time.completed).or(began);
    let end = match (message.error.name.as_written(), message.finish.as_written()) {
        (b"MessageAbortedError", _) => TurnEnd::Interrupted,
        (b"", _) if was_refused => TurnEnd::Interrupted,
        (b"", b"" | b"tool-calls" | b"unknown") => return,
        (b"", _) => TurnEnd::Finished,
        _ => TurnEnd::Failed,
    };
    report.event(Event::TurnEnded(end));
}

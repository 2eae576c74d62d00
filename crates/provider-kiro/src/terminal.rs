//! The sessions of the terminal interface: `<id>.jsonl`, and the `<id>.json` that has their folder and times.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use towpath_provider_support::{Report, joined, state};
use towpath_session_model::json::{self, Json, Malformed, Members};
use towpath_session_model::{
    Decoder, Event, Named, Observer, Role, Text, Timestamp, TitleSource, TranscriptEntry, TurnEnd,
};

use crate::tools;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    version: Text<'a>,
    kind: Text<'a>,
    data: Data<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data<'a> {
    #[serde(borrow)]
    message_id: Text<'a>,
    content: Vec<Part<'a>>,
    meta: Meta<'a>,
    summary: Text<'a>,
    results: Members<'a, Json<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta<'a> {
    #[serde(borrow)]
    timestamp: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
    data: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ToolPart<'a> {
    #[serde(borrow)]
    tool_use_id: Text<'a>,
    name: Text<'a>,
    input: Json<'a>,
    status: Text<'a>,
    content: Vec<Part<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SessionFile<'a> {
    #[serde(borrow)]
    cwd: Text<'a>,
    created_at: Text<'a>,
    title: Text<'a>,
    parent_session_id: Text<'a>,
    session_created_reason: Text<'a>,
    session_state: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TurnRecord<'a> {
    #[serde(borrow)]
    message_ids: Vec<Text<'a>>,
    end_timestamp: Text<'a>,
}

/// What the session's own file says.
#[derive(Default)]
struct Session {
    is_unknown_shape: bool,
    cwd: String,
    created_at: Option<Timestamp>,
    title: String,
    parent: String,
    is_fork: bool,
    model: String,
    /// When the turn of each prompt ended.
    turn_ends: HashMap<Vec<u8>, Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    has_begun: bool,
    /// Whether this turn is one that a fork copied.
    is_inherited: bool,
    /// Only its prompt has a time, so a call gets the turn's start, and a result or a reply its end.
    asked_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
}

pub(crate) struct LogDecoder {
    session: Session,
    progress: Progress,
}

impl LogDecoder {
    /// `sidecar` is the text of `<id>.json`, or empty.
    pub(crate) fn new(sidecar: &str) -> Self {
        let file: SessionFile<'_> = Json::from(sidecar).read();
        let turns =
            file.session_state.member("conversation_metadata").member("user_turn_metadatas");
        let end_of = |turn: TurnRecord<'_>| {
            Some((
                turn.message_ids.first()?.as_written().to_owned(),
                turn.end_timestamp.to_timestamp()?,
            ))
        };
        let model =
            file.session_state.member("rts_model_state").member("model_info").member("model_id");
        let session = Session {
            is_unknown_shape: !sidecar.is_empty() && file.cwd.is_empty(),
            cwd: file.cwd.decode().into_owned(),
            created_at: file.created_at.to_timestamp(),
            title: file.title.decode().into_owned(),
            parent: file.parent_session_id.decode().into_owned(),
            is_fork: file.session_created_reason.as_written() == b"rewind",
            model: model.text().decode().into_owned(),
            turn_ends: turns.read::<Vec<TurnRecord<'_>>>().into_iter().filter_map(end_of).collect(),
        };
        Self { session, progress: Progress::default() }
    }
}

impl Decoder for LogDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let Line { version, kind, data } = json::parse(record)?;
        let Self { session, progress } = self;
        let report = &mut Report { at: session.created_at, cwd: &session.cwd, observer };
        if !progress.has_begun {
            progress.has_begun = true;
            session.open(&text_of(&data), report);
        }
        if version.as_written() != b"v1" {
            report.event(Event::UnknownShape);
            return Ok(());
        }
        if kind.as_written() == b"Prompt" {
            progress.begin_turn(&data, session);
        }
        if progress.is_inherited {
            return Ok(());
        }
        report.at =
            if kind.as_written() == b"Prompt" { progress.asked_at } else { progress.ended_at };
        report.event(Event::Entry(TranscriptEntry::new(data.message_id)));
        report.event(Event::Activity);
        match kind.as_written() {
            b"Prompt" if data.content.is_empty() => report.event(Event::UnknownShape),
            b"Prompt" if session.is_subagent() => {
                report.event(Event::Assigned(Text::from(&*text_of(&data))))
            }
            b"Prompt" => report.event(Event::Prompt(Text::from(&*text_of(&data)))),
            b"AssistantMessage" => answer(&data, progress, report),
            b"ToolResults" => results(&data, report),
            b"Compaction" => report.event(Event::Summary(data.summary)),
            b"Clear" => report.event(Event::Command("/clear".into())),
            _ => {
                report.event(Event::Unrecognized(kind));
                report.event(Event::UnknownShape);
            }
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

impl Session {
    fn is_subagent(&self) -> bool {
        !self.parent.is_empty() && !self.is_fork
    }

    fn open(&self, first_prompt: &str, report: &mut Report<'_>) {
        report.event(Event::Opened);
        report.event(Event::Folder(self.cwd.as_str().into()));
        if self.is_unknown_shape {
            report.event(Event::UnknownShape);
        }
        if self.is_fork {
            report.event(Event::ForkedFrom(self.parent.as_str().into()));
        } else if self.is_subagent() {
            report.event(Event::ThreadOf(self.parent.as_str().into(), Role::Subagent));
        }
        if self.model != "auto" {
            report.event(Event::Model(self.model.as_str().into()));
        }
        if !first_prompt.starts_with(self.title.trim_end_matches(['.', '…'])) {
            report.event(Event::Title(
                Named::This,
                TitleSource::Harness,
                self.title.as_str().into(),
            ));
        }
    }
}

impl Progress {
    fn begin_turn(&mut self, prompt: &Data<'_>, session: &Session) {
        let seconds = prompt.meta.timestamp.integer();
        let created = session.created_at.map(|at| at.unix_millis() / 1000);
        self.is_inherited = session.is_fork && seconds.is_some() && seconds < created;
        self.asked_at =
            seconds.map(|seconds| Timestamp::from_unix_millis(seconds.saturating_mul(1000)));
        self.ended_at = session.turn_ends.get(prompt.message_id.as_written()).copied();
    }
}

fn text_of<'a>(data: &Data<'a>) -> std::borrow::Cow<'a, str> {
    joined(
        data.content
            .iter()
            .filter(|part| part.kind.as_written() == b"text")
            .map(|part| part.data.text()),
    )
}

fn tool_parts<'a>(data: &Data<'a>, kind: &[u8]) -> Vec<ToolPart<'a>> {
    data.content
        .iter()
        .filter(|part| part.kind.as_written() == kind)
        .map(|part| part.data.read())
        .collect()
}

fn answer(data: &Data<'_>, progress: &Progress, report: &mut Report<'_>) {
    let calls = tool_parts(data, b"toolUse");
    report.reply(Text::from(&*text_of(data)));
    if calls.is_empty() {
        report.event(Event::TurnEnded(TurnEnd::Finished));
    }
    report.at = progress.asked_at;
    for call in calls {
        tools::call(call.tool_use_id, call.name, call.input, report);
    }
}

fn results(data: &Data<'_>, report: &mut Report<'_>) {
    for result in tool_parts(data, b"toolResult") {
        let id = result.tool_use_id;
        let has_succeeded = result.status.as_written() == b"success";
        let contents = Vec::from_iter(result.content.iter().map(|part| part.data));
        tools::result(id, has_succeeded, &contents, report);
        let record = data.results.0.iter().find(|(call, _)| call.as_written() == id.as_written());
        if let Some((_, record)) = record.filter(|_| has_succeeded) {
            tools::more_reads(
                id,
                record.member("tool").member("kind").member("BuiltIn").member("FileRead"),
                report,
            );
        }
    }
}

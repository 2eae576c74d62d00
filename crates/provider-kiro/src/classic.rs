//! The sessions of the classic interface, in the one table of `data.sqlite3` that has them.
//!
//! One is exported as a header and then a line for each exchange. A kept copy holds those lines, so every
//! release must read what earlier ones wrote.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use towpath_provider_support::database::{self, Reader, push_json};
use towpath_provider_support::{Report, state, time_of_millis};
use towpath_session_model::json::{self, Json, Malformed};
use towpath_session_model::{
    Decoder, Discovery, Event, Observer, Role, SessionId, Storage, Text, Timestamp, Transcript,
    TurnEnd, Version,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::tools;

/// An id has a row for each folder that it went on in. With `max`, the other columns are of the newest.
const SESSIONS: &str = "SELECT conversation_id, key, max(updated_at), octet_length(value) FROM conversations_v2 GROUP BY conversation_id";
const SESSION: &str = "
    SELECT key, value, created_at, updated_at FROM conversations_v2
    WHERE conversation_id = ? ORDER BY updated_at DESC LIMIT 1";

/// Adds those that have no files too.
pub(crate) fn add_sessions(found: &mut Discovery, path: &Path) {
    let known = HashSet::<SessionId>::from_iter(
        found.transcripts.iter().map(|transcript| transcript.id.clone()),
    );
    match database::read(path, |reader| sessions(reader, path)) {
        Ok(sessions) => found
            .transcripts
            .extend(sessions.into_iter().filter(|session| !known.contains(&session.id))),
        Err(error) => found.skip_database(path.to_owned(), &error),
    }
}

fn sessions(reader: &Reader<'_>, path: &Path) -> io::Result<Vec<Transcript>> {
    let mut transcripts = Vec::new();
    if !reader.has_table("conversations_v2")? {
        return Ok(transcripts);
    }
    reader.for_each(SESSIONS, &[], |[id, folder, updated, size]| {
        let Some(id) = id.text().and_then(|id| id.parse::<SessionId>().ok()) else { return };
        let updated = updated.integer().unwrap_or_default();
        let size = size.integer().unwrap_or_default().unsigned_abs();
        let fingerprint =
            xxh3_64_with_seed(folder.bytes(), updated.unsigned_abs() ^ size.rotate_left(44));
        let version = Version::new(size, Timestamp::from_unix_millis(updated), fingerprint);
        let storage = Storage::Rows { key: id.to_string(), version };
        transcripts.push(Transcript::new(path.to_owned(), id, Role::Main).stored_as(storage));
    })?;
    Ok(transcripts)
}

pub(crate) fn export(transcript: &Transcript) -> io::Result<Vec<u8>> {
    database::read(&transcript.path, |reader| {
        let mut lines = Vec::new();
        reader.for_each(
            SESSION,
            &[transcript.id.as_str()],
            |[folder, value, created, updated]| {
                let history = json::parse::<Conversation<'_>>(value.bytes())
                    .ok()
                    .and_then(|value| value.history);
                let header = json!({
                    "folder": folder.text(),
                    "created_at": created.integer(),
                    "updated_at": updated.integer(),
                    "has_history": history.is_some(),
                });
                lines.extend(format!("{header}\n").bytes());
                for exchange in history.unwrap_or_default() {
                    push_json(&mut lines, exchange.as_bytes());
                    lines.push(b'\n');
                }
            },
        )?;
        Ok(lines)
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Conversation<'a> {
    #[serde(borrow)]
    history: Option<Vec<Json<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    folder: Text<'a>,
    created_at: Json<'a>,
    updated_at: Json<'a>,
    has_history: bool,
    user: User<'a>,
    assistant: Assistant<'a>,
    request_metadata: Request<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User<'a> {
    #[serde(borrow)]
    content: UserContent<'a>,
    timestamp: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct UserContent<'a> {
    #[serde(borrow, alias = "Prompt", alias = "ToolUseResults", alias = "CancelledToolUses")]
    input: Option<Input<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input<'a> {
    #[serde(borrow)]
    prompt: Text<'a>,
    tool_use_results: Vec<ToolResult<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolResult<'a> {
    #[serde(borrow)]
    tool_use_id: Text<'a>,
    status: Text<'a>,
    content: Vec<Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(borrow, alias = "Text", alias = "Json")]
    value: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Assistant<'a> {
    #[serde(borrow, alias = "Response", alias = "ToolUse")]
    answer: Option<Answer<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer<'a> {
    #[serde(borrow)]
    content: Text<'a>,
    tool_uses: Vec<ToolUse<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolUse<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    name: Text<'a>,
    args: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request<'a> {
    #[serde(borrow)]
    request_start_timestamp_ms: Json<'a>,
    stream_end_timestamp_ms: Json<'a>,
    model_id: Text<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct HistoryDecoder {
    cwd: String,
}

impl Decoder for HistoryDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let line: Line<'_> = json::parse(record)?;
        if line.has_history {
            self.cwd = line.folder.decode().into_owned();
            observer.observe(None, Event::Folder(line.folder));
            for time in [line.created_at, line.updated_at] {
                observer.observe(time_of_millis(time), Event::Activity);
            }
            return Ok(());
        }
        let request = &line.request_metadata;
        let at = line
            .user
            .timestamp
            .to_timestamp()
            .or(time_of_millis(request.request_start_timestamp_ms));
        let report = &mut Report { at, cwd: &self.cwd, observer };
        let (Some(input), Some(answer)) = (&line.user.content.input, &line.assistant.answer) else {
            report.event(Event::UnknownShape);
            return Ok(());
        };
        for result in &input.tool_use_results {
            let contents = Vec::from_iter(result.content.iter().map(|block| block.value));
            tools::result(
                result.tool_use_id,
                result.status.as_written() == b"Success",
                &contents,
                report,
            );
        }
        if !input.prompt.is_empty() {
            report.event(Event::Prompt(input.prompt));
        }
        report.at = time_of_millis(request.stream_end_timestamp_ms).or(at);
        report.event(Event::Model(request.model_id));
        report.reply(answer.content);
        for call in &answer.tool_uses {
            tools::call(call.id, call.name, call.args, report);
        }
        if answer.tool_uses.is_empty() {
            report.event(Event::TurnEnded(TurnEnd::Finished));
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

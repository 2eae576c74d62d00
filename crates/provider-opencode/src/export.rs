//! One session as JSON lines: a header, and then each message with its parts.
//!
//! A kept copy holds these lines, so every release must read what earlier ones wrote.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use towpath_provider_support::database::push_json;

/// A session's own facts, as the client names them in its files and its exports.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Info {
    pub(crate) id: String,
    pub(crate) slug: String,
    #[serde(rename = "projectID")]
    pub(crate) project: String,
    pub(crate) directory: String,
    #[serde(rename = "parentID", skip_serializing_if = "Option::is_none")]
    pub(crate) parent: Option<String>,
    pub(crate) title: String,
    pub(crate) version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) permission: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) revert: Option<Value>,
    pub(crate) time: Times,
}

/// The time of the last change is left out, so that the header stays the same as the session grows.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Times {
    pub(crate) created: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) archived: Option<i64>,
}

/// A message or a part: its id, and its JSON as the client stored it.
pub(crate) struct Row {
    pub(crate) id: String,
    pub(crate) data: Vec<u8>,
}

pub(crate) struct Lines(pub(crate) Vec<u8>);

impl Lines {
    pub(crate) fn new(session: &Info, forked_from: Option<&str>) -> Self {
        let header = json!({ "session": session, "forkedFrom": forked_from });
        Self(format!("{header}\n").into_bytes())
    }

    pub(crate) fn push(&mut self, message: &Row, parts: &[Row]) {
        self.begin(message);
        self.0.extend(br#","parts":["#);
        for (index, part) in parts.iter().enumerate() {
            self.0.extend((index > 0).then_some(b','));
            self.begin(part);
            self.0.push(b'}');
        }
        self.0.extend(b"]}\n");
    }

    fn begin(&mut self, row: &Row) {
        self.0.extend(format!(r#"{{"id":{},"data":"#, json!(row.id)).bytes());
        push_json(&mut self.0, &row.data);
    }
}

#[derive(Deserialize)]
struct Header {
    session: Info,
}

#[derive(Deserialize)]
struct Exported {
    id: String,
    data: Map<String, Value>,
    #[serde(default)]
    parts: Vec<Exported>,
}

/// The document that `opencode import` takes, for a session in `folder`. Damaged messages are left out.
pub(crate) fn for_import(lines: &[u8], folder: &Path) -> Option<Vec<u8>> {
    let (header, lines) = lines.split_at(lines.iter().position(|&byte| byte == b'\n')?);
    let Header { mut session } = serde_json::from_slice(header).ok()?;
    session.directory = folder.to_str()?.to_owned();
    let with_ids = |id: &str, mut data: Map<String, Value>| {
        data.insert("id".to_owned(), id.into());
        data.insert("sessionID".to_owned(), session.id.as_str().into());
        Value::Object(data)
    };
    let mut updated = session.time.created;
    let mut messages = Vec::new();
    for line in lines.split(|&byte| byte == b'\n') {
        let Ok(Exported { id, data, parts }) = serde_json::from_slice(line) else { continue };
        let info = with_ids(&id, data);
        updated = updated.max(info["time"]["created"].as_i64().unwrap_or_default());
        let part = |part: Exported| {
            let mut part = with_ids(&part.id, part.data);
            part["messageID"] = id.as_str().into();
            part
        };
        messages
            .push(json!({ "info": info, "parts": Vec::from_iter(parts.into_iter().map(part)) }));
    }
    let mut info = json!(session);
    info["time"]["updated"] = updated.into();
    Some(json!({ "info": info, "messages": messages }).to_string().into_bytes())
}

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::append;
use crate::transcript::{SampleTranscript, merged, time};

/// A Codex rollout in the making. Each step appends what the client would.
#[derive(Clone, Debug)]
pub struct CodexSession {
    /// The file.
    pub transcript: SampleTranscript,
    root: PathBuf,
    id: String,
    cwd: PathBuf,
}

impl CodexSession {
    pub(crate) fn new(root: &Path, id: &str, cwd: &Path) -> Self {
        let transcript = SampleTranscript::new(
            root.join(format!("sessions/2026/03/02/rollout-2026-03-02T09-00-00-{id}.jsonl")),
        );
        let meta = json!({
            "id": id, "timestamp": transcript.now, "cwd": cwd, "cli_version": "0.177.3", "source": "cli", "git": { "branch": "main" },
        });
        Self { transcript, root: root.to_owned(), id: id.to_owned(), cwd: cwd.to_owned() }
            .record("session_meta", meta)
    }

    /// Sets the time of the next record, and the creation time if nothing has happened yet.
    pub fn at(mut self, when: impl ToString) -> Self {
        self.transcript.now = time(when);
        if let [meta] = &mut self.transcript.records[..] {
            meta["timestamp"] = json!(self.transcript.now);
            meta["payload"]["timestamp"] = json!(self.transcript.now);
        }
        self
    }

    /// Adds fields to the session's metadata.
    pub fn meta(mut self, fields: Value) -> Self {
        let payload = &mut self.transcript.records[0]["payload"];
        *payload = merged(payload.take(), fields);
        self
    }

    /// Appends a record of this type.
    pub fn record(mut self, kind: &str, payload: Value) -> Self {
        let ordinal = self.transcript.records.len();
        let timestamp = self.transcript.tick();
        self.transcript.records.push(
            json!({ "timestamp": timestamp, "ordinal": ordinal, "type": kind, "payload": payload }),
        );
        self
    }

    /// Appends an `event_msg`.
    pub fn event(self, kind: &str, fields: Value) -> Self {
        self.record("event_msg", merged(json!({ "type": kind }), fields))
    }

    /// Appends an `item_completed` event.
    pub fn item(self, kind: &str, fields: Value) -> Self {
        self.event("item_completed", json!({ "item": merged(json!({ "type": kind }), fields) }))
    }

    /// Appends a `response_item`.
    pub fn response(self, kind: &str, fields: Value) -> Self {
        self.record("response_item", merged(json!({ "type": kind }), fields))
    }

    /// A turn starts with a person's prompt.
    pub fn prompt(self, text: &str) -> Self {
        let context = json!({ "cwd": self.cwd });
        self.event("task_started", json!({}))
            .record("turn_context", context)
            .response(
                "message",
                json!({ "role": "user", "content": [{ "type": "input_text", "text": text }] }),
            )
            .item("UserMessage", json!({ "content": [{ "type": "text", "text": text }] }))
    }

    /// The model answers, and the turn ends.
    pub fn reply(self, text: &str) -> Self {
        self.item("AgentMessage", json!({ "content": [{ "type": "Text", "text": text }] }))
            .event("task_complete", json!({}))
    }

    /// The model calls a tool that takes JSON.
    pub fn call(self, id: &str, tool: &str, arguments: Value) -> Self {
        self.response(
            "function_call",
            json!({ "call_id": id, "name": tool, "arguments": arguments.to_string() }),
        )
    }

    /// The model calls a tool that takes free text.
    pub fn custom_call(self, id: &str, tool: &str, input: &str) -> Self {
        self.response("custom_tool_call", json!({ "call_id": id, "name": tool, "input": input }))
    }

    /// A call is answered with a string, or with a list of parts.
    pub fn output(self, id: &str, output: impl Into<Value>) -> Self {
        self.response("function_call_output", json!({ "call_id": id, "output": output.into() }))
    }

    fn next_call_id(&self) -> String {
        format!("call_{}_{}", self.id, self.transcript.records.len())
    }

    /// A shell command succeeds in the turn's folder.
    pub fn shell(self, command: &str, output: &str) -> Self {
        let id = self.next_call_id();
        self.call(&id, "exec_command", json!({ "cmd": command })).output(
            &id,
            format!("Wall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n{output}"),
        )
    }

    /// A patch to one file succeeds.
    pub fn edit(self, file: impl AsRef<Path>) -> Self {
        self.patch(&format!("*** Update File: {}\n@@\n-a\n+b", file.as_ref().display()))
    }

    /// A patch with these sections succeeds.
    pub fn patch(self, sections: &str) -> Self {
        let id = self.next_call_id();
        self.custom_call(&id, "apply_patch", &format!("*** Begin Patch\n{sections}\n*** End Patch"))
            .output(&id, "Exit code: 0\nOutput:\nSuccess. Updated the following files:\n")
    }

    /// The session is resumed in another folder.
    pub fn move_to(mut self, cwd: impl AsRef<Path>) -> Self {
        self.cwd = cwd.as_ref().to_owned();
        self.event("thread_settings_applied", json!({ "thread_settings": { "cwd": cwd.as_ref() } }))
    }

    /// Puts the file among the archived ones.
    pub fn archived(mut self) -> Self {
        let name = self.transcript.path.file_name().expect("a rollout has a name");
        self.transcript.path = self.root.join("archived_sessions").join(name);
        self
    }

    /// Names the session in the index, at once.
    pub fn named(self, name: &str) -> Self {
        std::fs::create_dir_all(&self.root).expect("the home is writable");
        append(
            &self.root.join("session_index.jsonl"),
            format!("{}\n", json!({ "id": self.id, "thread_name": name })),
        );
        self
    }

    /// A count of tokens, each of the two as input, cached input and output.
    pub fn counted(self, total: [u64; 3], last: [u64; 3]) -> Self {
        let tokens = |[input, cached, output]: [u64; 3]| json!({ "input_tokens": input, "cached_input_tokens": cached, "output_tokens": output, "total_tokens": input + output });
        let info = json!({ "total_token_usage": tokens(total), "last_token_usage": tokens(last), "model_context_window": 1000 });
        self.event("token_count", json!({ "info": info }))
    }

    /// Writes the file.
    pub fn write(&self) -> PathBuf {
        self.transcript.write()
    }
}

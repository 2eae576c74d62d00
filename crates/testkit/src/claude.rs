use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::transcript::{SampleTranscript, merged, time};

/// A Claude Code transcript in the making. Each step appends what the client would.
#[derive(Clone, Debug)]
pub struct ClaudeSession {
    /// The file.
    pub transcript: SampleTranscript,
    id: String,
    /// What every conversation record carries.
    envelope: Value,
    last_uuid: Option<String>,
}

/// The marks that one way of forking leaves on the records it copies.
#[derive(Clone, Copy, Debug)]
pub enum ForkStyle {
    /// `/branch` marks every record with `forkedFrom`.
    Branch,
    /// `--fork-session` marks only replies, with `requestSessionId`.
    ForkSession,
    /// Versions 1.0 and 2.0 leave the old `sessionId` on prompts.
    OldResume,
    /// Nothing but the shared `uuid`s shows the copy.
    Unmarked,
}

impl ClaudeSession {
    pub(crate) fn new(root: &Path, id: &str, cwd: &Path) -> Self {
        let folder = cwd
            .to_string_lossy()
            .replace(|character: char| !character.is_ascii_alphanumeric(), "-");
        Self {
            transcript: SampleTranscript::new(
                root.join("projects").join(folder).join(format!("{id}.jsonl")),
            ),
            id: id.to_owned(),
            envelope: json!({ "cwd": cwd, "sessionId": id, "version": "2.1.358", "gitBranch": "main", "isSidechain": false }),
            last_uuid: None,
        }
    }

    /// Sets the time of the next record.
    pub fn at(mut self, when: impl ToString) -> Self {
        self.transcript.now = time(when);
        self
    }

    /// Sets a field such as `cwd`, `gitBranch` or `version` on the records that follow.
    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.envelope[field] = value.into();
        self
    }

    /// Appends a conversation record with these fields.
    pub fn record(mut self, fields: Value) -> Self {
        let uuid = format!("{}-{}", self.id, self.transcript.records.len());
        let links = json!({ "uuid": uuid, "parentUuid": self.last_uuid.replace(uuid.clone()), "timestamp": self.transcript.tick() });
        self.transcript.records.push(merged(merged(self.envelope.clone(), links), fields));
        self
    }

    /// Appends a record that has no `uuid` and no time.
    pub fn bookkeeping(mut self, fields: Value) -> Self {
        self.transcript.records.push(merged(json!({ "sessionId": self.id }), fields));
        self
    }

    /// Appends a `user` record with this content and these other fields.
    pub fn user(self, content: impl Into<Value>, fields: Value) -> Self {
        self.record(merged(
            json!({ "type": "user", "message": { "role": "user", "content": content.into() } }),
            fields,
        ))
    }

    /// A person types a prompt.
    pub fn prompt(self, text: &str) -> Self {
        self.user(text, json!({ "origin": { "kind": "human" }, "promptSource": "typed" }))
            .bookkeeping(json!({ "type": "last-prompt", "lastPrompt": text.chars().take(40).collect::<String>() }))
    }

    fn assistant(self, block: Value, stop_reason: &str) -> Self {
        let message = json!({ "role": "assistant", "model": "sample", "content": [block], "stop_reason": stop_reason });
        self.record(json!({ "type": "assistant", "message": message }))
    }

    /// The model answers, and the turn ends.
    pub fn reply(self, text: &str) -> Self {
        self.assistant(json!({ "type": "text", "text": text }), "end_turn")
            .record(json!({ "type": "system", "subtype": "turn_duration" }))
    }

    /// One block of the reply with this id, which so far has used these tokens of input and output.
    pub fn used(
        self,
        id: &str,
        model: &str,
        input: u64,
        output: u64,
        stop_reason: Option<&str>,
    ) -> Self {
        let usage = json!({ "input_tokens": input, "output_tokens": output, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 100 });
        let message = json!({ "id": id, "role": "assistant", "model": model, "content": [], "stop_reason": stop_reason, "usage": usage });
        self.record(json!({ "type": "assistant", "message": message }))
    }

    /// The model calls a tool.
    pub fn call(self, id: &str, tool: &str, input: Value) -> Self {
        self.assistant(
            json!({ "type": "tool_use", "id": id, "name": tool, "input": input }),
            "tool_use",
        )
    }

    /// A call succeeds, with these `toolUseResult` details.
    pub fn result(self, id: &str, output: &str, details: Value) -> Self {
        self.user(
            json!([{ "type": "tool_result", "tool_use_id": id, "content": output }]),
            json!({ "toolUseResult": details }),
        )
    }

    /// A call fails.
    pub fn error(self, id: &str, output: &str) -> Self {
        let block = json!({ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": true });
        self.user(json!([block]), json!({ "toolUseResult": format!("Error: {output}") }))
    }

    /// A tool is called and succeeds.
    pub fn tool(self, tool: &str, input: Value, output: &str) -> Self {
        let id = format!("toolu_{}_{}", self.id, self.transcript.records.len());
        self.call(&id, tool, input).result(&id, output, json!({}))
    }

    /// A shell command succeeds.
    pub fn bash(self, command: &str, output: &str) -> Self {
        self.tool("Bash", json!({ "command": command }), output)
    }

    /// A file is read.
    pub fn read(self, file: impl AsRef<Path>) -> Self {
        self.tool("Read", json!({ "file_path": file.as_ref() }), "1\tsample")
    }

    /// A file is edited.
    pub fn edit(self, file: impl AsRef<Path>) -> Self {
        self.replace(file, "a", "b")
    }

    /// A text in a file is replaced by another.
    pub fn replace(self, file: impl AsRef<Path>, old: &str, new: &str) -> Self {
        let input = json!({ "file_path": file.as_ref(), "old_string": old, "new_string": new });
        self.tool("Edit", input, "Updated.")
    }

    /// A file is written whole.
    pub fn create(self, file: impl AsRef<Path>, text: &str) -> Self {
        self.tool("Write", json!({ "file_path": file.as_ref(), "content": text }), "Created.")
    }

    /// The client names the session.
    pub fn ai_title(self, title: &str) -> Self {
        self.bookkeeping(json!({ "type": "ai-title", "aiTitle": title }))
    }

    /// The user names the session.
    pub fn rename(self, title: &str) -> Self {
        self.bookkeeping(json!({ "type": "custom-title", "customTitle": title }))
    }

    /// A new session that begins with a copy of this one's conversation.
    pub fn fork(&self, id: &str, style: ForkStyle) -> Self {
        let mut fork = self.clone().with("sessionId", id);
        fork.id = id.to_owned();
        fork.transcript.path.set_file_name(format!("{id}.jsonl"));
        fork.transcript.records.retain(|record| record.get("uuid").is_some());
        for record in &mut fork.transcript.records {
            let written_by = std::mem::replace(&mut record["sessionId"], id.into());
            match style {
                ForkStyle::Branch => record["forkedFrom"] = json!({ "sessionId": self.id }),
                ForkStyle::ForkSession
                    if record["type"] == "assistant" && record["requestSessionId"].is_null() =>
                {
                    record["requestSessionId"] = written_by;
                }
                ForkStyle::OldResume if record["message"]["content"].is_string() => {
                    record["sessionId"] = written_by
                }
                _ => {}
            }
        }
        fork
    }

    /// A subagent of this session, in a file of its own, already given its task.
    pub fn subagent(&self, agent: &str, task: &str) -> Self {
        let mut subagent = self.clone().with("isSidechain", true).with("agentId", agent);
        subagent.id = agent.to_owned();
        subagent.last_uuid = None;
        subagent.transcript.path =
            self.transcript.path.with_extension("").join(format!("subagents/agent-{agent}.jsonl"));
        subagent.transcript.records.clear();
        subagent.user(task, json!({}))
    }

    /// Writes the file.
    pub fn write(&self) -> PathBuf {
        self.transcript.write()
    }
}

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{SampleSession, Step};

pub(super) fn write(session: &SampleSession<'_>) -> PathBuf {
    let SampleSession { home, id, cwd, start, .. } = session;
    let mut records = Vec::new();
    let mut turns: Vec<Value> = Vec::new();
    for (id, at, step) in session.timed() {
        let record = |kind: &str, part: &str, data: Value| {
            let content = json!([{ "kind": part, "data": data }]);
            json!({ "version": "v1", "kind": kind, "data": { "message_id": format!("{id}-{kind}"), "content": content } })
        };
        let tool = |name: &str, input: Value, part: Value| {
            [
                record(
                    "AssistantMessage",
                    "toolUse",
                    json!({ "toolUseId": id, "name": name, "input": input }),
                ),
                record(
                    "ToolResults",
                    "toolResult",
                    json!({ "toolUseId": id, "status": "success", "content": [part] }),
                ),
            ]
        };
        match step {
            Step::Prompt(text) => {
                let mut prompt = record("Prompt", "text", json!(text));
                prompt["data"]["meta"] = json!({ "timestamp": at.unix_millis() / 1000 });
                turns.push(json!({ "message_ids": [prompt["data"]["message_id"]] }));
                records.push(prompt);
            }
            Step::Reply(text) => records.push(record("AssistantMessage", "text", json!(text))),
            Step::Shell { command, output, exit } => {
                let data = json!({ "exit_status": format!("exit status: {exit}"), "stdout": output, "stderr": "" });
                records.extend(tool(
                    "shell",
                    json!({ "command": command }),
                    json!({ "kind": "json", "data": data }),
                ));
            }
            Step::Create { path, text } => {
                let input = json!({ "command": "create", "path": path, "content": text });
                records.extend(tool("write", input, json!({ "kind": "text", "data": "" })));
            }
        }
        turns.last_mut().expect("a prompt comes first")["end_timestamp"] = json!(at);
    }
    let state = json!({ "conversation_metadata": { "user_turn_metadatas": turns } });
    let file = json!({ "session_id": id, "cwd": cwd, "created_at": start, "session_state": state });
    home.file(format!(".kiro/sessions/cli/{id}.json"), format!("{file:#}"));
    session.write_lines(format!(".kiro/sessions/cli/{id}.jsonl"), records)
}

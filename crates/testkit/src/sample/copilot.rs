use std::path::PathBuf;

use serde_json::{Value, json};

use super::{SampleSession, Step};

pub(super) fn write(session: &SampleSession<'_>) -> PathBuf {
    let SampleSession { id, cwd, start, .. } = session;
    let data = json!({ "sessionId": id, "startTime": start, "copilotVersion": "1.0.102", "context": { "cwd": cwd } });
    let mut records = vec![json!({ "type": "session.start", "data": data, "timestamp": start })];
    for (id, at, step) in session.timed() {
        let tool = |name: &str, arguments: Value, output: String| {
            vec![
                (
                    "tool.execution_start",
                    json!({ "toolCallId": id, "toolName": name, "arguments": arguments }),
                ),
                (
                    "tool.execution_complete",
                    json!({ "toolCallId": id, "success": true, "result": { "content": output } }),
                ),
            ]
        };
        let events = match step {
            Step::Prompt(text) => vec![("user.message", json!({ "content": text }))],
            Step::Reply(text) => {
                vec![("assistant.message", json!({ "content": text, "toolRequests": [] }))]
            }
            Step::Shell { command, output, exit } => tool(
                "bash",
                json!({ "command": command }),
                format!("{output}\n<shellId: 0 completed with exit code {exit}>"),
            ),
            Step::Create { path, text } => {
                tool("create", json!({ "path": path, "file_text": text }), String::new())
            }
        };
        for (kind, data) in events {
            records.push(json!({ "type": kind, "data": data, "id": format!("{id}-{kind}"), "timestamp": at }));
        }
    }
    session.write_lines(format!(".copilot/session-state/{id}/events.jsonl"), records)
}

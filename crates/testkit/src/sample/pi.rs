use std::path::PathBuf;

use serde_json::{Value, json};

use super::{SampleSession, Step};

pub(super) fn write(session: &SampleSession<'_>) -> PathBuf {
    let SampleSession { id, cwd, start, .. } = session;
    let mut records =
        vec![json!({ "type": "session", "version": 3, "id": id, "timestamp": start, "cwd": cwd })];
    for (id, at, step) in session.timed() {
        let text = |text: &str| json!([{ "type": "text", "text": text }]);
        let tool = |name: &str, arguments: Value, output: &str, is_error: bool| {
            let call =
                json!({ "type": "toolCall", "id": id, "name": name, "arguments": arguments });
            vec![
                json!({ "role": "assistant", "content": [call], "stopReason": "toolUse" }),
                json!({ "role": "toolResult", "toolCallId": id, "content": text(output), "isError": is_error }),
            ]
        };
        let messages = match step {
            Step::Prompt(said) => vec![json!({ "role": "user", "content": text(said) })],
            Step::Reply(said) => {
                vec![json!({ "role": "assistant", "content": text(said), "stopReason": "stop" })]
            }
            Step::Shell { command, output, exit } => {
                tool("bash", json!({ "command": command }), output, *exit != 0)
            }
            Step::Create { path, text } => {
                tool("write", json!({ "path": path, "content": text }), "", false)
            }
        };
        for (number, message) in messages.into_iter().enumerate() {
            records.push(json!({ "type": "message", "id": format!("{id}-{number}"), "timestamp": at, "message": message }));
        }
    }
    let project = cwd.to_string_lossy().replace('/', "-");
    session.write_lines(
        format!(".pi/agent/sessions/-{project}--/2026-03-02T09-00-00-000Z_{id}.jsonl"),
        records,
    )
}

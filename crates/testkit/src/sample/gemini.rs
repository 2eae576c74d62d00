use std::path::PathBuf;

use serde_json::{Value, json};

use super::{SampleSession, Step};

pub(super) fn write(session: &SampleSession<'_>) -> PathBuf {
    let SampleSession { home, id, cwd, start, .. } = session;
    let mut records = vec![json!({ "sessionId": id, "startTime": start, "kind": "main" })];
    for (id, at, step) in session.timed() {
        let answer = |text: &str, calls: &[Value]| json!({ "id": id, "timestamp": at, "type": "gemini", "content": text, "model": "gemini-3", "toolCalls": calls });
        let tool = |name: &str, args: Value, output: String| {
            let result = json!([{ "functionResponse": { "response": { "output": output } } }]);
            vec![
                answer(
                    "",
                    &[json!({ "id": id, "name": name, "args": args, "status": "scheduled" })],
                ),
                answer(
                    "",
                    &[
                        json!({ "id": id, "name": name, "args": args, "status": "success", "result": result }),
                    ],
                ),
            ]
        };
        records.extend(match step {
            Step::Prompt(text) => vec![json!({ "id": id, "timestamp": at, "type": "user", "content": [{ "text": text }] })],
            Step::Reply(text) => vec![answer(text, &[])],
            Step::Shell { command, output, exit } => {
                let code = if *exit == 0 { String::new() } else { format!("\nExit Code: {exit}") };
                let output = format!("<untrusted_context>\nOutput: {output}{code}\nProcess Group PGID: 7\n</untrusted_context>");
                tool("run_shell_command", json!({ "command": command }), output)
            }
            Step::Create { path, text } => tool("write_file", json!({ "file_path": path, "content": text }), String::new()),
        });
        records.push(json!({ "$set": { "lastUpdated": at } }));
    }
    let project = format!(".gemini/tmp/{}", cwd.file_name().expect("it has a name").display());
    if !home.path().join(&project).exists() {
        home.file(format!("{project}/.project_root"), cwd.as_os_str().as_encoded_bytes());
    }
    let end = id.rsplit('-').next().unwrap_or_default();
    session.write_lines(format!("{project}/chats/session-2026-03-02T09-00-{end}.jsonl"), records)
}

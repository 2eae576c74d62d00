use std::path::PathBuf;

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::{SampleSession, Step};
use crate::Home;

const TABLES: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS account (token TEXT UNIQUE);
    CREATE TABLE IF NOT EXISTS event_sequence (aggregate_id TEXT PRIMARY KEY, seq INTEGER);
    CREATE TABLE IF NOT EXISTS session (
        id TEXT PRIMARY KEY, project_id, parent_id, slug, directory, title, version, revert, permission,
        time_created INTEGER, time_updated INTEGER, time_archived INTEGER);
    CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created, time_updated, data);
    CREATE INDEX IF NOT EXISTS message_session_time_created_id_idx ON message (session_id, time_created, id);
    CREATE INDEX IF NOT EXISTS part_message_id_id_idx ON part (message_id, id);
    CREATE INDEX IF NOT EXISTS part_session_idx ON part (session_id);";

/// A home's `opencode.db`. While this lives, what it has written stays in the write-ahead log.
pub struct OpenCodeDatabase {
    /// The file.
    pub path: PathBuf,
    connection: Connection,
}

impl OpenCodeDatabase {
    /// What stands for the user's sign-in in it.
    pub const TOKEN: &str = "the sign-in token";

    /// Opens it, or makes it.
    pub fn of(home: &Home) -> Self {
        let path = home.folder(".local/share/opencode").join("opencode.db");
        let database =
            Self { connection: Connection::open(&path).expect("the home is writable"), path };
        database.run(TABLES);
        database.run(&format!("INSERT OR IGNORE INTO account VALUES ('{}')", Self::TOKEN));
        database
    }

    /// Runs statements.
    pub fn run(&self, statements: &str) {
        self.connection.execute_batch(statements).expect("the statements are right");
    }

    /// Writes a session in place of any earlier one with its id.
    pub fn write(&self, session: &SampleSession<'_>) -> PathBuf {
        let SampleSession { id, cwd, start, .. } = session;
        let start = start.unix_millis();
        self.run("BEGIN");
        self.delete(id);
        let insert = "INSERT INTO session VALUES (?, 'p', NULL, 's', ?, 'New session - now', '1.19.5', NULL, NULL, ?3, ?3, NULL)";
        self.connection.execute(insert, params![id, cwd.to_str(), start]).expect("it is new");
        for (message, at, step) in session.timed() {
            let at = at.unix_millis();
            let tool = |name: &str, input: Value, output: &str, metadata: Value| {
                let state = json!({ "status": "completed", "input": input, "output": output, "metadata": metadata });
                (
                    "assistant",
                    "tool-calls",
                    json!({ "type": "tool", "tool": name, "callID": "call_0", "state": state }),
                )
            };
            let (role, finish, part) = match step {
                Step::Prompt(text) => ("user", "", json!({ "type": "text", "text": text })),
                Step::Reply(text) => ("assistant", "stop", json!({ "type": "text", "text": text })),
                Step::Shell { command, output, exit } => {
                    tool("bash", json!({ "command": command }), output, json!({ "exit": exit }))
                }
                Step::Create { path, text } => {
                    tool("write", json!({ "filePath": path, "content": text }), "", json!({}))
                }
            };
            let data = json!({ "role": role, "finish": finish, "time": { "created": at } });
            let step = |kind: &str| (role == "assistant").then(|| json!({ "type": kind }));
            self.add(
                id,
                &message,
                &data,
                &Vec::from_iter(
                    [step("step-start"), Some(part), step("step-finish")].into_iter().flatten(),
                ),
            );
        }
        self.run("COMMIT");
        self.path.clone()
    }

    /// Adds a message with its parts, and counts the change as the client does.
    pub fn add(&self, session: &str, id: &str, message: &Value, parts: &[Value]) {
        let at = message["time"]["created"].as_i64();
        let run = |statement: &str, values: &[&dyn rusqlite::ToSql]| {
            let statement = self.connection.prepare_cached(statement);
            statement.and_then(|mut statement| statement.execute(values)).expect("its id is new");
        };
        run(
            "INSERT INTO message VALUES (?, ?, ?3, ?3, ?4)",
            params![id, session, at, message.to_string()],
        );
        for (number, part) in parts.iter().enumerate() {
            let values = params![format!("{id}-{number:03}"), id, session, at, part.to_string()];
            run("INSERT INTO part VALUES (?, ?, ?, ?4, ?4, ?5)", values);
        }
        run(
            "INSERT INTO event_sequence VALUES (?, 1) ON CONFLICT DO UPDATE SET seq = seq + 1",
            params![session],
        );
    }

    /// Deletes a session.
    pub fn delete(&self, id: &str) {
        self.run(&format!(
            "DELETE FROM session WHERE id = '{id}';
            DELETE FROM message WHERE session_id = '{id}';
            DELETE FROM part WHERE session_id = '{id}'"
        ));
    }
}

//! Two made-up harnesses: one rewrites a document, and one keeps rows in a shared database.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rusqlite::{Connection, OpenFlags, params};
use serde::Deserialize;
use serde_json::json;
use towpath::model::json::{self, Malformed};
use towpath::model::{
    Decoder, Discovery, Event, Harness, Observer, Provider, ResumeRequest, ResumeSpec, Role,
    Session, Storage, Text, Timestamp, Transcript, TurnEnd, Version,
};
use towpath_testkit::Home;
use towpath_testkit::conformance::{FOLDER, SampleTurn};

pub(crate) const TOKEN: &str = "the sign-in token";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow)]
    at: Text<'a>,
    cwd: Text<'a>,
    user: Text<'a>,
    agent: Text<'a>,
    turns: Vec<Record<'a>>,
}

fn record(number: usize, turn: &SampleTurn) -> serde_json::Value {
    json!({ "at": format!("2026-03-02T09:00:{number:02}Z"), "cwd": FOLDER, "user": turn.prompt, "agent": turn.reply })
}

struct Turns;

impl Decoder for Turns {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let record: Record<'_> = json::parse(record)?;
        for turn in record.turns.iter().chain([&record]).filter(|turn| !turn.user.is_empty()) {
            let at = turn.at.to_timestamp();
            observer.observe(at, Event::Folder(turn.cwd));
            observer.observe(at, Event::Prompt(turn.user));
            observer.observe(at, Event::Reply(turn.agent));
            observer.observe(at, Event::TurnEnded(TurnEnd::Finished));
        }
        Ok(())
    }
}

pub(crate) struct Documents(PathBuf);

impl Documents {
    pub(crate) fn of(home: &Home) -> Self {
        Self(home.path().join("pad"))
    }

    pub(crate) fn write(home: &Home, id: &str, turns: &[SampleTurn]) {
        let turns: Vec<_> =
            turns.iter().enumerate().map(|(number, turn)| record(number, turn)).collect();
        home.file(format!("pad/{id}.json"), format!("{:#}", json!({ "turns": turns })));
    }
}

impl Provider for Documents {
    fn harness(&self) -> Harness {
        Harness::new("pad")
    }

    fn root(&self) -> &Path {
        &self.0
    }

    fn discover(&self) -> Discovery {
        let mut found = Discovery::default();
        for path in found.list(&self.0).iter().map(|entry| entry.path()) {
            let id = path.file_stem().unwrap().to_str().unwrap().parse().unwrap();
            found
                .transcripts
                .push(Transcript::new(path, id, Role::Main).stored_as(Storage::Document));
        }
        found
    }

    fn decoder(&self, _: &Transcript) -> Box<dyn Decoder> {
        Box::new(Turns)
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        ResumeSpec::new(["pad", session.id.as_str()], request)
    }
}

/// A client that stays connected, so that what it writes stays in the write-ahead log.
pub(crate) struct Writer(Connection);

impl Writer {
    pub(crate) fn of(home: &Home) -> Self {
        let database = Connection::open(home.folder("base").join("all.db")).unwrap();
        database
            .execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS account (token);
            CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, writes);
            CREATE TABLE IF NOT EXISTS turn (session, data);",
            )
            .unwrap();
        database.execute("INSERT INTO account VALUES (?)", [TOKEN]).unwrap();
        Self(database)
    }

    pub(crate) fn write(&self, id: &str, turns: &[SampleTurn]) {
        let count =
            "INSERT INTO session VALUES (?, 1) ON CONFLICT DO UPDATE SET writes = writes + 1";
        self.0.execute(count, [id]).unwrap();
        self.0.execute("DELETE FROM turn WHERE session = ?", [id]).unwrap();
        for (number, turn) in turns.iter().enumerate() {
            self.0
                .execute(
                    "INSERT INTO turn VALUES (?, ?)",
                    params![id, record(number, turn).to_string()],
                )
                .unwrap();
        }
    }

    pub(crate) fn delete(&self, id: &str) {
        self.0.execute("DELETE FROM session WHERE id = ?", [id]).unwrap();
    }
}

#[derive(Clone)]
pub(crate) struct Rows {
    root: PathBuf,
    pub(crate) exported: Arc<Mutex<Vec<String>>>,
}

impl Rows {
    pub(crate) fn of(home: &Home) -> Self {
        Self { root: home.path().join("base"), exported: Arc::default() }
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        Connection::open_with_flags(self.root.join("all.db"), OpenFlags::SQLITE_OPEN_READ_ONLY)
    }
}

impl Provider for Rows {
    fn harness(&self) -> Harness {
        Harness::new("base")
    }

    fn root(&self) -> &Path {
        &self.root
    }

    fn discover(&self) -> Discovery {
        let mut found = Discovery::default();
        let Ok(database) = self.connect() else { return found };
        let mut sessions = database.prepare("SELECT id, writes FROM session").unwrap();
        for row in sessions.query_map([], |row| <(String, u32)>::try_from(row)).unwrap() {
            let (key, writes) = row.unwrap();
            let version = Version::new(0, Timestamp::from_unix_millis(0), writes.into());
            let transcript =
                Transcript::new(self.root.join("all.db"), key.parse().unwrap(), Role::Main);
            found.transcripts.push(transcript.stored_as(Storage::Rows { key, version }));
        }
        found
    }

    fn export_rows(&self, transcript: &Transcript) -> io::Result<Vec<u8>> {
        self.exported.lock().unwrap().push(transcript.id.to_string());
        let lines = "SELECT group_concat(data || char(10), '') FROM turn WHERE session = ?";
        let lines = self.connect().and_then(|database| {
            database.query_row(lines, [transcript.id.as_str()], |row| row.get(0))
        });
        lines.map(String::into_bytes).map_err(io::Error::other)
    }

    fn watched_files(&self) -> Vec<PathBuf> {
        vec![self.root.join("all.db-wal")]
    }

    fn decoder(&self, _: &Transcript) -> Box<dyn Decoder> {
        Box::new(Turns)
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        ResumeSpec::new(["base", session.id.as_str()], request)
    }
}

//! One script of steps, written as any harness would store it.

mod copilot;
mod gemini;
mod kiro;
mod opencode;
mod pi;

use std::path::{Path, PathBuf};

use serde_json::Value;
use towpath_session_model::Timestamp;

use crate::transcript::time;
use crate::{Home, START};
pub use opencode::OpenCodeDatabase;

#[derive(Clone)]
enum Step {
    Prompt(String),
    Reply(String),
    Shell { command: String, output: String, exit: i32 },
    Create { path: String, text: String },
}

/// A session of any harness. Its steps are a second apart.
#[derive(Clone)]
pub struct SampleSession<'h> {
    home: &'h Home,
    harness: String,
    id: String,
    cwd: PathBuf,
    start: Timestamp,
    steps: Vec<Step>,
}

impl<'h> SampleSession<'h> {
    pub(crate) fn new(home: &'h Home, harness: &str, id: &str, cwd: &Path) -> Self {
        let (harness, id) = (harness.to_owned(), id.to_owned());
        Self { home, harness, id, cwd: cwd.to_owned(), start: time(START), steps: Vec::new() }
    }

    /// Has it begin at this time.
    #[must_use]
    pub fn at(self, when: impl ToString) -> Self {
        Self { start: time(when), ..self }
    }

    /// A person types this.
    #[must_use]
    pub fn prompt(self, text: &str) -> Self {
        self.then(Step::Prompt(text.to_owned()))
    }

    /// The model says this, and ends its turn.
    #[must_use]
    pub fn reply(self, text: &str) -> Self {
        self.then(Step::Reply(text.to_owned()))
    }

    /// The model runs a command. Only for the harnesses that have no builder of their own.
    #[must_use]
    pub fn shell(self, command: &str, output: &str, exit: i32) -> Self {
        self.then(Step::Shell { command: command.to_owned(), output: output.to_owned(), exit })
    }

    /// The model creates a file. Only for the same.
    #[must_use]
    pub fn create(self, path: &str, text: &str) -> Self {
        self.then(Step::Create { path: path.to_owned(), text: text.to_owned() })
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Each step, with an id and its time.
    fn timed(&self) -> impl Iterator<Item = (String, Timestamp, &Step)> {
        self.steps.iter().zip(1..).map(|(step, number)| {
            let at = Timestamp::from_unix_millis(self.start.unix_millis() + 1000 * number);
            (format!("{}-{number:05}", self.id), at, step)
        })
    }

    fn write_lines(&self, path: String, records: impl IntoIterator<Item = Value>) -> PathBuf {
        self.home
            .file(path, String::from_iter(records.into_iter().map(|record| format!("{record}\n"))))
    }

    /// Writes it in place of any earlier one with its id, and returns the file that it is in.
    pub fn write(&self) -> PathBuf {
        match &*self.harness {
            "claude" => self
                .talk(
                    self.home.claude(&self.id, &self.cwd).at(self.start),
                    crate::ClaudeSession::prompt,
                    crate::ClaudeSession::reply,
                )
                .write(),
            "codex" => self
                .talk(
                    self.home.codex(&self.id, &self.cwd).at(self.start),
                    crate::CodexSession::prompt,
                    crate::CodexSession::reply,
                )
                .write(),
            "copilot" => copilot::write(self),
            "gemini" => gemini::write(self),
            "kiro" => kiro::write(self),
            "opencode" => OpenCodeDatabase::of(self.home).write(self),
            "pi" => pi::write(self),
            other => panic!("testkit has no sample of {other}"),
        }
    }

    fn talk<S>(&self, session: S, prompt: fn(S, &str) -> S, reply: fn(S, &str) -> S) -> S {
        self.steps.iter().fold(session, |session, step| match step {
            Step::Prompt(text) => prompt(session, text),
            Step::Reply(text) => reply(session, text),
            Step::Shell { .. } | Step::Create { .. } => {
                panic!("{} has a builder of its own", self.harness)
            }
        })
    }
}

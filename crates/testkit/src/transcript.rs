use std::path::PathBuf;

use serde_json::Value;
use towpath_session_model::Timestamp;

/// When a sample session begins, unless it is told otherwise.
pub const START: &str = "2026-03-02T09:00:00Z";

/// The lines of one file, and the clock that stamps them a second apart.
#[derive(Clone, Debug)]
pub struct SampleTranscript {
    /// Where it will be written.
    pub path: PathBuf,
    /// Its records, which a test may edit.
    pub records: Vec<Value>,
    pub(crate) now: Timestamp,
}

impl SampleTranscript {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, records: Vec::new(), now: time(START) }
    }

    pub(crate) fn tick(&mut self) -> Timestamp {
        let next = Timestamp::from_unix_millis(self.now.unix_millis() + 1000);
        std::mem::replace(&mut self.now, next)
    }

    /// The file's contents.
    pub fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }

    /// Writes the file, replacing it if it exists.
    pub fn write(&self) -> PathBuf {
        crate::files::write(&self.path, self.text().as_bytes())
    }
}

pub(crate) fn time(text: impl ToString) -> Timestamp {
    text.to_string().parse().expect("the time is RFC 3339")
}

/// `base` with the members of `extra` added or replaced.
pub(crate) fn merged(mut base: Value, extra: Value) -> Value {
    if let (Value::Object(base), Value::Object(extra)) = (&mut base, extra) {
        base.extend(extra);
    }
    base
}

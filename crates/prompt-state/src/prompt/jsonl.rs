use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::Deserialize;

use super::{Record, StateLog};

const TYPE_START: &str = "prompt_state";

/// A file of JSON lines that is only ever appended to. It may hold the conversation too: lines of other
/// types are passed over, and so is one that a crash cut short.
#[derive(Clone, Debug)]
pub struct JsonlLog(PathBuf);

#[derive(Deserialize)]
struct AnyRecord {
    r#type: String,
}

impl JsonlLog {
    /// The log in a file, which is made at the first write, for its owner alone. Its folder must exist.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self(file.into())
    }

    fn read(&self) -> io::Result<Vec<Record>> {
        let file = match File::open(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            file => file?,
        };
        let mut records = Ok(Vec::new());
        for (line, number) in BufReader::new(file).split(b'\n').zip(1_u64..) {
            let damaged = |error| {
                io::Error::new(
                    io::ErrorKind::InvalidData,
                    format!("line {number} is damaged: {error}"),
                )
            };
            match (parse(&String::from_utf8_lossy(&line?)).map_err(damaged), &mut records) {
                // Damage is void too, once it has been cleared.
                (Ok(Some(Record::Cleared)), Err(_)) => records = Ok(vec![Record::Cleared]),
                (Ok(record), Ok(records)) => records.extend(record),
                (Err(error), Ok(_)) => records = Err(error),
                (_, Err(_)) => {}
            }
        }
        records
    }

    fn write(&self, record: &Record) -> io::Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.read(true).append(true).create(true).open(&self.0)?;
        let mut last = [b'\n'];
        if file.seek(SeekFrom::End(-1)).is_ok() {
            file.read_exact(&mut last)?;
        }
        let gap = if last == [b'\n'] { "" } else { "\n" };
        file.write_all(format!("{gap}{}\n", serde_json::to_string(record)?).as_bytes())?;
        file.sync_data()
    }

    fn name(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", self.0.display()))
    }
}

fn parse(line: &str) -> serde_json::Result<Option<Record>> {
    // A crash can leave NULs where a write had not reached the disk.
    let line = line.trim_matches(['\0', '\u{FEFF}']);
    if !line.starts_with('{') || !line.contains(TYPE_START) {
        return Ok(None);
    }
    match serde_json::from_str::<AnyRecord>(line) {
        Ok(record) if record.r#type.starts_with(TYPE_START) => serde_json::from_str(line).map(Some),
        Err(error) if error.is_syntax() && is_whole_record(line) => Err(error),
        _ => Ok(None),
    }
}

fn is_whole_record(line: &str) -> bool {
    line.starts_with(&format!(r#"{{"type":"{TYPE_START}"#)) && line.trim_end().ends_with('}')
}

impl StateLog for JsonlLog {
    async fn load(&self) -> io::Result<Vec<Record>> {
        self.read().map_err(|error| self.name(error))
    }

    async fn append(&self, record: &Record) -> io::Result<()> {
        self.write(record).map_err(|error| self.name(error))
    }
}

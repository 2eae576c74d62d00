use std::path::Path;

use serde::{Deserialize, Serialize};

use super::MAX_LINE_BYTES;
use crate::{Warning, WarningKind};

/// The parts of a file that could not be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Damage {
    pub(super) malformed: Lines,
    pub(super) with_nuls: Lines,
    pub(super) too_long: Lines,
    pub(super) ends_mid_record: bool,
    pub(super) has_broken_compression: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Lines {
    count: u64,
    first: u64,
    last: u64,
}

impl Lines {
    pub(super) fn add(&mut self, line: u64) {
        if self.count == 0 {
            self.first = line;
        }
        self.count += u64::from(line != self.last);
        self.last = line;
    }

    fn describe(&self, problem: &str) -> Option<String> {
        match self.count {
            0 => None,
            1 => Some(format!("line {}: {problem}", self.first)),
            count => Some(format!("line {} and {} more: {problem}", self.first, count - 1)),
        }
    }
}

impl Damage {
    /// Whether every byte was read.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// One warning for all that is wrong with the file at `path`, if anything is.
    ///
    /// A half-written last line is no damage while the file `is_being_written`.
    pub fn warning(&self, path: &Path, is_being_written: bool) -> Option<Warning> {
        if self.is_empty() {
            return None;
        }
        let too_long = format!("skipped, being over the limit of {} MiB", MAX_LINE_BYTES >> 20);
        let problems = [
            self.malformed.describe("skipped a record that is torn or is not JSON"),
            self.with_nuls.describe("skipped NUL bytes, as a power loss leaves"),
            self.too_long.describe(&too_long),
            (self.ends_mid_record && !is_being_written)
                .then(|| "the last line is half-written".to_owned()),
            self.has_broken_compression.then(|| "the compressed data is broken".to_owned()),
        ];
        let problems: Vec<String> = problems.into_iter().flatten().collect();
        (!problems.is_empty())
            .then(|| Warning::new(WarningKind::Damaged, path, problems.join("; ")))
    }
}

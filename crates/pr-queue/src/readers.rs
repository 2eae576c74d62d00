//! A limit on how many `gh` and git processes one home runs at once.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use crate::Problem;

pub(crate) const AT_ONCE: usize = 4;
const IN_LINE: usize = 64;
const BETWEEN_TRIES: Duration = Duration::from_millis(10);

/// Four places to run in, and a line of bounded length for them.
///
/// Each is a lock on a file, so threads and processes share them, and a killed process frees its own.
#[derive(Clone, Debug)]
pub struct Readers {
    folder: PathBuf,
    /// How long to wait for a place, and then how long a program may run.
    pub(crate) deadline: Duration,
}

impl Readers {
    /// Those whose locks are in this folder.
    pub fn new(folder: PathBuf, deadline: Duration) -> Self {
        Self { folder, deadline }
    }

    /// In a home that cannot be written, look-ups must still work, and so do not wait.
    pub(crate) fn in_turn<T>(&self, work: impl FnOnce() -> T) -> Result<T, Problem> {
        let Ok(ticket) = self.take("line", IN_LINE) else { return Ok(work()) };
        let _ticket = ticket.ok_or_else(Problem::busy)?;
        let started = Instant::now();
        loop {
            match self.take("place", AT_ONCE) {
                Ok(None) if started.elapsed() >= self.deadline => return Err(Problem::busy()),
                Ok(None) => thread::sleep(BETWEEN_TRIES),
                _place => return Ok(work()),
            }
        }
    }

    fn take(&self, kind: &str, count: usize) -> io::Result<Option<File>> {
        towpath_platform::store::make_private_folder(&self.folder)?;
        for number in 0..count {
            let path = self.folder.join(format!("{kind}-{number}"));
            let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fifth_reader_waits_and_one_past_the_line_is_refused() {
        let home = towpath_testkit::Home::new();
        let readers = Readers::new(home.path().join("readers"), Duration::from_millis(30));
        let hold = |kind, count| {
            Vec::from_iter((0..count).map(|_| readers.take(kind, count).unwrap().unwrap()))
        };
        let mut places = hold("place", AT_ONCE);
        assert_eq!(readers.in_turn(|| ()), Err(Problem::busy()));
        places.pop();
        assert_eq!(readers.in_turn(|| readers.take("place", AT_ONCE).unwrap().is_none()), Ok(true));
        let _line = hold("line", IN_LINE);
        assert_eq!(readers.in_turn(|| ()), Err(Problem::busy()));
    }
}

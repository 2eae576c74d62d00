//! The order of operations: by when they started, whenever they finish.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Text, Timestamp, ToolCall};

/// How many operations are remembered as pending, and how many as finished.
const REMEMBERED: usize = 128;

/// When an operation started, relative to others. Members of a parallel group share one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    at: Option<Timestamp>,
    /// Decides between records that have the same time, or none.
    sequence: u64,
}

impl Position {
    /// The time of the start, if the record has one.
    pub fn at(self) -> Option<Timestamp> {
        self.at
    }
}

/// The operations of one transcript that have started and not finished, each with a `T`.
///
/// An operation keeps its [`Position`] however late it finishes, so a slow one never replaces newer
/// work. A repeated id counts once. The ledger can be saved between any two events.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger<T> {
    previous: Option<Position>,
    pending: VecDeque<(u64, Position, T)>,
    finished: VecDeque<u64>,
}

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Self { previous: None, pending: VecDeque::new(), finished: VecDeque::new() }
    }
}

impl<T> Ledger<T> {
    /// Starts an operation and returns its position, unless its id is a repeat.
    pub fn start(
        &mut self,
        at: Option<Timestamp>,
        call: &ToolCall<'_>,
        describe: impl FnOnce() -> T,
    ) -> Option<Position> {
        let id = xxh3_64(call.id.as_written());
        if self.finished.contains(&id) || self.pending.iter().any(|(pending, ..)| *pending == id) {
            return None;
        }
        let position = match self.previous {
            Some(previous) if call.joins_previous => previous,
            previous => {
                Position { at, sequence: previous.map_or(0, |previous| previous.sequence + 1) }
            }
        };
        self.previous = Some(position);
        push_bounded(&mut self.pending, (id, position, describe()));
        Some(position)
    }

    /// The operation with this id, if it has not finished.
    pub fn pending(&mut self, id: Text<'_>) -> Option<&mut T> {
        let id = xxh3_64(id.as_written());
        self.pending
            .iter_mut()
            .find(|(pending, ..)| *pending == id)
            .map(|(.., operation)| operation)
    }

    /// Finishes an operation. Only the first call for an id returns it.
    pub fn finish(&mut self, id: Text<'_>) -> Option<(Position, T)> {
        let id = xxh3_64(id.as_written());
        let (_, position, operation) =
            self.pending.remove(self.pending.iter().position(|(pending, ..)| *pending == id)?)?;
        push_bounded(&mut self.finished, id);
        Some((position, operation))
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == REMEMBERED {
        queue.pop_front();
    }
    queue.push_back(item);
}

//! Where the records that a fork or a subagent copied from its parent end.

use serde::{Deserialize, Serialize};
use towpath_session_model::{Text, Timestamp};

/// A copy is written in one go, so a longer pause than this comes after it.
const PAUSE_MILLIS: i64 = 1000;

#[derive(Default, Serialize, Deserialize)]
pub(crate) enum Inheritance {
    /// Everything from here on is the thread's own.
    #[default]
    None,
    /// The metadata gave the first ordinal that is the thread's own.
    BeforeOrdinal(i64),
    /// The parent's metadata was seen, and no turn id yet. This holds the last record's time.
    UntilPause(Option<Timestamp>),
    /// Ids begin with their time, so a turn is inherited if its id sorts before the thread's.
    UntilOwnTurn,
}

impl Inheritance {
    /// Moves on by one record, and tells whether it is a copy.
    pub(crate) fn covers(
        &mut self,
        thread: &str,
        ordinal: Option<i64>,
        turn: Text<'_>,
        at: Option<Timestamp>,
    ) -> bool {
        let turn = Some(turn.as_written())
            .filter(|turn| is_time_ordered(turn) && is_time_ordered(thread.as_bytes()));
        *self = match (&*self, turn) {
            (Self::None, _) => Self::None,
            (&Self::BeforeOrdinal(first), _) if ordinal.is_some_and(|ordinal| ordinal >= first) => {
                Self::None
            }
            (&Self::BeforeOrdinal(first), _) => Self::BeforeOrdinal(first),
            (_, Some(turn)) if turn >= thread.as_bytes() => Self::None,
            (Self::UntilOwnTurn, _) | (_, Some(_)) => Self::UntilOwnTurn,
            (&Self::UntilPause(last), None) => match last.zip(at) {
                Some((last, at)) if at.unix_millis() - last.unix_millis() > PAUSE_MILLIS => {
                    Self::None
                }
                _ => Self::UntilPause(at),
            },
        };
        !matches!(self, Self::None)
    }
}

/// Whether `id` is a version 7 UUID.
fn is_time_ordered(id: &[u8]) -> bool {
    id.len() == 36 && id[14] == b'7'
}

//! The commands that Towpath has a harness call back.

use serde::{Deserialize, Serialize};

/// The variable in which a harness's hooks find Towpath.
pub const PROGRAM_VARIABLE: &str = "TOWPATH_PROGRAM";

/// What Towpath has a harness call for at the end of each turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnHook {
    /// The `session-turn` hooks.
    Announce,
    /// A commit, and then those.
    Commit,
}

impl TurnHook {
    /// The words never vary, so a harness that asks before it trusts a hook asks only once.
    pub fn command(self) -> String {
        callback(self.event())
    }

    pub(super) fn event(self) -> &'static str {
        match self {
            Self::Announce => "on-event turn",
            Self::Commit => "on-event turn --commit",
        }
    }
}

/// The command for a harness to run once a new session has an id.
pub fn ready_hook() -> String {
    callback("on-event ready")
}

fn callback(event: &str) -> String {
    format!("\"${PROGRAM_VARIABLE}\" {event}")
}

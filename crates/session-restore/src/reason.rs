//! Why a session is offered for restoring.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How it is known that a session was open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Reason")]
pub enum RestoreReason {
    /// Its client left behind a record or lock that closing would have removed, or never wrote its
    /// closing record.
    NeverClosed,
    /// Towpath saw it open, and the machine has restarted since.
    OpenBeforeReboot,
    /// Towpath saw it open in a tmux server that has ended.
    OpenBeforeTmuxEnded,
    /// It is one of the last sessions that Towpath saw open.
    LastSeenOpen,
    /// A daemon still has it, and no terminal does.
    Detached,
    /// It was active within half an hour of the last activity before the machine restarted.
    ActiveBeforeReboot,
    /// The same before a tmux server ended, or its client let go of it as the last ones did.
    ActiveBeforeTmuxEnded,
    /// The same before its harness's daemon was started again.
    ActiveBeforeDaemonEnded,
    /// Its transcript stops in the middle of a turn.
    CutOff,
}

impl RestoreReason {
    /// False if the user may as well have closed the session.
    pub fn is_certain(self) -> bool {
        matches!(self, Self::NeverClosed | Self::OpenBeforeReboot | Self::OpenBeforeTmuxEnded)
    }

    /// A few words for a person to read.
    pub fn describe(self) -> &'static str {
        match self {
            Self::NeverClosed => "its client never closed it",
            Self::OpenBeforeReboot => "open before the restart",
            Self::OpenBeforeTmuxEnded => "open before tmux ended",
            Self::LastSeenOpen => "among the last seen open",
            Self::Detached => "its terminal is gone",
            Self::ActiveBeforeReboot => "active just before the restart",
            Self::ActiveBeforeTmuxEnded => "active just before tmux ended",
            Self::ActiveBeforeDaemonEnded => "active just before its daemon ended",
            Self::CutOff => "it stopped in the middle of a turn",
        }
    }
}

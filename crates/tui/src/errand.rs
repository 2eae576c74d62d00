//! Short jobs whose whole result is a sentence, or the end of the dashboard.

use std::path::PathBuf;

use towpath::index::LabelChange;
use towpath::model::SessionKey;
use towpath_render::sheet::News;

use crate::Exit;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Errand {
    Reopen(SessionKey),
    Fork(SessionKey),
    Keep(SessionKey),
    Label(SessionKey, LabelChange),
    Copy(String),
    Restore,
    Browse(String),
    Investigate(String),
    Refresh,
    Snooze(String),
    Unsnooze(String),
    Message(SessionKey, String),
    PassReply {
        from: SessionKey,
        to: SessionKey,
    },
    /// That of a branch in this repository.
    ResendNote(PathBuf, String),
}

pub(crate) enum Outcome {
    Told(News),
    Leave(Exit),
    /// No program took this text, so the terminal is to be asked to.
    CopyByTerminal(String),
}

impl Errand {
    pub(crate) fn announcement(&self) -> String {
        match self {
            Self::Reopen(_) => "Opening the session…".to_owned(),
            Self::Fork(_) => "Forking the session…".to_owned(),
            Self::Keep(_) => "Keeping a copy…".to_owned(),
            Self::Copy(_) => "Copying…".to_owned(),
            Self::Restore => "Looking for what was open…".to_owned(),
            Self::Browse(url) => format!("Opening {url}…"),
            Self::Investigate(name) => format!("Opening an agent on {name}…"),
            Self::Message(..) | Self::PassReply { .. } | Self::ResendNote(..) => {
                "Typing into its pane…".to_owned()
            }
            Self::Refresh => "The daemon is asking GitHub…".to_owned(),
            Self::Label(..) | Self::Snooze(_) | Self::Unsnooze(_) => "Saving…".to_owned(),
        }
    }
}

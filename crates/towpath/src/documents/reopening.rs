//! The documents of the commands that get back into sessions.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::tmux::{Pane, SessionName};
use towpath_session_model::{
    Harness, ResumeSpec, Session, SessionId, Timestamp, Warning, lossy_paths,
};
use towpath_session_restore::{KeptCopy, RestoreReason};

/// The output of `towpath resume --print`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Resume {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What to run.
    #[serde(flatten)]
    pub command: ResumeSpec,
    /// The session that it reopens.
    pub session: Session,
    /// The tmux session that it was last in. The command itself does not involve tmux.
    pub tmux_session: Option<SessionName>,
    /// What it was launched with before, and does not get again.
    pub not_replayed: NotReplayed,
    /// The files that were just put back from a kept copy.
    #[serde(serialize_with = "lossy_paths")]
    pub put_back: Vec<PathBuf>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The arguments of a session's last launch that a command to reopen it lacks.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NotReplayed {
    /// Those that widen permissions, and need the user's consent.
    pub widening: Vec<String>,
    /// The names of the options whose values were never recorded.
    pub not_recorded: Vec<String>,
    /// Whether its arguments are not known at all.
    pub unknown: bool,
}

/// The output of `towpath restore`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Restore {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The sessions that were open before a reboot or a crash, newest activity first.
    pub sessions: Vec<Restored>,
    /// Whether tmux is installed. Without it, running the commands is up to the caller.
    pub has_tmux: bool,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// A session that was open before a reboot or a crash.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Restored {
    /// The session, as it was before it was reopened.
    #[serde(flatten)]
    pub session: Session,
    /// The best evidence that it was open.
    pub reason: RestoreReason,
    /// False if the user may as well have closed it.
    pub certain: bool,
    /// The last time at which it is known to have been open.
    pub open_at: Option<Timestamp>,
    /// The tmux session that it goes into.
    pub tmux_session: SessionName,
    /// What reopens it, unless it cannot be.
    pub command: Option<ResumeSpec>,
    /// What it was launched with before, and does not get again.
    pub not_replayed: NotReplayed,
    /// What became of it.
    pub outcome: RestoreOutcome,
    /// Where it is now, if it is open.
    pub pane: Option<Pane>,
    /// Why it failed.
    pub problem: Option<String>,
}

/// What became of a session that was to be restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RestoreOutcome {
    /// Nothing yet.
    Planned,
    /// It has a new window.
    Opened,
    /// Another run had just opened it.
    AlreadyOpen,
    /// It is no longer offered.
    Dismissed,
    /// It cannot be reopened.
    Failed,
}

/// The output of `towpath keep`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Keep {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The sessions, those that were named first.
    pub sessions: Vec<KeptSession>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// A session that was to be kept or forgotten.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KeptSession {
    /// The program that wrote it.
    pub harness: Harness,
    /// That program's id for it.
    pub id: SessionId,
    /// The shortest start of the id that no other session has now.
    pub short_id: String,
    /// Its title.
    pub title: Option<String>,
    /// The fork that it is kept for, if it was not named itself.
    pub parent_of: Option<String>,
    /// What became of it.
    pub outcome: KeepOutcome,
    /// The size of its copy, if it was kept.
    pub copy: Option<KeptCopy>,
    /// Whether the copy has, or had, some of the conversation that the harness no longer does.
    pub is_only_copy: bool,
    /// Why it failed.
    pub problem: Option<String>,
}

/// What became of a session that was to be kept or forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum KeepOutcome {
    /// Its copy is up to date.
    Kept,
    /// Its copy is deleted.
    Forgotten,
    /// Neither could be done.
    Failed,
}

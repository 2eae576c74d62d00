//! The documents of the commands that start sessions, land them in order and write to them.

use schemars::JsonSchema;
use serde::Serialize;
use towpath_agent_messages::{Note, TrayItem};
use towpath_merge_engine::{Created, LandReport, Removal, SetAside};
use towpath_platform::tmux::Pane;
use towpath_session_index::BranchSession;
use towpath_session_model::{Harness, ResumeSpec, Warning};

/// The output of `towpath start`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Start {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The branch and its worktree.
    #[serde(flatten)]
    pub created: Created,
    /// The harness.
    pub harness: Harness,
    /// What starts it there.
    #[serde(flatten)]
    pub command: ResumeSpec,
    /// Where that is running, if it was started in tmux.
    pub pane: Option<Pane>,
    /// How many uncommitted files the branch that it forks from has. The fork has none of them.
    pub left_behind: usize,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath remove`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Remove {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The branches, each fork before its base.
    pub branches: Vec<Removal>,
    /// The removed worktrees that are deleted for good if all of these go, to make room for them.
    pub displaced: Vec<SetAside>,
    /// The idle agents that are all that keeps their branches from being removed.
    pub idle_agents: Vec<BranchSession>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of every `towpath land` command.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Land {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The order, and what a run did.
    #[serde(flatten)]
    pub report: LandReport,
    /// The notes that a run wrote or handed over.
    pub notes: Vec<Note>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath notes` and `towpath send`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Notes {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The notes that were listed, handed over or dismissed, oldest first.
    pub notes: Vec<Note>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of every `towpath tray` command.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Tray {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What is in the tray, first to last.
    pub items: Vec<TrayItem>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

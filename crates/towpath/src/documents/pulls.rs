//! The documents of the pull request queue, and of the daemon that keeps it.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_control::DaemonInfo;
use towpath_pr_queue::{Health, QueueEntry};
use towpath_session_index::Involved;
use towpath_session_model::{Warning, lossy_path};

/// The output of `towpath prs`, and of `towpath daemon run --once`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Prs {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// Those that wait on the user, the longest first. With `--all`, the snoozed and the rest follow.
    pub pull_requests: Vec<QueuedPull>,
    /// How many are left out because they are snoozed.
    pub snoozed: usize,
    /// How many because it is not the user's turn.
    pub not_waiting: usize,
    /// True if there has been no pass, or the last one failed in any part. An empty list then proves nothing.
    pub stale: bool,
    /// How old the data is, if there is any.
    pub age_seconds: Option<u64>,
    /// How the passes have gone.
    #[serde(flatten)]
    pub health: Health,
    /// The problems with this machine's files.
    pub warnings: Vec<Warning>,
}

/// A pull request in the queue.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct QueuedPull {
    /// The pull request, and whose turn it is.
    #[serde(flatten)]
    pub entry: QueueEntry,
    /// The local session that made it, if one is known to have.
    pub session: Option<Involved>,
}

/// The output of `towpath daemon status`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DaemonStatus {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What the daemon says of itself, if it answers.
    pub daemon: Option<DaemonInfo>,
    /// Why it does not, and what to do.
    pub error: Option<String>,
    /// Whether that is for another reason than that none is running.
    pub unresponsive: bool,
    /// How the last pass went, whichever daemon made it.
    pub queue: Health,
    /// The folder of its log and its socket.
    #[serde(serialize_with = "lossy_path")]
    pub folder: PathBuf,
    /// The problems with this machine's files.
    pub warnings: Vec<Warning>,
}

/// Whether the daemon answers.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DaemonHealth {
    /// What it says of itself, if it does.
    pub running: Option<DaemonInfo>,
    /// Why it does not, unless that is only because none is running.
    pub problem: Option<String>,
}

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::Timestamp;

/// The protocol's version. Within one, commands, events and fields are only added.
pub const VERSION: u32 = 1;

/// What a client sends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// This must come first.
    Hello {
        /// The client's [`VERSION`].
        version: u32,
    },
    /// Asks for one [`DaemonEvent::Status`].
    Status,
    /// Has a pass begin, and asks for its [`DaemonEvent::Pass`].
    Refresh,
    /// Asks for the status, and then for every pass until the client closes its end or sends more.
    Subscribe,
}

/// What the daemon sends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum DaemonEvent {
    /// The answer to a hello.
    Hello {
        /// The daemon's [`VERSION`].
        version: u32,
    },
    /// How it is doing.
    Status(DaemonInfo),
    /// A pass has ended.
    Pass(PassReport),
    /// A command is refused, and the connection ends.
    Error {
        /// Why, and what to do.
        message: String,
    },
    /// One that only a later release knows.
    #[serde(other)]
    Unknown,
}

/// How a daemon is doing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Status")]
pub struct DaemonInfo {
    /// Its pid.
    pub pid: u32,
    /// The version of Towpath that it is.
    pub release: String,
    /// When it started.
    pub started_at: Option<Timestamp>,
    /// How many passes it has made.
    pub passes: u64,
    /// The last of them.
    pub last_pass: Option<PassReport>,
    /// When it will next ask GitHub. None while it is asking.
    pub next_fetch_at: Option<Timestamp>,
    /// What it shows banners with.
    pub notifier: Option<String>,
    /// Why it has nothing to show them with, or why the last one was not shown.
    pub notifier_problem: Option<String>,
}

/// What one pass came to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PassReport {
    /// When it began.
    pub at: Option<Timestamp>,
    /// How long it took.
    pub milliseconds: u64,
    /// How many pull requests are in the queue.
    pub pull_requests: usize,
    /// How many of them wait on the user.
    pub waiting: usize,
    /// How many sessions are running.
    pub sessions: usize,
    /// What went wrong, each with its next step.
    pub errors: Vec<String>,
}

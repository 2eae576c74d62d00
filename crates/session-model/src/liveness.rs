use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Timestamp;

/// A provider's answer to whether a session is running.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Liveness {
    /// These processes have it open.
    Running(Vec<Client>),
    /// None has.
    Stopped,
    /// It cannot be known, for this reason.
    Unknown(String),
    /// It cannot be known, since these clients do not say which sessions they have.
    Possible(PossibleClients),
}

/// The clients that may have a session open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PossibleClients {
    /// Their pids.
    pub pids: Vec<u32>,
    /// Those in a terminal, if the session is among the last that were written where they run. That is
    /// enough to offer it after a crash, and not to type into it.
    pub likely_terminals: Vec<u32>,
}

impl Liveness {
    /// What two answers about one session come to.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Running(mut clients), Self::Running(mut more)) => {
                more.retain(|new| clients.iter().all(|client| client.pid != new.pid));
                clients.extend(more);
                Self::Running(clients)
            }
            (first @ Self::Running(_), _) | (first, Self::Stopped) => first,
            (_, second) => second,
        }
    }
}

/// A process that has a session open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Client {
    /// Its pid.
    pub pid: u32,
    /// What it is doing.
    pub activity: Activity,
    /// What it is waiting for, in the harness's words.
    pub waiting_for: Option<String>,
    /// The folder that it says it is in.
    pub cwd: Option<PathBuf>,
    /// The tmux pane that it says it is in, as `session:@window.%pane`.
    pub tmux: Option<String>,
    /// Where a person finds it, if that is known and is no terminal, such as `an editor`.
    pub shown_in: Option<String>,
    /// Whether it is a shared daemon, which another terminal can safely join.
    pub can_rejoin: bool,
    /// The pids of the terminal programs that may be showing the session. This is the client
    /// itself, unless it is headless, or is a daemon that does not say which terminal has what.
    pub terminals: Vec<u32>,
}

impl Client {
    /// A process in a terminal that cannot be joined, and of which nothing more is known yet.
    pub fn new(pid: u32, activity: Activity) -> Self {
        let terminals = vec![pid];
        Self {
            pid,
            activity,
            waiting_for: None,
            cwd: None,
            tmux: None,
            shown_in: None,
            can_rejoin: false,
            terminals,
        }
    }
}

/// A sign that an interactive client had a session open, and never closed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Abandoned {
    /// When the client wrote the sign. It may have run long after.
    pub at: Timestamp,
    /// The tmux pane that it said it was in, as `session:@window.%pane`.
    pub tmux: Option<String>,
}

impl Abandoned {
    /// A sign that names no pane.
    pub fn new(at: Timestamp) -> Self {
        Self { at, tmux: None }
    }
}

/// What a running session is doing. Later values need the user more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// The harness does not say.
    Unknown,
    /// No turn is going on.
    Idle,
    /// A turn is going on.
    Busy,
    /// A turn cannot go on until the user answers.
    Waiting,
}

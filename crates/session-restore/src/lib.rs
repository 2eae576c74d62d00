//! Getting back into sessions: where they are in tmux, what was open before a crash, and copies of
//! transcripts that the harness will delete.
//!
//! This crate is a part of `towpath`, and any of it may change.
//!
//! An [`OpenSessionStore`] remembers which sessions were open, and in which tmux sessions. Each
//! [`look`](OpenSessionStore::look) at the [`Machine`] brings that up to date, and gives the [`OpenSessions`], which finds a
//! session's pane, opens windows, and lists the [`Lost`] sessions. Pids and tmux names only say where
//! a session is. It is always known by its harness and id.
//!
//! It also records the [`LaunchArguments`] of each, to give them again. A [`KeptStore`] keeps compressed
//! copies of a session's files, and puts them back. A [`Reopener`] joins all of these to reopen one
//! session or all the lost ones, through a [`Launcher`].
//!
//! ```
//! use towpath_session_index::{Catalog, CatalogOptions};
//! use towpath_session_restore::{OpenSessionStore, Machine, RestoreReason};
//! use towpath_git_evidence::GitRepositories;
//! use towpath_provider_claude::ClaudeProvider;
//!
//! let home = towpath_testkit::Home::new();
//! home.claude("e721", "/src/api").prompt("Go").reply("Done").write();
//! home.claude_client("e721", "idle");
//!
//! // No process is running, so the client's record is one that it left behind.
//! let (processes, git) = (towpath_testkit::Processes::default(), GitRepositories::new(&Default::default()));
//! let now = std::time::SystemTime::now().into();
//! let catalog = Catalog::new(vec![Box::new(ClaudeProvider::in_home(home.path()))], CatalogOptions::default());
//! let (snapshot, store) = (catalog.snapshot(&processes, &git, now), OpenSessionStore::new(&home.folder("state")));
//! let lost = store.look(Machine::new(&processes, None, now), &snapshot).lost(&snapshot);
//! assert_eq!(lost[0].reason, RestoreReason::NeverClosed);
//! ```

mod attachment;
mod closing;
mod error;
mod kept;
mod launch;
mod launcher;
mod lost;
mod open_sessions;
mod open_set;
mod outages;
mod panes;
mod reason;
mod reopen;
mod restore;
mod signs;
mod unread;
mod waiting;

use std::path::Path;

use towpath_platform::store::Folder;
use towpath_platform::tmux::Multiplexer;
use towpath_session_index::Snapshot;
use towpath_session_model::{ProcessTable, Timestamp};

use attachment::Attachment;
pub use error::LaunchError;
pub use kept::{KeepError, KeepOutcome, KeptCopy, KeptSession, KeptStore};
pub use launch::{
    ArgumentSources, DefaultArguments, LaunchArguments, LaunchSource, PROGRAM_VARIABLE, Replayed,
    TurnHook, ready_hook,
};
pub use launcher::{BANNER_VARIABLE, Launcher, WORKTREE_VARIABLE};
pub use lost::Lost;
pub use open_sessions::{OpenSessions, Opened};
use open_set::OpenSet;
pub use reason::RestoreReason;
pub use reopen::{NotReplayed, Reopened, Reopener, ResumePlan, TmuxChoice};
pub use restore::{RestoreOutcome, Restored};
pub use waiting::{WaitingAgent, WaitingFor, next_agent};

/// What is remembered of which sessions were open, and where.
#[derive(Debug)]
pub struct OpenSessionStore {
    open: Folder<OpenSet>,
    attachments: Folder<Attachment>,
    starts: Folder<launch::record::Starts>,
    read_marks: Folder<unread::ReadMarks>,
}

impl OpenSessionStore {
    /// The store whose files are in this state folder.
    pub fn new(state: &Path) -> Self {
        Self {
            open: Folder::new(state.join("desk")),
            attachments: Folder::new(state.join("attachments")),
            starts: Folder::new(state.join("starts")),
            read_marks: Folder::new(state.join("read")),
        }
    }

    /// The folder that changes when a session is marked as read.
    pub fn read_marks_folder(&self) -> &Path {
        self.read_marks.path()
    }

    /// Notes which sessions are open now and how they were launched, and saves each sign of one that
    /// has been lost. Nothing makes this fail: problems become warnings.
    pub fn look<'a>(&'a self, machine: Machine<'a>, snapshot: &Snapshot<'_>) -> OpenSessions<'a> {
        OpenSessions::new(self, machine, snapshot)
    }
}

/// What an [`OpenSessionStore`] looks at.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    processes: &'a dyn ProcessTable,
    tmux: Option<&'a dyn Multiplexer>,
    now: Timestamp,
}

impl<'a> Machine<'a> {
    /// A machine with these processes, and perhaps tmux, at the time `now`.
    pub fn new(
        processes: &'a dyn ProcessTable,
        tmux: Option<&'a dyn Multiplexer>,
        now: Timestamp,
    ) -> Self {
        Self { processes, tmux, now }
    }
}

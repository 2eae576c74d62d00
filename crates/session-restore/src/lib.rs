//! Getting back into sessions: where they are in tmux, what was open before a crash, and copies of
//! transcripts that the harness will delete.
//!
//! This is a part of `towpath`. Only what that crate re-exports is stable, and the rest is hidden here.
//!
//! A [`Desk`] remembers which sessions were open, and in which tmux sessions. Each
//! [`look`](Desk::look) at the [`Machine`] brings that up to date, and gives a [`View`] that finds a
//! session's pane, opens windows, and lists the [`Lost`] sessions. Pids and tmux names only say where
//! a session is. It is always known by its harness and id.
//!
//! It also records the [`LaunchArguments`] of each, to give them again. A [`Shelf`] keeps compressed
//! copies of a session's files, and puts them back.
//!
//! ```
//! use towpath_session_index::{Catalog, Options};
//! use towpath_session_restore::{Desk, Machine, Reason};
//! use towpath_git_evidence::GitRepositories;
//! use towpath_provider_claude::ClaudeProvider;
//!
//! let home = towpath_testkit::Home::new();
//! home.claude("e721", "/src/api").prompt("Go").reply("Done").write();
//! home.claude_client("e721", "idle");
//!
//! // No process is running, so the client's record is one that it left behind.
//! let (processes, git) = (towpath_testkit::Processes::default(), GitRepositories::new(None));
//! let now = std::time::SystemTime::now().into();
//! let catalog = Catalog::new(vec![Box::new(ClaudeProvider::in_home(home.path()))], Options::default());
//! let (snapshot, desk) = (catalog.snapshot(&processes, &git, now), Desk::new(&home.folder("state")));
//! let lost = desk.look(Machine::new(&processes, None, now), &snapshot).lost(&snapshot);
//! assert_eq!(lost[0].reason, Reason::NeverClosed);
//! ```

mod attachment;
mod kept;
mod launch;
mod lost;
mod open_set;
mod outages;
mod panes;
mod signs;
mod view;

use std::path::Path;

use towpath_platform::store::Folder;
use towpath_platform::tmux::Multiplexer;
use towpath_session_index::Snapshot;
use towpath_session_model::{ProcessTable, Timestamp};

use attachment::Attachment;
#[doc(hidden)]
pub use kept::Shelf;
pub use kept::{KeepError, KeptCopy};
#[doc(hidden)]
pub use launch::{ArgumentSources, PROGRAM_VARIABLE, Replayed, TurnHook, ready_hook};
pub use launch::{LaunchArguments, LaunchSource};
#[doc(hidden)]
pub use lost::Lost;
pub use lost::Reason;
use open_set::OpenSet;
#[doc(hidden)]
pub use view::{Opened, View};

/// What is remembered of which sessions were open, and where.
#[derive(Debug)]
#[doc(hidden)]
pub struct Desk {
    open: Folder<OpenSet>,
    attachments: Folder<Attachment>,
    starts: Folder<launch::Starts>,
}

impl Desk {
    /// The desk whose files are in this state folder.
    pub fn new(state: &Path) -> Self {
        Self {
            open: Folder::new(state.join("desk")),
            attachments: Folder::new(state.join("attachments")),
            starts: Folder::new(state.join("starts")),
        }
    }

    /// Notes which sessions are open now and how they were launched, and saves each sign of one that
    /// has been lost. Nothing makes this fail: problems become warnings.
    pub fn look<'a>(&'a self, machine: Machine<'a>, snapshot: &Snapshot<'_>) -> View<'a> {
        View::new(self, machine, snapshot)
    }
}

/// What a [`Desk`] looks at.
#[derive(Clone, Copy)]
#[doc(hidden)]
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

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
//! A [`Shelf`] keeps compressed copies of a session's files, and puts them back.
//!
//! ```
//! use towpath_desk::{Desk, Machine};
//! use towpath_session_model::{Activity, Client, Harness, Liveness, Session};
//!
//! let state = tempfile::tempdir()?;
//! let (desk, processes) = (Desk::new(state.path()), towpath_testkit::Processes::default());
//! let machine = Machine::new(&processes, None, "2026-03-02T09:00:00Z".parse()?);
//!
//! let mut session = Session::new(Harness::CLAUDE, "e721".parse()?);
//! session.set_liveness(Liveness::Running(vec![Client::new(40, Activity::Idle)]));
//! desk.look(machine, vec![session.clone()], |_| None);
//!
//! session.set_liveness(Liveness::Stopped);
//! let view = desk.look(machine, Vec::new(), |_| Some(session.clone()));
//! assert_eq!(view.lost(&[session.clone()]).len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attachment;
mod kept;
mod lost;
mod open_set;
mod panes;
mod view;

use std::path::Path;

use towpath_host::tmux::Multiplexer;
use towpath_session_model::{ProcessTable, Session, Timestamp};
use towpath_store::Folder;

use attachment::Attachment;
#[doc(hidden)]
pub use kept::Shelf;
pub use kept::{KeepError, KeptCopy};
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
}

impl Desk {
    /// The desk whose files are in this state folder.
    pub fn new(state: &Path) -> Self {
        Self {
            open: Folder::new(state.join("desk")),
            attachments: Folder::new(state.join("attachments")),
        }
    }

    /// Notes which sessions are open now. Nothing makes this fail: problems become warnings.
    ///
    /// Besides those that are `running`, it asks `find` for those that were, by [`Session::full_id`].
    pub fn look<'a>(
        &'a self,
        machine: Machine<'a>,
        running: Vec<Session>,
        find: impl Fn(&str) -> Option<Session>,
    ) -> View<'a> {
        View::new(self, machine, running, &find)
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

//! Towpath's live dashboard: sessions, branches and pull requests, on the [`towpath`] facade alone.
//!
//! [`run`] takes over the terminal until the user leaves, and says what they left for.
//!
//! ```no_run
//! use towpath::{Environment, Towpath};
//!
//! let environment = Environment::of_this_process();
//! let towpath = Towpath::open(&environment, towpath::Options::default().with_content(true))?;
//! if let towpath_tui::Exit::Resume(id) = towpath_tui::run(&towpath, &environment, Default::default())? {
//!     println!("{:?}", towpath.resume(&id, &Default::default())?.command.argv);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod app;
mod chrome;
mod errand;
mod event_loop;
mod key;
mod latest;
mod listing;
mod message;
mod screen;
mod shell;
mod tab;
#[cfg(test)]
mod tests;
mod ticket;
mod views;
mod widgets;
mod work;

pub use event_loop::run;
use towpath::model::SessionKey;
use towpath::platform::tmux::Pane;

/// How the dashboard behaves.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct DashboardOptions {
    /// The data is made up, so no agent or browser is opened on it.
    pub is_sample: bool,
}

/// Why the dashboard ended. The terminal is as it was before.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Exit {
    /// The user quit.
    Quit,
    /// This session is to be resumed, which needs the terminal.
    Resume(SessionKey),
    /// This session is to be forked, which needs the terminal.
    Fork(SessionKey),
    /// What was open before a crash is to be offered, which needs the terminal.
    Restore,
    /// This pane is to be attached to, which needs the terminal.
    Attach(Pane),
    /// This signal came, and would have ended the process.
    Signal(i32),
}

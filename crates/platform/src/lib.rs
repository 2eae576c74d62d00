//! The machine that Towpath runs on: its processes, its programs and its [state files](store).
//!
//! This crate is a part of `towpath`, and any of it may change.
//!
//! [`Programs`] finds and runs programs with a deadline, and [`processes`] gives the
//! [`ProcessTable`](towpath_session_model::ProcessTable) that providers judge liveness by. All
//! that Towpath asks of tmux goes through [`tmux::Multiplexer`].
//!
//! ```
//! use std::time::Duration;
//! use towpath_platform::Programs;
//!
//! let programs = Programs::on_path("/usr/bin:/bin".as_ref());
//! let mut echo = programs.command("echo")?;
//! let output = towpath_platform::run(echo.arg("hello"), Duration::from_secs(60))?;
//! assert_eq!(output.stdout, b"hello\n");
//! # Ok::<(), towpath_platform::RunError>(())
//! ```

mod browser;
mod capture;
pub mod clipboard;
mod environment;
pub mod git;
#[cfg(feature = "notify")]
pub mod notify;
pub mod parallel;
mod processes;
mod programs;
pub mod service;
pub mod store;
mod stream;
pub mod tmux;
mod zone;

pub use browser::{BrowserError, open_in_browser};
pub use environment::{Environment, FOLDER_VARIABLES, Folders};
pub use processes::processes;
pub use programs::{Programs, RunError, ask_to_end, input_for, run, run_until};
pub use stream::{Replies, StreamEnd, stream};
pub use zone::{Day, InvalidDay, Zone};

//! The machine that Towpath runs on: its processes and its programs.
//!
//! [`Programs`] finds and runs programs with a deadline, and [`processes`] gives the
//! [`ProcessTable`](towpath_session_model::ProcessTable) that providers judge liveness by. All
//! that Towpath asks of tmux goes through [`tmux::Multiplexer`].
//!
//! ```
//! use std::time::Duration;
//! use towpath_host::Programs;
//!
//! let programs = Programs::on_path("/usr/bin:/bin".as_ref());
//! let mut echo = programs.command("echo")?;
//! let output = towpath_host::run(echo.arg("hello"), Duration::from_secs(60))?;
//! assert_eq!(output.stdout, b"hello\n");
//! # Ok::<(), towpath_host::RunError>(())
//! ```

mod browser;
mod capture;
#[cfg(feature = "notify")]
pub mod notify;
mod processes;
mod programs;
pub mod service;
mod stream;
pub mod tmux;

pub use browser::{BrowserError, open_in_browser};
pub use processes::processes;
pub use programs::{Programs, RunError, input_for, run, run_until};
pub use stream::{Ending, Replies, stream};

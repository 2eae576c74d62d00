//! How to talk to the daemon: one JSON object a line, over a Unix socket that only the user can reach.
//!
//! A [`DaemonClient`] sends a [`Command`] and gets [`DaemonEvent`]s, after each side has said its [`VERSION`]. Only
//! control goes this way. The queue itself is read from where the daemon stores it.

mod client;
mod line;
mod protocol;

pub use client::{ConnectError, DaemonClient};
pub use line::LineError;
pub use line::{JsonLines, MAX_LINE_BYTES, listen};
pub use protocol::{Command, DaemonEvent, DaemonInfo, PassReport, VERSION};

//! How to talk to the daemon: one JSON object a line, over a Unix socket that only the user can reach.
//!
//! A [`Client`] sends a [`Command`] and gets [`Event`]s, after each side has said its [`VERSION`]. Only
//! control goes this way. The queue itself is read from where the daemon stores it.

mod client;
mod line;
mod protocol;

pub use client::{Client, ConnectError};
pub use line::LineError;
#[doc(hidden)]
pub use line::{Line, MAX_LINE_BYTES, listen};
pub use protocol::{Command, Event, PassReport, Status, VERSION};

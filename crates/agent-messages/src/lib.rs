//! Text that Towpath writes for a model, and what comes back.
//!
//! This crate is a part of `towpath`, and any of it may change.
//!
//! [`summary_prompt`] makes a bounded digest of a session, marked as data. [`ask`] sends a prompt
//! through a command. [`Summaries`] stores the answer, and gives it back as a [`Summary`] that is
//! checked against the session as it is now. Nothing that a model writes becomes a fact.
//!
//! [`conflict_note`] and its like word a [`Note`] for an agent. [`NoteStore`] keeps it until a
//! [`Recipient`] can safely take it. A [`TrayStore`] collects text for a new session's [`first_message`].
//!
//! ```
//! use towpath_git_evidence::Evidence;
//! use towpath_session_model::{Harness, Message, MessageKind, Session};
//!
//! let session = Session::new(Harness::CLAUDE, "e721".parse()?);
//! let mut dialogue = towpath_agent_messages::DialogueEnds::default();
//! dialogue.push(Message::new(MessageKind::Prompt, None, "Fix the retry loop"));
//! let prompt = towpath_agent_messages::summary_prompt(&session, &Evidence::default(), &dialogue);
//! assert!(prompt.contains("| User: Fix the retry loop"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod claims;
mod data;
mod delivery;
#[cfg(feature = "investigation")]
mod investigation;
mod model;
mod notes;
mod prompt;
mod summary;
mod tray;
mod wording;

pub use delivery::{Delivery, DeliveryMode, NoteState, Paste, Recipient, Undelivered};
#[cfg(feature = "investigation")]
pub use investigation::{investigation_command, investigation_prompt};
pub use model::AskError;
pub use model::ask;
pub use notes::{About, Note, NoteKind};
pub use notes::{Board, NoteStore};
pub use prompt::{DialogueEnds, MAX_PROMPT_BYTES, summary_prompt};
pub use summary::Summaries;
pub use summary::Summary;
pub use tray::{MAX_MESSAGE_BYTES, TrayStore};
pub use tray::{TrayError, TrayItem, first_message};
pub use wording::{collision_note, conflict_note, failure_note, reply_note};

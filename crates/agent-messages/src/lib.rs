//! Text that Towpath writes for a model, and what comes back.
//!
//! This crate is a part of `towpath`, and any of it may change.
//!
//! [`summary_prompt`] makes a bounded digest of a session, marked as data. [`ask`] sends a prompt
//! through a command. [`Summaries`] stores the answer, and gives it back as a [`Summary`] that is
//! checked against the session as it is now. Nothing that a model writes becomes a fact.
//!
//! [`conflict_note`] and its like word a [`Note`] for an agent. [`NoteStore`] keeps it until a
//! [`Recipient`] can safely take it. A `Courier` delivers it, and an `Outbox` writes those about branches.
//! A [`TrayStore`] collects text for a new session's [`first_message`], and a [`Brief`] tells it of the session that
//! it carries on from.
//!
//! ```
//! use towpath_git_evidence::Evidence;
//! use towpath_session_model::{Harness, Message, MessageKind, Session};
//!
//! let session = Session::new(Harness::new("one"), "e721".parse()?);
//! let mut dialogue = towpath_agent_messages::DialogueEnds::default();
//! dialogue.push(Message::new(MessageKind::Prompt, None, "Fix the retry loop"));
//! let prompt = towpath_agent_messages::summary_prompt(&session, &Evidence::default(), &dialogue);
//! assert!(prompt.contains("| User: Fix the retry loop"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod brief;
mod claims;
#[cfg(feature = "branches")]
mod courier;
mod data;
mod delivery;
mod facts;
#[cfg(feature = "investigation")]
mod investigation;
mod model;
mod notes;
#[cfg(feature = "branches")]
mod outbox;
mod prompt;
mod summary;
mod tray;
#[cfg(feature = "investigation")]
mod trust;
mod wording;

pub use brief::{Brief, BriefSetting, MAX_BRIEF_BYTES};
#[cfg(feature = "branches")]
pub use courier::{Courier, NoteContext, NoteSelection};
pub use delivery::{Delivery, DeliveryMode, NoteState, Paste, Recipient, Undelivered};
#[cfg(feature = "investigation")]
pub use investigation::{investigation_command, investigation_prompt};
pub use model::{AskError, ask};
pub use notes::{About, Board, Note, NoteKind, NoteStore};
#[cfg(feature = "branches")]
pub use outbox::Outbox;
pub use prompt::{DialogueEnds, MAX_PROMPT_BYTES, summary_prompt};
pub use summary::{Summaries, Summary};
pub use tray::{MAX_MESSAGE_BYTES, TrayError, TrayItem, TrayStore, first_message};
#[cfg(feature = "investigation")]
pub use trust::Trust;
pub use wording::{collision_note, conflict_note, failure_note, message_note, reply_note};

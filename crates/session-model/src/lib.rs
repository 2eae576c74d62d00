//! What a coding-agent session is, whichever harness wrote it.
//!
//! A [`Provider`] finds a harness's [`Transcript`]s, opens them, and makes a [`Decoder`] for each. The
//! [`reader`] streams their records into the decoder, which reports them as [`Event`]s. A
//! catalog folds those into [`Session`]s, then asks the provider's [`LiveSessions`] for each one's
//! [`Liveness`], and the provider for the [`ResumeSpec`] that reopens it.
//!
//! This crate knows no harness's format, and never reads the environment or the clock.
//!
//! ```
//! use towpath_session_model::{Text, json};
//!
//! #[derive(Default, serde::Deserialize)]
//! #[serde(default)]
//! struct Record<'a> {
//!     #[serde(borrow)]
//!     prompt: Text<'a>,
//! }
//!
//! let record: Record = json::parse(br#"{"skipped": [1, 2], "prompt": "caf\u00e9 \ud83d"}"#)?;
//! assert_eq!(record.prompt.decode(), "café \u{FFFD}");
//! # Ok::<(), json::Malformed>(())
//! ```

mod context;
mod edit;
mod event;
mod flag;
pub mod hand_over;
mod id;
mod key;
pub mod words;

pub mod json;
mod live_sessions;
mod liveness;
mod mcp;
mod mcp_settings;
mod message;
mod order;
mod process;
mod provider;
pub mod reader;
mod resume;
mod screen;
mod secrets;
mod session;
mod storage;
mod strings;
mod text;
mod timestamp;
mod transcript;
mod usage;
mod warning;

pub use context::{BranchSource, ContextKind, Head, PullRequest, Relation, WorkContext};
pub use edit::{Change, DiffLine, FileEdit};
pub use event::{
    Event, Named, Observer, Receipt, ToolAction, ToolCall, ToolOutcome, TranscriptEntry,
};
pub use flag::{Flag, Replay, Values};
pub use id::{Harness, InvalidSessionId, SessionId};

pub use key::{InvalidSessionKey, SessionKey, SessionQuery};
pub use live_sessions::{LiveSessions, SessionOutline};
pub use liveness::{Abandoned, Activity, Client, Liveness, PossibleClients};
pub use mcp::McpArguments;
pub use mcp_settings::McpSettings;
pub use message::{FileChange, Message, MessageKind, ToolDetails};
pub use order::{Ledger, Position};
pub use process::{Caller, FileHolder, ProcessTable, RunningProgram, Unknowable};
pub use provider::{Abilities, Decoder, Provider};
pub use resume::{Import, ResumeRequest, ResumeSpec, StartRequest};
pub use screen::{Composer, Screen};
pub use secrets::{has_secret, mask_secret_lines, mask_secrets};
pub use session::{Kept, Session, SessionState, TitleSource, TurnEnd};
pub use storage::{Export, Storage, Version};
pub use text::{Text, is_unsafe_character};
pub use timestamp::{InvalidTimestamp, Timestamp};
pub use transcript::{Discovery, Role, Sidecar, Transcript};
pub use usage::{ContextFill, Cost, ModelCall, Usage};
pub use warning::{Warning, WarningKind, lossy_optional_path, lossy_path, lossy_paths};

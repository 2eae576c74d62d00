//! Which project instructions an agent lacks, and the hook that supplies them.
//!
//! [`findings`] and [`missing_from_worktree`] say what is wrong in a report of instruction files.
//! [`audit`] names the rules that a session worked under and never had. [`Hook`] answers a running
//! client with the nested files that it does not load itself.
//!
//! A harness is known only through its [`InstructionRules`](towpath_session_model::InstructionRules).

mod audit;
mod findings;
mod hook;

pub use audit::{Audit, Unloaded, Work, audit};
pub use findings::{Finding, FindingKind, findings, missing_from_worktree};
pub use hook::{Hook, HookError, HookReply, HookSettings, MAX_HOOK_INPUT_BYTES};

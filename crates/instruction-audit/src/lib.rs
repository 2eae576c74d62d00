//! Which project instructions an agent lacks, and the hook that supplies them.
//!
//! This crate is a part of `towpath`, and any of it may change.
//!
//! `findings` and `missing_from_worktree` say what is wrong in a report of instruction files.
//! `audit` names the rules that a session worked under and never had. `Hook` answers a running
//! client with the nested files that it does not load itself.
//!
//! A harness is known only through its [`InstructionRules`](towpath_prompt_state::InstructionRules).

mod audit;
mod findings;
mod hook;
mod survey;

use std::path::Path;

use towpath_prompt_state::{Disk, FileSystem};

pub use audit::{Audit, AuditedWork, Unloaded, audit};
pub use findings::{Finding, FindingKind, findings, missing_from_worktree};
pub use hook::{Hook, HookError, HookReply, HookSettings, MAX_HOOK_INPUT_BYTES};
pub use survey::{HarnessRules, Survey, outside_checkout, touched_file};

/// Whether two instruction files have the same bytes, as a worktree's and its main checkout's mostly do.
fn is_copy(left: &Path, right: &Path) -> bool {
    let read = |path: &Path| Disk.read(path, 1 << 20).ok();
    right.is_file() && read(left).is_some_and(|bytes| Some(bytes) == read(right))
}

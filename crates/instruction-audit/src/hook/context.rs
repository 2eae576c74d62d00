//! What a transcript shows that the model has.

use std::path::PathBuf;

use towpath_prompt_state::{InstructionRules, Trace};
use towpath_session_model::SessionId;

use super::call::Call;
use super::wording::supplied_in;

/// This keeps the hook quick in a transcript of any size. What it misses is only supplied once more.
const TAIL_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy)]
pub(super) enum Reach {
    Tail,
    Whole,
}

#[derive(Default)]
pub(super) struct Context {
    /// The files that the client has loaded since the last compaction.
    pub(super) by_client: Vec<PathBuf>,
    /// The files that this hook has supplied, to this session or to one that it is a copy of.
    pub(super) by_hook: Vec<PathBuf>,
    pub(super) parent: Option<SessionId>,
}

impl Context {
    /// A transcript that cannot be read shows nothing.
    pub(super) fn read(call: &Call, rules: &dyn InstructionRules, reach: Reach) -> Self {
        let mut context = Self::default();
        let Some(transcript) = &call.transcript else { return context };
        let most = if matches!(reach, Reach::Tail) { TAIL_BYTES } else { u64::MAX };
        for trace in rules.recent_traces(transcript, most).unwrap_or_default() {
            match trace {
                Trace::Launched(files) => context.by_client.extend(files),
                Trace::Loaded(file) => context.by_client.push(file),
                Trace::FromHook(text) => context.by_hook.extend(supplied_in(&text)),
                Trace::Compacted => context.by_client.clear(),
                Trace::ForkedFrom(parent) => context.parent = parent.parse().ok(),
            }
        }
        context
    }
}

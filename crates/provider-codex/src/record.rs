//! The fields of a rollout line that are read. Everything else is passed over undecoded.

use serde::Deserialize;
use towpath_session_model::Text;
use towpath_session_model::json::{Json, Members, TextOr};

use crate::usage::TokenInfo;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Envelope<'a> {
    #[serde(borrow, rename = "type")]
    pub(crate) kind: Text<'a>,
    pub(crate) timestamp: Text<'a>,
    pub(crate) ordinal: Json<'a>,
    /// Missing before 0.42, when each line was the payload itself.
    pub(crate) payload: Option<Payload<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Payload<'a> {
    #[serde(borrow, rename = "type")]
    pub(crate) kind: Text<'a>,
    pub(crate) id: Text<'a>,
    pub(crate) turn_id: Text<'a>,
    pub(crate) cwd: Text<'a>,

    // The session's metadata.
    pub(crate) timestamp: Text<'a>,
    pub(crate) cli_version: Text<'a>,
    pub(crate) git: Git<'a>,
    pub(crate) source: Json<'a>,
    pub(crate) session_id: Text<'a>,
    pub(crate) forked_from_id: Text<'a>,
    pub(crate) parent_thread_id: Text<'a>,
    pub(crate) attached_thread: bool,
    pub(crate) subagent_history_start_ordinal: Json<'a>,

    // Messages.
    pub(crate) role: Text<'a>,
    pub(crate) content: Vec<Part<'a>>,
    pub(crate) message: Text<'a>,
    pub(crate) text: Text<'a>,
    #[serde(rename = "kind")]
    pub(crate) message_kind: Text<'a>,

    // Tool calls.
    pub(crate) name: Text<'a>,
    pub(crate) call_id: Text<'a>,
    pub(crate) namespace: Text<'a>,
    pub(crate) arguments: Json<'a>,
    pub(crate) input: Text<'a>,
    pub(crate) action: Json<'a>,
    pub(crate) output: TextOr<'a, Part<'a>>,

    // Events.
    pub(crate) item: Option<Box<Payload<'a>>>,
    pub(crate) started_at: Json<'a>,
    pub(crate) started_at_ms: Json<'a>,
    pub(crate) model: Text<'a>,
    pub(crate) turn_attribution: TurnAttribution<'a>,
    pub(crate) thread_settings: ThreadSettings<'a>,
    pub(crate) thread_id: Text<'a>,
    pub(crate) thread_name: Text<'a>,
    pub(crate) error: Json<'a>,
    pub(crate) review_output: Json<'a>,
    pub(crate) info: Option<Box<TokenInfo<'a>>>,

    // What a finished command or patch reports, as an item or as an event.
    pub(crate) command: Vec<Text<'a>>,
    pub(crate) process_id: Text<'a>,
    pub(crate) status: Text<'a>,
    pub(crate) exit_code: Json<'a>,
    pub(crate) aggregated_output: Text<'a>,
    pub(crate) success: bool,
    pub(crate) changes: Members<'a, FileChange<'a>>,

    // What a finished call to an MCP tool reports.
    pub(crate) invocation: Json<'a>,
    pub(crate) tool: Text<'a>,
    pub(crate) result: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Git<'a> {
    #[serde(borrow)]
    pub(crate) branch: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Part<'a> {
    #[serde(borrow)]
    pub(crate) text: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct TurnAttribution<'a> {
    #[serde(borrow)]
    pub(crate) turn_trigger: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ThreadSettings<'a> {
    #[serde(borrow)]
    pub(crate) cwd: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct FileChange<'a> {
    #[serde(borrow, rename = "type")]
    pub(crate) kind: Text<'a>,
    pub(crate) content: Text<'a>,
    pub(crate) unified_diff: Text<'a>,
    pub(crate) move_path: Text<'a>,
}

/// `source` is a string for a session, and one of these for any other thread.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ThreadSource<'a> {
    #[serde(borrow)]
    pub(crate) subagent: Option<SubagentSource<'a>>,
    pub(crate) internal: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct SubagentSource<'a> {
    #[serde(borrow)]
    pub(crate) thread_spawn: Option<ThreadSpawn<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ThreadSpawn<'a> {
    #[serde(borrow)]
    pub(crate) parent_thread_id: Text<'a>,
}

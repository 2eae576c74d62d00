//! The fields of a transcript line that are read. Everything else is passed over undecoded.

use serde::Deserialize;
use towpath_session_model::json::{Json, TextOr};
use towpath_session_model::{ModelCall, Text, Usage};

pub(crate) type Content<'a> = TextOr<'a, Block<'a>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record<'a> {
    #[serde(borrow, rename = "type")]
    pub(crate) kind: Text<'a>,
    pub(crate) subtype: Text<'a>,
    pub(crate) uuid: Text<'a>,
    pub(crate) parent_uuid: Text<'a>,
    pub(crate) timestamp: Text<'a>,
    pub(crate) sent_at_ms: Json<'a>,
    pub(crate) cwd: Text<'a>,
    pub(crate) git_branch: Text<'a>,
    pub(crate) version: Text<'a>,
    pub(crate) entrypoint: Text<'a>,

    pub(crate) session_id: Text<'a>,
    pub(crate) request_session_id: Text<'a>,
    pub(crate) forked_from: ForkedFrom<'a>,
    pub(crate) is_sidechain: bool,
    pub(crate) agent_id: Text<'a>,

    pub(crate) message: Message<'a>,
    pub(crate) content: Text<'a>,
    pub(crate) attachment: Attachment<'a>,
    pub(crate) origin: Origin<'a>,
    pub(crate) prompt_source: Text<'a>,
    pub(crate) is_meta: bool,
    pub(crate) is_compact_summary: bool,
    pub(crate) is_api_error_message: bool,
    pub(crate) tool_use_result: ToolUseResult<'a>,
    pub(crate) tool_denial_kind: Text<'a>,
    pub(crate) tool_call_ended: Text<'a>,
    pub(crate) data: Progress<'a>,
    pub(crate) operation: Text<'a>,

    pub(crate) custom_title: Text<'a>,
    pub(crate) ai_title: Text<'a>,
    pub(crate) summary: Text<'a>,
    pub(crate) leaf_uuid: Text<'a>,
    pub(crate) relocated_cwd: Text<'a>,
    pub(crate) continued_in_session_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Progress<'a> {
    #[serde(borrow, rename = "type")]
    pub(crate) kind: Text<'a>,
    /// A copy of a subagent's record.
    pub(crate) message: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ForkedFrom<'a> {
    #[serde(borrow)]
    pub(crate) session_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Origin<'a> {
    #[serde(borrow)]
    pub(crate) kind: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Message<'a> {
    #[serde(borrow)]
    pub(crate) content: Content<'a>,
    pub(crate) model: Text<'a>,
    pub(crate) stop_reason: Text<'a>,
    id: Text<'a>,
    usage: Tokens<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens<'a> {
    #[serde(borrow)]
    input_tokens: Json<'a>,
    output_tokens: Json<'a>,
    cache_read_input_tokens: Json<'a>,
    cache_creation_input_tokens: Json<'a>,
}

impl<'a> Message<'a> {
    /// Each block of a reply has a record, which repeats its tokens so far. None unless a model wrote it.
    pub(crate) fn model_call(&self) -> Option<ModelCall<'a>> {
        let mut usage = Usage::new(
            self.usage.input_tokens.count(),
            self.usage.output_tokens.count(),
            self.usage.cache_read_input_tokens.count(),
            self.usage.cache_creation_input_tokens.count(),
        );
        usage.output_is_floor = self.stop_reason.is_empty();
        (usage.total() > 0 && !self.is_synthetic()).then_some(ModelCall {
            id: self.id,
            model: self.model,
            usage,
        })
    }

    pub(crate) fn is_synthetic(&self) -> bool {
        self.model.as_written() == b"<synthetic>"
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub(crate) kind: Text<'a>,
    pub(crate) text: Text<'a>,
    pub(crate) id: Text<'a>,
    pub(crate) name: Text<'a>,
    pub(crate) input: ToolInput<'a>,
    pub(crate) tool_use_id: Text<'a>,
    pub(crate) content: TextOr<'a, TextBlock<'a>>,
    pub(crate) is_error: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct TextBlock<'a> {
    #[serde(borrow)]
    pub(crate) text: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ToolInput<'a> {
    #[serde(borrow)]
    pub(crate) command: Text<'a>,
    pub(crate) file_path: Text<'a>,
    pub(crate) notebook_path: Text<'a>,
    pub(crate) description: Text<'a>,
    pub(crate) pattern: Text<'a>,
    pub(crate) query: Text<'a>,
    pub(crate) url: Text<'a>,
    pub(crate) repo_path: Text<'a>,
    pub(crate) message: Text<'a>,
    pub(crate) plan: Text<'a>,
    pub(crate) todos: Json<'a>,
    pub(crate) subject: Text<'a>,

    pub(crate) old_string: Text<'a>,
    pub(crate) new_string: Text<'a>,
    pub(crate) content: Text<'a>,
    pub(crate) new_source: Text<'a>,
    pub(crate) edits: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ToolUseResult<'a> {
    #[serde(borrow)]
    pub(crate) stdout: Text<'a>,
    pub(crate) interrupted: bool,
    pub(crate) return_code_interpretation: Text<'a>,
    pub(crate) git_operation: GitOperation<'a>,
    pub(crate) background_task_id: Text<'a>,
    pub(crate) status: Text<'a>,
    pub(crate) agent_id: Text<'a>,
    /// Only a subagent's answer has it.
    pub(crate) total_tool_use_count: Json<'a>,

    pub(crate) file_path: Text<'a>,
    pub(crate) structured_patch: Json<'a>,
    #[serde(rename = "type")]
    pub(crate) kind: Text<'a>,

    pub(crate) questions: Json<'a>,
    pub(crate) answers: Json<'a>,
    pub(crate) annotations: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Attachment<'a> {
    #[serde(borrow, rename = "type")]
    pub(crate) kind: Text<'a>,
    pub(crate) prompt: Content<'a>,
    pub(crate) command_mode: Text<'a>,
    pub(crate) origin: Origin<'a>,
    pub(crate) is_meta: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct GitOperation<'a> {
    #[serde(borrow)]
    pub(crate) commit: Commit<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Commit<'a> {
    #[serde(borrow)]
    pub(crate) sha: Text<'a>,
}

/// A record, for what its tool calls are given as it is written.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct CallsOnly<'a> {
    #[serde(borrow)]
    pub(crate) message: CallsMessage<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct CallsMessage<'a> {
    #[serde(borrow)]
    pub(crate) content: Vec<WrittenCall<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct WrittenCall<'a> {
    #[serde(borrow)]
    pub(crate) id: Text<'a>,
    pub(crate) input: Json<'a>,
}

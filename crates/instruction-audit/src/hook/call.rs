//! What a client gives a hook. Claude Code set this shape, and Codex follows it.

use std::path::PathBuf;

use serde::Deserialize;
use towpath_prompt_state::{InstructionRules, ToolKind};
use towpath_session_model::json::{self, Json};
use towpath_session_model::{SessionId, Text};

use super::HookError;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input<'a> {
    #[serde(borrow)]
    hook_event_name: Text<'a>,
    session_id: Text<'a>,
    agent_id: Text<'a>,
    transcript_path: Text<'a>,
    cwd: Text<'a>,
    /// Codex sets this where `cwd` is only one command's.
    workspace_cwd: Text<'a>,
    source: Text<'a>,
    tool_name: Text<'a>,
    tool_input: Json<'a>,
    tool_response: Response,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    success: Option<bool>,
    is_error: bool,
}

pub(super) struct Call {
    pub(super) occasion: Occasion,
    pub(super) session: SessionId,
    /// A subagent has a context of its own.
    pub(super) agent: Option<SessionId>,
    /// That of the main conversation, and so none for a subagent. It lags, and may not be there yet.
    pub(super) transcript: Option<PathBuf>,
    /// This follows the agent's `cd`.
    pub(super) cwd: PathBuf,
    pub(super) touches: Vec<(ToolKind, PathBuf)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    NewConversation,
    Resumed,
    Forked,
    Compacted,
    AfterTool,
}

impl Call {
    /// None for an event or a tool that changes nothing.
    pub(super) fn parse(
        input: &[u8],
        rules: &dyn InstructionRules,
    ) -> Result<Option<Self>, HookError> {
        let input = input.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(input);
        let input: Input<'_> = json::parse(input).map_err(|_| HookError::NotJson)?;
        let has_failed = input.tool_response.success == Some(false) || input.tool_response.is_error;
        let occasion = match (input.hook_event_name.as_written(), input.source.as_written()) {
            (b"", _) => return Err(HookError::Lacks("hook_event_name")),
            (b"SessionStart", b"startup" | b"clear") => Occasion::NewConversation,
            (b"SessionStart", b"fork") => Occasion::Forked,
            (b"SessionStart", b"compact") => Occasion::Compacted,
            (b"SessionStart", _) => Occasion::Resumed,
            (b"PostToolUse", _) if !has_failed => Occasion::AfterTool,
            _ => return Ok(None),
        };
        let path = |text: Text<'_>| text.non_empty().map(|text| PathBuf::from(&*text.decode()));
        let cwd = path(input.cwd).filter(|cwd| cwd.is_absolute()).ok_or(HookError::Lacks("cwd"))?;
        let mut touches = rules.touches(&input.tool_name.decode(), input.tool_input.as_bytes());
        touches.iter_mut().for_each(|(_, path)| *path = cwd.join(&path));
        if occasion == Occasion::AfterTool && touches.is_empty() {
            return Ok(None);
        }
        let id = |text: Text<'_>, field| text.decode().parse().map_err(|_| HookError::Lacks(field));
        let agent = input.agent_id.non_empty().map(|agent| id(agent, "agent_id")).transpose()?;
        Ok(Some(Self {
            occasion,
            session: id(input.session_id, "session_id")?,
            transcript: path(input.transcript_path).filter(|_| agent.is_none()),
            agent,
            cwd: path(input.workspace_cwd).unwrap_or(cwd),
            touches,
        }))
    }
}

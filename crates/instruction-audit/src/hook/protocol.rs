//! What a client is given: the settings that call the hook, and the hook's replies.

use std::path::PathBuf;

use serde::Serialize;
use towpath_prompt_state::HookSupport;

use super::call::Occasion;

const TIMEOUT_SECONDS: u32 = 10;

/// What to print as JSON for the client, with exit status 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HookReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Addition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Addition {
    hook_event_name: &'static str,
    additional_context: String,
}

impl HookReply {
    /// One that shows the user a message, and lets the agent go on.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { system_message: Some(message.into()), ..Self::default() }
    }

    pub(super) fn adding(additional_context: String, occasion: Occasion) -> Self {
        let hook_event_name =
            if occasion == Occasion::AfterTool { "PostToolUse" } else { "SessionStart" };
        Self {
            hook_specific_output: Some(Addition { hook_event_name, additional_context }),
            ..Self::default()
        }
    }
}

/// The settings that have a client call the hook. They serialize as its settings file does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct HookSettings {
    /// The user's file that they go in.
    #[serde(skip)]
    pub file: PathBuf,
    hooks: Events,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Events {
    session_start: [Group; 1],
    post_tool_use: [Group; 1],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
struct Group {
    #[serde(skip_serializing_if = "Option::is_none")]
    matcher: Option<&'static str>,
    hooks: [Handler; 1],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename = "command")]
struct Handler {
    command: String,
    timeout: u32,
}

impl HookSettings {
    /// The settings that run a shell command.
    pub fn new(support: HookSupport, command: &str) -> Self {
        let handler = || [Handler { command: command.to_owned(), timeout: TIMEOUT_SECONDS }];
        let group = |matcher| [Group { matcher, hooks: handler() }];
        let hooks =
            Events { session_start: group(None), post_tool_use: group(Some(support.tools)) };
        Self { file: support.settings_file, hooks }
    }
}

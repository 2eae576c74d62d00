//! The client's own record of a call to an MCP tool, which a script leaves too.

use serde::Deserialize;
use towpath_provider_support::Report;
use towpath_session_model::json::Json;
use towpath_session_model::{McpArguments, Text, ToolAction, ToolOutcome};

use crate::record::Payload;
use crate::tools::native_call;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Invocation<'a> {
    #[serde(borrow)]
    tool: Text<'a>,
    arguments: McpArguments<'a>,
}

/// An event wraps the result in `Ok` or `Err`, and an item does not.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Wrapped<'a> {
    #[serde(borrow, rename = "Ok")]
    ok: Json<'a>,
    #[serde(rename = "Err")]
    error: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer {
    is_error: bool,
}

/// An `McpToolCall` item or an `mcp_tool_call_end` event.
pub(crate) fn call_ended(item: &Payload<'_>, report: &mut Report<'_>) {
    let Invocation { tool, arguments } = if item.invocation.is_null() {
        Invocation { tool: item.tool, arguments: item.arguments.read() }
    } else {
        item.invocation.read()
    };
    let tool = tool.decode();
    arguments.with_action(&tool, |action| {
        if matches!(action, ToolAction::Other) {
            return;
        }
        let wrapped: Wrapped<'_> = item.result.read();
        let result = if wrapped.ok.is_null() { item.result } else { wrapped.ok };
        let has_failed = item.status.as_written() == b"failed"
            || !wrapped.error.is_null()
            || result.read::<Answer>().is_error;
        let outcome = if has_failed { ToolOutcome::Failed } else { ToolOutcome::Succeeded };
        let call = native_call(item, &tool, action, Text::default());
        report.call(call);
        report.receipt(call.id, outcome, Text::from(&*String::from_utf8_lossy(result.as_bytes())));
    });
}

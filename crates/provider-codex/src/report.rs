//! Reporting commands that may be patches, and what scripts print.

use memchr::memmem;
use towpath_provider_support::{Report, patch};
use towpath_session_model::json::Json;
use towpath_session_model::{Text, ToolAction, ToolCall, ToolOutcome};

use crate::status::HEADER_BYTES;

/// Reports a call that runs a command, or the patch that the command really is.
pub(crate) fn command(report: &mut Report<'_>, call: ToolCall<'_>) {
    match call.action {
        ToolAction::Exec([program, patch]) if patch::is_tool(program.as_written()) => {
            report.patch(call, &patch::sections(&patch.decode()));
        }
        ToolAction::Exec(&[_, _, script]) | ToolAction::Shell(script)
            if script.head(HEADER_BYTES).contains("patch") =>
        {
            match patch::heredoc_sections(&script.decode()) {
                Some(sections) => report.patch(call, &sections),
                None => report.call(call),
            }
        }
        _ => report.call(call),
    }
}

/// Reports what a script printed that is not known to be from any one of its steps.
pub(crate) fn printed(report: &mut Report<'_>, call: Text<'_>, block: Text<'_>) {
    // A result that was cut short, or put in another object, still has its output in JSON's escapes.
    let is_json = memmem::find(block.as_written(), br#"\"output\":\""#).is_some();
    let quoted = if is_json { format!("\"{}\"", block.decode()) } else { String::new() };
    report.receipt(
        call,
        ToolOutcome::Pending,
        if is_json { Json::from(&*quoted).text() } else { block },
    );
}

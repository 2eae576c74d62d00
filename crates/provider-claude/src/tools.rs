//! Tool calls and their outcomes.

use towpath_session_model::{
    Event, Observer, Receipt, Text, Timestamp, ToolAction, ToolCall, ToolOutcome,
};

use crate::input::element;
use crate::record::{Block, Record};

/// How a backgrounded command's result opens, for subagent files that have no `toolUseResult`.
const BACKGROUND_OPENINGS: [&str; 3] = [
    "Command running in background with ID",
    "Command did not complete within",
    "Command was manually backgrounded",
];

pub(crate) fn call(
    record: &Record<'_>,
    block: &Block<'_>,
    at: Option<Timestamp>,
    observer: &mut dyn Observer,
) {
    let input = &block.input;
    let file = [input.file_path.non_empty().unwrap_or(input.notebook_path)];
    let action = match block.name.as_written() {
        b"Bash" => ToolAction::Shell(input.command),
        b"Read" | b"NotebookRead" => ToolAction::Read(file[0]),
        b"Edit" | b"MultiEdit" | b"Write" | b"NotebookEdit" => ToolAction::Write(&file),
        _ => ToolAction::Other,
    };
    let mut call = ToolCall::new(block.id, block.name, action, record.cwd);
    let subjects = [input.description, input.pattern, input.query, input.url];
    call.subject = subjects.into_iter().find_map(Text::non_empty).unwrap_or_default();
    call.is_nested = record.is_sidechain;
    observer.observe(at, Event::Call(call));
}

pub(crate) fn receipt<'a>(record: &Record<'a>, block: &Block<'a>) -> Receipt<'a> {
    let details = &record.tool_use_result;
    let shown = block.content.items.first().map_or(block.content.text, |part| part.text);
    let is_in_background = || {
        !details.background_task_id.is_empty()
            || details.status.as_written() == b"async_launched"
            || BACKGROUND_OPENINGS
                .iter()
                .any(|start| shown.as_written().starts_with(start.as_bytes()))
    };
    // The client excuses exit code 1 if the last command is a `grep`, even when a `cd` before it failed.
    let is_excused_wrongly =
        || !details.return_code_interpretation.is_empty() && shown.head(1024).contains("cd:");
    let outcome = if details.interrupted || !record.tool_denial_kind.is_empty() {
        ToolOutcome::Stopped
    } else if block.is_error || is_excused_wrongly() {
        ToolOutcome::Failed
    } else if is_in_background() {
        ToolOutcome::Pending
    } else {
        ToolOutcome::Succeeded
    };
    // Of a long output, the model is shown less than `stdout` keeps.
    let mut receipt =
        Receipt::new(block.tool_use_id, outcome, details.stdout.non_empty().unwrap_or(shown));
    receipt.commit_hint = details.git_operation.commit.sha;
    receipt
}

/// The outcomes of background work that a message of `<task-notification>`s reports.
pub(crate) fn notified(message: &str) -> impl Iterator<Item = Receipt<'_>> {
    message.split("<task-notification>").filter_map(|notice| {
        let outcome = match element(notice, "status")? {
            "completed" => ToolOutcome::Succeeded,
            "failed" => ToolOutcome::Failed,
            "killed" | "stopped" => ToolOutcome::Stopped,
            _ => return None,
        };
        Some(Receipt::new(element(notice, "tool-use-id")?.into(), outcome, Text::default()))
    })
}

//! Tool calls and their outcomes.

use serde::Deserialize;
use towpath_session_model::json::{self, Json};
use towpath_session_model::{
    Change, Event, FileEdit, McpArguments, Observer, Receipt, Text, Timestamp, ToolAction,
    ToolCall, ToolOutcome,
};

use crate::input::element;
use crate::record::{Block, CallsOnly, Record};

/// How the result of a call that was not let run opens, in versions that have no field for it.
const REFUSAL_OPENINGS: [&str; 8] = [
    "The user doesn't want to proceed",
    "The user doesn't want to take this action",
    "Permission to use ",
    "Permission for this ",
    "Permission prompt was aborted",
    "Claude requested permissions to ",
    "This command requires approval",
    "PreToolUse:",
];

/// How a backgrounded command's result opens, for subagent files that have no `toolUseResult`.
const BACKGROUND_OPENINGS: [&str; 3] = [
    "Command running in background with ID",
    "Command did not complete within",
    "Command was manually backgrounded",
];

/// The tools whose arguments say no more than their subject, or than another event does.
const KNOWN_BY_SUBJECT: [&[u8]; 9] = [
    b"Agent",
    b"Task",
    b"Grep",
    b"Glob",
    b"WebSearch",
    b"ToolSearch",
    b"TaskUpdate",
    b"TodoWrite",
    b"ExitPlanMode",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Replacement<'a> {
    #[serde(borrow)]
    old_string: Text<'a>,
    new_string: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Todo<'a> {
    #[serde(borrow)]
    content: Text<'a>,
}

/// Editors that speak ACP serve the client's own tools as an MCP server.
fn tool_name<'a>(block: &Block<'a>) -> &'a [u8] {
    let name = block.name.as_written();
    name.strip_prefix(b"mcp__acp__").unwrap_or(name)
}

/// `written` is the record's bytes.
pub(crate) fn call(
    record: &Record<'_>,
    written: &[u8],
    block: &Block<'_>,
    at: Option<Timestamp>,
    observer: &mut dyn Observer,
) {
    let input = &block.input;
    let file = [input.file_path.non_empty().unwrap_or(input.notebook_path)];
    let mut report = |action: ToolAction<'_>| {
        let mut call = ToolCall::new(block.id, block.name, action, record.cwd);
        let subjects = [input.subject, input.description, input.pattern, input.query, input.url];
        call.subject = subjects.into_iter().find_map(Text::non_empty).unwrap_or_default();
        if matches!(action, ToolAction::Other | ToolAction::OpenPullRequest)
            && !KNOWN_BY_SUBJECT.contains(&tool_name(block))
        {
            call.arguments = arguments(written, block.id);
        }
        call.is_nested = record.is_sidechain;
        observer.observe(at, Event::Call(call));
    };
    match tool_name(block) {
        b"Bash" => report(ToolAction::Shell(input.command)),
        b"Read" | b"NotebookRead" => report(ToolAction::Read(file[0])),
        b"Edit" | b"MultiEdit" | b"Write" | b"NotebookEdit" => report(ToolAction::Write(&file)),
        name if name.starts_with(b"mcp__") => {
            let arguments = McpArguments {
                command: input.command,
                repo_path: input.repo_path,
                message: input.message,
            };
            arguments.with_action(&block.name.decode(), report);
        }
        _ => report(ToolAction::Other),
    }
    asked_edits(record, block, |edit| observer.observe(at, Event::Edit(edit)));
    match tool_name(block) {
        b"ExitPlanMode" => observer.observe(at, Event::Plan(input.plan)),
        b"TodoWrite" => {
            let todos: Vec<Todo<'_>> = input.todos.read();
            let list = todos.iter().map(|todo| format!("- {}\n", todo.content.decode()));
            observer.observe(at, Event::Plan(String::from_iter(list).as_str().into()));
        }
        _ => {}
    }
}

/// Few calls need them, so the record is parsed again for those.
fn arguments<'a>(record: &'a [u8], call: Text<'_>) -> Json<'a> {
    let calls = json::parse::<CallsOnly<'_>>(record).unwrap_or_default().message.content;
    let own = calls.into_iter().find(|other| other.id.as_written() == call.as_written());
    own.map(|call| call.input).unwrap_or_default()
}

/// The changes that a call asks for.
pub(crate) fn asked_edits(
    record: &Record<'_>,
    block: &Block<'_>,
    mut take: impl FnMut(FileEdit<'_>),
) {
    let input = &block.input;
    let file = input.file_path.non_empty().unwrap_or(input.notebook_path);
    let mut replace = |old: Text<'_>, new: Text<'_>| {
        take(FileEdit::new(block.id, file, record.cwd, Change::Replace { old, new }));
    };
    match tool_name(block) {
        b"Edit" => replace(input.old_string, input.new_string),
        b"MultiEdit" => {
            let edits: Vec<Replacement<'_>> = input.edits.read();
            edits.iter().for_each(|edit| replace(edit.old_string, edit.new_string));
        }
        b"Write" => replace(Text::default(), input.content),
        b"NotebookEdit" => replace(Text::default(), input.new_source),
        _ => {}
    }
}

/// The client's own diff, which has whole lines where the call may have had parts of them.
pub(crate) fn recorded_edit<'a>(record: &Record<'a>, block: &Block<'a>) -> Option<FileEdit<'a>> {
    let details = &record.tool_use_result;
    let change = Change::Hunks(details.structured_patch);
    let edit = FileEdit::new(block.tool_use_id, details.file_path, record.cwd, change);
    // It is `[]` for a new file, and for one that is written again as it was.
    let patch = details.structured_patch.as_bytes();
    let is_unchanged = details.kind.as_written() == b"update" && !patch.is_empty();
    (is_unchanged || patch.contains(&b'{')).then(|| edit.recorded())
}

/// What the model was shown of a result.
pub(crate) fn shown<'a>(block: &Block<'a>) -> Text<'a> {
    block.content.items.first().map_or(block.content.text, |part| part.text)
}

pub(crate) fn receipt<'a>(record: &Record<'a>, block: &Block<'a>) -> Receipt<'a> {
    let details = &record.tool_use_result;
    let shown = shown(block);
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
    let is_stopped = details.interrupted
        || !record.tool_call_ended.is_empty()
        || record.tool_denial_kind.as_written() == b"interrupted";
    let says_refused = || {
        let opening = shown.head(64);
        block.is_error && REFUSAL_OPENINGS.iter().any(|start| opening.starts_with(start))
    };
    let outcome = if is_stopped {
        ToolOutcome::Stopped
    } else if !record.tool_denial_kind.is_empty() || says_refused() {
        ToolOutcome::Refused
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

/// What the subagents in such a message answered.
pub(crate) fn notified_results(message: &str) -> impl Iterator<Item = &str> {
    message.split("<task-notification>").filter_map(|notice| element(notice, "result"))
}

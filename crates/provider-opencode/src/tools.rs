//! Tool parts, each of which is a call and its outcome.

use serde::Deserialize;
use towpath_provider_support::{Report, Tool, outcome_of_exit, time_of_millis};
use towpath_session_model::json::Json;
use towpath_session_model::{Event, Text, ToolOutcome};

use crate::decoder::Times;

const REJECTED: &str = "The user rejected permission";
const DENIED: &str = "The user has specified a rule";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct State<'a> {
    #[serde(borrow)]
    status: Text<'a>,
    input: Json<'a>,
    output: Text<'a>,
    error: Text<'a>,
    metadata: Metadata<'a>,
    time: Times<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Input<'a> {
    #[serde(borrow)]
    command: Text<'a>,
    workdir: Text<'a>,
    file_path: Text<'a>,
    content: Text<'a>,
    old_string: Text<'a>,
    new_string: Text<'a>,
    edits: Vec<Input<'a>>,
    patch_text: Text<'a>,
    todos: Vec<Input<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    exit: Json<'a>,
    diff: Text<'a>,
    session_id: Text<'a>,
}

pub(crate) fn command_of<'a>(state: &State<'a>) -> Text<'a> {
    state.input.read::<Input<'a>>().command
}

/// Returns whether a person refused the call, which ends the turn.
pub(crate) fn report(
    id: Text<'_>,
    name: Text<'_>,
    state: &State<'_>,
    report: &mut Report<'_>,
) -> bool {
    // Its arguments are still arriving.
    if state.status.as_written() == b"pending" {
        return false;
    }
    let input: Input<'_> = state.input.read();
    let tool = match name.as_written() {
        b"bash" => Tool::Shell { script: input.command, folder: input.workdir },
        b"read" => Tool::Read(input.file_path),
        b"write" => Tool::Write(input.file_path, input.content),
        b"edit" => Tool::Edit(input.file_path, vec![(input.old_string, input.new_string)]),
        b"multiedit" => Tool::Edit(
            input.file_path,
            input.edits.iter().map(|edit| (edit.old_string, edit.new_string)).collect(),
        ),
        b"apply_patch" | b"patch" => Tool::Patch(input.patch_text),
        b"todowrite" => Tool::Other(Json::default()),
        _ => Tool::Other(state.input),
    };
    report.at = time_of_millis(state.time.start).or(report.at);
    report.event(Event::Activity);
    report.tool(id, name, tool);
    match name.as_written() {
        b"edit" => report.recorded_diff(id, input.file_path, state.metadata.diff),
        b"todowrite" => report.steps(input.todos.iter().map(|todo| todo.content)),
        b"task" if !state.metadata.session_id.is_empty() => {
            report.event(Event::Delegated(state.metadata.session_id));
        }
        _ => {}
    }

    report.at = time_of_millis(state.time.end).or(report.at);
    let error = state.error.head(64);
    match (state.status.as_written(), name.as_written()) {
        (b"completed", b"bash") => {
            report.receipt(id, outcome_of_exit(state.metadata.exit.integer()), state.output)
        }
        (b"completed", b"task") => {
            let output = state.output.decode();
            let result = output
                .split_once("<task_result>")
                .and_then(|(_, rest)| rest.rsplit_once("</task_result>"));
            let result = result.map_or(&*output, |(result, _)| result.trim());
            report.receipt(id, ToolOutcome::Succeeded, result.into());
            report.event(Event::Reported(result.into()));
        }
        (b"completed", _) => report.receipt(id, ToolOutcome::Succeeded, state.output),
        (b"error", _) => report.receipt(id, outcome_of_error(&error), state.error),
        _ => {}
    }
    // A refusal that says what to do instead lets the turn go on.
    error.starts_with(REJECTED) && !state.error.decode().contains("feedback")
}

fn outcome_of_error(error: &str) -> ToolOutcome {
    let error = error.trim_start_matches("Error: ");
    if error.starts_with(REJECTED) || error.starts_with(DENIED) {
        ToolOutcome::Refused
    } else if error.starts_with("Tool execution aborted") {
        ToolOutcome::Stopped
    } else {
        ToolOutcome::Failed
    }
}

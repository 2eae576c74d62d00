//! Tool calls, each of which is written again with its outcome.

use serde::Deserialize;
use towpath_provider_support::{Report, Tool, outcome_of_exit};
use towpath_session_model::json::Json;
use towpath_session_model::{Event, Text, ToolOutcome, TurnEnd};

use crate::decoder::{Reported, Step};

const SHELL: &[u8] = b"run_shell_command";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Call<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    name: Text<'a>,
    args: Json<'a>,
    status: Text<'a>,
    timestamp: Text<'a>,
    result: Vec<ResultPart<'a>>,
    result_display: Display<'a>,
    agent_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResultPart<'a> {
    #[serde(borrow)]
    function_response: FunctionResponse<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FunctionResponse<'a> {
    #[serde(borrow)]
    response: Response<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response<'a> {
    #[serde(borrow)]
    output: Text<'a>,
    error: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Display<'a> {
    #[serde(borrow)]
    file_diff: Text<'a>,
    file_path: Text<'a>,
    result: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments<'a> {
    #[serde(borrow)]
    command: Text<'a>,
    dir_path: Text<'a>,
    directory: Text<'a>,
    file_path: Text<'a>,
    absolute_path: Text<'a>,
    content: Text<'a>,
    old_string: Text<'a>,
    new_string: Text<'a>,
    description: Text<'a>,
    todos: Vec<Arguments<'a>>,
}

pub(crate) fn report(call: &Call<'_>, reported: &mut Reported, report: &mut Report<'_>) {
    if reported.insert(Step::Call, call.id) {
        start(call, report);
    }
    let is_over = matches!(call.status.as_written(), b"success" | b"error" | b"cancelled");
    if is_over && reported.insert(Step::Receipt, call.id) {
        finish(call, report);
    }
}

fn start(call: &Call<'_>, report: &mut Report<'_>) {
    let given: Arguments<'_> = call.args.read();
    let file = given.file_path.non_empty().unwrap_or(given.absolute_path);
    let tool = match call.name.as_written() {
        SHELL => Tool::Shell {
            script: given.command,
            folder: given.dir_path.non_empty().unwrap_or(given.directory),
        },
        b"read_file" => Tool::Read(file),
        b"write_file" => Tool::Write(file, given.content),
        b"replace" => Tool::Edit(file, vec![(given.old_string, given.new_string)]),
        b"write_todos" => Tool::Other(Json::default()),
        _ => Tool::Other(call.args),
    };
    report.tool(call.id, call.name, tool);
    if call.name.as_written() == b"write_todos" {
        report.steps(given.todos.iter().map(|todo| todo.description));
    }
}

fn finish(call: &Call<'_>, report: &mut Report<'_>) {
    report.at = call.timestamp.to_timestamp().or(report.at);
    report.event(Event::Activity);
    let responses = call.result.iter().map(|part| &part.function_response.response);
    let output =
        responses.flat_map(|response| [response.output, response.error]).find_map(Text::non_empty);
    let output = output.unwrap_or_default();
    if !call.agent_id.is_empty() {
        report.event(Event::Delegated(call.agent_id));
    }
    match call.status.as_written() {
        b"success" if call.name.as_written() == SHELL => {
            let output = output.decode();
            let (outcome, printed) = read_shell_output(&output);
            report.receipt(call.id, outcome, printed.into());
        }
        b"success" => {
            report.recorded_diff(
                call.id,
                call.result_display.file_path,
                call.result_display.file_diff,
            );
            report.receipt(call.id, ToolOutcome::Succeeded, output);
        }
        b"cancelled" if output.head(128).contains("User denied") => {
            report.receipt(call.id, ToolOutcome::Refused, output);
            report.event(Event::TurnEnded(TurnEnd::Interrupted));
        }
        b"cancelled" => {
            report.receipt(call.id, ToolOutcome::Stopped, output);
            report.event(Event::TurnEnded(TurnEnd::Interrupted));
        }
        _ if output.head(128).contains("denied by policy") => {
            report.receipt(call.id, ToolOutcome::Refused, output)
        }
        _ => report.receipt(call.id, ToolOutcome::Failed, output),
    }
    if !call.agent_id.is_empty() {
        report.event(Event::Reported(call.result_display.result));
    }
}

/// How a command went, and what it printed. Only the lines that the client puts after that tell.
fn read_shell_output(output: &str) -> (ToolOutcome, &str) {
    let inside = output.strip_prefix("<untrusted_context").and_then(|rest| rest.split_once(">\n"));
    let mut text =
        inside.map_or(output, |(_, rest)| rest.trim_end_matches("\n</untrusted_context>"));
    if text.starts_with("Command moved to background")
        || text.starts_with("Command is running in background")
    {
        return (ToolOutcome::Pending, text);
    }
    if text.starts_with("Command was ") {
        return (ToolOutcome::Stopped, text);
    }
    let mut take_last = |label: &str| {
        let (before, last) = text.rsplit_once('\n')?;
        let value = last.strip_prefix(label)?;
        text = before;
        Some(value).filter(|value| *value != "(none)")
    };
    let has_ended = take_last("Process Group PGID: ").is_some();
    take_last("Background PIDs: ");
    let signal = take_last("Signal: ").filter(|signal| *signal != "0");
    let code = take_last("Exit Code: ");
    let printed = text.strip_prefix("Output: ").or_else(|| Some(text.split_once("\nOutput: ")?.1));
    let outcome = match code {
        _ if signal.is_some() => ToolOutcome::Stopped,
        Some(code) => outcome_of_exit(code.parse().ok()),
        None if has_ended || text.starts_with("Output: ") => ToolOutcome::Succeeded,
        None => ToolOutcome::Unknown,
    };
    (
        outcome,
        Some(printed.unwrap_or(text)).filter(|printed| *printed != "(empty)").unwrap_or_default(),
    )
}

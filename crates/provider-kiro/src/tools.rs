//! Tool calls and their outcomes, which the terminal and the classic interface spell a little differently.

use serde::Deserialize;
use towpath_provider_support::{Report, Tool, joined, outcome_of_exit};
use towpath_session_model::json::Json;
use towpath_session_model::{Text, ToolAction, ToolCall, ToolOutcome};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments<'a> {
    #[serde(borrow)]
    command: Text<'a>,
    working_dir: Text<'a>,
    mode: Text<'a>,
    path: Text<'a>,
    operations: Vec<Arguments<'a>>,
    #[serde(alias = "file_text")]
    content: Text<'a>,
    #[serde(alias = "oldStr")]
    old_str: Text<'a>,
    #[serde(alias = "newStr")]
    new_str: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CommandResult<'a> {
    #[serde(borrow)]
    exit_status: Json<'a>,
    stdout: Text<'a>,
    stderr: Text<'a>,
}

pub(crate) fn call(id: Text<'_>, name: Text<'_>, arguments: Json<'_>, report: &mut Report<'_>) {
    let given: Arguments<'_> = arguments.read();
    let tool = match name.as_written() {
        b"shell" | b"execute_bash" => {
            Tool::Shell { script: given.command, folder: given.working_dir }
        }
        b"write" | b"fs_write" => Tool::Edit(
            given.path,
            vec![(given.old_str, given.content.non_empty().unwrap_or(given.new_str))],
        ),
        b"read" | b"fs_read" => match files_read(&given).next() {
            Some(file) => Tool::Read(file),
            None => Tool::Other(arguments),
        },
        _ => Tool::Other(arguments),
    };
    report.tool(id, name, tool);
}

fn files_read<'a>(given: &Arguments<'a>) -> impl Iterator<Item = Text<'a>> {
    let operations = [given].into_iter().chain(&given.operations);
    operations
        .filter(|operation| operation.mode.as_written() == b"Line")
        .map(|operation| operation.path)
}

/// A call may read several files. Those after the first are its steps, known once it has succeeded.
pub(crate) fn more_reads(id: Text<'_>, arguments: Json<'_>, report: &mut Report<'_>) {
    for (number, file) in files_read(&arguments.read()).enumerate().skip(1) {
        let step = format!("{}:{number}", id.decode());
        let mut call = ToolCall::new(
            step.as_str().into(),
            "read".into(),
            ToolAction::Read(file),
            Text::default(),
        );
        call.is_nested = true;
        report.call(call);
        report.receipt(call.id, ToolOutcome::Succeeded, Text::default());
    }
}

/// `contents` are strings, or for a command, an object that has its exit status.
pub(crate) fn result(
    id: Text<'_>,
    has_succeeded: bool,
    contents: &[Json<'_>],
    report: &mut Report<'_>,
) {
    let mut outcome = if has_succeeded { ToolOutcome::Succeeded } else { ToolOutcome::Failed };
    let mut texts = Vec::new();
    let mut other = String::new();
    for &content in contents {
        let command: CommandResult<'_> = content.read();
        if !command.exit_status.is_null() {
            if has_succeeded {
                outcome = outcome_of_exit(exit_code(command.exit_status));
            }
            texts.extend([command.stdout, command.stderr]);
        } else if content.text().is_empty() {
            other += &content.to_lines();
        } else {
            texts.push(content.text());
        }
    }
    let output = joined(texts.into_iter().chain([other.as_str().into()]));
    report.receipt(id, outcome, Text::from(&*output));
}

/// Reads `"exit status: 1"`, or the `"1"` of the classic interface.
fn exit_code(status: Json<'_>) -> Option<i64> {
    status
        .integer()
        .or_else(|| status.text().decode().trim_start_matches("exit status: ").parse().ok())
}

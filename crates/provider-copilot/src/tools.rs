//! Tool calls and their outcomes.

use serde::{Deserialize, Serialize};
use towpath_provider_support::{Report, Tool, outcome_of_exit};
use towpath_session_model::json::Json;
use towpath_session_model::{Text, ToolAction, ToolCall, ToolOutcome};

use crate::decoder::Data;

const MAX_OPEN_COMMANDS: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Output<'a> {
    #[serde(borrow)]
    content: Text<'a>,
    detailed_content: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Failure<'a> {
    #[serde(borrow)]
    message: Text<'a>,
    code: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Exit<'a> {
    #[serde(borrow)]
    exit_code: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct EditedFile<'a> {
    #[serde(borrow)]
    path: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments<'a> {
    #[serde(borrow)]
    command: Text<'a>,
    path: Text<'a>,
    file_text: Text<'a>,
    old_str: Text<'a>,
    new_str: Text<'a>,
    input: Text<'a>,
}

/// The commands that have not been seen to end: each call's id, and its shell's once it has gone on in that.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Shells(Vec<(String, Option<String>)>);

pub(crate) fn command_of<'a>(data: &Data<'a>) -> Text<'a> {
    data.arguments.read::<Arguments<'a>>().command
}

pub(crate) fn start(
    data: &Data<'_>,
    is_nested: bool,
    shells: &mut Shells,
    report: &mut Report<'_>,
) {
    let given: Arguments<'_> = data.arguments.read();
    // The first versions had one tool for files, with a command.
    let name = if data.tool_name.as_written() == b"str_replace_editor" {
        given.command
    } else {
        data.tool_name
    };
    let tool = match name.as_written() {
        b"bash" => {
            shells.0.insert(0, (data.tool_call_id.decode().into_owned(), None));
            shells.0.truncate(MAX_OPEN_COMMANDS);
            Tool::Shell { script: given.command, folder: Text::default() }
        }
        b"view" => Tool::Read(given.path),
        b"create" => Tool::Write(given.path, given.file_text),
        b"edit" | b"str_replace" | b"insert" => {
            Tool::Edit(given.path, vec![(given.old_str, given.new_str)])
        }
        b"apply_patch" => Tool::Patch(data.arguments.text().non_empty().unwrap_or(given.input)),
        _ => Tool::Other(data.arguments),
    };
    let mut call =
        ToolCall::new(data.tool_call_id, data.tool_name, ToolAction::Other, Text::default());
    call.is_nested = is_nested;
    report.call_of(call, tool);
}

pub(crate) fn finish(data: &Data<'_>, shells: &mut Shells, report: &mut Report<'_>) {
    let id = data.tool_call_id;
    let own = shells.0.iter().position(|(call, _)| call.as_bytes() == id.as_written());
    let is_command = own.map(|index| shells.0.remove(index)).is_some();
    if !data.success {
        let was_refused = matches!(data.error.code.as_written(), b"denied" | b"rejected");
        let outcome = if was_refused { ToolOutcome::Refused } else { ToolOutcome::Failed };
        return report.receipt(id, outcome, data.error.message);
    }
    if let [file] = &data.file_edits[..] {
        report.recorded_diff(id, file.path, data.result.detailed_content);
    }
    if !is_command && shells.0.is_empty() {
        return report.receipt(id, ToolOutcome::Succeeded, data.result.content);
    }

    let content = data.result.content.decode();
    let (printed, status) = Status::after(&content);
    let code = data.shell_execution.exit_code.integer().or(status.code);
    if is_command && code.is_none() && status.shell.is_some() {
        shells.0.insert(0, (id.decode().into_owned(), status.shell.map(str::to_owned)));
        return report.receipt(id, ToolOutcome::Pending, printed.into());
    }
    if is_command {
        return report.receipt(id, outcome_of_exit(code), printed.into());
    }
    // Another tool has read on in the shell of a command that took long.
    let waiting =
        shells.0.iter().position(|(_, shell)| shell.is_some() && shell.as_deref() == status.shell);
    if let Some(index) = waiting {
        let outcome = if code.is_some() { outcome_of_exit(code) } else { ToolOutcome::Pending };
        report.receipt(shells.0[index].0.as_str().into(), outcome, printed.into());
        if code.is_some() {
            shells.0.remove(index);
        }
    }
    report.receipt(id, ToolOutcome::Succeeded, data.result.content);
}

/// The line that ends a command's output, such as `<shellId: 0 completed with exit code 3>`.
#[derive(Default)]
struct Status<'t> {
    shell: Option<&'t str>,
    code: Option<i64>,
}

impl<'t> Status<'t> {
    /// What comes before it, and what it says.
    fn after(content: &'t str) -> (&'t str, Self) {
        let (printed, last) = content.trim_end().rsplit_once('\n').unwrap_or(("", content));
        let Some(line) = last.strip_prefix('<').and_then(|line| line.strip_suffix('>')) else {
            return (content, Self::default());
        };
        let word_after = |label: &str| line.split_once(label)?.1.split([' ', ',', '.']).next();
        let code = word_after("exit code ").and_then(|code| code.parse().ok());
        (printed, Self { shell: word_after("shellId: "), code })
    }
}

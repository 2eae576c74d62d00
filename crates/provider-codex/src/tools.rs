//! Tool calls and their outcomes.
//!
//! A result can come long after its call: in a poll of the process, in a `wait` on the cell, or as
//! an item that the client writes when the process exits. Each is reported under the first call's id.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use towpath_provider_support::Report;
use towpath_provider_support::patch::{self, Section};
use towpath_session_model::json::{Json, TextOr};
use towpath_session_model::{
    Change, FileEdit, McpArguments, Text, Timestamp, ToolAction, ToolCall, ToolOutcome,
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::cell::{Cell, Step, StepKind};
use crate::record::Payload;
use crate::report;
use crate::script::{self, Literal, ScriptCall};
use crate::status::{self, HEADER_BYTES, Status};

/// How many unfinished things of each kind are remembered. The oldest then stays pending for good.
const MAX_OPEN: usize = 128;

const KNOWN_STEPS: [&str; 4] = ["exec_command", "apply_patch", "view_image", "write_stdin"];

/// The calls whose results are still to come.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tools {
    processes: Processes,
    cells: Vec<Cell>,
}

#[derive(Default, Serialize, Deserialize)]
struct Processes {
    /// Processes that outlived their call: the process's number and the call's id.
    yielded: Vec<(i64, String)>,
    /// Polls that have no result yet: the poll's id and the process's number.
    polls: Vec<(String, i64)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments<'a> {
    #[serde(borrow)]
    cmd: Text<'a>,
    command: TextOr<'a, Text<'a>>,
    #[serde(alias = "working_directory")]
    workdir: Text<'a>,
    input: Text<'a>,
    path: Text<'a>,
    session_id: Json<'a>,
    chars: Text<'a>,
    cell_id: Text<'a>,
}

impl Tools {
    /// A `function_call`, `custom_tool_call` or `local_shell_call`.
    pub(crate) fn call(&mut self, payload: &Payload<'_>, report: &mut Report<'_>) {
        let id = payload.call_id;
        let name = payload.name.non_empty().unwrap_or("shell".into());
        let written = payload.arguments.text().decode();
        let arguments: Arguments<'_> =
            if written.is_empty() { payload.action } else { Json::from(&*written) }.read();
        let call = |action| ToolCall::new(id, name, action, arguments.workdir);
        match name.as_written() {
            b"exec_command" => {
                return report::command(report, call(ToolAction::Shell(arguments.cmd)));
            }
            b"shell_command" => {
                return report::command(report, call(ToolAction::Shell(arguments.command.text)));
            }
            b"shell" | b"container.exec" => {
                return report::command(report, call(ToolAction::Exec(&arguments.command.items)));
            }
            b"view_image" => return report.call(call(ToolAction::Read(arguments.path))),
            tool if patch::is_tool(tool) => {
                let text = payload.input.non_empty().unwrap_or(arguments.input);
                return report.patch(call(ToolAction::Other), &patch::sections(&text.decode()));
            }
            b"exec" => {
                return self.start_cell(call(ToolAction::Other), &payload.input.decode(), report);
            }
            b"write_stdin" => self.processes.poll(
                &id.decode(),
                arguments.session_id.integer(),
                arguments.chars.is_empty(),
            ),
            b"wait" => {
                let number = arguments.cell_id.decode();
                if let Some(cell) =
                    self.cells.iter_mut().rfind(|cell| cell.number.as_deref() == Some(&number))
                {
                    cell.awaited_by = id.decode().into_owned();
                }
            }
            tool if tool.starts_with(b"mcp__")
                || payload.namespace.as_written().starts_with(b"mcp__") =>
            {
                let arguments: McpArguments<'_> = Json::from(&*written).read();
                return arguments.with_action(&name.decode(), |action| {
                    let mut call = ToolCall::new(id, name, action, Text::default());
                    call.arguments = Json::from(&*written);
                    report.call(call);
                });
            }
            // What it is given is reported as a plan.
            b"update_plan" => {}
            _ => {
                let mut call = call(ToolAction::Other);
                call.arguments = Json::from(&*written);
                return report.call(call);
            }
        }
        report.call(call(ToolAction::Other));
    }

    fn start_cell(&mut self, exec: ToolCall<'_>, source: &str, report: &mut Report<'_>) {
        let script = script::parse(source);
        let mut exec = exec;
        // The steps say all that a script does only if they are commands and patches.
        if script.as_ref().is_none_or(|script| {
            script.calls.iter().any(|call| !KNOWN_STEPS.contains(&&*call.tool))
        }) {
            exec.subject = source.into();
        }
        let Some(script) = script else {
            exec.action = ToolAction::Unknown;
            return report.call(exec);
        };
        report.call(exec);
        let awaited_by = exec.id.decode().into_owned();
        let start =
            |(index, call)| Some(self.start_step(format!("{awaited_by}/{index}"), call, report));
        let calls = script.calls.iter().enumerate().map(start).collect();
        remember(
            &mut self.cells,
            Cell { awaited_by, number: None, calls, prints: script.prints.into() },
        );
    }

    fn start_step(&mut self, id: String, step: &ScriptCall, report: &mut Report<'_>) -> Step {
        let argument = &step.argument;
        let tool = step.tool.as_str();
        let workdir = argument.get("workdir").text();
        let mut call =
            ToolCall::new(id.as_str().into(), tool.into(), ToolAction::Other, workdir.into());
        call.is_nested = true;
        call.joins_previous = step.joins_previous;
        let mut kind = StepKind::Throwing;
        match tool {
            "exec_command" => {
                let script = argument.get("cmd").text();
                kind =
                    StepKind::Command(command_hash(script, &Path::new(report.cwd).join(workdir)));
                call.action = ToolAction::Shell(script.into());
                report::command(report, call);
            }
            "apply_patch" => {
                let sections = patch::sections(argument.text());
                kind = StepKind::Patch(patch_hash(
                    sections.iter().flat_map(Section::paths),
                    report.cwd,
                ));
                report.patch(call, &sections);
            }
            "view_image" => {
                call.action = ToolAction::Read(argument.get("path").text().into());
                report.call(call);
            }
            "write_stdin" => {
                kind = StepKind::Poll;
                let process = if let Literal::Number(number) = argument.get("session_id") {
                    Some(*number as i64)
                } else {
                    None
                };
                self.processes.poll(&id, process, argument.get("chars").text().is_empty());
            }
            _ => report.call(call),
        }
        Step { id, kind }
    }

    /// The result that the model was given.
    pub(crate) fn output(&mut self, payload: &Payload<'_>, report: &mut Report<'_>) {
        let id = payload.call_id.decode();
        let first = payload.output.items.first().map_or(payload.output.text, |part| part.text);
        // Each block is one `text()`. Joining them would lose which call said what.
        let mut blocks = payload.output.items.iter().skip(1).map(|part| part.text).peekable();
        let Some(mut cell) = take(&mut self.cells, |cell| cell.awaited_by == id) else {
            blocks.for_each(|block| report::printed(report, payload.call_id, block));
            return status::read_result(first, |status, output| {
                self.processes.answer(&id, status, output, report)
            });
        };
        while let Some(block) =
            blocks.next_if(|block| !block.as_written().starts_with(b"Script error"))
        {
            let is_explained = cell.read_block(block, |step, status, output| {
                self.processes.answer(&step.id, status, output, report)
            });
            if !is_explained {
                report::printed(report, payload.call_id, block);
            }
        }
        blocks.for_each(|block| report::printed(report, payload.call_id, block));
        report.receipt(payload.call_id, ToolOutcome::Succeeded, Text::default());
        let header = first.head(HEADER_BYTES);
        let header = header.lines().next().unwrap_or_default();
        if let Some(number) = header.strip_prefix("Script running with cell ID ") {
            cell.number = Some(number.trim().to_owned());
            return remember(&mut self.cells, cell);
        }
        let outcome = if matches!(header, "Script completed" | "Script failed") {
            ToolOutcome::Unknown
        } else {
            ToolOutcome::Stopped
        };
        for step in cell.calls.iter().flatten() {
            // A poll whose exit code was not printed leaves its process pending.
            let status =
                if step.kind == StepKind::Poll { Status::Printed } else { Status::Ended(outcome) };
            self.processes.answer(&step.id, status, Text::default(), report);
        }
    }

    /// A `CommandExecution` item or an `exec_command_end` event: the client's own record of a process.
    pub(crate) fn command_ended(
        &mut self,
        item: &Payload<'_>,
        started: Option<Timestamp>,
        report: &mut Report<'_>,
    ) {
        let cwd = item.cwd.decode();
        let cwd = cwd
            .strip_prefix("file://")
            .map_or(Cow::Borrowed(&*cwd), |path| percent_decode_str(path).decode_utf8_lossy());
        let outcome = match (item.status.as_written(), item.exit_code.integer()) {
            (b"declined", _) => ToolOutcome::Refused,
            (b"completed" | b"", Some(0)) => ToolOutcome::Succeeded,
            (b"failed", _) | (_, Some(_)) => ToolOutcome::Failed,
            _ => ToolOutcome::Unknown,
        };
        // The item does not name its cell, and only the script knows the order and the groups.
        let script = item.command.last().copied().unwrap_or_default().decode();
        let kind = StepKind::Command(command_hash(&script, Path::new(&*cwd)));
        if let Some(step) = self.take_step(kind) {
            return report.receipt(step.id.as_str().into(), outcome, item.aggregated_output);
        }
        let number = item.process_id.decode().parse().ok();
        if let Some((_, id)) =
            take(&mut self.processes.yielded, |(process, _)| Some(*process) == number)
        {
            return report.receipt(id.as_str().into(), outcome, item.aggregated_output);
        }
        let call =
            native_call(item, "exec_command", ToolAction::Exec(&item.command), Text::from(&*cwd));
        let ended = std::mem::replace(&mut report.at, started);
        report::command(report, call);
        report.at = ended;
        report.receipt(call.id, outcome, item.aggregated_output);
    }

    /// A `FileChange` item or a `patch_apply_end` event.
    pub(crate) fn patch_ended(&mut self, item: &Payload<'_>, report: &mut Report<'_>) {
        let paths = item.changes.0.iter().flat_map(|(path, change)| [*path, change.move_path]);
        let paths: Vec<Text<'_>> = paths.filter(|path| !path.is_empty()).collect();
        let outcome = match item.status.as_written() {
            b"declined" => ToolOutcome::Refused,
            b"completed" => ToolOutcome::Succeeded,
            _ if item.success => ToolOutcome::Succeeded,
            _ => ToolOutcome::Failed,
        };
        let hash = patch_hash(paths.iter().map(|path| path.decode()), report.cwd);
        let step = self.take_step(StepKind::Patch(hash));
        let mut call = native_call(item, "apply_patch", ToolAction::Write(&paths), Text::default());
        if let Some(step) = &step {
            call.id = step.id.as_str().into();
        }
        report.call(call);
        for (path, file) in &item.changes.0 {
            let change = match file.kind.as_written() {
                b"add" => Change::Replace { old: Text::default(), new: file.content },
                b"delete" => Change::Replace { old: file.content, new: Text::default() },
                _ => Change::Diff(file.unified_diff),
            };
            // Where the record has only the paths, the call's own text stands.
            if !file.content.is_empty() || !file.unified_diff.is_empty() {
                let path = file.move_path.non_empty().unwrap_or(*path);
                report.edit(FileEdit::new(call.id, path, report.cwd.into(), change).recorded());
            }
        }
        report.receipt(call.id, outcome, Text::default());
    }

    fn take_step(&mut self, kind: StepKind) -> Option<Step> {
        let mut steps = self.cells.iter_mut().rev().flat_map(|cell| &mut cell.calls);
        steps.find_map(|step| step.take_if(|step| step.kind == kind))
    }
}

impl Processes {
    fn poll(&mut self, id: &str, process: Option<i64>, is_silent: bool) {
        match process {
            Some(process) if is_silent => remember(&mut self.polls, (id.to_owned(), process)),
            // What was typed may have run anything, so the exit code no longer speaks of the command.
            _ => self.yielded.retain(|(known, _)| Some(*known) != process),
        }
    }

    /// Reports what the call `id` said, or for a poll, what it said of the call that it polled.
    fn answer(&mut self, id: &str, status: Status, output: Text<'_>, report: &mut Report<'_>) {
        let polled = take(&mut self.polls, |(poll, _)| poll == id).map(|(_, process)| process);
        let call = match polled {
            None => Some(id.to_owned()),
            Some(process) => {
                report.receipt(id.into(), ToolOutcome::Succeeded, Text::default());
                take(&mut self.yielded, |(known, _)| *known == process).map(|(_, call)| call)
            }
        };
        let Some(call) = call else { return };
        let (outcome, process) = match status {
            Status::Ended(outcome) => (outcome, None),
            Status::Running(process) => (ToolOutcome::Pending, Some(process)),
            Status::Printed => (ToolOutcome::Pending, polled),
        };
        report.receipt(call.as_str().into(), outcome, output);
        if let Some(process) = process {
            self.yielded.retain(|(known, _)| *known != process);
            remember(&mut self.yielded, (process, call));
        }
    }
}

/// The call behind an item. If the model made it directly, this repeats the id of a known call.
pub(crate) fn native_call<'a>(
    item: &Payload<'a>,
    tool: &'a str,
    action: ToolAction<'a>,
    cwd: Text<'a>,
) -> ToolCall<'a> {
    let mut call =
        ToolCall::new(item.call_id.non_empty().unwrap_or(item.id), tool.into(), action, cwd);
    call.is_nested = true;
    call
}

fn command_hash(script: &str, folder: &Path) -> u64 {
    let parts = folder.components().map(|part| part.as_os_str().as_encoded_bytes());
    parts.fold(xxh3_64(script.as_bytes()), |hash, part| xxh3_64_with_seed(part, hash))
}

/// The same for the same files in any order.
fn patch_hash(paths: impl Iterator<Item: AsRef<str>>, cwd: &str) -> u64 {
    let hashes = paths.map(|path| command_hash("", &Path::new(cwd).join(path.as_ref())));
    BTreeSet::from_iter(hashes).into_iter().fold(0, u64::wrapping_add)
}

fn remember<T>(open: &mut Vec<T>, item: T) {
    if open.len() == MAX_OPEN {
        open.remove(0);
    }
    open.push(item);
}

fn take<T>(open: &mut Vec<T>, is_wanted: impl FnMut(&T) -> bool) -> Option<T> {
    Some(open.remove(open.iter().position(is_wanted)?))
}

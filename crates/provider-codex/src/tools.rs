//! Tool calls and their outcomes.

use std::borrow::Cow;
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use towpath_session_model::json::{Json, TextOr};
use towpath_session_model::{Action, Call, Event, Observer, Outcome, Receipt, Text, Timestamp};

use crate::patch;
use crate::record::Payload;

/// More than a result's header ever takes.
const HEADER_BYTES: usize = 512;
/// How many unfinished calls and processes are remembered. The oldest then stays pending for good.
const MAX_OPEN: usize = 128;

/// The calls whose results are still to come.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tools {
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
}

/// The result of the `shell` tool, and of patches up to 0.125.
#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonResult<'a> {
    #[serde(borrow)]
    output: Text<'a>,
    metadata: Metadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata<'a> {
    #[serde(borrow)]
    exit_code: Json<'a>,
}

/// Where and when a record's events are reported.
pub(crate) struct Report<'r> {
    pub(crate) at: Option<Timestamp>,
    /// The turn's folder.
    pub(crate) cwd: &'r str,
    pub(crate) observer: &'r mut dyn Observer,
}

impl Report<'_> {
    fn call(&mut self, call: Call<'_>) {
        let cwd = Path::new(self.cwd).join(&*call.cwd.decode());
        let cwd = cwd.to_string_lossy();
        let mut call = call;
        call.cwd = Text::from(&*cwd);
        self.observer.observe(self.at, Event::Call(call));
    }

    fn write(&mut self, call: Call<'_>, targets: &[String]) {
        let targets: Vec<Text<'_>> = targets.iter().map(|target| target.as_str().into()).collect();
        let mut call = call;
        call.action = Action::Write(&targets);
        self.call(call);
    }

    /// Reports a call that runs a command, or the patch that the command really is.
    fn command(&mut self, call: Call<'_>) {
        let heredoc = |script: Text<'_>| {
            let may_be_patch = script.head(HEADER_BYTES).contains("patch");
            may_be_patch.then(|| patch::heredoc_targets(&script.decode())).flatten()
        };
        let targets = match call.action {
            Action::Exec([program, patch]) if patch::is_tool(program.as_written()) => {
                Some(patch::targets(&patch.decode()))
            }
            Action::Exec(&[_, _, script]) | Action::Shell(script) => heredoc(script),
            _ => None,
        };
        match targets {
            Some(targets) => self.write(call, &targets),
            None => self.call(call),
        }
    }

    fn receipt(&mut self, call: Text<'_>, outcome: Outcome, output: Text<'_>) {
        self.observer.observe(self.at, Event::Receipt(Receipt::new(call, outcome, output)));
    }
}

impl Tools {
    /// A `function_call`, `custom_tool_call` or `local_shell_call`.
    pub(crate) fn call(&mut self, payload: &Payload<'_>, report: &mut Report<'_>) {
        let name = payload.name.non_empty().unwrap_or("shell".into());
        let written = payload.arguments.decode();
        let arguments: Arguments<'_> =
            if written.is_empty() { payload.action } else { Json::from(&*written) }.read();
        let call = |action| Call::new(payload.call_id, name, action, arguments.workdir);
        match name.as_written() {
            b"exec_command" => report.command(call(Action::Shell(arguments.cmd))),
            b"shell_command" => report.command(call(Action::Shell(arguments.command.text))),
            b"shell" | b"container.exec" => {
                report.command(call(Action::Exec(&arguments.command.items)))
            }
            b"view_image" => report.call(call(Action::Read(arguments.path))),
            tool if patch::is_tool(tool) => {
                let text = payload.input.non_empty().unwrap_or(arguments.input);
                report.write(call(Action::Other), &patch::targets(&text.decode()));
            }
            tool => {
                if tool == b"write_stdin" {
                    self.poll(payload.call_id, &arguments);
                }
                report.call(call(Action::Other));
            }
        }
    }

    fn poll(&mut self, id: Text<'_>, arguments: &Arguments<'_>) {
        let Some(process) = arguments.session_id.integer() else { return };
        if arguments.chars.is_empty() {
            remember(&mut self.polls, (id.decode().into_owned(), process));
        } else {
            // What was typed may have run anything, so the exit code no longer speaks of the command.
            self.yielded.retain(|(known, _)| *known != process);
        }
    }

    /// The result that the model was given.
    pub(crate) fn output(&mut self, payload: &Payload<'_>, report: &mut Report<'_>) {
        let id = payload.call_id.decode();
        let text = payload.output.items.first().map_or(payload.output.text, |part| part.text);
        let json =
            if text.as_written().starts_with(b"{") { text.decode() } else { Cow::Borrowed("") };
        let result: JsonResult<'_> = Json::from(&*json).read();
        let (status, output) = match result.metadata.exit_code.integer() {
            Some(code) => (Status::exited(code), result.output),
            None => (Status::from_header(&text.head(HEADER_BYTES)), text),
        };

        let polled = take(&mut self.polls, |(poll, _)| *poll == id);
        if polled.is_some() {
            report.receipt(payload.call_id, Outcome::Succeeded, Text::default());
        }
        let call = match polled {
            Some((_, process)) => {
                take(&mut self.yielded, |(known, _)| *known == process).map(|(_, call)| call)
            }
            None => Some(id.into_owned()),
        };
        let Some(call) = call else { return };
        match status {
            Status::Ended(outcome) => report.receipt(call.as_str().into(), outcome, output),
            Status::Running(process) => {
                report.receipt(call.as_str().into(), Outcome::Pending, output);
                self.yielded.retain(|(known, _)| *known != process);
                remember(&mut self.yielded, (process, call));
            }
        }
    }
}

/// A `CommandExecution` item or an `exec_command_end` event: the client's own record of a process.
pub(crate) fn command_ended(
    item: &Payload<'_>,
    started: Option<Timestamp>,
    report: &mut Report<'_>,
) {
    let cwd = item.cwd.decode();
    let cwd = cwd
        .strip_prefix("file://")
        .map_or(Cow::Borrowed(&*cwd), |path| percent_decode_str(path).decode_utf8_lossy());
    let outcome = match (item.status.as_written(), item.exit_code.integer()) {
        (b"declined", _) => Outcome::Stopped,
        (b"completed" | b"", Some(0)) => Outcome::Succeeded,
        (b"failed", _) | (_, Some(_)) => Outcome::Failed,
        _ => Outcome::Unknown,
    };
    let call = native_call(item, "exec_command", Action::Exec(&item.command), Text::from(&*cwd));
    let ended = std::mem::replace(&mut report.at, started);
    report.command(call);
    report.at = ended;
    report.receipt(call.id, outcome, item.aggregated_output);
}

/// A `FileChange` item or a `patch_apply_end` event.
pub(crate) fn patch_ended(item: &Payload<'_>, report: &mut Report<'_>) {
    let paths = item.changes.0.iter().flat_map(|(path, change)| [*path, change.move_path]);
    let paths: Vec<Text<'_>> = paths.filter(|path| !path.is_empty()).collect();
    let outcome = match item.status.as_written() {
        b"declined" => Outcome::Stopped,
        b"completed" => Outcome::Succeeded,
        _ if item.success => Outcome::Succeeded,
        _ => Outcome::Failed,
    };
    let call = native_call(item, "apply_patch", Action::Write(&paths), Text::default());
    report.call(call);
    report.receipt(call.id, outcome, Text::default());
}

/// The call behind an item. If the model made it directly, this repeats the id of a known call.
fn native_call<'a>(
    item: &Payload<'a>,
    tool: &'a str,
    action: Action<'a>,
    cwd: Text<'a>,
) -> Call<'a> {
    let mut call = Call::new(item.call_id.non_empty().unwrap_or(item.id), tool.into(), action, cwd);
    call.is_nested = true;
    call
}

enum Status {
    Ended(Outcome),
    Running(i64),
}

impl Status {
    fn exited(code: i64) -> Self {
        Self::Ended(if code == 0 { Outcome::Succeeded } else { Outcome::Failed })
    }

    /// Reads only up to `Output:`, since a command can print anything after it.
    fn from_header(result: &str) -> Self {
        let number = |line: &str, label: &str| line.strip_prefix(label)?.trim().parse().ok();
        for line in result.lines().take_while(|line| *line != "Output:") {
            if let Some(code) =
                number(line, "Exit code:").or_else(|| number(line, "Process exited with code"))
            {
                return Self::exited(code);
            } else if let Some(process) = number(line, "Process running with session ID") {
                return Self::Running(process);
            } else if line.starts_with("aborted") || line.contains("rejected by user") {
                return Self::Ended(Outcome::Stopped);
            } else if line.starts_with("Success. Updated the following files") {
                return Self::Ended(Outcome::Succeeded);
            } else if line.starts_with("error:") || line.contains(" failed") {
                return Self::Ended(Outcome::Failed);
            }
        }
        // A patch sent as a heredoc ran no process, and its own result is the whole output.
        match result.split_once("\nOutput:\n") {
            Some((header, patch))
                if header.starts_with("Wall time") && header.lines().count() == 1 =>
            {
                Self::from_header(patch)
            }
            _ => Self::Ended(Outcome::Unknown),
        }
    }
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

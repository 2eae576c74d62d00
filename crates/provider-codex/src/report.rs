//! Reporting calls and receipts, with folders resolved and patches recognised.

use std::path::Path;

use towpath_session_model::{
    Event, Observer, Receipt, Text, Timestamp, ToolAction, ToolCall, ToolOutcome,
};

use crate::patch;
use crate::status::HEADER_BYTES;

/// Where and when a record's events are reported.
pub(crate) struct Report<'r> {
    pub(crate) at: Option<Timestamp>,
    /// The turn's folder.
    pub(crate) cwd: &'r str,
    pub(crate) observer: &'r mut dyn Observer,
}

impl Report<'_> {
    pub(crate) fn call(&mut self, call: ToolCall<'_>) {
        let cwd = Path::new(self.cwd).join(&*call.cwd.decode());
        let cwd = cwd.to_string_lossy();
        let mut call = call;
        call.cwd = Text::from(&*cwd);
        self.observer.observe(self.at, Event::Call(call));
    }

    pub(crate) fn write(&mut self, call: ToolCall<'_>, targets: &[String]) {
        let targets: Vec<Text<'_>> = targets.iter().map(|target| target.as_str().into()).collect();
        let mut call = call;
        call.action = ToolAction::Write(&targets);
        self.call(call);
    }

    /// Reports a call that runs a command, or the patch that the command really is.
    pub(crate) fn command(&mut self, call: ToolCall<'_>) {
        let heredoc = |script: Text<'_>| {
            let may_be_patch = script.head(HEADER_BYTES).contains("patch");
            may_be_patch.then(|| patch::heredoc_targets(&script.decode())).flatten()
        };
        let targets = match call.action {
            ToolAction::Exec([program, patch]) if patch::is_tool(program.as_written()) => {
                Some(patch::targets(&patch.decode()))
            }
            ToolAction::Exec(&[_, _, script]) | ToolAction::Shell(script) => heredoc(script),
            _ => None,
        };
        match targets {
            Some(targets) => self.write(call, &targets),
            None => self.call(call),
        }
    }

    pub(crate) fn receipt(&mut self, call: Text<'_>, outcome: ToolOutcome, output: Text<'_>) {
        self.observer.observe(self.at, Event::Receipt(Receipt::new(call, outcome, output)));
    }
}

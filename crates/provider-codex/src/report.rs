//! Reporting calls and receipts, with folders resolved and patches recognised.

use std::path::Path;

use memchr::memmem;
use towpath_session_model::json::Json;
use towpath_session_model::{
    Change, Event, FileEdit, Observer, Receipt, Text, Timestamp, ToolAction, ToolCall, ToolOutcome,
};

use crate::patch::{self, Section};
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

    /// Reports a call that applies a patch.
    pub(crate) fn patch(&mut self, call: ToolCall<'_>, sections: &[Section<'_>]) {
        let targets = Vec::from_iter(sections.iter().flat_map(Section::paths).map(Text::from));
        let mut call = call;
        call.action = ToolAction::Write(&targets);
        self.call(call);
        let cwd = Path::new(self.cwd).join(&*call.cwd.decode());
        let cwd = cwd.to_string_lossy();
        for section in sections {
            let path = section.paths().last().unwrap_or_default();
            let change = Change::Diff(section.diff.into());
            self.edit(FileEdit::new(call.id, path.into(), Text::from(&*cwd), change));
        }
    }

    pub(crate) fn edit(&mut self, edit: FileEdit<'_>) {
        self.observer.observe(self.at, Event::Edit(edit));
    }

    /// Reports a call that runs a command, or the patch that the command really is.
    pub(crate) fn command(&mut self, call: ToolCall<'_>) {
        match call.action {
            ToolAction::Exec([program, patch]) if patch::is_tool(program.as_written()) => {
                self.patch(call, &patch::sections(&patch.decode()));
            }
            ToolAction::Exec(&[_, _, script]) | ToolAction::Shell(script)
                if script.head(HEADER_BYTES).contains("patch") =>
            {
                match patch::heredoc_sections(&script.decode()) {
                    Some(sections) => self.patch(call, &sections),
                    None => self.call(call),
                }
            }
            _ => self.call(call),
        }
    }

    pub(crate) fn receipt(&mut self, call: Text<'_>, outcome: ToolOutcome, output: Text<'_>) {
        self.observer.observe(self.at, Event::Receipt(Receipt::new(call, outcome, output)));
    }

    /// Reports what a script printed that is not known to be from any one of its steps.
    pub(crate) fn printed(&mut self, call: Text<'_>, block: Text<'_>) {
        // A result that was cut short, or put in another object, still has its output in JSON's escapes.
        let is_json = memmem::find(block.as_written(), br#"\"output\":\""#).is_some();
        let quoted = if is_json { format!("\"{}\"", block.decode()) } else { String::new() };
        self.receipt(
            call,
            ToolOutcome::Pending,
            if is_json { Json::from(&*quoted).text() } else { block },
        );
    }
}

//! From a harness's tool calls to events.

use std::borrow::Cow;
use std::path::Path;

use serde::Deserialize;
use towpath_session_model::json::Json;
use towpath_session_model::{
    Change, Event, FileEdit, McpArguments, Observer, Receipt, Text, Timestamp, ToolAction,
    ToolCall, ToolOutcome,
};

use crate::patch::{self, Section};

/// Where and when a record's events are reported.
pub struct Report<'r> {
    /// The time that they get.
    pub at: Option<Timestamp>,
    /// The folder that the session works in.
    pub cwd: &'r str,
    /// Who hears of them.
    pub observer: &'r mut dyn Observer,
}

/// What a call does, whatever its harness names the tool and its arguments.
pub enum Tool<'a> {
    /// Runs a script, in a folder that may be relative or empty.
    Shell {
        /// The script.
        script: Text<'a>,
        /// The folder.
        folder: Text<'a>,
    },
    /// Reads this file.
    Read(Text<'a>),
    /// Gives this file these contents.
    Write(Text<'a>, Text<'a>),
    /// Replaces each first text with the second, in this file.
    Edit(Text<'a>, Vec<(Text<'a>, Text<'a>)>),
    /// Applies this [`patch`].
    Patch(Text<'a>),
    /// Anything else, with its arguments.
    Other(Json<'a>),
}

/// The arguments that say what a call is about, in any tool.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Subjects<'a> {
    #[serde(borrow)]
    description: Text<'a>,
    pattern: Text<'a>,
    query: Text<'a>,
    url: Text<'a>,
}

impl Report<'_> {
    /// Reports any event.
    pub fn event(&mut self, event: Event<'_>) {
        self.observer.observe(self.at, event);
    }

    /// Reports what the model said, unless that is nothing.
    pub fn reply(&mut self, text: Text<'_>) {
        if !text.is_empty() {
            self.event(Event::Reply(text));
        }
    }

    /// Reports a command that a person ran in the client's shell mode. It is not the agent's work.
    pub fn typed_command(&mut self, command: Text<'_>) {
        self.event(Event::Command(format!("! {}", command.decode()).as_str().into()));
    }

    /// Reports a list of steps as a plan.
    pub fn steps<'t>(&mut self, steps: impl IntoIterator<Item = Text<'t>>) {
        let lines = steps.into_iter().map(|step| format!("- {}\n", step.decode()));
        self.event(Event::Plan(String::from_iter(lines).as_str().into()));
    }

    /// Reports a call that the model made, and the changes that it asks for.
    pub fn tool(&mut self, id: Text<'_>, name: Text<'_>, tool: Tool<'_>) {
        self.call_of(ToolCall::new(id, name, ToolAction::Other, Text::default()), tool);
    }

    /// The same for a call of which more is known than its id and its name.
    pub fn call_of<'c>(&mut self, mut call: ToolCall<'c>, tool: Tool<'c>) {
        match tool {
            Tool::Shell { script, folder } => {
                call.action = ToolAction::Shell(script);
                call.cwd = folder;
                self.call(call);
            }
            Tool::Read(path) => {
                call.action = ToolAction::Read(path);
                self.call(call);
            }
            Tool::Write(path, contents) => self.replace(call, path, &[(Text::default(), contents)]),
            Tool::Edit(path, replacements) => self.replace(call, path, &replacements),
            Tool::Patch(text) => self.patch(call, &patch::sections(&text.decode())),
            Tool::Other(arguments) => {
                let Subjects { description, pattern, query, url } = arguments.read();
                let subject =
                    [description, pattern, query, url].into_iter().find_map(Text::non_empty);
                call.subject = subject.unwrap_or_default();
                call.arguments = arguments;
                arguments.read::<McpArguments<'_>>().with_action(&call.tool.decode(), |action| {
                    let mut call = call;
                    call.action = action;
                    self.call(call);
                });
            }
        }
    }

    fn replace(
        &mut self,
        call: ToolCall<'_>,
        path: Text<'_>,
        replacements: &[(Text<'_>, Text<'_>)],
    ) {
        let paths = [path];
        let mut call = call;
        call.action = ToolAction::Write(&paths);
        self.call(call);
        for &(old, new) in replacements {
            self.edit(FileEdit::new(call.id, path, self.cwd.into(), Change::Replace { old, new }));
        }
    }

    /// Reports a call whose folder may be relative to the session's.
    pub fn call(&mut self, call: ToolCall<'_>) {
        let cwd = self.folder_of(&call);
        let mut call = call;
        call.cwd = cwd.as_str().into();
        self.event(Event::Call(call));
    }

    fn folder_of(&self, call: &ToolCall<'_>) -> String {
        Path::new(self.cwd).join(&*call.cwd.decode()).to_string_lossy().into_owned()
    }

    /// Reports a call that applies a patch.
    pub fn patch(&mut self, call: ToolCall<'_>, sections: &[Section<'_>]) {
        let targets = Vec::from_iter(sections.iter().flat_map(Section::paths).map(Text::from));
        let mut call = call;
        call.action = ToolAction::Write(&targets);
        self.call(call);
        let cwd = self.folder_of(&call);
        for section in sections {
            let path = section.paths().last().unwrap_or_default();
            let change = Change::Diff(section.diff.into());
            self.edit(FileEdit::new(call.id, path.into(), cwd.as_str().into(), change));
        }
    }

    /// Reports a change to a file.
    pub fn edit(&mut self, edit: FileEdit<'_>) {
        self.event(Event::Edit(edit));
    }

    /// Reports the harness's own unified diff of one file, in place of what the call asked for. An empty
    /// `path` is the one that the call named.
    pub fn recorded_diff(&mut self, call: Text<'_>, path: Text<'_>, diff: Text<'_>) {
        let diff = diff.decode();
        if let Some(header_end) = diff.find("\n@@") {
            let hunks = Change::Diff(diff[header_end + 1..].into());
            self.edit(FileEdit::new(call, path, self.cwd.into(), hunks).recorded());
        }
    }

    /// Reports how a call went.
    pub fn receipt(&mut self, call: Text<'_>, outcome: ToolOutcome, output: Text<'_>) {
        self.event(Event::Receipt(Receipt::new(call, outcome, output)));
    }
}

/// How a command went. Most harnesses call it a success whatever its exit code.
pub fn outcome_of_exit(code: Option<i64>) -> ToolOutcome {
    match code {
        Some(0) => ToolOutcome::Succeeded,
        Some(_) => ToolOutcome::Failed,
        None => ToolOutcome::Unknown,
    }
}

/// A time that is given in milliseconds since 1970.
pub fn time_of_millis(millis: Json<'_>) -> Option<Timestamp> {
    millis.integer().map(Timestamp::from_unix_millis)
}

/// The texts that are not empty, each on a line of its own.
pub fn joined<'t>(texts: impl IntoIterator<Item = Text<'t>>) -> Cow<'t, str> {
    let texts = texts.into_iter().filter_map(Text::non_empty).map(Text::decode);
    texts.reduce(|earlier, next| format!("{earlier}\n{next}").into()).unwrap_or_default()
}

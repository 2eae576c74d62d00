use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use schemars::JsonSchema;
use serde::Serialize;

use crate::lossy_path;

/// How the user wants a session reopened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResumeRequest {
    /// The folder to work in.
    pub cwd: PathBuf,
    /// Whether to go on in a new session and leave this one as it is.
    pub fork: bool,
    /// More arguments for the harness.
    pub arguments: Vec<String>,
    /// A message to send once it is open.
    pub prompt: Option<String>,
    /// A shell command to run at the end of each turn, for this launch only.
    pub on_turn_end: Option<String>,
}

impl ResumeRequest {
    /// A plain resume in `cwd`.
    pub fn new(cwd: impl Into<PathBuf>) -> Self {
        Self {
            cwd: cwd.into(),
            fork: false,
            arguments: Vec::new(),
            prompt: None,
            on_turn_end: None,
        }
    }
}

/// How the user wants a new session started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StartRequest {
    /// The folder to work in.
    pub cwd: PathBuf,
    /// More arguments for the harness.
    pub arguments: Vec<String>,
    /// Its first message.
    pub prompt: Option<String>,
    /// A shell command to run once the session has an id, for this launch only.
    pub on_ready: Option<String>,
    /// The same for the end of each turn.
    pub on_turn_end: Option<String>,
    /// Whether to take no settings, hooks or servers from the folder, as far as the harness can be told to.
    pub distrusts_project: bool,
}

impl StartRequest {
    /// A plain start in `cwd`.
    pub fn new(cwd: impl Into<PathBuf>) -> Self {
        Self { cwd: cwd.into(), ..Self::default() }
    }
}

impl From<&StartRequest> for ResumeRequest {
    fn from(StartRequest { cwd, arguments, prompt, .. }: &StartRequest) -> Self {
        Self { arguments: arguments.clone(), prompt: prompt.clone(), ..Self::new(cwd) }
    }
}

/// A command that opens a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ResumeSpec {
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// The folder to run it in.
    #[serde(serialize_with = "lossy_path")]
    pub cwd: PathBuf,
    /// Variables to set on top of the caller's environment.
    pub env: BTreeMap<String, String>,
    /// Variables to take out of it, since they name another store than the session's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub unset: Vec<String>,
}

/// How a client is given back a session that was exported from its database.
#[derive(Clone, Debug)]
pub struct Import {
    /// What to write to a file.
    pub document: Vec<u8>,
    /// What to run, with that file as one more argument.
    pub command: ResumeSpec,
}

impl ResumeSpec {
    /// Runs `command`, then the request's own arguments and its prompt, in the request's folder.
    pub fn new<'a>(command: impl IntoIterator<Item = &'a str>, request: &ResumeRequest) -> Self {
        let command = command.into_iter().map(str::to_owned);
        let prompt = request.prompt.iter().flat_map(|prompt| ["--".to_owned(), prompt.clone()]);
        let argv = command.chain(request.arguments.iter().cloned()).chain(prompt).collect();
        Self { argv, cwd: request.cwd.clone(), env: BTreeMap::new(), unset: Vec::new() }
    }

    /// Gives a process this command's folder and variables.
    pub fn prepare<'c>(&self, process: &'c mut Command) -> &'c mut Command {
        for name in &self.unset {
            process.env_remove(name);
        }
        process.envs(&self.env).env("PWD", &self.cwd).current_dir(&self.cwd)
    }
}

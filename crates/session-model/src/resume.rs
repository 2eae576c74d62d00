use std::collections::BTreeMap;
use std::path::PathBuf;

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
}

impl ResumeRequest {
    /// A plain resume in `cwd`.
    pub fn new(cwd: impl Into<PathBuf>) -> Self {
        Self { cwd: cwd.into(), fork: false, arguments: Vec::new() }
    }
}

/// A command that reopens a session.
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
}

impl ResumeSpec {
    /// Runs `command`, then the request's own arguments, in the request's folder.
    pub fn new<'a>(command: impl IntoIterator<Item = &'a str>, request: &ResumeRequest) -> Self {
        let command = command.into_iter().map(str::to_owned);
        let argv = command.chain(request.arguments.iter().cloned()).collect();
        Self { argv, cwd: request.cwd.clone(), env: BTreeMap::new() }
    }
}

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use towpath_session_model::{
    McpSettings, ProcessTable, ResumeRequest, ResumeSpec, RunningProgram, Unknowable,
};

/// A harness's folder, and the variables that lead its client there.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    variables: BTreeMap<String, String>,
}

impl Store {
    /// One that the client finds by itself.
    pub fn new(root: PathBuf) -> Self {
        Self { root, variables: BTreeMap::new() }
    }

    /// The same, for a client that must be given this variable.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &Path) -> Self {
        self.variables.insert(name.to_owned(), value.to_string_lossy().into_owned());
        self
    }

    /// The same variables, with another folder.
    #[must_use]
    pub fn moved_to(self, root: PathBuf) -> Self {
        Self { root, ..self }
    }

    /// The folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Runs `words` on this store, then the request's arguments, and its prompt after `--`.
    pub fn command<'a>(
        &self,
        words: impl IntoIterator<Item = &'a str>,
        request: &ResumeRequest,
    ) -> ResumeSpec {
        let mut spec = ResumeSpec::new(words, request);
        spec.env.clone_from(&self.variables);
        spec
    }

    /// The servers in this file, for a client that has the [usual commands](McpSettings::with_commands).
    pub fn mcp_settings(&self, file: PathBuf, program: &str, options: &[&str]) -> McpSettings {
        let command = |words: Vec<&str>| {
            self.command([program].into_iter().chain(words), &ResumeRequest::new("/"))
        };
        McpSettings::new(file).with_commands(options, command)
    }

    /// Like [`command`](Self::command), for a client that takes its prompt as the value of `option`.
    pub fn command_with_prompt_as<'a>(
        &self,
        option: &str,
        words: impl IntoIterator<Item = &'a str>,
        request: &ResumeRequest,
    ) -> ResumeSpec {
        let mut request = request.clone();
        let prompt = request.prompt.take().map(|prompt| format!("{option}={prompt}"));
        request.arguments.splice(..0, prompt);
        self.command(words, &request)
    }

    /// The processes with one of these [names](ProcessTable::running_scripts). A client makes its folder
    /// as it starts, so without that none is looked for.
    pub fn clients(
        &self,
        processes: &dyn ProcessTable,
        names: &[&str],
    ) -> Result<Vec<RunningProgram>, Unknowable> {
        if self.root.is_dir() { processes.running_scripts(names) } else { Ok(Vec::new()) }
    }
}

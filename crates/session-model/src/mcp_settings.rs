use std::path::PathBuf;

use crate::ResumeSpec;

/// Where a harness lists the user's MCP servers, and its own commands for changing that list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct McpSettings {
    /// The file. It is TOML if its name says so, and else JSON.
    pub file: PathBuf,
    /// The key at its top under which each server has an entry.
    pub table: &'static str,
    /// What adds the [server](Self::SERVER), given its command as more arguments. With none, the file is edited.
    pub add: Option<ResumeSpec>,
    /// What removes it.
    pub remove: Option<ResumeSpec>,
}

impl McpSettings {
    /// The name of Towpath's server.
    pub const SERVER: &'static str = "towpath";

    /// The servers under `mcpServers` in this file.
    pub fn new(file: PathBuf) -> Self {
        Self { file, table: "mcpServers", add: None, remove: None }
    }

    /// The same, for a client that takes `mcp add NAME -- COMMAND` and `mcp remove NAME`, with these
    /// options before the name. `command` runs it with some arguments.
    #[must_use]
    pub fn with_commands(
        self,
        options: &[&str],
        command: impl Fn(Vec<&str>) -> ResumeSpec,
    ) -> Self {
        let add = command([&["mcp", "add"], options, &[Self::SERVER, "--"]].concat());
        let remove = command([&["mcp", "remove"], options, &[Self::SERVER]].concat());
        Self { add: Some(add), remove: Some(remove), ..self }
    }
}

//! The MCP tools that leave evidence. Every harness can call them, under a prefix of its own.

use serde::Deserialize;

use crate::{Text, ToolAction};

/// The arguments of an MCP tool that bear on what it does.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct McpArguments<'a> {
    /// A shell script.
    #[serde(borrow)]
    pub command: Text<'a>,
    /// A checkout.
    pub repo_path: Text<'a>,
    /// A commit's message.
    pub message: Text<'a>,
}

impl McpArguments<'_> {
    /// Hands `take` what the tool does with these arguments. Its name may begin with its server's.
    pub fn with_action<T>(self, tool: &str, take: impl FnOnce(ToolAction<'_>) -> T) -> T {
        let tool = tool.to_ascii_lowercase().replace(['-', '.'], "_");
        let is_any = |endings: &[&str]| endings.iter().any(|ending| tool.ends_with(ending));
        if is_any(&["create_pull_request", "createpullrequest", "create_pr"]) {
            return take(ToolAction::OpenPullRequest);
        }
        if is_any(&["git_commit"]) {
            let folder = self.repo_path.non_empty().unwrap_or(".".into());
            let argv =
                ["git".into(), "-C".into(), folder, "commit".into(), "-m".into(), self.message];
            return take(ToolAction::Exec(&argv));
        }
        let runs_commands = is_any(&["bash", "shell", "command", "exec", "terminal", "process"]);
        if runs_commands && !self.command.is_empty() {
            return take(ToolAction::ShellElsewhere(self.command));
        }
        take(ToolAction::Other)
    }
}

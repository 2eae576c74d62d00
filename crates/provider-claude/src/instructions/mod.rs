//! Which instruction files the client loads, and how its hooks and transcripts tell of them.

mod front_matter;
mod imports;
mod loader;
mod rules;
mod settings;
mod traces;

use std::path::{Path, PathBuf};

use towpath_prompt_state::{
    ClientContext, HookSupport, InstructionRules, LoadError, Report, ToolKind, Trace, Workspace,
};
use towpath_session_model::json;

use crate::ClaudeProvider;
use crate::record::ToolInput;

impl InstructionRules for ClaudeProvider {
    fn predict(&self, client: &ClientContext) -> Result<Report, LoadError> {
        Ok(loader::predict(self, client))
    }

    fn traces(&self, record: &[u8]) -> Vec<Trace> {
        traces::of(record)
    }

    fn withholds(&self, workspace: &Workspace, file: &Path) -> bool {
        settings::Settings::read(&self.root, &workspace.cwd).excludes(file)
    }

    fn hooks(&self) -> Option<HookSupport> {
        let tools = "Read|Edit|MultiEdit|Write|NotebookEdit";
        let mut hooks = HookSupport::new(self.root.join("settings.json"), tools);
        hooks.launch_variable = Some("CLAUDE_PROJECT_DIR");
        hooks.version_variable = Some("AI_AGENT");
        Some(hooks)
    }

    fn touches(&self, tool: &str, input: &[u8]) -> Vec<(ToolKind, PathBuf)> {
        let kind = match tool {
            "Read" | "NotebookRead" => ToolKind::Read,
            "Edit" | "MultiEdit" | "NotebookEdit" => ToolKind::Edit,
            "Write" => ToolKind::Write,
            _ => return Vec::new(),
        };
        let input: ToolInput<'_> = json::parse(input).unwrap_or_default();
        let file = input.file_path.non_empty().or(input.notebook_path.non_empty());
        Vec::from_iter(file.map(|file| (kind, PathBuf::from(&*file.decode()))))
    }
}

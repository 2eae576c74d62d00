//! The settings that change what is loaded. The client passes over a file that it cannot parse.

use std::fs;
use std::path::Path;

use globset::GlobMatcher;
use serde::Deserialize;
use towpath_session_model::Text;
use towpath_session_model::json::{self, Members};

use super::rules;

const MAX_BYTES: u64 = 64 << 20;
const PLUGINS: [&[u8]; 2] = [b"agents-md@builtin", b"cc-plugin-agents-md@builtin"];

/// The value of `instructionFiles`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Mode {
    #[default]
    ClaudeOrAgents,
    ClaudeAndAgents,
    ClaudeOnly,
    ManagedOnly,
}

#[derive(Default)]
pub(super) struct Settings {
    pub(super) mode: Mode,
    excludes: Vec<GlobMatcher>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SettingsFile<'a> {
    #[serde(borrow)]
    claude_md_excludes: Vec<Text<'a>>,
    plugin_configs: Members<'a, Plugin<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Plugin<'a> {
    #[serde(borrow)]
    options: PluginOptions<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PluginOptions<'a> {
    #[serde(borrow)]
    instruction_files: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answers<'a> {
    #[serde(borrow)]
    projects: Members<'a, ProjectAnswers>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ProjectAnswers {
    has_claude_md_external_includes_approved: bool,
}

impl Settings {
    pub(super) fn read(user: &Path, launch: &Path) -> Self {
        let mut settings = Self::default();
        let project = launch.join(".claude");
        for path in [
            user.join("settings.json"),
            project.join("settings.json"),
            project.join("settings.local.json"),
        ] {
            let text = read(&path);
            let file: SettingsFile<'_> = json::parse(text.as_bytes()).unwrap_or_default();
            let excludes = file.claude_md_excludes.iter();
            settings
                .excludes
                .extend(excludes.filter_map(|pattern| rules::glob(&pattern.decode(), false)));
            let plugins = file.plugin_configs.0.iter();
            for (_, plugin) in plugins.filter(|(name, _)| PLUGINS.contains(&name.as_written())) {
                settings.mode = match plugin.options.instruction_files.as_written() {
                    b"claude-md-and-agents-md" => Mode::ClaudeAndAgents,
                    b"claude-md" => Mode::ClaudeOnly,
                    b"managed-only" => Mode::ManagedOnly,
                    _ => Mode::ClaudeOrAgents,
                };
            }
        }
        settings
    }

    pub(super) fn excludes(&self, path: &Path) -> bool {
        self.excludes.iter().any(|glob| glob.is_match(path))
    }
}

/// Whether the user has let one of these folders import files from outside it.
pub(super) fn approves_outside_imports(answers: &Path, project: &[&Path]) -> bool {
    let text = read(answers);
    let Answers { projects } = json::parse(text.as_bytes()).unwrap_or_default();
    projects.0.iter().any(|(folder, answers)| {
        answers.has_claude_md_external_includes_approved
            && project.contains(&Path::new(&*folder.decode()))
    })
}

fn read(path: &Path) -> String {
    let is_readable = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_BYTES);
    let text = is_readable.then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default();
    text.trim_start_matches('\u{FEFF}').to_owned()
}

//! Which instruction files the client loads, and how its hooks and rollouts tell of them.

mod config;
mod loader;

use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::Deserialize;
use towpath_prompt_state::{
    ClientContext, HookSupport, InstructionRules, LoadError, Report, ToolKind, Trace, Workspace,
};
use towpath_provider_support::patch;
use towpath_session_model::Text;
use towpath_session_model::json;

use crate::CodexProvider;
use config::{Config, Trust};

const OVERRIDE: &str = "AGENTS.override.md";
const SIGNS: [&str; 3] = [r#""developer""#, r#""compacted""#, "forked_from_id"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    payload: Payload<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    content: Vec<Part<'a>>,
    forked_from_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    #[serde(borrow)]
    text: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PatchInput<'a> {
    #[serde(borrow)]
    command: Text<'a>,
}

impl InstructionRules for CodexProvider {
    fn predict(&self, client: &ClientContext) -> Result<Report, LoadError> {
        loader::predict(&self.root, client)
    }

    /// A rollout has the text that the client began with, and not the files that it came from.
    fn traces(&self, record: &[u8]) -> Vec<Trace> {
        if SIGNS.iter().all(|sign| memmem::find(record, sign.as_bytes()).is_none()) {
            return Vec::new();
        }
        let Record { kind, payload } = json::parse(record).unwrap_or_default();
        match (kind.as_written(), payload.role.as_written()) {
            (b"compacted", _) => vec![Trace::Compacted],
            (b"session_meta", _) => {
                let parent = payload.forked_from_id.non_empty();
                Vec::from_iter(parent.map(|id| Trace::ForkedFrom(id.decode().into_owned())))
            }
            (b"response_item", b"developer") => payload
                .content
                .iter()
                .map(|part| Trace::FromHook(part.text.decode().into_owned()))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn withholds(&self, workspace: &Workspace, file: &Path) -> bool {
        let is_untrusted = |config: Config| config.trust(workspace) == Some(Trust::Untrusted);
        (!file.ends_with(OVERRIDE) && file.with_file_name(OVERRIDE).is_file())
            || Config::read(&self.root).is_ok_and(is_untrusted)
    }

    fn hooks(&self) -> Option<HookSupport> {
        let mut hooks = HookSupport::new(self.root.join("hooks.json"), "apply_patch");
        hooks.override_name = Some(OVERRIDE);
        Some(hooks)
    }

    /// A patch from a code-mode script or a shell here-document is reported as one by itself is.
    fn touches(&self, tool: &str, input: &[u8]) -> Vec<(ToolKind, PathBuf)> {
        if !patch::is_tool(tool.as_bytes()) {
            return Vec::new();
        }
        let input: PatchInput<'_> = json::parse(input).unwrap_or_default();
        let command = input.command.decode();
        let sections = patch::sections(&command);
        let targets = sections.iter().flat_map(patch::Section::paths);
        targets.map(|target| (ToolKind::Edit, target.into())).collect()
    }
}

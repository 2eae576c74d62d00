//! Codex's session store: its rollouts, its writer locks and how to resume.
//!
//! [`CodexProvider`] reads what versions 0.25 to 0.177 write, and never writes to the store. It
//! does not open Codex's database, which holds nothing that the rollouts and the name index lack.
//!
//! ```
//! use towpath_provider_codex::CodexProvider;
//! use towpath_session_model::Provider;
//!
//! let provider = CodexProvider::in_home("/no/such/home".as_ref());
//! assert!(provider.root().ends_with(".codex"));
//! assert!(provider.discover().transcripts.is_empty());
//! ```

mod answers;
mod asides;
mod cell;
mod decoder;
mod flags;
mod inheritance;
mod input;
mod instructions;
mod layout;
mod live;
mod mcp;
mod names;
mod record;
mod report;
mod script;
mod status;
mod tools;
mod usage;

use std::path::{Path, PathBuf};

use toml_writer::{ToTomlValue, TomlStringBuilder};
use towpath_session_model::{
    Caller, Composer, Decoder, Discovery, Flag, Harness, LiveSessions, McpSettings, ProcessTable,
    Provider, ResumeRequest, ResumeSpec, Role, Screen, Session, StartRequest, Transcript,
};

/// The name that users type.
pub const HARNESS: Harness = Harness::new("codex");
/// The name that its makers give it.
pub const TITLE: &str = "Codex";
/// The variable that moves Codex's folder.
pub const ROOT_VARIABLE: &str = "CODEX_HOME";

/// Codex has no one switch for its tools. The sandbox guards whatever these leave on.
const NO_TOOLS: [&str; 7] = [
    "features.shell_tool=false",
    "features.view_image=false",
    "features.multi_agent=false",
    "features.apps=false",
    "features.plugins=false",
    "features.hooks=false",
    "web_search=disabled",
];

/// The folders of the store in which an agent writes what it is to remember.
const AGENT_FOLDERS: [&str; 2] = ["automations", "memories"];

/// The sessions under one Codex home folder.
#[derive(Clone, Debug)]
pub struct CodexProvider {
    root: PathBuf,
    is_default: bool,
}

impl CodexProvider {
    /// The store that Codex uses when [`ROOT_VARIABLE`] is not set.
    pub fn in_home(home: &Path) -> Self {
        Self { root: home.join(".codex"), is_default: true }
    }

    /// The store at `root`. Resuming sets [`ROOT_VARIABLE`] to it.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), is_default: false }
    }

    fn command<'a>(
        &self,
        words: impl IntoIterator<Item = &'a str>,
        request: &ResumeRequest,
    ) -> ResumeSpec {
        let mut spec = ResumeSpec::new(words, request);
        if !self.is_default {
            spec.env.insert(ROOT_VARIABLE.to_owned(), self.root.to_string_lossy().into_owned());
        }
        spec
    }
}

impl Provider for CodexProvider {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn root(&self) -> &Path {
        &self.root
    }

    fn discover(&self) -> Discovery {
        layout::discover(&self.root)
    }

    fn decoder(&self, transcript: &Transcript) -> Box<dyn Decoder> {
        match transcript.role {
            Role::Index => Box::new(names::NameIndexDecoder),
            _ => Box::new(decoder::RolloutDecoder::default()),
        }
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        let verb = if request.fork { "fork" } else { "resume" };
        // Without `-C` the client stops to ask which folder to use.
        let cwd = request.cwd.to_string_lossy();
        let hooks = hook_settings(None, request.on_turn_end.as_deref());
        let settings = hooks.iter().flat_map(|hook| ["-c", hook]);
        self.command(
            ["codex", verb, session.id.as_str(), "-C", &cwd].into_iter().chain(settings),
            request,
        )
    }

    fn start(&self, request: &StartRequest) -> Option<ResumeSpec> {
        let hooks = hook_settings(request.on_ready.as_deref(), request.on_turn_end.as_deref());
        let is_overridden = |hook: &String| {
            let key = hook.split_inclusive('=').next().unwrap_or_default();
            request.arguments.iter().any(|argument| argument.contains(key))
        };
        if hooks.iter().any(is_overridden) {
            return None;
        }
        let settings = hooks.iter().flat_map(|hook| ["-c", hook]);
        Some(self.command(["codex"].into_iter().chain(settings), &request.into()))
    }

    fn is_called_by(&self, session: &Session, caller: Caller<'_>) -> bool {
        (caller.variable)("CODEX_THREAD_ID").is_some_and(|id| id == session.id.as_str())
    }

    fn flags(&self) -> &'static [Flag] {
        flags::FLAGS
    }

    fn tool_variables(&self) -> &'static [&'static str] {
        flags::TOOL_VARIABLES
    }

    fn fork_needs_parent(&self) -> bool {
        true
    }

    /// After `/new` or `/clear` the old thread stays loaded, and only the screen tells: no prompt
    /// follows the banner.
    fn composer(&self, screen: &Screen) -> Composer {
        match screen.above_composer().rsplit_once(">_ OpenAI Codex") {
            Some((_, history)) if !history.contains("\n›") => Composer::NewConversation,
            _ => screen.composer('›'),
        }
    }

    fn live_sessions<'p>(&self, processes: &'p dyn ProcessTable) -> Box<dyn LiveSessions + 'p> {
        live::Writers::find(&self.root, processes)
            .map_or_else(|reason| Box::new(reason) as _, |found| Box::new(found) as _)
    }

    fn is_scratch(&self, folder: &Path) -> bool {
        let below = folder.strip_prefix(&self.root);
        below.is_ok_and(|below| AGENT_FOLDERS.iter().any(|name| below.starts_with(name)))
    }

    fn mcp_settings(&self) -> Option<McpSettings> {
        let command = |words: Vec<&str>| {
            self.command(["codex"].into_iter().chain(words), &ResumeRequest::new("/"))
        };
        let mut settings =
            McpSettings::new(self.root.join("config.toml")).with_commands(&[], command);
        settings.table = "mcp_servers";
        Some(settings)
    }

    fn model_maker(&self, model: &str) -> Option<&'static str> {
        (model.starts_with("gpt-") || model.starts_with("codex-")).then_some("openai")
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".codex", ".agents", "AGENTS.md", "AGENTS.override.md"]
    }

    fn one_shot(&self, cwd: &Path) -> Option<ResumeSpec> {
        let exec =
            ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"];
        let servers = Vec::from_iter(
            server_names(&self.root).map(|name| format!("mcp_servers.{name}.enabled=false")),
        );
        let settings = NO_TOOLS.into_iter().chain(servers.iter().map(String::as_str));
        let settings = settings.flat_map(|setting| ["-c", setting]);
        Some(self.command(exec.into_iter().chain(settings).chain(["-"]), &ResumeRequest::new(cwd)))
    }
}

/// The user's MCP servers, which can only be turned off one by one. Codex itself refuses a file that is damaged.
fn server_names(root: &Path) -> impl Iterator<Item = String> {
    #[derive(Default, serde::Deserialize)]
    #[serde(default)]
    struct Config {
        mcp_servers: std::collections::BTreeMap<String, serde::de::IgnoredAny>,
    }
    let text = std::fs::read_to_string(root.join("config.toml")).unwrap_or_default();
    toml::from_str::<Config>(&text).unwrap_or_default().mcp_servers.into_keys()
}

/// `notify` would take the place of the user's own, and is also called for threads on the side.
fn hook_settings(on_ready: Option<&str>, on_turn_end: Option<&str>) -> Vec<String> {
    let handler = |command: &str| {
        let command = TomlStringBuilder::new(command).as_basic().to_toml_value();
        format!(r#"hooks=[{{type="command",command={command}}}]"#)
    };
    let mut settings = Vec::new();
    if let Some(command) = on_ready {
        settings
            .push(format!(r#"hooks.SessionStart=[{{matcher="startup",{}}}]"#, handler(command)));
    }
    if let Some(command) = on_turn_end {
        settings.push(format!("hooks.Stop=[{{{}}}]", handler(command)));
    }
    settings
}

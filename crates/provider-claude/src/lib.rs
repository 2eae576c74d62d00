//! Claude Code's session store: its transcripts, its live records and how to resume.
//!
//! [`ClaudeProvider`] reads what versions 1.0 to 2.1 write, and never writes to the store.
//!
//! ```
//! use towpath_provider_claude::ClaudeProvider;
//! use towpath_session_model::Provider;
//!
//! let provider = ClaudeProvider::in_home("/no/such/home".as_ref());
//! assert!(provider.root().ends_with(".claude"));
//! assert!(provider.discover().transcripts.is_empty());
//! ```

mod answers;
mod decoder;
mod flags;
mod hooks;
mod input;
mod instructions;
mod layout;
mod live;
mod queue;
mod record;
mod retention;
mod title_file;
mod tools;
mod version;

use std::path::{Path, PathBuf};
use std::time::Duration;

use towpath_session_model::{
    Caller, Composer, Decoder, Discovery, Flag, Harness, LiveSessions, McpSettings, ProcessTable,
    Provider, ResumeRequest, ResumeSpec, Role, Screen, Session, SessionState, StartRequest,
    Transcript,
};

/// The name that users type.
pub const HARNESS: Harness = Harness::new("claude");
/// The name that its makers give it.
pub const TITLE: &str = "Claude Code";
/// The variable that moves Claude Code's folder.
pub const ROOT_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

/// Where an organization puts the settings that win over the user's.
pub const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

/// No tool, MCP server, skill or hook, and none of the client's long instructions for coding.
const ONE_SHOT: [&str; 11] = [
    "claude",
    "-p",
    "--tools",
    "",
    "--no-session-persistence",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--settings",
    r#"{"disableAllHooks":true}"#,
    "--system-prompt",
    "Answer in plain text.",
];

/// Even after `--`, a prompt that is one of these words runs the client's command of that name.
const COMMANDS: &str = "accept-program agents attach auth auto-mode config doctor gateway import install kill logs mcp \
                        plugin plugins purge respawn rm setup-token stop ultrareview update upgrade";

/// The sessions under one Claude Code configuration folder.
#[derive(Clone, Debug)]
pub struct ClaudeProvider {
    root: PathBuf,
    is_default: bool,
    home: Option<PathBuf>,
    managed: Option<PathBuf>,
}

impl ClaudeProvider {
    /// The store that Claude Code uses when [`ROOT_VARIABLE`] is not set.
    pub fn in_home(home: &Path) -> Self {
        Self {
            root: home.join(".claude"),
            is_default: true,
            home: Some(home.to_owned()),
            managed: None,
        }
    }

    /// The store at `root`. Resuming sets [`ROOT_VARIABLE`] to it.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), is_default: false, home: None, managed: None }
    }

    /// The same store, for a user whose `~` in an import is this folder.
    #[must_use]
    pub fn with_home(self, home: Option<PathBuf>) -> Self {
        Self { home, ..self }
    }

    /// The same store, on a machine whose [`MANAGED_FOLDER`] is this one.
    #[must_use]
    pub fn with_managed_folder(self, folder: PathBuf) -> Self {
        Self { managed: Some(folder), ..self }
    }

    /// Where the client keeps what the user has answered to its questions.
    fn answers_file(&self) -> PathBuf {
        if self.is_default {
            self.root.with_extension("json")
        } else {
            self.root.join(".claude.json")
        }
    }

    fn command<'a>(
        &self,
        words: impl IntoIterator<Item = &'a str>,
        request: &ResumeRequest,
    ) -> ResumeSpec {
        let mut spec = ResumeSpec::new(words, request);
        // Naming even the default folder makes the client look for its sign-in somewhere else.
        if !self.is_default {
            spec.env.insert(ROOT_VARIABLE.to_owned(), self.root.to_string_lossy().into_owned());
        }
        spec
    }
}

impl Provider for ClaudeProvider {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn root(&self) -> &Path {
        &self.root
    }

    fn discover(&self) -> Discovery {
        let mut found = layout::discover(&self.root.join("projects"));
        retention::read(&self.root, self.managed.as_deref(), &mut found);
        found
    }

    fn project_retention(&self, folders: &[&Path]) -> Option<Duration> {
        retention::shortest_in(&self.root, self.managed.as_deref(), folders)
    }

    fn decoder(&self, transcript: &Transcript) -> Box<dyn Decoder> {
        match transcript.role {
            Role::Index => Box::new(title_file::TitleDecoder(transcript.id.clone())),
            _ => Box::new(decoder::ClaudeDecoder::new(transcript)),
        }
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        let command = ["claude", "--resume", session.id.as_str()];
        let fork = request.fork.then_some("--fork-session");
        let settings = hooks::settings(None, request.on_turn_end.as_deref());
        let settings = settings.iter().flat_map(|settings| ["--settings", settings]);
        self.command(command.into_iter().chain(fork).chain(settings), request)
    }

    fn start(&self, request: &StartRequest) -> Option<ResumeSpec> {
        let settings = hooks::settings(request.on_ready.as_deref(), request.on_turn_end.as_deref());
        // The client runs these as well as those in the user's files, but takes only one `--settings`.
        let is_settings = |argument: &String| argument.split('=').next() == Some("--settings");
        if settings.is_some() && request.arguments.iter().any(is_settings) {
            return None;
        }
        let mut launch = ResumeRequest::from(request);
        if let Some(prompt) =
            launch.prompt.as_mut().filter(|prompt| COMMANDS.split(' ').any(|word| word == *prompt))
        {
            prompt.push(' ');
        }
        let settings = settings.iter().flat_map(|settings| ["--settings", settings]);
        let mut words: Vec<&str> = ["claude"].into_iter().chain(settings).collect();
        if request.distrusts_project {
            words.extend(["--setting-sources", "user", "--strict-mcp-config"]);
        }
        Some(self.command(words, &launch))
    }

    fn is_called_by(&self, session: &Session, caller: Caller<'_>) -> bool {
        // A sandbox hides the client, and what it says of itself is all there is to go by.
        if session.state == SessionState::Unknown {
            return (caller.variable)("CLAUDE_CODE_SESSION_ID")
                .is_some_and(|id| id == session.id.as_str());
        }
        (caller.variable)("CLAUDECODE").is_some()
            && session.clients.iter().any(|client| (caller.descends_from)(client.pid))
    }

    fn flags(&self) -> &'static [Flag] {
        flags::FLAGS
    }

    fn tool_variables(&self) -> &'static [&'static str] {
        flags::TOOL_VARIABLES
    }

    fn composer(&self, screen: &Screen) -> Composer {
        screen.composer('❯')
    }

    fn live_sessions<'p>(&self, processes: &'p dyn ProcessTable) -> Box<dyn LiveSessions + 'p> {
        Box::new(live::LiveRecords::read(&self.root.join("sessions"), processes))
    }

    fn companions(&self, transcript: &Path) -> Vec<PathBuf> {
        vec![transcript.with_extension("")]
    }

    fn is_stored_for(&self, transcript: &Path, folder: &Path) -> Option<bool> {
        Some(layout::is_stored_for(transcript, folder))
    }

    fn is_scratch(&self, folder: &Path) -> bool {
        layout::is_scratch(&self.root, folder)
    }

    fn mcp_settings(&self) -> Option<McpSettings> {
        let command = |words: Vec<&str>| {
            self.command(["claude"].into_iter().chain(words), &ResumeRequest::new("/"))
        };
        Some(McpSettings::new(self.answers_file()).with_commands(&["--scope", "user"], command))
    }

    fn model_maker(&self, model: &str) -> Option<&'static str> {
        model.starts_with("claude-").then_some("anthropic")
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".claude", ".mcp.json", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"]
    }

    fn one_shot(&self, cwd: &Path) -> Option<ResumeSpec> {
        Some(self.command(ONE_SHOT, &ResumeRequest::new(cwd)))
    }
}

//! GitHub Copilot CLI's session store: its events, its locks and how to resume.
//!
//! [`CopilotProvider`] does not open the client's database, which is made from the events.
//!
//! ```
//! use towpath_provider_copilot::CopilotProvider;
//! use towpath_session_model::Provider;
//!
//! let provider = CopilotProvider::in_home("/no/such/home".as_ref());
//! assert!(provider.root().ends_with(".copilot"));
//! assert!(provider.discover().transcripts.is_empty());
//! ```

mod decoder;
mod flags;
mod layout;
mod live;
mod tools;
mod usage;
mod workspace;

use std::path::{Path, PathBuf};

use towpath_provider_support::{Store, is_only_client_of};
use towpath_session_model::{
    Abilities, Caller, Decoder, Discovery, Flag, Harness, LiveSessions, McpSettings, ProcessTable,
    Provider, ResumeRequest, ResumeSpec, Role, RunningProgram, Session, StartRequest, Transcript,
    Unknowable,
};

/// The name that users type.
pub const HARNESS: Harness = Harness::new("copilot");
/// The name that its makers give it.
pub const TITLE: &str = "Copilot CLI";
/// The variable that moves Copilot CLI's folder.
pub const ROOT_VARIABLE: &str = "COPILOT_HOME";

const PROGRAM: &str = "copilot";
const PROMPT: &str = "--interactive";

/// The sessions under one Copilot CLI folder.
#[derive(Clone, Debug)]
pub struct CopilotProvider {
    store: Store,
}

impl CopilotProvider {
    /// The store that Copilot CLI uses when [`ROOT_VARIABLE`] is not set.
    pub fn in_home(home: &Path) -> Self {
        Self { store: Store::new(home.join(".copilot")) }
    }

    /// The store at `root`. Resuming sets [`ROOT_VARIABLE`] to it.
    pub fn at(root: &Path) -> Self {
        Self { store: Store::new(root.to_owned()).with_variable(ROOT_VARIABLE, root) }
    }
}

impl Provider for CopilotProvider {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn root(&self) -> &Path {
        self.store.root()
    }

    fn discover(&self) -> Discovery {
        layout::discover(self.root())
    }

    fn decoder(&self, transcript: &Transcript) -> Box<dyn Decoder> {
        match transcript.role {
            Role::Index => Box::new(workspace::NameDecoder(transcript.id.clone())),
            _ => Box::new(decoder::EventDecoder::default()),
        }
    }

    fn abilities(&self) -> Abilities {
        Abilities { can_fork: false, can_move: false, can_move_fork: false, takes_hooks: false }
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        self.store.command_with_prompt_as(
            PROMPT,
            [PROGRAM, &format!("--resume={}", session.id)],
            request,
        )
    }

    fn start(&self, request: &StartRequest) -> Option<ResumeSpec> {
        Some(self.store.command_with_prompt_as(PROMPT, [PROGRAM], &request.into()))
    }

    fn clients(&self, processes: &dyn ProcessTable) -> Result<Vec<RunningProgram>, Unknowable> {
        self.store.clients(processes, &[PROGRAM, "@github/copilot"])
    }

    fn is_called_by(&self, session: &Session, caller: Caller<'_>) -> bool {
        // One process can hold several sessions.
        let is_another = (caller.variable)("COPILOT_AGENT_SESSION_ID")
            .is_some_and(|id| id != session.id.as_str());
        is_only_client_of(session, caller) && (session.clients.is_empty() || !is_another)
    }

    fn flags(&self) -> &'static [Flag] {
        flags::FLAGS
    }

    fn tool_variables(&self) -> &'static [&'static str] {
        flags::TOOL_VARIABLES
    }

    fn cuts_transcripts(&self) -> bool {
        true
    }

    fn live_sessions<'p>(&self, processes: &'p dyn ProcessTable) -> Box<dyn LiveSessions + 'p> {
        match self
            .clients(processes)
            .and_then(|running| live::find(self.root(), processes, &running))
        {
            Ok(clients) => Box::new(clients),
            Err(reason) => Box::new(reason),
        }
    }

    fn companions(&self, transcript: &Path) -> Vec<PathBuf> {
        layout::companions(transcript)
    }

    fn is_scratch(&self, folder: &Path) -> bool {
        folder.starts_with(self.root().join(layout::SESSIONS))
    }

    fn mcp_settings(&self) -> Option<McpSettings> {
        Some(self.store.mcp_settings(self.root().join("mcp-config.json"), PROGRAM, &[]))
    }

    fn model_maker(&self, model: &str) -> Option<&'static str> {
        towpath_provider_support::model_maker(model)
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[
            ".github/agents",
            ".github/copilot",
            ".github/copilot-instructions.md",
            ".github/extensions",
            ".github/hooks",
            ".github/instructions",
            ".github/lsp.json",
            ".github/mcp.json",
            ".github/skills",
            ".vscode/mcp.json",
            ".agents",
            ".claude",
            ".mcp.json",
            "AGENTS.md",
            "CLAUDE.md",
            "GEMINI.md",
        ]
    }
}

//! Gemini CLI's session store: its chats, how long they last, and how to resume.
//!
//! [`GeminiProvider`] reads both the lines of current versions and the documents of older ones.
//!
//! ```
//! use towpath_provider_gemini::GeminiProvider;
//! use towpath_session_model::Provider;
//!
//! let provider = GeminiProvider::in_home("/no/such/home".as_ref());
//! assert!(provider.root().ends_with(".gemini"));
//! assert!(provider.discover().transcripts.is_empty());
//! ```

mod decoder;
mod flags;
mod layout;
mod retention;
mod tools;

use std::path::Path;

use towpath_provider_support::{Clients, Reach, Store, is_only_client_of, option_value};
use towpath_session_model::{
    Abilities, Caller, Decoder, Discovery, Flag, Harness, LiveSessions, McpSettings, ProcessTable,
    Provider, ResumeRequest, ResumeSpec, RunningProgram, Session, SessionId, StartRequest,
    Transcript, Unknowable,
};

/// The name that users type.
pub const HARNESS: Harness = Harness::new("gemini");
/// The name that its makers give it.
pub const TITLE: &str = "Gemini CLI";
/// The variable that stands in for the home folder.
pub const ROOT_VARIABLE: &str = "GEMINI_CLI_HOME";

const PROGRAM: &str = "gemini";
const PROMPT: &str = "--prompt-interactive";

/// The sessions under one `.gemini` folder.
#[derive(Clone, Debug)]
pub struct GeminiProvider {
    store: Store,
}

impl GeminiProvider {
    /// The store that Gemini CLI uses when [`ROOT_VARIABLE`] is not set.
    pub fn in_home(home: &Path) -> Self {
        Self { store: Store::new(home.join(".gemini")) }
    }

    /// The store that it uses when that is `home`. Resuming sets it so.
    pub fn at(home: &Path) -> Self {
        Self { store: Self::in_home(home).store.with_variable(ROOT_VARIABLE, home) }
    }
}

impl Provider for GeminiProvider {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn root(&self) -> &Path {
        self.store.root()
    }

    fn discover(&self) -> Discovery {
        let mut found = layout::discover(self.root());
        if !found.transcripts.is_empty() {
            found.retention = retention::read(self.root());
        }
        found
    }

    fn decoder(&self, transcript: &Transcript) -> Box<dyn Decoder> {
        Box::new(decoder::ChatDecoder::new(layout::folder_of(transcript), transcript.role))
    }

    fn is_folder_record(&self, sidecar: &Path) -> bool {
        sidecar.ends_with(layout::FOLDER_RECORD)
    }

    fn abilities(&self) -> Abilities {
        Abilities { can_fork: true, can_move: false, can_move_fork: true, takes_hooks: false }
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        let file = session.transcripts.last().map(|file| file.to_string_lossy());
        // Loading a session from its file copies it into a new one.
        let words = match &file {
            Some(file) if request.fork => [PROGRAM, "--session-file", file],
            _ => [PROGRAM, "--resume", session.id.as_str()],
        };
        self.store.command_with_prompt_as(PROMPT, words, request)
    }

    fn start(&self, request: &StartRequest) -> Option<ResumeSpec> {
        Some(self.store.command_with_prompt_as(PROMPT, [PROGRAM], &request.into()))
    }

    fn clients(&self, processes: &dyn ProcessTable) -> Result<Vec<RunningProgram>, Unknowable> {
        self.store.clients(processes, &[PROGRAM, "@google/gemini-cli"])
    }

    fn is_called_by(&self, session: &Session, caller: Caller<'_>) -> bool {
        is_only_client_of(session, caller)
    }

    fn flags(&self) -> &'static [Flag] {
        flags::FLAGS
    }

    fn tool_variables(&self) -> &'static [&'static str] {
        flags::TOOL_VARIABLES
    }

    fn live_sessions<'p>(&self, processes: &'p dyn ProcessTable) -> Box<dyn LiveSessions + 'p> {
        match self.clients(processes) {
            Ok(running) => {
                Box::new(Clients::new(processes, PROGRAM, Reach::OwnFolder, &running, named_by))
            }
            Err(reason) => Box::new(reason),
        }
    }

    fn is_scratch(&self, folder: &Path) -> bool {
        folder.starts_with(self.root().join("tmp"))
    }

    fn mcp_settings(&self) -> Option<McpSettings> {
        let mut settings = self.store.mcp_settings(
            self.root().join("settings.json"),
            PROGRAM,
            &["--scope", "user"],
        );
        // It takes the server's program as an argument of its own.
        settings.add.as_mut()?.argv.pop();
        Some(settings)
    }

    fn model_maker(&self, model: &str) -> Option<&'static str> {
        towpath_provider_support::model_maker(model)
    }

    /// It takes its own variables, such as the model's address, from a project's `.env`.
    fn project_files(&self) -> &'static [&'static str] {
        &[".gemini", ".agents", ".env", "GEMINI.md"]
    }
}

fn named_by(arguments: &[String]) -> Option<SessionId> {
    option_value(arguments, &["--resume", "-r", "--session-id"])?.parse().ok()
}

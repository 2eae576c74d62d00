//! Pi's session store: its session files, and how to resume.
//!
//! [`PiProvider`] reports every branch of a session's tree, since going back restores no file.
//!
//! ```
//! use towpath_provider_pi::PiProvider;
//! use towpath_session_model::Provider;
//!
//! let provider = PiProvider::in_home("/no/such/home".as_ref());
//! assert!(provider.root().ends_with(".pi/agent"));
//! assert!(provider.discover().transcripts.is_empty());
//! ```

mod decoder;
mod flags;
mod layout;

use std::path::{Path, PathBuf};

use towpath_provider_support::{Clients, Reach, Store, is_only_client_of};
use towpath_session_model::{
    Abilities, Caller, Decoder, Discovery, Flag, Harness, LiveSessions, McpSettings, ProcessTable,
    Provider, ResumeRequest, ResumeSpec, RunningProgram, Session, StartRequest, Transcript,
    Unknowable,
};

/// The name that users type.
pub const HARNESS: Harness = Harness::new("pi");
/// The name that its makers give it.
pub const TITLE: &str = "Pi";
/// The variable that moves Pi's folder.
pub const ROOT_VARIABLE: &str = "PI_CODING_AGENT_DIR";
/// The variable that moves only its sessions.
pub const SESSIONS_VARIABLE: &str = "PI_CODING_AGENT_SESSION_DIR";

const PROGRAM: &str = "pi";

/// The sessions under one Pi folder.
#[derive(Clone, Debug)]
pub struct PiProvider {
    store: Store,
    sessions: PathBuf,
}

impl PiProvider {
    /// The store that Pi uses when [`ROOT_VARIABLE`] is not set.
    pub fn in_home(home: &Path) -> Self {
        Self::of(Store::new(home.join(".pi/agent")))
    }

    /// The store at `root`. Resuming sets [`ROOT_VARIABLE`] to it.
    pub fn at(root: &Path) -> Self {
        Self::of(Store::new(root.to_owned()).with_variable(ROOT_VARIABLE, root))
    }

    fn of(store: Store) -> Self {
        Self { sessions: store.root().join("sessions"), store }
    }

    /// The second store that Pi has if its sessions have been moved: to the folder that
    /// [`SESSIONS_VARIABLE`] names, else to the one in its settings.
    pub fn moved_sessions(&self, variable: Option<&Path>, home: Option<&Path>) -> Option<Self> {
        let folder = variable
            .map(Path::to_owned)
            .or_else(|| layout::folder_in_settings(self.root(), home))?;
        if folder.starts_with(&self.sessions) {
            return None;
        }
        let store =
            self.store.clone().moved_to(folder.clone()).with_variable(SESSIONS_VARIABLE, &folder);
        Some(Self { store, sessions: folder })
    }

    fn command<'a>(
        &self,
        words: impl IntoIterator<Item = &'a str>,
        request: &ResumeRequest,
    ) -> ResumeSpec {
        let mut request = request.clone();
        // An argument that begins so names a file to attach.
        if let Some(prompt) = request.prompt.as_mut().filter(|prompt| prompt.starts_with('@')) {
            prompt.insert(0, ' ');
        }
        self.store.command(words, &request)
    }
}

impl Provider for PiProvider {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn root(&self) -> &Path {
        self.store.root()
    }

    fn discover(&self) -> Discovery {
        layout::discover(&self.sessions)
    }

    fn decoder(&self, _: &Transcript) -> Box<dyn Decoder> {
        Box::new(decoder::SessionDecoder::default())
    }

    fn abilities(&self) -> Abilities {
        Abilities { can_fork: true, can_move: false, can_move_fork: true, takes_hooks: false }
    }

    /// Given an id, the client may offer to fork instead.
    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        let file = session.transcripts.last().map(|file| file.to_string_lossy());
        let option = if request.fork { "--fork" } else { "--session" };
        self.command([PROGRAM, option, file.as_deref().unwrap_or(session.id.as_str())], request)
    }

    fn start(&self, request: &StartRequest) -> Option<ResumeSpec> {
        let guard = request.distrusts_project.then_some("--no-approve");
        Some(self.command([PROGRAM].into_iter().chain(guard), &request.into()))
    }

    fn clients(&self, processes: &dyn ProcessTable) -> Result<Vec<RunningProgram>, Unknowable> {
        self.store.clients(processes, &[PROGRAM])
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

    /// It hides its arguments, so none is ever known to be running.
    fn live_sessions<'p>(&self, processes: &'p dyn ProcessTable) -> Box<dyn LiveSessions + 'p> {
        match self.clients(processes) {
            Ok(running) => {
                Box::new(Clients::new(processes, PROGRAM, Reach::Anywhere, &running, |_| None))
            }
            Err(reason) => Box::new(reason),
        }
    }

    fn mcp_settings(&self) -> Option<McpSettings> {
        // A store of sessions that were moved has no settings.
        (self.sessions != self.root())
            .then(|| self.store.mcp_settings(self.root().join("mcp.json"), PROGRAM, &[]))
    }

    fn model_maker(&self, model: &str) -> Option<&'static str> {
        towpath_provider_support::model_maker(model)
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".pi", ".agents", "AGENTS.md", "AGENTS.override.md", "CLAUDE.md"]
    }
}

//! Kiro CLI's session stores: its files, its locks, its database and how to resume.
//!
//! The client is closed and could not be run, so [`KiroProvider`] rests on published sessions and on
//! documentation, and reports any shape that it does not know.
//!
//! ```
//! use towpath_provider_kiro::KiroProvider;
//! use towpath_session_model::Provider;
//!
//! let provider = KiroProvider::in_home("/no/such/home".as_ref());
//! assert!(provider.root().ends_with(".kiro"));
//! assert!(provider.discover().transcripts.is_empty());
//! ```

mod classic;
mod editor;
mod flags;
mod layout;
mod terminal;
mod tools;

use std::io;
use std::path::{Path, PathBuf};

use towpath_provider_support::database::log_of;
use towpath_provider_support::{Store, is_only_client_of};
use towpath_session_model::{
    Abilities, Caller, Decoder, Discovery, Flag, Harness, LiveSessions, McpSettings, ProcessTable,
    Provider, ResumeRequest, ResumeSpec, RunningProgram, Session, StartRequest, Transcript,
    Unknowable,
};

/// The name that users type.
pub const HARNESS: Harness = Harness::new("kiro");
/// The name that its makers give it.
pub const TITLE: &str = "Kiro CLI";
/// The variable that moves Kiro's folder.
pub const ROOT_VARIABLE: &str = "KIRO_HOME";

const PROGRAM: &str = "kiro-cli";

/// The sessions under one Kiro folder, and in the database of its classic interface.
#[derive(Clone, Debug)]
pub struct KiroProvider {
    store: Store,
    database: Option<PathBuf>,
}

impl KiroProvider {
    /// The store that Kiro uses when [`ROOT_VARIABLE`] is not set.
    pub fn in_home(home: &Path) -> Self {
        Self { store: Store::new(home.join(".kiro")), database: None }
    }

    /// The store at `root`. Resuming sets [`ROOT_VARIABLE`] to it.
    pub fn at(root: &Path) -> Self {
        Self {
            store: Store::new(root.to_owned()).with_variable(ROOT_VARIABLE, root),
            database: None,
        }
    }

    /// The same, with the database that is below the system's folder for programs' data.
    #[must_use]
    pub fn with_data_folder(self, data: Option<PathBuf>) -> Self {
        Self { database: data.map(|data| data.join("kiro-cli/data.sqlite3")), ..self }
    }
}

impl Provider for KiroProvider {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn root(&self) -> &Path {
        self.store.root()
    }

    fn discover(&self) -> Discovery {
        let mut found = layout::discover(self.root());
        if let Some(database) = self.database.as_ref().filter(|database| database.exists()) {
            classic::add_sessions(&mut found, database);
        }
        found
    }

    fn export_rows(&self, transcript: &Transcript) -> io::Result<Vec<u8>> {
        classic::export(transcript)
    }

    fn watched_files(&self) -> Vec<PathBuf> {
        self.database.iter().flat_map(|database| [database.clone(), log_of(database)]).collect()
    }

    fn decoder(&self, transcript: &Transcript) -> Box<dyn Decoder> {
        let sidecar =
            transcript.sidecar.as_ref().and_then(|sidecar| sidecar.read().ok()).unwrap_or_default();
        match layout::interface_of(transcript) {
            layout::Interface::Terminal => Box::new(terminal::LogDecoder::new(&sidecar)),
            layout::Interface::Editor => Box::new(editor::MessageDecoder::new(sidecar)),
            layout::Interface::Classic => Box::new(classic::HistoryDecoder::default()),
        }
    }

    fn abilities(&self) -> Abilities {
        Abilities { can_fork: false, can_move: true, can_move_fork: false, takes_hooks: false }
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        self.store.command([PROGRAM, "chat", "--resume-id", session.id.as_str()], request)
    }

    fn start(&self, request: &StartRequest) -> Option<ResumeSpec> {
        Some(self.store.command([PROGRAM, "chat"], &request.into()))
    }

    fn clients(&self, processes: &dyn ProcessTable) -> Result<Vec<RunningProgram>, Unknowable> {
        let names = [PROGRAM, "kiro-cli-chat"];
        if self.database.as_ref().is_some_and(|database| database.exists()) {
            return processes.running_scripts(&names);
        }
        self.store.clients(processes, &names)
    }

    fn is_called_by(&self, session: &Session, caller: Caller<'_>) -> bool {
        is_only_client_of(session, caller)
    }

    fn flags(&self) -> &'static [Flag] {
        flags::FLAGS
    }

    fn writes_turns_late(&self) -> bool {
        true
    }

    fn live_sessions<'p>(&self, processes: &'p dyn ProcessTable) -> Box<dyn LiveSessions + 'p> {
        match self
            .clients(processes)
            .and_then(|running| layout::clients(self.root(), processes, &running))
        {
            Ok(clients) => Box::new(clients),
            Err(reason) => Box::new(reason),
        }
    }

    fn mcp_settings(&self) -> Option<McpSettings> {
        Some(McpSettings::new(self.root().join("settings/mcp.json")))
    }

    fn model_maker(&self, model: &str) -> Option<&'static str> {
        towpath_provider_support::model_maker(model)
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".kiro", ".amazonq", "AGENTS.md", "AmazonQ.md"]
    }
}

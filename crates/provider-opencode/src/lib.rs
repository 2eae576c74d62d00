//! OpenCode's session store: its database, the files that came before that, and how to resume.
//!
//! [`OpenCodeProvider`] exports one session at a time as JSON lines. It reads only the tables that hold
//! sessions, since the database also has the user's sign-in.
//!
//! ```
//! use towpath_provider_opencode::OpenCodeProvider;
//! use towpath_session_model::Provider;
//!
//! let provider = OpenCodeProvider::in_home("/no/such/home".as_ref());
//! assert!(provider.root().ends_with("opencode"));
//! assert!(provider.discover().transcripts.is_empty());
//! ```

mod database;
mod decoder;
mod export;
mod files;
mod flags;
mod tools;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use towpath_provider_support::database::log_of;
use towpath_provider_support::{Clients, Reach, Store, is_only_client_of, option_value};
use towpath_session_model::{
    Abilities, Caller, Decoder, Discovery, Flag, Harness, Import, LiveSessions, McpSettings,
    ProcessTable, Provider, ResumeRequest, ResumeSpec, RunningProgram, Session, SessionId,
    StartRequest, Transcript, Unknowable,
};

/// The name that users type.
pub const HARNESS: Harness = Harness::new("opencode");
/// The name that its makers give it.
pub const TITLE: &str = "OpenCode";
/// The variable that names the folder that OpenCode's is in.
pub const ROOT_VARIABLE: &str = "XDG_DATA_HOME";
/// The variable that names another database.
pub const DATABASE_VARIABLE: &str = "OPENCODE_DB";

const PROGRAM: &str = "opencode";
const DATABASE: &str = "opencode.db";

/// The sessions under one OpenCode data folder.
#[derive(Clone, Debug)]
pub struct OpenCodeProvider {
    store: Store,
    chosen_database: Option<PathBuf>,
    settings_folder: Option<PathBuf>,
}

impl OpenCodeProvider {
    /// The store that OpenCode uses when [`ROOT_VARIABLE`] is not set.
    pub fn in_home(home: &Path) -> Self {
        Self {
            store: Store::new(home.join(".local/share/opencode")),
            chosen_database: None,
            settings_folder: None,
        }
    }

    /// The store that it uses when that is `data`. Resuming sets it so.
    pub fn at(data: &Path) -> Self {
        let store = Store::new(data.join("opencode")).with_variable(ROOT_VARIABLE, data);
        Self { store, chosen_database: None, settings_folder: None }
    }

    /// The same, with the database that [`DATABASE_VARIABLE`] names.
    #[must_use]
    pub fn with_database(self, name: &Path) -> Self {
        Self { chosen_database: Some(self.store.root().join(name)), ..self }
    }

    /// The same, with the settings that are below the XDG folder for configuration.
    #[must_use]
    pub fn with_config_folder(self, config: Option<PathBuf>) -> Self {
        Self { settings_folder: config.map(|config| config.join("opencode")), ..self }
    }

    /// Each release channel has a database of its own.
    fn databases(&self, found: &mut Discovery) -> Vec<PathBuf> {
        let is_database = |name: &str| {
            name == DATABASE || (name.starts_with("opencode-") && name.ends_with(".db"))
        };
        let mut entries = found.list(self.root());
        entries.retain(|entry| entry.file_name().to_str().is_some_and(is_database));
        let mut databases = Vec::from_iter(entries.iter().map(|entry| entry.path()));
        databases.extend(self.chosen_database.clone().filter(|chosen| chosen.exists()));
        databases.sort();
        databases.dedup();
        databases
    }

    fn store_with(&self, database: Option<&PathBuf>) -> Store {
        match database.filter(|database| **database != self.root().join(DATABASE)) {
            Some(database) => self.store.clone().with_variable(DATABASE_VARIABLE, database),
            None => self.store.clone(),
        }
    }
}

impl Provider for OpenCodeProvider {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn root(&self) -> &Path {
        self.store.root()
    }

    fn discover(&self) -> Discovery {
        let mut found = Discovery::default();
        for path in self.databases(&mut found) {
            match database::sessions(&path) {
                Ok(sessions) => found.transcripts.extend(sessions),
                Err(error) => found.skip_database(path, &error),
            }
        }
        // The client moved the files into its database, and left them.
        let moved =
            HashSet::from_iter(found.transcripts.iter().map(|transcript| transcript.id.clone()));
        files::add_sessions(&mut found, self.root(), &moved);
        found
    }

    fn export_rows(&self, transcript: &Transcript) -> io::Result<Vec<u8>> {
        if files::is_session(&transcript.path) {
            files::export(self.root(), transcript)
        } else {
            database::export(transcript)
        }
    }

    fn import_rows(&self, rows: &[u8], cwd: &Path) -> Option<Import> {
        let store = self.store_with(self.chosen_database.as_ref());
        let command = store.command([PROGRAM, "import"], &ResumeRequest::new(cwd));
        Some(Import { document: export::for_import(rows, cwd)?, command })
    }

    fn watched_files(&self) -> Vec<PathBuf> {
        self.databases(&mut Discovery::default()).iter().map(|database| log_of(database)).collect()
    }

    fn decoder(&self, _: &Transcript) -> Box<dyn Decoder> {
        Box::new(decoder::RowDecoder::default())
    }

    fn abilities(&self) -> Abilities {
        Abilities { can_fork: true, can_move: false, can_move_fork: false, takes_hooks: false }
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        let is_database = |path: &&PathBuf| !files::is_session(path) && path.is_file();
        let database =
            session.transcripts.iter().rfind(is_database).or(self.chosen_database.as_ref());
        let words = [PROGRAM, "--session", session.id.as_str()].into_iter();
        let words = words.chain(request.fork.then_some("--fork"));
        self.store_with(database).command_with_prompt_as("--prompt", words, request)
    }

    fn start(&self, request: &StartRequest) -> Option<ResumeSpec> {
        let mut store = self.store_with(self.chosen_database.as_ref());
        if request.distrusts_project {
            store = store.with_variable("OPENCODE_DISABLE_PROJECT_CONFIG", "1".as_ref());
        }
        Some(store.command_with_prompt_as("--prompt", [PROGRAM], &request.into()))
    }

    fn clients(&self, processes: &dyn ProcessTable) -> Result<Vec<RunningProgram>, Unknowable> {
        self.store.clients(processes, &[PROGRAM, ".opencode", "opencode-cli"])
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
                Box::new(Clients::new(processes, PROGRAM, Reach::Anywhere, &running, named_by))
            }
            Err(reason) => Box::new(reason),
        }
    }

    fn is_scratch(&self, folder: &Path) -> bool {
        ["plans", "tool-output"].iter().any(|name| folder.starts_with(self.root().join(name)))
    }

    fn mcp_settings(&self) -> Option<McpSettings> {
        let folder = self.settings_folder.as_ref()?;
        let [plain, commented] = ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
        let file = if commented.exists() && !plain.exists() { commented } else { plain };
        let mut settings = self.store.mcp_settings(file, PROGRAM, &[]);
        settings.table = "mcp";
        settings.remove = None;
        Some(settings)
    }

    fn model_maker(&self, model: &str) -> Option<&'static str> {
        towpath_provider_support::model_maker(model)
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[
            ".opencode",
            "opencode.json",
            "opencode.jsonc",
            ".agents",
            "AGENTS.md",
            "CLAUDE.md",
            "CONTEXT.md",
        ]
    }
}

fn named_by(arguments: &[String]) -> Option<SessionId> {
    if arguments.iter().any(|word| word == "--fork") {
        return None;
    }
    option_value(arguments, &["--session", "-s"])?.parse().ok()
}

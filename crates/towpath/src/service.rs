use std::path::PathBuf;

use towpath_catalog::{Catalog, ResumeOptions, Snapshot};
use towpath_host::Programs;
use towpath_provider_claude::{self as claude, ClaudeProvider};
use towpath_provider_codex::{self as codex, CodexProvider};
use towpath_session_model::{ProcessTable, Provider, Warning};

use crate::config::Config;
use crate::documents::{Doctor, Program, Resume, SCHEMA_VERSION, Sessions, Show, Store};
use crate::environment::Folders;
use crate::{Environment, Error, Filter};

const PROGRAMS: [(&str, &str); 2] =
    [("claude", "resuming Claude Code sessions"), ("codex", "resuming Codex sessions")];

/// How a [`Towpath`] is set up.
#[derive(Default)]
pub struct Options {
    content: bool,
    providers: Vec<Box<dyn Provider>>,
}

impl Options {
    /// Whether to read titles, prompts and replies. They are off unless asked for here, and stay
    /// off if the user's configuration says so.
    #[must_use]
    pub fn with_content(self, content: bool) -> Self {
        Self { content, ..self }
    }

    /// Adds a harness to Claude Code and Codex.
    #[must_use]
    pub fn with_provider(mut self, provider: impl Provider + 'static) -> Self {
        self.providers.push(Box::new(provider));
        self
    }
}

/// Everything that the `towpath` command does, as calls. Each call looks at the stores afresh.
pub struct Towpath {
    catalog: Catalog,
    processes: Box<dyn ProcessTable>,
    programs: Programs,
    folders: Folders,
    config_file: PathBuf,
    config_warnings: Vec<Warning>,
    content: bool,
}

impl Towpath {
    /// Reads the configuration. No session is read yet.
    pub fn open(environment: &Environment, options: Options) -> Result<Self, Error> {
        let folders = environment.folders()?;
        let config_file = folders.config.join("config.toml");
        let (config, config_warnings) = Config::load(&config_file)?;
        let content = options.content && config.privacy.content;

        let claude = match environment.path(claude::ROOT_VARIABLE) {
            Some(root) => ClaudeProvider::at(root),
            None => ClaudeProvider::in_home(&environment.home()?),
        };
        let codex = match environment.path(codex::ROOT_VARIABLE) {
            Some(root) => CodexProvider::at(root),
            None => CodexProvider::in_home(&environment.home()?),
        };
        let mut providers: Vec<Box<dyn Provider>> = vec![Box::new(claude), Box::new(codex)];
        providers.extend(options.providers);
        let mut catalog = towpath_catalog::Options::default();
        catalog.cache = Some(folders.cache.clone());
        catalog.content = content;

        Ok(Self {
            catalog: Catalog::new(providers, catalog),
            processes: towpath_host::processes(),
            programs: Programs::on_path(environment.variable("PATH").unwrap_or_default()),
            folders,
            config_file,
            config_warnings,
            content,
        })
    }

    /// Whether titles, prompts and replies are read.
    pub fn has_content(&self) -> bool {
        self.content
    }

    /// Deletes the titles, prompts and replies that earlier runs cached.
    pub fn forget_content(&self) -> Result<(), Error> {
        self.catalog
            .forget_content()
            .map_err(|source| Error::ForgetContent { path: self.folders.cache.clone(), source })
    }

    /// Lists sessions.
    pub fn sessions(&self, filter: &Filter) -> Result<Sessions, Error> {
        let snapshot = self.snapshot();
        let with_archived = Filter { all: true, ..filter.clone() };
        let passing = || snapshot.sessions().iter().filter(|session| with_archived.admits(session));
        let shown = passing().filter(|session| filter.admits(session));
        let store = |provider: &dyn Provider| Store {
            harness: provider.harness(),
            path: provider.root().to_owned(),
        };
        Ok(Sessions {
            schema_version: SCHEMA_VERSION,
            sessions: shown.take(filter.limit.unwrap_or(usize::MAX)).cloned().collect(),
            total: snapshot.sessions().len(),
            archived_not_shown: passing().filter(|session| !filter.admits(session)).count(),
            stores: self.catalog.providers().map(store).collect(),
            content: self.content,
            warnings: [&self.config_warnings, snapshot.warnings()].concat(),
        })
    }

    /// Describes the session that a unique `prefix` or `harness:prefix` of an id names.
    pub fn show(&self, id: &str) -> Result<Show, Error> {
        let snapshot = self.snapshot();
        let session = snapshot.find(id)?;
        Ok(Show {
            schema_version: SCHEMA_VERSION,
            session: session.clone(),
            folder_exists: session.resume_cwd.as_ref().is_some_and(|folder| folder.is_dir()),
            last_exchange: snapshot.last_exchange(session),
            content: self.content,
            warnings: [self.config_warnings.clone(), snapshot.warnings_about(session)].concat(),
        })
    }

    /// The command that reopens a session. Running it is up to the caller.
    pub fn resume(&self, id: &str, options: &ResumeOptions) -> Result<Resume, Error> {
        let snapshot = self.snapshot();
        let session = snapshot.find(id)?;
        Ok(Resume {
            schema_version: SCHEMA_VERSION,
            command: snapshot.resume(session, options)?,
            session: session.clone(),
        })
    }

    /// Where the program with this name is, going by the environment's `PATH`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.programs.find(name)
    }

    /// Reports what was found, and what is wrong or missing.
    pub fn doctor(&self) -> Doctor {
        let snapshot = self.snapshot();
        let program = |(name, needed_for): (&str, &str)| Program {
            name: name.to_owned(),
            path: self.programs.find(name).map(|path| path.to_string_lossy().into_owned()),
            needed_for: needed_for.to_owned(),
        };
        Doctor {
            schema_version: SCHEMA_VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            config_file: self.config_file.clone(),
            cache_folder: self.folders.cache.clone(),
            content: self.content,
            stores: snapshot.stores(),
            programs: PROGRAMS.map(program).into(),
            warnings: [&self.config_warnings, snapshot.warnings()].concat(),
        }
    }

    fn snapshot(&self) -> Snapshot<'_> {
        self.catalog.snapshot(&*self.processes)
    }
}

//! [`Towpath`] itself. Its calls are in a module for each job.

#[cfg(feature = "merge")]
mod agents;
mod attributing;
#[cfg(feature = "github")]
mod daemon;
mod finding;
#[cfg(feature = "github")]
mod forges;
mod handing_over;
mod instructions;
#[cfg(all(feature = "github", feature = "merge"))]
mod investigating;
mod keeping;
mod labelling;
#[cfg(feature = "merge")]
mod landing;
#[cfg(all(feature = "github", feature = "merge"))]
mod monitoring;
#[cfg(feature = "merge")]
mod notes;
#[cfg(feature = "merge")]
mod ordering;
#[cfg(feature = "merge")]
mod policies;
#[cfg(all(feature = "github", feature = "merge"))]
mod proposing;
#[cfg(all(feature = "github", feature = "merge"))]
mod pull_branches;
#[cfg(feature = "github")]
mod pulls;
mod reading;
mod recalling;
#[cfg(all(feature = "github", feature = "merge"))]
mod recalling_branches;
#[cfg(feature = "merge")]
mod removing;
mod reopening;
#[cfg(feature = "merge")]
mod resume_flow;
mod setting_up;
#[cfg(feature = "merge")]
mod starting;
mod subscribing;
mod summarizing;
#[cfg(feature = "merge")]
mod targets;
#[cfg(feature = "merge")]
mod tray;
mod usage;
mod waiting;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use towpath_agent_messages::Summaries;
use towpath_git_evidence::{GitRepositories, Located, Repositories};
use towpath_instruction_audit::HarnessRules;
use towpath_platform::{Environment, Folders, Programs};
use towpath_session_index::{Catalog, CatalogOptions, ProgressListener, ReadProgress, Snapshot};
use towpath_session_model::{Provider, Session, SessionQuery, Timestamp, Warning, WarningKind};
use towpath_session_restore::{KeptStore, Launcher, Machine, OpenSessionStore, OpenSessions};

use crate::Error;
use crate::config::Config;
use crate::harnesses::{self, HarnessStore, KnownHarness};
pub use handing_over::HandOverOptions;
pub use instructions::InstructionOptions;
pub use summarizing::SummaryOptions;
#[cfg(all(feature = "github", feature = "merge"))]
pub use {investigating::InvestigateOptions, proposing::PrOptions};
#[cfg(feature = "merge")]
pub use {
    ordering::OrderOptions,
    removing::LostWorktree,
    resume_flow::{ResumeFlow, ResumeQuestion},
    starting::{ExistingBranch, Launch, StartOptions},
    targets::Target,
    tray::TrayChange,
};

/// How long what was read from git is used again, by a program that lives that long.
const GIT_FRESHNESS: Duration = Duration::from_secs(15);

type ReadFromGit = (Instant, Arc<GitRepositories>);

/// How a [`Towpath`] is set up.
#[derive(Default)]
pub struct Options {
    content: Option<bool>,
    tolerates_bad_config: bool,
    providers: Vec<Box<dyn Provider>>,
    program: Option<PathBuf>,
    listener: Option<ProgressListener>,
}

impl Options {
    /// Whether to read titles, prompts and replies. They are off unless asked for here, and stay
    /// off if the user's configuration says so. Turning them off, here or there, deletes what was cached.
    #[must_use]
    pub fn with_content(self, content: bool) -> Self {
        Self { content: Some(content), ..self }
    }

    /// Makes a configuration that cannot be read a warning, and uses the defaults. Those may not be what the user
    /// wants, so this is for work that no setting bears on.
    #[must_use]
    pub fn tolerating_bad_config(self) -> Self {
        Self { tolerates_bad_config: true, ..self }
    }

    /// Names the `towpath` program, for a harness's hooks to call. The default is the one on the `PATH`.
    #[must_use]
    pub fn with_program(self, program: Option<PathBuf>) -> Self {
        Self { program, ..self }
    }

    /// Tells a listener of each transcript that any call has to read, from several threads.
    #[must_use]
    pub fn with_progress(self, listener: impl Fn(ReadProgress) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Box::new(listener)), ..self }
    }

    /// Adds a harness to those that Towpath [knows](crate::harnesses).
    #[must_use]
    pub fn with_provider(mut self, provider: impl Provider + 'static) -> Self {
        self.providers.push(Box::new(provider));
        self
    }
}

/// Everything that the `towpath` command does, as calls.
///
/// A call names a session by its [key](Session::key), or by what a person typed: a unique start of its id,
/// `harness:start`, its title, or the name that [`start`](Self::start) gave it.
///
/// Each call looks at the stores afresh, and notes which sessions are open. What it reads from git may be up to 15 seconds old.
/// Calls block, and any number may run at once. A clone is cheap, and shares what the original has read.
#[derive(Clone)]
pub struct Towpath {
    catalog: Arc<Catalog>,
    programs: Programs,
    program: Option<PathBuf>,
    repositories: Arc<Mutex<Option<ReadFromGit>>>,
    /// Each with the folder of its store.
    instruction_rules: Arc<[(PathBuf, HarnessRules)]>,
    open_sessions: Arc<OpenSessionStore>,
    kept: KeptStore,
    launcher: Arc<Launcher>,
    summaries: Arc<Summaries>,
    #[cfg(feature = "merge")]
    notes: Arc<towpath_agent_messages::NoteStore>,

    environment: Environment,
    config: Arc<Config>,
    folders: Folders,
    config_file: PathBuf,
    config_warnings: Vec<Warning>,
    content: bool,
    replays_permissions: bool,
    #[cfg(feature = "merge")]
    assumes_stopped: bool,
}

impl Towpath {
    /// Reads the configuration. No session is read yet.
    pub fn open(environment: &Environment, options: Options) -> Result<Self, Error> {
        let folders = environment.folders().ok_or(Error::NoHome)?;
        let config_file = folders.config.join("config.toml");
        let (mut config, mut config_warnings) = match Config::load(&config_file) {
            Err(Error::Config { path, problem }) if options.tolerates_bad_config => {
                (Config::default(), vec![Warning::new(WarningKind::Config, path, problem)])
            }
            loaded => loaded?,
        };
        let content = options.content == Some(true) && config.privacy.content;

        let mut providers = Vec::new();
        let mut instruction_rules = Vec::new();
        let home = environment.path("HOME");
        for known in harnesses::ALL {
            let folders = config.harness.stores(&known.harness, home.as_deref());
            let stores = known.stores(environment, &folders);
            config_warnings.extend(known.unused_stores(&folders, &stores));
            for HarnessStore { provider, instruction_rules: rules } in stores {
                let rules =
                    rules.map(|rules| HarnessRules { harness: known.harness.clone(), rules });
                instruction_rules.extend(rules.map(|rules| (provider.root().to_owned(), rules)));
                providers.push(provider);
            }
        }
        providers.extend(options.providers);
        if providers.is_empty() {
            return Err(Error::NoHome);
        }
        let kept = KeptStore::new(&folders.state);
        let catalog_options = CatalogOptions {
            cache: Some(folders.cache.clone()),
            histories: Some(folders.state.join("history")),
            moves: Some(folders.state.join("desk")),
            labels: Some(folders.state.join("labels")),
            home,
            work_refs: std::mem::take(&mut config.evidence.work_refs),
            content,
        };
        let catalog = Catalog::new(providers, catalog_options)
            .with_copies(kept.clone())
            .with_summaries(finding::SearchedSummaries(Summaries::new(&folders.state)))
            .with_listener(options.listener);
        config_warnings.extend(config.unknown_harnesses(&catalog, &config_file));
        if options.content == Some(false) || !config.privacy.content {
            config_warnings.extend(catalog.forget_content().err());
        }

        let variables_of = |known: &'static KnownHarness| {
            known.variables().map(|name| (known.harness.clone(), name))
        };
        let store_variables = harnesses::ALL.iter().flat_map(variables_of).collect();
        Ok(Self {
            launcher: Launcher::new(
                environment,
                &catalog,
                store_variables,
                options.program.clone(),
            )
            .into(),
            program: options.program,
            catalog: catalog.into(),
            programs: environment.programs(),
            repositories: Arc::default(),
            instruction_rules: instruction_rules.into(),
            open_sessions: OpenSessionStore::new(&folders.state).into(),
            kept,
            summaries: Summaries::new(&folders.state).into(),
            #[cfg(feature = "merge")]
            notes: towpath_agent_messages::NoteStore::new(&folders.state).into(),
            environment: environment.clone(),
            replays_permissions: config.resume.replay_permissions,
            config: config.into(),
            folders,
            config_file,
            config_warnings,
            content,
            #[cfg(feature = "merge")]
            assumes_stopped: false,
        })
    }

    /// The same, for a caller in another folder. Calls that name no repository work on that folder's.
    #[must_use]
    pub fn in_folder(&self, folder: &Path) -> Self {
        Self { environment: self.environment.in_folder(folder), ..self.clone() }
    }

    /// Whether titles, prompts and replies are read.
    pub fn has_content(&self) -> bool {
        self.content
    }

    /// What was wrong with the configuration, and did not keep it from being used.
    pub fn config_warnings(&self) -> &[Warning] {
        &self.config_warnings
    }

    /// Where the program with this name is, going by the environment's `PATH`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.programs.find(name)
    }

    /// The `towpath` program, for a file that will run it later. A link to it on the `PATH` outlives an upgrade.
    pub fn own_program(&self) -> PathBuf {
        let is_this =
            |link: &PathBuf| self.program.is_none() || link.canonicalize().ok() == self.program;
        self.programs
            .find("towpath")
            .filter(is_this)
            .or(self.program.clone())
            .unwrap_or("towpath".into())
    }

    /// Opens an https address, such as a pull request's, in the user's browser.
    pub fn open_in_browser(&self, url: &str) -> Result<(), Error> {
        Ok(towpath_platform::open_in_browser(&self.programs, url)?)
    }

    /// The session that a key, the start of an id or a name stands for. Git is not asked for its branch.
    pub fn find_session(&self, session: impl Into<SessionQuery>) -> Result<Session, Error> {
        let query = self.resolve(session);
        Ok(self.look(|snapshot, _| snapshot.session(query))?)
    }

    #[cfg(any(feature = "github", feature = "merge"))]
    fn description(
        &self,
        session: impl Into<SessionQuery>,
    ) -> Result<towpath_session_index::Description, Error> {
        let query = self.resolve(session);
        Ok(self.look(|snapshot, _| snapshot.describe(query))?)
    }

    /// Turns the name that `start` gave a session into its key.
    fn resolve(&self, session: impl Into<SessionQuery>) -> SessionQuery {
        let query = session.into();
        #[cfg(feature = "merge")]
        if let SessionQuery::Typed(name) = &query
            && let Some(key) = self.session_started_as(name)
        {
            return key.into();
        }
        query
    }

    fn resolve_all(
        &self,
        sessions: impl IntoIterator<Item: Into<SessionQuery>>,
    ) -> Vec<SessionQuery> {
        sessions.into_iter().map(|session| self.resolve(session)).collect()
    }

    /// Gives `work` the sessions as they are now, once what must not be lost has been saved.
    fn look<T>(&self, work: impl FnOnce(&Snapshot<'_>, &OpenSessions<'_>) -> T) -> T {
        let repositories = self.repositories();
        let now = self.now();
        let processes = towpath_platform::processes();
        let take = || self.catalog.snapshot(&*processes, &*repositories, now);
        let mut snapshot = take();
        let refreshed = self.kept.refresh(&snapshot, self.config.keep.auto, now);
        if refreshed.has_changed {
            snapshot = take();
        }
        snapshot.save_expiring_histories();
        let machine = Machine::new(&*processes, self.launcher.tmux().ok(), now);
        let warnings = [self.config_warnings.clone(), refreshed.warnings].concat();
        work(&snapshot, &self.open_sessions.look(machine, &snapshot).with_warnings(warnings))
    }

    fn now(&self) -> Timestamp {
        self.environment.now()
    }

    #[cfg(feature = "merge")]
    fn after_config_warnings(&self, warnings: Vec<Warning>) -> Vec<Warning> {
        [self.config_warnings.clone(), warnings].concat()
    }

    /// The main checkout of the repository that a folder is in, or else its git folder.
    pub fn repository_of(&self, folder: &Path) -> Option<PathBuf> {
        match self.repositories().locate(folder) {
            Located::In(checkout) => Some(checkout.repository.clone()),
            _ => None,
        }
    }

    fn repositories(&self) -> Arc<GitRepositories> {
        let mut kept = self.repositories.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|(since, _)| since.elapsed() >= GIT_FRESHNESS);
        let fresh = || (Instant::now(), Arc::new(GitRepositories::new(&self.programs)));
        Arc::clone(&kept.get_or_insert_with(fresh).1)
    }
}

#[cfg(test)]
mod tests {
    use towpath_testkit::Home;

    use super::*;

    fn open(home: &Home, options: Options) -> Towpath {
        Towpath::open(&Environment::new([("HOME", home.path())], home.path()), options).unwrap()
    }

    #[test]
    fn content_is_off_unless_it_is_asked_for() {
        let home = Home::new();
        home.claude("e721", "/r").prompt("Private").write();
        let title = |options| open(&home, options).show("e721").unwrap().session.title;
        assert_eq!(title(Options::default()), None);
        assert_eq!(title(Options::default().with_content(true)).as_deref(), Some("Private"));
    }

    #[test]
    fn what_git_said_is_shared_between_threads_until_it_is_stale() {
        let home = Home::new();
        let towpath = open(&home, Options::default());
        let first =
            std::thread::scope(|scope| scope.spawn(|| towpath.repositories()).join().unwrap());
        assert!(Arc::ptr_eq(&first, &towpath.repositories()));
        towpath.repositories.lock().unwrap().as_mut().unwrap().0 -= GIT_FRESHNESS;
        assert!(!Arc::ptr_eq(&first, &towpath.repositories()));
    }
}

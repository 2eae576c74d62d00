//! [`Towpath`] itself. Its calls are in a module for each job.

#[cfg(feature = "merge")]
mod agents;
#[cfg(feature = "github")]
mod daemon;
mod finding;
mod instructions;
#[cfg(all(feature = "github", feature = "merge"))]
mod investigating;
mod keeping;
#[cfg(feature = "merge")]
mod landing;
mod launching;
#[cfg(all(feature = "github", feature = "merge"))]
mod monitoring;
#[cfg(feature = "merge")]
mod noting;
#[cfg(feature = "merge")]
mod ordering;
#[cfg(feature = "github")]
mod pulls;
#[cfg(feature = "merge")]
mod removing;
mod reopening;
mod restoring;
#[cfg(feature = "merge")]
mod starting;
mod subscribing;
mod summarizing;
#[cfg(feature = "merge")]
mod targets;
mod waiting;
#[cfg(feature = "merge")]
mod writing;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use towpath_agent_messages::Summaries;
use towpath_git_evidence::{GitRepositories, Located, Repositories};
use towpath_platform::Programs;
use towpath_platform::tmux::{Multiplexer, Tmux};
use towpath_provider_claude::{self as claude, ClaudeProvider};
use towpath_provider_codex::{self as codex, CodexProvider};
use towpath_session_index::{Catalog, Snapshot};
use towpath_session_model::{ProcessTable, Provider, Timestamp, Warning, WarningKind};
use towpath_session_restore::{KeptStore, Machine, OpenSessionStore, OpenSessions};

use crate::config::Config;
use crate::environment::Folders;
use crate::{Environment, Error};
pub use instructions::InstructionOptions;
#[cfg(all(feature = "github", feature = "merge"))]
pub use investigating::InvestigateOptions;
pub use launching::BANNER_VARIABLE;
#[cfg(feature = "merge")]
pub use ordering::OrderOptions;
#[cfg(feature = "merge")]
pub use removing::LostWorktree;
pub use reopening::{Reopened, TmuxChoice};
#[cfg(feature = "merge")]
pub use starting::{Launch, StartOptions};
pub use summarizing::SummaryOptions;
#[cfg(feature = "merge")]
pub use targets::Target;
#[cfg(feature = "merge")]
pub use writing::TrayChange;

/// How long what was read from git is used again, by a program that lives that long.
const GIT_FRESHNESS: Duration = Duration::from_secs(15);

type ReadFromGit = (Instant, Arc<GitRepositories>);

/// How a [`Towpath`] is set up.
#[derive(Default)]
pub struct Options {
    content: bool,
    tolerates_bad_config: bool,
    providers: Vec<Box<dyn Provider>>,
    program: Option<PathBuf>,
}

impl Options {
    /// Whether to read titles, prompts and replies. They are off unless asked for here, and stay
    /// off if the user's configuration says so.
    #[must_use]
    pub fn with_content(self, content: bool) -> Self {
        Self { content, ..self }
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

    /// Adds a harness to Claude Code and Codex.
    #[must_use]
    pub fn with_provider(mut self, provider: impl Provider + 'static) -> Self {
        self.providers.push(Box::new(provider));
        self
    }
}

/// Everything that the `towpath` command does, as calls.
///
/// Each call looks at the stores afresh, and notes which sessions are open. What it reads from git may be up to 15 seconds old.
/// Calls block, and any number may run at once. A clone is cheap, and shares what the original has read.
#[derive(Clone)]
pub struct Towpath {
    catalog: Arc<Catalog>,
    processes: Arc<dyn ProcessTable>,
    programs: Programs,
    repositories: Arc<Mutex<Option<ReadFromGit>>>,
    desk: Arc<OpenSessionStore>,
    shelf: KeptStore,
    summaries: Arc<Summaries>,
    #[cfg(feature = "merge")]
    notes: Arc<towpath_agent_messages::NoteStore>,
    tmux: Option<Tmux>,
    /// The pane that the caller is in.
    tmux_pane: Option<String>,
    environment: Environment,
    config: Arc<Config>,
    folders: Folders,
    config_file: PathBuf,
    config_warnings: Vec<Warning>,
    content: bool,
    program: Option<PathBuf>,
    replays_permissions: bool,
    #[cfg(feature = "merge")]
    assumes_stopped: bool,
}

impl Towpath {
    /// Reads the configuration. No session is read yet.
    pub fn open(environment: &Environment, options: Options) -> Result<Self, Error> {
        let folders = environment.folders()?;
        let config_file = folders.config.join("config.toml");
        let (mut config, mut config_warnings) = match Config::load(&config_file) {
            Err(Error::Config { path, problem }) if options.tolerates_bad_config => {
                (Config::default(), vec![Warning::new(WarningKind::Config, path, problem)])
            }
            loaded => loaded?,
        };
        let content = options.content && config.privacy.content;

        let claude = match environment.path(claude::ROOT_VARIABLE) {
            Some(root) => ClaudeProvider::at(root).with_home(environment.home().ok()),
            None => ClaudeProvider::in_home(&environment.home()?),
        };
        let managed =
            environment.path("TOWPATH_TEST_MANAGED").unwrap_or(claude::MANAGED_FOLDER.into());
        let claude = claude.with_managed_folder(managed);
        let codex = match environment.path(codex::ROOT_VARIABLE) {
            Some(root) => CodexProvider::at(root),
            None => CodexProvider::in_home(&environment.home()?),
        };
        let mut providers: Vec<Box<dyn Provider>> = vec![Box::new(claude), Box::new(codex)];
        providers.extend(options.providers);
        let harnesses = Vec::from_iter(providers.iter().map(|provider| provider.harness()));
        config_warnings.extend(config.unknown_harnesses(&harnesses, &config_file));
        let shelf = KeptStore::new(&folders.state);

        let mut catalog = towpath_session_index::CatalogOptions::default();
        catalog.cache = Some(folders.cache.clone());
        catalog.histories = Some(folders.state.join("history"));
        catalog.moves = Some(folders.state.join("desk"));
        catalog.work_refs = std::mem::take(&mut config.evidence.work_refs);
        catalog.content = content;

        let programs = environment.programs();
        let tmux_pane = environment
            .variable("TMUX")
            .map(|_| environment.variable("TMUX_PANE").unwrap_or_default());
        Ok(Self {
            catalog: Catalog::new(providers, catalog).with_copies(shelf.clone()).into(),
            processes: towpath_platform::processes().into(),
            desk: OpenSessionStore::new(&folders.state).into(),
            shelf,
            summaries: Summaries::new(&folders.state).into(),
            #[cfg(feature = "merge")]
            notes: towpath_agent_messages::NoteStore::new(&folders.state).into(),
            tmux: Tmux::find(&programs),
            tmux_pane: tmux_pane.map(|pane| pane.to_string_lossy().into_owned()),
            programs,
            repositories: Arc::default(),
            environment: environment.clone(),
            program: options.program,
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

    /// Deletes the titles, prompts and replies that earlier runs cached.
    pub fn forget_content(&self) -> Result<(), Error> {
        self.catalog
            .forget_content()
            .map_err(|source| Error::ForgetContent { path: self.folders.cache.clone(), source })
    }

    /// What was wrong with the configuration, and did not keep it from being used.
    pub fn config_warnings(&self) -> &[Warning] {
        &self.config_warnings
    }

    /// Where the program with this name is, going by the environment's `PATH`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.programs.find(name)
    }

    /// Opens an https address, such as a pull request's, in the user's browser.
    pub fn open_in_browser(&self, url: &str) -> Result<(), Error> {
        Ok(towpath_platform::open_in_browser(&self.programs, url)?)
    }

    /// Gives `work` the sessions as they are now, once what must not be lost has been saved.
    fn look<T>(&self, work: impl FnOnce(&Snapshot<'_>, &OpenSessions<'_>) -> T) -> T {
        let (repositories, now) = (self.repositories(), self.now());
        let take = || self.catalog.snapshot(&*self.processes, &*repositories, now);
        let mut snapshot = take();
        let refreshed = self.shelf.refresh(&snapshot, self.config.keep.auto, now);
        if refreshed.has_changed {
            snapshot = take();
        }
        snapshot.save_expiring_histories();
        let machine = Machine::new(
            &*self.processes,
            self.tmux.as_ref().map(|tmux| tmux as &dyn Multiplexer),
            now,
        );
        work(&snapshot, &self.desk.look(machine, &snapshot).with_warnings(refreshed.warnings))
    }

    fn provider(&self, session: &towpath_session_model::Session) -> &dyn Provider {
        let mut providers = self.catalog.providers();
        providers
            .find(|provider| provider.harness() == session.harness)
            .expect("one of them found it")
    }

    fn now(&self) -> Timestamp {
        self.environment.now()
    }

    /// A call's own warnings, after those that any call can have.
    fn warnings(&self, view: &OpenSessions<'_>, own: Vec<Warning>) -> Vec<Warning> {
        [self.config_warnings.clone(), view.warnings(), own].concat()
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
        let fresh = || (Instant::now(), Arc::new(GitRepositories::new(self.programs.find("git"))));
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

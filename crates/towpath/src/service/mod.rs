//! [`Towpath`] itself, and the calls that only read.

mod agents;
mod keeping;
mod landing;
mod reopening;
mod restoring;
mod summarizing;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use towpath_catalog::{Catalog, Snapshot};
use towpath_desk::{Desk, Machine, Shelf, View};
use towpath_git_evidence::GitRepositories;
use towpath_handoff::Summaries;
use towpath_host::Programs;
use towpath_host::tmux::{Multiplexer, Tmux};
use towpath_provider_claude::{self as claude, ClaudeProvider};
use towpath_provider_codex::{self as codex, CodexProvider};
use towpath_session_model::{ProcessTable, Provider, Session, Timestamp, Warning, WarningKind};
use towpath_store::StoreError;

use crate::config::{self, Config};
use crate::documents::{Doctor, Program, SCHEMA_VERSION, Search, Sessions, Show, Store, Who};
use crate::environment::Folders;
use crate::{Environment, Error, Filter};
pub use landing::Target;
pub use reopening::{Reopened, TmuxChoice};
pub use summarizing::SummaryOptions;

const PROGRAMS: [(&str, &str); 4] = [
    ("claude", "resuming Claude Code sessions"),
    ("codex", "resuming Codex sessions"),
    ("git", "the commands that work on branches, and `who PATH:LINE`"),
    ("tmux", "`resume --tmux`, and having `restore` open the sessions itself"),
];

/// How long what was read from git is used again, by a program that lives that long.
const GIT_FRESHNESS: Duration = Duration::from_secs(15);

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

/// Everything that the `towpath` command does, as calls.
///
/// Each call looks at the stores afresh, and notes which sessions are open. What it reads from git may be up to 15 seconds old.
pub struct Towpath {
    catalog: Catalog,
    processes: Box<dyn ProcessTable>,
    programs: Programs,
    repositories: Mutex<Option<(Instant, Arc<GitRepositories>)>>,
    desk: Desk,
    shelf: Shelf,
    summaries: Summaries,
    tmux: Option<Tmux>,
    /// The pane that the caller is in.
    tmux_pane: Option<String>,
    environment: Environment,
    summary_config: config::Summary,
    verify_config: config::Verify,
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
        let shelf = Shelf::new(&folders.state);
        let providers = providers.into_iter().map(|provider| shelf.behind(provider)).collect();
        let mut catalog = towpath_catalog::Options::default();
        catalog.cache = Some(folders.cache.clone());
        catalog.histories = Some(folders.state.join("history"));
        catalog.work_refs = config.evidence.work_refs;
        catalog.content = content;

        let programs = environment.programs();
        let tmux_pane = environment
            .variable("TMUX")
            .map(|_| environment.variable("TMUX_PANE").unwrap_or_default());
        Ok(Self {
            catalog: Catalog::new(providers, catalog),
            processes: towpath_host::processes(),
            desk: Desk::new(&folders.state),
            shelf,
            summaries: Summaries::new(&folders.state),
            tmux: Tmux::find(&programs),
            tmux_pane: tmux_pane.map(|pane| pane.to_string_lossy().into_owned()),
            programs,
            repositories: Mutex::default(),
            environment: environment.clone(),
            summary_config: config.summary,
            verify_config: config.verify,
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
        let store = |provider: &dyn Provider| Store {
            harness: provider.harness(),
            path: provider.root().to_owned(),
        };
        self.look(|snapshot, view| {
            let listing = snapshot.list(filter)?;
            Ok(Sessions {
                schema_version: SCHEMA_VERSION,
                sessions: listing.sessions,
                total: listing.total,
                archived_not_shown: listing.archived_not_shown,
                expiring: snapshot.count_expiring(),
                stores: self.catalog.providers().map(store).collect(),
                content: self.content,
                warnings: self.warnings(view, listing.warnings),
            })
        })
    }

    /// Finds the sessions that have every word of `query` in their titles, prompts, replies, branch
    /// names or paths. Any text is a valid query, and double quotes make a phrase.
    pub fn search(&self, query: &str, filter: &Filter) -> Result<Search, Error> {
        self.look(|snapshot, view| {
            let hits = snapshot.search(query, filter)?;
            Ok(Search {
                schema_version: SCHEMA_VERSION,
                sessions: hits.sessions,
                matched: hits.matched,
                archived_not_shown: hits.archived_not_shown,
                filtered_out: hits.filtered_out,
                warnings: self.warnings(view, hits.warnings),
            })
        })
    }

    /// Describes the session that a unique `prefix` or `harness:prefix` of an id names.
    pub fn show(&self, id: &str) -> Result<Show, Error> {
        self.look(|snapshot, view| self.describe(snapshot, view, id))
    }

    /// Like [`show`](Self::show), with the session's whole dialogue.
    pub fn show_with_transcript(&self, id: &str) -> Result<Show, Error> {
        self.look(|snapshot, view| {
            Ok(Show {
                transcript: Some(snapshot.dialogue(id)?),
                ..self.describe(snapshot, view, id)?
            })
        })
    }

    fn describe(&self, snapshot: &Snapshot<'_>, view: &View<'_>, id: &str) -> Result<Show, Error> {
        let mut description = snapshot.describe(id)?;
        let session = description.session;
        let summary = self.content.then(|| self.summaries.read(&session, &description.evidence));
        let summary =
            summary.unwrap_or(Ok(None)).unwrap_or_else(|StoreError { path, problem, .. }| {
                let message = format!("the summary cannot be used: {problem}");
                description.warnings.push(Warning::new(WarningKind::State, path, message));
                None
            });
        Ok(Show {
            schema_version: SCHEMA_VERSION,
            folder_exists: session.resume_cwd.as_ref().is_some_and(|folder| folder.is_dir()),
            tmux_session: view.tmux_session_of(&session),
            session,
            last_exchange: description.last_exchange,
            evidence: description.evidence,
            summary,
            transcript: None,
            content: self.content,
            warnings: self.warnings(view, description.warnings),
        })
    }

    /// Finds the sessions behind a commit, `PATH`, `PATH:LINE`, a branch, a pull request's URL or
    /// number, or a work reference. Paths and revisions start from the environment's folder.
    pub fn who(&self, thing: &str) -> Result<Who, Error> {
        self.look(|snapshot, view| {
            let found = snapshot.who(thing, self.environment.cwd())?;
            Ok(Who {
                schema_version: SCHEMA_VERSION,
                commit: found.commit,
                sessions: found.sessions,
                warnings: self.warnings(view, found.warnings),
            })
        })
    }

    /// Where the program with this name is, going by the environment's `PATH`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.programs.find(name)
    }

    /// Reports what was found, and what is wrong or missing.
    pub fn doctor(&self) -> Doctor {
        let (stores, warnings) = self.look(|snapshot, view| {
            snapshot.check_histories();
            (snapshot.stores(), self.warnings(view, snapshot.warnings()))
        });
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
            state_folder: self.folders.state.clone(),
            content: self.content,
            stores,
            programs: PROGRAMS.map(program).into(),
            warnings,
        }
    }

    /// Gives `work` the sessions as they are now, once the desk has seen which are open.
    fn look<T>(&self, work: impl FnOnce(&Snapshot<'_>, &View<'_>) -> T) -> T {
        let (repositories, now) = (self.repositories(), self.now());
        let snapshot = self.catalog.snapshot(&*self.processes, &*repositories, now);
        let machine = Machine::new(
            &*self.processes,
            self.tmux.as_ref().map(|tmux| tmux as &dyn Multiplexer),
            now,
        );
        let find = |id: &str| snapshot.session(id).ok().filter(|session| session.full_id() == id);
        work(&snapshot, &self.desk.look(machine, snapshot.running(), find))
    }

    fn provider(&self, session: &Session) -> &dyn Provider {
        let mut providers = self.catalog.providers();
        providers
            .find(|provider| provider.harness() == session.harness)
            .expect("one of them found it")
    }

    fn now(&self) -> Timestamp {
        self.environment.now()
    }

    /// A call's own warnings, after those that any call can have.
    fn warnings(&self, view: &View<'_>, own: Vec<Warning>) -> Vec<Warning> {
        [self.config_warnings.clone(), view.warnings(), own].concat()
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

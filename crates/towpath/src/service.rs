use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use towpath_catalog::{Catalog, ResumeOptions};
use towpath_git_evidence::GitRepositories;
use towpath_host::Programs;
use towpath_provider_claude::{self as claude, ClaudeProvider};
use towpath_provider_codex::{self as codex, CodexProvider};
use towpath_session_model::{ProcessTable, Provider, Warning};

use crate::config::Config;
use crate::documents::{Doctor, Program, Resume, SCHEMA_VERSION, Sessions, Show, Store, Who};
use crate::environment::Folders;
use crate::{Environment, Error, Filter};

const PROGRAMS: [(&str, &str); 3] = [
    ("claude", "resuming Claude Code sessions"),
    ("codex", "resuming Codex sessions"),
    ("git", "`who PATH:LINE`, and repositories with a reftable"),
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
/// Each call looks at the stores afresh. What it reads from git may be up to 15 seconds old.
pub struct Towpath {
    catalog: Catalog,
    processes: Box<dyn ProcessTable>,
    programs: Programs,
    repositories: Mutex<Option<(Instant, Arc<GitRepositories>)>>,
    cwd: PathBuf,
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
        catalog.histories = Some(folders.state.join("history"));
        catalog.work_refs = config.evidence.work_refs;
        catalog.content = content;

        Ok(Self {
            catalog: Catalog::new(providers, catalog),
            processes: towpath_host::processes(),
            programs: Programs::on_path(environment.variable("PATH").unwrap_or_default()),
            repositories: Mutex::default(),
            cwd: environment.cwd().to_owned(),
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
        let listing =
            self.catalog.snapshot(&*self.processes, &*self.repositories()).list(filter)?;
        let store = |provider: &dyn Provider| Store {
            harness: provider.harness(),
            path: provider.root().to_owned(),
        };
        Ok(Sessions {
            schema_version: SCHEMA_VERSION,
            sessions: listing.sessions,
            total: listing.total,
            archived_not_shown: listing.archived_not_shown,
            stores: self.catalog.providers().map(store).collect(),
            content: self.content,
            warnings: self.with_config_warnings(listing.warnings),
        })
    }

    /// Describes the session that a unique `prefix` or `harness:prefix` of an id names.
    pub fn show(&self, id: &str) -> Result<Show, Error> {
        let description =
            self.catalog.snapshot(&*self.processes, &*self.repositories()).describe(id)?;
        Ok(Show {
            schema_version: SCHEMA_VERSION,
            folder_exists: description
                .session
                .resume_cwd
                .as_ref()
                .is_some_and(|folder| folder.is_dir()),
            session: description.session,
            last_exchange: description.last_exchange,
            evidence: description.evidence,
            content: self.content,
            warnings: self.with_config_warnings(description.warnings),
        })
    }

    /// Finds the sessions behind a commit, `PATH`, `PATH:LINE`, a branch, a pull request's URL or
    /// number, or a work reference. Paths and revisions start from the environment's folder.
    pub fn who(&self, thing: &str) -> Result<Who, Error> {
        let found =
            self.catalog.snapshot(&*self.processes, &*self.repositories()).who(thing, &self.cwd)?;
        Ok(Who {
            schema_version: SCHEMA_VERSION,
            commit: found.commit,
            sessions: found.sessions,
            warnings: self.with_config_warnings(found.warnings),
        })
    }

    /// The command that reopens a session. Running it is up to the caller.
    pub fn resume(&self, id: &str, options: &ResumeOptions) -> Result<Resume, Error> {
        let (session, command) =
            self.catalog.snapshot(&*self.processes, &*self.repositories()).resume(id, options)?;
        Ok(Resume { schema_version: SCHEMA_VERSION, command, session })
    }

    /// Where the program with this name is, going by the environment's `PATH`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.programs.find(name)
    }

    /// Reports what was found, and what is wrong or missing.
    pub fn doctor(&self) -> Doctor {
        let repositories = self.repositories();
        let snapshot = self.catalog.snapshot(&*self.processes, &*repositories);
        snapshot.check_histories();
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
            stores: snapshot.stores(),
            programs: PROGRAMS.map(program).into(),
            warnings: self.with_config_warnings(snapshot.warnings()),
        }
    }

    fn with_config_warnings(&self, warnings: Vec<Warning>) -> Vec<Warning> {
        self.config_warnings.iter().cloned().chain(warnings).collect()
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

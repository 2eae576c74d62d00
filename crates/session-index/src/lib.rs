//! The list of sessions: read incrementally, in parallel, and cached.
//!
//! This crate is a part of `towpath`, and any of it may change.
//!
//! A [`Catalog`] takes any [`Provider`]s. [`Catalog::snapshot`] looks at every transcript's
//! version, reads only what changed, and returns a [`Snapshot`] of the sessions. The cache only saves
//! time: results are the same without it, and it can be deleted at any moment.
//!
//! A snapshot [lists](Snapshot::list) and [searches](Snapshot::search) sessions, [describes](Snapshot::describe) one, and finds
//! [who](Snapshot::who) is behind a commit, a file or a pull request. What it learns from git on the
//! way it saves as each session's history, which outlives the checkout and the transcript.
//!
//! ```
//! use towpath_session_index::{Catalog, CatalogOptions};
//! use towpath_git_evidence::GitRepositories;
//! use towpath_provider_claude::ClaudeProvider;
//!
//! let home = towpath_testkit::Home::new();
//! home.claude("e721", "/src/api").prompt("Fix the retry loop").write();
//!
//! let mut options = CatalogOptions::default();
//! options.content = true;
//! let catalog = Catalog::new(vec![Box::new(ClaudeProvider::in_home(home.path()))], options);
//! let (processes, repositories) = (towpath_testkit::Processes::default(), GitRepositories::new(&Default::default()));
//! let snapshot = catalog.snapshot(&processes, &repositories, std::time::SystemTime::now().into());
//! assert_eq!(snapshot.describe("e7")?.session.title.as_deref(), Some("Fix the retry loop"));
//! # Ok::<(), towpath_session_index::LookupError>(())
//! ```

mod assemble;
mod branches;
mod cache;
mod card;
mod database;
mod describe;
mod dialogue;
mod digest;
mod edits;
mod endings;
mod excerpt;
mod expiry;
mod filter;
mod fold;
mod health;
mod histories;
mod homes;
mod labels;
mod lineage;
mod listing;
mod lookup;
mod makers;
mod moves;
mod names;
mod placing;
mod presence;
mod project;
mod pulse;
mod reading;
mod resume;
mod roster;
mod saved_edits;
mod scan;
mod search;
mod snapshot;
mod titles;
mod usage;
mod watch;
mod who;

use std::ops::ControlFlow;
use std::path::PathBuf;

use towpath_git_evidence::{Repositories, WorkRefPatterns};
use towpath_session_model::{
    Discovery, Harness, ProcessTable, Provider, Session, SessionId, Timestamp, Warning, WarningKind,
};

pub use branches::{BranchSession, RepositorySessions};
pub use describe::Description;
pub use describe::Exchange;
pub use dialogue::{DialogueError, DialogueOptions, DialoguePage, PageSeek, Turns};
pub use edits::FileDiff;
pub use endings::Ending;
pub use expiry::AutoKeep;
pub use filter::{Filter, FilterError, RepositoryFilter};
pub use health::StoreHealth;
pub use labels::LabelChange;
pub use listing::Listing;
pub use lookup::LookupError;
pub use makers::PullRequestHead;
pub use presence::{Presence, TerminalClient};
pub use project::is_in_project;
pub use pulse::{Pulse, Watchlist};
pub use resume::{ResumeError, ResumeOptions};
pub use scan::{ReadProgress, ReadStage};
pub use search::{
    Correction, Field, Hit, Hits, Pattern, SearchError, SearchOptions, Snippet, SnippetPart,
};
pub use snapshot::Snapshot;
pub use usage::{
    Grouping, KnownPulls, PullOfBranch, SessionWork, UsageOptions, UsageRow, UsageTotals,
};
pub use watch::{SubscriptionHandle, Update, Watch};
pub use who::{
    AgentTrace, Attribution, BlamedSession, FileBlame, Involved, Involvement, LineRun, LineShare,
    Provenance, WhoError,
};

/// What a [`Catalog`] keeps, and where.
#[derive(Clone, Debug, Default)]
pub struct CatalogOptions {
    /// The folder for the cache. With none, every snapshot reads everything.
    pub cache: Option<PathBuf>,
    /// The folder for saved histories. With none, nothing outlives a checkout or a transcript.
    pub histories: Option<PathBuf>,
    /// The folder for what is remembered of moved folders.
    pub moves: Option<PathBuf>,
    /// The folder for the names and stars that the user gives to sessions, and for which are hidden.
    pub labels: Option<PathBuf>,
    /// The user's home folder, which is what `~` means in a command.
    pub home: Option<PathBuf>,
    /// The shapes of work references.
    pub work_refs: WorkRefPatterns,
    /// Whether to keep prompts, replies and titles. Without it they reach neither results nor cache.
    pub content: bool,
}

/// The sessions of some harnesses.
pub struct Catalog {
    providers: Vec<Box<dyn Provider>>,
    /// For each provider, the indexes of all that are of its harness.
    siblings: Vec<Vec<usize>>,
    copies: Option<Box<dyn Copies>>,
    summaries: Option<Box<dyn StoredSummaries>>,
    listener: Option<ProgressListener>,
    options: CatalogOptions,
}

/// It is called from several threads.
pub type ProgressListener = Box<dyn Fn(ReadProgress) + Send + Sync>;

/// Copies of transcripts, which stand in for those that a harness has deleted.
pub trait Copies: Send + Sync {
    /// Marks the transcripts that have a copy, and adds the copies of those that are gone.
    fn add_to(&self, found: &mut Discovery, provider: &dyn Provider);
}

/// What has been written about sessions outside their transcripts.
pub trait StoredSummaries: Send + Sync {
    /// The masked text of each one that can be read, for this harness's sessions.
    fn texts(&self, harness: &Harness) -> Vec<(SessionId, String)>;
}

impl Catalog {
    /// A catalog of what these providers find, of which several may be of one harness. Nothing is read until a snapshot is taken.
    pub fn new(providers: Vec<Box<dyn Provider>>, options: CatalogOptions) -> Self {
        let harnesses = Vec::from_iter(providers.iter().map(|provider| provider.harness()));
        let indexes_of = |harness: &Harness| {
            Vec::from_iter((0..harnesses.len()).filter(|&index| harnesses[index] == *harness))
        };
        let siblings = harnesses.iter().map(indexes_of).collect();
        Self { providers, siblings, copies: None, summaries: None, listener: None, options }
    }

    /// The same, with the sessions of which only a copy is left.
    #[must_use]
    pub fn with_copies(self, copies: impl Copies + 'static) -> Self {
        Self { copies: Some(Box::new(copies)), ..self }
    }

    /// The same, searching these summaries too.
    #[must_use]
    pub fn with_summaries(self, summaries: impl StoredSummaries + 'static) -> Self {
        Self { summaries: Some(Box::new(summaries)), ..self }
    }

    /// The same, telling a listener of each transcript that any call has to read.
    #[must_use]
    pub fn with_listener(self, listener: Option<ProgressListener>) -> Self {
        Self { listener, ..self }
    }

    fn report(&self, reading: ReadProgress) -> ControlFlow<()> {
        if let Some(listener) = &self.listener {
            listener(reading);
        }
        ControlFlow::Continue(())
    }

    /// The providers, in the order given.
    pub fn providers(&self) -> impl Iterator<Item = &dyn Provider> {
        self.providers.iter().map(AsRef::as_ref)
    }

    /// The indexes of the providers that are of the same harness as this one, with its own.
    fn stores_like(&self, provider: usize) -> &[usize] {
        &self.siblings[provider]
    }

    /// A short name for a provider's store, if its harness has several.
    fn store_name(&self, provider: usize) -> Option<String> {
        let stores = self.stores_like(provider);
        if stores.len() == 1 {
            return None;
        }
        // The last part of its path that is not in the same place in another's.
        let parts = |store: usize| self.providers[store].root().iter().rev();
        let is_own = |&(depth, part): &(usize, _)| {
            stores.iter().all(|&other| other == provider || parts(other).nth(depth) != Some(part))
        };
        let root = self.providers[provider].root();
        let name = match parts(provider).enumerate().find(is_own) {
            Some((depth, _)) if root.ancestors().nth(depth) == self.options.home.as_deref() => {
                return Some(self.providers[provider].harness().to_string());
            }
            Some((_, part)) => part.to_string_lossy(),
            None => root.to_string_lossy(),
        };
        Some(name.trim_start_matches('.').to_owned())
    }

    /// The one for a harness's first store.
    pub fn provider(&self, harness: &Harness) -> Option<&dyn Provider> {
        self.providers().find(|provider| provider.harness() == *harness)
    }

    /// The one for the store that a session is in.
    pub fn provider_of(&self, session: &Session) -> Option<&dyn Provider> {
        let has_it = |provider: &&dyn Provider| {
            provider.harness() == session.harness && provider.root() == session.store
        };
        self.providers().find(has_it).or_else(|| self.provider(&session.harness))
    }

    /// Every session as it is now. Nothing makes this fail: each problem becomes a warning.
    pub fn snapshot<'a>(
        &'a self,
        processes: &'a dyn ProcessTable,
        repositories: &'a dyn Repositories,
        now: Timestamp,
    ) -> Snapshot<'a> {
        Snapshot::take(self, processes, repositories, now)
    }

    /// Reads what is new into the cache, which the next snapshot would do without a word. `on_progress`
    /// hears of each file, from several threads. If it breaks, what has been read is kept.
    pub fn catch_up(&self, on_progress: &(dyn Fn(ReadProgress) -> ControlFlow<()> + Sync)) {
        scan::Scanner::new(self).scan_once(on_progress);
    }

    /// Deletes whatever prompts, replies and titles a catalog with content on has cached.
    pub fn forget_content(&self) -> Result<(), Warning> {
        let Some(folder) = &self.options.cache else { return Ok(()) };
        [cache::WITH_CONTENT, search::INDEX]
            .iter()
            .try_for_each(|name| database::delete(&folder.join(name)))
            .map_err(|error| {
                Warning::new(
                    WarningKind::Cache,
                    folder,
                    format!("cannot delete the cached text: {error}"),
                )
            })
    }
}

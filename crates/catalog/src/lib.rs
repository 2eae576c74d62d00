//! The list of sessions: read incrementally, in parallel, and cached.
//!
//! A [`Catalog`] takes any [`Provider`]s. [`Catalog::snapshot`] looks at every transcript's size and
//! times, reads only what changed, and returns a [`Snapshot`] of the sessions. The cache only saves
//! time: results are the same without it, and it can be deleted at any moment.
//!
//! ```
//! use towpath_catalog::{Catalog, Options};
//! use towpath_provider_claude::ClaudeProvider;
//!
//! let home = towpath_testkit::Home::new();
//! home.claude("e721", "/src/api").prompt("Fix the retry loop").write();
//!
//! let mut options = Options::default();
//! options.content = true;
//! let catalog = Catalog::new(vec![Box::new(ClaudeProvider::in_home(home.path()))], options);
//! let snapshot = catalog.snapshot(&towpath_testkit::Processes::default());
//! assert_eq!(snapshot.find("e7")?.title.as_deref(), Some("Fix the retry loop"));
//! # Ok::<(), towpath_catalog::LookupError>(())
//! ```

mod assemble;
mod cache;
mod digest;
mod excerpt;
mod fold;
mod health;
mod lineage;
mod lookup;
mod resume;
mod scan;
mod snapshot;

use std::io;
use std::path::PathBuf;

use towpath_session_model::{ProcessTable, Provider};

pub use health::StoreHealth;
pub use lookup::LookupError;
pub use resume::{ResumeError, ResumeOptions};
pub use snapshot::{Exchange, Snapshot};

/// What a [`Catalog`] keeps, and where.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The folder for the cache. With none, every snapshot reads everything.
    pub cache: Option<PathBuf>,
    /// Whether to keep prompts, replies and titles. Without it they reach neither results nor cache.
    pub content: bool,
}

/// The sessions of some harnesses.
pub struct Catalog {
    providers: Vec<Box<dyn Provider>>,
    options: Options,
}

impl Catalog {
    /// A catalog of what these providers find. Nothing is read until a snapshot is taken.
    pub fn new(providers: Vec<Box<dyn Provider>>, options: Options) -> Self {
        Self { providers, options }
    }

    /// The providers, in the order given.
    pub fn providers(&self) -> impl Iterator<Item = &dyn Provider> {
        self.providers.iter().map(AsRef::as_ref)
    }

    /// Every session as it is now. Nothing makes this fail: each problem becomes a warning.
    pub fn snapshot(&self, processes: &dyn ProcessTable) -> Snapshot<'_> {
        Snapshot::take(self, processes)
    }

    /// Deletes whatever prompts, replies and titles a catalog with content on has cached.
    pub fn forget_content(&self) -> io::Result<()> {
        self.options.cache.as_deref().map_or(Ok(()), cache::forget_content)
    }
}

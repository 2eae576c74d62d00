//! The stored queue.

mod health;
mod pass;
mod snooze;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::thread;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::store::StoreError;
use towpath_session_model::Timestamp;

use crate::cache::{self, Cache, Table};
use crate::{
    CacheError, CheckRun, CheckState, Forge, Host, Login, Problem, Pull, PullFacts, PullName,
    RepoName, ReviewDecision, Thread, Turn, Viewer, rules,
};
pub use health::{Health, HostHealth};
pub use snooze::Snooze;
use snooze::Snoozes;

const HEALTH: &str = "health";

/// What the user has chosen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The repositories whose every open pull request is listed.
    pub watched: Vec<RepoName>,
    /// The accounts that are to count as bots.
    pub ignored: Vec<Login>,
}

/// Why the queue was not read or changed. A failure of GitHub's is no error, but part of the [`Health`].
#[derive(Debug, thiserror::Error)]
pub enum QueueError {
    /// The stored queue cannot be used.
    #[error(transparent)]
    Cache(#[from] CacheError),
    /// The snoozes cannot.
    #[error(transparent)]
    State(#[from] StoreError),
    /// What the user typed is none of those that are stored.
    #[error("{0:?} is not a pull request in the queue")]
    NotInQueue(String),
    /// It could be any of these.
    #[error("that could be {}", Vec::from_iter(.0.iter().map(ToString::to_string)).join(" or "))]
    Ambiguous(Vec<PullName>),
}

/// An open pull request that the viewer has to do with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
#[schemars(rename = "Entry")]
pub struct QueueEntry {
    /// The pull request.
    #[serde(flatten)]
    pub pull: Pull,
    /// Whose turn it is.
    #[serde(flatten)]
    pub turn: Turn,
    /// The names of the checks that failed, if it is the viewer's own.
    pub failed_checks: Vec<String>,
    /// The same checks, with what is known of each.
    #[serde(default)]
    pub failures: Vec<CheckRun>,
    /// How its checks stand, if it is the viewer's own and has any.
    pub checks: Option<CheckState>,
    /// What its reviews have decided, if it is the viewer's own.
    pub review: Option<ReviewDecision>,
    /// When all that was last confirmed.
    pub checked_at: Timestamp,
    /// Whether the last pass failed to confirm it.
    pub stale: bool,
    /// The snooze that is hiding it.
    pub snooze: Option<Snooze>,
}

impl QueueEntry {
    /// Whether it is the viewer's turn, and not snoozed.
    pub fn is_waiting(&self) -> bool {
        self.turn.attention.is_some() && self.snooze.is_none()
    }
}

/// The queue as it is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Queue {
    /// Those that are waiting, the longest first; then the snoozed; then the rest, the latest changed first.
    pub entries: Vec<QueueEntry>,
    /// How far they can be trusted.
    pub health: Health,
}

impl Queue {
    /// The one that a person means by a number, `name#number`, `owner/name#number` or a URL.
    pub fn find(&self, text: &str) -> Result<&QueueEntry, QueueError> {
        let mut meant =
            Vec::from_iter(self.entries.iter().filter(|entry| entry.pull.name.is_meant_by(text)));
        // A full name is that of one on github.com, even if another host has its namesake.
        if let Some(&exact) =
            meant.iter().find(|entry| text.parse().as_ref() == Ok(&entry.pull.name))
        {
            meant = vec![exact];
        }
        match meant[..] {
            [] => Err(QueueError::NotInQueue(text.to_owned())),
            [entry] => Ok(entry),
            ref several => Err(QueueError::Ambiguous(
                several.iter().map(|entry| entry.pull.name.clone()).collect(),
            )),
        }
    }
}

/// One search, or one watched repository, with the entries that it was the first to find.
#[derive(Default, Serialize, Deserialize)]
struct Source {
    problem: Option<Problem>,
    entries: Vec<QueueEntry>,
}

/// One home's queue, and its snoozes.
pub struct PullQueue {
    cache_folder: PathBuf,
    snoozes: Snoozes,
    snoozes_folder: PathBuf,
}

impl PullQueue {
    /// The queue goes in the cache folder, and the snoozes, which are the user's data, in the state folder.
    pub fn new(cache_folder: &Path, state_folder: &Path) -> Self {
        Self {
            cache_folder: cache_folder.to_owned(),
            snoozes: Snoozes::new(state_folder),
            snoozes_folder: state_folder.join(snooze::FILE),
        }
    }

    /// Files and folders of which one changes with every pass and every snooze.
    pub fn signs_of_change(&self) -> Vec<PathBuf> {
        let hosts = Cache::hosts(&self.cache_folder).into_iter().chain([Host::default()]);
        let files = hosts.map(|host| Cache::file(&self.cache_folder, &host));
        files
            .chain([self.cache_folder.join(cache::OTHER_HOSTS), self.snoozes_folder.clone()])
            .collect()
    }

    /// Makes one pass over each forge, side by side, and stores them. What it cannot confirm is kept, and marked
    /// as stale. A host whose rate limit is in force is asked nothing, and one that is not among the forges is
    /// forgotten. The caller must see to it that no two run at once.
    pub fn refresh(
        &self,
        forges: &[&dyn Forge],
        settings: &Settings,
        now: Timestamp,
    ) -> Result<Queue, QueueError> {
        let pass = |forge: &dyn Forge| {
            pass::run(&Cache::open(&self.cache_folder, &forge.host())?, forge, settings, now)
        };
        thread::scope(|scope| {
            let passes =
                Vec::from_iter(forges.iter().map(|&forge| scope.spawn(move || pass(forge))));
            passes.into_iter().try_for_each(|pass| pass.join().expect("a pass does not panic"))
        })?;
        for host in Cache::hosts(&self.cache_folder) {
            if forges.iter().all(|forge| forge.host() != host) {
                let cache = Cache::open(&self.cache_folder, &host)?;
                cache.retain(Table::Health, |name| name != HEALTH)?;
                [Table::Sources, Table::Details]
                    .into_iter()
                    .try_for_each(|table| cache.retain(table, |_| false))?;
            }
        }
        let queue = self.read(now)?;
        self.snoozes.drop_ended(&queue.entries, now)?;
        Ok(queue)
    }

    /// What the last pass left. This asks nobody.
    pub fn read(&self, now: Timestamp) -> Result<Queue, QueueError> {
        let mut entries = Vec::new();
        let mut hosts = Vec::new();
        for host in Cache::hosts(&self.cache_folder) {
            let (sources, health) = stored(&Cache::open(&self.cache_folder, &host)?)?;
            entries.extend(sources.into_iter().flat_map(|(_, source)| source.entries));
            hosts.extend(Some(health).filter(|health| health.last_pass_at.is_some()));
        }
        self.snoozes.apply(&mut entries, now)?;
        entries.sort_by_cached_key(|QueueEntry { pull, turn, snooze, .. }| {
            let changed = turn.since.is_none().then_some(Reverse(pull.updated_at));
            (changed, snooze.is_some(), turn.since, pull.name.to_string())
        });
        Ok(Queue { entries, health: hosts.into() })
    }

    /// The comments that make it the viewer's turn on an entry, and every thread that is not resolved, as they
    /// were last read.
    pub fn open_threads(
        &self,
        entry: &QueueEntry,
        settings: &Settings,
    ) -> Result<Vec<Thread>, QueueError> {
        let cache = Cache::open(&self.cache_folder, &entry.pull.name.repo.host())?;
        let login =
            cache.get::<HostHealth>(Table::Health, HEALTH)?.and_then(|health| health.viewer);
        let Some((login, details)) =
            login.zip(cache.get::<pass::Details>(Table::Details, &entry.pull.id)?)
        else {
            return Ok(Vec::new());
        };
        let viewer = Viewer { ignored: settings.ignored.clone(), ..Viewer::new(login) };
        Ok(rules::open_threads(&PullFacts::new(&entry.pull, &details.activity), &viewer))
    }

    /// Hides one until something new happens on it, or at the latest until a time.
    pub fn snooze(
        &self,
        text: &str,
        until: Option<Timestamp>,
        now: Timestamp,
    ) -> Result<QueueEntry, QueueError> {
        let entry = self.read(now)?.find(text)?.clone();
        Ok(QueueEntry { snooze: Some(self.snoozes.add(&entry, until, now)?), ..entry })
    }

    /// Ends a snooze.
    pub fn unsnooze(&self, text: &str, now: Timestamp) -> Result<QueueEntry, QueueError> {
        let entry = self.read(now)?.find(text)?.clone();
        self.snoozes.remove(&entry)?;
        Ok(QueueEntry { snooze: None, ..entry })
    }
}

/// If any row is damaged there is no data, since the rest would pass for the whole.
fn stored(cache: &Cache) -> Result<(Vec<(String, Source)>, HostHealth), CacheError> {
    cache.at_once(|| {
        let source =
            |name: String| Ok(cache.get(Table::Sources, &name)?.map(|source| (name, source)));
        let sources: Option<Vec<_>> = cache
            .names(Table::Sources)?
            .into_iter()
            .map(source)
            .collect::<Result<_, CacheError>>()?;
        Ok(sources.zip(cache.get(Table::Health, HEALTH)?).unwrap_or_default())
    })
}

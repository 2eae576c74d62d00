//! The stored queue.

mod pass;
mod snooze;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::store::StoreError;
use towpath_session_model::Timestamp;

use crate::cache::{self, Cache, Table};
use crate::{
    CacheError, Forge, Login, Problem, Pull, PullFacts, PullName, RepoName, Thread, Turn, Viewer,
    rules,
};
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

/// How the passes have gone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Health {
    /// The account that the queue is of.
    pub viewer: Option<Login>,
    /// When the last pass began.
    pub last_pass_at: Option<Timestamp>,
    /// When the last one that got any list began. None means that there is no data, which is not an empty queue.
    pub fetched_at: Option<Timestamp>,
    /// What went wrong in the last pass. If anything did, the queue may lack entries.
    pub problems: Vec<Problem>,
    /// The pull requests that could not be read whole, and were not known to be waiting. Any of them may be.
    pub incomplete: Vec<PullName>,
    /// How much of the hour's rate limit was left after it.
    pub points_left: Option<u32>,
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
        match Vec::from_iter(self.entries.iter().filter(|entry| entry.pull.name.is_meant_by(text)))
            [..]
        {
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
    signs_of_change: [PathBuf; 2],
}

impl PullQueue {
    /// The queue goes in the cache folder, and the snoozes, which are the user's data, in the state folder.
    pub fn new(cache_folder: &Path, state_folder: &Path) -> Self {
        Self {
            cache_folder: cache_folder.to_owned(),
            snoozes: Snoozes::new(state_folder),
            signs_of_change: [cache_folder.join(cache::FILE), state_folder.join(snooze::FILE)],
        }
    }

    /// Files and folders of which one changes with every pass and every snooze.
    pub fn signs_of_change(&self) -> Vec<PathBuf> {
        self.signs_of_change.to_vec()
    }

    /// Makes one pass, and stores it. What it cannot confirm is kept, and marked as stale. While a rate limit
    /// is in force, it asks nothing. The caller must see to it that no two run at once.
    pub fn refresh(
        &self,
        forge: &dyn Forge,
        settings: &Settings,
        now: Timestamp,
    ) -> Result<Queue, QueueError> {
        pass::run(&Cache::open(&self.cache_folder)?, forge, settings, now)?;
        let queue = self.read(now)?;
        self.snoozes.drop_ended(&queue.entries, now)?;
        Ok(queue)
    }

    /// What the last pass left. This asks nobody.
    pub fn read(&self, now: Timestamp) -> Result<Queue, QueueError> {
        if !Cache::exists(&self.cache_folder) {
            return Ok(Queue::default());
        }
        let (sources, health) = stored(&Cache::open(&self.cache_folder)?)?;
        let mut entries: Vec<QueueEntry> =
            sources.into_iter().flat_map(|(_, source)| source.entries).collect();
        self.snoozes.apply(&mut entries, now)?;
        entries.sort_by_cached_key(|QueueEntry { pull, turn, snooze, .. }| {
            let changed = turn.since.is_none().then_some(Reverse(pull.updated_at));
            (changed, snooze.is_some(), turn.since, pull.name.to_string())
        });
        Ok(Queue { entries, health })
    }

    /// The threads and comments that make it the viewer's turn on an entry, as they were last read.
    pub fn unanswered(
        &self,
        entry: &QueueEntry,
        settings: &Settings,
    ) -> Result<Vec<Thread>, QueueError> {
        let cache = Cache::open(&self.cache_folder)?;
        let login = cache.get::<Health>(Table::Health, HEALTH)?.and_then(|health| health.viewer);
        let Some((login, details)) =
            login.zip(cache.get::<pass::Details>(Table::Details, &entry.pull.id)?)
        else {
            return Ok(Vec::new());
        };
        let viewer = Viewer { ignored: settings.ignored.clone(), ..Viewer::new(login) };
        Ok(rules::unanswered(&PullFacts::new(&entry.pull, &details.activity), &viewer))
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
fn stored(cache: &Cache) -> Result<(Vec<(String, Source)>, Health), CacheError> {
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

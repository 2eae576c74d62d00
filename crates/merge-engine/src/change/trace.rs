//! Telling the lock files of a git that was killed from anyone else's.
//!
//! A lock file names no owner. So each call that writes has git log its own life, and a lock is
//! taken for that git's only if git never came to its end and the lock was made while it lived.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use towpath_session_model::{Text, Timestamp, json};

use super::{SAVED_REFS, Turn};
use crate::git::Runner;
use crate::repository::Layout;
use crate::{BranchName, MergeError, Repository};

const CHECKOUT_LOCKS: [&str; 5] =
    ["index.lock", "HEAD.lock", "ORIG_HEAD.lock", "AUTO_MERGE.lock", "MERGE_RR.lock"];
const SHARED_LOCKS: [&str; 5] = [
    "HEAD.lock",
    "config.lock",
    "packed-refs.lock",
    "packed-refs.new",
    "reftable/tables.list.lock",
];

/// Git logs nothing as it takes a lock, so it may have taken one this long after it was last heard of.
const SILENCE: Duration = Duration::from_secs(1);
/// A lock from that time is someone else's if it goes within this long.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Default, Deserialize)]
#[serde(default)]
struct HookEvent<'a> {
    #[serde(borrow)]
    event: Text<'a>,
    sid: Text<'a>,
    time: Text<'a>,
}

fn log(repository: &Repository) -> PathBuf {
    repository.own_folder().join("trace")
}

fn start_mark(repository: &Repository) -> PathBuf {
    repository.own_folder().join("trace-start")
}

pub(super) fn begin<'r>(
    repository: &Repository,
    runner: Runner<'r>,
) -> Result<Runner<'r>, MergeError> {
    // A new file, since it is known by when it was made.
    let _ = fs::remove_file(start_mark(repository));
    for file in [log(repository), start_mark(repository)] {
        File::create(&file).map_err(MergeError::at(&file))?;
    }
    Ok(runner.variable("GIT_TRACE2_EVENT", log(repository)).variable("GIT_TRACE2_EVENT_BRIEF", "0"))
}

struct Death {
    last_heard: Timestamp,
    /// Whether git was waiting for a hook or another program, and so took no lock afterwards.
    was_waiting: bool,
}

/// The end of the last call that wrote, if it was killed before it could tidy up.
fn death(repository: &Repository) -> Option<Death> {
    let log = fs::read(log(repository)).ok()?;
    let events =
        log.split(|&byte| byte == b'\n').filter_map(|line| json::parse::<HookEvent<'_>>(line).ok());
    // The gits that it and its hooks run write here too, under longer ids.
    let mut last_of = BTreeMap::new();
    events.for_each(|event| _ = last_of.insert(event.sid.as_written(), event));
    let has_ended = |last: &HookEvent<'_>| matches!(last.event.as_written(), b"atexit" | b"signal");
    if last_of.values().next().is_none_or(has_ended) {
        return None;
    }
    let last = last_of
        .values()
        .filter(|last| !has_ended(last))
        .max_by_key(|last| last.time.as_written())?;
    Some(Death {
        last_heard: last.time.to_timestamp()?,
        was_waiting: last.event.as_written() == b"child_start",
    })
}

pub(super) fn was_killed(repository: &Repository) -> bool {
    death(repository).is_some()
}

impl Turn<'_> {
    /// Deletes the locks that a killed call left on a branch and in its checkout. Returns the layout.
    pub(super) fn clear_locks_of(&self, branch: &BranchName) -> Result<Layout, MergeError> {
        let layout = self.layout()?;
        let common = &self.repository.common;
        let git_folders = layout.checkouts(branch).map(|worktree| &worktree.git_folder);
        let in_checkouts =
            git_folders.flat_map(|folder| CHECKOUT_LOCKS.map(|name| folder.join(name)));
        self.clear_locks(
            in_checkouts.chain([common.join(branch.full()).with_added_extension("lock")]).collect(),
        )?;
        Ok(layout)
    }

    /// Deletes those of these locks, and of the ones that any call may take, that a killed call left.
    pub(super) fn clear_locks(&self, mut locks: Vec<PathBuf>) -> Result<(), MergeError> {
        let repository = self.repository;
        let mark = start_mark(self.repository);
        let Some((born, death)) = made_at(&mark).zip(death(repository)) else { return Ok(()) };
        locks.extend(SHARED_LOCKS.map(|name| repository.common.join(name)));
        let saved = repository.common.join(SAVED_REFS).read_dir().into_iter().flatten().flatten();
        locks.extend(
            saved
                .map(|entry| entry.path())
                .filter(|file| file.extension().is_some_and(|extension| extension == "lock")),
        );

        let latest =
            if death.was_waiting { death.last_heard } else { death.last_heard.plus(SILENCE) };
        let is_its =
            |lock: &PathBuf| made_at(lock).is_some_and(|made| born <= made && made <= latest);
        if locks.iter().any(|lock| is_its(lock) && made_at(lock) > Some(death.last_heard)) {
            thread::sleep(PATIENCE);
        }
        for lock in locks.into_iter().filter(is_its) {
            fs::remove_file(&lock).map_err(MergeError::at(&lock))?;
        }
        // Any lock that comes after this is someone else's.
        fs::remove_file(&mark).map_err(MergeError::at(&mark))
    }
}

fn made_at(file: &Path) -> Option<Timestamp> {
    let metadata = file.metadata().ok()?;
    Some(metadata.created().or_else(|_| metadata.modified()).ok()?.into())
}

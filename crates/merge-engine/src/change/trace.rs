//! Telling the lock files of a git that was killed from anyone else's.
//!
//! A lock file names no owner. So each call that writes has git log its own life, and a lock is
//! taken for that git's only if git never came to its end and the lock was made while it lived.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use towpath_session_model::{Text, Timestamp, json};

use crate::git::Runner;
use crate::{BranchName, Error, Repository};

const CHECKOUT_LOCKS: [&str; 5] = ["index", "HEAD", "ORIG_HEAD", "AUTO_MERGE", "MERGE_RR"];
const SHARED_LOCKS: [&str; 4] = ["HEAD", "packed-refs", "config", "reftable/tables.list"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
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

pub(super) fn begin<'r>(repository: &Repository, runner: Runner<'r>) -> Result<Runner<'r>, Error> {
    for file in [log(repository), start_mark(repository)] {
        File::create(&file).map_err(Error::at(&file))?;
    }
    Ok(runner.variable("GIT_TRACE2_EVENT", log(repository)).variable("GIT_TRACE2_EVENT_BRIEF", "0"))
}

/// When the last call that wrote was last heard of, if it was killed before it could tidy up.
fn death(repository: &Repository) -> Option<Timestamp> {
    let log = fs::read(log(repository)).ok()?;
    let events =
        || log.split(|&byte| byte == b'\n').filter_map(|line| json::parse::<Event<'_>>(line).ok());
    // The gits that hooks run write here too, under longer ids.
    let own = events().next()?.sid.as_written();
    let last = events().rfind(|event| event.sid.as_written() == own)?;
    last.time.to_timestamp().filter(|_| !matches!(last.event.as_written(), b"atexit" | b"signal"))
}

pub(super) fn was_killed(repository: &Repository) -> bool {
    death(repository).is_some()
}

/// Deletes the locks that a killed call left on a branch, and in its checkout's git folder.
pub(super) fn clear_locks(
    repository: &Repository,
    branch: &BranchName,
    git_folder: Option<&Path>,
) -> Result<(), Error> {
    let born = start_mark(repository).metadata().and_then(|file| file.modified()).ok();
    let Some((born, died)) = born.zip(death(repository)) else { return Ok(()) };
    let own =
        git_folder.into_iter().flat_map(|folder| CHECKOUT_LOCKS.map(|name| folder.join(name)));
    let shared = SHARED_LOCKS
        .into_iter()
        .map(str::to_owned)
        .chain([branch.full()])
        .map(|name| repository.common.join(name));
    for lock in own.chain(shared).map(|file| file.with_added_extension("lock")) {
        let made = lock.metadata().and_then(|file| file.created().or_else(|_| file.modified()));
        if made.is_ok_and(|made| born <= made && Timestamp::from(made) <= died) {
            fs::remove_file(&lock).map_err(Error::at(&lock))?;
        }
    }
    Ok(())
}

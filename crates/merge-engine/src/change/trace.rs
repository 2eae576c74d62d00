//! Telling the lock files of a git that was killed from anyone else's.
//!
//! A lock file names no owner. So each call that writes has git log its own life, and a lock is
//! taken for that git's only if git never came to its end and the lock was made while it lived.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::git::Runner;
use crate::{BranchName, Error, Repository};

const CHECKOUT_LOCKS: [&str; 5] = ["index", "HEAD", "ORIG_HEAD", "AUTO_MERGE", "MERGE_RR"];
const SHARED_LOCKS: [&str; 4] = ["HEAD", "packed-refs", "config", "reftable/tables.list"];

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
    Ok(runner.variable("GIT_TRACE2_EVENT", log(repository)))
}

/// Whether the last call that wrote was killed before it could tidy up.
pub(super) fn was_killed(repository: &Repository) -> bool {
    let log = fs::read(log(repository)).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    // The gits that hooks run write here too, under longer ids.
    let Some(own) = log.split(',').find(|field| field.starts_with("\"sid\":")) else {
        return false;
    };
    let is_end = |line: &str| {
        ["\"event\":\"atexit\"", "\"event\":\"signal\""].iter().any(|end| line.contains(end))
    };
    !log.lines().any(|line| line.contains(own) && is_end(line))
}

/// Deletes the locks that a killed call left on a branch, and in its checkout's git folder.
pub(super) fn clear_locks(
    repository: &Repository,
    branch: &BranchName,
    git_folder: Option<&Path>,
) -> Result<(), Error> {
    let written = |file: PathBuf| file.metadata().and_then(|file| file.modified()).ok();
    let life = written(start_mark(repository)).zip(written(log(repository)));
    let Some((born, died)) = life.filter(|_| was_killed(repository)) else { return Ok(()) };
    let own =
        git_folder.into_iter().flat_map(|folder| CHECKOUT_LOCKS.map(|name| folder.join(name)));
    let shared = SHARED_LOCKS
        .into_iter()
        .map(str::to_owned)
        .chain([branch.full()])
        .map(|name| repository.common.join(name));
    for lock in own.chain(shared).map(|file| file.with_added_extension("lock")) {
        let made = lock.metadata().and_then(|file| file.created().or_else(|_| file.modified()));
        if made.is_ok_and(|made| (born..=died).contains(&made)) {
            fs::remove_file(&lock).map_err(Error::at(&lock))?;
        }
    }
    Ok(())
}

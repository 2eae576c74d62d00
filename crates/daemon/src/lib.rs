//! Unattended work, on the facade alone. Only a [`Daemon`] fetches the pull request queue.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use towpath::Towpath;
use towpath::prs::Queue;

/// Why a daemon did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A home has one at a time.
    #[error("a daemon is already running for this home")]
    AlreadyRunning,
    /// One of its files cannot be made.
    #[error("{}: {source}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
}

/// A home's one daemon. It stops being that when it is dropped, or its process ends.
pub struct Daemon<'a> {
    towpath: &'a Towpath,
    _lock: File,
}

impl<'a> Daemon<'a> {
    /// Takes the home's lock.
    pub fn claim(towpath: &'a Towpath) -> Result<Self, StartError> {
        let folder = towpath.daemon_folder();
        let path = folder.join("lock");
        let open = |()| OpenOptions::new().append(true).create(true).mode(0o600).open(&path);
        let failed = |source| StartError::File { path: path.clone(), source };
        let lock = towpath::store::make_private_folder(&folder).and_then(open).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { towpath, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(StartError::AlreadyRunning),
            Err(TryLockError::Error(source)) => Err(failed(source)),
        }
    }

    /// Fetches the queue once, and stores it.
    pub fn pass(&self, is_cancelled: &(dyn Fn() -> bool + Sync)) -> Result<Queue, towpath::Error> {
        self.towpath.fetch_queue(is_cancelled)
    }
}

//! Unattended work, on the facade alone.
//!
//! This is for Towpath's own use, so its API may change.
//!
//! A home has one [`Daemon`] at a time, and only that fetches the pull request queue. While it
//! [runs](Daemon::run) it answers on its socket and keeps banners up to date, each on threads of their own,
//! so that neither can hold up a pass. A [`Supervisor`] starts and stops one from outside.

mod alerts;
mod log;
mod poller;
mod server;
mod shared;
mod signals;
mod supervisor;

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use towpath::Towpath;
use towpath::prs::Queue;

pub use poller::{Setup, Stopper};
pub use supervisor::{Started, SuperviseError, Supervisor};

const LOCK: &str = "lock";

/// Why a daemon did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// A home has one at a time.
    #[error("a daemon is already running for this home")]
    AlreadyRunning,
    /// One of its files cannot be made.
    #[error("{}: {source}", path.display())]
    File {
        /// The file, or its folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
}

impl StartError {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.to_owned(), source }
    }
}

/// A home's one daemon. It stops being that when it is dropped, or its process ends.
pub struct Daemon {
    towpath: Towpath,
    lock: File,
}

impl Daemon {
    /// Takes the home's lock.
    pub fn claim(towpath: Towpath) -> Result<Self, StartError> {
        let path = towpath.daemon_folder().join(LOCK);
        let lock = open_private(&path).map_err(StartError::at(&path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { towpath, lock }),
            Err(TryLockError::WouldBlock) => Err(StartError::AlreadyRunning),
            Err(TryLockError::Error(source)) => Err(StartError::at(&path)(source)),
        }
    }

    /// Fetches the queue once and stores it, with no socket and no banner.
    pub fn fetch_once(
        &self,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Queue, towpath::Error> {
        self.towpath.fetch_queue(is_cancelled)
    }

    /// Once its home is deleted, nothing can stop it, and nothing keeps a second from starting.
    fn has_its_lock(&self) -> bool {
        self.lock.metadata().is_ok_and(|file| file.nlink() > 0)
    }
}

/// For appending, with its folder made if need be.
fn open_private(path: &Path) -> io::Result<File> {
    towpath::platform::store::make_private_folder(path.parent().unwrap_or(path))?;
    OpenOptions::new().append(true).create(true).mode(0o600).open(path)
}

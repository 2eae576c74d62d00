use std::io;
use std::path::PathBuf;

use towpath_catalog::{FilterError, LookupError, ResumeError, WhoError};

/// Why a call did nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Default folders are needed, and there is no home to find them in.
    #[error("HOME is not set")]
    NoHome,
    /// The configuration file exists and cannot be used.
    #[error("{}: {problem}", path.display())]
    Config {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line.
        problem: String,
    },
    /// Text that was cached earlier could not be deleted.
    #[error("cannot delete the cached text in {}: {source}", path.display())]
    ForgetContent {
        /// The cache folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// An id does not name exactly one session.
    #[error(transparent)]
    Lookup(#[from] LookupError),
    /// A session cannot be reopened.
    #[error(transparent)]
    Resume(ResumeError),
    /// A filter cannot be applied.
    #[error(transparent)]
    Filter(#[from] FilterError),
    /// A line cannot be traced.
    #[error(transparent)]
    Who(#[from] WhoError),
}

impl From<ResumeError> for Error {
    fn from(error: ResumeError) -> Self {
        match error {
            ResumeError::Lookup(error) => Self::Lookup(error),
            error => Self::Resume(error),
        }
    }
}

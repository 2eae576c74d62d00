//! Files that hold the user's data: private, versioned, and replaced whole or not at all.
//!
//! A [`Folder`] holds JSON files of one [`Versioned`] type. Anyone may read at any time. Writing
//! takes the folder's [`Lock`], and never replaces a file that is unreadable or from a newer version.
//!
//! ```
//! use towpath_platform::store::{Folder, Versioned};
//!
//! #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
//! struct Count(u32);
//! impl Versioned for Count {
//!     const VERSION: u32 = 1;
//! }
//!
//! let home = tempfile::tempdir()?;
//! let folder = Folder::<Count>::new(home.path().join("counts"));
//! let lock = folder.try_lock()?.expect("nobody else is writing");
//! lock.update("runs", |old| Some(Count(old.map_or(1, |Count(runs)| runs + 1))))?;
//! assert_eq!(folder.read("runs")?, Some(Count(1)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::marker::PhantomData;
use std::os::unix::fs::{DirBuilderExt, DirEntryExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use towpath_session_model::{Warning, WarningKind};
use tracing::debug;

/// A type that is stored.
pub trait Versioned: Serialize + DeserializeOwned {
    /// Raise this with any change to the type, since an older program would drop a field that it
    /// does not know. The type must still read every earlier version.
    const VERSION: u32;
}

/// A file or folder could not be used. Nothing was changed.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct StoreError {
    /// The file or folder.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: StoreProblem,
}

/// What is wrong with a stored file.
#[derive(Debug, thiserror::Error)]
pub enum StoreProblem {
    /// The system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It does not hold what it should.
    #[error("it is damaged, and is left as it is: {0}")]
    Damaged(String),
    /// It is of this version, which only a newer program knows.
    #[error("it is in format {0}, from a newer Towpath, and is left as it is")]
    Newer(u32),
}

impl StoreError {
    fn at<P: Into<StoreProblem>>(path: &Path) -> impl FnOnce(P) -> Self {
        move |problem| Self { path: path.to_owned(), problem: problem.into() }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    data: T,
}

/// A folder of `NAME.json` files. It is made when something is first written.
#[derive(Debug)]
pub struct Folder<T> {
    path: PathBuf,
    holds: PhantomData<fn() -> T>,
}

impl<T: Versioned> Folder<T> {
    /// The folder at `path`.
    pub fn new(path: PathBuf) -> Self {
        Self { path, holds: PhantomData }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path.join(format!("{name}.json"))
    }

    /// The name of each file, in no order, with a number that changes when the file is updated.
    pub fn list(&self) -> Result<Vec<(String, u64)>, StoreError> {
        let name = |entry: fs::DirEntry| {
            Some((entry.file_name().to_str()?.strip_suffix(".json")?.to_owned(), entry.ino()))
        };
        match fs::read_dir(&self.path)
            .and_then(|entries| entries.filter_map(|entry| entry.map(name).transpose()).collect())
        {
            Err(error) if is_absence(&error) => Ok(Vec::new()),
            names => names.map_err(StoreError::at(&self.path)),
        }
    }

    /// What a file holds, or none if there is no such file.
    pub fn read(&self, name: &str) -> Result<Option<T>, StoreError> {
        let path = self.file(name);
        match fs::read(&path) {
            Err(error) if is_absence(&error) => Ok(None),
            bytes => bytes
                .map_err(StoreProblem::from)
                .and_then(|bytes| parse(&bytes))
                .map(Some)
                .map_err(StoreError::at(&path)),
        }
    }

    /// Takes the right to write, unless someone else has it. It ends when dropped, or with the process.
    pub fn try_lock(&self) -> Result<Option<Lock<'_, T>>, StoreError> {
        let file = lock_file(&self.path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { folder: self, file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(StoreError::at(&self.path)(error)),
        }
    }

    /// Waits for the right to write.
    pub fn lock(&self) -> Result<Lock<'_, T>, StoreError> {
        Ok(Lock { folder: self, file: wait_for_lock(&self.path)? })
    }
}

/// Waits for a lock that guards something else than files. It ends when dropped, or with the process.
pub fn wait_for_lock(folder: &Path) -> Result<File, StoreError> {
    let file = lock_file(folder)?;
    file.lock().map(|()| file).map_err(StoreError::at(folder))
}

fn lock_file(folder: &Path) -> Result<File, StoreError> {
    make_private_folder(folder)
        .and_then(|()| private_file().open(folder.join(".lock")))
        .map_err(StoreError::at(folder))
}

/// Makes a folder, and those above it, that only the user can enter.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(true).mode(0o600);
    options
}

fn parse<T: Versioned>(bytes: &[u8]) -> Result<T, StoreProblem> {
    match serde_json::from_slice::<Stored<T>>(bytes) {
        Ok(stored) if stored.version <= T::VERSION => Ok(stored.data),
        Ok(stored) => Err(StoreProblem::Newer(stored.version)),
        Err(error) => match serde_json::from_slice::<Stored<Option<IgnoredAny>>>(bytes) {
            Ok(stored) if stored.version > T::VERSION => Err(StoreProblem::Newer(stored.version)),
            _ => Err(StoreProblem::Damaged(error.to_string())),
        },
    }
}

/// The right to write in a [`Folder`]. Threads may share it to write files of different names.
#[derive(Debug)]
pub struct Lock<'f, T> {
    folder: &'f Folder<T>,
    file: File,
}

impl<T: Versioned> Lock<'_, T> {
    /// Replaces a file with what `change` makes of its contents, unless that is none.
    pub fn update(
        &self,
        name: &str,
        change: impl FnOnce(Option<T>) -> Option<T>,
    ) -> Result<(), StoreError> {
        let Some(data) = change(self.folder.read(name)?) else { return Ok(()) };
        // The name is fixed, so what a killed writer leaves is reused rather than piling up.
        let path = self.folder.file(name);
        let draft = self.folder.path.join(format!(".{name}.draft"));
        debug!(?path, "saving");
        let replace = || {
            let mut json = serde_json::to_vec(&Stored { version: T::VERSION, data })?;
            json.push(b'\n');
            let mut file = private_file().open(&draft)?;
            file.write_all(&json)?;
            file.sync_data()?;
            fs::rename(&draft, &path)
        };
        replace().inspect_err(|_| drop(fs::remove_file(&draft))).map_err(StoreError::at(&path))
    }

    /// A handle for a child to inherit. If this process is killed, the lock then lasts as long as the child.
    pub fn share(&self) -> Result<File, StoreError> {
        self.file.try_clone().map_err(StoreError::at(&self.folder.path))
    }

    /// Deletes a file, whatever it holds.
    pub fn remove(&self, name: &str) -> Result<(), StoreError> {
        let path = self.folder.file(name);
        fs::remove_file(&path).map_err(StoreError::at(&path))
    }
}

impl<T> Drop for Lock<'_, T> {
    /// Closing would not be enough while a child that is being started still shares the descriptor.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

impl StoreError {
    /// A warning about the file, for work that goes on without it.
    pub fn into_warning(self, consequence: &str) -> Warning {
        Warning::new(WarningKind::State, self.path, format!("{consequence}: {}", self.problem))
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    impl Versioned for u32 {
        const VERSION: u32 = 2;
    }

    #[test]
    fn files_and_folders_are_private_and_one_writer_goes_at_a_time() {
        let home = tempfile::tempdir().unwrap();
        let folder = Folder::<u32>::new(home.path().join("state/counts"));
        let lock = folder.try_lock().unwrap().unwrap();
        assert!(folder.try_lock().unwrap().is_none());
        lock.update("a", |_| Some(7)).unwrap();
        drop(lock);
        assert!(folder.try_lock().unwrap().is_some());
        assert!(matches!(&folder.list().unwrap()[..], [(name, _)] if name == "a"));
        let mode =
            |path: &str| home.path().join(path).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(
            [mode("state"), mode("state/counts"), mode("state/counts/a.json")],
            [0o700, 0o700, 0o600]
        );
    }

    #[test]
    fn a_damaged_or_newer_file_is_never_replaced() {
        let home = tempfile::tempdir().unwrap();
        let folder = Folder::<u32>::new(home.path().to_owned());
        for (contents, problem) in [
            ("", "damaged"),
            (r#"{"version":2,"data":"#, "damaged"),
            (r#"{"version":3,"data":1}"#, "newer"),
            (r#"{"version":3,"other":{}}"#, "newer"),
        ] {
            fs::write(folder.file("a"), contents).unwrap();
            let error = folder.try_lock().unwrap().unwrap().update("a", |_| Some(1)).unwrap_err();
            assert!(error.to_string().contains(problem), "{error}");
            assert_eq!(fs::read_to_string(folder.file("a")).unwrap(), contents);
        }
    }
}

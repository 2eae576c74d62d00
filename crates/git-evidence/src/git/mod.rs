//! Real repositories: read with gix, and with the git program where gix cannot.

mod library;
mod porcelain;
mod program;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use foldhash::HashMap;

use crate::{
    BlamedFile, Changeset, Checkout, CommitFacts, CommitRange, GitError, Located, Repositories,
};
use program::Git;
use towpath_platform::Programs;
use towpath_platform::git::GitProgram;

/// Past this many folders, all that is remembered is dropped.
const MAX_REMEMBERED: usize = 16_384;

const NOWHERE: Located = Located::Missing { around: None, ancestors: 0 };

/// The repositories on this machine.
///
/// Each folder and checkout is read once and then remembered, so make a new one for a fresh view.
pub struct GitRepositories {
    git: Git,
    real_paths: RwLock<HashMap<OsString, PathBuf>>,
    folders: RwLock<HashMap<OsString, Arc<OnceLock<Located>>>>,
    related: Mutex<HashMap<(PathBuf, PathBuf), Option<bool>>>,
}

impl GitRepositories {
    /// The `git` among these programs is what it falls back on, and blames with.
    pub fn new(programs: &Programs) -> Self {
        Self {
            git: Git(GitProgram::isolated(programs)),
            real_paths: RwLock::default(),
            folders: RwLock::default(),
            related: Mutex::default(),
        }
    }

    fn look(&self, folder: &Path) -> Located {
        let above = folder.parent().map_or(Located::Outside, |parent| self.locate(parent));
        // Most folders that old sessions name lie in one that is gone, and need no look of their own.
        if let Located::Missing { around, ancestors } = above {
            return Located::Missing { around, ancestors: ancestors + 1 };
        }
        let metadata = match folder.symlink_metadata() {
            Ok(metadata) => metadata,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return match above {
                    Located::In(checkout) => {
                        Located::Missing { around: Some(checkout), ancestors: 0 }
                    }
                    _ => NOWHERE,
                };
            }
            Err(error) => {
                return Located::Unreadable(folder.to_owned(), GitError(error.to_string()));
            }
        };
        if metadata.is_symlink() {
            return folder.canonicalize().map_or(NOWHERE, |target| self.locate(&target));
        }
        // Inside a checkout, only the name is a cheap enough sign of a bare repository.
        let may_be_bare = |folder: &Path| {
            folder.extension().is_some_and(|ending| ending == "git")
                || folder.ends_with(".bare")
                || matches!(above, Located::Outside)
        };
        let dot_git = folder.join(".git");
        let checkout = if dot_git.exists() {
            self.open(folder, &dot_git)
        } else if may_be_bare(folder) && library::is_bare(folder) {
            self.open(folder, folder)
        } else {
            return above;
        };
        checkout.map_or_else(
            |error| Located::Unreadable(folder.to_owned(), error),
            |checkout| Located::In(Arc::new(checkout)),
        )
    }

    fn open(&self, root: &Path, dot_git: &Path) -> Result<Checkout, GitError> {
        let git_folder = library::git_folder(dot_git)?;
        let mut checkout = library::read_head(&git_folder).or_else(|error| {
            self.git.read_head(&git_folder).map_err(|fallback| both(&error, &fallback))
        })?;
        // Checkouts share their parents and their repositories, and the root itself is no link.
        checkout.root = match root.parent().zip(root.file_name()) {
            Some((parent, name)) if name.to_str().is_some() => self.real(parent)?.join(name),
            _ => self.real(root)?,
        };
        let common = self.real(&library::common_folder(&git_folder))?;
        checkout.repository = if common.ends_with(".git") {
            common.parent().unwrap_or(&common).to_owned()
        } else {
            common
        };
        Ok(checkout)
    }

    /// Paths are reported in JSON, which has no way to write one that is not UTF-8.
    fn real(&self, path: &Path) -> Result<PathBuf, GitError> {
        if let Some(known) =
            self.real_paths.read().unwrap_or_else(PoisonError::into_inner).get(path.as_os_str())
        {
            return Ok(known.clone());
        }
        let real = path
            .canonicalize()
            .map_err(|error| GitError(format!("{}: {error}", path.display())))?;
        real.to_str().ok_or_else(|| GitError("its real path is not UTF-8".to_owned()))?;
        self.real_paths
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(path.into(), real.clone());
        Ok(real)
    }
}

fn both(library: &GitError, program: &GitError) -> GitError {
    GitError(format!("{library}; and {program}"))
}

impl Repositories for GitRepositories {
    fn locate(&self, folder: &Path) -> Located {
        let folders = self.folders.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = folders.get(folder.as_os_str()).and_then(|slot| slot.get()) {
            return known.clone();
        }
        drop(folders);
        let mut folders = self.folders.write().unwrap_or_else(PoisonError::into_inner);
        if folders.len() >= MAX_REMEMBERED {
            folders.clear();
            self.real_paths.write().unwrap_or_else(PoisonError::into_inner).clear();
        }
        let slot = Arc::clone(folders.entry(folder.into()).or_default());
        drop(folders);
        slot.get_or_init(|| if folder.is_absolute() { self.look(folder) } else { NOWHERE }).clone()
    }

    fn commits(
        &self,
        repository: &Path,
        ids: &[&str],
    ) -> Result<Vec<Option<CommitFacts>>, GitError> {
        library::commits(repository, ids).or_else(|error| {
            self.git.commits(repository, ids).map_err(|fallback| both(&error, &fallback))
        })
    }

    fn resolve(&self, checkout: &Path, revision: &str) -> Result<Option<String>, GitError> {
        self.git.resolve(checkout, revision)
    }

    fn has_commits(&self, repository: &Path, ids: &[&str]) -> Vec<bool> {
        library::has_commits(repository, ids)
    }

    fn changesets(
        &self,
        repository: &Path,
        range: CommitRange<'_>,
    ) -> Result<Vec<Changeset>, GitError> {
        self.git.changesets(repository, range)
    }

    fn blame(
        &self,
        checkout: &Path,
        file: &Path,
        line: Option<u32>,
    ) -> Result<BlamedFile, GitError> {
        self.git.blame(checkout, file, line)
    }

    fn is_committed(&self, checkout: &Path, file: &Path) -> Result<bool, GitError> {
        self.git.is_committed(checkout, file)
    }

    fn share_history(&self, left: &Path, right: &Path) -> Option<bool> {
        if left == right {
            return Some(true);
        }
        let mut known = self.related.lock().unwrap_or_else(PoisonError::into_inner);
        let pair = (left.to_owned(), right.to_owned());
        *known.entry(pair).or_insert_with(|| library::share_history(left, right).ok())
    }
}

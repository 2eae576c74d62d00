use std::io;
use std::path::{Component, Path, PathBuf};

use super::LoadError;
use crate::file_system::look;
use crate::{Entry, FileSystem};

const POINTER_BYTES: u64 = 8 << 10;

/// Where a session works.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workspace {
    /// Its folder, with links resolved.
    pub cwd: PathBuf,
    /// The nearest folder at or above that which holds a `.git`, else `cwd`.
    pub root: PathBuf,
}

impl Workspace {
    /// The workspace in an absolute folder.
    pub fn at(files: &dyn FileSystem, folder: &Path) -> Result<Self, LoadError> {
        let failed = |problem: &str| LoadError::at(folder)(io::Error::other(problem));
        if folder.is_relative() {
            return Err(failed("a workspace must be an absolute path"));
        }
        let cwd = files.real_path(folder).map_err(LoadError::at(folder))?;
        if files.entry(&cwd).map_err(LoadError::at(folder))? != Entry::Folder {
            return Err(failed("it is not a folder"));
        }
        for above in cwd.ancestors() {
            if is_root(files, above)? {
                return Ok(Self { root: above.to_owned(), cwd });
            }
        }
        Ok(Self { root: cwd.clone(), cwd })
    }

    /// The folders from the root down to one inside it.
    pub fn folders_to<'p>(&self, folder: &'p Path) -> Vec<&'p Path> {
        let mut folders: Vec<&Path> =
            folder.ancestors().take_while(|above| above.starts_with(&self.root)).collect();
        folders.reverse();
        folders
    }

    /// A path that may be relative to `cwd` and need not exist, with its folders' links resolved.
    pub fn resolve(&self, files: &dyn FileSystem, path: &Path) -> PathBuf {
        let path = self.cwd.join(path);
        let existing =
            path.ancestors().skip(1).find_map(|above| Some((files.real_path(above).ok()?, above)));
        let Some((mut real, above)) = existing else { return path };
        for part in path.components().skip(above.components().count()) {
            if part == Component::ParentDir {
                real.pop();
            } else {
                real.push(part);
            }
        }
        real
    }

    /// The repository's main checkout, if this is a linked worktree of one that has one.
    pub fn main_checkout(&self, files: &dyn FileSystem) -> Option<PathBuf> {
        let common = self.common_folder(files)?;
        common.parent().filter(|_| common.ends_with(".git")).map(Into::into)
    }

    /// The same, or else the bare repository that it is a worktree of.
    pub fn repository(&self, files: &dyn FileSystem) -> Option<PathBuf> {
        self.main_checkout(files).or_else(|| self.common_folder(files))
    }

    fn common_folder(&self, files: &dyn FileSystem) -> Option<PathBuf> {
        let line = |file: PathBuf| {
            let is_file = matches!(files.entry(&file), Ok(Entry::File(_)));
            String::from_utf8(is_file.then(|| files.read(&file, POINTER_BYTES).ok())??).ok()
        };
        let git_folder =
            self.root.join(line(self.root.join(".git"))?.strip_prefix("gitdir: ")?.trim_end());
        files.real_path(&git_folder.join(line(git_folder.join("commondir"))?.trim_end())).ok()
    }
}

pub(super) fn is_root(files: &dyn FileSystem, folder: &Path) -> Result<bool, LoadError> {
    let marker = folder.join(".git");
    Ok(look(files, &marker).map_err(LoadError::at(&marker))?.is_some())
}

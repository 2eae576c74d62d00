//! The checkouts, and what git is in the middle of in each.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::{BranchName, MergeError, Operation, Repository};

#[derive(Clone, Debug, Default)]
pub(crate) struct Worktree {
    pub(crate) path: PathBuf,
    /// The folder with its own `HEAD` and index.
    pub(crate) git_folder: PathBuf,
    pub(crate) branch: Option<BranchName>,
    pub(crate) operation: Option<Operation>,
    /// The branches that an open rebase or bisect will go back to. Git lists it as detached.
    pub(crate) tied_up: Vec<BranchName>,
    pub(crate) is_main: bool,
    pub(crate) is_locked: bool,
    /// It may only be moved or unmounted.
    pub(crate) is_missing: bool,
    /// Its files are still being written, or never all were. Those that it lacks are no deletions.
    pub(crate) is_half_made: bool,
    /// The branch that it was made for.
    pub(crate) started_as: Option<BranchName>,
}

/// The reason that a worktree is locked for while Towpath makes it.
pub(crate) const BEING_MADE: &str = "towpath is making it";

impl Worktree {
    /// Its branch, or the one that an open rebase or bisect began on.
    pub(crate) fn branch_at_work(&self) -> Option<&BranchName> {
        self.branch.as_ref().or(self.tied_up.first())
    }
}

/// Git writes a new worktree's index after its files.
pub(crate) fn is_half_made(git_folder: &Path) -> bool {
    !git_folder.join("index").exists()
        || fs::read_to_string(git_folder.join("locked"))
            .is_ok_and(|reason| reason.trim() == BEING_MADE)
}

impl Repository {
    /// The main one first, unless the repository is bare.
    pub(crate) fn worktrees(&self) -> Result<Vec<Worktree>, MergeError> {
        let list = || self.git(&["worktree", "list", "--porcelain"]);
        // Git has had `-z` here only since 2.36, and an older one should get as far as being named.
        let (listing, end) = match list().arg("-z").bytes() {
            Ok(listing) => (listing, 0),
            Err(_) if self.mend_common_links() => (list().arg("-z").bytes()?, 0),
            Err(_) => (list().bytes()?, b'\n'),
        };
        let mut worktrees = Vec::<Worktree>::new();
        let mut is_bare = false;
        for line in listing.split(|&byte| byte == end) {
            if let Some(path) = line.strip_prefix(b"worktree ") {
                let path = OsStr::from_bytes(path).into();
                let is_main = worktrees.is_empty();
                worktrees.push(Worktree { path, is_main, ..Worktree::default() });
            } else if let Some(worktree) = worktrees.last_mut() {
                is_bare |= line == b"bare";
                worktree.is_locked |= line.starts_with(b"locked");
                if let Some(name) = line.strip_prefix(b"branch ") {
                    worktree.branch = BranchName::from_full(&String::from_utf8_lossy(name));
                }
            }
        }
        worktrees.retain(|worktree| !(is_bare && worktree.is_main));

        let mut linked = self.linked_git_folders();
        for worktree in &mut worktrees {
            if worktree.is_main && worktree.path == self.common {
                worktree.path = self.separate_checkout().unwrap_or_default();
            }
            worktree.path = worktree.path.canonicalize().unwrap_or_else(|_| worktree.path.clone());
            let git_folder = if worktree.is_main {
                Some(self.common.clone())
            } else {
                linked.remove(&worktree.path)
            };
            // Without its `.git`, a command there would find whatever repository is around it.
            worktree.is_missing = git_folder.is_none()
                || !worktree.path.is_absolute()
                || !worktree.path.join(".git").exists();
            if let Some(git_folder) = git_folder {
                worktree.operation = self.operation(&git_folder);
                worktree.tied_up = tied_up(&git_folder);
                worktree.is_half_made = !worktree.is_main && is_half_made(&git_folder);
                worktree.git_folder = git_folder;
            }
        }
        Ok(worktrees)
    }

    /// For a submodule, or a git folder that is kept apart, git lists that folder as the checkout.
    fn separate_checkout(&self) -> Option<PathBuf> {
        let top = |folder: &Path| {
            let printed = self
                .git_in(folder, &["rev-parse", "--absolute-git-dir", "--show-toplevel"])
                .text()
                .ok()?;
            let (git_folder, top) = printed.split_once('\n')?;
            (Path::new(git_folder) == self.common).then(|| top.into())
        };
        top(&self.common).or_else(|| top(&self.folder))
    }

    /// A `git worktree add` that is killed can leave this file empty, and git then lists no worktree at all.
    fn mend_common_links(&self) -> bool {
        let links = self.git_folders().map(|git_folder| git_folder.join("commondir"));
        let empty = links.filter(|link| link.metadata().is_ok_and(|file| file.len() == 0));
        empty.filter(|link| fs::write(link, "../..\n").is_ok()).count() > 0
    }

    fn git_folders(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.common.join("worktrees"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    }

    fn linked_git_folders(&self) -> HashMap<PathBuf, PathBuf> {
        self.git_folders()
            .filter_map(|git_folder| Some((checkout_of(&git_folder)?, git_folder)))
            .collect()
    }

    pub(crate) fn git_folder_of(&self, checkout: &Path) -> Option<PathBuf> {
        self.git_folders().find(|git_folder| checkout_of(git_folder).as_deref() == Some(checkout))
    }

    /// Deletes git's record of the worktree in one folder, even if git was killed in writing it.
    /// `git worktree prune` would also drop a worktree of the user's that is only unmounted.
    pub(crate) fn forget_worktree(&self, checkout: &Path) -> Result<(), MergeError> {
        let stem = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.trim_end_matches(|last: char| last.is_ascii_digit()).to_owned()
        };
        for git_folder in self.git_folders() {
            let is_its = match checkout_of(&git_folder) {
                Some(named) => named == checkout,
                None => stem(&git_folder) == stem(checkout),
            };
            if is_its {
                // Without this file git no longer lists it, however much of the rest is left.
                let _ = fs::remove_file(git_folder.join("gitdir"));
                fs::remove_dir_all(&git_folder).map_err(MergeError::at(&git_folder))?;
            }
        }
        Ok(())
    }

    /// An open merge is its `MERGE_HEAD`. It may have no unmerged path.
    pub(crate) fn operation(&self, git_folder: &Path) -> Option<Operation> {
        let in_reftable = |name: &str| {
            let ask = || {
                self.git_in(git_folder, &["rev-parse", "--quiet", "--verify", name])
                    .option("--git-dir=.")
                    .maybe()
            };
            name.ends_with("_HEAD")
                && self.common.join("reftable").exists()
                && !matches!(ask(), Ok(None))
        };
        let signs = [
            ("rebase-apply/applying", Operation::Am),
            ("rebase-apply", Operation::Rebase),
            ("rebase-merge", Operation::Rebase),
            ("MERGE_HEAD", Operation::Merge),
            ("REVERT_HEAD", Operation::Revert),
            ("CHERRY_PICK_HEAD", Operation::CherryPick),
            ("sequencer/todo", Operation::CherryPick),
            ("BISECT_START", Operation::Bisect),
        ];
        signs
            .into_iter()
            .find(|(name, _)| git_folder.join(name).exists() || in_reftable(name))
            .map(|(_, operation)| operation)
    }
}

fn checkout_of(git_folder: &Path) -> Option<PathBuf> {
    let named = fs::read(git_folder.join("gitdir")).ok().filter(|named| !named.is_empty())?;
    Some(real_path(git_folder.join(OsStr::from_bytes(named.trim_ascii_end())).parent()?))
}

fn tied_up(git_folder: &Path) -> Vec<BranchName> {
    let read = |name: &str| fs::read_to_string(git_folder.join(name)).unwrap_or_default();
    let rebased =
        ["rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs"].map(read);
    let rebased = rebased.iter().flat_map(|text| text.lines()).filter_map(BranchName::from_full);
    rebased.chain(read("BISECT_START").lines().map(BranchName::from)).collect()
}

/// The path as git lists it, although its end may not be there.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.components().next_back()) {
        (Some(parent), Some(Component::ParentDir)) => {
            let mut real = real_path(parent);
            real.pop();
            real
        }
        (Some(parent), Some(last)) => real_path(parent).join(last),
        _ => path.to_owned(),
    })
}

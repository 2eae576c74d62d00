//! The checkouts, and what git is in the middle of in each.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::{BranchName, Error, Operation, Repository};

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
}

impl Repository {
    /// The main one first, unless the repository is bare.
    pub(crate) fn worktrees(&self) -> Result<Vec<Worktree>, Error> {
        let list = || self.git(&["worktree", "list", "--porcelain"]);
        // Git has had `-z` here only since 2.36, and an older one should get as far as being named.
        let (listing, end) = match list().arg("-z").bytes() {
            Ok(listing) => (listing, 0),
            Err(_) => (list().bytes()?, b'\n'),
        };
        let (mut worktrees, mut is_bare) = (Vec::<Worktree>::new(), false);
        for line in listing.split(|&byte| byte == end) {
            if let Some(path) = line.strip_prefix(b"worktree ") {
                let (path, is_main) = (OsStr::from_bytes(path).into(), worktrees.is_empty());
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
                (worktree.operation, worktree.tied_up) =
                    (self.operation(&git_folder), tied_up(&git_folder));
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

    fn linked_git_folders(&self) -> HashMap<PathBuf, PathBuf> {
        let checkout = |git_folder: PathBuf| {
            let named = fs::read(git_folder.join("gitdir")).ok()?;
            let path =
                git_folder.join(OsStr::from_bytes(named.trim_ascii_end())).parent()?.to_owned();
            Some((path.canonicalize().unwrap_or(path), git_folder))
        };
        let entries = fs::read_dir(self.common.join("worktrees")).into_iter().flatten().flatten();
        entries.filter_map(|entry| checkout(entry.path())).collect()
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

fn tied_up(git_folder: &Path) -> Vec<BranchName> {
    let read = |name: &str| fs::read_to_string(git_folder.join(name)).unwrap_or_default();
    let rebased =
        ["rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs"].map(read);
    let rebased = rebased.iter().flat_map(|text| text.lines()).filter_map(BranchName::from_full);
    rebased.chain(read("BISECT_START").lines().map(BranchName::from)).collect()
}

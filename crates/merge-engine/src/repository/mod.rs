//! A repository, and the questions that are asked of it.

mod commits;
mod edits;
mod graph;
mod hook_folder;
mod lacking;
mod layout;
mod leftovers;
mod log;
mod project;
mod reflog;
mod replacements;
mod scratch;
mod stacks;
mod started;
mod submodules;
mod trees;
mod upstreams;
mod worktrees;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use towpath_platform::Programs;
use towpath_session_model::Timestamp;

use crate::git::Runner;
use crate::{BranchName, GateOptions, Git, MergeError, ObjectId, Strategy};
pub(crate) use commits::{Commit, Signature, TOOL_EMAIL};
pub(crate) use edits::{Dirt, files_below, has_file, ignores_itself, with_unlisted};
pub(crate) use graph::Graph;
pub(crate) use hook_folder::GitHooks;
pub(crate) use layout::{HALF_MADE, Layout};
pub(crate) use leftovers::{IndexCopy, Leftovers};
pub(crate) use log::{Author, Logged};
pub(crate) use replacements::Replacement;
use scratch::Scratch;
pub(crate) use started::NAME_FILE;
pub(crate) use trees::{Change, DIFF_INDEX, Entry, Prediction, index_info};
pub use upstreams::Upstream;
pub(crate) use worktrees::real_path;
pub(crate) use worktrees::{BEING_MADE, Worktree, is_half_made};

/// A git repository with all its worktrees. Each call looks at it afresh.
#[derive(Clone)]
pub struct Repository {
    git: Arc<dyn Git>,
    /// Where it was opened from.
    folder: PathBuf,
    /// The git folder that all worktrees share.
    pub(crate) common: PathBuf,
    pub(crate) user_hooks: Option<PathBuf>,
    pub(crate) hook_programs: Option<Programs>,
    pub(crate) is_within_change: bool,
    pub(crate) now: Option<Timestamp>,
    spare_folder: Option<PathBuf>,
    pub(crate) local_files: Vec<String>,
    landed_parents: Arc<stacks::Verdicts>,
    /// Where new objects go instead, while only looking.
    scratch: Option<Arc<Scratch>>,
    /// Whether a partial clone does without the objects that it lacks.
    is_offline: bool,
}

/// Which branch to work on, and against what.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// The branch.
    pub branch: BranchName,
    /// Its base. With none, it is the one in the git setting `branch.NAME.towpathBase`, else the
    /// repository's default branch.
    pub base: Option<BranchName>,
    /// Whether the uncommitted work in its worktree counts as part of it.
    pub with_leftovers: bool,
    /// The [`tree`](crate::Status::tree) that someone has agreed to. A merge or a sync takes no other.
    pub agreed_tree: Option<ObjectId>,
    /// The message for its commits, and what is let through the gate.
    pub gate: GateOptions,
    /// Whether it lands in spite of a failed verify, of checks that are not committed, or of commits that
    /// only its upstream has.
    pub is_forced: bool,
    /// Whether checks that are not committed are no hindrance, since none is run.
    pub(crate) skips_checks: bool,
    /// How it lands, and how it is synced.
    pub strategy: Strategy,
}

impl Request {
    /// This branch with its leftovers, against its own base.
    pub fn new(branch: impl Into<BranchName>) -> Self {
        Self {
            branch: branch.into(),
            base: None,
            with_leftovers: true,
            agreed_tree: None,
            gate: GateOptions::default(),
            is_forced: false,
            skips_checks: false,
            strategy: Strategy::default(),
        }
    }
}

impl Repository {
    /// The repository that an absolute `folder` is in.
    pub fn open(git: impl Git + 'static, folder: &Path) -> Result<Self, MergeError> {
        let folder = folder.canonicalize().map_err(MergeError::at(folder))?;
        let answer = Runner::new(&git, &folder, &["rev-parse", "--git-common-dir"]).answer()?;
        let Some(common) =
            answer.output.stdout.strip_suffix(b"\n").filter(|_| answer.code() == Some(0))
        else {
            return Err(MergeError::NoRepository { folder, message: answer.message() });
        };
        let common = folder.join(OsStr::from_bytes(common));
        let common = common.canonicalize().map_err(MergeError::at(&common))?;
        Ok(Self {
            git: Arc::new(git),
            folder,
            common,
            user_hooks: None,
            hook_programs: None,
            is_within_change: false,
            now: None,
            spare_folder: None,
            local_files: Vec::new(),
            landed_parents: Arc::default(),
            scratch: None,
            is_offline: false,
        })
    }

    /// Has the hooks in this folder run before the repository's own.
    #[must_use]
    pub fn with_user_hooks(self, folder: PathBuf) -> Self {
        Self { user_hooks: Some(folder), ..self }
    }

    /// Has the hooks for every [`HookEvent`](crate::HookEvent) run, with these programs and variables. Without
    /// this, only a verify runs any.
    #[must_use]
    pub fn with_lifecycle_hooks(self, programs: Programs) -> Self {
        Self { hook_programs: Some(programs), ..self }
    }

    /// Has worktrees and trials made in this folder where there is no room for them beside the project.
    #[must_use]
    pub fn with_spare_folder(self, folder: PathBuf) -> Self {
        Self { spare_folder: Some(folder), ..self }
    }

    /// Has each new worktree get a copy of the ignored files of these names at the top of the main
    /// checkout, such as personal instructions.
    #[must_use]
    pub fn with_local_files(self, names: Vec<String>) -> Self {
        Self { local_files: names, ..self }
    }

    /// Takes the time. Without it, removed worktrees are kept until their room is needed.
    #[must_use]
    pub fn at_time(self, now: Timestamp) -> Self {
        Self { now: Some(now), ..self }
    }

    /// Takes the caller's value of [`CHANGE_VARIABLE`](crate::CHANGE_VARIABLE). A git hook of a change
    /// to this repository is then refused, where it would wait for that change for ever.
    #[must_use]
    pub fn called_during(self, changing: Option<&Path>) -> Self {
        Self { is_within_change: changing == Some(&self.common), ..self }
    }

    /// The branch of the checkout that it was opened in, or that a rebase or bisect there began on.
    pub fn current_branch(&self) -> Result<BranchName, MergeError> {
        let worktrees = self.worktrees()?;
        let here = self.here(&worktrees);
        here.and_then(|here| here.branch_at_work().cloned())
            .ok_or_else(|| MergeError::NotOnBranch { folder: self.folder.clone() })
    }

    pub(crate) fn here<'w>(&self, worktrees: &'w [Worktree]) -> Option<&'w Worktree> {
        let around = worktrees.iter().filter(|worktree| self.folder.starts_with(&worktree.path));
        around.max_by_key(|worktree| worktree.path.as_os_str().len())
    }

    /// The folder that it was opened from.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The git folder that all its worktrees share, which tells it from any other repository.
    pub fn git_folder(&self) -> &Path {
        &self.common
    }

    /// Whether there is a local branch of this name. On a volume that ignores case, so does this.
    pub fn has_branch(&self, name: &BranchName) -> Result<bool, MergeError> {
        Ok(self.git(&["show-ref", "--verify", "--quiet", &name.full()]).maybe()?.is_some())
    }

    /// The local branches, in the order of their names.
    pub fn branch_names(&self) -> Result<Vec<BranchName>, MergeError> {
        let listing =
            self.git(&["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"]).text()?;
        Ok(listing.lines().map(Into::into).collect())
    }

    /// A call that involves no checkout.
    pub(crate) fn git(&self, arguments: &[&str]) -> Runner<'_> {
        self.git_in(&self.common, arguments).option("--git-dir=.")
    }

    pub(crate) fn git_in(&self, checkout: &Path, arguments: &[&str]) -> Runner<'_> {
        let mut runner = Runner::new(&*self.git, checkout, arguments);
        if let Some(scratch) = &self.scratch {
            runner = runner
                .variable("GIT_OBJECT_DIRECTORY", scratch.path())
                .variable("GIT_LFS_SKIP_SMUDGE", "1")
                .variable("TOWPATH_LFS_STORAGE", scratch.path().join("lfs"))
                .option("--config-env=lfs.storage=TOWPATH_LFS_STORAGE");
        }
        if self.is_offline {
            runner = runner.variable("GIT_NO_LAZY_FETCH", "1").variable("GIT_ALLOW_PROTOCOL", "");
        }
        runner
    }

    /// The same repository, which fetches nothing.
    pub(crate) fn offline(&self) -> Self {
        Self { is_offline: true, ..self.clone() }
    }

    /// The same repository, in which a merge that is only tried leaves no object behind.
    pub(crate) fn read_only(&self) -> Result<Self, MergeError> {
        if self.scratch.is_some() {
            return Ok(self.clone());
        }
        let scratch = temporary_folder()?;
        let info = scratch.path().join("info");
        let real = self.common.join("objects");
        fs::create_dir(&info)
            .and_then(|()| fs::write(info.join("alternates"), real.as_os_str().as_bytes()))
            .map_err(MergeError::at(&info))?;
        Ok(Self { scratch: Some(Arc::new(Scratch(scratch))), ..self.clone() })
    }

    /// Files and folders of which one changes with nearly every commit, checkout, verify or change to
    /// the land order. None of them shows an edit that git has not been told of.
    pub fn signs_of_change(&self) -> Vec<PathBuf> {
        let linked = fs::read_dir(self.common.join("worktrees")).into_iter().flatten().flatten();
        let checkouts = linked.map(|entry| entry.path()).chain([self.common.clone()]);
        let shared = [
            "packed-refs",
            "refs/heads",
            "refs/remotes/origin",
            "FETCH_HEAD",
            "reftable",
            "worktrees",
        ];
        let towpaths = ["", "order", "verified"].map(|name| self.own_folder().join(name));
        checkouts
            .flat_map(|folder| ["HEAD", "index", "logs/HEAD"].map(|name| folder.join(name)))
            .chain(shared.map(|name| self.common.join(name)))
            .chain(towpaths)
            .collect()
    }

    /// Where the engine keeps its own files. Every program that uses it shares them.
    pub(crate) fn own_folder(&self) -> PathBuf {
        self.common.join("towpath")
    }
}

pub(crate) fn temporary_folder() -> Result<TempDir, MergeError> {
    tempfile::Builder::new()
        .prefix("towpath-")
        .tempdir()
        .map_err(MergeError::at("a temporary folder".as_ref()))
}

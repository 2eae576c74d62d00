//! What deleting a branch and its worktree would lose.

use std::fs;
use std::path::{Path, PathBuf};

use crate::heavy::HEAVY_FOLDERS;
use crate::names::listed;
use crate::repository::{Layout, Worktree, files_below};
use crate::{
    Blocker, BranchName, Edit, EditKind, Error, Operation, RepoPath, Repository, Request, Standing,
    Surroundings,
};

/// Ignored things that tools make again by themselves, besides the build folders.
const CACHES: [&str; 6] =
    ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".DS_Store"];

/// A reason not to delete a branch or its worktree.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Loss {
    /// It has work that its base lacks.
    #[error("it has commits that {base} lacks: {}", listed(commits))]
    Commits {
        /// The base.
        base: BranchName,
        /// The short id and the subject of each, newest first.
        commits: Vec<String>,
    },
    /// These files are in no commit.
    #[error("these would be lost: {}", listed(.0))]
    Files(Vec<Edit>),
    /// A merge is open in its worktree.
    #[error("a merge is still open there")]
    OpenMerge,
    /// Its worktree is not where it was. It may only be moved or unmounted.
    #[error("its worktree is missing from {}, so what is in it cannot be seen", .0.display())]
    MissingWorktree(PathBuf),
    /// These agents are running in its worktree.
    #[error("{} is running there", listed(.0))]
    Agents(Vec<String>),
    /// It is the base that is recorded for these branches.
    #[error("it is the base of {}", listed(.0))]
    Dependents(Vec<BranchName>),
    /// It is checked out in the repository's main checkout.
    #[error("it is checked out in the main checkout")]
    MainCheckout,
    /// Its worktree is locked with `git worktree lock`.
    #[error("its worktree is locked")]
    Locked,
    /// Its worktree has submodules, whose commits may be nowhere else.
    #[error(
        "its submodules may hold work that is nowhere else (`git worktree remove --force` deletes them)"
    )]
    Submodules,
    /// It cannot be moved either.
    #[error(transparent)]
    Held(Blocker),
}

impl Loss {
    /// Whether a branch can be [removed](Repository::remove) in spite of it.
    pub fn can_be_accepted(&self) -> bool {
        matches!(
            self,
            Self::Commits { .. } | Self::Files(_) | Self::OpenMerge | Self::MissingWorktree(_)
        )
    }
}

impl Repository {
    /// Every reason not to delete a branch and its worktree. This changes nothing.
    pub fn losses(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Loss>, Error> {
        let layout = self.layout()?;
        let (branch, base) = layout.resolve(request)?;
        let mut losses = Vec::from_iter(self.unlanded_commits(&layout, &branch, &base)?);
        losses.extend(layout.holds(&branch).into_iter().map(|blocker| match blocker {
            Blocker::InProgress { operation: Operation::Merge, .. } => Loss::OpenMerge,
            Blocker::CheckoutUnusable { checkout, .. } if !checkout.exists() => {
                Loss::MissingWorktree(checkout)
            }
            blocker => Loss::Held(blocker),
        }));
        let mut add = |applies: bool, loss: Loss| losses.extend(applies.then_some(loss));
        let forks = layout
            .recorded_bases
            .iter()
            .filter(|(fork, own)| **own == branch && layout.find(fork).is_ok());
        let forks: Vec<BranchName> = forks.map(|(fork, _)| fork.clone()).collect();
        add(!forks.is_empty(), Loss::Dependents(forks));
        add(layout.checkouts(&branch).any(|own| own.is_locked), Loss::Locked);
        if let Some(worktree) = layout.checkout(&branch) {
            add(worktree.is_main, Loss::MainCheckout);
            let has_modules = worktree.git_folder.join("modules").exists()
                || self.has_filled_submodule(&worktree.path)?;
            add(has_modules && !worktree.is_main, Loss::Submodules);
            let agents: Vec<String> = surroundings
                .agents_in(&worktree.path)
                .into_iter()
                .map(|agent| agent.name)
                .collect();
            add(!agents.is_empty(), Loss::Agents(agents));
            let files =
                if worktree.is_main { Vec::new() } else { self.unsaved_files(&layout, worktree)? };
            add(!files.is_empty(), Loss::Files(files));
        }
        Ok(losses)
    }

    fn unlanded_commits(
        &self,
        layout: &Layout,
        branch: &BranchName,
        base: &BranchName,
    ) -> Result<Option<Loss>, Error> {
        let range = format!("{}..{}", layout.tip(base).id, layout.tip(branch).id);
        let listing =
            self.git(&["rev-list", "--no-commit-header", "--format=%h %s", &range, "--"]).text()?;
        let request = Request {
            base: Some(base.clone()),
            with_leftovers: false,
            ..Request::new(branch.clone())
        };
        if listing.is_empty()
            || self.assess(layout, &[request], &crate::Unattended)?.remove(0)?.standing
                == Standing::Squashed
        {
            return Ok(None);
        }
        Ok(Some(Loss::Commits {
            base: base.clone(),
            commits: listing.lines().map(str::to_owned).collect(),
        }))
    }

    /// `git worktree remove` itself would delete ignored files, and edits that it was told not to see.
    fn unsaved_files(&self, layout: &Layout, worktree: &Worktree) -> Result<Vec<Edit>, Error> {
        let (repository, checkout) = (self, worktree.path.as_path());
        let main = layout
            .worktrees
            .iter()
            .find(|own| own.is_main && !own.is_missing)
            .map(|own| own.path.as_path());
        let is_disposable = |path: &Path| {
            let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
            is_named(&CACHES) || (is_named(&HEAVY_FOLDERS) && checkout.join(path).is_dir())
        };
        let is_copy = |file: &PathBuf| {
            main.is_some_and(|main| has_copy_outside(checkout, file, &main.join(file)))
        };
        let lost = |path: RepoPath| match files_below(checkout, path.as_path()) {
            // A repository inside a build folder is no build output.
            files if is_disposable(path.as_path()) => files.iter().find_map(|file| {
                file.ancestors().find(|inner| inner.ends_with(".git"))?.parent().map(RepoPath::from)
            }),
            files => (!files.iter().all(is_copy)).then_some(path),
        };
        let ignored = repository
            .ignored(checkout)?
            .into_iter()
            .filter_map(lost)
            .map(|path| Edit { path, kind: EditKind::Ignored });
        let mut edits =
            [repository.dirt(checkout)?.edits, repository.hidden_edits(checkout)?].concat();
        edits.extend(ignored);
        Ok(edits)
    }
}

/// Whether a file of the checkout is only a link, or has the bytes of an `original` that will outlive it.
fn has_copy_outside(checkout: &Path, file: &Path, original: &Path) -> bool {
    let file = checkout.join(file);
    if file.is_symlink() {
        return true;
    }
    let size =
        |path: &Path| path.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len());
    original.canonicalize().is_ok_and(|real| !real.starts_with(checkout))
        && size(original).is_some_and(|own| Some(own) == size(&file))
        && matches!((fs::read(original), fs::read(&file)), (Ok(left), Ok(right)) if left == right)
}

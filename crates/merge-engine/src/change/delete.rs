//! Removing a branch that has landed, and its worktree.

use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::lossy_optional_path;

use super::Turn;
use super::journal::{Deletion, Journal, Pending};
use crate::git::fields;
use crate::names::listed;
use crate::repository::{Layout, Worktree, files_below};
use crate::verify::HEAVY_FOLDERS;
use crate::{Blocker, BranchName, Edit, EditKind, Error, ObjectId, RepoPath};

/// Ignored things that tools make again by themselves, besides the build folders.
const CACHES: [&str; 6] =
    ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".DS_Store"];

/// A branch that is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Deleted {
    /// The branch.
    pub branch: BranchName,
    /// The commit that it was at.
    pub tip: ObjectId,
    /// Its worktree, which is gone too.
    #[serde(serialize_with = "lossy_optional_path")]
    pub worktree: Option<PathBuf>,
}

/// A reason not to delete a branch or its worktree.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Loss {
    /// It has commits that its base lacks.
    #[error("it has commits that {0} lacks")]
    Commits(BranchName),
    /// These files are in no commit.
    #[error("these would be lost: {}", listed(.0))]
    Files(Vec<Edit>),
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

impl Turn<'_> {
    pub(super) fn delete(
        &self,
        branch: &BranchName,
        base: &BranchName,
        follows_landing: bool,
    ) -> Result<Deleted, Error> {
        let (repository, layout) = (self.repository, self.repository.layout()?);
        let (branch, base) = (layout.find(branch)?, layout.find(base)?);
        let losses = self.losses(&layout, &branch, &base)?;
        if !losses.is_empty() {
            return Err(Error::WouldLose { branch, losses });
        }
        let (tip, worktree) =
            (layout.tip(&branch).id.clone(), layout.checkout(&branch).map(|own| own.path.clone()));
        let settings = repository.git(&["config", "--local", "-z", "--list"]).bytes()?;
        let own = |setting: &[u8]| {
            let (key, value) = str::from_utf8(setting).ok()?.split_once('\n')?;
            (key.strip_prefix("branch.")?.rsplit_once('.')?.0 == branch.as_str())
                .then(|| (key.to_owned(), value.to_owned()))
        };
        let settings = fields(&settings).filter_map(own).collect();
        let deletion = Deletion {
            branch: branch.clone(),
            tip: tip.clone(),
            worktree: worktree.clone(),
            settings,
        };

        repository.save(&tip)?;
        self.note(|journal| {
            journal.pending =
                Some(Pending::Deletion { deletion: deletion.clone(), follows_landing })
        })?;
        match self.carry_out(&deletion) {
            Ok(()) => self.note(Journal::conclude).map(|()| Deleted { branch, tip, worktree }),
            Err(error) => self.note(Journal::abandon).and(Err(error)),
        }
    }

    /// Each step is passed over if it has been done, so that this can finish an earlier try.
    pub(super) fn carry_out(&self, deletion: &Deletion) -> Result<(), Error> {
        let (repository, Deletion { branch, tip, .. }) = (self.repository, deletion);
        let git = |arguments: &[&str]| self.writing(repository.git(arguments));
        let registered = repository.worktrees()?;
        if let Some(folder) = deletion
            .worktree
            .as_ref()
            .filter(|folder| registered.iter().any(|own| own.path == **folder))
        {
            // Git looks once more for untracked files, unless it is told to hide them.
            git(&["worktree", "remove"])?
                .config("status.showUntrackedFiles=all")
                .arg(folder)
                .done()?;
        }
        if repository.tip(branch)?.is_some() {
            git(&["update-ref", "-d", &branch.full()])?.arg(tip).done()?;
        }
        if !deletion.settings.is_empty() {
            git(&["config", "--local", "--remove-section", &format!("branch.{branch}")])?
                .answer()?;
        }
        Ok(())
    }

    fn losses(
        &self,
        layout: &Layout,
        branch: &BranchName,
        base: &BranchName,
    ) -> Result<Vec<Loss>, Error> {
        let mut losses: Vec<Loss> = layout.holds(branch).into_iter().map(Loss::Held).collect();
        let mut add = |applies: bool, loss: Loss| losses.extend(applies.then_some(loss));
        add(
            !self.repository.contains(&layout.tip(base).id, &layout.tip(branch).id)?,
            Loss::Commits(base.clone()),
        );
        let forks = layout
            .recorded_bases
            .iter()
            .filter(|(fork, own)| *own == branch && layout.find(fork).is_ok());
        let forks: Vec<BranchName> = forks.map(|(fork, _)| fork.clone()).collect();
        add(!forks.is_empty(), Loss::Dependents(forks));
        if let Some(worktree) = layout.checkout(branch) {
            add(worktree.is_main, Loss::MainCheckout);
            add(worktree.is_locked, Loss::Locked);
            let has_modules = worktree.git_folder.join("modules").exists()
                || self.repository.has_filled_submodule(&worktree.path)?;
            add(has_modules && !worktree.is_main, Loss::Submodules);
            let agents: Vec<String> = self
                .surroundings
                .agents_in(&worktree.path)
                .into_iter()
                .map(|agent| agent.name)
                .collect();
            add(!agents.is_empty(), Loss::Agents(agents));
            let files =
                if worktree.is_main { Vec::new() } else { self.unsaved_files(layout, worktree)? };
            add(!files.is_empty(), Loss::Files(files));
        }
        Ok(losses)
    }

    /// `git worktree remove` itself would delete ignored files, and edits that it was told not to see.
    fn unsaved_files(&self, layout: &Layout, worktree: &Worktree) -> Result<Vec<Edit>, Error> {
        let (repository, checkout) = (self.repository, worktree.path.as_path());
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

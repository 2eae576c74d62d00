//! Making a commit away from any checkout, past the hooks that git would run in one.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::HookRun;
use crate::git::Runner;
use crate::repository::{Commit, GitHooks, Layout, Signature, temporary_folder};
use crate::verify::Trial;
use crate::{BranchName, CHANGE_VARIABLE, MergeError, ObjectId, Repository, Surroundings};

/// Makes commits that one branch is then moved to.
pub(crate) struct Committer<'r> {
    pub(crate) repository: &'r Repository,
    surroundings: &'r dyn Surroundings,
    pub(crate) branch: BranchName,
    hooks: GitHooks,
    pub(crate) signature: Signature,
}

/// Where a commit's changes are from.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Towpath,
    /// This branch, at this commit, which is its second parent.
    Merge(&'a BranchName, &'a ObjectId),
    /// This branch, whose commits are not among its parents.
    Squash(&'a BranchName),
}

impl<'r> Committer<'r> {
    pub(crate) fn new(
        repository: &'r Repository,
        branch: &BranchName,
        hooks: GitHooks,
        surroundings: &'r dyn Surroundings,
    ) -> Result<Self, MergeError> {
        Ok(Self {
            repository,
            surroundings,
            branch: branch.clone(),
            hooks,
            signature: repository.signature()?,
        })
    }

    /// A base that is itself a session's branch may have changed the hooks too.
    pub(crate) fn landing_on(
        repository: &'r Repository,
        layout: &Layout,
        base: &BranchName,
        surroundings: &'r dyn Surroundings,
    ) -> Result<Self, MergeError> {
        let below = layout.recorded_base(base).and_then(|below| layout.find_base(&below).ok());
        Self::new(
            repository,
            base,
            repository.hooks_for(layout, base, below.as_ref(), surroundings)?,
            surroundings,
        )
    }

    pub(crate) fn commit(
        &self,
        tree: &ObjectId,
        parent: &ObjectId,
        origin: Origin<'_>,
        message: &str,
    ) -> Result<Commit, MergeError> {
        let Self { repository, surroundings, .. } = self;
        let (source, merged) = match origin {
            Origin::Towpath => (None, None),
            Origin::Merge(branch, commit) => (Some(branch), Some(commit)),
            Origin::Squash(branch) => (Some(branch), None),
        };
        let hooks = &match source {
            Some(branch) if self.hooks.are_elsewhere() => repository.hooks_for(
                &repository.layout()?,
                branch,
                Some(&self.branch),
                *surroundings,
            )?,
            _ => self.hooks.clone(),
        };
        let parents = Vec::from_iter([parent].into_iter().chain(merged));
        let tree_hook = if merged.is_some() { "pre-merge-commit" } else { "pre-commit" };
        if !hooks.has(tree_hook) && !hooks.has_message_hooks() {
            return repository.commit_tree(tree, &parents, message, self.signature);
        }

        let layout = repository.layout()?;
        let (trial, checkout, index_tree) =
            match self.idle_checkout(&layout)?.filter(|_| !hooks.has(tree_hook)) {
                Some(checkout) => (None, checkout.to_owned(), &layout.tip(&self.branch).tree),
                None => {
                    let draft = repository.commit_tree(tree, &parents, message, Signature::TOOL)?;
                    let source = source.unwrap_or(&self.branch);
                    let trial =
                        Trial::check_out(repository, &layout, source, &draft.id, *surroundings)?;
                    trial.furnish(
                        &layout,
                        [source, &self.branch],
                        (parent, &draft.id),
                        *surroundings,
                    )?;
                    let checkout = trial.path.clone();
                    (Some(trial), checkout, tree)
                }
            };
        let git_folder = self.stand_in(&checkout, &parents, message)?;
        let git = |arguments: &[&str]| Ok(self.git(&git_folder, &checkout, arguments));
        git(&["read-tree"])?.arg(index_tree).without_hooks().done()?;
        git(&["update-index", "-q", "--refresh"])?.without_hooks().maybe()?;

        let run = HookRun { hooks, git: &git, surroundings: *surroundings };
        run.run(tree_hook, &[])?;
        let message = run.review(message, merged.is_some())?;
        drop(trial);
        repository.commit_tree(tree, &parents, &message, self.signature)
    }

    /// Hooks that only read the message need no trial. But some put unstaged edits away while they run.
    fn idle_checkout<'l>(&self, layout: &'l Layout) -> Result<Option<&'l Path>, MergeError> {
        let Some(worktree) = layout.checkout(&self.branch) else { return Ok(None) };
        let has_edits = self.repository.dirt(&worktree.path)?.has_tracked_edits()
            || !self.repository.hidden_edits(&worktree.path)?.is_empty()
            || worktree.git_folder.join("info/sparse-checkout").exists();
        Ok((!has_edits).then_some(&worktree.path))
    }

    /// A git folder for the hooks alone, in which they find the branch and the open merge that they expect.
    fn stand_in(
        &self,
        checkout: &Path,
        parents: &[&ObjectId],
        message: &str,
    ) -> Result<TempDir, MergeError> {
        let folder = temporary_folder()?;
        let common = &self.repository.common;
        let write = |name: &str, line: &[u8]| {
            fs::write(folder.path().join(name), [line, b"\n"].concat())
                .map_err(MergeError::at(folder.path()))
        };
        write("commondir", common.as_os_str().as_encoded_bytes())?;
        write("HEAD", parents[0].as_str().as_bytes())?;
        if common.join("reftable").exists() {
            fs::create_dir(folder.path().join("reftable"))
                .map_err(MergeError::at(folder.path()))?;
        }
        let point_head = match parents {
            [_, merged] => {
                write("MERGE_HEAD", merged.as_str().as_bytes())?;
                write("MERGE_MSG", message.as_bytes())?;
                self.git(&folder, checkout, &["symbolic-ref", "HEAD", &self.branch.full()])
            }
            _ => self.git(
                &folder,
                checkout,
                &["update-ref", "--no-deref", "HEAD", parents[0].as_str()],
            ),
        };
        point_head.without_hooks().done().map(|()| folder)
    }

    fn git(&self, git_folder: &TempDir, checkout: &Path, arguments: &[&str]) -> Runner<'r> {
        self.repository
            .git_in(checkout, arguments)
            .variable("GIT_DIR", git_folder.path())
            .variable("GIT_WORK_TREE", checkout)
            .variable(CHANGE_VARIABLE, &self.repository.common)
    }
}

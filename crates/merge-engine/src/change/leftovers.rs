//! Committing what is uncommitted in a worktree.

use super::Turn;
use super::journal::{Journal, LeftoverCommit, Pending};
use crate::gate::{HookRun, Occasion};
use crate::repository::{
    Change, Commit, DIFF_INDEX, GitHooks, IndexCopy, Layout, Leftovers, Signature, Worktree,
};
use crate::{
    BranchName, Edit, GateOptions, HeldBack, MergeError, ObjectId, Progress, Repository, Request,
    Surroundings,
};

/// The commit, or two, of one worktree's leftovers.
pub(super) struct LeftoverJob<'a> {
    pub(super) branch: &'a BranchName,
    pub(super) worktree: &'a Worktree,
    pub(super) leftovers: &'a Leftovers,
    pub(super) hooks: &'a GitHooks,
    pub(super) options: &'a GateOptions,
    pub(super) occasion: Occasion,
    /// The tree that someone was shown.
    pub(super) agreed_tree: Option<&'a ObjectId>,
}

impl Repository {
    /// Commits what passes the gate in the worktree that this was opened in, as Towpath, and returns
    /// what that was.
    ///
    /// It does nothing in the main checkout, on a base, or while a merge or the like is open: a commit
    /// then would take in the conflict markers.
    pub fn commit_turn(&self, surroundings: &dyn Surroundings) -> Result<Vec<Edit>, MergeError> {
        self.in_turn(surroundings, |turn| {
            let layout = turn.layout()?;
            let worktree = self.here(&layout.worktrees).filter(|worktree| !worktree.is_main);
            let Some((worktree, branch)) =
                worktree.and_then(|worktree| Some((worktree, worktree.branch.as_ref()?)))
            else {
                return Ok(Vec::new());
            };
            let base = match layout.resolve(&Request::new(branch.clone())) {
                Err(MergeError::IsBase { .. }) => return Ok(Vec::new()),
                resolved => resolved.ok().map(|(_, base)| base),
            };
            let options = &GateOptions::default();
            let leftovers = &self.leftovers(&layout, worktree, base.as_ref(), options)?;
            if !layout.holds(branch).is_empty() || !leftovers.dirt.unmerged.is_empty() {
                return Ok(Vec::new());
            }
            if !leftovers.held_back.is_empty() {
                surroundings.report(Progress::HeldBack(branch, &leftovers.held_back));
            }
            if leftovers.edits().is_empty() {
                return Ok(Vec::new());
            }
            let hooks = &self.hooks_for(&layout, branch, base.as_ref(), surroundings)?;
            let occasion = Occasion::TurnEnd;
            let job = LeftoverJob {
                branch,
                worktree,
                leftovers,
                hooks,
                options,
                occasion,
                agreed_tree: None,
            };
            turn.commit_leftovers(&layout, &job)
        })
    }
}

impl Turn<'_> {
    /// Commits the leftovers that a request takes in. Returns those, and the ones that are held back.
    pub(super) fn commit_requested(
        &self,
        layout: &Layout,
        request: &Request,
        occasion: Occasion,
    ) -> Result<(Vec<Edit>, Vec<HeldBack>), MergeError> {
        let repository = self.repository;
        let (branch, base) = &layout.resolve(request)?;
        let Some(worktree) = layout.checkout(branch).filter(|_| request.with_leftovers) else {
            return Ok(Default::default());
        };
        let leftovers = repository.leftovers(layout, worktree, Some(base), &request.gate)?;
        if leftovers.edits().is_empty() {
            return Ok((Vec::new(), leftovers.held_back));
        }
        let job = LeftoverJob {
            branch,
            worktree,
            leftovers: &leftovers,
            hooks: &repository.hooks_for(layout, branch, Some(base), self.surroundings)?,
            options: &request.gate,
            occasion,
            agreed_tree: request.agreed_tree.as_ref(),
        };
        Ok((self.commit_leftovers(layout, &job)?, leftovers.held_back))
    }

    /// Returns what was committed. It is staged in a copy of the index, so a refusal changes nothing.
    pub(super) fn commit_leftovers(
        &self,
        layout: &Layout,
        job: &LeftoverJob<'_>,
    ) -> Result<Vec<Edit>, MergeError> {
        let LeftoverJob { branch, worktree, leftovers, options, occasion, .. } = *job;
        MergeError::unless_clear(Vec::from_iter(leftovers.dirt.conflict(&worktree.path)))?;
        let edits = leftovers.edits();
        if edits.is_empty() {
            return Ok(edits);
        }
        let mut parent = layout.tip_of(branch)?.clone();
        self.expect_at(branch, &parent.id, Some(&worktree.path))?;
        let from = parent.id.clone();
        let index = IndexCopy::of(self.repository, worktree)?;
        index.unstage_held(leftovers, &from)?;
        let staged_tree = index.tree()?;

        let mut set_aside = None;
        if leftovers.has_version_only_staged() {
            let message = options.staged_message(occasion);
            // Hook managers take unstaged edits off the disk while they run, and a crash would lose those.
            if job.hooks.has("pre-commit") || job.hooks.has_message_hooks() {
                set_aside = Some(self.repository.commit_tree(
                    &staged_tree,
                    &[&from],
                    &message,
                    Signature::TOOL,
                )?);
            } else {
                parent = self.commit_index(job, &index, &from, &message)?;
            }
        }
        index.stage_rest(leftovers)?;
        let tree = index.tree()?;
        if job.agreed_tree.is_some_and(|agreed| *agreed != tree) {
            return Err(MergeError::NotAsAgreed { branch: branch.clone() });
        }
        if tree != parent.tree {
            parent =
                self.commit_index(job, &index, &parent.id, &options.leftovers_message(occasion))?;
        }
        if let Some(version) = set_aside {
            self.surroundings.report(Progress::Saved(&self.save(&version.id)?));
        }

        let commit = LeftoverCommit { branch: branch.clone(), staged_tree, to: parent.id };
        self.expect_at(branch, &from, Some(&worktree.path))?;
        self.begin(Pending::Commit(commit.clone()))?;
        let advance = [
            "update-ref",
            "--create-reflog",
            "-m",
            "towpath: commit remaining work",
            &branch.full(),
        ];
        let advance = self.repository.git_in(&worktree.path, &advance).args([&commit.to, &from]);
        if let Err(error) = self.writing(advance)?.done() {
            return self
                .settle_commit(&commit)
                .and_then(|_| self.note(Journal::abandon))
                .and(Err(error));
        }
        self.bring_index_along(worktree, &commit)?;
        self.note(Journal::conclude)?;
        self.surroundings.report(Progress::Committed(branch, &edits));
        Ok(edits)
    }

    fn commit_index(
        &self,
        job: &LeftoverJob<'_>,
        index: &IndexCopy<'_>,
        parent: &ObjectId,
        message: &str,
    ) -> Result<Commit, MergeError> {
        let git = |arguments: &[&str]| self.writing(index.git_with_hooks(arguments));
        let run = HookRun { hooks: job.hooks, git: &git, surroundings: self.surroundings };
        let screened = index.tree()?;
        run.run("pre-commit", &[])?;
        let message = run.review(message, false)?;
        // A hook that formats files may have staged everything again.
        index.unstage_held(job.leftovers, parent)?;
        let mut tree = index.tree()?;
        if tree != screened {
            let staged = self.repository.diff(&screened, &tree)?;
            let (refused, held) = self.repository.screen_staged_by_hook(
                &job.worktree.path,
                &screened,
                staged,
                job.options,
            )?;
            index.take_back(&refused)?;
            tree = index.tree()?;
            if !held.is_empty() {
                self.surroundings.report(Progress::HeldBack(job.branch, &held));
            }
        }
        let signature = match job.occasion {
            Occasion::TurnEnd => Signature::TOOL,
            _ => self.repository.signature()?,
        };
        self.repository.commit_tree(&tree, &[parent], &message, signature)
    }

    /// An entry that someone has staged since stays as it is.
    fn bring_index_along(
        &self,
        worktree: &Worktree,
        commit: &LeftoverCommit,
    ) -> Result<(), MergeError> {
        let diff_index = self.repository.git_in(&worktree.path, &DIFF_INDEX);
        let staged_since = Change::all(&diff_index.arg(&commit.staged_tree).arg("--").bytes()?);
        let staged_since = Change::paths(&staged_since);
        let mut changes = self.repository.diff(&commit.staged_tree, &commit.to)?;
        changes.retain(|change| !staged_since.contains(&change.path));
        self.wait_for_index(worktree);
        self.set_index(&worktree.path, changes)?;
        self.refresh_index(&worktree.path)
    }

    /// Whether the branch has the commit.
    pub(super) fn settle_commit(&self, commit: &LeftoverCommit) -> Result<bool, MergeError> {
        let layout = self.clear_locks_of(&commit.branch)?;
        let Some(tip) = self.repository.tip(&commit.branch)? else { return Ok(false) };
        if let Some(worktree) = layout
            .checkout(&commit.branch)
            .filter(|worktree| tip == commit.to && worktree.operation.is_none())
        {
            self.bring_index_along(worktree, commit)?;
        }
        self.repository.contains(&tip, &commit.to)
    }
}

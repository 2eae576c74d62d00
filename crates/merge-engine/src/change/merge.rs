//! Landing a branch on its base.

use schemars::JsonSchema;
use serde::Serialize;

use super::Turn;
use super::journal::{Move, Purpose};
use super::leftovers::LeftoverJob;
use crate::gate::{Committer, Occasion};
use crate::repository::{Layout, Prediction};
use crate::strategy::Transplant;
use crate::survey::Subject;
use crate::{
    Action, Blocker, BranchName, Deleted, Edit, MergeError, ObjectId, Progress, RepoPath,
    Repository, Request, Strategy, Surroundings, VerifyOutcome, plan,
};

/// A branch that its base now has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Merged {
    /// The branch.
    pub branch: BranchName,
    /// Its base.
    pub base: BranchName,
    /// How the base moved.
    pub action: Action,
    /// Where the base was.
    pub from: ObjectId,
    /// Where it went.
    pub to: ObjectId,
    /// The leftovers that were committed on the branch first.
    pub committed: Vec<Edit>,
    /// The submodules and nested repositories in its worktree with work that has not landed.
    pub left_behind: Vec<RepoPath>,
    /// The result of verifying the very tree that was landed, if that was done.
    pub verified: Option<VerifyOutcome>,
}

impl Repository {
    /// Commits a branch's leftovers and lands it, if its [plan](crate::plan) has no blocker.
    pub fn merge(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Merged, MergeError> {
        self.in_turn(surroundings, |turn| turn.land(request))
    }

    /// Like [`merge`](Self::merge), and then removes the worktree and the branch unless that would
    /// lose something. One [`undo`](Self::undo) takes back both.
    pub fn merge_and_delete(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<(Merged, Result<Deleted, MergeError>), MergeError> {
        self.in_turn(surroundings, |turn| {
            if let Some(deletion) = turn.finished_deletion_of(&request.branch) {
                let base = deletion.base.clone().ok_or(MergeError::NoDefaultBranch)?;
                let base_tip = turn.layout()?.tip_of(&base)?.id.clone();
                if self.contains(&base_tip, &deletion.tip)? {
                    let merged = Merged::nothing(request.branch.clone(), base, base_tip);
                    return Ok((merged, Ok(self.deleted(deletion))));
                }
            }
            let merged = turn.land(request)?;
            let deleted = turn.delete(request, &[], merged.action != Action::Nothing);
            Ok((merged, deleted))
        })
    }
}

impl Merged {
    fn nothing(branch: BranchName, base: BranchName, base_tip: ObjectId) -> Self {
        Self {
            branch,
            base,
            action: Action::Nothing,
            from: base_tip.clone(),
            to: base_tip,
            committed: Vec::new(),
            left_behind: Vec::new(),
            verified: None,
        }
    }
}

impl Turn<'_> {
    fn land(&self, request: &Request) -> Result<Merged, MergeError> {
        let layout = self.layout()?;
        let (subject, action) = self.unblocked(&layout, request)?;
        if !subject.left_behind.is_empty() {
            self.surroundings.report(Progress::LeftBehind(&subject.branch, &subject.left_behind));
        }
        let Some(worktree) = subject.worktree.filter(|_| subject.has_leftovers()) else {
            return self.land_commits(&layout, subject, action, request);
        };
        // The plan had the leftovers in it, so a merge that is blocked has not committed them.
        let hooks = self.repository.hooks_for(
            &layout,
            &subject.branch,
            Some(&subject.base),
            self.surroundings,
        )?;
        let job = LeftoverJob {
            branch: &subject.branch,
            worktree,
            leftovers: &subject.leftovers,
            hooks: &hooks,
            options: &request.gate,
            occasion: Occasion::Merge,
            agreed_tree: Some(&subject.head.tree),
        };
        let committed = self.commit_leftovers(&layout, &job)?;
        // A hook may have formatted what was agreed to.
        let request = &Request { with_leftovers: false, agreed_tree: None, ..request.clone() };
        let layout = self.layout()?;
        let (subject, action) = self.unblocked(&layout, request)?;
        Ok(Merged { committed, ..self.land_commits(&layout, subject, action, request)? })
    }

    fn unblocked<'l>(
        &self,
        layout: &'l Layout,
        request: &Request,
    ) -> Result<(Subject<'l>, Action), MergeError> {
        let repository = self.repository;
        let mut subject = repository.subject(layout, request)?;
        if request.agreed_tree.as_ref().is_some_and(|agreed| *agreed != subject.head.tree) {
            return Err(MergeError::NotAsAgreed { branch: subject.branch });
        }
        let last_verify = repository.last_verify(&subject, repository.user_checks_version());
        subject.heed(last_verify.as_ref().map(|(last, _)| last));
        let plan = plan(&subject.facts(self.surroundings));
        MergeError::unless_clear(Blocker::without_consented(plan.blockers, self.surroundings))?;
        Ok((subject, plan.action))
    }

    fn land_commits(
        &self,
        layout: &Layout,
        subject: Subject<'_>,
        action: Action,
        request: &Request,
    ) -> Result<Merged, MergeError> {
        let repository = self.repository;
        let Subject { branch, base, tip, base_tip, .. } = &subject;
        let is_kept =
            |tree: &ObjectId| repository.git(&["cat-file", "-e"]).arg(tree).done().is_ok();
        let verified = (repository.last_verify(&subject, repository.user_checks_version()))
            .filter(|(last, tree)| !last.stale && is_kept(tree));

        layout.report_divergence(base, self.surroundings);
        let from = &layout.tip(base).id;
        let to = match (action, &subject.prediction) {
            (Action::FastForward, _) => tip.id.clone(),
            (
                Action::MergeCommit | Action::Squash | Action::Rebase,
                Prediction::Clean(predicted),
            ) => {
                // A merge driver, or a change of attributes, can give another tree the second time.
                let tree = verified.as_ref().map_or(predicted, |(_, tree)| tree);
                let work = Transplant { layout, branch, tip: &tip.id, onto: base_tip, tree };
                let committer = Committer::landing_on(repository, layout, base, self.surroundings)?;
                committer.land(work, request.strategy, &request.gate, Occasion::Merge)?.id
            }
            _ => from.clone(),
        };
        if action != Action::Nothing {
            let holders = repository.refs_containing(&to)?;
            let purpose = Purpose::Landing { landed: branch.clone(), others: Vec::new(), holders };
            let step = Move::new(layout, base, from, &to, purpose);
            if action != Action::FastForward {
                self.expect_room(&step)?;
                self.record_replacement(layout, layout.with_stack(branch), &tip.id, &to)?;
            }
            self.move_base(layout, &step)?;
            if request.strategy != Strategy::Merge {
                self.restack_children(branch)?;
            }
        }
        let action =
            if action == Action::Rebase && to == tip.id { Action::FastForward } else { action };
        Ok(Merged {
            action,
            to,
            left_behind: subject.left_behind.clone(),
            verified: verified.map(|(last, _)| last.outcome),
            ..Merged::nothing(branch.clone(), base.clone(), from.clone())
        })
    }

    pub(super) fn move_base(&self, layout: &Layout, step: &Move) -> Result<(), MergeError> {
        let keeper = layout.checkout(&step.branch).or(layout.main_checkout());
        if let Some(keeper) = keeper.filter(|worktree| worktree.path.join(".gitmodules").exists()) {
            let changes = self.repository.diff(&step.from, &step.to)?;
            self.repository.keep_submodule_commits(layout, &keeper.path, &changes)?;
        }
        self.perform(step)
    }
}

//! Landing a branch on its base.

use schemars::JsonSchema;
use serde::Serialize;

use super::journal::{Move, Purpose};
use super::{Deleted, Turn};
use crate::repository::{Layout, Prediction};
use crate::survey::Subject;
use crate::{
    Action, BranchName, Edit, Error, ObjectId, Repository, Request, Surroundings, VerifyOutcome,
    plan,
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
    /// The result of verifying the very tree that was landed, if that was done.
    pub verified: Option<VerifyOutcome>,
}

impl Repository {
    /// Commits a branch's leftovers and lands it, if its [plan](crate::plan) has no blocker.
    pub fn merge(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Merged, Error> {
        self.in_turn(surroundings, |turn| turn.land(request))
    }

    /// Like [`merge`](Self::merge), and then removes the worktree and the branch unless that would
    /// lose something. One [`undo`](Self::undo) takes back both.
    pub fn merge_and_delete(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<(Merged, Result<Deleted, Error>), Error> {
        self.in_turn(surroundings, |turn| {
            let merged = turn.land(request)?;
            let deleted = turn.delete(request, &[], merged.action != Action::Nothing);
            Ok((merged, deleted))
        })
    }
}

impl Turn<'_> {
    fn land(&self, request: &Request) -> Result<Merged, Error> {
        let layout = self.repository.layout()?;
        let (subject, action) = self.unblocked(&layout, request)?;
        let Some(worktree) = subject.worktree.filter(|_| subject.has_leftovers()) else {
            return self.land_commits(&layout, subject, action);
        };
        // The plan had the leftovers in it, so a merge that is blocked has not committed them.
        let committed = self.commit_leftovers(&subject.branch, worktree, &subject.tip.id)?;
        let layout = self.repository.layout()?;
        let (subject, action) =
            self.unblocked(&layout, &Request { with_leftovers: false, ..request.clone() })?;
        Ok(Merged { committed, ..self.land_commits(&layout, subject, action)? })
    }

    fn unblocked<'l>(
        &self,
        layout: &'l Layout,
        request: &Request,
    ) -> Result<(Subject<'l>, Action), Error> {
        let subject = self.repository.subject(layout, request)?;
        if request.agreed_tree.as_ref().is_some_and(|agreed| *agreed != subject.head.tree) {
            return Err(Error::NotAsAgreed { branch: subject.branch });
        }
        let plan = plan(&subject.facts(self.surroundings));
        Error::unless_clear(plan.blockers).map(|()| (subject, plan.action))
    }

    fn land_commits(
        &self,
        layout: &Layout,
        subject: Subject<'_>,
        action: Action,
    ) -> Result<Merged, Error> {
        let repository = self.repository;
        let Subject { branch, base, tip, base_tip, .. } = &subject;
        let checkout = layout.checkout(base).map(|worktree| worktree.path.clone());
        let is_kept =
            |tree: &ObjectId| repository.git(&["cat-file", "-e"]).arg(tree).done().is_ok();
        let verified = (repository.last_verify(&subject, repository.user_checks_version()))
            .filter(|(last, tree)| !last.stale && is_kept(tree));

        let to = match (action, &subject.prediction) {
            (Action::MergeCommit, Prediction::Clean(predicted)) => {
                // A merge driver, or a change of attributes, can give another tree the second time.
                let tree = verified.as_ref().map_or(predicted, |(_, tree)| tree);
                if let Some(checkout) = checkout.as_deref().filter(|_| tree != predicted) {
                    let (changes, dirt) =
                        (repository.diff(&base_tip.id, tree)?, repository.dirt(checkout)?);
                    Error::unless_clear(repository.obstacles(
                        base,
                        checkout,
                        &changes,
                        &dirt.edits,
                    )?)?;
                }
                let message = message(branch, base);
                repository
                    .commit_tree(tree, &[&base_tip.id, &tip.id], &message, repository.signature()?)?
                    .id
            }
            (Action::FastForward, _) => tip.id.clone(),
            _ => base_tip.id.clone(),
        };
        if action != Action::Nothing {
            let purpose = Purpose::Landing {
                landed: branch.clone(),
                others: Vec::new(),
                holders: repository.refs_containing(&to)?,
            };
            self.perform(&Move {
                branch: base.clone(),
                checkout,
                from: base_tip.id.clone(),
                to: to.clone(),
                purpose,
            })?;
        }
        let (from, verified) = (base_tip.id.clone(), verified.map(|(last, _)| last.outcome));
        Ok(Merged {
            branch: subject.branch,
            base: subject.base,
            action,
            from,
            to,
            committed: Vec::new(),
            verified,
        })
    }
}

pub(crate) fn message(merged: &BranchName, into: &BranchName) -> String {
    format!("Merge branch '{merged}' into {into}")
}

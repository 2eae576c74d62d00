//! Removing a branch and its worktree.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::lossy_optional_path;

use super::journal::{Deletion, Journal, Pending};
use super::{Loss, Turn};
use crate::git::fields;
use crate::hooks::{Event, Topic};
use crate::{AgentIds, BranchName, Error, ObjectId, Repository, Request, Surroundings};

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
    /// A commit of what was uncommitted there and not ignored, if anything was.
    pub leftovers: Option<ObjectId>,
}

impl Repository {
    /// Runs the `session-deleted` hooks, and removes a branch and its worktree, unless there are
    /// [`losses`](Self::losses) other than the `accepted` ones. [`undo`](Self::undo) brings back all
    /// but ignored files and nested repositories.
    pub fn remove(
        &self,
        request: &Request,
        accepted: &[Loss],
        surroundings: &dyn Surroundings,
    ) -> Result<Deleted, Error> {
        self.in_turn(surroundings, |turn| turn.delete(request, accepted, false))
    }
}

impl Turn<'_> {
    pub(super) fn delete(
        &self,
        request: &Request,
        accepted: &[Loss],
        follows_landing: bool,
    ) -> Result<Deleted, Error> {
        let (repository, layout) = (self.repository, self.repository.layout()?);
        let (branch, base) = layout.resolve(request)?;
        self.expect_only(request, accepted)?;
        let checkout = layout.checkout(&branch);
        let topic = Topic {
            branch: &branch,
            base: Some(&base),
            worktree: checkout.map(|own| own.path.as_path()),
        };
        let (hooks, _) = repository.run_lifecycle(
            &layout,
            Event::Deleted,
            topic,
            &AgentIds::default(),
            self.surroundings,
        )?;
        if !hooks.is_empty() {
            self.expect_only(request, accepted)?;
        }

        let (tip, mut leftovers) = (layout.tip(&branch).id.clone(), None);
        if let Some(checkout) =
            checkout.filter(|_| accepted.iter().any(|loss| matches!(loss, Loss::Files(_))))
        {
            leftovers = Some(repository.full_snapshot(checkout, &tip)?.id);
        }
        repository.save(leftovers.as_ref().unwrap_or(&tip))?;
        let worktree = layout.checkouts(&branch).next().map(|own| own.path.clone());
        let deletion =
            Deletion { settings: self.settings_of(&branch)?, branch, tip, worktree, leftovers };
        self.note(|journal| {
            journal.pending =
                Some(Pending::Deletion { deletion: deletion.clone(), follows_landing })
        })?;
        if let Err(error) = self.carry_out(&deletion) {
            return self.note(Journal::abandon).and(Err(error));
        }
        self.note(Journal::conclude)?;
        repository.strike_from_order(std::slice::from_ref(&deletion.branch))?;
        let Deletion { branch, tip, worktree, leftovers, .. } = deletion;
        Ok(Deleted { branch, tip, worktree, leftovers })
    }

    fn expect_only(&self, request: &Request, accepted: &[Loss]) -> Result<(), Error> {
        let is_accepted = |loss: &Loss| {
            match loss {
            // A hook may have cleared some away.
            Loss::Files(files) => accepted.iter().any(|own| matches!(own, Loss::Files(known) if files.iter().all(|file| known.contains(file)))),
            loss => loss.can_be_accepted() && accepted.contains(loss),
        }
        };
        let mut losses = self.repository.losses(request, self.surroundings)?;
        losses.retain(|loss| !is_accepted(loss));
        if losses.is_empty() {
            Ok(())
        } else {
            Err(Error::WouldLose { branch: request.branch.clone(), losses })
        }
    }

    fn settings_of(&self, branch: &BranchName) -> Result<Vec<(String, String)>, Error> {
        let settings = self.repository.git(&["config", "--local", "-z", "--list"]).bytes()?;
        let own = |setting: &[u8]| {
            let (key, value) = str::from_utf8(setting).ok()?.split_once('\n')?;
            (key.strip_prefix("branch.")?.rsplit_once('.')?.0 == branch.as_str())
                .then(|| (key.to_owned(), value.to_owned()))
        };
        Ok(fields(&settings).filter_map(own).collect())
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
                .args(deletion.leftovers.as_ref().map(|_| "--force"))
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
}

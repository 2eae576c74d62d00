//! Bringing the base's commits into a branch, in the branch's own worktree.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::lossy_optional_path;

use super::journal::{Journal, Move, OpenSync, Pending, Purpose};
use super::merge::message;
use super::{Turn, trace};
use crate::repository::{Prediction, Worktree};
use crate::{
    Blocker, BranchName, Edit, Error, Operation, Progress, RepoPath, Repository, Request,
    Surroundings,
};

const AGENT_POLL: Duration = Duration::from_millis(500);

/// What a sync did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Synced {
    /// The branch.
    pub branch: BranchName,
    /// Its base.
    pub base: BranchName,
    /// Where the branch is checked out.
    #[serde(serialize_with = "lossy_optional_path")]
    pub worktree: Option<PathBuf>,
    /// How it ended.
    pub outcome: SyncOutcome,
    /// The leftovers that were committed first.
    pub committed: Vec<Edit>,
    /// The paths that are unmerged. A merge can be open with none.
    pub conflicts: Vec<RepoPath>,
    /// The conflicts that git's rerere resolved as they were resolved before.
    pub replayed: Vec<RepoPath>,
    /// After an abort, a ref to a commit of the worktree as it was, if anyone had worked there.
    pub saved_as: Option<String>,
}

impl Synced {
    pub(super) fn new(
        branch: BranchName,
        base: BranchName,
        worktree: Option<PathBuf>,
        outcome: SyncOutcome,
    ) -> Self {
        let (committed, conflicts, replayed, saved_as) = Default::default();
        Self { branch, base, worktree, outcome, committed, conflicts, replayed, saved_as }
    }
}

/// How a sync ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SyncOutcome {
    /// The branch had all of the base already.
    UpToDate,
    /// It has now.
    Synced,
    /// A merge is open in its worktree, for someone to resolve and commit.
    Conflicts,
    /// That merge has been given up, and the branch is back where it was before it.
    Aborted,
}

impl Repository {
    /// Waits until no agent in a branch's worktree is mid-turn, commits the leftovers there, and
    /// merges the base in. The base and its checkout are not touched.
    pub fn sync(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Synced, Error> {
        self.when_idle(request, surroundings, |turn| turn.sync(request))
    }

    /// Takes a turn once the branch's agents have ended theirs. Landings go on while it waits.
    pub(super) fn when_idle<T>(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
        work: impl Fn(&Turn<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let layout = self.layout()?;
        let worktree = layout.checkout(&layout.find(&request.branch)?);
        let busy =
            || surroundings.agents_in(&worktree?.path).into_iter().find(|agent| agent.is_mid_turn);
        let mut awaited = None;
        while !surroundings.is_cancelled() {
            let attempt =
                |turn: &Turn<'_>| busy().map_or_else(|| work(turn).map(Ok), |agent| Ok(Err(agent)));
            let agent = match busy()
                .map_or_else(|| self.in_turn(surroundings, attempt), |agent| Ok(Err(agent)))?
            {
                Ok(done) => return Ok(done),
                Err(agent) => agent,
            };
            if awaited.as_ref() != Some(&agent.name) {
                surroundings.report(Progress::WaitingForAgent(awaited.insert(agent.name)));
            }
            thread::sleep(AGENT_POLL);
        }
        Err(Error::Cancelled)
    }
}

impl Turn<'_> {
    pub(super) fn sync(&self, request: &Request) -> Result<Synced, Error> {
        let (repository, layout) = (self.repository, self.repository.layout()?);
        let (branch, base) = layout.resolve(request)?;
        let (worktree, base_tip) = (layout.checkout(&branch), &layout.tip(&base).id);
        let checkout = worktree.map(|worktree| worktree.path.clone());
        let mut synced =
            Synced::new(branch.clone(), base.clone(), checkout.clone(), SyncOutcome::Synced);
        if let Some(worktree) =
            worktree.filter(|worktree| worktree.operation == Some(Operation::Merge))
        {
            let conflicts = repository.dirt(&worktree.path)?.unmerged;
            return Ok(Synced { outcome: SyncOutcome::Conflicts, conflicts, ..synced });
        }
        Error::unless_clear(layout.holds(&branch))?;
        if let Some(agreed) = &request.agreed_tree {
            let whole = Request { with_leftovers: true, ..request.clone() };
            if repository.subject(&layout, &whole)?.head.tree != *agreed {
                return Err(Error::NotAsAgreed { branch });
            }
        }
        if let Some(worktree) = worktree {
            synced.committed = self.commit_leftovers(&branch, worktree, &layout.tip(&branch).id)?;
        }

        let tip =
            repository.tip(&branch)?.ok_or_else(|| Error::Raced { branch: branch.clone() })?;
        if repository.contains(&tip, base_tip)? {
            return Ok(Synced { outcome: SyncOutcome::UpToDate, ..synced });
        }
        let ours = if worktree.is_some() { "HEAD" } else { tip.as_str() };
        let prediction = repository.predict(layout.merge_site(&branch), ours, base_tip);
        if let Some((checkout, tree)) = checkout.as_deref().zip(prediction.tree()) {
            let (changes, dirt) = (repository.diff(&tip, tree)?, repository.dirt(checkout)?);
            Error::unless_clear(repository.obstacles(&branch, checkout, &changes, &dirt.edits)?)?;
        }
        let message = message(&base, &branch);
        let step = |to, purpose| Move {
            branch: branch.clone(),
            checkout: checkout.clone(),
            from: tip.clone(),
            to,
            purpose,
        };
        match (prediction, worktree) {
            (Prediction::Clean(_), _) if repository.contains(base_tip, &tip)? => {
                self.perform(&step(base_tip.clone(), Purpose::Sync))?
            }
            (Prediction::Clean(tree), _) => {
                let merge = repository.commit_tree(
                    &tree,
                    &[&tip, base_tip],
                    &message,
                    repository.signature()?,
                )?;
                self.perform(&step(merge.id, Purpose::Sync))?;
            }
            (Prediction::Conflicts(tree, expected), Some(worktree)) => {
                let open = OpenSync { base, merging: base_tip.clone(), tree: tree.clone() };
                self.open_merge(&step(tree, Purpose::OpenMerge), worktree, &open, &message)?;
                self.commit_if_replayed(&worktree.path, expected, &mut synced)?;
            }
            (Prediction::Conflicts(..), None) => return Err(Error::NoWorktree { branch, base }),
            (Prediction::Unknown(reason), _) => {
                return Err(Error::Blocked { blockers: vec![Blocker::Unchecked { reason }] });
            }
        }
        Ok(synced)
    }

    /// The one three-way merge that is run in a checkout, since only it leaves a conflict to resolve.
    fn open_merge(
        &self,
        step: &Move,
        worktree: &Worktree,
        open: &OpenSync,
        message: &str,
    ) -> Result<(), Error> {
        self.expect_at(&step.branch, &step.from, Some(&worktree.path))?;
        self.note(|journal| {
            journal.pending = Some(Pending::Move(step.clone()));
            journal.open_syncs.insert(step.branch.clone(), open.clone());
        })?;
        let merge = self.plain_merge(&step.branch, &worktree.path);
        let merge = merge
            .args(["--ff", "--no-commit", "--rerere-autoupdate", "-m", message])
            .arg(&open.merging);
        let answer = self.writing(self.repository.signature()?.apply(merge))?.answer();
        if self.has_opened(step)? {
            return self.note(Journal::conclude);
        }
        self.retreat(step)?;
        Err(answer?.refusal())
    }

    /// Whether the merge is open. Git marks that last, so if it was killed just before, this does.
    pub(super) fn has_opened(&self, step: &Move) -> Result<bool, Error> {
        let (repository, layout) = (self.repository, self.repository.layout()?);
        let Some(worktree) = layout.checkout(&step.branch) else { return Ok(false) };
        trace::clear_locks(repository, &step.branch, Some(&worktree.git_folder))?;
        let is_unmarked = worktree.operation.is_none()
            && trace::was_killed(repository)
            && repository.tip(&step.branch)?.as_ref() == Some(&step.from)
            && !repository.dirt(&worktree.path)?.unmerged.is_empty();
        if let Some(open) = self.journal()?.open_syncs.get(&step.branch).filter(|_| is_unmarked) {
            for (name, line) in [
                ("MERGE_MSG", message(&open.base, &step.branch)),
                ("MERGE_HEAD", open.merging.to_string()),
            ] {
                let file = worktree.git_folder.join(name);
                fs::write(&file, line + "\n").map_err(Error::at(&file))?;
            }
        }
        Ok(repository.operation(&worktree.git_folder) == Some(Operation::Merge))
    }

    /// Having no markers proves nothing: binary and modify/delete conflicts never had any.
    fn commit_if_replayed(
        &self,
        checkout: &Path,
        mut expected: Vec<RepoPath>,
        synced: &mut Synced,
    ) -> Result<(), Error> {
        let repository = self.repository;
        synced.conflicts = repository.dirt(checkout)?.unmerged;
        expected.retain(|path| {
            !synced.conflicts.contains(path) && checkout.join(path.as_path()).exists()
        });
        synced.replayed = expected;
        if !synced.conflicts.is_empty()
            || synced.replayed.is_empty()
            || repository.has_conflict_beyond_lines(checkout)?
        {
            synced.outcome = SyncOutcome::Conflicts;
            return Ok(());
        }
        let commit = repository.git_in(
            checkout,
            &["commit", "--no-verify", "--no-edit", "--cleanup=strip", "--quiet"],
        );
        self.writing(repository.signature()?.apply(commit))?.done()
    }
}

//! Bringing the base's commits into a branch, in the branch's own worktree.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::lossy_optional_path;

use super::journal::{Journal, Move, OpenSync, Pending, Purpose};
use super::{Turn, trace};
use crate::gate::{Committer, HookRun, Occasion, Origin};
use crate::repository::{Commit, GitHooks, Layout, Prediction, Worktree};
use crate::strategy::Transplant;
use crate::{
    Agent, Blocker, BranchName, Edit, EditKind, GateOptions, HeldBack, MergeError, Operation,
    Progress, RepoPath, Repository, Request, Strategy, Surroundings,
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
    /// Whether its commits were rebased, rather than merged with.
    pub is_rebased: bool,
    /// Its own upstream, if that had commits to bring in first.
    pub upstream: Option<BranchName>,
    /// The branch whose merge this sync left open: its base, or its upstream.
    pub conflicts_with: Option<BranchName>,
    /// The leftovers that were committed first.
    pub committed: Vec<Edit>,
    /// Those that the gate held back. They are still uncommitted.
    pub held_back: Vec<HeldBack>,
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
        Self {
            branch,
            base,
            worktree,
            outcome,
            is_rebased: false,
            upstream: None,
            conflicts_with: None,
            committed: Vec::new(),
            held_back: Vec::new(),
            conflicts: Vec::new(),
            replayed: Vec::new(),
            saved_as: None,
        }
    }
}

/// How a sync ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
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
    /// Waits until no agent in a branch's worktree is mid-turn, commits the leftovers that pass
    /// the gate, and brings in its upstream and then its base. The base and its checkout are not touched.
    pub fn sync(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Synced, MergeError> {
        self.when_idle(request, surroundings, |turn| {
            turn.sync(&turn.layout()?, request, Occasion::Sync)
        })
    }

    /// Takes a turn once the branch's agents have ended theirs. Landings go on while it waits.
    pub(super) fn when_idle<T>(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
        work: impl Fn(&Turn<'_>) -> Result<T, MergeError>,
    ) -> Result<T, MergeError> {
        let layout = self.layout()?;
        let worktree = layout.checkout(&layout.find(&request.branch)?);
        // Waiting would not make an unseen agent any clearer.
        let busy = || {
            let agents =
                worktree.map(|worktree| surroundings.agents_in(&worktree.path)).unwrap_or_default();
            let (busy, unseen) = Agent::busy_and_unseen(agents);
            MergeError::unless_clear(Vec::from_iter(Blocker::if_at_work(Vec::new(), unseen)))?;
            Ok::<_, MergeError>(busy.into_iter().next())
        };
        let mut awaited = None;
        while !surroundings.is_cancelled() {
            if let Some(agent) = busy()? {
                if awaited.as_ref() != Some(&agent) {
                    surroundings.report(Progress::WaitingForAgent(awaited.insert(agent)));
                }
                thread::sleep(AGENT_POLL);
                continue;
            }
            // One may have begun a turn while this waited for its own.
            let attempt = |turn: &Turn<'_>| busy()?.is_none().then(|| work(turn)).transpose();
            if let Some(done) = self.in_turn(surroundings, attempt)? {
                return Ok(done);
            }
        }
        Err(MergeError::Cancelled)
    }
}

impl Turn<'_> {
    pub(super) fn sync(
        &self,
        layout: &Layout,
        request: &Request,
        occasion: Occasion,
    ) -> Result<Synced, MergeError> {
        let repository = self.repository;
        let (branch, base) = layout.resolve(request)?;
        let worktree = layout.checkout(&branch);
        let checkout = worktree.map(|worktree| worktree.path.clone());
        let mut synced = Synced::new(branch.clone(), base.clone(), checkout, SyncOutcome::UpToDate);
        if let Some(worktree) =
            worktree.filter(|worktree| worktree.operation == Some(Operation::Merge))
        {
            let conflicts = repository.dirt(&worktree.path)?.unmerged;
            return Ok(Synced { outcome: SyncOutcome::Conflicts, conflicts, ..synced });
        }
        MergeError::unless_clear(layout.holds(&branch))?;
        if let Some(agreed) = &request.agreed_tree
            && repository.subject(layout, request)?.head.tree != *agreed
        {
            return Err(MergeError::NotAsAgreed { branch });
        }
        (synced.committed, synced.held_back) = self.commit_requested(layout, request, occasion)?;

        if repository.unseen_upstream(layout, &branch, &base)? > 0 {
            let upstream = &layout.upstreams[&branch].name;
            synced.upstream = Some(upstream.clone());
            let message = request.gate.sync_message(occasion, &branch, upstream);
            self.merge_in(
                &self.layout()?,
                (upstream, layout.tip(upstream)),
                &message,
                &mut synced,
            )?;
        }
        if synced.outcome != SyncOutcome::Conflicts {
            self.bring_base_in(request, occasion, &mut synced)?;
        }
        Ok(synced)
    }

    /// A branch that has replaced commits is rebased whatever the strategy, since they would come back otherwise.
    fn bring_base_in(
        &self,
        request: &Request,
        occasion: Occasion,
        synced: &mut Synced,
    ) -> Result<(), MergeError> {
        let repository = self.repository;
        let layout = &self.layout()?;
        let (branch, base) = &layout.resolve(request)?;
        let tip = &layout.tip(branch).id;
        let onto = layout.base_tip(base);
        layout.report_divergence(base, self.surroundings);
        let graft = repository.graft(layout, branch, tip, onto)?;
        let partner = graft.as_ref().unwrap_or(onto);
        let rebases = graft.is_some()
            || (request.strategy == Strategy::Rebase && !repository.contains(&onto.id, tip)?);
        if rebases
            && let Prediction::Clean(tree) =
                &repository.predict(layout.merge_site(branch), tip.as_str(), &partner.id)
        {
            if self.rebase(Transplant { layout, branch, tip, onto, tree }, base, false)? {
                synced.outcome = SyncOutcome::Synced;
                synced.is_rebased = true;
                self.restack_children(branch)?;
            }
        } else if !repository.contains(tip, &onto.id)? {
            let message = request.gate.sync_message(occasion, branch, base);
            self.merge_in(layout, (base, partner), &message, synced)?;
        }
        Ok(())
    }

    fn merge_in(
        &self,
        layout: &Layout,
        (source, theirs): (&BranchName, &Commit),
        message: &str,
        synced: &mut Synced,
    ) -> Result<(), MergeError> {
        let repository = self.repository;
        let branch = layout.find(&synced.branch)?;
        let worktree = layout.checkout(&branch);
        let tip = &layout.tip(&branch).id;
        let hooks = repository.hooks_for(layout, &branch, Some(&synced.base), self.surroundings)?;
        let ours = if worktree.is_some() { "HEAD" } else { tip.as_str() };
        let prediction = repository.predict(layout.merge_site(&branch), ours, &theirs.id);
        let step = |to: &_, purpose| Move::new(layout, &branch, tip, to, purpose);
        if let Some(tree) = prediction.tree() {
            self.expect_room(&step(tree, Purpose::Sync))?;
        }
        synced.outcome = SyncOutcome::Synced;
        match (&prediction, worktree) {
            (Prediction::Clean(_), _) if repository.contains(&theirs.id, tip)? => {
                self.perform(&step(&theirs.id, Purpose::Sync))
            }
            (Prediction::Clean(tree), _) => {
                let committer = Committer::new(repository, &branch, hooks, self.surroundings)?;
                let merge =
                    committer.commit(tree, tip, Origin::Merge(source, &theirs.id), message)?;
                self.perform(&step(&merge.id, Purpose::Sync))
            }
            (Prediction::Conflicts(tree, expected), Some(worktree)) => {
                let open = OpenSync {
                    base: source.clone(),
                    merging: theirs.id.clone(),
                    tree: tree.clone(),
                };
                self.open_merge(&step(tree, Purpose::OpenMerge), worktree, &open, message)?;
                let replayed = self.commit_if_replayed(
                    &worktree.path,
                    expected.clone(),
                    &hooks,
                    message,
                    synced,
                );
                synced.conflicts_with =
                    (synced.outcome == SyncOutcome::Conflicts).then_some(open.base);
                self.note(Journal::conclude).and(replayed)
            }
            (Prediction::Conflicts(..), None) => {
                Err(MergeError::NoWorktree { branch, base: source.clone() })
            }
            (Prediction::Unknown(reason), _) => {
                Err(Blocker::Unchecked { reason: reason.clone() }.into())
            }
        }
    }

    /// The one three-way merge that is run in a checkout, since only it leaves a conflict to resolve.
    /// If it opens, it stays in the journal.
    fn open_merge(
        &self,
        step: &Move,
        worktree: &Worktree,
        open: &OpenSync,
        message: &str,
    ) -> Result<(), MergeError> {
        // Git refuses over anything that is staged.
        let mut edits = self.repository.dirt(&worktree.path)?.edits;
        edits.retain(|edit| edit.kind == EditKind::Staged);
        if !edits.is_empty() {
            return Err(Blocker::WouldOverwrite { branch: step.branch.clone(), edits }.into());
        }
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
            return Ok(());
        }
        self.retreat(step)?;
        Err(answer?.refusal())
    }

    /// Whether the merge is open. Git marks that last, so if it was killed just before, this does.
    pub(super) fn has_opened(&self, step: &Move) -> Result<bool, MergeError> {
        let repository = self.repository;
        let layout = self.clear_locks_of(&step.branch)?;
        let Some(worktree) = layout.checkout(&step.branch) else { return Ok(false) };
        let is_torn =
            worktree.git_folder.join("MERGE_HEAD").metadata().is_ok_and(|file| file.len() == 0);
        let is_unmarked = (worktree.operation.is_none() || is_torn)
            && trace::was_killed(repository)
            && repository.tip(&step.branch)?.as_ref() == Some(&step.from)
            && !repository.dirt(&worktree.path)?.unmerged.is_empty();
        if let Some(open) = self.journal()?.open_syncs.get(&step.branch).filter(|_| is_unmarked) {
            for (name, line) in [
                (
                    "MERGE_MSG",
                    GateOptions::default().sync_message(Occasion::Sync, &step.branch, &open.base),
                ),
                ("MERGE_HEAD", open.merging.to_string()),
            ] {
                let file = worktree.git_folder.join(name);
                fs::write(&file, line + "\n").map_err(MergeError::at(&file))?;
            }
        }
        Ok(repository.operation(&worktree.git_folder) == Some(Operation::Merge))
    }

    /// Having no markers proves nothing: binary and modify/delete conflicts never had any.
    fn commit_if_replayed(
        &self,
        checkout: &Path,
        mut expected: Vec<RepoPath>,
        hooks: &GitHooks,
        message: &str,
        synced: &mut Synced,
    ) -> Result<(), MergeError> {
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
        let git = |arguments: &[&str]| self.writing(repository.git_in(checkout, arguments));
        let run = HookRun { hooks, git: &git, surroundings: self.surroundings };
        run.run("pre-commit", &[])?;
        let message = run.review(message, true)?;
        let commit = git(&["commit", "--quiet", "--message", &message])?.without_hooks();
        repository.signature()?.apply(commit).done()
    }
}

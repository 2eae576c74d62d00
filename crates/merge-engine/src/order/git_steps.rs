//! The queue's steps, taken in a real repository.

use std::collections::{HashMap, HashSet};

use super::look::{Seen, earlier_fork};
use super::queue::{Candidate, Fault, Steps, Verdict};
use super::saved::Mark;
use super::stack::Stack;
use super::{Hold, LandOptions, LandReport, Landed, QueueState, Setback, clues};
use crate::names::listed;
use crate::repository::Commit;
use crate::verify::{Findings, Run, is_hook};
use crate::{
    Blocker, BranchName, MergeError, ObjectId, Outcome, Progress, RepoPath, Repository, Status,
    Surroundings, SyncOutcome, VerifyOutcome,
};

pub(super) struct GitSteps<'r> {
    repository: &'r Repository,
    options: &'r LandOptions,
    surroundings: &'r dyn Surroundings,
    seen: Vec<Seen>,
    user_checks: u64,
    stack: Option<Stack<'r>>,
    /// For each size of the stack that was checked, the commit and what was found.
    checked: HashMap<usize, (Commit, Findings)>,
    /// The trees that passed, each with the version of the user's hooks.
    passed: HashSet<(ObjectId, u64)>,
    /// Those that failed since an entry was last turned away. After that a check may be asked for again.
    failed: HashMap<(ObjectId, u64), Findings>,
    aside: HashMap<BranchName, Aside>,
    landed: Vec<Landed>,
    check_runs: usize,
}

/// An entry that was turned away through no fault of its agent's. It is tried again once it or its base moves.
struct Aside {
    mark: Mark,
    hold: Hold,
    reason: String,
    blockers: Vec<Blocker>,
}

impl<'r> GitSteps<'r> {
    pub(super) fn new(
        repository: &'r Repository,
        options: &'r LandOptions,
        surroundings: &'r dyn Surroundings,
    ) -> Self {
        Self {
            repository,
            options,
            surroundings,
            seen: Vec::new(),
            user_checks: 0,
            stack: None,
            checked: HashMap::new(),
            passed: HashSet::new(),
            failed: HashMap::new(),
            aside: HashMap::new(),
            landed: Vec::new(),
            check_runs: 0,
        }
    }

    /// As things stood when the last pass ended.
    pub(super) fn report(&self) -> LandReport {
        let mut entries: Vec<_> = self.seen.iter().map(|seen| seen.queued.clone()).collect();
        for entry in entries.iter_mut().filter(|entry| entry.state == QueueState::Ready) {
            entry.wait(Hold::Overtaken, "it or its base kept changing while it was being checked");
        }
        LandReport { entries, landed: self.landed.clone(), check_runs: self.check_runs }
    }

    fn stacked(&self) -> &Stack<'r> {
        self.stack.as_ref().expect("the queue stacks before it checks or lands")
    }

    fn seen(&mut self, branch: &BranchName) -> &mut Seen {
        self.seen
            .iter_mut()
            .find(|seen| seen.queued.branch == *branch)
            .expect("every candidate was seen")
    }

    fn leave(&mut self, landed: Vec<Landed>) -> Result<(), MergeError> {
        let is_done = |&place: &usize| {
            landed.iter().any(|landing| landing.branch == self.seen[place].queued.branch)
                && earlier_fork(&self.seen, place).is_none()
        };
        let done = (0..self.seen.len())
            .filter(is_done)
            .map(|place| self.seen[place].queued.branch.clone());
        self.repository.strike_from_order(&Vec::from_iter(done))?;
        for landed in &landed {
            self.surroundings.report(Progress::Landed(landed));
            let status = self
                .seen
                .iter()
                .filter_map(|seen| seen.status.as_ref())
                .find(|status| status.branch == landed.branch);
            if let Some(status) = status.filter(|status| !status.left_behind.is_empty()) {
                self.surroundings.report(Progress::LeftBehind(&status.branch, &status.left_behind));
            }
        }
        self.landed.extend(landed);
        Ok(())
    }

    fn tip(&self, branch: &BranchName) -> Result<Commit, MergeError> {
        self.repository
            .commit_at(branch)?
            .ok_or_else(|| MergeError::NoSuchBranch { branch: branch.clone() })
    }

    fn mark(&self, tip: Commit, base_tip: Option<ObjectId>) -> Mark {
        Mark { tip: tip.id, tree: tip.tree, user_checks: self.user_checks, base_tip }
    }

    fn give_back(
        &mut self,
        branch: &BranchName,
        mark: Mark,
        setback: Setback,
    ) -> Result<(), MergeError> {
        let surroundings = self.surroundings;
        let queued = &mut self.seen(branch).queued;
        queued.tip = Some(mark.tip.clone());
        queued.set_back(setback.clone());
        surroundings.report(Progress::Returned(queued));
        self.repository.change_order(|order| {
            // It may have been taken out meanwhile.
            if let Ok(place) = order.place_of(branch) {
                order.entries[place].returned = Some((mark, setback));
            }
            Ok(())
        })
    }

    /// Commits its leftovers, and opens any conflict with its base, which it returns. The batch is merged
    /// elsewhere, so an entry that merges cleanly is not synced.
    fn prepare(&mut self, status: &Status) -> Result<Option<Vec<RepoPath>>, MergeError> {
        let request = self.seen(&status.branch).request.clone();
        let is_open = |blocker: &Blocker| matches!(blocker, Blocker::SyncUnresolved { .. });
        let held_back = if status.outcome != Outcome::Clean
            || status.plan.blockers.iter().any(is_open)
        {
            match self.repository.sync_if_idle(&request, self.surroundings) {
                Ok(synced) if synced.outcome == SyncOutcome::Conflicts => {
                    return Ok(Some(synced.conflicts));
                }
                Err(MergeError::NoWorktree { .. }) => return Ok(Some(status.conflicts.clone())),
                synced => {
                    let held_back = synced?.held_back;
                    self.surroundings.report(Progress::Synced(&status.branch));
                    held_back
                }
            }
        } else if self.options.with_leftovers && !status.uncommitted.is_empty() {
            self.repository.commit_if_idle(&request, self.surroundings)?
        } else {
            Vec::new()
        };
        if held_back.is_empty() {
            Ok(None)
        } else {
            Err(Blocker::HeldBack { files: held_back }.into())
        }
    }

    fn base_tip(&self, base: &BranchName) -> Result<Option<Commit>, MergeError> {
        let layout = self.repository.layout()?;
        Ok(layout.find(base).ok().map(|base| layout.base_tip(&base).clone()))
    }

    fn try_stack(&mut self, Candidate { branch, base }: &Candidate) -> Result<bool, MergeError> {
        let status = self.seen(branch).status.clone().expect("a candidate has a branch and a base");
        if let Some(files) = self.prepare(&status)? {
            return self
                .give_back(branch, self.mark(self.tip(branch)?, None), Setback::Conflict { files })
                .map(|()| false);
        }
        let repository = self.repository;
        let tip = self.tip(branch)?;
        let stack = match &mut self.stack {
            Some(stack) if stack.base == *base => stack,
            stack => stack.insert(Stack::on(repository, base, self.options, self.surroundings)?),
        };
        stack.push(branch, tip)
    }

    /// Git hooks can be slow, so an entry that they refused is not tried again until something changes.
    fn block_until_changed(
        &mut self,
        branch: &BranchName,
        blockers: Vec<Blocker>,
    ) -> Result<(), MergeError> {
        let request = self.seen(branch).request.clone();
        let status = self.repository.status(&request, self.surroundings)?;
        let base_tip = self.base_tip(&status.base)?.map(|tip| tip.id);
        let mark = self.mark(Commit { id: status.tip, tree: status.tree }, base_tip);
        let reason = MergeError::Blocked { blockers: blockers.clone() }.to_string();
        self.aside.insert(branch.clone(), Aside { mark, hold: Hold::Blocked, reason, blockers });
        Ok(())
    }

    /// The agent gets the base too, or it could not see the failure for itself.
    fn return_failed(
        &mut self,
        branch: &BranchName,
        checked: &Commit,
        base: Commit,
        findings: &Findings,
    ) -> Result<(), MergeError> {
        let request = self.seen(branch).request.clone();
        let mut tip = self.tip(branch)?;
        if tip != *checked {
            return Ok(());
        }
        if let Ok(synced) = self.repository.sync_if_idle(&request, self.surroundings) {
            if !synced.committed.is_empty() || synced.outcome == SyncOutcome::Conflicts {
                return Ok(());
            }
            tip = self.tip(branch)?;
        }
        // So that `merge` knows too.
        if let Some(options) = &self.options.verify {
            let layout = self.repository.layout()?;
            let subject = self.repository.subject(&layout, &request)?;
            if let Some(tree) = subject.prediction.tree().cloned() {
                let checks = &findings.checks;
                let version = self.user_checks;
                self.repository.store_verify(
                    &subject,
                    VerifyOutcome::Failed,
                    checks,
                    tree,
                    version,
                    options.now,
                )?;
            }
        }
        let checks = findings.checks.iter().filter(|check| !check.passed).cloned().collect();
        let suspect = (!self.passed.contains(&(base.tree, self.user_checks))).then_some(base.id);
        self.give_back(branch, self.mark(tip, suspect), Setback::FailedChecks { checks })
    }
}

impl Steps for GitSteps<'_> {
    fn candidates(&mut self) -> Result<Vec<Candidate>, MergeError> {
        let Self { repository, surroundings, .. } = *self;
        if surroundings.is_cancelled() {
            return Err(MergeError::Cancelled);
        }
        repository.settle(surroundings)?;
        let layout = repository.layout()?;
        self.unstack();
        self.user_checks = repository.user_checks_version();
        self.seen = repository.look_at_order(&layout, Some(self.options), surroundings)?;

        let mut candidates = Vec::new();
        let mut landed = Vec::new();
        for Seen { queued, status, .. } in &mut self.seen {
            let is_agreed =
                self.options.only.as_ref().is_none_or(|only| only.contains(&queued.branch));
            let (Some(status), true) = (status, is_agreed) else { continue };
            let branch = queued.branch.clone();
            let base = status.base.clone();
            let is_as_it_was =
                |aside: &&Aside| aside.mark.still_fits(status, &layout, self.user_checks);
            let mut hooks: Vec<RepoPath> =
                status.files.iter().filter(|file| is_hook(file)).cloned().collect();
            for blocker in &status.plan.blockers {
                if let Blocker::UntrustedHooks { paths } = blocker {
                    hooks.extend(paths.iter().filter(|path| !is_hook(path)).cloned());
                }
            }
            match (queued.state, self.aside.get(&branch).filter(is_as_it_was)) {
                (QueueState::Landed, _) => landed.push(Landed {
                    branch,
                    base,
                    commit: None,
                    passed: false,
                    removed: Vec::new(),
                }),
                (QueueState::Ready, Some(aside)) => {
                    queued.wait(aside.hold, &aside.reason);
                    queued.blockers.clone_from(&aside.blockers);
                }
                (QueueState::Ready, None)
                    if !hooks.is_empty() && !surroundings.trusts_hooks(&hooks) =>
                {
                    queued.wait(Hold::UntrustedHooks, untrusted(&hooks))
                }
                (QueueState::Ready, None) => candidates.push(Candidate { branch, base }),
                _ => {}
            }
        }
        self.leave(landed)?;
        self.seen.retain(|seen| seen.queued.state != QueueState::Landed);
        Ok(candidates)
    }

    /// What goes wrong with one entry holds up no other.
    fn stack(&mut self, candidate: &Candidate) -> Result<bool, MergeError> {
        match self.try_stack(candidate) {
            Err(MergeError::Blocked { blockers }) => {
                if blockers.iter().any(|blocker| matches!(blocker, Blocker::HookRefused { .. })) {
                    self.block_until_changed(&candidate.branch, blockers.clone())?;
                }
                self.seen(&candidate.branch).queued.block(blockers);
            }
            Err(
                error @ (MergeError::Git { .. }
                | MergeError::Raced { .. }
                | MergeError::NoSuchBranch { .. }
                | MergeError::BaseGone { .. }),
            ) => self.seen(&candidate.branch).queued.wait(Hold::Error, error),
            stacked => return stacked,
        }
        Ok(false)
    }

    fn unstack(&mut self) {
        self.stack = None;
        self.checked.clear();
    }

    fn suspect(&self) -> Option<usize> {
        let layers = &self.stacked().layers;
        let status_of = |branch: &BranchName| {
            self.seen
                .iter()
                .filter_map(|seen| seen.status.as_ref())
                .find(|status| status.branch == *branch)
        };
        let statuses: Vec<&Status> =
            layers.iter().map(|layer| status_of(&layer.branch)).collect::<Option<_>>()?;
        let files = Vec::from_iter(statuses.iter().map(|status| status.files.as_slice()));
        let has_failed = |status: &&Status| {
            status.last_verify.as_ref().is_some_and(|last| last.outcome == VerifyOutcome::Failed)
        };
        let (_, findings) = self.checked.get(&layers.len())?;
        clues::named_in(&findings.checks, &files).or_else(|| statuses.iter().position(has_failed))
    }

    fn check(&mut self, size: usize) -> Result<Verdict, MergeError> {
        let Self { repository, surroundings, .. } = &*self;
        let stack = self.stacked();
        let merge = &stack.result(size)?;
        let base = &stack.base;
        let branches = &stack.branches(size);
        let key = (merge.tree.clone(), self.user_checks);
        if let Some(findings) = self.failed.get(&key).cloned() {
            self.checked.insert(size, (merge.clone(), findings));
            return Ok(Verdict::Failed);
        }
        let layout = &repository.layout()?;
        let findings = match &self.options.verify {
            Some(options) if !self.passed.contains(&key) => {
                let run = Run {
                    repository,
                    layout,
                    options,
                    surroundings: *surroundings,
                    base,
                    base_tip: &stack.base_tip,
                    branches,
                    merge,
                };
                if run.may_have_checks()? {
                    surroundings.report(Progress::Checking(branches, base));
                }
                match run.try_out() {
                    Err(MergeError::Blocked { blockers }) => {
                        Findings { blockers, ..Findings::default() }
                    }
                    findings => findings?,
                }
            }
            _ => Findings::default(),
        };
        let verdict = match findings.outcome() {
            VerifyOutcome::Failed => Verdict::Failed,
            outcome if outcome == VerifyOutcome::Passed || self.passed.contains(&key) => {
                Verdict::Passed
            }
            _ if !findings.blockers.is_empty() => Verdict::Uncheckable,
            _ if findings.untrusted_hooks.is_empty() => Verdict::NothingChecked,
            _ => Verdict::Untrusted,
        };
        self.check_runs += usize::from(!findings.checks.is_empty());
        match verdict {
            Verdict::Passed => drop(self.passed.insert(key)),
            Verdict::Failed => drop(self.failed.insert(key, findings.clone())),
            _ => {}
        }
        self.checked.insert(size, (merge.clone(), findings));
        Ok(verdict)
    }

    fn land(&mut self, size: usize) -> Result<Vec<BranchName>, MergeError> {
        let stack = self.stacked();
        let (commit, _) = &self.checked[&size];
        let layout = self.repository.layout()?;
        let order = self.repository.saved_order()?;
        let is_as_stacked = |branch: &BranchName, tip: &Commit| {
            order.place_of(branch).is_ok()
                && layout.find(branch).is_ok_and(|branch| layout.tip(&branch) == tip)
        };
        let moved =
            stack.layers[..size].iter().filter(|layer| !is_as_stacked(&layer.branch, &layer.tip));
        let moved = Vec::from_iter(moved.map(|layer| layer.branch.clone()));
        let branches = stack.branches(size);
        if !moved.is_empty() {
            return Ok(moved);
        }
        match self.repository.land_together(
            &stack.base,
            (&stack.local_tip, commit),
            &branches,
            &stack.replacements(size),
            self.surroundings,
        ) {
            Err(MergeError::Blocked { .. } | MergeError::Raced { .. }) => return Ok(branches),
            landing => landing?,
        }
        let passed = self.passed.contains(&(commit.tree.clone(), self.user_checks));
        let landed = stack.layers[..size].iter().map(|layer| Landed {
            branch: layer.branch.clone(),
            base: stack.base.clone(),
            commit: Some(commit.id.clone()),
            passed,
            removed: layer.docs.clone(),
        });
        self.leave(landed.collect()).map(|()| Vec::new())
    }

    fn turn_away(&mut self, place: usize, fault: Fault) -> Result<(), MergeError> {
        self.failed.clear();
        let (_, findings) = self
            .checked
            .remove(&(place + 1))
            .expect("bisection ends beside a size that it checked");
        let stack = self.stacked();
        let branch = stack.layers[place].branch.clone();
        let tip = stack.layers[place].tip.clone();
        let base = &stack.base;
        let below = if place == 0 { &stack.base_tip } else { &self.checked[&place].0 }.clone();
        // The verdict is on a base that has since moved.
        if self.base_tip(base)?.as_ref() != Some(&below) {
            return Ok(());
        }
        let (hold, reason) = match fault {
            Fault::Own(Verdict::Failed) => {
                return self.return_failed(&branch, &tip, below, &findings);
            }
            Fault::Own(Verdict::Untrusted) => {
                (Hold::UntrustedHooks, untrusted(&findings.untrusted_hooks))
            }
            Fault::Own(Verdict::Uncheckable) => (
                Hold::Blocked,
                MergeError::Blocked { blockers: findings.blockers.clone() }.to_string(),
            ),
            Fault::Own(_) => {
                (Hold::NothingChecked, "a pass is required, and no hook checks it".to_owned())
            }
            Fault::Base => {
                (Hold::FailingBase, format!("it fails the checks, and so does {base} without it"))
            }
        };
        self.aside.insert(
            branch,
            Aside {
                mark: self.mark(tip, Some(below.id)),
                hold,
                reason,
                blockers: findings.blockers,
            },
        );
        Ok(())
    }
}

fn untrusted(hooks: &[RepoPath]) -> String {
    format!("it changes the hooks that would check it: {}", listed(hooks))
}

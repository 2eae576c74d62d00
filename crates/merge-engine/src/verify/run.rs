//! One run of the checks, from checking a merge out to removing it again.

use std::path::Path;
use std::time::Instant;

use super::trial::Trial;
use super::{VerifyOptions, VerifyOutcome};
use crate::git::fields;
use crate::hooks::{Hook, HookEvent, REPOSITORY_HOOKS, Stage, Topic};
use crate::repository::{Commit, Layout};
use crate::{Blocker, BranchName, Check, MergeError, RepoPath, Repository, Surroundings};

const OWN_FOLDER: &str = ".towpath";

pub(crate) struct Run<'a> {
    pub(crate) repository: &'a Repository,
    pub(crate) layout: &'a Layout,
    pub(crate) options: &'a VerifyOptions,
    pub(crate) surroundings: &'a dyn Surroundings,
    pub(crate) base: &'a BranchName,
    pub(crate) base_tip: &'a Commit,
    /// What was merged into it. With none, the base is checked by itself.
    pub(crate) branches: &'a [BranchName],
    pub(crate) merge: &'a Commit,
}

/// What came of a [`Run`].
#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub(crate) checks: Vec<Check>,
    pub(crate) not_run: Vec<String>,
    pub(crate) untrusted_hooks: Vec<RepoPath>,
    /// Why the trial could not be made.
    pub(crate) blockers: Vec<Blocker>,
}

impl Findings {
    pub(crate) fn outcome(&self) -> VerifyOutcome {
        if self.checks.is_empty() {
            VerifyOutcome::NothingChecked
        } else if self.checks.iter().all(|check| check.passed) {
            VerifyOutcome::Passed
        } else {
            VerifyOutcome::Failed
        }
    }
}

/// A link in place of the folder above the hooks changes them as well.
pub(crate) fn is_hook(path: &RepoPath) -> bool {
    path.as_path().starts_with(REPOSITORY_HOOKS) || path.as_path() == Path::new(OWN_FOLDER)
}

impl Repository {
    /// The other hooks run as they lie in a checkout, so people expect that of the checks too.
    pub(crate) fn uncommitted_checks(
        &self,
        layout: &Layout,
        base: &BranchName,
    ) -> Result<Option<Blocker>, MergeError> {
        let base_worktree = layout.checkout(base).filter(|worktree| !worktree.is_main);
        for checkout in
            base_worktree.into_iter().chain(layout.main_checkout()).map(|worktree| &worktree.path)
        {
            let (hooks, _) = Hook::of_checkout(checkout, HookEvent::Integrate)?;
            if hooks.is_empty() {
                continue;
            }
            let status =
                ["status", "--porcelain", "-z", "-uall", "--ignored", "--no-renames", "--"];
            let listing = self.git_in(checkout, &status).arg(REPOSITORY_HOOKS).bytes()?;
            let changed = Vec::from_iter(
                fields(&listing).filter_map(|line| line.get(3..)).map(RepoPath::from_bytes),
            );
            let is_changed = |name: &String| {
                changed.iter().any(|path| Path::new(name).starts_with(path.as_path()))
            };
            let checks = Vec::from_iter(hooks.into_iter().map(|hook| hook.name).filter(is_changed));
            if !checks.is_empty() {
                return Ok(Some(Blocker::UncommittedChecks { checks, checkout: checkout.clone() }));
            }
        }
        Ok(None)
    }
}

impl Run<'_> {
    /// Runs the user's hooks and then the merged tree's own, unless changes to those lack consent.
    pub(crate) fn try_out(&self) -> Result<Findings, MergeError> {
        let Self { repository, layout, merge, surroundings, .. } = *self;
        let incoming = repository.diff(&self.base_tip.id, &merge.id)?;
        let (changed, others): (Vec<_>, Vec<_>) =
            incoming.iter().map(|change| change.path.clone()).partition(is_hook);
        let refusal = |changed: Vec<RepoPath>| {
            (!changed.is_empty() && !surroundings.trusts_hooks(&changed))
                .then(|| Findings { untrusted_hooks: changed, ..Findings::default() })
        };
        if let Some(refusal) = refusal(changed) {
            return Ok(refusal);
        }
        if !self.may_have_checks()? {
            return Ok(Findings::default());
        }

        let mut hooks = repository.users_hooks(HookEvent::Integrate)?;
        let trial = Trial::check_out(repository, layout, self.branch(), &merge.id, surroundings)?;
        if trial.has_checks_in_submodule() {
            trial.fill_submodules(
                layout,
                [self.branch(), self.base],
                (&self.base_tip.id, &merge.id),
                surroundings,
            )?;
        }
        let (theirs, real_places) = Hook::of_checkout(&trial.path, HookEvent::Integrate)?;
        hooks.extend(theirs);
        let is_behind_link =
            |path: &RepoPath| real_places.iter().any(|place| path.as_path().starts_with(place));
        let findings = match refusal(others.into_iter().filter(is_behind_link).collect()) {
            Some(refusal) => refusal,
            None if hooks.is_empty() => Findings::default(),
            None => {
                trial.furnish(
                    layout,
                    [self.branch(), self.base],
                    (&self.base_tip.id, &merge.id),
                    surroundings,
                )?;
                let checks = self.run_in_order(&hooks, &trial.path)?;
                let not_run = hooks.into_iter().skip(checks.len()).map(|hook| hook.name).collect();
                Findings { checks, not_run, ..Findings::default() }
            }
        };
        trial.remove().map(|()| findings)
    }

    /// Whether it takes a trial to find out what there is to run.
    pub(crate) fn may_have_checks(&self) -> Result<bool, MergeError> {
        let Self { repository, merge, .. } = *self;
        let own_folder = repository.git(&["ls-tree"]).arg(&merge.tree).args(["--", OWN_FOLDER]);
        Ok(!repository.users_hooks(HookEvent::Integrate)?.is_empty()
            || !own_folder.bytes()?.is_empty())
    }

    fn branch(&self) -> &BranchName {
        self.branches.last().unwrap_or(self.base)
    }

    /// A failure stops nothing, and running out of time stops the rest.
    fn run_in_order(&self, hooks: &[Hook], trial: &Path) -> Result<Vec<Check>, MergeError> {
        let Self { options, surroundings, layout, .. } = *self;
        let worktree = layout.checkout(self.branch()).map(|worktree| worktree.path.as_path());
        let topic = Topic { branch: self.branch(), base: Some(self.base), worktree };
        let mut stage = Stage::new(&options.programs, trial, surroundings)
            .about(HookEvent::Integrate, topic, self.repository, layout)
            .with("TOWPATH_SESSION_ID", surroundings.session_on(self.branch()).unwrap_or_default())
            .with(
                "TOWPATH_BRANCHES",
                Vec::from_iter(self.branches.iter().map(BranchName::as_str)).join(" "),
            )
            .with("TOWPATH_TRIAL_WORKTREE", trial);
        let started = Instant::now();
        let mut checks = Vec::<Check>::new();
        for hook in hooks {
            if surroundings.is_cancelled() {
                return Err(MergeError::Cancelled);
            }
            if checks.last().is_none_or(|check| !check.timed_out) {
                checks.push(stage.run(hook, options.timeout.saturating_sub(started.elapsed()))?);
            }
        }
        Ok(checks)
    }
}

//! One run of the checks, from checking a merge out to removing it again.

use std::path::Path;
use std::time::Instant;

use super::trial::Trial;
use super::{VerifyOptions, VerifyOutcome};
use crate::git::fields;
use crate::heavy::{self, Purpose};
use crate::hooks::{Check, Event, Hook, REPOSITORY_HOOKS, Stage, Topic};
use crate::repository::{Commit, Layout};
use crate::{BranchName, Error, Progress, RepoPath, Repository, Surroundings};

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
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) checks: Vec<Check>,
    pub(crate) not_run: Vec<String>,
    pub(crate) untrusted_hooks: Vec<RepoPath>,
}

impl Findings {
    pub(crate) fn outcome(&self) -> VerifyOutcome {
        match self.checks.iter().all(|check| check.passed) {
            true if self.checks.is_empty() => VerifyOutcome::NothingChecked,
            true => VerifyOutcome::Passed,
            false => VerifyOutcome::Failed,
        }
    }
}

/// A link in place of the folder above the hooks changes them as well.
pub(crate) fn is_hook(path: &RepoPath) -> bool {
    path.as_path().starts_with(REPOSITORY_HOOKS) || path.as_path() == Path::new(OWN_FOLDER)
}

impl Run<'_> {
    /// Runs the user's hooks and then the merged tree's own, unless changes to those lack consent.
    pub(crate) fn try_out(&self) -> Result<Findings, Error> {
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
        self.tell_of_uncommitted_checks()?;
        if !self.may_have_checks()? {
            return Ok(Findings::default());
        }

        let mut hooks = repository.users_hooks(Event::Integrate)?;
        let trial = Trial::check_out(repository, layout, self.branch(), &merge.id, surroundings)?;
        let (theirs, real_places) = Hook::of_checkout(&trial.path, Event::Integrate)?;
        hooks.extend(theirs);
        let is_behind_link =
            |path: &RepoPath| real_places.iter().any(|place| path.as_path().starts_with(place));
        let findings = match refusal(others.into_iter().filter(is_behind_link).collect()) {
            Some(refusal) => refusal,
            None if hooks.is_empty() => Findings::default(),
            None => {
                self.clone_build_folders(
                    &trial.path,
                    incoming.iter().any(|change| change.new.is_none()),
                )?;
                let checks = self.run_in_order(&hooks, &trial.path)?;
                let not_run = hooks.into_iter().skip(checks.len()).map(|hook| hook.name).collect();
                Findings { checks, not_run, untrusted_hooks: Vec::new() }
            }
        };
        trial.remove().map(|()| findings)
    }

    /// Whether it takes a trial to find out what there is to run.
    pub(crate) fn may_have_checks(&self) -> Result<bool, Error> {
        let Self { repository, merge, .. } = *self;
        let own_folder = repository.git(&["ls-tree"]).arg(&merge.tree).args(["--", OWN_FOLDER]);
        Ok(!repository.users_hooks(Event::Integrate)?.is_empty() || !own_folder.bytes()?.is_empty())
    }

    /// The other hooks run as they lie in a checkout, so people expect that of these too.
    fn tell_of_uncommitted_checks(&self) -> Result<(), Error> {
        let checkout = self.layout.checkout(self.base).map(|own| own.path.as_path());
        let Some(checkout) = checkout.filter(|own| own.join(REPOSITORY_HOOKS).is_dir()) else {
            return Ok(());
        };
        let status = ["status", "--porcelain", "-z", "-uall", "--ignored", "--no-renames", "--"];
        let listing = self.repository.git_in(checkout, &status).arg(REPOSITORY_HOOKS).bytes()?;
        let (hooks, _) = Hook::of_checkout(checkout, Event::Integrate)?;
        let is_listed =
            |hook: &&Hook| fields(&listing).any(|line| line.get(3..) == Some(hook.name.as_bytes()));
        for hook in hooks.iter().filter(is_listed) {
            self.surroundings.report(Progress::UncommittedCheck(&hook.name));
        }
        Ok(())
    }

    fn branch(&self) -> &BranchName {
        self.branches.last().unwrap_or(self.base)
    }

    fn clone_build_folders(&self, trial: &Path, deletes_from_base: bool) -> Result<(), Error> {
        let Self { repository, layout, .. } = *self;
        let built =
            |branch| Some((layout.checkout(branch)?, layout.tip(&layout.find(branch).ok()?)));
        let Some((source, tip)) = built(self.branch()).or_else(|| built(self.base)) else {
            return Ok(());
        };
        let has_deletions = deletes_from_base
            || repository.diff(&tip.id, &self.merge.id)?.iter().any(|change| change.new.is_none());
        heavy::clone_folders(
            repository,
            &source.path,
            trial,
            Purpose::Trial { has_deletions },
            self.surroundings,
        )
    }

    /// A failure stops nothing, and running out of time stops the rest.
    fn run_in_order(&self, hooks: &[Hook], trial: &Path) -> Result<Vec<Check>, Error> {
        let Self { options, surroundings, layout, .. } = *self;
        let worktree = layout.checkout(self.branch()).map(|own| own.path.as_path());
        let topic = Topic { branch: self.branch(), base: Some(self.base), worktree };
        let mut stage = Stage::new(&options.programs, trial, surroundings)
            .about(Event::Integrate, topic, self.repository, layout)
            .with("TOWPATH_SESSION_ID", surroundings.session_on(self.branch()).unwrap_or_default())
            .with(
                "TOWPATH_BRANCHES",
                Vec::from_iter(self.branches.iter().map(BranchName::as_str)).join(" "),
            )
            .with("TOWPATH_TRIAL_WORKTREE", trial);
        let (started, mut checks) = (Instant::now(), Vec::<Check>::new());
        for hook in hooks {
            if surroundings.is_cancelled() {
                return Err(Error::Cancelled);
            }
            if checks.last().is_none_or(|check| !check.timed_out) {
                checks.push(stage.run(hook, options.timeout.saturating_sub(started.elapsed()))?);
            }
        }
        Ok(checks)
    }
}

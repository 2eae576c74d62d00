//! One run of the checks, from checking the merge out to removing it again.

use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

use super::hooks::Hook;
use super::trial::Trial;
use super::{Check, EVENT, Verified, VerifyOptions, heavy};
use crate::repository::{Layout, Signature};
use crate::survey::Subject;
use crate::{Error, ObjectId, RepoPath, Repository, Surroundings};

pub(super) struct Run<'a> {
    pub(super) repository: &'a Repository,
    pub(super) layout: &'a Layout,
    pub(super) subject: &'a Subject<'a>,
    pub(super) options: &'a VerifyOptions,
    pub(super) surroundings: &'a dyn Surroundings,
}

impl Run<'_> {
    /// Runs `hooks` and then the merged tree's own, of which the changes to `trusted` have consent.
    pub(super) fn try_out(
        &self,
        tree: &ObjectId,
        mut hooks: Vec<Hook>,
        trusted: &[RepoPath],
        verified: &mut Verified,
    ) -> Result<(), Error> {
        let Self { repository, subject, surroundings, .. } = *self;
        let message = format!("Try merging {} into {}", subject.branch, subject.base);
        let parents = [&subject.base_tip.id, &subject.head.id];
        let merge = repository.commit_tree(tree, &parents, &message, Signature::THROWAWAY)?;
        let trial =
            Trial::check_out(repository, self.layout, &subject.branch, &merge.id, surroundings)?;

        let (theirs, real_places) = Hook::of_checkout(&trial.path, EVENT)?;
        let mut behind_links =
            subject.changed(|path| real_places.iter().any(|place| path.starts_with(place)));
        behind_links.retain(|path| !trusted.contains(path));
        if !behind_links.is_empty() && !surroundings.trusts_hooks(&behind_links) {
            verified.untrusted_hooks = behind_links;
            return trial.remove();
        }
        hooks.extend(theirs);
        if !hooks.is_empty() {
            self.clone_build_folders(tree, &trial.path)?;
            verified.checks = self.run_in_order(&hooks, &trial.path)?;
            verified.not_run =
                hooks.into_iter().skip(verified.checks.len()).map(|hook| hook.name).collect();
        }
        trial.remove()
    }

    fn clone_build_folders(&self, tree: &ObjectId, trial: &Path) -> Result<(), Error> {
        let Self { repository, subject, .. } = *self;
        let Some(source) = subject.worktree.or(self.layout.checkout(&subject.base)) else {
            return Ok(());
        };
        let from_base = repository.diff(&subject.head.tree, tree)?;
        let has_deletions =
            from_base.iter().chain(&subject.changes).any(|change| change.new.is_none());
        heavy::clone_folders(repository, &source.path, trial, has_deletions, self.surroundings)
    }

    /// A failure stops nothing, and running out of time stops the rest.
    fn run_in_order(&self, hooks: &[Hook], trial: &Path) -> Result<Vec<Check>, Error> {
        let Self { options, surroundings, .. } = *self;
        let (variables, started, mut checks) =
            (self.variables(trial), Instant::now(), Vec::<Check>::new());
        for hook in hooks {
            if surroundings.is_cancelled() {
                return Err(Error::Cancelled);
            }
            if checks.last().is_none_or(|check| !check.timed_out) {
                let time_left = options.timeout.saturating_sub(started.elapsed());
                checks.push(hook.run(
                    &options.programs,
                    trial,
                    &variables,
                    time_left,
                    surroundings,
                )?);
            }
        }
        Ok(checks)
    }

    fn variables(&self, trial: &Path) -> [(&'static str, OsString); 7] {
        let subject = self.subject;
        let worktree = subject.worktree.map(|worktree| worktree.path.clone()).unwrap_or_default();
        [
            ("TOWPATH_EVENT", EVENT.into()),
            ("TOWPATH_SESSION_ID", self.options.session.clone().unwrap_or_default().into()),
            ("TOWPATH_PROJECT", self.repository.project_folder(self.layout).into()),
            ("TOWPATH_BRANCH", subject.branch.as_str().into()),
            ("TOWPATH_BASE", subject.base.as_str().into()),
            ("TOWPATH_SESSION_WORKTREE", worktree.into()),
            ("TOWPATH_TRIAL_WORKTREE", trial.into()),
        ]
    }
}

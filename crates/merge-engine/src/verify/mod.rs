//! Running the project's checks on a merge before it is made.

mod heavy;
mod hooks;
mod record;
mod trial;

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_host::Programs;
use towpath_session_model::Timestamp;

use crate::repository::{Layout, Prediction, Signature};
use crate::survey::Subject;
use crate::{
    Action, Blocker, BranchName, Error, ObjectId, RepoPath, Repository, Request, Surroundings,
    Unattended, plan,
};
pub(crate) use heavy::HEAVY_FOLDERS;
pub use hooks::Check;
use hooks::{Hook, REPOSITORY_HOOKS};
pub use record::LastVerify;
use trial::Trial;

const OWN_FOLDER: &str = ".towpath";
const EVENT: &str = "session-integrate";

/// How the checks are run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// The variables that hooks get, and where `sh` is found.
    pub programs: Programs,
    /// The time to store with the result.
    pub now: Timestamp,
    /// How long all the hooks together may take.
    pub timeout: Duration,
    /// The id of the session that the branch is from, for hooks to know.
    pub session: Option<String>,
}

impl VerifyOptions {
    /// Half an hour, and no session.
    pub fn new(programs: Programs, now: Timestamp) -> Self {
        Self { programs, now, timeout: Duration::from_secs(30 * 60), session: None }
    }
}

/// What came of verifying a merge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Verified {
    /// The branch.
    pub branch: BranchName,
    /// Its base.
    pub base: BranchName,
    /// The verdict.
    pub outcome: VerifyOutcome,
    /// The merged tree, if there is one.
    pub tree: Option<ObjectId>,
    /// The hooks that were run, in order.
    pub checks: Vec<Check>,
    /// The names of those that were not, since the time was up.
    pub not_run: Vec<String>,
    /// The paths that conflict.
    pub conflicts: Vec<RepoPath>,
    /// The files of the repository's hooks that the branch has changed, if for that reason none was run.
    pub untrusted_hooks: Vec<RepoPath>,
}

/// The verdict on a merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VerifyOutcome {
    /// At least one hook ran, and all succeeded.
    Passed,
    /// One failed, or ran out of time.
    Failed,
    /// There is no hook, or they were not trusted. This is no pass.
    NothingChecked,
    /// There is no merge to check.
    Conflicts,
    /// Merging would not change the base's files.
    NothingToMerge,
}

impl Repository {
    /// Runs every `session-integrate` hook on a throwaway checkout of the merge, and stores the
    /// result. No branch moves, no leftovers are committed, and landings go on meanwhile.
    pub fn verify(
        &self,
        request: &Request,
        options: &VerifyOptions,
        surroundings: &dyn Surroundings,
    ) -> Result<Verified, Error> {
        let layout = self.layout()?;
        self.sweep_trials(&layout)?;
        let subject = self.subject(&layout, request)?;
        let mut verified = Verified {
            branch: subject.branch.clone(),
            base: subject.base.clone(),
            outcome: VerifyOutcome::NothingChecked,
            tree: None,
            checks: Vec::new(),
            not_run: Vec::new(),
            conflicts: subject.prediction.conflicts().to_vec(),
            untrusted_hooks: Vec::new(),
        };
        let is_empty = plan(&subject.facts(&Unattended)).action == Action::Nothing;
        let tree = match &subject.prediction {
            Prediction::Unknown(reason) => {
                return Err(Error::Blocked {
                    blockers: vec![Blocker::Unchecked { reason: reason.clone() }],
                });
            }
            Prediction::Conflicts(..) => {
                return Ok(Verified { outcome: VerifyOutcome::Conflicts, ..verified });
            }
            Prediction::Clean(tree) if is_empty || *tree == subject.base_tip.tree => {
                return Ok(Verified { outcome: VerifyOutcome::NothingToMerge, ..verified });
            }
            Prediction::Clean(tree) => verified.tree.insert(tree.clone()).clone(),
        };
        // A link in place of the folder above the hooks changes them as well.
        let changed = subject
            .changed(|path| path.starts_with(REPOSITORY_HOOKS) || path == Path::new(OWN_FOLDER));
        if !changed.is_empty() && !surroundings.trusts_hooks(&changed) {
            return Ok(Verified { untrusted_hooks: changed, ..verified });
        }

        let (checks_version, mut hooks) = (self.user_checks_version(), self.user_checks()?);
        if !hooks.is_empty()
            || !self.git(&["ls-tree"]).arg(&tree).args(["--", OWN_FOLDER]).bytes()?.is_empty()
        {
            let message = format!("Try merging {} into {}", subject.branch, subject.base);
            let merge = self.commit_tree(
                &tree,
                &[&subject.base_tip.id, &subject.head.id],
                &message,
                Signature::THROWAWAY,
            )?;
            let trial = Trial::check_out(self, &layout, &subject.branch, &merge.id, surroundings)?;
            let (theirs, linked) = Hook::of_checkout(&trial.path, EVENT)?;
            let mut behind_links =
                subject.changed(|path| linked.iter().any(|place| path.starts_with(place)));
            behind_links.retain(|path| !changed.contains(path));
            if !behind_links.is_empty() && !surroundings.trusts_hooks(&behind_links) {
                return Ok(Verified { untrusted_hooks: behind_links, ..verified });
            }
            hooks.extend(theirs);
            if let Some(source) =
                subject.worktree.or(layout.checkout(&subject.base)).filter(|_| !hooks.is_empty())
            {
                let has_deletions = self
                    .diff(&subject.head.tree, &tree)?
                    .iter()
                    .chain(&subject.changes)
                    .any(|change| change.new.is_none());
                heavy::clone_folders(self, &source.path, &trial.path, has_deletions, surroundings)?;
            }
            let variables = self.hook_variables(&layout, &subject, &trial.path, options);
            verified.checks = run_in_order(&hooks, &trial.path, &variables, options, surroundings)?;
            verified.not_run =
                hooks.into_iter().skip(verified.checks.len()).map(|hook| hook.name).collect();
            trial.remove()?;
        }
        if !verified.checks.is_empty() {
            let is_pass = verified.checks.iter().all(|check| check.passed);
            verified.outcome = if is_pass { VerifyOutcome::Passed } else { VerifyOutcome::Failed };
        }
        self.store_verify(&subject, &verified, tree, checks_version, options.now)?;
        Ok(verified)
    }

    fn user_checks(&self) -> Result<Vec<Hook>, Error> {
        self.user_hooks.as_ref().map_or(Ok(Vec::new()), |folder| Hook::find(folder, EVENT, folder))
    }

    fn hook_variables(
        &self,
        layout: &Layout,
        subject: &Subject<'_>,
        trial: &Path,
        options: &VerifyOptions,
    ) -> Vec<(&'static str, OsString)> {
        let worktree = subject.worktree.map(|worktree| worktree.path.clone()).unwrap_or_default();
        vec![
            ("TOWPATH_EVENT", EVENT.into()),
            ("TOWPATH_SESSION_ID", options.session.clone().unwrap_or_default().into()),
            ("TOWPATH_PROJECT", self.project_folder(layout).into()),
            ("TOWPATH_BRANCH", subject.branch.as_str().into()),
            ("TOWPATH_BASE", subject.base.as_str().into()),
            ("TOWPATH_SESSION_WORKTREE", worktree.into()),
            ("TOWPATH_TRIAL_WORKTREE", trial.into()),
        ]
    }
}

impl Subject<'_> {
    /// The paths of some sort that the merge would change.
    fn changed(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<RepoPath> {
        self.incoming
            .iter()
            .map(|change| change.path.clone())
            .filter(|path| is_wanted(path.as_path()))
            .collect()
    }
}

/// A failure stops nothing, and running out of time stops the rest.
fn run_in_order(
    hooks: &[Hook],
    folder: &Path,
    variables: &[(&str, OsString)],
    options: &VerifyOptions,
    surroundings: &dyn Surroundings,
) -> Result<Vec<Check>, Error> {
    let (started, mut checks) = (Instant::now(), Vec::<Check>::new());
    for hook in hooks {
        if surroundings.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if checks.last().is_none_or(|check| !check.timed_out) {
            let time_left = options.timeout.saturating_sub(started.elapsed());
            checks.push(hook.run(&options.programs, folder, variables, time_left, surroundings)?);
        }
    }
    Ok(checks)
}

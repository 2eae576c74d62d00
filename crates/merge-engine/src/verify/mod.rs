//! Running the project's checks on a merge before it is made.

mod heavy;
mod hooks;
mod record;
mod run;
mod trial;

use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_host::Programs;
use towpath_session_model::Timestamp;

use crate::repository::Prediction;
use crate::survey::Subject;
use crate::{
    Action, Blocker, BranchName, Error, ObjectId, RepoPath, Repository, Request, Surroundings,
    Unattended, plan,
};
pub(crate) use heavy::HEAVY_FOLDERS;
pub use hooks::Check;
use hooks::{Hook, REPOSITORY_HOOKS};
pub use record::LastVerify;
use run::Run;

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

        let (checks_version, own_hooks) = (self.user_checks_version(), self.user_checks()?);
        let has_folder =
            !self.git(&["ls-tree"]).arg(&tree).args(["--", OWN_FOLDER]).bytes()?.is_empty();
        if has_folder || !own_hooks.is_empty() {
            let run =
                Run { repository: self, layout: &layout, subject: &subject, options, surroundings };
            run.try_out(&tree, own_hooks, &changed, &mut verified)?;
        }
        if !verified.untrusted_hooks.is_empty() {
            return Ok(verified);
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

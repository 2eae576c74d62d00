//! Running the project's checks on a merge before it is made.

mod record;
mod run;
mod trial;

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::Programs;
use towpath_session_model::Timestamp;

use crate::repository::{Prediction, Signature};
use crate::{
    Action, Blocker, BranchName, Check, MergeError, ObjectId, Progress, RepoPath, Repository,
    Request, Surroundings, Unattended, plan,
};

pub use record::LastVerify;
pub(crate) use run::{Findings, Run, is_hook};
pub(crate) use trial::Trial;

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
}

impl VerifyOptions {
    /// Half an hour.
    pub fn new(programs: Programs, now: Timestamp) -> Self {
        Self { programs, now, timeout: Duration::from_secs(30 * 60) }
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
    ) -> Result<Verified, MergeError> {
        let layout = self.layout()?;
        let _swept = self.sweep_trials(&layout)?;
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
                return Err(MergeError::Blocked {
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

        let uncommitted = subject
            .faults
            .iter()
            .filter(|fault| matches!(fault, Blocker::UncommittedChecks { .. }));
        MergeError::unless_clear(uncommitted.cloned().collect())?;
        if !subject.leftovers.held_back.is_empty() {
            surroundings.report(Progress::HeldBack(&subject.branch, &subject.leftovers.held_back));
        }
        let branch = &subject.branch;
        let base = &subject.base;
        let checks_version = self.user_checks_version();
        let parents = [&subject.base_tip.id, &subject.head.id];
        let message = format!("Try merging {branch} into {base}");
        let merge = &self.commit_tree(&tree, &parents, &message, Signature::TOOL)?;
        let branches = std::slice::from_ref(branch);
        let findings = Run {
            repository: self,
            layout: &layout,
            options,
            surroundings,
            base,
            base_tip: subject.base_tip,
            branches,
            merge,
        }
        .try_out()?;
        verified.outcome = findings.outcome();
        verified.checks = findings.checks;
        verified.not_run = findings.not_run;
        verified.untrusted_hooks = findings.untrusted_hooks;
        if verified.untrusted_hooks.is_empty() {
            self.store_verify(
                &subject,
                verified.outcome,
                &verified.checks,
                tree,
                checks_version,
                options.now,
            )?;
        }
        Ok(verified)
    }
}

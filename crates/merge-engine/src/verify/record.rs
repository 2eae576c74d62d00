//! The last result for each branch and base: `towpath/verified/HASH.json` in the git folder.

use std::fs;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::store::{Folder, Versioned};
use towpath_session_model::Timestamp;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::VerifyOutcome;
use crate::survey::Subject;
use crate::{Blocker, BranchName, Check, HookEvent, MergeError, ObjectId, Repository};

/// The last time that a merge was verified.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LastVerify {
    /// The verdict.
    pub outcome: VerifyOutcome,
    /// When it was begun.
    pub at: Timestamp,
    /// Whether the base, the branch, its leftovers or the user's hooks have changed since. A failure
    /// stays current for as long as the merge gives the same tree.
    pub stale: bool,
    /// The names of the hooks that passed.
    pub passed: Vec<String>,
    /// The names of those that did not.
    pub failed: Vec<String>,
}

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    outcome: VerifyOutcome,
    at: Timestamp,
    passed: Vec<String>,
    failed: Vec<String>,
    tree: ObjectId,
    inputs: Inputs,
}

impl Versioned for Record {
    const VERSION: u32 = 1;
}

/// All that the merged tree and its checks follow from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Inputs {
    base: ObjectId,
    fork_point: Option<ObjectId>,
    /// None if there were leftovers, since committing just those changes nothing.
    tip: Option<ObjectId>,
    branch_tree: ObjectId,
    user_checks: u64,
}

impl Inputs {
    fn of(subject: &Subject<'_>, user_checks: u64) -> Self {
        Self {
            base: subject.base_tip.id.clone(),
            fork_point: subject.fork_point.as_ref().map(|commit| commit.id.clone()),
            tip: (!subject.has_leftovers()).then(|| subject.tip.id.clone()),
            branch_tree: subject.head.tree.clone(),
            user_checks,
        }
    }
}

fn file(branch: &BranchName, base: &BranchName) -> String {
    format!("{:016x}", xxh3_64(format!("{branch} {base}").as_bytes()))
}

impl Subject<'_> {
    /// Has a current failure stop the merge.
    pub(crate) fn heed(&mut self, last: Option<&LastVerify>) {
        if let Some(last) = last.filter(|last| last.outcome == VerifyOutcome::Failed && !last.stale)
            && !self.is_forced
        {
            self.faults.push(Blocker::FailedVerify { checks: last.failed.clone() });
        }
    }
}

impl Repository {
    pub(super) fn records(&self) -> Folder<Record> {
        Folder::new(self.own_folder().join("verified"))
    }

    /// Changes when one of the user's own hooks does. The repository's are part of the tree.
    pub(crate) fn user_checks_version(&self) -> u64 {
        let files = self
            .users_hooks(HookEvent::Integrate)
            .unwrap_or_default()
            .into_iter()
            .map(|hook| fs::read(hook.file).unwrap_or_default());
        files.fold(0, |version, contents| xxh3_64_with_seed(&contents, version))
    }

    /// With the tree that was checked. A result that cannot be read counts as none.
    pub(crate) fn last_verify(
        &self,
        subject: &Subject<'_>,
        user_checks: u64,
    ) -> Option<(LastVerify, ObjectId)> {
        let read = |branch| self.records().read(&file(branch, &subject.base)).ok()?;
        // The agent may have made a branch of its own since.
        let Record { outcome, at, passed, failed, tree, inputs } =
            read(&subject.branch).or_else(|| read(subject.worktree?.started_as.as_ref()?))?;
        let now = Inputs::of(subject, user_checks);
        let is_same_failure = outcome == VerifyOutcome::Failed
            && subject.prediction.tree() == Some(&tree)
            && inputs.user_checks == user_checks;
        let has_same_inputs = subject.prediction.tree().is_some()
            && inputs == Inputs { tip: inputs.tip.as_ref().and(now.tip.clone()), ..now };
        let stale = !is_same_failure && !has_same_inputs;
        Some((LastVerify { outcome, at, stale, passed, failed }, tree))
    }

    pub(crate) fn store_verify(
        &self,
        subject: &Subject<'_>,
        outcome: VerifyOutcome,
        checks: &[Check],
        tree: ObjectId,
        user_checks: u64,
        at: Timestamp,
    ) -> Result<(), MergeError> {
        let names = |passed: bool| {
            checks
                .iter()
                .filter(|check| check.passed == passed)
                .map(|check| check.name.clone())
                .collect()
        };
        let inputs = Inputs::of(subject, user_checks);
        let record =
            Record { outcome, at, passed: names(true), failed: names(false), tree, inputs };
        Ok(self
            .records()
            .lock()?
            .update(&file(&subject.branch, &subject.base), |_| Some(record))?)
    }
}

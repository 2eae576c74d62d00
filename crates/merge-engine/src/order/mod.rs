//! The land order: a list of branches to sync, verify and merge, one after another.

mod clues;
mod git_steps;
mod look;
mod queue;
mod report;
mod saved;
mod stack;

use std::thread;
use std::time::Duration;

use crate::{
    BranchName, GateOptions, MergeError, Progress, Repository, Strategy, Surroundings,
    VerifyOptions,
};

use git_steps::GitSteps;
use queue::{Queue, Rules};
pub use report::{Hold, LandReport, Landed, QueueState, Queued, Setback};

const REST: Duration = Duration::from_secs(2);
const NAPS: u32 = 20;

/// How the land order is run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LandOptions {
    /// How to run the checks. With none, they are not run.
    pub verify: Option<VerifyOptions>,
    /// Whether only trees that passed may land. Otherwise so may those for which there is no check.
    pub requires_pass: bool,
    /// Whether to check the entries that are ready together, rather than each in turn.
    pub is_batched: bool,
    /// Whether to go on until the order is empty, rather than until nothing more can move.
    pub waits: bool,
    /// The files to remove as a branch lands, each from the top of the checkout. `{branch}` stands for
    /// its name, and `{name}` for that without its prefix. A path with neither is removed only if the
    /// branch added it.
    pub pr_docs: Vec<String>,
    /// The entries that someone has agreed to. With this, any other stays where it is.
    pub only: Option<Vec<BranchName>>,
    /// Whether the uncommitted work in each worktree is committed and lands too.
    pub with_leftovers: bool,
    /// The message for the commits, and what is let through the gate.
    pub gate: GateOptions,
    /// How each entry lands.
    pub strategy: Strategy,
}

impl LandOptions {
    /// Checks in batches, and no waiting.
    pub fn new(verify: VerifyOptions) -> Self {
        Self {
            verify: Some(verify),
            requires_pass: false,
            is_batched: true,
            waits: false,
            only: None,
            with_leftovers: true,
            gate: GateOptions::default(),
            strategy: Strategy::default(),
            pr_docs: Vec::new(),
        }
    }
}

impl Repository {
    /// The land order, and how each entry stands now. This changes nothing.
    pub fn order(&self, surroundings: &dyn Surroundings) -> Result<Vec<Queued>, MergeError> {
        Ok(self
            .offline()
            .look_at_order(&self.layout()?, None, surroundings)?
            .into_iter()
            .map(|seen| seen.queued)
            .collect())
    }

    /// Syncs, verifies and lands every entry that can go. Runs in several processes take turns, and
    /// wherever one is cut off, each entry is still in the order or has landed.
    pub fn run_order(
        &self,
        options: &LandOptions,
        surroundings: &dyn Surroundings,
    ) -> Result<LandReport, MergeError> {
        let rules = Rules { requires_pass: options.requires_pass, is_batched: options.is_batched };
        let mut steps = GitSteps::new(self, options, surroundings);
        let passes = self.pass_folder();
        loop {
            let lock = self.wait_for_lock(&passes, surroundings)?;
            let swept = self.sweep_trials(&self.layout()?)?;
            Queue::pass(&mut steps, rules)?;
            drop((swept, lock));
            let report = steps.report();
            if !options.waits || report.entries.is_empty() {
                return Ok(report);
            }
            surroundings.report(Progress::Resting(&report.entries));
            (0..NAPS)
                .take_while(|_| !surroundings.is_cancelled())
                .for_each(|_| thread::sleep(REST / NAPS));
        }
    }
}

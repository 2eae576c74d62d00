//! Whether a pull request could be merged: its conflicts, its reviews and its checks.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use towpath_session_model::Timestamp;

use super::wire::{Nodes, Page};
use super::{GitHub, queries};
use crate::{CheckRun, CheckState, Problem, ReviewDecision, ReviewerStanding};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MergeState {
    mergeable: String,
    merge_state_status: String,
    is_in_merge_queue: bool,
    auto_merge_request: Option<IgnoredAny>,
    review_decision: Option<String>,
    latest_opinionated_reviews: Option<Nodes<Opinion>>,
    status_check_rollup: Option<Rollup>,
}

#[derive(Deserialize)]
struct Opinion {
    state: String,
}

#[derive(Deserialize)]
struct Rollup {
    id: String,
    state: String,
    contexts: Page<Context>,
}

/// A check run, or under its other names, a commit status.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    #[serde(alias = "context")]
    name: String,
    #[serde(alias = "state")]
    conclusion: Option<String>,
    started_at: Option<Timestamp>,
    #[serde(alias = "createdAt")]
    completed_at: Option<Timestamp>,
    database_id: Option<u64>,
    #[serde(alias = "description")]
    title: Option<String>,
    #[serde(alias = "targetUrl")]
    details_url: Option<String>,
    check_suite: Option<Suite>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suite {
    workflow_run: Option<WorkflowRun>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct WorkflowRun {
    event: String,
    workflow: Workflow,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Workflow {
    name: String,
}

impl GitHub<'_> {
    pub(super) fn standing(&self, state: MergeState) -> Result<ReviewerStanding, Problem> {
        let known = |state: &str, yes: &[&str]| (state != "UNKNOWN").then(|| yes.contains(&state));
        let mut standing = ReviewerStanding {
            has_conflict: known(&state.mergeable, &["CONFLICTING"]),
            is_clean: known(&state.merge_state_status, &["CLEAN", "HAS_HOOKS"]),
            is_behind: state.merge_state_status == "BEHIND",
            is_merging: state.is_in_merge_queue || state.auto_merge_request.is_some(),
            review: state.decision(),
            ..ReviewerStanding::default()
        };
        let Some(Rollup { id, state, contexts }) = state.status_check_rollup else {
            return Ok(standing);
        };
        standing.checks = Some(state_of(Some(&state)));
        if standing.checks != Some(CheckState::Failed) {
            return Ok(standing);
        }
        // The rollup keeps runs that were superseded or cancelled, and counts them as failed.
        let are_hidden = contexts.nodes.is_empty() || contexts.nodes.iter().any(Option::is_none);
        let runs = last_runs(if are_hidden {
            contexts.nodes.into_iter().flatten().collect()
        } else {
            self.rest(contexts, &queries::CHECKS, &id, None).whole()?
        });
        if !are_hidden {
            standing.checks = runs.iter().map(Context::state).max();
        }
        standing.failures = runs
            .into_iter()
            .filter(|run| run.state() == CheckState::Failed)
            .map(CheckRun::from)
            .collect();
        Ok(standing)
    }
}

impl MergeState {
    /// GitHub decides only where a review is required.
    fn decision(&self) -> Option<ReviewDecision> {
        let opinions = self
            .latest_opinionated_reviews
            .iter()
            .flat_map(|reviews| reviews.nodes.iter().flatten());
        let states = match &self.review_decision {
            Some(decision) => vec![decision.as_str()],
            None => opinions.map(|opinion| opinion.state.as_str()).collect(),
        };
        let decisions = [
            ("CHANGES_REQUESTED", ReviewDecision::ChangesRequested),
            ("REVIEW_REQUIRED", ReviewDecision::ReviewRequired),
            ("APPROVED", ReviewDecision::Approved),
        ];
        decisions
            .into_iter()
            .find_map(|(state, decision)| states.contains(&state).then_some(decision))
    }
}

fn state_of(conclusion: Option<&str>) -> CheckState {
    match conclusion {
        Some("FAILURE" | "ERROR" | "STARTUP_FAILURE" | "TIMED_OUT" | "ACTION_REQUIRED") => {
            CheckState::Failed
        }
        Some("CANCELLED" | "STALE") => CheckState::Cancelled,
        Some("SUCCESS" | "NEUTRAL" | "SKIPPED") => CheckState::Passed,
        _ => CheckState::Pending,
    }
}

/// The last of each name, workflow and event, as `gh pr checks` has it.
fn last_runs(mut runs: Vec<Context>) -> Vec<Context> {
    // One that is only queued has no time yet.
    runs.sort_by_key(|run| {
        let began = run.started_at.or(run.completed_at);
        (began.is_none(), began, run.database_id)
    });
    let by_check =
        runs.into_iter().map(|run| ((run.name.clone(), run.workflow_run().cloned()), run));
    BTreeMap::from_iter(by_check).into_values().collect()
}

impl Context {
    fn state(&self) -> CheckState {
        state_of(self.conclusion.as_deref())
    }

    fn workflow_run(&self) -> Option<&WorkflowRun> {
        self.check_suite.as_ref()?.workflow_run.as_ref()
    }
}

impl From<Context> for CheckRun {
    fn from(run: Context) -> Self {
        Self {
            job: run.workflow_run().and(run.database_id),
            summary: run.title.filter(|title| !title.is_empty()),
            url: run.details_url.filter(|url| !url.is_empty()),
            ..Self::new(run.name, run.completed_at)
        }
    }
}

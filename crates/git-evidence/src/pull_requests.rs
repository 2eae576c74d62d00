//! The pull requests that one call may open.

use serde::{Deserialize, Serialize};
use towpath_command_evidence::{PullRequestCall, output};
use towpath_session_model::{PullRequest, Relation, Timestamp, ToolOutcome};

use crate::Work;
use crate::work::{self, MAX_ITEMS};

/// What a call does to open pull requests, and what its output has said so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Opening {
    /// How many it can open.
    attempts: usize,
    /// Whether one may fail and the call still succeed.
    is_unproven: bool,
    /// Whether the call's failure is that of its one attempt.
    ends_in_attempt: bool,
    /// Whether something else in it may print the URL of one that is already there.
    prints_others: bool,
    printed: Vec<String>,
}

impl Opening {
    /// For a tool that does nothing else.
    pub(crate) fn one() -> Self {
        Self { attempts: 1, ends_in_attempt: true, ..Self::default() }
    }

    /// Those that the command merely acts on are noted in `work` at once, since that holds however it ends.
    pub(crate) fn of_command(calls: Vec<PullRequestCall>, work: &mut Work) -> Self {
        let mut opening = Self::default();
        for call in calls {
            match call {
                PullRequestCall::Create { is_last, is_proven, may_repeat, .. } => {
                    opening.attempts += if may_repeat { MAX_ITEMS } else { 1 };
                    opening.is_unproven |= !is_proven;
                    opening.ends_in_attempt = is_last && opening.attempts == 1;
                }
                PullRequestCall::PrintUrl => opening.prints_others = true,
                PullRequestCall::ActOn(url) => {
                    opening.prints_others = true;
                    link(work, &url, Relation::Referenced);
                }
            }
        }
        opening
    }

    pub(crate) fn is_attempted(&self) -> bool {
        self.attempts > 0
    }

    pub(crate) fn read_output(&mut self, text: &str) {
        for url in output::created_pull_requests(text).into_iter().take(MAX_ITEMS) {
            if !self.printed.iter().any(|known| known == url) {
                self.printed.push(url.to_owned());
            }
        }
    }

    /// A command may open one and then fail, as when it goes on to watch the checks.
    pub(crate) fn record(&self, work: &mut Work, at: Option<Timestamp>, outcome: ToolOutcome) {
        if outcome == ToolOutcome::Failed && self.ends_in_attempt {
            return;
        }
        let is_proven = outcome == ToolOutcome::Succeeded && !self.is_unproven;
        let is_sure = self.printed.len() <= self.attempts && (is_proven || !self.prints_others);
        for url in &self.printed {
            link(work, url, if is_sure { Relation::Created } else { Relation::Referenced });
            if let Some(at) = at.filter(|_| is_sure && work.opened_at.len() < MAX_ITEMS) {
                work.opened_at.push((url.clone(), at));
            }
        }
    }
}

pub(crate) fn link(work: &mut Work, url: &str, relation: Relation) {
    work::link(&mut work.pull_requests, &PullRequest::new(url, relation), &mut work.cut);
}

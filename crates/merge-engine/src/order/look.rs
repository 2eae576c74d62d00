//! How each entry of the land order stands.

use super::saved::{Entry, Mark};
use super::{Hold, QueueState, Queued, Setback};
use crate::names::listed;
use crate::repository::Layout;
use crate::{Blocker, Error, Repository, Request, Standing, Status, Surroundings};

pub(super) struct Seen {
    pub(super) queued: Queued,
    pub(super) request: Request,
    /// None if its branch or its base is gone.
    pub(super) status: Option<Status>,
}

impl Queued {
    pub(super) fn wait(&mut self, hold: Hold, reason: impl ToString) {
        (self.state, self.hold, self.reason) =
            (QueueState::Waiting, Some(hold), Some(reason.to_string()));
    }

    pub(super) fn block(&mut self, blockers: Vec<Blocker>) {
        self.wait(Hold::Blocked, Error::Blocked { blockers: blockers.clone() });
        self.blockers = blockers;
    }

    pub(super) fn set_back(&mut self, setback: Setback) {
        self.reason = Some(match &setback {
            Setback::Conflict { files } if files.is_empty() => {
                "it conflicts with its base".to_owned()
            }
            Setback::Conflict { files } => format!("it conflicts in {}", listed(files)),
            Setback::FailedChecks { checks } => {
                format!("it failed {}", listed(checks.iter().map(|check| &check.name)))
            }
        });
        (self.state, self.setback) = (QueueState::Returned, Some(setback));
    }
}

impl Mark {
    pub(super) fn of(status: &Status, user_checks: u64) -> Self {
        Self { tip: status.tip.clone(), tree: status.tree.clone(), user_checks }
    }
}

impl Repository {
    pub(super) fn look_at_order(
        &self,
        layout: &Layout,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Seen>, Error> {
        let (entries, user_checks) = (self.saved_order()?.entries, self.user_checks_version());
        let requests: Vec<Request> = entries.iter().map(Entry::request).collect();
        let statuses = self.assess(layout, &requests, surroundings)?;
        let see = |(entry, status): (Entry, Result<Status, Error>)| {
            let (request, known) = (entry.request(), status.as_ref().ok());
            let mut queued = Queued {
                branch: entry.branch,
                base: known.map(|status| status.base.clone()),
                tip: known.map(|status| status.tip.clone()),
                worktree: known
                    .filter(|status| !status.is_worktree_missing)
                    .and_then(|status| status.worktree.clone()),
                state: QueueState::Ready,
                hold: None,
                reason: None,
                blockers: Vec::new(),
                setback: None,
            };
            match &status {
                Ok(status) => {
                    let unmoved =
                        entry.returned.filter(|(mark, _)| *mark == Mark::of(status, user_checks));
                    judge(&mut queued, status, unmoved.map(|(_, setback)| setback), surroundings);
                }
                Err(error) => queued.wait(Hold::Missing, error),
            }
            Seen { queued, request, status: status.ok() }
        };
        Ok(entries.into_iter().zip(statuses).map(see).collect())
    }
}

fn judge(
    queued: &mut Queued,
    status: &Status,
    setback: Option<Setback>,
    surroundings: &dyn Surroundings,
) {
    let worktree = queued.worktree.clone();
    // A conflict is for the sync to find, which opens it and gives it to the agent.
    let is_for_sync = |blocker: &&Blocker| {
        matches!(
            blocker,
            Blocker::Conflicts { .. } | Blocker::SyncUnresolved { .. } | Blocker::MidTurn { .. }
        )
    };
    let mut blockers: Vec<Blocker> =
        status.plan.blockers.iter().filter(|own| !is_for_sync(own)).cloned().collect();
    let mid_turn =
        worktree.as_ref().and_then(|worktree| Blocker::if_mid_turn(worktree, surroundings));
    let is_done = status.standing != Standing::Unlanded && mid_turn.is_none();
    blockers.extend(mid_turn);
    let has_agent =
        || worktree.as_ref().is_some_and(|worktree| !surroundings.agents_in(worktree).is_empty());
    match setback {
        _ if is_done && status.standing == Standing::Empty && has_agent() => {
            queued.wait(Hold::Empty, "its agent has done nothing yet")
        }
        _ if is_done && status.uncommitted.is_empty() => queued.state = QueueState::Landed,
        Some(setback) => queued.set_back(setback),
        None if !blockers.is_empty() => queued.block(blockers),
        None => {}
    }
}

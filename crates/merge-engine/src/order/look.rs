//! How each entry of the land order stands.

use super::saved::{Entry, Mark};
use super::{Hold, LandOptions, QueueState, Queued, Setback};
use crate::names::listed;
use crate::repository::Layout;
use crate::{Blocker, BranchName, MergeError, Repository, Request, Standing, Status, Surroundings};

pub(super) struct Seen {
    pub(super) queued: Queued,
    pub(super) request: Request,
    /// None if its branch or its base is gone.
    pub(super) status: Option<Status>,
}

impl Queued {
    pub(super) fn wait(&mut self, hold: Hold, reason: impl ToString) {
        self.state = QueueState::Waiting;
        self.hold = Some(hold);
        self.reason = Some(reason.to_string());
    }

    pub(super) fn block(&mut self, blockers: Vec<Blocker>) {
        self.wait(Hold::Blocked, MergeError::Blocked { blockers: blockers.clone() });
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
        self.state = QueueState::Returned;
        self.setback = Some(setback);
    }
}

impl Mark {
    pub(super) fn still_fits(&self, status: &Status, layout: &Layout, user_checks: u64) -> bool {
        (&self.tip, &self.tree, self.user_checks) == (&status.tip, &status.tree, user_checks)
            && self.base_tip.as_ref().is_none_or(|tip| *tip == layout.base_tip(&status.base).id)
    }
}

impl Repository {
    /// With the `options` of a run, this also saves which branches the entries now mean.
    pub(super) fn look_at_order(
        &self,
        layout: &Layout,
        options: Option<&LandOptions>,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Seen>, MergeError> {
        let saved = self.saved_order()?;
        let user_checks = self.user_checks_version();
        let mut order = saved.clone();
        self.follow_entries(layout, &mut order);
        if options.is_some() && order != saved {
            self.change_order(|order| {
                self.follow_entries(layout, order);
                Ok(())
            })?;
        }
        let entries = order.entries;
        let requests: Vec<Request> = entries.iter().map(|entry| entry.request(options)).collect();
        let statuses = self.assess(layout, &requests, surroundings)?;
        let see = |(entry, status): (Entry, Result<Status, MergeError>)| {
            let status = match self.follow(layout, &entry.branch) {
                Err(detached @ MergeError::NotOnBranch { .. }) => Err(detached),
                _ => status,
            };
            let request = entry.request(options);
            let known = status.as_ref().ok();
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
                    let unmoved = entry
                        .returned
                        .filter(|(mark, _)| mark.still_fits(status, layout, user_checks));
                    judge(
                        &mut queued,
                        status,
                        &request,
                        layout,
                        unmoved.map(|(_, setback)| setback),
                        surroundings,
                    );
                }
                Err(error) => queued.wait(Hold::Missing, error),
            }
            Seen { queued, request, status: status.ok() }
        };
        let mut seen: Vec<Seen> = entries.into_iter().zip(statuses).map(see).collect();
        for place in 0..seen.len() {
            if let Some(fork) = earlier_fork(&seen, place)
                .filter(|_| seen[place].queued.state == QueueState::Landed)
            {
                seen[place].queued.wait(Hold::Fork, format!("{fork} has yet to land on it"));
            }
        }
        Ok(seen)
    }
}

/// An entry stays in the order while one before it may still bring it more work.
pub(super) fn earlier_fork(seen: &[Seen], place: usize) -> Option<BranchName> {
    let is_fork = |other: &&Queued| {
        other.base.as_ref() == Some(&seen[place].queued.branch) && other.state != QueueState::Landed
    };
    seen[..place].iter().map(|seen| &seen.queued).find(is_fork).map(|fork| fork.branch.clone())
}

fn judge(
    queued: &mut Queued,
    status: &Status,
    request: &Request,
    layout: &Layout,
    setback: Option<Setback>,
    surroundings: &dyn Surroundings,
) {
    let worktree = queued.worktree.clone();
    // A conflict is for the sync to find, which opens it and gives it to the agent. Consent is the run's to ask.
    let is_for_later = |blocker: &&Blocker| {
        matches!(
            blocker,
            Blocker::Conflicts { .. }
                | Blocker::SyncUnresolved { .. }
                | Blocker::MidTurn { .. }
                | Blocker::UnseenAgents { .. }
                | Blocker::UntrustedHooks { .. }
        )
    };
    let mut blockers: Vec<Blocker> =
        status.plan.blockers.iter().filter(|blocker| !is_for_later(blocker)).cloned().collect();
    let mid_turn =
        worktree.as_ref().and_then(|worktree| Blocker::if_mid_turn(worktree, surroundings));
    let has_more_upstream =
        blockers.iter().any(|blocker| matches!(blocker, Blocker::UpstreamAhead { .. }));
    let is_done = status.standing != Standing::Unlanded && mid_turn.is_none() && !has_more_upstream;
    blockers.extend(mid_turn.or_else(|| layout.mid_turn_on_base(&status.base, surroundings)));
    let has_agent =
        || worktree.as_ref().is_some_and(|worktree| !surroundings.agents_in(worktree).is_empty());
    match setback {
        _ if status.standing == Standing::Empty && status.is_worktree_missing => {
            queued.wait(Hold::Missing, "its worktree is missing, and it has no commit")
        }
        _ if is_done && status.standing == Standing::Empty && has_agent() => {
            queued.wait(Hold::Empty, "its agent has done nothing yet")
        }
        _ if is_done && status.uncommitted.is_empty() => queued.state = QueueState::Landed,
        _ if is_done && !request.with_leftovers => {
            queued.wait(Hold::Empty, "all that it has to land is uncommitted")
        }
        Some(setback) => queued.set_back(setback),
        None if !blockers.is_empty() => queued.block(blockers),
        None => {}
    }
}

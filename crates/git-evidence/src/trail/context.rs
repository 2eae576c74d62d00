//! Where a session last worked, and on which branch.

use std::path::Path;

use towpath_session_model::{BranchSource, ContextKind, Head, Session, Timestamp, WorkContext};

use super::Trail;
use super::workspaces::SessionState;
use crate::history::LastWork;
use crate::work::{RecordedBranch, second};
use crate::{Checkout, Located};

type Answer = Option<(Head, BranchSource)>;

impl<'a> Trail<'a> {
    fn saved_last_work(&self) -> Option<&'a LastWork> {
        self.saved?.last_work.as_ref()
    }

    /// What a workspace had checked out at a time, by the best evidence there is.
    pub(super) fn head_at(&self, index: usize, at: Option<Timestamp>) -> Answer {
        let workspace = &self.workspaces[index];
        let logged = workspace.checkout().zip(at).and_then(|(checkout, at)| {
            Some((checkout.reflog.head_at(second(at), &checkout.head)?, checkout))
        });
        let Some((logged, checkout)) = logged else { return self.unlogged_head_at(index, at) };
        // `git gc` drops a deleted branch's entries and leaves no gap to see. A branch that the
        // session was on, and of which the log now knows nothing, shows that this has happened.
        let is_forgotten = |(head, source): &(Head, BranchSource)| {
            (*source != BranchSource::Recorded || self.may_be_pruned(head, checkout))
                && *head != logged
                && head.branch().is_some_and(|name| !checkout.reflog.mentions(name))
        };
        let forgotten = self
            .unlogged_head_at(index, at)
            .filter(|answer| is_forgotten(answer) && logged != Head::Detached);
        forgotten.or(Some((logged, BranchSource::Reflog)))
    }

    /// Whether the log could have lost a branch that only the harness speaks of. The default branch's
    /// entries stay reachable, and a harness can record the main checkout's branch for a worktree.
    fn may_be_pruned(&self, head: &Head, checkout: &Checkout) -> bool {
        if self.saved_last_work().is_some_and(|last| last.branch.as_deref() == head.branch()) {
            return true;
        }
        let is_of_main_checkout = match self.repositories.locate(&checkout.repository) {
            Located::In(main) => main.root != checkout.root && main.head == *head,
            _ => false,
        };
        !is_of_main_checkout && !matches!(head.branch(), Some("main" | "master"))
    }

    /// Saved history speaks only where it differs, so that saving it changes no answer.
    fn unlogged_head_at(&self, index: usize, at: Option<Timestamp>) -> Answer {
        let workspace = &self.workspaces[index];
        let told = self.told_head_at(index, at);
        let last = self.saved_last_work();
        // What was saved without a checkout to confirm it is no better than what the transcript says.
        let is_confirmed = workspace.is_saved || self.parts.is_empty();
        match last.filter(|last| is_confirmed && last.at == at && last.workspace == workspace.root)
        {
            Some(last)
                if last.branch.as_deref() != told.as_ref().and_then(|(head, _)| head.branch()) =>
            {
                last.branch.clone().map(|name| (Head::Branch(name), BranchSource::History))
            }
            _ => told,
        }
    }

    /// What the transcript itself says.
    fn told_head_at(&self, index: usize, at: Option<Timestamp>) -> Answer {
        let started =
            self.head_moves.partition_point(|(head_move, _)| head_move.position.at() <= at);
        let moves = self.head_moves[..started]
            .iter()
            .filter(|&&(head_move, place)| place == Some(index) && head_move.ended <= at);
        let receipt = moves
            .filter_map(|(head_move, _)| Some((head_move.ended, head_move.branch.as_ref()?)))
            .next_back();
        let recorded = self.recorded_at(at).filter(|recorded| {
            recorded.project.as_deref().is_some_and(|project| self.is_in(project, index))
        });
        match (receipt, recorded) {
            (Some((ended, name)), recorded)
                if recorded.is_none_or(|recorded| {
                    recorded.since <= ended || recorded.name.as_ref() == Some(name)
                }) =>
            {
                Some((Head::Branch(name.clone()), BranchSource::Receipt))
            }
            (_, recorded) => as_recorded(recorded),
        }
    }

    fn recorded_at(&self, at: Option<Timestamp>) -> Option<&RecordedBranch> {
        // A subagent records its parent's branch, wherever it works itself, so only the first part counts.
        let changes = &self.parts.first()?.recorded_branches;
        changes.iter().rfind(|change| change.since <= at).or(changes.first())
    }

    fn is_in(&self, folder: &Path, index: usize) -> bool {
        self.workspaces.find(folder) == Some(index)
    }

    pub(super) fn find_context(&mut self, session: &Session) {
        let mut confirmed: Vec<_> =
            self.visits.iter().filter_map(|&(visit, index)| Some((visit.last, index?))).collect();
        // A vanished folder may have been scratch space, so it counts only if there is nothing better.
        let was_checkout = |(_, index): &(_, usize)| self.workspaces[*index].was_checkout;
        if confirmed.iter().any(was_checkout)
            || self.workspaces.iter().any(|workspace| workspace.is_there())
        {
            confirmed.retain(was_checkout);
        }
        let newest = confirmed.last().map(|((position, _), _)| *position);
        let mut last: Vec<(usize, Option<Timestamp>)> = Vec::new();
        for ((_, at), index) in
            confirmed.into_iter().filter(|((position, _), _)| Some(*position) == newest)
        {
            last.retain(|(earlier, _)| *earlier != index);
            last.push((index, at));
        }
        let saved = self.saved_last_work();
        if let Some(saved) = saved.filter(|_| last.is_empty()) {
            last.extend(self.workspaces.of(&saved.workspace).map(|index| (index, saved.at)));
        }

        let is_doubtful = self
            .parts
            .iter()
            .any(|work| work.latest > newest || (newest.is_some() && work.latest_doubt >= newest));
        self.context = match last[..] {
            [] => self.launch_context(session),
            [(index, at)] => self.context_in(
                index,
                at,
                if is_doubtful { ContextKind::LocationUnknown } else { ContextKind::Checkout },
            ),
            _ => {
                let mut context = WorkContext::default();
                context.kind = ContextKind::SeveralWorkspaces;
                context.workspaces =
                    last.iter().map(|&(index, _)| self.workspaces[index].root.clone()).collect();
                context
            }
        };
        let is_current = |name: &str| self.context.branch() == Some(name);
        let current = usize::from(self.branches.iter().any(|branch| is_current(&branch.name)));
        self.context.other_branches = (self.branches.len() - current) as u32;
        self.uses_history |= self.context.source == Some(BranchSource::History);
        self.last_work = match last[..] {
            [(index, at)] => Some(LastWork {
                workspace: self.workspaces[index].root.clone(),
                branch: self.context.branch().map(str::to_owned),
                at,
            }),
            _ => saved.cloned(),
        };
    }

    /// With no confirmed work, the session's last activity is the moment to ask about.
    fn launch_context(&self, session: &Session) -> WorkContext {
        let home = session.resume_cwd.as_ref();
        let at = session.last_activity_at;
        if let Some(index) = home.and_then(|home| self.workspaces.find(home)) {
            return self.context_in(index, at, ContextKind::LaunchWorkspace);
        }
        let mut context = WorkContext::default();
        context.workspaces.extend(home.cloned());
        (context.head, context.source) = as_recorded(self.recorded_at(at)).unzip();
        context
    }

    fn context_in(&self, index: usize, at: Option<Timestamp>, kind: ContextKind) -> WorkContext {
        let workspace = &self.workspaces[index];
        let mut context = WorkContext::default();
        context.kind = kind;
        context.workspaces.push(workspace.root.clone());
        (context.head, context.source) = self.head_at(index, at).unzip();
        match &workspace.state {
            SessionState::There(checkout) => {
                context.head_now =
                    Some(checkout.head.clone()).filter(|now| context.head.as_ref() != Some(now))
            }
            SessionState::Gone => context.reason = Some("it is gone".to_owned()),
            SessionState::Unreadable(reason) => context.reason = Some(reason.clone()),
        }
        if context.reason.is_some() {
            context.kind = ContextKind::WorkspaceUnavailable;
        }
        context
    }
}

fn as_recorded(recorded: Option<&RecordedBranch>) -> Answer {
    Some((Head::Branch(recorded?.name.clone()?), BranchSource::Recorded))
}

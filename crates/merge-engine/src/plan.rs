//! From facts to what a merge would do. Nothing here touches a repository.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Blocker, BranchName, Edit, HeldBack, RepoPath, Strategy};

/// All that decides whether and how a branch lands on its base.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MergeFacts {
    /// The branch.
    pub branch: BranchName,
    /// What it would land on.
    pub base: BranchName,
    /// How it would land.
    pub strategy: Strategy,
    /// Whether landing it would leave the base's files as they are.
    pub changes_nothing: bool,
    /// How many commits the branch has that the base lacks.
    pub ahead: usize,
    /// How many the base has that the branch lacks.
    pub behind: usize,
    /// The uncommitted files in the branch's worktree that are to be committed first.
    pub leftovers: Vec<RepoPath>,
    /// The agents that are in the middle of a turn there.
    pub busy_agents: Vec<String>,
    /// Those that may be, since their state cannot be seen.
    pub unseen_agents: Vec<String>,
    /// The uncommitted files that the gate holds back. They are not among the `leftovers`.
    pub held_back: Vec<HeldBack>,
    /// What is wrong with the result, such as conflict markers or a failed verify.
    pub faults: Vec<Blocker>,
    /// Whether git can merge the two, with the leftovers.
    pub outcome: Outcome,
    /// The paths that conflict. There can be a conflict with none.
    pub conflicts: Vec<RepoPath>,
    /// Why the outcome is unknown.
    pub doubt: Option<String>,
    /// The paths that differ between the base and the result.
    pub incoming: BTreeSet<RepoPath>,
    /// What is uncommitted, untracked or ignored in the base's checkout.
    pub edits: Vec<Edit>,
    /// What ties up either branch or its checkout, such as an open rebase.
    pub holds: Vec<Blocker>,
}

impl MergeFacts {
    /// Two branches that are at the same commit, with nothing in the way.
    pub fn new(branch: impl Into<BranchName>, base: impl Into<BranchName>) -> Self {
        Self {
            branch: branch.into(),
            base: base.into(),
            strategy: Strategy::Merge,
            changes_nothing: false,
            ahead: 0,
            behind: 0,
            leftovers: Vec::new(),
            busy_agents: Vec::new(),
            unseen_agents: Vec::new(),
            held_back: Vec::new(),
            faults: Vec::new(),
            outcome: Outcome::Clean,
            conflicts: Vec::new(),
            doubt: None,
            incoming: BTreeSet::new(),
            edits: Vec::new(),
            holds: Vec::new(),
        }
    }
}

/// Whether two commits can be merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Git merges them by itself.
    Clean,
    /// It does not.
    Conflicts,
    /// The check could not be run.
    Unknown,
}

/// What a merge would do, and what stops it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Plan {
    /// How the base would move, once nothing blocks it.
    pub action: Action,
    /// Everything in the way. The merge goes ahead only if this is empty.
    pub blockers: Vec<Blocker>,
}

/// How a base moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// It has all of the branch already.
    Nothing,
    /// To the branch's own commit.
    FastForward,
    /// To a new commit with both as parents.
    MergeCommit,
    /// To one new commit with all of the branch's changes.
    Squash,
    /// To the last of a copy of the branch's commits.
    Rebase,
}

/// Decides what merging a branch would do.
pub fn plan(facts: &MergeFacts) -> Plan {
    let MergeFacts { branch, base, .. } = facts;
    let action = match facts.strategy {
        _ if facts.ahead == 0 && facts.leftovers.is_empty() => Action::Nothing,
        Strategy::Merge if facts.behind == 0 => Action::FastForward,
        Strategy::Merge => Action::MergeCommit,
        Strategy::Squash | Strategy::Rebase if facts.changes_nothing => Action::Nothing,
        Strategy::Squash => Action::Squash,
        Strategy::Rebase => Action::Rebase,
    };
    let mut blockers = Vec::new();
    if !facts.held_back.is_empty() {
        blockers.push(Blocker::HeldBack { files: facts.held_back.clone() });
    }
    blockers.extend(facts.holds.clone());
    if !facts.leftovers.is_empty() {
        blockers
            .extend(Blocker::if_at_work(facts.busy_agents.clone(), facts.unseen_agents.clone()));
    }
    if action != Action::Nothing {
        blockers.extend(facts.faults.clone());
    }
    match facts.outcome {
        Outcome::Clean if action == Action::Nothing => {}
        Outcome::Clean => {
            blockers.extend(Blocker::if_overwritten(base, &facts.incoming, &facts.edits))
        }
        // That conflict is already being resolved.
        Outcome::Conflicts
            if blockers.iter().any(|blocker| matches!(blocker, Blocker::SyncUnresolved { .. })) => {
        }
        Outcome::Conflicts => {
            let branch = branch.clone();
            let base = base.clone();
            let paths = facts.conflicts.clone();
            blockers.push(Blocker::Conflicts { branch, base, paths });
        }
        Outcome::Unknown => {
            blockers.push(Blocker::Unchecked { reason: facts.doubt.clone().unwrap_or_default() })
        }
    }
    Plan { action, blockers }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leftovers_count_as_work_and_only_they_wait_for_the_agent() {
        let mut facts = MergeFacts::new("fix", "main");
        facts.behind = 1;
        facts.busy_agents = vec!["e721".to_owned()];
        assert_eq!(plan(&facts), Plan { action: Action::Nothing, blockers: Vec::new() });
        facts.leftovers.push("a".into());
        let blockers = vec![Blocker::MidTurn { agents: facts.busy_agents.clone() }];
        assert_eq!(plan(&facts), Plan { action: Action::MergeCommit, blockers });
    }

    #[test]
    fn what_could_not_be_checked_never_lands() {
        let facts =
            MergeFacts { ahead: 1, outcome: Outcome::Unknown, ..MergeFacts::new("fix", "main") };
        assert!(matches!(plan(&facts).blockers[..], [Blocker::Unchecked { .. }]));
    }
}

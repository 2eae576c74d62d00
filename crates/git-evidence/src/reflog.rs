//! What a checkout's `HEAD` was at a past time.

use std::ops::RangeInclusive;

use towpath_session_model::Head;

use crate::work::Unprinted;

/// The entries of a checkout's `HEAD` reflog that matter here, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Reflog {
    /// The second of its first entry. It says nothing of the time before.
    since: Option<i64>,
    moves: Vec<(i64, Move)>,
    commits: Vec<LoggedCommit>,
}

#[derive(Clone, Debug)]
enum Move {
    /// `from` is a branch or a full commit id. `to` is whatever the user typed, perhaps a tag.
    Switch {
        from: String,
        to: String,
    },
    RebaseStart,
    RebaseEnd(String),
}

#[derive(Clone, Debug)]
pub(crate) struct LoggedCommit {
    pub(crate) second: i64,
    pub(crate) id: String,
    pub(crate) kind: Unprinted,
    pub(crate) amends: Option<String>,
}

impl Reflog {
    /// Adds the next entry: its time in Unix seconds, the commits before and after, and its message.
    pub fn push(&mut self, second: i64, old: &str, new: &str, message: &str) {
        self.since.get_or_insert(second);
        let (action, detail) = message.split_once(": ").unwrap_or((message, ""));
        let switch = |names: &str, prefix: &str| {
            let (from, to) = names.split_once(" to ")?;
            Some(Move::Switch {
                from: from.strip_prefix(prefix)?.to_owned(),
                to: to.strip_prefix(prefix)?.to_owned(),
            })
        };
        let mut commit = |kind| {
            let amends = (action == "commit (amend)").then(|| old.to_owned());
            self.commits.push(LoggedCommit { second, id: new.to_owned(), kind, amends });
            None
        };
        let head_move = match action.split(' ').next().unwrap_or_default() {
            "checkout" => detail.strip_prefix("moving from ").and_then(|names| switch(names, "")),
            "Branch" => {
                detail.strip_prefix("renamed ").and_then(|names| switch(names, "refs/heads/"))
            }
            "commit" => commit(Unprinted::Commit),
            "cherry-pick" if detail != "fast-forward" => commit(Unprinted::Replay),
            "revert" => commit(Unprinted::Revert),
            "merge" | "pull" if detail.starts_with("Merge made by") => commit(Unprinted::Merge),
            "rebase" | "pull" if action.ends_with("(start)") => Some(Move::RebaseStart),
            "rebase" | "pull" => detail
                .strip_prefix("returning to refs/heads/")
                .map(|name| Move::RebaseEnd(name.to_owned())),
            _ => None,
        };
        self.moves.extend(head_move.map(|head_move| (second, head_move)));
    }

    /// What `HEAD` was at the end of that second, given what it is `now`. A rebase counts as being
    /// on the branch that it rebases. None if the log does not reach back, or contradicts itself.
    pub(crate) fn head_at(&self, second: i64, now: &Head) -> Option<Head> {
        if self.since? > second {
            return None;
        }
        let split = self.moves.iter().position(|(at, _)| *at > second).unwrap_or(self.moves.len());
        let (before, after) = self.moves.split_at(split);
        let arrived = before.iter().rev().find_map(|(_, head_move)| match head_move {
            Move::Switch { to: name, .. } | Move::RebaseEnd(name) => Some(name),
            Move::RebaseStart => None,
        });
        let left = match after {
            [(_, Move::Switch { from, .. }), ..] if is_full_id(from) => Head::Detached,
            [(_, Move::Switch { from: name, .. } | Move::RebaseEnd(name)), ..] => {
                Head::Branch(name.clone())
            }
            // `git rebase BASE OTHER` ends on another branch than it started on, which is checked below.
            [(_, Move::RebaseStart), (_, Move::RebaseEnd(name)), ..] => Head::Branch(name.clone()),
            [(_, Move::RebaseStart), ..] => return None,
            [] => now.clone(),
        };
        let is_rebasing = matches!(before.last(), Some((_, Move::RebaseStart)));
        match (left, arrived) {
            (Head::Detached, arrived) if is_rebasing => arrived.cloned().map(Head::Branch),
            // Entries have expired, or HEAD was changed without one.
            (Head::Branch(left), Some(arrived)) if left != *arrived && !is_rebasing => None,
            (left, _) => Some(left),
        }
    }

    /// Whether the log reaches back to these seconds, and shows no move in them.
    pub(crate) fn stayed(&self, seconds: RangeInclusive<i64>) -> bool {
        self.since.is_some_and(|since| since <= *seconds.start())
            && !self.moves.iter().any(|(at, _)| seconds.contains(at))
    }

    /// Whether any move that is still in the log was to or from this branch.
    pub(crate) fn mentions(&self, branch: &str) -> bool {
        self.moves.iter().any(|(_, head_move)| match head_move {
            Move::Switch { from, to } => from == branch || to == branch,
            Move::RebaseEnd(name) => name == branch,
            Move::RebaseStart => false,
        })
    }

    pub(crate) fn commits_during(
        &self,
        seconds: RangeInclusive<i64>,
        kind: Unprinted,
    ) -> impl Iterator<Item = &LoggedCommit> {
        self.commits
            .iter()
            .filter(move |commit| commit.kind == kind && seconds.contains(&commit.second))
    }

    /// The commit that amended the one whose id begins with `id`.
    pub(crate) fn amendment_of(&self, id: &str) -> Option<&str> {
        let amends_it = |commit: &&LoggedCommit| {
            commit.amends.as_ref().is_some_and(|old| old.starts_with(id) && *old != commit.id)
        };
        self.commits.iter().rfind(amends_it).map(|commit| commit.id.as_str())
    }
}

fn is_full_id(name: &str) -> bool {
    matches!(name.len(), 40 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

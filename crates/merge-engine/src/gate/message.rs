//! What Towpath's commits say. The subjects pass the usual checks for Conventional Commits.

use super::GateOptions;
use crate::BranchName;

/// The command that a commit is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    Merge,
    Sync,
    LandRun,
    TurnEnd,
    Push,
}

impl Occasion {
    fn command(self) -> &'static str {
        match self {
            Self::Merge => "towpath merge",
            Self::Sync => "towpath sync",
            Self::LandRun => "towpath land run",
            Self::Push => "towpath pr",
            Self::TurnEnd => "towpath start --commit-turns",
        }
    }

    fn moment(self) -> &'static str {
        match self {
            Self::Merge | Self::LandRun => "its branch was about to land",
            Self::Sync => "its base was about to be merged in",
            Self::Push => "its branch was about to be pushed",
            Self::TurnEnd => "the agent ended a turn",
        }
    }
}

/// Whether a commit is Towpath's, and so says nothing of the work in it.
pub(crate) fn is_leftovers_subject(subject: &str) -> bool {
    subject.starts_with("chore: commit ") && subject.contains(" work for towpath ")
}

impl GateOptions {
    pub(crate) fn leftovers_message(&self, occasion: Occasion) -> String {
        self.message_or(format!(
            "chore: commit leftover work for {}\n\nIt was uncommitted in the worktree when {}.",
            occasion.command(),
            occasion.moment()
        ))
    }

    pub(crate) fn staged_message(&self, occasion: Occasion) -> String {
        self.message_or(format!(
            "chore: commit staged work for {}\n\nThe index had versions that were in no commit and not on disk.",
            occasion.command()
        ))
    }

    pub(crate) fn landing_message(
        &self,
        occasion: Occasion,
        branch: &BranchName,
        base: &BranchName,
    ) -> String {
        self.message_or(format!(
            "Merge branch '{branch}' into {base}\n\nMade by `{}`, to land the branch.",
            occasion.command()
        ))
    }

    pub(crate) fn sync_message(
        &self,
        occasion: Occasion,
        branch: &BranchName,
        base: &BranchName,
    ) -> String {
        self.message_or(format!(
            "Merge branch '{base}' into {branch}\n\nMade by `{}`, to bring the branch up to date.",
            occasion.command()
        ))
    }

    pub(crate) fn pr_docs_message(&self) -> String {
        self.message_or(format!(
            "chore: remove the PR docs of landed work\n\nMade by `{}`, since `pr_docs` names them.",
            Occasion::LandRun.command()
        ))
    }

    pub(crate) fn message_or(&self, default: String) -> String {
        self.message.clone().unwrap_or(default)
    }
}

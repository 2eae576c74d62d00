//! The commands that work on branches.

pub(super) mod branches;
pub(super) mod merge;
pub(super) mod order;
pub(super) mod preview;
pub(super) mod sync;
pub(super) mod verify;

use towpath::Target;
use towpath::merge::{Blocker, Operation};

use crate::arguments::TargetArguments;
use crate::failure::Failure;
use crate::text::shell_word;

const HOW_TO_ADD_A_CHECK: &str = "commit a script in .towpath/hooks/session-integrate.d/";

fn target(arguments: &TargetArguments, only_commits: bool) -> Target {
    let mut target = Target::default();
    (target.name, target.base, target.only_commits) =
        (arguments.target.clone(), arguments.base.clone(), only_commits);
    target
}

/// Each blocker, and then the next step for each. `branch` is how to name it [again].
pub(crate) fn blocked(blockers: &[Blocker], branch: Option<&str>) -> Failure {
    let branch = branch.unwrap_or("BRANCH");
    let next_step = |blocker: &Blocker| match blocker {
        Blocker::Conflicts { .. } => {
            format!("`towpath sync {branch}` opens the conflict in the branch's own worktree")
        }
        Blocker::SyncUnresolved { .. } => format!(
            "resolve and commit it there, or give it up with `towpath sync {branch} --abort`"
        ),
        Blocker::InProgress { operation: Operation::Conflict, .. } => {
            "resolve those files and stage them first".to_owned()
        }
        Blocker::InProgress { .. } => "finish it first; `git status` there says how".to_owned(),
        Blocker::WouldOverwrite { .. } => {
            "commit those files, or move them away, and try again".to_owned()
        }
        Blocker::MidTurn { .. } => {
            "wait for the turn to end, or land only what is committed with --no-commit".to_owned()
        }
        Blocker::CheckoutUnusable { .. } => {
            "`git worktree list` shows the checkouts, and `git worktree repair` finds a moved one"
                .to_owned()
        }
        _ => format!("`towpath preview {branch}` shows what is known"),
    };
    let failure =
        Failure::of_all(blockers.iter().map(ToString::to_string)).unwrap_or_else(Failure::silent);
    blockers.iter().map(next_step).fold(failure, Failure::hint)
}

/// How to name the same branch and base to another command.
fn again(branch: &str, target: &Target) -> String {
    let base = target.base.as_ref().map(|base| format!(" --base {}", shell_word(base)));
    shell_word(target.name.as_deref().unwrap_or(branch)) + &base.unwrap_or_default()
}

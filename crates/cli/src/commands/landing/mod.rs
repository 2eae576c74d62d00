//! The commands that work on branches.

pub(super) mod branches;
pub(super) mod merge;
pub(super) mod order;
pub(super) mod preview;
pub(super) mod sync;
pub(super) mod verify;

use std::path::{Component, PathBuf};

use towpath::merge::{Blocker, GateOptions, HeldBack, Objection, Operation};
use towpath::{Target, Towpath};
use towpath_render::text::shell_word;

use crate::arguments::{CommitArguments, LeftoverArguments, TargetArguments};
use crate::context::Context;
use crate::failure::Failure;

const HOW_TO_ADD_A_CHECK: &str = "commit a script in .towpath/hooks/session-integrate.d/";
pub(crate) const HOW_TO_PASS_UNSEEN: &str =
    "`towpath show ID` says why; if you know that it has stopped, give --assume-stopped";

fn target(arguments: &TargetArguments, leftovers: &LeftoverArguments) -> Target {
    let mut target = Target::default();
    target.name = arguments.target.clone();
    target.base = arguments.base.clone();
    target.only_commits = leftovers.no_commit;
    target.gate = gate(leftovers);
    target
}

fn gate(leftovers: &LeftoverArguments) -> GateOptions {
    let plain = |path: &PathBuf| {
        PathBuf::from_iter(path.components().filter(|part| *part != Component::CurDir))
    };
    let mut gate = GateOptions::default();
    gate.included = leftovers.include.iter().map(|path| plain(path).into()).collect();
    gate
}

pub(super) fn towpath(context: &Context, assumes_stopped: bool) -> Towpath {
    if assumes_stopped { context.towpath.assuming_stopped() } else { context.towpath.clone() }
}

fn committing_target(arguments: &TargetArguments, commit: &CommitArguments) -> Target {
    let mut target = target(arguments, &commit.leftovers);
    target.gate.message = commit.message.clone();
    target
}

/// Each blocker, and then the next step for each. `branch` is how to name it [again].
pub(crate) fn blocked(blockers: &[Blocker], branch: Option<&str>) -> Failure {
    let failure =
        Failure::of_all(blockers.iter().map(ToString::to_string)).unwrap_or_else(Failure::silent);
    let steps = blockers.iter().flat_map(|blocker| next_steps(blocker, branch.unwrap_or("BRANCH")));
    steps.fold(failure, Failure::hint)
}

fn next_steps(blocker: &Blocker, branch: &str) -> Vec<String> {
    let step = match blocker {
        Blocker::HeldBack { files } => return how_to_release(files, Some(branch)),
        Blocker::Conflicts { .. } => {
            &format!("`towpath sync {branch}` opens the conflict in the branch's own worktree")
        }
        Blocker::SyncUnresolved { .. } => &format!(
            "resolve and commit it there, or give it up with `towpath sync {branch} --abort`"
        ),
        Blocker::InProgress { operation: Operation::Conflict, .. } => {
            "resolve those files and stage them first"
        }
        Blocker::InProgress { .. } => "finish it first; `git status` there says how",
        Blocker::WouldOverwrite { .. } => "commit those files, or move them away, and try again",
        Blocker::MidTurn { .. } => {
            "wait for the turn to end, or land only what is committed with --no-commit"
        }
        Blocker::UnseenAgents { .. } => HOW_TO_PASS_UNSEEN,
        Blocker::ConflictMarkers { .. } => {
            "resolve them, or if the files really hold such lines, give --allow-markers"
        }
        Blocker::Unfiltered { .. } => &format!(
            "`towpath sync {branch}`, then `git add --renormalize` them there and commit; or land them as they are with --include PATH"
        ),
        Blocker::HookRefused { hook, .. } if hook.ends_with("commit-msg") => {
            "give a message that it accepts with -m"
        }
        Blocker::HookRefused { .. } => "mend what it reports, and try again",
        Blocker::UntrustedHooks { .. } => "read those changes, and then run it with --trust-hooks",
        Blocker::FailedVerify { .. } => &format!(
            "mend it and run `towpath verify {branch}`, or land it all the same with --force"
        ),
        Blocker::UncommittedChecks { .. } => {
            "commit them (`git add -f` if they are ignored), or move them to your own hooks folder"
        }
        Blocker::CheckoutUnusable { .. } => {
            "`git worktree list` shows the checkouts, and `git worktree repair` finds a moved one"
        }
        _ => &format!("`towpath preview {branch}` shows what is known"),
    };
    vec![step.to_owned()]
}

/// With the `branch`, a sync is suggested where it would help.
fn how_to_release(files: &[HeldBack], branch: Option<&str>) -> Vec<String> {
    let example = match files {
        [only] => shell_word(&only.path.to_string()),
        _ => "PATH".to_owned(),
    };
    let mut steps = vec![
        "to leave one out, ignore it in .gitignore or .git/info/exclude; --no-commit leaves out all that is uncommitted".to_owned(),
        format!("to commit one, give --include {example}"),
    ];
    let is_bases_rule =
        |file: &HeldBack| matches!(file.reason, Objection::IgnoredByBase | Objection::Unfiltered);
    if let Some(branch) = branch.filter(|_| files.iter().any(is_bases_rule)) {
        steps.push(format!("`towpath sync {branch}` brings the base's rules into the worktree"));
    }
    steps
}

/// How to name the same branch and base to another command.
fn again(branch: &str, target: &Target) -> String {
    let base = target.base.as_ref().map(|base| format!(" --base {}", shell_word(base)));
    shell_word(target.name.as_deref().unwrap_or(branch)) + &base.unwrap_or_default()
}

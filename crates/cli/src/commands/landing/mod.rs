//! The commands that work on branches.

pub(super) mod branches;
pub(super) mod diff;
pub(super) mod merge;
pub(super) mod order;
pub(super) mod pr;
pub(super) mod preview;
pub(super) mod sync;
pub(super) mod verify;

use std::path::{Component, PathBuf};

use towpath::merge::GateOptions;
use towpath::{Target, Towpath};
use towpath_render::text::shell_word;

use crate::arguments::{CommitArguments, FetchArguments, LeftoverArguments, TargetArguments};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const HOW_TO_ADD_A_CHECK: &str = "commit a script in .towpath/hooks/session-integrate.d/";

fn target(arguments: &TargetArguments, leftovers: &LeftoverArguments) -> Target {
    let mut target = Target::default();
    target.name = arguments.target.clone();
    target.base = arguments.base.clone();
    target.only_commits = leftovers.no_commit;
    target.gate = gate(leftovers);
    target
}

pub(super) fn fetch(
    context: &Context,
    target: &Target,
    arguments: &FetchArguments,
) -> Result<(), Failure> {
    context.towpath.fetch(target, arguments.asked())?.iter().for_each(output::warning);
    Ok(())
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

/// How to name the same branch and base to another command.
fn again(branch: &str, target: &Target) -> String {
    let base = target.base.as_ref().map(|base| format!(" --base {}", shell_word(base)));
    shell_word(target.name.as_deref().unwrap_or(branch)) + &base.unwrap_or_default()
}

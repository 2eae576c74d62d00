//! The arguments of the commands that work on branches.

use std::num::NonZeroU32;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::Format;

#[derive(Args)]
pub(crate) struct TargetArguments {
    /// A branch, a worktree's path or a session's id [default: this worktree]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub(crate) target: Option<String>,
    /// The base [default: the one recorded for the branch, else the repository's default branch]
    #[arg(long, value_name = "BRANCH")]
    pub(crate) base: Option<String>,
}

#[derive(Args)]
pub(crate) struct PreviewArguments {
    #[command(flatten)]
    pub(crate) target: TargetArguments,
    /// Leave out the uncommitted work in its worktree
    #[arg(long)]
    pub(crate) no_commit: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args, Default)]
pub(crate) struct BranchesArguments {
    /// Compare them all with this branch [default: each one's own base]
    #[arg(long, value_name = "BRANCH")]
    pub(crate) base: Option<String>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct SyncArguments {
    #[command(flatten)]
    pub(crate) target: TargetArguments,
    /// Give up the merge that a sync left open, and put the branch back
    #[arg(long)]
    pub(crate) abort: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct VerifyArguments {
    #[command(flatten)]
    pub(crate) target: TargetArguments,
    /// Leave out the uncommitted work in its worktree
    #[arg(long)]
    pub(crate) no_commit: bool,
    /// Run the repository's hooks even if the branch has changed them
    #[arg(long, visible_alias = "yes")]
    pub(crate) trust_hooks: bool,
    /// Give up after this long [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = super::time::seconds)]
    pub(crate) timeout: Option<NonZeroU32>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct MergeArguments {
    #[command(flatten)]
    pub(crate) target: TargetArguments,
    /// Leave out the uncommitted work in its worktree
    #[arg(long)]
    pub(crate) no_commit: bool,
    /// Then remove the worktree and the branch, unless that would lose something
    #[arg(long)]
    pub(crate) delete: bool,
    /// Do not ask first. It only ever asks on a terminal
    #[arg(long, short)]
    pub(crate) yes: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

//! The arguments of the commands that work on branches.

use std::num::NonZeroU32;
use std::path::PathBuf;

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

/// What counts as part of a branch.
#[derive(Args)]
pub(crate) struct LeftoverArguments {
    /// Leave out the uncommitted work in its worktree
    #[arg(long)]
    pub(crate) no_commit: bool,
    /// Take in a file or folder that is held back, named from the top of the worktree
    #[arg(long, value_name = "PATH")]
    pub(crate) include: Vec<PathBuf>,
}

/// For the commands that make commits.
#[derive(Args)]
pub(crate) struct CommitArguments {
    #[command(flatten)]
    pub(crate) leftovers: LeftoverArguments,
    /// The message of each commit that is made
    #[arg(long, short, value_parser = message)]
    pub(crate) message: Option<String>,
    /// Run the repository's hooks even if the branch has changed them
    #[arg(long)]
    pub(crate) trust_hooks: bool,
    /// Take sessions whose state cannot be seen from here to have stopped
    #[arg(long)]
    pub(crate) assume_stopped: bool,
}

fn message(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("a message cannot be blank")
}

#[derive(Args)]
pub(crate) struct PreviewArguments {
    #[command(flatten)]
    pub(crate) target: TargetArguments,
    #[command(flatten)]
    pub(crate) leftovers: LeftoverArguments,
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
    #[command(flatten)]
    pub(crate) commit: CommitArguments,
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
    #[command(flatten)]
    pub(crate) leftovers: LeftoverArguments,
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
    #[command(flatten)]
    pub(crate) commit: CommitArguments,
    /// Land conflict markers, for files that really hold them
    #[arg(long)]
    pub(crate) allow_markers: bool,
    /// Land it although it failed its last verify, or a check is not committed
    #[arg(long, short)]
    pub(crate) force: bool,
    /// Then remove the worktree and the branch, unless that would lose something
    #[arg(long)]
    pub(crate) delete: bool,
    /// Do not ask first. It only ever asks on a terminal
    #[arg(long, short)]
    pub(crate) yes: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

//! The arguments of the commands that work on branches.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use towpath::merge::Strategy;

use super::Format;

#[derive(Args)]
pub(crate) struct TargetArguments {
    /// A branch, a worktree's path or a session's id [default: this worktree]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub(crate) target: Option<String>,
    /// The base [default: the one recorded for the branch, else the repository's default branch]
    #[arg(long, value_name = "BRANCH")]
    pub(crate) base: Option<String>,
    #[command(flatten)]
    pub(crate) fetch: FetchArguments,
}

#[derive(Args, Default)]
pub(crate) struct FetchArguments {
    /// Fetch from the remotes first
    #[arg(long, overrides_with = "no_fetch")]
    fetch: bool,
    /// Do not fetch, whatever the configuration says
    #[arg(long)]
    no_fetch: bool,
}

impl FetchArguments {
    pub(crate) fn asked(&self) -> Option<bool> {
        (self.fetch || self.no_fetch).then_some(self.fetch)
    }
}

#[derive(Args)]
pub(crate) struct StrategyArguments {
    /// How work lands, and how a sync catches up [default: as configured, else merge]
    #[arg(long, value_parser = strategy_parser())]
    pub(crate) strategy: Option<Strategy>,
}

fn strategy_parser() -> impl TypedValueParser<Value = Strategy> {
    PossibleValuesParser::new(["merge", "squash", "rebase"]).map(|name| match name.as_str() {
        "squash" => Strategy::Squash,
        "rebase" => Strategy::Rebase,
        _ => Strategy::Merge,
    })
}

// What counts as part of a branch.
#[derive(Args)]
pub(crate) struct LeftoverArguments {
    /// Leave out the uncommitted work in its worktree
    #[arg(long)]
    pub(crate) no_commit: bool,
    /// Take in a file or folder that is held back, named from the top of the worktree
    #[arg(long, value_name = "PATH")]
    pub(crate) include: Vec<PathBuf>,
}

// For the commands that make commits.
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
    pub(crate) strategy: StrategyArguments,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct DiffArguments {
    #[command(flatten)]
    pub(crate) target: TargetArguments,
    #[command(flatten)]
    pub(crate) leftovers: LeftoverArguments,
    /// Show only how much each file changes
    #[arg(long)]
    pub(crate) stat: bool,
    /// Show how the conflicts in the branch's own merges were resolved
    #[arg(long, conflicts_with = "stat")]
    pub(crate) resolutions: bool,
    /// Do not use git's pager
    #[arg(long)]
    pub(crate) no_pager: bool,
    #[command(flatten)]
    pub(crate) format: Format,
    /// Only these files or folders, named from the top of the worktree
    #[arg(last = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
}

#[derive(Args)]
pub(crate) struct PathArguments {
    /// A branch or a session [default: the main checkout]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub(crate) target: Option<String>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args, Default)]
pub(crate) struct BranchesArguments {
    /// Compare them all with this branch [default: each one's own base]
    #[arg(long, value_name = "BRANCH")]
    pub(crate) base: Option<String>,
    #[command(flatten)]
    pub(crate) fetch: FetchArguments,
    /// Ask GitHub for their pull requests, checks and reviews first
    #[arg(long)]
    pub(crate) refresh: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct SyncArguments {
    #[command(flatten)]
    pub(crate) target: TargetArguments,
    #[command(flatten)]
    pub(crate) commit: CommitArguments,
    #[command(flatten)]
    pub(crate) strategy: StrategyArguments,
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
    #[command(flatten)]
    pub(crate) strategy: StrategyArguments,
    /// Land conflict markers, for files that really hold them
    #[arg(long)]
    pub(crate) allow_markers: bool,
    /// Land it in spite of a failed verify, an uncommitted check, or commits that only its upstream has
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

//! Previewing, syncing, verifying and landing a branch, without risking anyone's uncommitted work.
//!
//! A [`Repository`] gathers [`MergeFacts`] about a branch and its base, and [`plan`] turns those into a
//! [`Plan`]: what a merge would do, or what blocks it. [`Repository::preview`] and
//! [`Repository::survey`] stop there and write nothing. [`Repository::merge`] carries the plan out.
//!
//! [`Repository::create`] and [`Repository::remove`] make and delete a session's worktree, and
//! [`Repository::run_order`] lands many branches in turn. [`Repository::push`] sends one to a remote instead.
//! Only that and the calls named `fetch` use the network.
//!
//! No three-way merge is ever run in the base's checkout. The result is made as a commit elsewhere,
//! and the checkout is only fast-forwarded to it. Changes take turns under one lock for each
//! repository, and are journaled first, so the next one can finish or roll back what was cut off.
//!
//! Every commit passes a gate, which [holds back](HeldBack) suspect files and runs the repository's git
//! hooks. [`GateOptions`] has the exceptions.
//!
//! Every call to git goes through [`Git`]. What the engine cannot see for itself, such as which
//! agents are at work, comes from the caller's [`Surroundings`].
//!
//! ```
//! use towpath_merge_engine::{Action, GitProgram, Outcome, Repository, Request, Unattended};
//!
//! let home = towpath_testkit::Home::new();
//! let main = home.repository("api");
//! main.worktree(&home.path().join("fix"), "fix").commit("retry.rs", "Retry");
//!
//! let repository = Repository::open(GitProgram::new(home.programs()), main.path())?;
//! let request = Request::new("fix");
//! let status = repository.preview(&request, &Unattended)?;
//! assert_eq!((status.outcome, status.plan.action), (Outcome::Clean, Action::FastForward));
//! repository.merge(&request, &Unattended)?;
//! assert!(main.path().join("retry.rs").exists());
//! # Ok::<(), towpath_merge_engine::MergeError>(())
//! ```

mod blocker;
mod build_folders;
mod change;
mod check;
mod error;
mod gate;
mod git;
mod hooks;
mod loss;
mod names;
mod order;
mod plan;
mod recovery;
mod removal;
mod repository;
mod strategy;
mod surroundings;
mod survey;
mod verify;

pub use blocker::{Blocker, Edit, EditKind, Operation};
pub use change::{
    CHANGE_VARIABLE, Created, Destination, DetachedCheckout, Merged, NewWorktree, Proposal,
    ProposedHead, PushOutcome, Pushed, SET_ASIDE_DAYS, SyncOutcome, Synced, Undone, Unlanded,
};
pub use check::Check;
pub use error::MergeError;
pub use gate::{GateOptions, HeldBack, Objection};
pub use hooks::{AgentIds, HookEvent};
pub use loss::{Deleted, Loss, SetAside};
pub use names::{BranchName, ObjectId, RepoPath};
pub use order::{Hold, LandOptions, LandReport, Landed, QueueState, Queued, Setback};
pub use plan::{Action, MergeFacts, Outcome, Plan, plan};
pub use recovery::{Recovery, Settlement};
pub use removal::Removal;
pub use repository::{Repository, Request, Upstream};
pub use strategy::Strategy;
pub use surroundings::{Agent, Progress, Surroundings, Unattended};
pub use survey::{BranchCommit, Diff, LineCount, Overlap, Standing, Status};
pub use towpath_platform::git::{Git, GitCommand, GitProgram, Input};
pub use verify::{LastVerify, Verified, VerifyOptions, VerifyOutcome};

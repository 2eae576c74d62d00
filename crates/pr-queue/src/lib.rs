//! Whose turn each pull request is.
//!
//! [`classify`] is the pure part: from a [`Pull`] and its [`PullActivity`] to a [`Turn`]. A [`Forge`] gives
//! those facts, and [`GitHub`] is one for each [`Host`], over the user's own `gh`.
//!
//! [`PullQueue`] makes a pass over the forges, stores it, and reads it back as a ranked [`Queue`].
//! [`Links`] finds the pull requests of branches, and remembers what each was last seen to be.
//!
//! ```
//! use towpath_pr_queue::{PullActivity, Actor, Attention, PullFacts, Pull, Reviewer, Viewer, classify};
//!
//! let opened = "2026-03-02T09:00:00Z".parse()?;
//! let pull = Pull::new("PR_1", "example/api#7".parse()?, Actor::user("author"), opened);
//! let mut activity = PullActivity::default();
//! activity.requested.push(Reviewer::User("me".into()));
//!
//! let turn = classify(&PullFacts::new(&pull, &activity), &Viewer::new("me".into())).expect("I am asked");
//! assert_eq!((turn.attention, turn.since), (Some(Attention::ReviewRequested), Some(opened)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod activity;
mod cache;
mod forge;
mod github;
mod hosts;
mod links;
mod mention;
mod names;
mod problem;
mod pull;
mod queue;
mod readers;
mod rules;
mod turn;

pub use activity::{
    CheckRun, CheckState, Post, PullActivity, Review, ReviewDecision, ReviewState, Reviewer,
    ReviewerStanding, Thread,
};
pub use cache::CacheError;
pub use forge::{Forge, Found, SearchQuery, Sighting};
pub use github::{GitHub, NewPull, PullChange};
pub use hosts::Host;
pub use links::{BranchPull, BranchWork, Link, Links, Refreshed, Remote, Remotes, WorkPeriod};
pub use names::{InvalidName, Login, PullName, RepoName};
pub use problem::{Problem, ProblemKind};
pub use pull::{Actor, ActorKind, Pull, PullState};
pub use queue::{Health, HostHealth, PullQueue, Queue, QueueEntry, QueueError, Settings, Snooze};
pub use readers::Readers;
pub use rules::{PullFacts, Viewer, classify};
pub use turn::{Attention, Reason, Relationship, Turn};

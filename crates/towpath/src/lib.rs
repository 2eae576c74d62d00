//! Find, explain and resume coding-agent sessions.
//!
//! [`Towpath`] wires the library crates to one [`Environment`], and returns the same
//! [`documents`] that the `towpath` command prints with `--json`.
//!
//! A [`Subscription`] gives a document again each time that it changes. The `merge` and `github`
//! features are on by default. Without them, neither the merge engine nor anything of GitHub is built.
//!
//! ```
//! use towpath::{Environment, Filter, Options, Towpath};
//!
//! let home = towpath_testkit::Home::new();
//! home.claude("e721", home.path()).prompt("Fix the retry loop").write();
//!
//! // A program that wants the user's own sessions passes `Environment::of_this_process()`.
//! let environment = Environment::new([("HOME", home.path())], "/");
//! let towpath = Towpath::open(&environment, Options::default().with_content(true))?;
//!
//! let listing = towpath.sessions(&Filter::default())?;
//! assert_eq!(listing.sessions[0].title.as_deref(), Some("Fix the retry loop"));
//! let resume = towpath.resume("e721", &Default::default())?;
//! assert_eq!(resume.command.argv, ["claude", "--resume", "e721"]);
//! # Ok::<(), towpath::Error>(())
//! ```

mod config;
mod daemon_settings;
pub mod documents;
mod error;
pub mod harnesses;
pub mod hints;

pub mod recall;
mod service;

pub use daemon_settings::{DaemonSettings, QuietHours};
pub use error::Error;
#[cfg(feature = "merge")]
pub use service::{
    ExistingBranch, Launch, LostWorktree, OrderOptions, ResumeFlow, ResumeQuestion, StartOptions,
    Target, TrayChange,
};
pub use service::{HandOverOptions, InstructionOptions, Options, SummaryOptions, Towpath};
#[cfg(all(feature = "github", feature = "merge"))]
pub use service::{InvestigateOptions, PrOptions};

pub use towpath_agent_messages as messages;
#[cfg(feature = "github")]
pub use towpath_control as control;
pub use towpath_git_evidence as evidence;
pub use towpath_harness_setup as setup;
pub use towpath_instruction_audit as audit;
#[cfg(feature = "merge")]
pub use towpath_merge_engine as merge;
pub use towpath_platform as platform;
pub use towpath_platform::Environment;
#[cfg(feature = "github")]
pub use towpath_pr_queue as prs;
pub use towpath_prompt_state as prompt;
pub use towpath_session_index as index;
pub use towpath_session_index::{Filter, SubscriptionHandle};
pub use towpath_session_model as model;
pub use towpath_session_restore as restore;

/// An iterator that blocks until its document has changed.
pub type Subscription<T> = index::Watch<T, Error>;

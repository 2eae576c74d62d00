//! What a session did, placed in git: its checkouts, branches, commits and pull requests.
//!
//! A [`Recorder`] folds a transcript's tool calls into [`Work`], which knows nothing of git and can
//! be cached. A [`Trail`] then places that work by asking [`Repositories`] what each checkout's
//! `HEAD` was *at the time*, and adds what an earlier [`History`] saved. [`GitRepositories`] reads
//! real repositories; it never writes to one and never uses the network.
//!
//! A recorder can also keep a digest of each line that an [`Edit`] wrote, and [`authorship`] matches
//! those with the lines of a [`Changeset`], whoever committed it.
//!
//! All of this is association. It proves neither that work was shipped nor that a checkout is safe
//! to delete.
//!
//! ```
//! use towpath_git_evidence::{GitRepositories, Recorder, Trail, WorkRefPatterns};
//! use towpath_session_model::*;
//!
//! let home = towpath_testkit::Home::new();
//! let repository = home.repository("api");
//! let cwd = repository.path().to_str().unwrap();
//!
//! let patterns = WorkRefPatterns::default();
//! let mut recorder = Recorder::new(Default::default(), Default::default(), &patterns, true);
//! let at = "2026-03-02T09:00:00Z".parse().ok();
//! let call = ToolCall::new("1".into(), "Bash".into(), ToolAction::Shell("make".into()), cwd.into());
//! recorder.observe(at, Event::Call(call));
//! recorder.observe(at, Event::Receipt(Receipt::new(call.id, ToolOutcome::Succeeded, "".into())));
//! let (work, _) = recorder.finish();
//!
//! let session = Session::new(Harness::new("claude"), "e721".parse()?);
//! let (parts, repositories) = ([&work], GitRepositories::new(&Default::default()));
//! let trail = Trail::new(&session, &parts, None, &repositories);
//! assert_eq!(trail.context().label(), "main");
//! # Ok::<(), InvalidSessionId>(())
//! ```

pub mod authorship;
mod changeset;
mod digest;
mod edits;
mod evidence;
mod git;
mod history;
mod operation;
mod pull_requests;
mod recorder;
mod reflog;
mod repositories;
mod trail;
mod work;
mod work_refs;

pub use changeset::{BlamedFile, BlamedLine, ChangedFile, ChangedLine, Changeset, LineSource};
pub use edits::{Edit, EditOrigin, LineCounts};
pub use evidence::{
    Branch, Commit, CommitProof, CommitStatus, CutList, Evidence, Location, WorkedRepository,
};
pub use git::GitRepositories;
pub use history::History;
pub use recorder::{Recorder, RecorderState};
pub use reflog::Reflog;
pub use repositories::{
    Checkout, CommitFacts, CommitRange, GitError, Located, Repositories, is_among_worktrees,
    project_beside,
};
pub use trail::{Authored, MadeCommit, Place, Rival, Timeline, Trail};
pub use work::Work;
pub use work_refs::{InvalidPattern, WorkRefPatterns};

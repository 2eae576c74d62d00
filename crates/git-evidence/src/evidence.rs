//! The evidence as it is reported.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::{BranchSource, PullRequest, Relation, Timestamp};

/// What a session and its subagents did. Work that a fork inherited is not included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// The folders in which something succeeded, the most recent last.
    pub locations: Vec<Location>,
    /// The repositories that those folders are in.
    pub repositories: Vec<WorkedRepository>,
    /// The branches that it worked on, deleted ones included, the most recent last.
    pub branches: Vec<Branch>,
    /// The files that a file tool or patch changed. A shell command's edits leave no receipt.
    pub files_modified: Vec<PathBuf>,
    /// How many lines those edits added. A line that was changed twice counts twice.
    pub lines_added: Option<u64>,
    /// How many they removed. Both are null if the transcript is gone and its edits were not saved.
    pub lines_removed: Option<u64>,
    /// The files that were read by a file tool, or printed by a command such as `cat`.
    pub files_read: Vec<PathBuf>,
    /// The commits that it created, oldest first, then those that it only referenced.
    pub commits: Vec<Commit>,
    /// The pull requests that it created or referenced.
    pub pull_requests: Vec<PullRequest>,
    /// The tracker references in its prompts, replies, title, commit subjects and branch names.
    pub work_refs: Vec<String>,
    /// Whether some of this comes from saved history alone, which may be partial.
    pub from_history: bool,
    /// The lists that reached their bound, and so lack some items.
    pub truncated: Vec<CutList>,
}

/// A folder in which something succeeded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Location {
    /// The folder.
    pub path: PathBuf,
    /// The root of the checkout that it is or was in, if one is known.
    pub checkout: Option<PathBuf>,
    /// When the last operation there ended.
    pub last_at: Option<Timestamp>,
}

/// A repository that a session used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
#[schemars(rename = "Repository")]
pub struct WorkedRepository {
    /// Its main checkout, or else its git folder.
    pub path: PathBuf,
    /// Whether the session changed a file or committed there, rather than only reading or running.
    pub modified: bool,
    /// The checkouts of it that were used.
    pub checkouts: Vec<PathBuf>,
}

/// A branch that a session worked on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Branch {
    /// Its name at the time.
    pub name: String,
    /// Its repository, if that is known.
    pub repository: Option<PathBuf>,
    /// How this is known.
    pub source: BranchSource,
    /// When the session last worked on it.
    pub last_at: Option<Timestamp>,
}

/// A commit that a session is tied to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Commit {
    /// Its full id if git confirms it, else the id as it was printed.
    pub sha: String,
    /// Whether the session made it.
    pub relation: Relation,
    /// Whether it made it only by rebasing or picking another commit.
    pub replayed: bool,
    /// How it is known to have made it.
    pub proof: Option<CommitProof>,
    /// Whether someone else may have made it instead, by committing while its command ran.
    pub ambiguous: bool,
    /// The other sessions that could have made it, as `harness:id`.
    pub other_candidates: Vec<String>,
    /// What has become of it.
    pub status: CommitStatus,
    /// The commit that amended it.
    pub amended_by: Option<String>,
    /// The first line of its message, if git has it.
    pub subject: Option<String>,
    /// The branch that it was made on.
    pub branch: Option<String>,
    /// Its repository, if that is known.
    pub repository: Option<PathBuf>,
}

/// How a session is known to have made a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CommitProof {
    /// Git printed its id in answer to the session's command.
    Receipt,
    /// The reflog has it while the session's command, which printed no id, was running.
    Reflog,
}

/// What has become of a commit. Being reachable does not mean that it was pushed or merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CommitStatus {
    /// A ref or a `HEAD` leads to it.
    Reachable,
    /// An amended commit replaced it.
    Amended,
    /// It exists and nothing leads to it, as after a rebase, a reset or a squash merge.
    Unreachable,
    /// Its repository does not have it.
    Missing,
    /// Its repository is gone, unknown or unreadable.
    Unconfirmed,
}

/// A list that has a bound.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum CutList {
    /// 128 folders a transcript.
    Locations,
    /// 128 branches.
    Branches,
    /// 128 pull requests.
    PullRequests,
    /// 128 references a transcript.
    WorkRefs,
    /// 1,024 commits made, or 128 referenced.
    Commits,
    /// 4,096 files read a transcript.
    Files,
}

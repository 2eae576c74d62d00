//! The gate that every commit Towpath makes, and every landing, has to pass.
//!
//! Nobody may be looking, so it holds back what a person would have noticed: new files that should
//! not be committed, conflict markers, and whatever the repository's own git hooks refuse.

mod git_hooks;
mod hook_files;
mod incoming;
mod merge_commit;
mod message;
mod new_files;
mod outgoing;
mod rules;
mod suspects;

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::RepoPath;
pub(crate) use git_hooks::HookRun;
pub(crate) use incoming::Incoming;
pub(crate) use merge_commit::{Committer, Origin};
pub(crate) use message::{Occasion, is_leftovers_subject};

/// What someone has decided for the commits of one command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GateOptions {
    /// The message of each commit that is made, instead of the default.
    pub message: Option<String>,
    /// Files and folders that are not to be [held back](HeldBack). The empty path stands for all.
    pub included: Vec<RepoPath>,
    /// Whether conflict markers may land.
    pub allows_markers: bool,
}

impl GateOptions {
    pub(crate) fn includes(&self, path: &RepoPath) -> bool {
        self.included.iter().any(|included| path.as_path().starts_with(included.as_path()))
    }
}

/// An uncommitted file or folder that is not committed unless it is [included](GateOptions::included).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HeldBack {
    /// Where it is.
    pub path: RepoPath,
    /// What speaks against it.
    pub reason: Objection,
}

/// Why something is [held back](HeldBack).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Objection {
    /// Files of this name hold secrets.
    SecretName,
    /// It has what looks like a key, a token or a password in it.
    SecretContent,
    /// It is over 10 MiB, and not for Git LFS.
    Large,
    /// A package manager or a build tool made this folder.
    DependencyFolder,
    /// The base's `.gitignore` files ignore it.
    IgnoredByBase,
    /// The branch ignored it until a sync took the rule away.
    IgnoredBeforeSync,
    /// The base's attributes give it a filter that would not be run on it here.
    Unfiltered,
}

impl fmt::Display for HeldBack {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match self.reason {
            Objection::SecretName => "named like a secret",
            Objection::SecretContent => "seems to hold a secret",
            Objection::Large => "over 10 MiB",
            Objection::DependencyFolder => "a dependency or build folder",
            Objection::IgnoredByBase => "ignored by the base",
            Objection::IgnoredBeforeSync => "ignored until a sync",
            Objection::Unfiltered => "would miss the base's filter",
        };
        write!(formatter, "{} ({reason})", self.path)
    }
}

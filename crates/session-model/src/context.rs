//! Where a session last worked, and the one way of putting that into words.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a session last worked. It never changes where the session resumes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WorkContext {
    /// How much is known.
    pub kind: ContextKind,
    /// The checkout's root, or just the folder where no checkout is known. Several if `kind` says so.
    pub workspaces: Vec<PathBuf>,
    /// What `HEAD` was there when the session last worked.
    pub head: Option<Head>,
    /// How that is known.
    pub source: Option<BranchSource>,
    /// What `HEAD` is there now, if the checkout exists and that is something else.
    pub head_now: Option<Head>,
    /// How many other branches the session has worked on.
    pub other_branches: u32,
    /// Why the workspace is unavailable.
    pub reason: Option<String>,
}

/// How much is known of where a session last worked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContextKind {
    /// Its last operation is confirmed in this checkout.
    Checkout,
    /// Its last operation spanned several, so none is picked.
    SeveralWorkspaces,
    /// Its last operation failed, is pending, or was not in a known checkout. This is the last one
    /// that is confirmed.
    LocationUnknown,
    /// The workspace is gone, or cannot be read.
    WorkspaceUnavailable,
    /// No work is confirmed in any checkout. This is where it was launched.
    #[default]
    LaunchWorkspace,
}

/// What a checkout has checked out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Head {
    /// A branch, which may have no commit yet.
    Branch(String),
    /// A commit and no branch.
    Detached,
}

impl Head {
    /// The branch, if it is one.
    pub fn branch(&self) -> Option<&str> {
        match self {
            Self::Branch(name) => Some(name),
            Self::Detached => None,
        }
    }

    fn name(&self) -> &str {
        self.branch().unwrap_or("(detached)")
    }
}

/// How it is known that a session was on a branch, from the strongest way to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BranchSource {
    /// The checkout's `HEAD` reflog, at the time of the work.
    Reflog,
    /// Towpath saved it while it could still be worked out.
    History,
    /// The output of a git command that the session ran.
    Receipt,
    /// The harness noted it for the session's project.
    Recorded,
}

impl BranchSource {
    /// A few words for a person to read.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Reflog => "from the reflog",
            Self::History => "from saved history",
            Self::Receipt => "from git's output",
            Self::Recorded => "as the harness recorded",
        }
    }
}

impl WorkContext {
    /// The branch that the session was on when it last worked.
    pub fn branch(&self) -> Option<&str> {
        self.head.as_ref()?.branch()
    }

    /// A few words for a column, the most important first: `fix/retry +2 (now main)`.
    pub fn label(&self) -> String {
        if self.kind == ContextKind::SeveralWorkspaces {
            return format!("({} workspaces)", self.workspaces.len());
        }
        let others = (self.other_branches > 0).then(|| format!("+{}", self.other_branches));
        let now = self
            .head_now
            .as_ref()
            .map(|head| format!("(now {})", head.branch().unwrap_or("detached")));
        let unknown = (others.is_some() || now.is_some()).then_some("?");
        let parts =
            [self.head.as_ref().map(Head::name).or(unknown).map(str::to_owned), others, now];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// One full line, with each path written by `show`.
    pub fn describe(&self, show: impl Fn(&Path) -> String) -> String {
        let places = self.workspaces.iter().map(|path| show(path)).collect::<Vec<_>>().join(", ");
        let mut line = match self.kind {
            _ if places.is_empty() => "location unknown".to_owned(),
            ContextKind::Checkout => places,
            ContextKind::SeveralWorkspaces => format!("several workspaces: {places}"),
            ContextKind::LocationUnknown => format!("location unknown; last observed in {places}"),
            ContextKind::WorkspaceUnavailable => {
                format!(
                    "workspace unavailable ({}): {places}",
                    self.reason.as_deref().unwrap_or("unknown")
                )
            }
            ContextKind::LaunchWorkspace => format!("launch workspace {places}"),
        };
        if let Some((head, source)) = self.head.as_ref().zip(self.source) {
            line += &format!(
                " on {} ({})",
                head.branch().unwrap_or("a detached HEAD"),
                source.describe()
            );
        }
        if let Some(head) = &self.head_now {
            line += &format!("; now on {}", head.branch().unwrap_or("a detached HEAD"));
        }
        line
    }
}

/// How a session is tied to a commit or a pull request.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// A command that it ran made it.
    Created,
    /// A pull request that GitHub showed to be from a branch that it worked on.
    OnBranch,
    /// It was only named in a prompt or a command.
    Referenced,
}

/// A pull request that a session is tied to. Whether it is open or merged is not known from here.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PullRequest {
    /// `https://HOST/OWNER/NAME/pull/NUMBER`.
    pub url: String,
    /// How the session is tied to it.
    pub relation: Relation,
}

impl PullRequest {
    /// A tie to the pull request at `url`.
    pub fn new(url: impl Into<String>, relation: Relation) -> Self {
        Self { url: url.into(), relation }
    }

    /// The number at the end of the URL.
    pub fn number(&self) -> &str {
        self.url.rsplit('/').next().unwrap_or_default()
    }
}

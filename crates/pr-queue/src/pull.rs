use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::Timestamp;

use crate::{Login, PullName, RepoName};

/// A pull request, without its conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Pull {
    /// GitHub's id for it, which outlives a rename of its repository.
    pub id: String,
    /// Its name.
    #[serde(flatten)]
    pub name: PullName,
    /// Its page.
    pub url: String,
    /// Its title.
    pub title: String,
    /// Who opened it.
    pub author: Actor,
    /// What has become of it.
    pub state: PullState,
    /// The branch that it would merge.
    pub head: String,
    /// The repository of that branch, unless it was deleted.
    pub head_repo: Option<RepoName>,
    /// The commit that the branch is at.
    pub head_commit: String,
    /// The branch that it would merge into.
    pub base: String,
    /// When it was opened.
    pub created_at: Timestamp,
    /// When GitHub last noted a change to it. Checks and conflicts are not noted.
    pub updated_at: Timestamp,
    /// When it was merged or closed.
    pub closed_at: Option<Timestamp>,
}

impl Pull {
    /// An open one with no title or branches.
    pub fn new(
        id: impl Into<String>,
        name: PullName,
        author: Actor,
        created_at: Timestamp,
    ) -> Self {
        Self {
            id: id.into(),
            url: name.url(),
            head_repo: Some(name.repo.clone()),
            name,
            title: String::new(),
            author,
            state: PullState::Open,
            head: String::new(),
            head_commit: String::new(),
            base: String::new(),
            created_at,
            updated_at: created_at,
            closed_at: None,
        }
    }
}

/// What has become of a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PullState {
    /// It is open and ready for review.
    Open,
    /// It is open and not ready.
    Draft,
    /// It was merged.
    Merged,
    /// It was closed without that.
    Closed,
}

impl PullState {
    /// Whether it is open, as a draft or not.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Open | Self::Draft)
    }
}

/// Who did something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Actor {
    /// The account.
    pub login: Login,
    /// What it is.
    pub kind: ActorKind,
}

/// What an account is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ActorKind {
    /// A person's.
    User,
    /// An app's.
    Bot,
    /// A person's that has been deleted.
    Ghost,
}

impl Actor {
    /// A person.
    pub fn user(login: &str) -> Self {
        Self { login: login.into(), kind: ActorKind::User }
    }

    /// An app.
    pub fn bot(login: &str) -> Self {
        Self { login: login.into(), kind: ActorKind::Bot }
    }

    /// Anyone whose account is gone.
    pub fn ghost() -> Self {
        Self { login: "ghost".into(), kind: ActorKind::Ghost }
    }
}

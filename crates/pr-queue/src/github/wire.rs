//! GitHub's JSON, and what each piece of it is in this crate's terms.

use serde::Deserialize;
use towpath_session_model::{Timestamp, mask_secrets};

use crate::{
    Actor, ActorKind, Host, Post, Pull, PullName, PullState, RepoName, Review, ReviewState,
    Reviewer, Sighting,
};

#[derive(Deserialize)]
pub(super) struct One<T> {
    pub(super) item: Option<T>,
}

#[derive(Deserialize)]
pub(super) struct Nodes<T> {
    pub(super) nodes: Vec<Option<T>>,
}

#[derive(Deserialize)]
pub(super) struct Paged<T> {
    pub(super) page: Page<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page<T> {
    pub(super) nodes: Vec<Option<T>>,
    pub(super) page_info: PageInfo,
    /// Only a search has this.
    pub(super) issue_count: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageInfo {
    pub(super) has_next_page: bool,
    pub(super) end_cursor: Option<String>,
}

impl<T> Page<T> {
    /// What comes before the first page.
    pub(super) fn start() -> Self {
        Self {
            nodes: Vec::new(),
            page_info: PageInfo { has_next_page: true, end_cursor: None },
            issue_count: None,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Account {
    #[serde(default, rename = "__typename")]
    kind: String,
    pub(super) login: String,
}

fn actor(account: Option<Account>) -> Actor {
    match account {
        Some(Account { kind, login }) if kind == "Bot" => Actor::bot(&login),
        Some(Account { login, .. }) => Actor::user(&login),
        None => Actor::ghost(),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Team {
    pub(super) combined_slug: String,
}

#[derive(Deserialize)]
pub(super) struct Repository {
    pub(super) id: String,
    pub(super) page: Page<PullRequest>,
    pub(super) parent: Option<Box<Self>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RepositoryName {
    #[serde(default)]
    pub(super) id: String,
    name_with_owner: RepoName,
    #[serde(default)]
    is_archived: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Count {
    total_count: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PullRequest {
    pub(super) id: String,
    number: u32,
    title: String,
    state: String,
    is_draft: bool,
    pub(super) created_at: Timestamp,
    updated_at: Timestamp,
    closed_at: Option<Timestamp>,
    head_ref_name: String,
    head_ref_oid: String,
    base_ref_name: String,
    author: Option<Account>,
    repository: RepositoryName,
    pub(super) head_repository: Option<RepositoryName>,
    comments: Count,
    reviews: Option<Count>,
    review_requests: Option<Count>,
}

impl Sighting {
    pub(super) fn on(host: &Host, wire: PullRequest) -> Self {
        let name = PullName { repo: wire.repository.name_with_owner.on(host), number: wire.number };
        let pull = Pull {
            title: wire.title,
            state: match wire.state.as_str() {
                "OPEN" if wire.is_draft => PullState::Draft,
                "OPEN" => PullState::Open,
                "MERGED" => PullState::Merged,
                _ => PullState::Closed,
            },
            head: wire.head_ref_name,
            head_repo: wire.head_repository.map(|head| head.name_with_owner.on(host)),
            head_commit: wire.head_ref_oid,
            base: wire.base_ref_name,
            updated_at: wire.updated_at,
            closed_at: wire.closed_at,
            ..Pull::new(wire.id, name, actor(wire.author), wire.created_at)
        };
        let counts = [Some(wire.comments), wire.reviews, wire.review_requests]
            .map(|count| count.map_or(0, |count| count.total_count));
        Self { pull, is_archived: wire.repository.is_archived, counts }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Conversation {
    pub(super) id: String,
    pub(super) body: String,
    pub(super) commits: Nodes<PullCommit>,
    pub(super) comments: Page<Comment>,
    pub(super) reviews: Page<PullReview>,
    pub(super) review_threads: Page<ReviewThread>,
    pub(super) review_requests: Page<Request>,
    pub(super) timeline_items: Page<Event>,
}

#[derive(Deserialize)]
pub(super) struct PullCommit {
    pub(super) commit: Commit,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Commit {
    oid: String,
    /// Its committer may have given it any date at all.
    pub(super) committed_date: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comment {
    author: Option<Account>,
    body: String,
    created_at: Timestamp,
    is_minimized: bool,
    /// These two are only on a comment in a thread.
    state: Option<String>,
    pull_request_review: Option<Submission>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Submission {
    submitted_at: Option<Timestamp>,
}

/// Secrets are masked. Bots keep their state in HTML comments, which a reader never sees, and write at great length.
fn as_shown(author: &Actor, body: &str) -> String {
    const BOT_BYTES: usize = 8 << 10;
    let body = mask_secrets(body).into_owned();
    if author.kind != ActorKind::Bot {
        return body;
    }
    let mut pieces = body.split("<!--");
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    shown.extend(pieces.map(|piece| piece.split_once("-->").map_or(piece, |(_, after)| after)));
    if shown.len() > BOT_BYTES {
        shown.replace_range(shown.floor_char_boundary(BOT_BYTES).., " […]");
    }
    shown
}

impl Comment {
    /// None while its review is not submitted. It may have been drafted long before that.
    pub(super) fn into_post(self) -> Option<Post> {
        let submitted_at =
            self.pull_request_review.map_or(Some(self.created_at), |review| review.submitted_at)?;
        let author = actor(self.author);
        let body = as_shown(&author, &self.body);
        let post = Post {
            author,
            at: self.created_at.max(submitted_at),
            body,
            is_minimized: self.is_minimized,
        };
        Some(post).filter(|_| self.state.as_deref() != Some("PENDING"))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PullReview {
    id: String,
    author: Option<Account>,
    state: String,
    body: String,
    submitted_at: Option<Timestamp>,
    is_minimized: bool,
    commit: Option<Commit>,
}

impl PullReview {
    /// None while it is not submitted.
    pub(super) fn into_review(self, events: &[Event]) -> Option<Review> {
        let state = match self.state.as_str() {
            "PENDING" => return None,
            "APPROVED" => ReviewState::Approved,
            "CHANGES_REQUESTED" => ReviewState::ChangesRequested,
            "DISMISSED" => ReviewState::Dismissed,
            _ => ReviewState::Commented,
        };
        let dismissals = events
            .iter()
            .filter(|event| event.review.as_ref().is_some_and(|review| review.id == self.id));
        let author = actor(self.author);
        Some(Review {
            post: Post {
                body: as_shown(&author, &self.body),
                author,
                at: self.submitted_at?,
                is_minimized: self.is_minimized,
            },
            state,
            commit: self.commit.map(|commit| commit.oid),
            dismissed_at: dismissals.map(|event| event.created_at).max(),
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReviewThread {
    pub(super) id: String,
    pub(super) path: String,
    pub(super) line: Option<u32>,
    pub(super) is_resolved: bool,
    pub(super) is_outdated: bool,
    pub(super) comments: Page<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    pub(super) requested_reviewer: Option<Requested>,
}

/// An enterprise's team has neither field.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Requested {
    login: Option<String>,
    combined_slug: Option<String>,
}

impl Requested {
    pub(super) fn into_reviewer(self) -> Option<Reviewer> {
        self.login
            .map(|login| Reviewer::User(login.into()))
            .or(self.combined_slug.map(Reviewer::Team))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Event {
    #[serde(rename = "__typename")]
    pub(super) kind: String,
    pub(super) created_at: Timestamp,
    pub(super) requested_reviewer: Option<Requested>,
    review: Option<Node>,
}

#[derive(Deserialize)]
pub(super) struct Node {
    pub(super) id: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_in_a_comment_is_masked_before_it_can_be_cached() {
        assert_eq!(as_shown(&actor(None), "@me try AKIAQ3EGRZ7XW2LM5PNB"), "@me try [masked]");
    }
}

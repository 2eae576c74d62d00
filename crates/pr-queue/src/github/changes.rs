//! The only requests that change anything on GitHub. None is ever sent twice, since one that seems to
//! have failed may have been carried out.

use serde_json::{Value, json};

use super::paging::whole;
use super::wire::{self, One};
use super::{GitHub, queries};
use crate::{Problem, Pull, RepoName, Sighting};

/// A pull request to open.
#[derive(Clone, Copy, Debug)]
pub struct NewPull<'a> {
    /// The repository to open it in.
    pub repo: &'a RepoName,
    /// The branch there to merge into.
    pub base: &'a str,
    /// The repository that has its branch: the same one, or a fork.
    pub head_repo: &'a RepoName,
    /// That branch.
    pub head: &'a str,
    /// Its title.
    pub title: &'a str,
    /// Its description.
    pub body: &'a str,
    /// Whether it is a draft.
    pub is_draft: bool,
}

/// A change to a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullChange<'a> {
    /// Its title.
    Title(&'a str),
    /// Its description.
    Body(&'a str),
    /// The branch that it would merge into.
    Base(&'a str),
    /// Whether it is a draft.
    Draft(bool),
}

impl GitHub<'_> {
    /// Opens a pull request. Look for one from its branch first.
    pub fn open(&self, new: &NewPull<'_>) -> Result<Pull, Problem> {
        let (owner, name) = new.repo.parts();
        let found = self.item(queries::REPOSITORY, &json!({ "owner": owner, "name": name }));
        let repository: wire::Node = found.and_then(whole)?;
        let head = if new.head_repo == new.repo {
            new.head.to_owned()
        } else {
            format!("{}:{}", new.head_repo.parts().0, new.head)
        };
        let input = json!({
            "repositoryId": repository.id, "baseRefName": new.base, "headRefName": head,
            "title": new.title, "body": new.body, "draft": new.is_draft,
        });
        self.mutate("createPullRequest", &input)
    }

    /// Returns the pull request as it is then.
    pub fn change(&self, pull: &Pull, change: PullChange<'_>) -> Result<Pull, Problem> {
        let mut input = json!({ "pullRequestId": pull.id });
        let (field, value) = match change {
            PullChange::Title(title) => ("title", title),
            PullChange::Body(body) => ("body", body),
            PullChange::Base(base) => ("baseRefName", base),
            PullChange::Draft(true) => return self.mutate("convertPullRequestToDraft", &input),
            PullChange::Draft(false) => {
                return self.mutate("markPullRequestReadyForReview", &input);
            }
        };
        input[field] = value.into();
        self.mutate("updatePullRequest", &input)
    }

    fn mutate(&self, name: &str, input: &Value) -> Result<Pull, Problem> {
        let One { item } =
            self.item(&queries::mutation(name), &json!({ "input": input })).and_then(whole)?;
        Ok(Sighting::on(&self.host, item.ok_or_else(|| Problem::truncated("it has a hole"))?).pull)
    }
}

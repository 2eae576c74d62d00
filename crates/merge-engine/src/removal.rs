//! Removing several branches, in an order that works.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::{BranchName, Deleted, Loss, MergeError, Repository, Request, Surroundings};

/// A branch that is to be removed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Removal {
    /// The branch.
    pub branch: BranchName,
    /// The session id that it was named by, if it was.
    pub session: Option<String>,
    /// Whether it stays unless someone says yes to it, and clears this.
    pub needs_consent: bool,
    /// What would be lost, and whatever else stands in the way.
    #[serde(serialize_with = "sentences")]
    #[schemars(with = "Vec<String>")]
    pub losses: Vec<Loss>,
    /// What is gone, once it is.
    pub deleted: Option<Deleted>,
    /// Why it is still there, if that was tried.
    pub problem: Option<String>,
    #[serde(skip)]
    git_folder: PathBuf,
    #[serde(skip)]
    request: Request,
}

fn sentences<S: Serializer>(losses: &[Loss], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(losses.iter().map(ToString::to_string))
}

impl Removal {
    /// Finds what removing a branch would lose. This changes nothing.
    pub fn plan(
        repository: &Repository,
        request: Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Self, MergeError> {
        Ok(Self {
            branch: request.branch.clone(),
            session: None,
            needs_consent: false,
            losses: repository.losses(&request, surroundings)?,
            deleted: None,
            problem: None,
            git_folder: repository.git_folder().to_owned(),
            request,
        })
    }

    /// Where to open its repository. The folder that it was planned in may be among those that go.
    pub fn git_folder(&self) -> &Path {
        &self.git_folder
    }

    /// Each once, and each fork before its base, which it then no longer holds back.
    pub fn in_order(planned: Vec<Self>) -> Vec<Self> {
        let mut unsorted: Vec<Self> = Vec::new();
        for removal in planned {
            if !unsorted.iter().any(|known| {
                known.git_folder == removal.git_folder && known.request == removal.request
            }) {
                unsorted.push(removal);
            }
        }
        let is_base =
            |removal: &Self| removal.losses.iter().any(|loss| matches!(loss, Loss::Dependents(_)));
        let mut sorted = Vec::new();
        while !unsorted.is_empty() {
            let next = unsorted
                .remove(unsorted.iter().position(|removal| !is_base(removal)).unwrap_or_default());
            if next.losses.iter().all(Loss::can_be_accepted) {
                unsorted.iter_mut().for_each(|removal| removal.forget_fork(&next.branch));
            }
            sorted.push(next);
        }
        sorted
    }

    /// Removes the branch. With `accepts_losses`, that is in spite of those in the plan that
    /// [can be accepted](Loss::can_be_accepted).
    pub fn carry_out(
        &self,
        repository: &Repository,
        accepts_losses: bool,
        surroundings: &dyn Surroundings,
    ) -> Result<Deleted, MergeError> {
        let accepted = if accepts_losses { &self.losses[..] } else { &[] };
        repository.remove(&self.request, accepted, surroundings)
    }

    fn forget_fork(&mut self, fork: &BranchName) {
        self.losses.retain_mut(|loss| {
            let Loss::Dependents(forks) = loss else { return true };
            forks.retain(|branch| branch != fork);
            !forks.is_empty()
        });
    }
}

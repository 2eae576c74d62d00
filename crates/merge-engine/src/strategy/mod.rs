//! The commits that a branch's work becomes on its base.

mod replay;
mod summary;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gate::{Committer, Occasion, Origin};
use crate::repository::{Commit, Layout};
use crate::{BranchName, GateOptions, MergeError, ObjectId};
pub(crate) use summary::Summary;

/// How a branch lands. Each gives the base the same files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// Its commits as they are, with a merge commit if the base has moved on.
    #[default]
    Merge,
    /// One new commit.
    Squash,
    /// A copy of each of its commits, in a line. A sync rebases it too, where the others merge the base in.
    Rebase,
}

/// A branch's work, and where it is to go.
#[derive(Clone, Copy)]
pub(crate) struct Transplant<'a> {
    pub(crate) layout: &'a Layout,
    pub(crate) branch: &'a BranchName,
    pub(crate) tip: &'a ObjectId,
    pub(crate) onto: &'a Commit,
    /// The files that it must end with.
    pub(crate) tree: &'a ObjectId,
}

impl Committer<'_> {
    /// Returns the commit that the base is to move to.
    pub(crate) fn land(
        &self,
        work: Transplant<'_>,
        strategy: Strategy,
        options: &GateOptions,
        occasion: Occasion,
    ) -> Result<Commit, MergeError> {
        let Transplant { layout, branch, tip, onto, tree } = work;
        match strategy {
            Strategy::Merge => {
                let message = options.landing_message(occasion, branch, &self.branch);
                self.commit(tree, &onto.id, Origin::Merge(branch, tip), &message)
            }
            Strategy::Squash => {
                let commits = self.repository.own_commits(layout, branch, tip, &onto.id)?;
                let identity =
                    self.repository.git(&["var", "GIT_AUTHOR_IDENT"]).text().unwrap_or_default();
                let message =
                    Summary::of(&commits).squash_message(layout.session_name(branch), &identity);
                self.commit(tree, &onto.id, Origin::Squash(branch), &options.message_or(message))
            }
            Strategy::Rebase => self.replay(work),
        }
    }
}

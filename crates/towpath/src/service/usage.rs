//! Totals of the tokens used.

use towpath_session_index::{KnownPulls, UsageOptions};

use super::Towpath;
use crate::documents::{SCHEMA_VERSION, Usage};
use crate::{Error, Filter};

impl Towpath {
    /// Totals the tokens of the calls that pass a filter. This never asks GitHub.
    pub fn usage(&self, filter: &Filter, options: UsageOptions) -> Result<Usage, Error> {
        self.look(|snapshot, open| {
            let totals = snapshot.usage(filter, options, &self.environment.zone(), self)?;
            let warnings = [open.warnings(), snapshot.warnings()].concat();
            Ok(Usage { schema_version: SCHEMA_VERSION, totals, warnings })
        })
    }
}

#[cfg(not(feature = "github"))]
impl KnownPulls for Towpath {}

#[cfg(feature = "github")]
mod github {
    use std::collections::BTreeSet;
    use std::path::Path;

    use towpath_pr_queue::BranchPull;
    use towpath_session_index::PullOfBranch;
    use towpath_session_model::PullRequest;

    use super::{KnownPulls, Towpath};

    impl KnownPulls for Towpath {
        fn linked(&self, link: &PullRequest) -> Option<PullOfBranch> {
            let link = self.links().describe(std::slice::from_ref(link)).0.pop()?;
            Some(PullOfBranch { url: link.url, branch: link.head?, opened_at: link.created_at })
        }

        fn of_branches(&self, repository: &Path, branches: &BTreeSet<&str>) -> Vec<PullOfBranch> {
            let of_branch = |BranchPull { pull, .. }| PullOfBranch {
                url: pull.url,
                branch: pull.head,
                opened_at: Some(pull.created_at),
            };
            let seen = self.pulls_from(repository, &branches.iter().copied().collect());
            seen.into_iter().map(of_branch).collect()
        }
    }
}

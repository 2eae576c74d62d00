//! Answering an agent's questions about branches and pull requests. Neither asks GitHub.

use towpath_pr_queue::Queue;

use super::Towpath;
use crate::Error;
use crate::config::Scope;
use crate::recall::{BranchLine, BranchList, PageEnd, PageRequest, PullLine, PullList};

impl Towpath {
    /// How each worktree's branch stands.
    pub fn recall_branches(&self, page: &PageRequest) -> Result<BranchList, Error> {
        let offset = page.offset()?;
        let branches = self.branches(None)?.branches;
        let mut list =
            BranchList { branches: Vec::new(), total: branches.len(), end: PageEnd::default() };
        list.branches =
            page.room_in(&list).fill(branches.iter().skip(offset).map(BranchLine::from));
        list.end = PageEnd::before(offset + list.branches.len(), list.total);
        Ok(list)
    }

    /// The pull requests in the stored queue that are of one of the project's remotes.
    pub fn recall_pulls(&self, page: &PageRequest) -> Result<PullList, Error> {
        let offset = page.offset()?;
        let Queue { mut entries, health, .. } = self.stored_queue()?;
        if self.config.mcp.scope == Scope::Project && !entries.is_empty() {
            let repository = self.repository_of(self.environment.cwd());
            let remotes = repository
                .map(|folder| self.forges().remotes().all(&folder))
                .transpose()?
                .unwrap_or_default();
            entries.retain(|entry| {
                let repos = [Some(&entry.pull.name.repo), entry.pull.head_repo.as_ref()];
                remotes.iter().any(|remote| repos.contains(&Some(&remote.repo)))
            });
        }
        let mut list = PullList {
            pull_requests: Vec::new(),
            total: entries.len(),
            stale: health.fetched_at.is_none() || !health.problems.is_empty(),
            end: PageEnd::default(),
        };
        list.pull_requests =
            page.room_in(&list).fill(entries.iter().skip(offset).map(PullLine::from));
        list.end = PageEnd::before(offset + list.pull_requests.len(), list.total);
        Ok(list)
    }
}

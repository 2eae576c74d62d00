//! From the name that a session was started with to the branch that its worktree is on now.

use std::fs;

use super::{Layout, Worktree};
use crate::{BranchName, MergeError, Repository};

/// In a worktree's git folder, this holds the name of the branch that it was made for.
pub(crate) const NAME_FILE: &str = "towpath-name";

impl Repository {
    /// The branch that a person means by `name`: the one of that name, or else the one that the
    /// worktree of the session `name` is on, which its agent may have changed.
    pub fn branch_named(&self, name: &str) -> Result<Option<BranchName>, MergeError> {
        let layout = self.layout()?;
        let exact = BranchName::from(name);
        let session = layout.session_branch(name);
        let being_deleted = self.branch_being_deleted();
        for branch in [exact.clone(), session] {
            if being_deleted.as_ref() == Some(&branch) {
                return Ok(being_deleted);
            }
            if layout.find(&branch).is_ok() || layout.moved_on_from(&branch).is_some() {
                return match self.follow(&layout, &branch) {
                    Err(MergeError::Parted { .. }) if branch == exact => Ok(Some(branch)),
                    followed => followed.map(Some),
                };
            }
        }
        Ok(None)
    }

    /// Whether [`create`](Self::create) made a branch.
    pub fn has_made(&self, branch: &BranchName) -> Result<bool, MergeError> {
        let setting = if branch.is_session() { "towpathBase" } else { "towpathName" };
        Ok(self
            .git(&["config", "--local", &format!("branch.{branch}.{setting}")])
            .maybe()?
            .is_some())
    }

    /// The branch that the session of this name is on now. The name may have its prefix.
    pub fn session_named(&self, name: &str) -> Result<Option<BranchName>, MergeError> {
        let layout = self.layout()?;
        let branch = layout.session_branch(layout.session_name(&name.into()));
        Ok(self.branch_named(branch.as_str()).unwrap_or(Some(branch)))
    }

    /// The branch that has taken the place of `branch` in the worktree that was made for it.
    pub(crate) fn follow(
        &self,
        layout: &Layout,
        branch: &BranchName,
    ) -> Result<BranchName, MergeError> {
        let Some(worktree) = layout.moved_on_from(branch) else { return Ok(branch.clone()) };
        let Some(current) = worktree.branch_at_work().and_then(|current| layout.find(current).ok())
        else {
            return Err(MergeError::NotOnBranch { folder: worktree.path.clone() });
        };
        let mut has_work_of_its_own = false;
        if let Ok(branch) = layout.find(branch) {
            let base = layout.recorded_base(&branch).and_then(|base| layout.find_base(&base).ok());
            let others = base.iter().chain([&current]).map(|other| &layout.base_tip(other).id);
            let commits = self.git(&["rev-list", "--max-count=1"]).arg(&layout.tip(&branch).id);
            has_work_of_its_own = !commits.arg("--not").args(others).arg("--").bytes()?.is_empty();
        }
        if has_work_of_its_own || layout.is_long_lived(&current) {
            return Err(MergeError::Parted { branch: branch.clone(), current });
        }
        Ok(current)
    }
}

impl Layout {
    /// The branch that was made for a session's name, with whichever prefix.
    pub(crate) fn session_branch(&self, name: &str) -> BranchName {
        let recorded = self.session_names.iter().find(|(_, session)| *session == name);
        recorded.map_or_else(|| BranchName::of_session(name), |(branch, _)| branch.clone())
    }

    pub(crate) fn session_name<'n>(&'n self, branch: &'n BranchName) -> &'n str {
        self.session_names.get(branch).map_or(branch.session_name(), String::as_str)
    }

    /// Notes which branch each worktree was made for. One that an agent made there inherits its base.
    pub(super) fn find_started(&mut self) {
        for worktree in
            self.worktrees.iter_mut().filter(|worktree| !worktree.is_main && !worktree.is_missing)
        {
            let recorded = fs::read_to_string(worktree.git_folder.join(NAME_FILE)).ok();
            // A worktree from before there was such a file is known by its folder's name.
            let has_folder = |branch: &&BranchName| {
                branch.is_session() && worktree.path.ends_with(branch.folder_name())
            };
            worktree.started_as = recorded
                .map(Into::into)
                .or_else(|| self.recorded_bases.keys().find(has_folder).cloned());
        }
        for worktree in &self.worktrees {
            if let Some((started, current)) =
                worktree.started_as.as_ref().zip(worktree.branch_at_work())
                && let Some(base) = self.recorded_bases.get(started).cloned()
                && base != *current
                && !self.is_long_lived(current)
            {
                self.recorded_bases.entry(current.clone()).or_insert(base);
            }
        }
    }

    /// The worktree that was made for a branch which no worktree is on now.
    fn moved_on_from(&self, branch: &BranchName) -> Option<&Worktree> {
        if self.worktrees.iter().any(|worktree| worktree.branch_at_work() == Some(branch)) {
            return None;
        }
        self.worktrees
            .iter()
            .find(|worktree| worktree.started_as.as_ref() == Some(branch) && !worktree.is_half_made)
    }
}

//! Giving a worktree to a branch that is there already, here or on a remote.

use std::path::PathBuf;

use super::Turn;
use super::create::{Made, Unfinished};
use super::journal::Creation;
use crate::repository::{Layout, Worktree};
use crate::{BranchName, Created, MergeError, NewWorktree};

impl Turn<'_> {
    pub(super) fn adopt(&self, new: &NewWorktree) -> Result<Made, MergeError> {
        let layout = &self.layout()?;
        let base = new.base.as_ref().map(|base| layout.find_base(base)).transpose()?;
        let mut settings = Vec::from_iter(base.iter().map(|base| ("towpathBase", base.as_str())));
        let named = BranchName::from(new.name.as_str());
        let on_remote = layout.remote_branch_named(&new.name);
        let (remote, there) =
            on_remote.and_then(|name| name.as_str().split_once('/')).unwrap_or_default();
        let tracked = format!("refs/heads/{there}");

        let mut local = [named.clone(), layout.session_branch(&new.name)]
            .into_iter()
            .find_map(|name| layout.find(&name).ok());
        if let (None, Some(on_remote), Ok(namesake)) =
            (&local, on_remote, layout.find(&there.into()))
        {
            self.expect_same_work(layout, &namesake, on_remote)?;
            local = Some(namesake);
        }
        let (branch, start) = match (local, on_remote) {
            (Some(branch), _) => (branch, None),
            (None, Some(on_remote)) => {
                settings.extend([("remote", remote), ("merge", &tracked)]);
                (there.into(), Some(layout.tip(on_remote).id.clone()))
            }
            (None, None) => return Err(MergeError::NoSuchBranch { branch: named }),
        };
        settings.retain(|&setting| setting != ("towpathBase", branch.as_str()));
        if let Some(worktree) = layout.checkout(&branch) {
            return self.take_over(layout, &branch, worktree);
        }
        MergeError::unless_clear(layout.holds(&branch))?;
        if start.is_none() && layout.tip(&branch) != layout.base_tip(&branch) {
            self.swap(
                &branch,
                &layout.tip(&branch).id,
                &layout.base_tip(&branch).id,
                "towpath sync: Fast-forward",
            )?;
        }
        let folder = self.free_folder(layout, &branch, new);
        self.make(layout, &Creation { branch, folder, start }, &settings).map(Made::Unfinished)
    }

    fn expect_same_work(
        &self,
        layout: &Layout,
        branch: &BranchName,
        remote_branch: &BranchName,
    ) -> Result<(), MergeError> {
        let [here, there] = [branch, remote_branch].map(|name| &layout.tip(name).id);
        let is_same = match layout.upstreams.get(branch) {
            Some(upstream) if upstream.name == *remote_branch => true,
            _ if layout.is_long_lived(branch) => false,
            _ => self.repository.contains(here, there)? || self.repository.contains(there, here)?,
        };
        if is_same {
            Ok(())
        } else {
            Err(MergeError::Namesake {
                branch: branch.clone(),
                remote_branch: remote_branch.clone(),
            })
        }
    }

    /// Two agents in one checkout would overwrite each other's files, and the main one is the user's.
    fn take_over(
        &self,
        layout: &Layout,
        branch: &BranchName,
        worktree: &Worktree,
    ) -> Result<Made, MergeError> {
        if worktree.is_main {
            return Err(MergeError::CheckedOut {
                branch: branch.clone(),
                checkout: worktree.path.clone(),
            });
        }
        let agents = Vec::from_iter(
            self.surroundings.agents_in(&worktree.path).into_iter().map(|agent| agent.name),
        );
        if !agents.is_empty() {
            return Err(MergeError::Occupied { branch: branch.clone(), agents });
        }
        Ok(match Unfinished::claim(self.repository, branch, &worktree.path) {
            Some(unfinished) => Made::Unfinished(unfinished),
            None => Made::Ready(Created::new(layout, branch, &worktree.path)),
        })
    }

    fn free_folder(&self, layout: &Layout, branch: &BranchName, new: &NewWorktree) -> PathBuf {
        let parent = self.parent_folder(layout, &new.parent);
        let name = layout.session_name(branch).replace('/', "-");
        let names =
            [name.clone()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
        let is_free = |folder: &PathBuf| {
            folder.symlink_metadata().is_err()
                && layout.worktrees.iter().all(|worktree| worktree.path != *folder)
        };
        names.map(|name| parent.join(name)).find(is_free).expect("the numbers do not run out")
    }
}

//! A trail as it is saved, and as it is shown.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Rival, Trail};
use crate::history::{SavedBranch, SavedCheckout};
use crate::work::{self, MAX_COMMITS, MAX_ITEMS};
use crate::{
    Branch, CutList, Evidence, History, Location, RecorderState, WorkRefPatterns, WorkedRepository,
};

impl Trail<'_> {
    fn checkouts(&self) -> impl Iterator<Item = SavedCheckout> {
        let used = self.workspaces.iter().filter(|workspace| workspace.is_used);
        used.filter_map(|workspace| {
            Some(SavedCheckout {
                root: workspace.root.clone(),
                repository: workspace.repository.clone()?,
                modified: workspace.is_modified,
            })
        })
    }

    /// What to save, which includes all that was saved before. None if there is nothing worth it.
    pub fn history(&self) -> Option<History> {
        let mut truncated = self.cut.clone();
        truncated.retain(|list| !matches!(list, CutList::Files | CutList::WorkRefs));
        let mut checkouts: Vec<_> = self.checkouts().collect();
        checkouts.sort_by(|left, right| left.root.cmp(&right.root));
        work::keep_newest(&mut checkouts, MAX_ITEMS, CutList::Locations, &mut truncated);
        let mut commit_runs = Vec::from_iter(self.commit_runs().cloned());
        commit_runs.sort_by_key(|run| (run.started, run.ended));
        work::keep_newest(&mut commit_runs, MAX_COMMITS, CutList::Commits, &mut truncated);
        let has_edits = self.parts.iter().any(|work| work.edits_mark().is_some());
        let has_made =
            !self.commits.is_empty() || !commit_runs.is_empty() || !self.pull_requests.is_empty();
        if checkouts.is_empty() && !has_edits && !has_made {
            return None;
        }
        let save = |branch: &Branch| SavedBranch {
            name: branch.name.clone(),
            repository: branch.repository.clone(),
            last_at: branch.last_at,
        };
        Some(History {
            last_work: self.last_work.clone(),
            checkouts,
            branches: self.branches.iter().map(save).collect(),
            commits: self.commits.clone(),
            commit_runs,
            pull_requests: self.pull_requests.clone(),
            truncated,
        })
    }

    /// The full evidence, with the files in `progress` and with commits confirmed against git.
    /// `rivals` are other sessions that may have committed at the same time. Lines are not counted.
    pub fn evidence(
        &self,
        progress: &[RecorderState],
        rivals: &[Rival],
        patterns: &WorkRefPatterns,
        title: Option<&str>,
    ) -> Evidence {
        let files = |list: fn(&RecorderState) -> Vec<&Path>| -> Vec<PathBuf> {
            progress
                .iter()
                .flat_map(list)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(Path::to_owned)
                .collect()
        };
        let mut repositories: Vec<WorkedRepository> = Vec::new();
        for SavedCheckout { root, repository, modified } in self.checkouts() {
            match repositories.iter_mut().find(|known| known.path == repository) {
                Some(known) => {
                    known.modified |= modified;
                    known.checkouts.push(root);
                }
                None => repositories.push(WorkedRepository {
                    path: repository,
                    modified,
                    checkouts: vec![root],
                }),
            }
        }
        let only_saved =
            self.workspaces.iter().any(|workspace| workspace.is_used && !workspace.is_there());
        Evidence {
            locations: self.locations(),
            from_history: self.saved.is_some()
                && (self.uses_history || (only_saved && !repositories.is_empty())),
            repositories,
            branches: self.branches.clone(),
            files_modified: files(|progress| progress.files_modified().collect()),
            lines_added: None,
            lines_removed: None,
            files_read: files(|progress| progress.files_read().collect()),
            commits: self.confirmed_commits(rivals),
            pull_requests: self.pull_requests.clone(),
            work_refs: self.work_refs(patterns, title),
            truncated: self.cut.iter().copied().collect(),
        }
    }

    fn locations(&self) -> Vec<Location> {
        let is_visited = |index| self.visits.iter().any(|&(_, workspace)| workspace == Some(index));
        let only_saved = self
            .workspaces
            .iter()
            .enumerate()
            .filter(|&(index, workspace)| workspace.is_saved && !is_visited(index));
        let mut locations: Vec<Location> = only_saved
            .map(|(_, workspace)| Location {
                path: workspace.root.clone(),
                checkout: Some(workspace.root.clone()),
                last_at: None,
            })
            .collect();
        for &(visit, workspace) in &self.visits {
            let checkout = workspace
                .map(|index| &self.workspaces[index])
                .filter(|workspace| workspace.repository.is_some());
            locations.retain(|earlier| earlier.path != visit.folder);
            locations.push(Location {
                path: visit.folder.clone(),
                checkout: checkout.map(|checkout| checkout.root.clone()),
                last_at: visit.last.1,
            });
        }
        locations
    }
}

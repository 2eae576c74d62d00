//! Every branch that a session worked on.

use std::path::Path;

use towpath_session_model::{BranchSource, Head};

use super::Trail;
use crate::work::{self, MAX_ITEMS};
use crate::{Branch, CutList};

impl Trail<'_> {
    pub(super) fn find_branches(&mut self) {
        let visited = self.visits.iter().flat_map(|&(visit, workspace)| {
            // The moments in between say nothing new of a checkout that stayed on one branch.
            let reflog = workspace
                .and_then(|index| self.workspaces[index].checkout())
                .map(|checkout| &checkout.reflog);
            let first = visit.first.1;
            let last = visit.last.1;
            let has_stayed = match reflog.zip(first.zip(last)) {
                Some((reflog, (first, last))) => {
                    reflog.stayed(work::second(first)..=work::second(last))
                }
                // Two recorded branches at most are both seen at the first and the last moment.
                None => self.parts.iter().all(|work| work.recorded_branches.len() < 3),
            };
            let between = visit.between.iter().filter(move |_| !has_stayed).map(|at| Some(*at));
            [last]
                .into_iter()
                .chain((first != last).then_some(first))
                .chain(between)
                .map(move |at| (workspace, at))
        });
        let moved =
            self.head_moves.iter().map(|&(head_move, workspace)| (workspace, head_move.ended));
        let mut found: Vec<Branch> = Vec::new();
        let mut add = |name: &str, repository: Option<&Path>, source, last_at| {
            let is_same = |known: &&mut Branch| {
                known.name == name
                    && known
                        .repository
                        .as_deref()
                        .zip(repository)
                        .is_none_or(|(left, right)| left.as_os_str() == right.as_os_str())
            };
            match found.iter_mut().find(is_same) {
                Some(known) => {
                    known.last_at = known.last_at.max(last_at);
                    if source != BranchSource::History {
                        known.source = known.source.min(source);
                    }
                    known.repository =
                        known.repository.take().or_else(|| repository.map(Path::to_owned));
                }
                None => found.push(Branch {
                    name: name.to_owned(),
                    repository: repository.map(Path::to_owned),
                    source,
                    last_at,
                }),
            }
        };
        for (workspace, at) in visited.chain(moved) {
            if let Some((Head::Branch(name), source)) =
                workspace.and_then(|workspace| self.head_at(workspace, at))
            {
                add(&name, self.workspaces.repository(workspace), source, at);
            }
        }
        // One command can pass through several branches, and its folder may be unknown.
        for &(head_move, workspace) in &self.head_moves {
            if let Some(name) = &head_move.branch {
                add(
                    name,
                    self.workspaces.repository(workspace),
                    BranchSource::Receipt,
                    head_move.ended,
                );
            }
        }
        for saved in self.saved.iter().flat_map(|saved| &saved.branches) {
            add(&saved.name, saved.repository.as_deref(), BranchSource::History, saved.last_at);
        }
        found.sort_by(|left, right| (left.last_at, &left.name).cmp(&(right.last_at, &right.name)));
        work::keep_newest(&mut found, MAX_ITEMS, CutList::Branches, &mut self.cut);
        self.branches = found;
    }
}

//! One session's work, placed in checkouts and on branches.

mod commits;
mod context;
mod workspaces;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use towpath_session_model::{BranchSource, Head, PullRequest, Session, Timestamp, WorkContext};

use crate::history::{LastWork, SavedBranch, SavedCheckout, SavedCommit};
use crate::work::{self, HeadMove, MAX_ITEMS, Made, Visit};
use crate::{
    Branch, CommitProof, CutList, Evidence, History, Location, Progress, Repositories, Repository,
    Work, WorkRefPatterns,
};
pub use commits::Rival;
use workspaces::Workspaces;

/// Where one session worked: its transcripts' [`Work`] and its saved [`History`], checked against git.
pub struct Trail<'a> {
    parts: &'a [&'a Work],
    saved: Option<&'a History>,
    repositories: &'a dyn Repositories,
    workspaces: Workspaces<'a>,
    /// Each with its index in `workspaces`, unless it is outside git. The most recent is last.
    visits: Vec<(&'a Visit, Option<usize>)>,
    /// Likewise, in the order that they started.
    head_moves: Vec<(&'a HeadMove, Option<usize>)>,

    context: WorkContext,
    last_work: Option<LastWork>,
    branches: Vec<Branch>,
    commits: Vec<SavedCommit>,
    pull_requests: Vec<PullRequest>,
    cut: BTreeSet<CutList>,
    uses_history: bool,
}

impl<'a> Trail<'a> {
    /// Places the work of a session's transcripts, the first being its own, and of its subagents.
    /// This reads no commit.
    pub fn new(
        session: &'a Session,
        parts: &'a [&'a Work],
        saved: Option<&'a History>,
        repositories: &'a dyn Repositories,
    ) -> Self {
        let mut workspaces = Workspaces::new(session, parts, saved, repositories);
        let mut visits: Vec<_> = parts
            .iter()
            .flat_map(|work| &work.visits)
            .map(|visit| (visit, workspaces.visit(visit)))
            .collect();
        visits.sort_by_key(|(visit, _)| visit.last);
        let moves = parts.iter().flat_map(|work| &work.head_moves);
        let mut head_moves: Vec<_> = moves
            .map(|head_move| {
                (head_move, head_move.folder.as_ref().and_then(|folder| workspaces.of(folder)))
            })
            .collect();
        head_moves.sort_by_key(|(head_move, _)| head_move.position);

        let mut trail = Self {
            parts,
            saved,
            repositories,
            workspaces,
            visits,
            head_moves,
            context: WorkContext::default(),
            last_work: None,
            branches: Vec::new(),
            commits: Vec::new(),
            pull_requests: Vec::new(),
            cut: parts
                .iter()
                .map(|work| &work.cut)
                .chain(saved.map(|saved| &saved.truncated))
                .flatten()
                .copied()
                .collect(),
            uses_history: parts.is_empty(),
        };
        trail.find_commits();
        trail.find_branches();
        trail.find_pull_requests();
        trail.find_context(session);
        trail
    }

    fn find_branches(&mut self) {
        let visited = self.visits.iter().flat_map(|&(visit, workspace)| {
            // The moments in between say nothing new of a checkout that stayed on one branch.
            let reflog = workspace
                .and_then(|index| self.workspaces[index].checkout())
                .map(|checkout| &checkout.reflog);
            let (first, last) = (visit.first.1, visit.last.1);
            let has_stayed = match reflog.zip(first.zip(last)) {
                Some((reflog, (first, last))) => {
                    reflog.stayed(work::second(first)..=work::second(last))
                }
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

    fn find_pull_requests(&mut self) {
        let current = || self.parts.iter().flat_map(|work| &work.pull_requests);
        let only_saved = self
            .saved
            .iter()
            .flat_map(|saved| &saved.pull_requests)
            .filter(|saved| !current().any(|known| known == *saved));
        for pull_request in only_saved.inspect(|_| self.uses_history = true).chain(current()) {
            work::link(&mut self.pull_requests, pull_request, &mut self.cut);
        }
    }

    /// Where the session last worked.
    pub fn context(&self) -> &WorkContext {
        &self.context
    }

    /// The [`context`](Self::context) and the [`pull_requests`](Self::pull_requests), for keeping.
    pub fn into_summary(self) -> (WorkContext, Vec<PullRequest>) {
        (self.context, self.pull_requests)
    }

    /// Whether it changed a file or made a commit.
    pub fn has_modified(&self) -> bool {
        !self.commits.is_empty() || self.visits.iter().any(|(visit, _)| visit.is_modified)
    }

    /// Whether it ran the command that made a branch of this name.
    pub fn has_created_branch(&self, name: &str) -> bool {
        self.head_moves.iter().any(|(head_move, _)| {
            matches!(head_move.made, Made::Branch | Made::Worktree)
                && head_move.branch.as_deref() == Some(name)
        })
    }

    /// False if it certainly used no file at or below `path`, so that its file lists need no loading.
    pub fn may_have_used(&self, path: &Path) -> bool {
        let is_near = |visit: &Visit| {
            visit.has_command
                || visit.folder.starts_with(path)
                || Some(&*visit.folder) == path.parent()
        };
        self.cut.contains(&CutList::Locations)
            || self.visits.iter().any(|(visit, _)| is_near(visit))
    }

    /// The branches that it worked on, the most recent last.
    pub fn branches(&self) -> &[Branch] {
        &self.branches
    }

    /// The pull requests that it created or referenced.
    pub fn pull_requests(&self) -> &[PullRequest] {
        &self.pull_requests
    }

    /// Each workspace that it launched or worked in: its root, and its repository if that is known.
    pub fn workspaces(&self) -> impl Iterator<Item = (&Path, Option<&Path>)> {
        self.workspaces
            .iter()
            .map(|workspace| (workspace.root.as_path(), workspace.repository.as_deref()))
    }

    /// Its work references, with those in its `title` and its branches' names.
    pub fn work_refs(&self, patterns: &WorkRefPatterns, title: Option<&str>) -> Vec<String> {
        let mut found: BTreeSet<String> =
            self.parts.iter().flat_map(|work| &work.work_refs).cloned().collect();
        for text in self
            .branches
            .iter()
            .map(|branch| branch.name.as_str())
            .chain(self.context.branch())
            .chain(title)
        {
            patterns.find(text, |reference| found.extend([reference.to_owned()]));
        }
        found.into_iter().collect()
    }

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
        if checkouts.is_empty() && self.commits.is_empty() && self.pull_requests.is_empty() {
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
            pull_requests: self.pull_requests.clone(),
            truncated,
        })
    }

    /// The full evidence, with the files in `progress` and with commits confirmed against git.
    /// `rivals` are other sessions that may have committed at the same time.
    pub fn evidence(
        &self,
        progress: &[Progress],
        rivals: &[Rival],
        patterns: &WorkRefPatterns,
        title: Option<&str>,
    ) -> Evidence {
        let files = |list: fn(&Progress) -> Vec<&Path>| -> Vec<PathBuf> {
            progress
                .iter()
                .flat_map(list)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(Path::to_owned)
                .collect()
        };
        let mut repositories: Vec<Repository> = Vec::new();
        for SavedCheckout { root, repository, modified } in self.checkouts() {
            match repositories.iter_mut().find(|known| known.path == repository) {
                Some(known) => {
                    known.modified |= modified;
                    known.checkouts.push(root);
                }
                None => repositories.push(Repository {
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

    /// The span in which it made the commits that only the reflog vouches for, if there are any.
    pub fn quiet_commit_span(&self) -> Option<(Timestamp, Timestamp)> {
        let times = || {
            self.commits
                .iter()
                .filter(|commit| commit.proof == CommitProof::Reflog)
                .filter_map(|commit| commit.at)
        };
        times().min().zip(times().max())
    }
}

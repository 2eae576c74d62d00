//! One session's work, placed in checkouts and on branches.

mod authoring;
mod branches;
mod commits;
mod context;
mod report;
mod timeline;
mod workspaces;

use std::collections::BTreeSet;
use std::path::Path;

use towpath_session_model::{PullRequest, Relation, Session, WorkContext};

use crate::authorship::Site;
use crate::history::{LastWork, SavedCommit};
use crate::work::{self, HeadMove, Made, Visit};
use crate::{Branch, CutList, History, Repositories, Work, WorkRefPatterns};
pub use authoring::Authored;
pub use commits::{MadeCommit, Rival};
pub use timeline::{Place, Timeline};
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

    fn find_pull_requests(&mut self) {
        let current = || self.parts.iter().flat_map(|work| &work.pull_requests);
        let only_saved = self
            .saved
            .iter()
            .flat_map(|saved| &saved.pull_requests)
            .filter(|saved| !current().any(|known| known == *saved));
        // A transcript never has those that were found on GitHub.
        let note = |saved: &&PullRequest| self.uses_history |= saved.relation != Relation::OnBranch;
        for pull_request in only_saved.inspect(note).chain(current()) {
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

    /// The same, for a [`Search`](crate::authorship::Search).
    pub fn sites(&self) -> Vec<Site<'_>> {
        // Saved history has only the checkouts that git confirmed, so there may have been others.
        let anywhere = self.parts.is_empty().then_some((Path::new("/"), None));
        let places = self.workspaces().chain(anywhere);
        places.map(|(root, repository)| Site { root, repository }).collect()
    }

    /// Whether a list reached its bound, and so lacks some items.
    pub fn is_cut(&self, list: CutList) -> bool {
        self.cut.contains(&list)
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
}

//! One repository's worktree branches, and the way into comparing and merging them.

mod drawing;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use towpath::documents::{BranchStatus, Branches, Land, Preview};
use towpath::merge::{BranchName, Queued};
use towpath::{Error, Target};
use towpath_render::sheet::Sheet;

use super::compare::Comparison;
use super::merge::{MergeView, Proposal};
use super::task::Task;
use crate::errand::Errand;
use crate::key::Key;
use crate::latest::Latest;
use crate::listing::Listing;
use crate::shell::Shell;
use crate::tab::Hints;
use crate::widgets::{Cursor, Pane};
use crate::work::{Change, ChangeKind, Job};

/// Repositories are looked for in the folders of this many of the newest sessions.
const SESSIONS_CONSULTED: usize = 300;

pub(crate) struct BranchesView {
    cwd: PathBuf,
    repositories: Latest<Vec<PathBuf>, Vec<PathBuf>>,
    current: Option<Repository>,
    /// A preview that leaves the leftovers out, which the survey does not have.
    pub(crate) previewed: Latest<(PathBuf, BranchName, u64), Result<Preview, Error>>,
    /// Rises with each survey, to have that preview made again.
    generation: u64,
    pub(crate) task: Task,
}

#[derive(Default)]
struct Repository {
    path: PathBuf,
    survey: Option<Result<Branches, Error>>,
    order: Option<Result<Land, Error>>,
    mode: Mode,
    /// The first of two to compare.
    marked: Option<BranchName>,
    cursor: Cursor,
    pane: Pane,
}

#[derive(Default)]
enum Mode {
    #[default]
    List,
    Compare(Comparison),
    Merge(MergeView),
}

impl Repository {
    fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    fn branches(&self) -> &[BranchStatus] {
        branches_of(&self.survey)
    }

    fn entries(&self) -> &[Queued] {
        self.order.iter().flatten().next().map_or(&[], |order| &order.report.entries)
    }

    fn selected(&self) -> Option<&BranchStatus> {
        self.branches().get(self.cursor.row)
    }

    fn propose(&self, key: Key) -> Option<Result<Proposal, String>> {
        let order = Vec::from_iter(self.entries().iter().map(|entry| entry.branch.as_str()));
        Some(Ok(match key {
            Key::Char('l') => {
                let branch = self.selected()?.status.branch.as_str();
                if order.contains(&branch) {
                    Proposal::new(
                        ChangeKind::Dequeue,
                        Target::named(branch),
                        format!("Take {branch} out of the land order?"),
                        "The branch stays.",
                    )
                } else {
                    Proposal::new(
                        ChangeKind::Enqueue,
                        Target::named(branch),
                        format!("Add {branch} to the land order?"),
                        "It lands when the order is run.",
                    )
                }
            }
            Key::Char('L') if order.is_empty() => {
                return Some(Err("The land order is empty; l adds a branch.".to_owned()));
            }
            Key::Char('L') => Proposal::new(
                ChangeKind::RunOrder(
                    self.entries().iter().map(|entry| entry.branch.clone()).collect(),
                ),
                Target::default(),
                format!("Land {}?", order.join(", ")),
                "Each is synced and checked first. One that fails goes back to its agent.",
            ),
            Key::Char('u') => Proposal::new(
                ChangeKind::Undo,
                Target::default(),
                "Take back the last landing or deletion in this repository?",
                "A batch goes back as one. It refuses if work has been built on that.",
            ),
            _ => return None,
        }))
    }

    fn press_in_list(&mut self, key: Key, shell: &mut Shell) -> bool {
        let Some(selected) = self.selected().map(|selected| selected.status.branch.clone()) else {
            return false;
        };
        match (key, self.marked.clone()) {
            (Key::Enter, _) => self.mode = Mode::Merge(MergeView::new(selected)),
            (Key::Char('c'), None) => self.marked = Some(selected),
            (Key::Char('c'), Some(marked)) if marked == selected => {
                shell.refuse("Move to the branch to compare it with, and press c again.")
            }
            (Key::Char('c'), Some(marked)) => {
                (self.mode, self.marked) =
                    (Mode::Compare(Comparison::new([marked, selected])), None)
            }
            (Key::Escape, Some(_)) => self.marked = None,
            _ if self.cursor.press(key, branches_of(&self.survey).len()) => {
                self.pane = Pane::default()
            }
            _ => return self.pane.press(key),
        }
        true
    }
}

fn branches_of(survey: &Option<Result<Branches, Error>>) -> &[BranchStatus] {
    survey.iter().flatten().next().map_or(&[], |survey| &survey.branches)
}

fn named<'b>(branches: &'b [BranchStatus], name: &BranchName) -> Option<&'b BranchStatus> {
    branches.iter().find(|branch| branch.status.branch == *name)
}

impl BranchesView {
    pub(crate) fn new(cwd: PathBuf) -> Self {
        Self {
            cwd,
            repositories: Latest::default(),
            current: None,
            previewed: Latest::default(),
            generation: 0,
            task: Task::default(),
        }
    }

    pub(crate) fn repository(&self) -> Option<&Path> {
        self.current.as_ref().map(|current| current.path.as_path())
    }

    /// The first is the likeliest to be wanted.
    pub(crate) fn set_repositories(&mut self, mut found: Vec<PathBuf>) {
        self.current =
            self.current.take().or_else(|| found.first().map(|path| Repository::new(path)));
        found.sort();
        self.repositories.arrive(found);
    }

    pub(crate) fn set_survey(&mut self, repository: &Path, survey: Result<Branches, Error>) {
        let Some(current) = self.current.as_mut().filter(|current| current.path == repository)
        else {
            return;
        };
        let selected = current.selected().map(|selected| selected.status.branch.clone());
        current.survey = Some(survey);
        let branches = branches_of(&current.survey);
        let row =
            branches.iter().position(|branch| Some(&branch.status.branch) == selected.as_ref());
        current.cursor.settle(row, branches.len());
        current.marked.take_if(|marked| named(branches, marked).is_none());
        let is_gone = match &current.mode {
            Mode::List => false,
            Mode::Compare(comparison) => {
                comparison.branches.iter().any(|name| named(branches, name).is_none())
            }
            Mode::Merge(merge) => named(branches, &merge.branch).is_none(),
        };
        if is_gone {
            current.mode = Mode::List;
        }
        self.generation += 1;
    }

    pub(crate) fn set_order(&mut self, repository: &Path, order: Result<Land, Error>) {
        if let Some(current) = self.current.as_mut().filter(|current| current.path == repository) {
            current.order = Some(order);
        }
    }

    pub(crate) fn end_task(&mut self, outcome: Sheet) {
        self.task.end(outcome);
        self.generation += 1;
    }

    pub(crate) fn ask(&mut self, shell: &mut Shell, listing: Option<&Listing>) {
        let sessions =
            listing.iter().flat_map(|listing| &listing.sessions).take(SESSIONS_CONSULTED);
        let worked_in = sessions
            .flat_map(|session| session.context.workspaces.iter().chain(&session.resume_cwd));
        let mut seen = HashSet::new();
        let folders = Vec::from_iter(
            [&self.cwd].into_iter().chain(worked_in).filter(|&folder| seen.insert(folder)).cloned(),
        );
        if self.repositories.want(folders.clone()) {
            shell.start(Job::FindRepositories(folders));
        }
        if let Some(Repository { path, mode: Mode::Merge(merge), .. }) = &self.current
            && !merge.commits_leftovers
            && self.previewed.want((path.clone(), merge.branch.clone(), self.generation))
        {
            shell.start(Job::Preview(path.clone(), merge.target()));
        }
    }

    /// The branch of the merge view, as its options would merge it. None while that is being worked out.
    fn in_merge_view(&self) -> Option<Result<&BranchStatus, &Error>> {
        let current @ Repository { mode: Mode::Merge(merge), .. } = self.current.as_ref()? else {
            return None;
        };
        if merge.commits_leftovers {
            return named(current.branches(), &merge.branch).map(Ok);
        }
        let preview = self
            .previewed
            .answer_if(|(path, branch, _)| *path == current.path && *branch == merge.branch)?;
        Some(preview.as_ref().map(|preview| &preview.branch))
    }

    fn propose(&self, key: Key) -> Option<Result<Proposal, String>> {
        let current = self.current.as_ref()?;
        let proposal = match &current.mode {
            Mode::List => current.propose(key),
            Mode::Merge(merge) => current
                .propose(key)
                .or_else(|| merge.propose(key, &self.in_merge_view()?.ok()?.status)),
            Mode::Compare(_) => None,
        }?;
        Some(if self.task.is_running() {
            Err("Another change is still running; Ctrl-C stops it.".to_owned())
        } else {
            proposal
        })
    }

    pub(crate) fn press(&mut self, key: Key, shell: &mut Shell) -> bool {
        if self.task.press(key) {
            return true;
        }
        let proposal = self.propose(key);
        let Some(current) = &mut self.current else { return false };
        match (proposal, key, &mut current.mode) {
            (Some(Ok(Proposal { kind, target, question })), ..) => {
                let change = Change {
                    repository: current.path.clone(),
                    kind,
                    target,
                    is_stopped: Default::default(),
                };
                shell.confirm(question, Job::Change(change));
            }
            (Some(Err(reason)), ..) => shell.refuse(reason),
            (_, Key::Char('g'), _) => {
                match current.selected().and_then(|selected| selected.sessions.first()) {
                    Some(session) => shell.start(Job::Errand(Errand::Reopen(session.key()))),
                    None => shell.refuse("No session is known to have worked on this branch."),
                }
            }
            (_, Key::Char(']'), Mode::List) => self.cycle(false),
            (_, Key::Char('['), Mode::List) => self.cycle(true),
            (_, _, Mode::List) => return current.press_in_list(key, shell),
            (_, Key::Escape, mode) => *mode = Mode::List,
            (_, _, Mode::Merge(merge)) => return merge.press(key),
            (_, _, Mode::Compare(comparison)) => return comparison.press(key),
        }
        true
    }

    fn known(&self) -> &[PathBuf] {
        self.repositories.answer_if(|_| true).map_or(&[], Vec::as_slice)
    }

    fn cycle(&mut self, is_backwards: bool) {
        let known = self.known();
        let here = known.iter().position(|path| Some(path.as_path()) == self.repository());
        let next = here.map_or(0, |here| {
            (here + if is_backwards { known.len() - 1 } else { 1 }) % known.len()
        });
        if let Some(path) = known.get(next).filter(|_| here != Some(next)) {
            self.current = Some(Repository::new(path));
        }
    }

    pub(crate) fn hints(&self) -> Hints {
        self.task.hints().unwrap_or(match &self.current {
            Some(Repository { mode: Mode::Merge(_), .. }) => MergeView::HINTS,
            Some(Repository { mode: Mode::Compare(_), .. }) => Comparison::HINTS,
            Some(Repository { marked: Some(_), .. }) => {
                &[("?", "keys"), ("↑ ↓", "choose the other"), ("c", "compare"), ("Esc", "unmark")]
            }
            _ => &[
                ("?", "keys"),
                ("Enter", "merge view"),
                ("c", "compare"),
                ("l", "order"),
                ("L", "land"),
                ("[ ]", "repository"),
                ("q", "quit"),
            ],
        })
    }
}

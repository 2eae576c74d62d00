//! One repository's worktree branches, and the way into comparing and merging them.

mod agents;
mod drawing;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use towpath::documents::{BranchStatus, Branches, Land};
use towpath::merge::{BranchName, Queued};
use towpath::{Error, Target};
use towpath_render::branches::need;
use towpath_render::sheet::Sheet;
use towpath_render::text::count;

use super::compare::Comparison;
use super::merge::{MergeView, Proposal};
use super::task::Task;
use crate::errand::Errand;
use crate::key::Key;
use crate::latest::Latest;
use crate::listing::Listing;
use crate::message::Inspection;
use crate::shell::Shell;
use crate::tab::Hints;
use crate::widgets::{Cursor, Pane};
use crate::work::{Change, ChangeKind, Job};
use agents::Draft;

/// Repositories are looked for in the folders of this many of the newest sessions.
const SESSIONS_CONSULTED: usize = 300;
const STILL_RUNNING: &str = "Another change is still running; Ctrl-C stops it.";

pub(crate) struct BranchesView {
    cwd: PathBuf,
    repositories: Latest<Vec<PathBuf>, Vec<PathBuf>>,
    current: Option<Repository>,
    /// The commits and the diff, which the survey does not have.
    pub(crate) previewed: Latest<(PathBuf, Target, u64), Result<Inspection, Error>>,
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
    draft: Option<Draft>,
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
                "Each is checked first. One that fails goes back to its agent.",
            ),
            Key::Char('u') => Proposal::new(
                ChangeKind::Undo,
                Target::default(),
                "Take back the last landing, rebase or deletion in this repository?",
                "A batch goes back as one. It refuses if work has been built on that.",
            ),
            Key::Char('x') => {
                let branch = self.selected()?.status.branch.as_str();
                let consequence = "If that would lose anything, you are told what and asked again.";
                Proposal::new(
                    ChangeKind::Remove,
                    Target::named(branch),
                    format!("Remove {branch} and its worktree?"),
                    consequence,
                )
            }
            Key::Char('p') => {
                let BranchStatus { status, pull_request, .. } = self.selected()?;
                let open = pull_request.as_ref().filter(|seen| seen.pull.state.is_open());
                let then = open
                    .map_or(format!("open a pull request into {}", status.base), |seen| {
                        format!("update {}", seen.pull.name)
                    });
                let mut target = Target::named(status.branch.as_str());
                target.only_commits =
                    matches!(&self.mode, Mode::Merge(merge) if !merge.commits_leftovers);
                let consequence = match status.uncommitted.len() {
                    files @ 1.. if !target.only_commits => {
                        format!("It commits {} first.", count(files, "uncommitted file"))
                    }
                    _ => "Only what is committed is pushed.".to_owned(),
                };
                Proposal::new(
                    ChangeKind::PullRequest,
                    target,
                    format!("Push {}, and {then}?", status.branch),
                    consequence,
                )
            }
            _ => return None,
        }))
    }

    fn press_in_list(&mut self, key: Key, shell: &mut Shell) -> bool {
        if key == Key::Char('n') {
            self.draft = Some(Draft::for_new_agent());
            return true;
        }
        let Some(branch) = branches_of(&self.survey).get(self.cursor.row) else { return false };
        let selected = branch.status.branch.clone();
        match (key, self.marked.clone()) {
            (Key::Char('w'), _) => {
                self.draft = Draft::for_agent_on(branch).map_err(|reason| shell.refuse(reason)).ok()
            }
            (Key::Char('h'), marked) => {
                match agents::hand_over(
                    &self.path,
                    branch,
                    marked.and_then(|marked| named(self.branches(), &marked)),
                ) {
                    Ok(errand) => shell.start(Job::Errand(errand)),
                    Err(reason) => shell.refuse(reason),
                }
                self.marked = None;
            }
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

    pub(crate) fn set_survey(&mut self, repository: &Path, mut survey: Result<Branches, Error>) {
        let Some(current) = self.current.as_mut().filter(|current| current.path == repository)
        else {
            return;
        };
        let selected = current.selected().map(|selected| selected.status.branch.clone());
        survey.iter_mut().for_each(|survey| survey.branches.sort_by_key(need));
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
            && self.previewed.want((path.clone(), merge.target(), self.generation))
        {
            shell.start(Job::Preview(path.clone(), merge.target()));
        }
    }

    fn inspection(&self) -> Option<&Result<Inspection, Error>> {
        let current @ Repository { mode: Mode::Merge(merge), .. } = self.current.as_ref()? else {
            return None;
        };
        self.previewed
            .answer_if(|(path, target, _)| *path == current.path && *target == merge.target())
    }

    /// The branch of the merge view, as its options would merge it. None while that is being worked out.
    fn in_merge_view(&self) -> Option<Result<&BranchStatus, &Error>> {
        let current @ Repository { mode: Mode::Merge(merge), .. } = self.current.as_ref()? else {
            return None;
        };
        let inspected = self
            .inspection()
            .map(|answer| answer.as_ref().map(|inspection| &inspection.preview.branch));
        inspected.or_else(|| {
            named(current.branches(), &merge.branch).filter(|_| merge.commits_leftovers).map(Ok)
        })
    }

    pub(crate) fn is_typing(&self) -> bool {
        self.current.as_ref().is_some_and(|current| current.draft.is_some())
    }

    pub(crate) fn paste(&mut self, text: &str) {
        self.current
            .iter_mut()
            .flat_map(|current| &mut current.draft)
            .for_each(|draft| draft.input.paste(text));
    }

    /// For a job that needs no question first. False if it cannot start yet.
    fn begin(&mut self, job: Job, shell: &mut Shell) -> bool {
        if matches!(job, Job::Change(_)) && self.task.is_running() {
            shell.refuse(STILL_RUNNING);
            return false;
        }
        self.task.begin(&job);
        shell.start(job);
        true
    }

    fn press_in_draft(&mut self, key: Key, shell: &mut Shell) {
        let job = self
            .current
            .as_mut()
            .and_then(|current| current.draft.as_mut()?.press(key, &current.path));
        if key == Key::Escape || job.is_some_and(|job| self.begin(job, shell)) {
            self.current.iter_mut().for_each(|current| current.draft = None);
        }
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
        Some(if self.task.is_running() { Err(STILL_RUNNING.to_owned()) } else { proposal })
    }

    pub(crate) fn press(&mut self, key: Key, shell: &mut Shell) -> bool {
        if self.is_typing() {
            self.press_in_draft(key, shell);
            return true;
        }
        if self.task.press(key) {
            return true;
        }
        let proposal = self.propose(key);
        let Some(current) = &mut self.current else { return false };
        match (proposal, key, &mut current.mode) {
            (Some(Ok(Proposal { kind, target, question })), ..) => {
                shell.confirm(question, Job::Change(Change::new(&current.path, kind, target)));
            }
            (Some(Err(reason)), ..) => shell.refuse(reason),
            (_, Key::Char('g'), _) => {
                match current.selected().and_then(|selected| selected.sessions.first()) {
                    Some(session) => shell.start(Job::Errand(Errand::Reopen(session.key()))),
                    None => shell.refuse("No session is known to have worked on this branch."),
                }
            }
            (_, Key::Char('f'), _) => {
                let fetch = Change::new(&current.path, ChangeKind::Fetch, Target::default());
                self.begin(Job::Change(fetch), shell);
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
            Some(Repository { draft: Some(draft), .. }) => draft.hints(),
            Some(Repository { mode: Mode::Merge(_), .. }) => MergeView::HINTS,
            Some(Repository { mode: Mode::Compare(_), .. }) => Comparison::HINTS,
            Some(Repository { marked: Some(_), .. }) => &[
                ("?", "keys"),
                ("↑ ↓", "choose the other"),
                ("c", "compare"),
                ("h", "hand over its reply"),
                ("Esc", "unmark"),
            ],
            _ => &[
                ("?", "keys"),
                ("Enter", "merge view"),
                ("n", "start"),
                ("w", "message"),
                ("p", "PR"),
                ("x", "remove"),
                ("L", "land"),
                ("q", "quit"),
            ],
        })
    }
}

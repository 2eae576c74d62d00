//! One tool call, from its start to its outcome.

use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::{Deserialize, Serialize};
use towpath_command_evidence::{self as shell, Effects, GitAction, output};
use towpath_session_model::{Position, Text, Timestamp, ToolOutcome};

use crate::digest::Digest;
use crate::pull_requests::Opening;
use crate::work::{self, CommitRun, HeadMove, MAX_PATH_BYTES, Made, Unprinted};
use crate::{CutList, Work};

/// A program that prints more commit lines than this is showing a log, or running tests.
const MAX_HIDDEN_COMMITS: usize = 4;

/// What a call will have done if it succeeds, and what its output has said so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Operation {
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) has_unknown_location: bool,
    pub(crate) is_command: bool,
    /// Each with whether success proves it.
    pub(crate) reads: Vec<(PathBuf, bool)>,
    pub(crate) writes: Vec<PathBuf>,
    /// The folders in which git is proven to have worked.
    pub(crate) git_folders: Vec<PathBuf>,
    head_calls: Vec<HeadCall>,
    may_hide_commits: bool,
    /// The subjects that its text gives.
    subjects: Vec<Digest>,
    pub(crate) opening: Opening,

    printed_commits: Vec<PrintedCommit>,
    switched_to: Option<String>,
    found_nothing_to_commit: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct PrintedCommit {
    id: String,
    branch: Option<String>,
    subject: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct HeadCall {
    folder: Option<PathBuf>,
    kind: HeadCallKind,
    is_proven: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum HeadCallKind {
    Commit {
        is_quiet: bool,
        is_amend: bool,
    },
    /// Any number of new ones.
    Commits,
    Replay,
    Merge,
    /// With its new branch.
    Worktree(Option<String>),
    /// With the branch, if success proves it.
    Switch {
        branch: Option<String>,
        creates: bool,
    },
}

impl HeadCall {
    fn prints_commits(&self) -> bool {
        matches!(self.kind, HeadCallKind::Commit { is_quiet: false, .. }) || self.makes_many()
    }

    fn makes_many(&self) -> bool {
        matches!(self.kind, HeadCallKind::Commits | HeadCallKind::Replay)
    }
}

impl Operation {
    pub(crate) fn opening_pull_request() -> Self {
        Self { opening: Opening::one(), ..Self::default() }
    }

    pub(crate) fn on_files(
        files: &[Text<'_>],
        base: Option<&Path>,
        home: Option<&Path>,
        is_write: bool,
    ) -> Self {
        let paths: Vec<PathBuf> =
            files.iter().filter_map(|file| resolve_file(*file, base, home)).collect();
        let mut operation =
            Self { has_unknown_location: paths.len() < files.len().max(1), ..Self::default() };
        operation.folders =
            paths.iter().filter_map(|path| path.parent()).map(Path::to_owned).collect();
        if is_write {
            operation.writes = paths;
        } else {
            operation.reads = paths.into_iter().map(|path| (path, true)).collect();
        }
        operation
    }

    /// What the command merely names is noted in `work` at once, since that holds however it ends.
    pub(crate) fn of_command(effects: Effects, work: &mut Work) -> Self {
        let mut operation = Self {
            folders: effects.locations,
            has_unknown_location: effects.has_unknown_location,
            is_command: true,
            reads: effects.reads.into_iter().map(|read| (read.path, read.is_proven)).collect(),
            may_hide_commits: effects.may_hide_commits,
            subjects: effects
                .commit_subjects
                .iter()
                .map(|subject| Digest::of_line(subject))
                .collect(),
            opening: Opening::of_command(effects.pull_request_calls, work),
            ..Self::default()
        };
        for mut call in effects.git_calls {
            call.commit_ids.iter().for_each(|id| work.mention(id, true));
            operation.git_folders.extend(call.folder.clone().filter(|_| call.is_proven));
            let kind = match call.action {
                GitAction::Commit { is_quiet, is_amend, .. } => {
                    HeadCallKind::Commit { is_quiet, is_amend }
                }
                GitAction::Commits => HeadCallKind::Commits,
                GitAction::Replay => HeadCallKind::Replay,
                GitAction::AddWorktree { path, new_branch, .. } if call.is_proven => {
                    call.folder = shell::resolve(call.folder.as_deref(), path);
                    HeadCallKind::Worktree(new_branch)
                }
                GitAction::Merge => HeadCallKind::Merge,
                GitAction::Switch { branch, creates, .. } => {
                    HeadCallKind::Switch { branch: branch.filter(|_| call.is_proven), creates }
                }
                _ => continue,
            };
            operation.head_calls.push(HeadCall {
                folder: call.folder,
                kind,
                is_proven: call.is_proven,
            });
        }
        operation
    }

    /// Most output is never decoded, because nothing in it could change the evidence.
    pub(crate) fn needs_output(&self, output: Text<'_>) -> bool {
        !self.head_calls.is_empty()
            || self.opening.is_attempted()
            || (self.may_hide_commits && output::may_have_commit_line(output.as_written()))
    }

    /// Drops the reads that success does not prove, if the output has a complaint about any file.
    pub(crate) fn check_reads(&mut self, output: Text<'_>) {
        let complaints = ["No such file or directory", "Permission denied", "Is a directory"];
        let is_printed =
            |complaint: &&str| memmem::find(output.as_written(), complaint.as_bytes()).is_some();
        if self.reads.iter().any(|(_, is_proven)| !is_proven) && complaints.iter().any(is_printed) {
            self.reads.retain(|(_, is_proven)| *is_proven);
        }
    }

    pub(crate) fn read_output(&mut self, text: &str, commit_hint: &str) {
        if self.opening.is_attempted() {
            self.opening.read_output(text);
        }
        if self.head_calls.is_empty() && !self.may_hide_commits {
            return;
        }
        let known = self.printed_commits.len();
        for line in output::commit_lines(text).take(work::MAX_COMMITS) {
            if !self.printed_commits.iter().any(|known| known.id == line.id) {
                self.printed_commits.push(PrintedCommit {
                    id: line.id.to_owned(),
                    branch: line.branch.map(str::to_owned),
                    subject: Some(Digest::of_line(line.subject)),
                });
            }
        }
        if self.printed_commits.len() == known && output::is_commit_id(commit_hint) {
            self.printed_commits.push(PrintedCommit {
                id: commit_hint.to_owned(),
                branch: None,
                subject: None,
            });
        }
        self.switched_to =
            output::switched_branches(text).last().map(str::to_owned).or(self.switched_to.take());
        self.found_nothing_to_commit |=
            ["nothing to commit", "no changes added to commit", "nothing added to commit"]
                .iter()
                .any(|note| text.contains(note));
    }

    pub(crate) fn prints_commits(&self) -> bool {
        self.head_calls.iter().any(HeadCall::prints_commits)
    }

    /// In a command that both commits and replays, only the subject tells which did what.
    fn is_copy(&self, commit: &PrintedCommit) -> bool {
        let replays = self.head_calls.iter().any(|call| call.kind == HeadCallKind::Replay);
        replays && commit.subject.is_none_or(|subject| !self.subjects.contains(&subject))
    }

    pub(crate) fn record_commit_run(
        &self,
        work: &mut Work,
        started: Option<Timestamp>,
        ended: Option<Timestamp>,
        outcome: ToolOutcome,
    ) {
        let Some((started, ended)) = started.zip(ended) else { return };
        // It failed before it committed, unless git was told to keep quiet.
        let is_quiet =
            |call: &HeadCall| matches!(call.kind, HeadCallKind::Commit { is_quiet: true, .. });
        if outcome == ToolOutcome::Failed
            && self.printed_commits.is_empty()
            && !self.head_calls.iter().any(is_quiet)
        {
            return;
        }
        let is_log = !self.prints_commits() && self.printed_commits.len() > MAX_HIDDEN_COMMITS;
        let own = self.printed_commits.iter().filter(|commit| !is_log && !self.is_copy(commit));
        let (printed, mut subjects): (Vec<_>, Vec<_>) =
            own.filter_map(|commit| Some((commit.id.clone(), commit.subject?))).unzip();
        subjects.extend(&self.subjects);
        if subjects.is_empty() {
            return;
        }
        let mut commits = self.head_calls.iter().filter_map(|call| match call.kind {
            HeadCallKind::Commit { is_amend, .. } => Some(is_amend),
            _ => None,
        });
        let is_amend = commits.next().unwrap_or(false);
        let subjects = subjects.into_iter().collect();
        work.commit_runs.push(CommitRun { started, ended, subjects, printed, is_amend });
        work::keep_newest(
            &mut work.commit_runs,
            work::MAX_COMMITS,
            CutList::Commits,
            &mut work.cut,
        );
    }

    /// A command that failed may still have committed, so this does not wait for success.
    pub(crate) fn record_head_moves(
        &self,
        work: &mut Work,
        position: Position,
        ended: Option<Timestamp>,
        outcome: ToolOutcome,
    ) {
        let has_succeeded = outcome == ToolOutcome::Succeeded;
        let head_move = |call: &HeadCall, branch: Option<&String>, made| HeadMove {
            folder: call.folder.clone(),
            position,
            ended,
            branch: branch.cloned(),
            made,
            is_doubtful: !has_succeeded || (self.found_nothing_to_commit && !call.is_proven),
        };
        let printers: Vec<&HeadCall> =
            self.head_calls.iter().filter(|call| call.prints_commits()).collect();
        let printed = if self.head_calls.is_empty() { &[] } else { &self.printed_commits[..] };
        // More lines than commits means that something printed an old log, and no line is proof.
        let is_believable =
            printed.len() <= printers.len() || printers.iter().any(|call| call.makes_many());
        if !is_believable {
            printed.iter().for_each(|commit| work.mention(&commit.id, true));
        }
        let printed = if is_believable { printed } else { &[] };
        for (index, commit) in printed.iter().enumerate() {
            let mut call = printers[index.min(printers.len() - 1)].clone();
            if printed.len() != printers.len()
                && printers.iter().any(|other| other.folder != call.folder)
            {
                call.folder = None;
            }
            let is_amend = printed.len() == printers.len()
                && matches!(call.kind, HeadCallKind::Commit { is_amend: true, .. });
            work.move_head(head_move(
                &call,
                commit.branch.as_ref(),
                Made::Commit { id: commit.id.clone(), is_amend, is_copy: self.is_copy(commit) },
            ));
        }

        let may_be_hidden = printed.len() < printers.len() && outcome != ToolOutcome::Failed;
        let found_nothing = self.found_nothing_to_commit && outcome == ToolOutcome::Failed;
        let switches =
            self.head_calls.iter().filter(|call| matches!(call.kind, HeadCallKind::Switch { .. }));
        let last_switch = switches.clone().next_back();
        for call in self
            .head_calls
            .iter()
            .filter(|call| call.folder.is_some() && outcome != ToolOutcome::Stopped)
        {
            let (branch, made) = match &call.kind {
                HeadCallKind::Commit { is_quiet, .. }
                    if (*is_quiet && !found_nothing) || may_be_hidden =>
                {
                    (None, Made::Unprinted(Unprinted::Commit))
                }
                HeadCallKind::Replay if may_be_hidden => (None, Made::Unprinted(Unprinted::Replay)),
                HeadCallKind::Commits if may_be_hidden => {
                    (None, Made::Unprinted(Unprinted::Revert))
                }
                HeadCallKind::Worktree(branch) if has_succeeded => {
                    (branch.as_ref(), Made::Worktree)
                }
                HeadCallKind::Merge => (None, Made::Unprinted(Unprinted::Merge)),
                HeadCallKind::Switch { branch, creates } => {
                    let is_last = last_switch.is_some_and(|last| std::ptr::eq(last, call));
                    match branch
                        .as_ref()
                        .filter(|_| has_succeeded)
                        .or(self.switched_to.as_ref().filter(|_| is_last))
                    {
                        Some(branch) => {
                            (Some(branch), if *creates { Made::Branch } else { Made::Nothing })
                        }
                        None if has_succeeded => (None, Made::Nothing),
                        None => continue,
                    }
                }
                _ => continue,
            };
            work.move_head(head_move(call, branch, made));
        }
    }
}

/// The absolute path of a file that a tool was given.
pub(crate) fn resolve_file(
    file: Text<'_>,
    base: Option<&Path>,
    home: Option<&Path>,
) -> Option<PathBuf> {
    let file = file.non_empty()?.head(MAX_PATH_BYTES);
    match file.strip_prefix("~/") {
        Some(below) => shell::resolve(home, below),
        None => shell::resolve(base, &*file).filter(|_| !file.starts_with('~')),
    }
}

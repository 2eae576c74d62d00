//! One tool call, from its start to its outcome.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use towpath_command_evidence::{self as shell, Effects, GitAction, PullRequestCall, output};
use towpath_session_model::{Position, PullRequest, Relation, Text, Timestamp, ToolOutcome};

use crate::Work;
use crate::work::{self, HeadMove, MAX_PATH_BYTES, Made, Unprinted};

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
    /// Whether it ends in `gh pr create`, if it has one at all.
    pub(crate) ends_in_create: Option<bool>,

    /// Each commit line's id and branch.
    printed_commits: Vec<(String, Option<String>)>,
    switched_to: Option<String>,
    found_nothing_to_commit: bool,
    pub(crate) printed_pull_request: Option<String>,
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
        matches!(self.kind, HeadCallKind::Commit { is_quiet: false, .. } | HeadCallKind::Replay)
    }
}

impl Operation {
    pub(crate) fn on_files(files: &[Text<'_>], base: Option<&Path>, is_write: bool) -> Self {
        let resolve = |file: &Text<'_>| {
            let file = file.non_empty()?.head(MAX_PATH_BYTES);
            shell::resolve(base, &*file).filter(|_| !file.starts_with('~'))
        };
        let paths: Vec<PathBuf> = files.iter().filter_map(resolve).collect();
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
            ..Self::default()
        };
        for mut call in effects.git_calls {
            call.commit_ids.iter().for_each(|id| work.mention(id, true));
            operation.git_folders.extend(call.folder.clone().filter(|_| call.is_proven));
            let kind = match call.action {
                GitAction::Commit { is_quiet, is_amend, .. } => {
                    HeadCallKind::Commit { is_quiet, is_amend }
                }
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
        for call in effects.pull_request_calls {
            match call {
                PullRequestCall::Create { is_last, .. } => operation.ends_in_create = Some(is_last),
                PullRequestCall::ActOn(url) => work::link(
                    &mut work.pull_requests,
                    &PullRequest::new(url, Relation::Referenced),
                    &mut work.cut,
                ),
            }
        }
        operation
    }

    /// Most output is never decoded, because nothing in it could change the evidence.
    pub(crate) fn needs_output(&self) -> bool {
        !self.head_calls.is_empty()
            || self.ends_in_create.is_some()
            || self.reads.iter().any(|(_, is_proven)| !is_proven)
    }

    pub(crate) fn read_output(&mut self, text: &str, commit_hint: &str) {
        if text.contains("No such file or directory")
            || text.contains("Permission denied")
            || text.contains("Is a directory")
        {
            self.reads.retain(|(_, is_proven)| *is_proven);
        }
        if self.ends_in_create.is_some() {
            self.printed_pull_request = output::created_pull_request(text)
                .map(str::to_owned)
                .or(self.printed_pull_request.take());
        }
        if self.head_calls.is_empty() {
            return;
        }
        let known = self.printed_commits.len();
        for line in output::commit_lines(text).take(work::MAX_COMMITS) {
            if !self.printed_commits.iter().any(|(id, _)| id == line.id) {
                self.printed_commits.push((line.id.to_owned(), line.branch.map(str::to_owned)));
            }
        }
        if self.printed_commits.len() == known && output::is_commit_id(commit_hint) {
            self.printed_commits.push((commit_hint.to_owned(), None));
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
        let printed = &self.printed_commits;
        // More lines than commits means that something printed an old log, and no line is proof.
        let is_believable = printed.len() <= printers.len()
            || printers.iter().any(|call| call.kind == HeadCallKind::Replay);
        if !is_believable {
            printed.iter().for_each(|(id, _)| work.mention(id, true));
        }
        let printed = if is_believable { &printed[..] } else { &[] };
        for (index, (id, branch)) in printed.iter().enumerate() {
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
                branch.as_ref(),
                Made::Commit { id: id.clone(), is_amend },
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

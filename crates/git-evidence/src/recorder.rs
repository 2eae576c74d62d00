//! From a transcript's events to its [`Work`].

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use towpath_command_evidence as shell;
use towpath_command_evidence::output::{self, CommitLine};
use towpath_session_model::{
    Event, Ledger, Observer, Position, PullRequest, Receipt, Relation, Text, Timestamp, ToolAction,
    ToolCall, ToolOutcome,
};

use crate::operation::Operation;
use crate::work::{self, MAX_ITEMS, MAX_PATH_BYTES, RecordedBranch, Visit};
use crate::{CutList, Work, WorkRefPatterns};

const MAX_FILES: usize = 4096;
/// How much of a message is searched for references, and of an output for receipts.
const MESSAGE_BYTES: usize = 64 << 10;
const OUTPUT_BYTES: usize = 1 << 20;

/// The large part of a recording: the files, and the calls that are still waiting for a result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecorderState {
    ledger: Ledger<Operation>,
    project: Option<PathBuf>,
    files_read: BTreeSet<String>,
    files_modified: BTreeSet<String>,
}

impl RecorderState {
    /// The absolute paths of the files that were read.
    pub fn files_read(&self) -> impl Iterator<Item = &Path> {
        self.files_read.iter().map(Path::new)
    }

    /// The absolute paths of the files that were created, changed, moved or deleted by a file tool.
    pub fn files_modified(&self) -> impl Iterator<Item = &Path> {
        self.files_modified.iter().map(Path::new)
    }
}

/// Folds events into [`Work`]. It can stop after any event and go on later from what it returned.
pub struct Recorder<'p> {
    work: Work,
    progress: RecorderState,
    patterns: &'p WorkRefPatterns,
    content: bool,
}

impl<'p> Recorder<'p> {
    /// Goes on from an earlier recording, or from the defaults. Prompts and replies are searched
    /// for references only with `content`.
    pub fn new(
        work: Work,
        progress: RecorderState,
        patterns: &'p WorkRefPatterns,
        content: bool,
    ) -> Self {
        Self { work, progress, patterns, content }
    }

    /// The recording so far.
    pub fn finish(self) -> (Work, RecorderState) {
        (self.work, self.progress)
    }

    fn start(&mut self, at: Option<Timestamp>, call: &ToolCall<'_>) {
        let Self { work, progress: RecorderState { ledger, project, .. }, .. } = self;
        let cwd = call.cwd.head(MAX_PATH_BYTES);
        let base = Some(Path::new(&*cwd)).filter(|cwd| cwd.is_absolute()).or(project.as_deref());
        // A harness's own list of what a patch changed is better than a reading of the call.
        if let (ToolAction::Write(files), Some(pending)) = (call.action, ledger.pending(call.id)) {
            *pending = Operation::on_files(files, base, true);
        }
        let position = ledger.start(at, call, || match call.action {
            // One character over the limit is enough for the script to be refused.
            ToolAction::Shell(script) => Operation::of_command(
                shell::of_script(&script.head(shell::MAX_SCRIPT_BYTES + 4), base),
                work,
            ),
            ToolAction::Exec(argv) => {
                let argv: Vec<_> =
                    argv.iter().map(|word| word.head(shell::MAX_SCRIPT_BYTES + 4)).collect();
                Operation::of_command(shell::of_argv(&argv, base), work)
            }
            ToolAction::Read(file) => Operation::on_files(&[file], base, false),
            ToolAction::Write(files) => Operation::on_files(files, base, true),
            _ => Operation::of_command(shell::Effects::unknown(), work),
        });
        work.latest = work.latest.max(position);
    }

    fn receive(&mut self, at: Option<Timestamp>, receipt: &Receipt<'_>) {
        let Some(operation) = self.progress.ledger.pending(receipt.call) else { return };
        if operation.needs_output() {
            let output = receipt.output.head(OUTPUT_BYTES);
            operation.read_output(&output, &receipt.commit_hint.head(64));
            if operation.prints_commits() {
                for CommitLine { subject, .. } in output::commit_lines(&output) {
                    self.patterns.find(subject, |reference| self.work.refer(reference));
                }
            }
        }
        if receipt.outcome == ToolOutcome::Pending {
            return;
        }
        let Some((position, operation)) = self.progress.ledger.finish(receipt.call) else { return };
        operation.record_head_moves(&mut self.work, position, at, receipt.outcome);
        if receipt.outcome == ToolOutcome::Succeeded {
            self.record_success(operation, position, at);
        }
    }

    fn record_success(&mut self, operation: Operation, position: Position, at: Option<Timestamp>) {
        let work = &mut self.work;
        for folder in operation.folders {
            let first = (position, at);
            let last = (position, at);
            let has_git = operation.git_folders.contains(&folder);
            work.visit(Visit {
                folder,
                first,
                last,
                between: Vec::new(),
                is_modified: !operation.writes.is_empty(),
                has_command: operation.is_command,
                has_git,
            });
        }
        if operation.has_unknown_location {
            work.latest_doubt = work.latest_doubt.max(Some(position));
        }
        if let Some((url, is_last)) = operation.printed_pull_request.zip(operation.ends_in_create) {
            let relation = if is_last { Relation::Created } else { Relation::Referenced };
            work::link(&mut work.pull_requests, &PullRequest::new(url, relation), &mut work.cut);
        }
        let mut add = |files: &mut BTreeSet<String>, file: PathBuf| {
            let file = file.to_string_lossy().into_owned();
            if files.len() < MAX_FILES || files.contains(&file) {
                files.insert(file)
            } else {
                work.cut.insert(CutList::Files)
            };
        };
        operation.reads.into_iter().for_each(|(file, _)| add(&mut self.progress.files_read, file));
        operation.writes.into_iter().for_each(|file| add(&mut self.progress.files_modified, file));
    }

    fn record_branch(&mut self, since: Option<Timestamp>, name: Text<'_>) {
        let work = &mut self.work;
        let project = &self.progress.project;
        let is_same = |last: &RecordedBranch| {
            last.name.as_deref().unwrap_or_default().as_bytes() == name.as_written()
                && last.project.as_ref().map(|project| project.as_os_str())
                    == project.as_ref().map(|project| project.as_os_str())
        };
        if !work.recorded_branches.last().is_some_and(is_same) {
            let name = name.non_empty().map(|name| name.head(MAX_PATH_BYTES).into_owned());
            work.recorded_branches.push(RecordedBranch { since, project: project.clone(), name });
            work::keep_newest(
                &mut work.recorded_branches,
                MAX_ITEMS,
                CutList::Branches,
                &mut work.cut,
            );
        }
    }

    fn read_prompt(&mut self, text: &str) {
        let work = &mut self.work;
        for url in output::pull_request_urls(text) {
            work::link(
                &mut work.pull_requests,
                &PullRequest::new(url, Relation::Referenced),
                &mut work.cut,
            );
        }
        let words = text.split(|character: char| {
            !character.is_ascii_alphanumeric() && character != '-' && character != '_'
        });
        // No longer than a short id: a 40-digit word may be a secret, and this much finds the commit.
        let ids = words.filter(|word| {
            word.len() <= 40
                && output::is_commit_id(word)
                && !word.bytes().all(|byte| byte.is_ascii_digit())
        });
        ids.for_each(|id| work.mention(&id[..id.len().min(10)], false));
    }
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        let folder = |text: Text<'_>| shell::resolve(None, &*text.head(MAX_PATH_BYTES));
        match event {
            Event::Call(call) if !matches!(call.action, ToolAction::Other) => self.start(at, &call),
            Event::Receipt(receipt) => self.receive(at, &receipt),
            Event::Folder(cwd) if self.progress.project.is_none() => {
                self.progress.project = folder(cwd)
            }
            Event::Relocated(cwd) => {
                self.progress.project = folder(cwd).or(self.progress.project.take())
            }
            Event::Branch(name) => self.record_branch(at, name),
            Event::Reply(text) if !self.patterns.may_be_in(text) => {}
            Event::Prompt(text) | Event::Reply(text) if self.content => {
                let text = text.head(MESSAGE_BYTES);
                self.patterns.find(&text, |reference| self.work.refer(reference));
                if matches!(event, Event::Prompt(_)) {
                    self.read_prompt(&text);
                }
            }
            _ => {}
        }
    }
}

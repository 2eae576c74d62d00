//! From a transcript's events to its [`Work`].

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use towpath_command_evidence as shell;
use towpath_command_evidence::output::{self, CommitLine};
use towpath_session_model::{
    Event, FileEdit, Ledger, Observer, Position, Receipt, Relation, Text, Timestamp, ToolAction,
    ToolCall, ToolOutcome,
};

use crate::edits::EditLog;
use crate::operation::{Operation, resolve_file};
use crate::work::{self, MAX_ITEMS, MAX_PATH_BYTES, RecordedBranch, Visit};
use crate::{CutList, Edit, Work, WorkRefPatterns, pull_requests};

const MAX_FILES_READ: usize = 4096;
/// How much of a message is searched for references, and of an output for receipts.
const MESSAGE_BYTES: usize = 64 << 10;
const OUTPUT_BYTES: usize = 1 << 20;

/// The large part of a recording: the files, the edits, and the calls that are waiting for a result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecorderState {
    ledger: Ledger<Operation>,
    project: Option<PathBuf>,
    files_read: BTreeSet<String>,
    files_modified: BTreeSet<String>,
    /// None unless they are followed, which makes a recording a quarter slower.
    edits: Option<EditLog>,
}

impl RecorderState {
    /// The start of a recording that keeps a digest of each edited line. The default does not.
    pub fn following_edits() -> Self {
        Self { edits: Some(EditLog::default()), ..Self::default() }
    }

    /// Whether it is such a recording.
    pub fn follows_edits(&self) -> bool {
        self.edits.is_some()
    }

    /// The edits that succeeded, in order, if they were followed.
    pub fn into_edits(self) -> Option<Vec<Edit>> {
        Some(self.edits?.done)
    }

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
    home: Option<&'p Path>,
    is_scratch: &'p dyn Fn(&Path) -> bool,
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
        Self { work, progress, patterns, content, home: None, is_scratch: &|_| false }
    }

    /// The same, for a user whose `~` is this folder.
    #[must_use]
    pub fn with_home(self, home: Option<&'p Path>) -> Self {
        Self { home, ..self }
    }

    /// The same, for a harness that gives its agents these folders for plans and scratch files. Work
    /// there is in no workspace, unless git ran there.
    #[must_use]
    pub fn with_scratch(self, is_scratch: &'p dyn Fn(&Path) -> bool) -> Self {
        Self { is_scratch, ..self }
    }

    /// The recording so far.
    pub fn finish(self) -> (Work, RecorderState) {
        (self.work, self.progress)
    }

    fn start(&mut self, at: Option<Timestamp>, call: &ToolCall<'_>) {
        let Self {
            work, progress: RecorderState { ledger, project, .. }, home, is_scratch, ..
        } = self;
        let cwd = call.cwd.head(MAX_PATH_BYTES);
        let base = Some(Path::new(&*cwd)).filter(|cwd| cwd.is_absolute()).or(project.as_deref());
        let describe = |work: &mut Work| {
            let mut operation = operation_of(call.action, base, *home, work);
            let folders = operation.folders.len();
            let is_aside = |folder: &Path| {
                !operation.git_folders.iter().any(|known| known == folder)
                    && is_aside(folder, *is_scratch, project.as_deref(), work)
            };
            operation.folders.retain(|folder| !is_aside(folder));
            if operation.folders.len() < folders {
                operation.writes.retain(|file| !file.parent().is_some_and(is_aside));
                operation.reads.retain(|(file, _)| !file.parent().is_some_and(is_aside));
            }
            operation
        };
        // A harness's own list of what a patch changed is better than a reading of the call.
        if let (ToolAction::Write(_), Some(pending)) = (call.action, ledger.pending(call.id)) {
            *pending = describe(work);
        }
        let mut is_in_workspace = false;
        let position = ledger.start(at, call, || {
            let operation = describe(work);
            is_in_workspace = operation.has_unknown_location || !operation.folders.is_empty();
            operation
        });
        if is_in_workspace {
            work.latest = work.latest.max(position);
        }
    }

    fn start_edit(&mut self, at: Option<Timestamp>, edit: &FileEdit<'_>) {
        // With the time in it, as many edits in a file that was replaced give another mark.
        let step = at.map_or(1, |at| at.unix_millis() as u32 | 1);
        self.work.edit_steps = self.work.edit_steps.wrapping_add(step).max(1);
        let RecorderState { edits: Some(edits), project, .. } = &mut self.progress else { return };
        let cwd = edit.cwd.head(MAX_PATH_BYTES);
        let base = Some(Path::new(&*cwd)).filter(|cwd| cwd.is_absolute()).or(project.as_deref());
        let file = resolve_file(edit.path, base, self.home);
        let is_aside =
            |folder: &Path| is_aside(folder, self.is_scratch, project.as_deref(), &self.work);
        edits.start(
            at,
            edit,
            file.as_deref().map(|file| (file, file.parent().is_some_and(is_aside))),
        );
    }

    fn receive(&mut self, at: Option<Timestamp>, receipt: &Receipt<'_>) {
        if let Some(edits) = &mut self.progress.edits {
            edits.finish(receipt.call, receipt.outcome);
        }
        let Some(operation) = self.progress.ledger.pending(receipt.call) else { return };
        if receipt.outcome == ToolOutcome::Refused {
            self.progress.ledger.finish(receipt.call);
            return;
        }
        operation.check_reads(receipt.output);
        if operation.needs_output(receipt.output) {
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
        operation.record_commit_run(&mut self.work, position.at(), at, receipt.outcome);
        operation.opening.record(&mut self.work, at, receipt.outcome);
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
        work.edit_steps = work.edit_steps.wrapping_add(u32::from(!operation.writes.is_empty()));
        if operation.has_unknown_location {
            work.latest_doubt = work.latest_doubt.max(Some(position));
        }
        let RecorderState { files_read, files_modified, .. } = &mut self.progress;
        for (file, _) in operation.reads {
            let file = file.to_string_lossy().into_owned();
            if files_read.len() < MAX_FILES_READ || files_read.contains(&file) {
                files_read.insert(file);
            } else {
                work.cut.insert(CutList::Files);
            }
        }
        files_modified
            .extend(operation.writes.iter().map(|file| file.to_string_lossy().into_owned()));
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
            pull_requests::link(work, url, Relation::Referenced);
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

fn operation_of(
    action: ToolAction<'_>,
    base: Option<&Path>,
    home: Option<&Path>,
    work: &mut Work,
) -> Operation {
    // One character over the limit is enough for a script to be refused.
    let limit = shell::MAX_SCRIPT_BYTES + 4;
    let effects = match action {
        ToolAction::Read(file) => return Operation::on_files(&[file], base, home, false),
        ToolAction::Write(files) => return Operation::on_files(files, base, home, true),
        ToolAction::OpenPullRequest => return Operation::opening_pull_request(),
        ToolAction::Shell(script) => shell::of_script(&script.head(limit), base, home),
        ToolAction::ShellElsewhere(script) => shell::of_script_elsewhere(&script.head(limit)),
        ToolAction::Exec(argv) => {
            shell::of_argv(&Vec::from_iter(argv.iter().map(|word| word.head(limit))), base, home)
        }
        ToolAction::Unknown | ToolAction::Other => shell::Effects::unknown(),
    };
    Operation::of_command(effects, work)
}

/// Whether a folder is the harness's scratch space, and holds neither the session nor a checkout.
fn is_aside(
    folder: &Path,
    is_scratch: &dyn Fn(&Path) -> bool,
    project: Option<&Path>,
    work: &Work,
) -> bool {
    is_scratch(folder)
        && !project.is_some_and(is_scratch)
        && !work.has_checkout_around(folder, is_scratch)
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        let folder = |text: Text<'_>| shell::resolve(None, &*text.head(MAX_PATH_BYTES));
        if let Some(edits) = &mut self.progress.edits {
            edits.follow(at, event);
        }
        match event {
            Event::Edit(edit) => self.start_edit(at, &edit),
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

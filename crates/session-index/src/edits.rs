//! A session's edits as text, read from its transcripts each time and never stored.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_command_evidence::resolve;
use towpath_session_model::{
    Event, FileEdit, Observer, SessionId, SessionQuery, Timestamp, ToolOutcome,
};

use crate::digest::IdHash;
use crate::{DialogueError, Snapshot, excerpt};

/// How many edits may wait for their receipts. It bounds what a transcript with none can pile up.
const MAX_PENDING: usize = 1024;

/// One successful change to one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FileDiff {
    /// The file.
    pub path: PathBuf,
    /// When the model asked for it.
    pub at: Option<Timestamp>,
    /// The subagent that made it, if one did.
    pub subagent: Option<SessionId>,
    /// The hunks of a unified diff, masked for secrets. A bare `@@` begins one whose place is not recorded.
    pub diff: String,
}

impl Snapshot<'_> {
    /// Hands `listen` each edit of a session in order, and then those of each of its subagents.
    pub fn read_edits(
        &self,
        query: impl Into<SessionQuery>,
        listen: &mut dyn FnMut(FileDiff),
    ) -> Result<(), DialogueError> {
        let index = self.readable(query)?;
        let provider = self.provider(index);
        let mut reader = EditReader {
            listen,
            is_scratch: &|folder| provider.is_scratch(folder),
            modified: self.files_modified(index),
            project: None,
            subagent: None,
            pending: Vec::new(),
            shown: HashSet::new(),
        };
        for (position, file) in self.working_files(index).enumerate() {
            let is_subagent = position >= self.groups[index].mains.len();
            reader.subagent = is_subagent.then(|| file.transcript.id.clone());
            reader.pending.clear();
            self.read_events(file, &mut reader)?;
        }
        Ok(())
    }

    fn files_modified(&self, session: usize) -> HashSet<PathBuf> {
        let mut files = HashSet::new();
        for detail in self.working_files(session).filter_map(|file| self.scanner.detail(file)) {
            files.extend(detail.progress.files_modified().map(Path::to_owned));
        }
        files
    }
}

struct EditReader<'a> {
    listen: &'a mut dyn FnMut(FileDiff),
    is_scratch: &'a dyn Fn(&Path) -> bool,
    /// These count even in scratch space, since they are in a checkout there.
    modified: HashSet<PathBuf>,
    project: Option<PathBuf>,
    subagent: Option<SessionId>,
    pending: Vec<Pending>,
    /// A harness may record an edit twice, and a parent may have a copy of its subagent's.
    shown: HashSet<(IdHash, PathBuf)>,
}

struct Pending {
    call: IdHash,
    is_recorded: bool,
    diff: FileDiff,
}

impl EditReader<'_> {
    fn start(&mut self, mut at: Option<Timestamp>, edit: &FileEdit<'_>) {
        let call = IdHash::of(edit.call);
        let cwd = PathBuf::from(&*edit.cwd.decode());
        let base = Some(&*cwd).filter(|cwd| cwd.is_absolute()).or(self.project.as_deref());
        let mut path = edit.path.non_empty().and_then(|path| resolve(base, &*path.decode()));
        if edit.is_recorded {
            for asked in
                self.pending.extract_if(.., |pending| pending.call == call && !pending.is_recorded)
            {
                path.get_or_insert(asked.diff.path);
                at = asked.diff.at;
            }
        }
        let Some(path) = path else { return };
        let is_aside = path.parent().is_some_and(self.is_scratch) && !self.modified.contains(&path);
        if is_aside || self.shown.contains(&(call, path.clone())) {
            return;
        }
        if self.pending.len() == MAX_PENDING {
            self.pending.remove(0);
        }
        let diff =
            FileDiff { path, at, subagent: self.subagent.clone(), diff: excerpt::diff(edit) };
        self.pending.push(Pending { call, is_recorded: edit.is_recorded, diff });
    }
}

impl Observer for EditReader<'_> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        match event {
            Event::Folder(cwd) if self.project.is_none() => {
                self.project = resolve(None, &*cwd.decode())
            }
            Event::Edit(edit) => self.start(at, &edit),
            Event::Receipt(receipt) if receipt.outcome != ToolOutcome::Pending => {
                let call = IdHash::of(receipt.call);
                for Pending { diff, .. } in
                    self.pending.extract_if(.., |pending| pending.call == call)
                {
                    if receipt.outcome == ToolOutcome::Succeeded {
                        self.shown.insert((call, diff.path.clone()));
                        (self.listen)(diff);
                    }
                }
            }
            _ => {}
        }
    }
}

//! The lines that a transcript's successful edits added and removed, as digests.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use towpath_session_model::{DiffLine, Event, FileEdit, Text, Timestamp, ToolOutcome};

use crate::digest::{Digest, Digests};

/// How many edits may wait for their receipts. It bounds what a transcript with none can pile up.
const MAX_PENDING: usize = 16_384;
/// How far back a repeat of a call is looked for.
const REPEAT_DISTANCE: usize = 128;
const MAX_MODEL_BYTES: usize = 128;

/// One successful change to one file. It holds no text of the file, nor its path. This is a stored
/// format: every release must read what earlier ones wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    call: Digest,
    /// Its absolute path.
    pub(crate) file: Digests,
    /// Whether that is in the harness's own space for plans and scratch files.
    is_scratch: bool,
    pub(crate) added: Digests,
    pub(crate) removed: Digests,
    pub(crate) origin: EditOrigin,
}

/// When and why an edit was made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EditOrigin {
    /// When the model asked for it.
    pub at: Option<Timestamp>,
    /// That model, as the harness names it.
    pub model: Option<String>,
    /// How many prompts and relayed messages came before it in its transcript.
    pub turn: u32,
    /// When the last of those came. With none, as in a subagent, it is when the transcript began.
    pub asked_at: Option<Timestamp>,
}

/// How many lines some edits added and removed. A line that is changed twice counts twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineCounts {
    /// Those added.
    pub added: u64,
    /// Those removed.
    pub removed: u64,
}

impl LineCounts {
    /// Leaves out scratch files, and counts once an edit that a subagent and its parent both record.
    pub fn of(transcripts: &[Vec<Edit>]) -> Self {
        let mut counts = Self::default();
        let mut counted = HashSet::new();
        for edits in transcripts {
            let is_new =
                |edit: &&Edit| !edit.is_scratch && !counted.contains(&(edit.call, &edit.file));
            for edit in edits.iter().filter(is_new) {
                counts.added += edit.added.len() as u64;
                counts.removed += edit.removed.len() as u64;
            }
            counted.extend(edits.iter().map(|edit| (edit.call, &edit.file)));
        }
        counts
    }
}

impl Edit {
    /// Whether both are of one call and one file.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.call, &self.file) == (other.call, &other.file)
    }

    /// Whether it changed the file at this absolute path, or one below it.
    pub fn is_within(&self, path: &Path) -> bool {
        self.file.starts_with(&Digests::of_path(path))
    }
}

/// Folds events into edits. It can be saved between any two.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct EditLog {
    pub(crate) done: Vec<Edit>,
    /// Each with whether it is the harness's own record.
    pending: Vec<(Edit, bool)>,
    /// What the next edit's origin will be, but for its time.
    context: EditOrigin,
}

impl EditLog {
    pub(crate) fn follow(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        let context = &mut self.context;
        context.asked_at = context.asked_at.or(at);
        match event {
            Event::Prompt(_) | Event::Relayed(_) => {
                context.turn += 1;
                context.asked_at = at;
            }
            Event::Model(name)
                if context.model.as_deref().unwrap_or_default().as_bytes() != name.as_written() =>
            {
                context.model =
                    name.non_empty().map(|name| name.head(MAX_MODEL_BYTES).into_owned());
            }
            _ => {}
        }
    }

    /// `file` is the edit's absolute path, and whether that is scratch.
    pub(crate) fn start(
        &mut self,
        at: Option<Timestamp>,
        edit: &FileEdit<'_>,
        file: Option<(&Path, bool)>,
    ) {
        let call = Digest::of_bytes(edit.call.as_written());
        let mut file = file.map(|(path, is_scratch)| (Digests::of_path(path), is_scratch));
        let mut origin = EditOrigin { at, ..self.context.clone() };
        if edit.is_recorded {
            let is_replaced =
                |(pending, is_recorded): &mut (Edit, bool)| pending.call == call && !*is_recorded;
            for (asked, _) in self.pending.extract_if(.., is_replaced) {
                file.get_or_insert((asked.file, asked.is_scratch));
                origin = asked.origin;
            }
        }
        let Some((file, is_scratch)) = file else { return };
        let mut recent = self.done.iter().rev().take(REPEAT_DISTANCE);
        if recent.any(|done| done.call == call && done.file == file) {
            return;
        }
        let mut added = Digests::default();
        let mut removed = Digests::default();
        edit.change.for_each_line(|line| match line {
            DiffLine::Added(text) => added.push(Digest::of_line(text)),
            DiffLine::Removed(text) => removed.push(Digest::of_line(text)),
            DiffLine::Header(_) | DiffLine::Context(_) => {}
        });
        if self.pending.len() == MAX_PENDING {
            self.pending.drain(..MAX_PENDING / 2);
        }
        self.pending
            .push((Edit { call, file, is_scratch, added, removed, origin }, edit.is_recorded));
    }

    pub(crate) fn finish(&mut self, call: Text<'_>, outcome: ToolOutcome) {
        if outcome != ToolOutcome::Pending && !self.pending.is_empty() {
            let call = Digest::of_bytes(call.as_written());
            let ended = self.pending.extract_if(.., |(edit, _)| edit.call == call);
            self.done
                .extend(ended.map(|(edit, _)| edit).filter(|_| outcome == ToolOutcome::Succeeded));
        }
    }
}

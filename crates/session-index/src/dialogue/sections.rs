//! A dialogue as stretches of its files, each of which can be read without the others.

use std::ops::{ControlFlow, Range, RangeInclusive};

use towpath_session_model::{Message, MessageKind, Timestamp};

use super::DialogueError;
use super::DialogueOptions;
use super::messages::Messages;
use crate::Snapshot;
use crate::digest::Waypoint;
use crate::reading::{Parts, Reading};
use crate::scan::File;

/// The dialogue of a session, or of one of its subagents.
pub(super) struct Thread<'s> {
    snapshot: &'s Snapshot<'s>,
    sections: Vec<Section<'s>>,
    pub(super) turns: u32,
    /// One for each subagent, oldest first. No harness links them all to the calls that started them.
    subagent_starts: Vec<Message>,
}

struct Section<'s> {
    file: &'s File,
    /// Its turns and its time count the thread's earlier files too.
    start: Waypoint,
    end: u64,
}

impl<'s> Thread<'s> {
    pub(super) fn open(
        snapshot: &'s Snapshot<'s>,
        session: usize,
        subagent: Option<&str>,
    ) -> Result<Self, DialogueError> {
        let mut thread =
            Self { snapshot, sections: Vec::new(), turns: 0, subagent_starts: Vec::new() };
        let files = match subagent {
            Some(id) => vec![find_subagent(snapshot, session, id)?],
            None => {
                thread.subagent_starts = subagent_starts(snapshot, session);
                Vec::from_iter(
                    snapshot.groups[session].mains.iter().map(|&file| &snapshot.files[file]),
                )
            }
        };
        let mut after = None;
        for file in files {
            thread.add(file, after)?;
            after = after.max(file.card.as_ref().and_then(|card| card.last_activity_at));
        }
        Ok(thread)
    }

    fn add(&mut self, file: &'s File, after: Option<Timestamp>) -> Result<(), DialogueError> {
        let parts = Parts::of(&self.snapshot.scanner, file)
            .map_err(|error| DialogueError::unreadable(file, &error))?;
        for (mut start, end) in parts.bounds {
            start.turns += self.turns;
            start.after = start.after.max(after);
            self.sections.push(Section { file, start, end });
        }
        self.turns += parts.turns;
        Ok(())
    }

    pub(super) fn section_count(&self) -> usize {
        self.sections.len()
    }

    pub(super) fn section_at(&self, time: Timestamp) -> usize {
        self.sections.partition_point(|section| section.start.after < Some(time)).saturating_sub(1)
    }

    pub(super) fn sections_with(&self, turns: &RangeInclusive<u32>) -> Range<usize> {
        // What comes before the first prompt is part of the first turn.
        let begun_before =
            self.sections.partition_point(|section| section.start.turns.max(1) < *turns.start());
        let end = self.sections.partition_point(|section| section.start.turns <= *turns.end());
        begun_before.saturating_sub(1)..end.max(begun_before)
    }

    /// Hands `listen` the messages of these turns that begin in these sections.
    pub(super) fn read(
        &self,
        sections: Range<usize>,
        turns: RangeInclusive<u32>,
        options: &DialogueOptions,
        listen: &mut dyn FnMut(Message) -> ControlFlow<()>,
    ) -> Result<(), DialogueError> {
        let first = &self.sections[sections.start].start;
        let next = self.sections.get(sections.end);
        let begins_here = |start: &&Message| {
            (sections.start == 0 || start.at > first.after)
                && next.is_none_or(|next| start.at <= next.start.after)
        };
        let starts = self.subagent_starts.iter().filter(begins_here).cloned().collect();
        let mut messages = Messages::new(listen, first.turns, turns, options, starts);
        for section in &self.sections[sections] {
            if !messages.is_stopped() {
                self.read_section(section, &mut messages)?;
            }
        }
        messages.close();
        if let Some(next) = next.filter(|_| messages.awaits_outcome()) {
            self.read_section(next, &mut messages)?;
        }
        messages.finish();
        Ok(())
    }

    fn read_section(
        &self,
        section: &Section<'_>,
        messages: &mut Messages<'_>,
    ) -> Result<(), DialogueError> {
        Reading::open(&self.snapshot.scanner, section.file, None)
            .and_then(|reading| reading.read_part(&section.start, section.end, messages))
            .map_err(|error| DialogueError::unreadable(section.file, &error))
    }
}

fn subagents<'s>(snapshot: &'s Snapshot<'_>, session: usize) -> impl Iterator<Item = &'s File> {
    snapshot.groups[session].subagents.iter().map(|&file| &snapshot.files[file])
}

fn find_subagent<'s>(
    snapshot: &'s Snapshot<'_>,
    session: usize,
    query: &str,
) -> Result<&'s File, DialogueError> {
    let id = |file: &'s File| file.transcript.id.as_str();
    let found =
        Vec::from_iter(subagents(snapshot, session).filter(|file| id(file).starts_with(query)));
    match found[..] {
        [file] => Ok(file),
        _ => found.iter().copied().find(|file| id(file) == query).ok_or_else(|| {
            DialogueError::Subagent {
                query: query.to_owned(),
                matches: found.len(),
                short_id: snapshot.short_id(session),
            }
        }),
    }
}

fn subagent_starts(snapshot: &Snapshot<'_>, session: usize) -> Vec<Message> {
    snapshot.preload(&[session]);
    let start = |file: &File| {
        let facts = &snapshot.scanner.digest(file)?.facts;
        let task = facts.words.prompt_title.as_ref().or(facts.words.relayed_title.as_ref());
        let mut start = Message::new(
            MessageKind::Subagent,
            facts.created_at,
            task.cloned().unwrap_or_default(),
        );
        start.subagent = Some(file.transcript.id.clone());
        Some(start)
    };
    let mut starts = Vec::from_iter(subagents(snapshot, session).filter_map(start));
    starts.sort_by_key(|start| start.at);
    starts
}

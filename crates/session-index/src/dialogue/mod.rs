//! What was said in a transcript, in order and in full.

mod messages;
mod sections;

use std::io;
use std::ops::{ControlFlow, RangeInclusive};

use towpath_git_evidence::EditOrigin;
use towpath_session_model::reader::Buffer;
use towpath_session_model::{
    Event, Message, Observer, SessionId, SessionQuery, Timestamp, Warning,
};

use crate::excerpt::{self, EXCHANGE_CHARS};
use crate::reading::Reading;
use crate::scan::File;
use crate::{LookupError, Snapshot};
use sections::Thread;

/// What to read of a session. The default is all of its own dialogue, with one line for each tool call.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DialogueOptions {
    /// Read the subagent whose id starts with this instead.
    pub subagent: Option<String>,
    /// Only these turns.
    pub turns: Turns,
    /// Give each tool call its [details](Message::details).
    pub details: bool,
    /// Give a turn the same messages wherever the reading began, so that a place in it can be counted. A result
    /// that comes in a later turn than its call is then a message of that turn.
    pub separate_turns: bool,
}

/// Some of a dialogue's [turns](Message::turn).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Turns {
    /// All of them.
    #[default]
    All,
    /// Those with these numbers.
    Within(RangeInclusive<u32>),
    /// This many from the end.
    Last(u32),
}

/// The messages in about 2 MiB of a transcript, with their details. A session keeps its pages as it grows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DialoguePage {
    /// Its place among the pages, from 0.
    pub number: usize,
    /// How many pages there are.
    pub pages: usize,
    /// How many turns there are in all of them.
    pub turns: u32,
    /// Its messages.
    pub messages: Vec<Message>,
}

/// Where to start looking for a [`DialoguePage`], and which way to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageSeek {
    /// On from the one with this number.
    Forward(usize),
    /// Back from the one with this number, or from the last if there are fewer.
    Backward(usize),
    /// On from the one that has this time.
    Time(Timestamp),
}

/// Why there is no dialogue to show.
#[derive(Debug, thiserror::Error)]
pub enum DialogueError {
    /// The id does not name exactly one session.
    #[error(transparent)]
    Lookup(#[from] LookupError),
    /// The catalog was told to keep prompts and replies out.
    #[error("content is off, so prompts, replies and edits are not read")]
    ContentOff,
    /// Only the session's saved history is left.
    #[error("the transcript of session {short_id} is gone")]
    Expired {
        /// The session.
        short_id: String,
    },
    /// It has no transcript of such a subagent, or has several.
    #[error("{query:?} matches {matches} subagents of session {short_id}")]
    Subagent {
        /// What was asked for.
        query: String,
        /// How many have an id that starts with it.
        matches: usize,
        /// The session.
        short_id: String,
    },
    /// It has fewer turns than were asked for.
    #[error("there is no turn {wanted}, since the last is {last}")]
    NoSuchTurn {
        /// The first that was asked for.
        wanted: u32,
        /// How many it has.
        last: u32,
    },
    /// One of its files cannot be read.
    #[error("{0}")]
    Unreadable(Warning),
}

impl DialogueError {
    fn unreadable(file: &File, error: &io::Error) -> Self {
        Self::Unreadable(Warning::unreadable(file.transcript.locator(), error))
    }
}

impl Snapshot<'_> {
    /// Hands `listen` each message of the session that an id names, without what it inherited from a
    /// parent or what its subagents said. A message is cut at 1 MiB.
    pub fn read_dialogue(
        &self,
        query: impl Into<SessionQuery>,
        listen: &mut dyn FnMut(Message),
    ) -> Result<(), DialogueError> {
        self.read_dialogue_with(query, &DialogueOptions::default(), &mut |message| {
            listen(message);
            ControlFlow::Continue(())
        })
    }

    /// The same for a part of it, which is all that is read. Reading stops soon after `listen` breaks.
    pub fn read_dialogue_with(
        &self,
        query: impl Into<SessionQuery>,
        options: &DialogueOptions,
        listen: &mut dyn FnMut(Message) -> ControlFlow<()>,
    ) -> Result<(), DialogueError> {
        let thread = Thread::open(self, self.readable(query)?, options.subagent.as_deref())?;
        let last = thread.turns;
        let turns = match &options.turns {
            Turns::All => 1..=u32::MAX,
            Turns::Last(count) => last.saturating_sub(*count) + 1..=u32::MAX,
            Turns::Within(turns) if *turns.start() <= last => turns.clone(),
            Turns::Within(turns) => {
                return Err(DialogueError::NoSuchTurn { wanted: *turns.start(), last });
            }
        };
        thread.read(thread.sections_with(&turns), turns, options, listen)
    }

    /// How many turns a session has, or one of its subagents.
    pub fn count_turns(
        &self,
        query: impl Into<SessionQuery>,
        subagent: Option<&str>,
    ) -> Result<u32, DialogueError> {
        Ok(Thread::open(self, self.readable(query)?, subagent)?.turns)
    }

    /// The first page met that has a message which `is_wanted`, of a session or of one of its subagents.
    pub fn dialogue_page(
        &self,
        query: impl Into<SessionQuery>,
        subagent: Option<&SessionId>,
        seek: PageSeek,
        is_wanted: &dyn Fn(&Message) -> bool,
    ) -> Result<Option<DialoguePage>, DialogueError> {
        let thread = Thread::open(self, self.readable(query)?, subagent.map(SessionId::as_str))?;
        let pages = thread.section_count();
        let numbers = match seek {
            PageSeek::Forward(first) => Vec::from_iter(first..pages),
            PageSeek::Backward(first) => {
                Vec::from_iter((0..pages.min(first.saturating_add(1))).rev())
            }
            PageSeek::Time(time) => Vec::from_iter(thread.section_at(time)..pages),
        };
        let options = DialogueOptions { details: true, ..DialogueOptions::default() };
        for number in numbers {
            let mut messages = Vec::new();
            thread.read(number..number + 1, 1..=u32::MAX, &options, &mut |message| {
                messages.push(message);
                ControlFlow::Continue(())
            })?;
            if messages.iter().any(is_wanted) {
                return Ok(Some(DialoguePage { number, pages, turns: thread.turns, messages }));
            }
        }
        Ok(None)
    }

    /// The index of a session whose text can be read.
    pub(crate) fn readable(&self, query: impl Into<SessionQuery>) -> Result<usize, DialogueError> {
        let index = self.find(&query.into())?;
        if !self.scanner.catalog.options.content {
            return Err(DialogueError::ContentOff);
        }
        if self.groups[index].is_expired() {
            return Err(DialogueError::Expired { short_id: self.short_id(index) });
        }
        Ok(index)
    }

    pub(crate) fn read_events(
        &self,
        file: &File,
        observer: &mut dyn Observer,
    ) -> Result<(), DialogueError> {
        let reading = Reading::open(&self.scanner, file, None);
        let read = reading.and_then(|reading| reading.read(&mut Buffer::default(), observer));
        read.map(drop).map_err(|error| DialogueError::unreadable(file, &error))
    }

    /// The prompt, or the message of a teammate or an automation, that an edit of this session followed.
    pub(crate) fn prompt_before(&self, session: usize, edit: &EditOrigin) -> Option<Message> {
        if !self.scanner.catalog.options.content {
            return None;
        }
        let mut found: Option<Message> = None;
        let mut is_exact = false;
        let mut turns = 0;
        for &file in &self.groups[session].mains {
            let mut turn = 0;
            let mut look = |at: Option<Timestamp>, event: Event<'_>| {
                turns += u32::from(event.begins_turn());
                if !matches!(event, Event::Prompt(_) | Event::Relayed(_)) {
                    return;
                }
                turn += 1;
                if !is_exact
                    && at <= edit.asked_at
                    && found.as_ref().is_none_or(|found| found.at <= at)
                {
                    is_exact = (turn, at) == (edit.turn, edit.asked_at);
                    found = messages::of(at, event);
                    found.iter_mut().for_each(|prompt| prompt.turn = Some(turns));
                }
            };
            self.read_events(&self.files[file], &mut look).ok()?;
        }
        let mut prompt = found?;
        prompt.text = excerpt::cut(&prompt.text, EXCHANGE_CHARS);
        Some(prompt)
    }
}

//! What was said in a transcript, in order and in full.

use std::collections::VecDeque;

use towpath_git_evidence::EditOrigin;
use towpath_session_model::reader::Buffer;
use towpath_session_model::{
    Event, Message, MessageKind, Observer, SessionQuery, Text, Timestamp, ToolAction, ToolCall,
    TurnEnd, Warning,
};

use crate::digest::IdHash;
use crate::excerpt::{self, Draft, EXCHANGE_CHARS};
use crate::reading::Reading;
use crate::scan::File;
use crate::{LookupError, Snapshot};

const TOOL_CHARS: usize = 200;
/// How many messages may wait behind a call that has no result, as after a kill.
const MAX_HELD: usize = 64;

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
    /// One of its files cannot be read.
    #[error("{0}")]
    Unreadable(Warning),
}

impl Snapshot<'_> {
    /// Hands `listen` each message of the session that an id names, without what it inherited from a
    /// parent or what its subagents said. A message is cut at 1 MiB.
    pub fn read_dialogue(
        &self,
        query: impl Into<SessionQuery>,
        listen: &mut dyn FnMut(Message),
    ) -> Result<(), DialogueError> {
        let index = self.readable(query)?;
        let mut dialogue = Dialogue { listen, held: VecDeque::new(), last_notice: None };
        for &file in &self.groups[index].mains {
            self.read_events(&self.files[file], &mut dialogue)?;
        }
        dialogue.release(0);
        Ok(())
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
        match reading.and_then(|reading| reading.read(&mut Buffer::default(), observer)) {
            Ok(_) => Ok(()),
            Err(error) => Err(DialogueError::Unreadable(Warning::unreadable(
                file.transcript.locator(),
                &error,
            ))),
        }
    }

    /// The prompt, or the message of a teammate or an automation, that an edit of this session followed.
    pub(crate) fn prompt_before(&self, session: usize, edit: &EditOrigin) -> Option<Message> {
        if !self.scanner.catalog.options.content {
            return None;
        }
        let mut found: Option<Message> = None;
        let mut is_exact = false;
        for &file in &self.groups[session].mains {
            let mut turn = 0;
            let mut look = |at: Option<Timestamp>, event: Event<'_>| {
                if !matches!(event, Event::Prompt(_) | Event::Relayed(_)) {
                    return;
                }
                turn += 1;
                if !is_exact
                    && at <= edit.asked_at
                    && found.as_ref().is_none_or(|found| found.at <= at)
                {
                    is_exact = (turn, at) == (edit.turn, edit.asked_at);
                    found = message(at, event);
                }
            };
            self.read_events(&self.files[file], &mut look).ok()?;
        }
        let mut prompt = found?;
        prompt.text = excerpt::cut(&prompt.text, EXCHANGE_CHARS);
        Some(prompt)
    }
}

/// Holds a call back, and what follows it, until its outcome is known.
struct Dialogue<'l> {
    listen: &'l mut dyn FnMut(Message),
    /// A call comes with its id.
    held: VecDeque<(Message, Option<IdHash>)>,
    last_notice: Option<String>,
}

impl Dialogue<'_> {
    /// Hands on all that is ready, and whatever else leaves more than `kept` held.
    fn release(&mut self, kept: usize) {
        while let Some((message, call)) = self.held.front() {
            if call.is_some() && message.outcome.is_none() && self.held.len() <= kept {
                break;
            }
            self.held.pop_front().into_iter().for_each(|(message, _)| (self.listen)(message));
        }
    }

    fn held_call(&mut self, id: Text<'_>) -> Option<&mut Message> {
        let id = Some(IdHash::of(id));
        self.held.iter_mut().find(|(_, call)| *call == id).map(|(message, _)| message)
    }
}

impl Observer for Dialogue<'_> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        let call = match event {
            Event::Receipt(receipt) => {
                if let Some(message) = self.held_call(receipt.call) {
                    message.outcome = Some(receipt.outcome);
                }
                return self.release(MAX_HELD);
            }
            // A harness may record a call again when it ends.
            Event::Call(call) if self.held_call(call.id).is_some() => return,
            Event::Call(call) => Some(IdHash::of(call.id)),
            _ => None,
        };
        let Some(message) = message(at, event) else { return };
        let notice = (message.kind == MessageKind::Notice).then(|| message.text.clone());
        if notice.is_none() || notice != self.last_notice {
            self.held.push_back((message, call));
        }
        self.last_notice = notice;
        self.release(MAX_HELD);
    }
}

fn message(at: Option<Timestamp>, event: Event<'_>) -> Option<Message> {
    let (kind, text) = match event {
        Event::Prompt(text) => (MessageKind::Prompt, excerpt::whole(text)),
        Event::Command(text) => (MessageKind::Command, excerpt::whole(text)),
        Event::Relayed(text) => (MessageKind::Relayed, excerpt::whole(text)),
        Event::Reply(text) => (MessageKind::Reply, excerpt::whole(text)),
        Event::Call(call) => (MessageKind::Tool, describe(call)),
        Event::TurnEnded(TurnEnd::Interrupted) => (MessageKind::Notice, "interrupted".to_owned()),
        Event::TurnEnded(TurnEnd::Failed) => {
            (MessageKind::Notice, "failed with an error from the model's service".to_owned())
        }
        _ => return None,
    };
    (!text.is_empty()).then(|| Message::new(kind, at, text))
}

fn describe(call: ToolCall<'_>) -> String {
    let given = match &call.action {
        ToolAction::Shell(text) | ToolAction::ShellElsewhere(text) | ToolAction::Read(text) => {
            std::slice::from_ref(text)
        }
        ToolAction::Exec(texts) | ToolAction::Write(texts) => texts,
        _ => std::slice::from_ref(&call.subject),
    };
    let excerpt = |text: &Text<'_>| Draft::new(*text).excerpt(TOOL_CHARS);
    let parts: Vec<String> = [&call.tool].into_iter().chain(given).map(excerpt).collect();
    let words: Vec<&str> = parts.iter().flat_map(|part| part.split_whitespace()).collect();
    excerpt::cut(&words.join(" "), TOOL_CHARS)
}

//! What was said in a transcript, in order and in full.

use std::io;

use serde::{Deserialize, Serialize};
use towpath_session_model::reader::{Buffer, Checkpoint, Source};
use towpath_session_model::{
    Decoder, Event, Message, MessageKind, Observer, SessionQuery, Text, Timestamp, ToolAction,
    ToolCall, TurnEnd, Warning,
};

use crate::excerpt::{self, Draft};
use crate::scan::{File, Scanner};
use crate::{LookupError, Snapshot};

const TOOL_CHARS: usize = 200;

/// Why there is no dialogue to show.
#[derive(Debug, thiserror::Error)]
pub enum DialogueError {
    /// The id does not name exactly one session.
    #[error(transparent)]
    Lookup(#[from] LookupError),
    /// The catalog was told to keep prompts and replies out.
    #[error("content is off, so prompts and replies are not read")]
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
        let index = self.find(&query.into())?;
        if !self.scanner.catalog.options.content {
            return Err(DialogueError::ContentOff);
        }
        let mains = &self.groups[index].mains;
        if mains.is_empty() {
            return Err(DialogueError::Expired { short_id: self.short_id(index) });
        }
        let mut last_notice = None;
        let mut buffer = Buffer::default();
        let mut listen = |at, event: Event<'_>| {
            let Some(message) = message(at, event) else { return };
            let notice = (message.kind == MessageKind::Notice).then(|| message.text.clone());
            if notice.is_none() || notice != last_notice {
                listen(message);
            }
            last_notice = notice;
        };
        for file in mains.iter().map(|&file| &self.files[file]) {
            Reading::open(&self.scanner, file, None)
                .and_then(|reading| reading.read(&mut buffer, &mut listen))
                .map_err(|error| {
                    DialogueError::Unreadable(Warning::unreadable(
                        file.transcript.locator(),
                        &error,
                    ))
                })?;
        }
        Ok(())
    }
}

fn message(at: Option<Timestamp>, event: Event<'_>) -> Option<Message> {
    let (kind, text) = match event {
        Event::Prompt(text) => (MessageKind::Prompt, excerpt::whole(text)),
        Event::Command(text) => (MessageKind::Command, excerpt::whole(text)),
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
        ToolAction::Shell(text) | ToolAction::Read(text) => std::slice::from_ref(text),
        ToolAction::Exec(texts) | ToolAction::Write(texts) => texts,
        _ => std::slice::from_ref(&call.subject),
    };
    let excerpt = |text: &Text<'_>| Draft::new(*text).excerpt(TOOL_CHARS);
    let parts: Vec<String> = [&call.tool].into_iter().chain(given).map(excerpt).collect();
    let words: Vec<&str> = parts.iter().flat_map(|part| part.split_whitespace()).collect();
    excerpt::cut(&words.join(" "), TOOL_CHARS)
}

/// Where a [`Reading`] stopped.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bookmark {
    /// The file's recipe and how many entries it inherited. If either changes, reading starts over.
    basis: (u64, u32),
    checkpoint: Checkpoint,
    decoder: Vec<u8>,
    entries: u32,
}

/// One pass over the events of a file that are its own.
pub(crate) struct Reading {
    source: Source,
    decoder: Box<dyn Decoder>,
    basis: (u64, u32),
    entries: u32,
}

impl Reading {
    pub(crate) fn open(
        scanner: &Scanner<'_>,
        file: &File,
        bookmark: Option<&Bookmark>,
    ) -> io::Result<Self> {
        let inherited = file.card.as_ref().map_or(0, |card| card.lineage.inherited);
        let basis = (scanner.recipe(file), inherited);
        let new_decoder = || scanner.provider(file).decoder(&file.transcript);
        let mut decoder = new_decoder();
        let bookmark = bookmark.filter(|bookmark| {
            bookmark.basis == basis && decoder.restore(&bookmark.decoder).is_ok()
        });
        let source =
            scanner.provider(file).open(&file.transcript, bookmark.map(|mark| &mark.checkpoint))?;
        Ok(match bookmark.filter(|_| source.continues()) {
            Some(bookmark) => Self { source, decoder, basis, entries: bookmark.entries },
            None => Self { source, decoder: new_decoder(), basis, entries: 0 },
        })
    }

    /// Whether it goes on from the bookmark, rather than from the start.
    pub(crate) fn continues(&self) -> bool {
        self.source.continues()
    }

    pub(crate) fn read(
        self,
        buffer: &mut Buffer,
        observer: &mut dyn Observer,
    ) -> io::Result<Bookmark> {
        let Self { source, mut decoder, basis: basis @ (_, inherited), mut entries } = self;
        let checkpoint = source.read(buffer, |record| {
            let entries = &mut entries;
            decoder.decode(record, &mut Own { observer, inherited, entries, is_inherited: false })
        })?;
        Ok(Bookmark { basis, checkpoint, decoder: decoder.save(), entries })
    }
}

/// Passes a record's events on, unless it is one of the file's first `inherited` entries.
struct Own<'o> {
    observer: &'o mut dyn Observer,
    inherited: u32,
    entries: &'o mut u32,
    is_inherited: bool,
}

impl Observer for Own<'_> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        if let Event::Entry(_) = event {
            *self.entries += 1;
            self.is_inherited = *self.entries <= self.inherited;
        }
        if !self.is_inherited {
            self.observer.observe(at, event);
        }
    }

    fn wants_tools(&self) -> bool {
        self.observer.wants_tools()
    }
}

//! Reading a conversation a page at a time, from a turn or from around a match.

use std::collections::VecDeque;
use std::ops::{ControlFlow, RangeInclusive};

use towpath_session_index::{DialogueOptions, Pattern, Snapshot, Turns};
use towpath_session_model::{Message, MessageKind, SessionKey, ToolOutcome};

use super::page::{bad_cursor, plain, size, start_within};
use super::{DialogueLine, DialoguePart, PageEnd, ReadRequest};
use crate::Error;

/// How many messages come before a match, if they are short.
const LEAD_MESSAGES: usize = 2;
/// How much text comes before it.
const LEAD_BYTES: usize = 800;
/// A message is not begun in less room than this.
const SHORTEST_PART_BYTES: usize = 400;

/// A place in a conversation. It stays the same as the session grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    turn: u32,
    /// Within the turn.
    message: usize,
    /// Within that message's text.
    byte: usize,
}

impl Cursor {
    fn parse(text: &str) -> Option<Self> {
        let [turn, message, byte] = Vec::from_iter(text.split('.'))[..] else { return None };
        Some(Self {
            turn: turn.parse().ok().filter(|&turn| turn > 0)?,
            message: message.parse().ok()?,
            byte: byte.parse().ok()?,
        })
    }

    fn text(self) -> String {
        format!("{}.{}.{}", self.turn, self.message, self.byte)
    }
}

struct Sought {
    phrase: Pattern,
    words: Vec<Pattern>,
}

impl Sought {
    fn new(text: &str) -> Result<Self, Error> {
        let text = text.trim_matches(['…', '"', ' ']);
        let phrase = Pattern::text(text).filter(|_| text.len() <= 1000);
        let phrase = phrase.ok_or(Error::BadRequest {
            field: "around",
            problem: "must be some text, of 1,000 bytes at most",
        })?;
        Ok(Self { phrase, words: text.split_whitespace().filter_map(Pattern::text).collect() })
    }

    fn has_words(&self, message: &Message) -> bool {
        self.words.iter().all(|word| word.is_in(message))
    }
}

pub(crate) struct Reader<'a> {
    snapshot: &'a Snapshot<'a>,
    session: SessionKey,
    request: &'a ReadRequest,
    sought: Option<Sought>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(
        snapshot: &'a Snapshot<'a>,
        session: SessionKey,
        request: &'a ReadRequest,
    ) -> Result<Self, Error> {
        let sought = request.around.as_deref().map(Sought::new).transpose()?;
        Ok(Self { snapshot, session, request, sought })
    }

    pub(crate) fn page(&self) -> Result<DialoguePart, Error> {
        let ReadRequest { from_turn, to_turn, last_turns, subagent, page, .. } = self.request;
        let turns = self.snapshot.count_turns(&self.session, subagent.as_deref())?;
        let from_end = last_turns.map(|count| turns.saturating_sub(count.max(1)) + 1);
        let first = from_end.or(*from_turn).unwrap_or(1).max(1);
        let last = to_turn.unwrap_or(u32::MAX);
        if last < first {
            return Err(Error::BadRequest {
                field: "to_turn",
                problem: "is before the first turn to read",
            });
        }
        let start = match (&page.cursor, &self.sought) {
            (Some(cursor), _) => {
                Cursor::parse(cursor).filter(|cursor| cursor.turn <= last).ok_or_else(bad_cursor)?
            }
            (None, Some(sought)) => self.find(sought, first..=last)?,
            (None, None) => Cursor { turn: first, ..Cursor::default() },
        };

        let mut part = DialoguePart { messages: Vec::new(), turns, end: PageEnd::default() };
        let mut room = page.room_in(&part);
        self.read(start.turn..=last, &mut |place, message| {
            if place < (Cursor { byte: 0, ..start }) {
                return ControlFlow::Continue(());
            }
            let text = self.text_of(&message);
            let skipped = if place <= start { text.floor_char_boundary(start.byte) } else { 0 };
            let rest = &text[skipped..];
            let mut line = line_of(&message, skipped > 0);
            let shown = start_within(rest, room.0.saturating_sub(size(&line)));
            line.cut_after = shown.len() < rest.len();
            let is_begun = !line.cut_after || room.0 >= size(&line) + SHORTEST_PART_BYTES;
            shown.clone_into(&mut line.text);
            let is_shown = is_begun && room.take(&line);
            let is_whole = is_shown && !line.cut_after;
            part.messages.extend(is_shown.then_some(line));
            if is_whole {
                return ControlFlow::Continue(());
            }
            let byte = skipped + if is_shown { shown.len() } else { 0 };
            part.end.next_cursor = Some(Cursor { byte, ..place }.text());
            ControlFlow::Break(())
        })?;
        Ok(part)
    }

    /// Where to start so that the first match is on the page.
    fn find(&self, sought: &Sought, turns: RangeInclusive<u32>) -> Result<Cursor, Error> {
        let mut before = VecDeque::<(Cursor, usize)>::new();
        let mut found = None;
        self.read(turns, &mut |place, message| {
            let is_exact = sought.phrase.is_in(&message);
            if is_exact || (found.is_none() && sought.has_words(&message)) {
                let pattern = if is_exact { &sought.phrase } else { &sought.words[0] };
                let at =
                    pattern.find(&self.text_of(&message)).first().map_or(0, |range| range.start);
                let mut start = Cursor { byte: at.saturating_sub(LEAD_BYTES), ..place };
                let mut lead = at;
                for &(earlier, length) in before.iter().rev() {
                    lead += length;
                    start = if lead <= LEAD_BYTES { earlier } else { start };
                }
                found = Some(start);
            }
            let length = if self.request.details {
                message.texts().map(str::len).sum()
            } else {
                message.text.len()
            };
            before.push_back((place, length));
            before.drain(..before.len().saturating_sub(LEAD_MESSAGES));
            if is_exact { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        found.ok_or(Error::NoMatch)
    }

    fn read(
        &self,
        turns: RangeInclusive<u32>,
        listen: &mut dyn FnMut(Cursor, Message) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let mut options = DialogueOptions::default();
        options.separate_turns = true;
        options.subagent.clone_from(&self.request.subagent);
        options.details = self.request.details || self.sought.is_some();
        // A session in which nobody has typed has no turn 1 to ask for.
        options.turns = if turns == (1..=u32::MAX) { Turns::All } else { Turns::Within(turns) };
        let mut next = Cursor::default();
        Ok(self.snapshot.read_dialogue_with(&self.session, &options, &mut |message| {
            let turn = message.turn.unwrap_or(1);
            let place = if turn == next.turn { next } else { Cursor { turn, ..Cursor::default() } };
            next = Cursor { message: place.message + 1, ..place };
            listen(place, message)
        })?)
    }

    /// A match is given with its details, since it may be in them.
    fn text_of(&self, message: &Message) -> String {
        let has_details = self.request.details
            || self.sought.as_ref().is_some_and(|sought| sought.has_words(message));
        let texts = message.texts().take(if has_details { usize::MAX } else { 1 });
        plain(&Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n")).into_owned()
    }
}

/// With no text yet, and as large as it can be without.
fn line_of(message: &Message, cut_before: bool) -> DialogueLine {
    DialogueLine {
        turn: message.turn.unwrap_or(1),
        kind: message.kind,
        at: message.at.filter(|_| message.kind == MessageKind::Prompt),
        text: String::new(),
        outcome: message.outcome.filter(|&outcome| outcome != ToolOutcome::Succeeded),
        subagent: message.subagent.clone(),
        cut_before,
        cut_after: true,
    }
}

//! From events to messages.

use std::collections::VecDeque;
use std::ops::{ControlFlow, RangeInclusive};

use towpath_session_model::{
    Event, FileChange, FileEdit, Message, MessageKind, Observer, Receipt, Text, Timestamp,
    ToolAction, ToolCall, ToolDetails, ToolOutcome, TurnEnd,
};

use super::DialogueOptions;
use crate::digest::IdHash;
use crate::excerpt::{self, Draft, MESSAGE_BYTES};

const TOOL_CHARS: usize = 200;
/// What stands for a call that is too far back, such as one that ran in the background.
const LATE_RESULT: &str = "Result of an earlier call";
/// How many messages may come between a call and its outcome.
const MAX_HELD: usize = 64;

/// Holds the last few messages back, since a later record may add to a call among them.
pub(super) struct Messages<'l> {
    listen: &'l mut dyn FnMut(Message) -> ControlFlow<()>,
    turns_begun: u32,
    wanted_turns: RangeInclusive<u32>,
    has_details: bool,
    separates_turns: bool,
    starts_midway: bool,
    /// Those still to come, oldest first.
    subagent_starts: VecDeque<Message>,
    held: VecDeque<Held>,
    /// Only outcomes are still wanted.
    is_closed: bool,
    is_stopped: bool,
}

struct Held {
    message: Message,
    call: Option<IdHash>,
    /// Whether its changes are the harness's record, rather than what the call asked for.
    has_recorded_changes: bool,
    /// Whether it is a call by the model, of which no more is known than the tool.
    is_bare: bool,
    /// Whether it is a script whose steps follow it as calls of their own.
    is_wrapper: bool,
}

impl Held {
    fn awaits_outcome(&self) -> bool {
        self.call.is_some() && matches!(self.message.outcome, None | Some(ToolOutcome::Pending))
    }
}

impl<'l> Messages<'l> {
    pub(super) fn new(
        listen: &'l mut dyn FnMut(Message) -> ControlFlow<()>,
        turns_begun: u32,
        wanted_turns: RangeInclusive<u32>,
        options: &DialogueOptions,
        subagent_starts: VecDeque<Message>,
    ) -> Self {
        Self {
            listen,
            starts_midway: turns_begun > 0 || *wanted_turns.start() > 1,
            turns_begun,
            wanted_turns,
            has_details: options.details,
            separates_turns: options.separate_turns,
            subagent_starts,
            held: VecDeque::new(),
            is_closed: false,
            is_stopped: false,
        }
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    pub(super) fn awaits_outcome(&self) -> bool {
        !self.is_stopped && self.held.iter().any(Held::awaits_outcome)
    }

    /// Takes no more messages.
    pub(super) fn close(&mut self) {
        while let Some(start) = self.subagent_starts.pop_front() {
            self.hold(start, None);
        }
        self.is_closed = true;
    }

    pub(super) fn finish(mut self) {
        self.release(0);
    }

    fn turn(&self) -> u32 {
        self.turns_begun.max(1)
    }

    fn is_taking(&self) -> bool {
        !self.is_closed && !self.is_stopped && self.wanted_turns.contains(&self.turn())
    }

    fn hold(&mut self, mut message: Message, call: Option<IdHash>) {
        if self.is_taking() {
            message.turn = Some(self.turn());
            self.held.push_back(Held {
                message,
                call,
                has_recorded_changes: false,
                is_bare: false,
                is_wrapper: false,
            });
            self.release(MAX_HELD);
        }
    }

    fn release(&mut self, kept: usize) {
        while self.held.len() > kept
            && !self.is_stopped
            && let Some(held) = self.held.pop_front()
        {
            if !held.is_wrapper || held.message.texts().skip(1).any(|text| !text.is_empty()) {
                self.is_stopped = (self.listen)(held.message).is_break();
            }
        }
    }

    fn held_call(&mut self, id: Text<'_>) -> Option<&mut Held> {
        let id = Some(IdHash::of(id));
        self.held.iter_mut().rfind(|held| held.call == id)
    }

    fn call(&mut self, at: Option<Timestamp>, call: ToolCall<'_>) {
        // A harness may record a call again when it ends.
        if self.held_call(call.id).is_some_and(|held| held.awaits_outcome() || call.is_nested) {
            return;
        }
        if let Some(last) =
            self.held.back_mut().filter(|last| call.is_nested && last.awaits_outcome())
        {
            last.is_wrapper = last.is_bare;
        }
        let given = excerpt::given(&call);
        let mut message = Message::new(MessageKind::Tool, at, describe(&call, &given));
        let is_bare =
            !call.is_nested && matches!(call.action, ToolAction::Other) && given.is_empty();
        if self.has_details {
            let mut details = ToolDetails::default();
            if !call.action.command().is_empty() || !message.text.ends_with(&given) {
                details.command = given;
            }
            message.details = Some(details);
        }
        self.hold(message, Some(IdHash::of(call.id)));
        if let Some(held) = self.held.back_mut() {
            held.is_bare = is_bare;
        }
    }

    fn edit(&mut self, edit: &FileEdit<'_>) {
        let Some(held) = self.held_call(edit.call) else { return };
        let Some(details) = &mut held.message.details else { return };
        let mut path = edit.path.decode().into_owned().into();
        if edit.is_recorded && !held.has_recorded_changes {
            let asked = std::mem::take(&mut details.changes).pop();
            path = asked.filter(|_| edit.path.is_empty()).map_or(path, |asked| asked.path);
            held.has_recorded_changes = true;
        }
        details.changes.push(FileChange { path, diff: excerpt::diff(edit) });
    }

    fn receipt(&mut self, at: Option<Timestamp>, receipt: &Receipt<'_>) {
        // At the start of a later page, it may be that of a call on the page before, which has it.
        let may_be_shown =
            self.starts_midway && !self.separates_turns && self.held.len() < MAX_HELD;
        if self.held_call(receipt.call).is_none()
            && !receipt.output.is_empty()
            && !may_be_shown
            && self.is_taking()
        {
            self.call(
                at,
                ToolCall::new(
                    receipt.call,
                    LATE_RESULT.into(),
                    ToolAction::Unknown,
                    Text::default(),
                ),
            );
        }
        let Some(held) = self.held_call(receipt.call).filter(|held| held.awaits_outcome()) else {
            return;
        };
        held.message.outcome = Some(receipt.outcome);
        let Some(details) = &mut held.message.details else { return };
        let output = excerpt::output(receipt.output);
        // The last receipt of a process may repeat all that the earlier ones had.
        if output.starts_with(&details.output) {
            details.output = output;
        } else if !output.is_empty() && details.output.len() < MESSAGE_BYTES {
            details.output.extend(["\n", &output]);
        }
    }

    fn say(&mut self, message: Message) {
        let mut earlier = self.held.iter_mut().rev().map(|held| &mut held.message);
        let is_repeat = match message.kind {
            MessageKind::Notice => earlier.next().is_some_and(|last| last.text == message.text),
            // A list of steps is written again whenever one of them is done.
            MessageKind::Plan => earlier.any(|other| other.text == message.text),
            MessageKind::Report => {
                let mut outputs =
                    earlier.filter_map(|other| Some(&mut other.details.as_mut()?.output));
                if let Some(output) = outputs.find(|output| output.trim() == message.text) {
                    output.clear();
                }
                false
            }
            _ => false,
        };
        if !is_repeat {
            self.hold(message, None);
        }
    }
}

impl Observer for Messages<'_> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        while let Some(start) = self.subagent_starts.pop_front_if(|start| start.at < at) {
            self.hold(start, None);
        }
        if event.begins_turn() && self.separates_turns {
            self.release(0);
        }
        self.turns_begun += u32::from(event.begins_turn());
        match event {
            Event::Edit(edit) => self.edit(&edit),
            Event::Receipt(receipt) => self.receipt(at, &receipt),
            _ if !self.is_taking() => {}
            Event::Call(call) => self.call(at, call),
            _ => of(at, event).into_iter().for_each(|message| self.say(message)),
        }
    }
}

/// The message that an event is, other than a call.
pub(super) fn of(at: Option<Timestamp>, event: Event<'_>) -> Option<Message> {
    let (kind, text) = match event {
        Event::Prompt(text) => (MessageKind::Prompt, text),
        Event::Command(text) => (MessageKind::Command, text),
        Event::Relayed(text) | Event::Assigned(text) => (MessageKind::Relayed, text),
        Event::Reply(text) => (MessageKind::Reply, text),
        Event::Plan(text) => (MessageKind::Plan, text),
        Event::Summary(text) => (MessageKind::Summary, text),
        Event::Reported(text) => (MessageKind::Report, text),
        Event::TurnEnded(TurnEnd::Interrupted) => (MessageKind::Notice, "interrupted".into()),
        Event::TurnEnded(TurnEnd::Failed) => {
            (MessageKind::Notice, "failed with an error from the model's service".into())
        }
        _ => return None,
    };
    let text = excerpt::whole(text);
    (!text.is_empty()).then(|| Message::new(kind, at, text))
}

fn describe(call: &ToolCall<'_>, given: &str) -> String {
    let files = match &call.action {
        ToolAction::Read(file) => std::slice::from_ref(file),
        ToolAction::Write(files) => files,
        _ => &[],
    };
    let names =
        [&call.tool].into_iter().chain(files).map(|name| Draft::new(*name).excerpt(TOOL_CHARS));
    let names = Vec::from_iter(names);
    let words = names.iter().map(String::as_str).chain([given]).flat_map(str::split_whitespace);
    excerpt::cut(&Vec::from_iter(words.take(TOOL_CHARS)).join(" "), TOOL_CHARS)
}

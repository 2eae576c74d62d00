//! From records to events.

use towpath_session_model::json::{self, Malformed};
use towpath_session_model::{
    ContextFill, Decoder, Event, Named, Observer, Receipt, Role, SessionId, Text, Timestamp,
    TitleSource, ToolOutcome, Transcript, TranscriptEntry, TurnEnd,
};

use crate::answers::{self, Answers};
use crate::input::{self, Claim, Input};
use crate::queue::Queue;
use crate::record::{Block, Content, Record};
use crate::{tools, version};

/// Record types that are known to say nothing Towpath needs.
const BOOKKEEPING: [&str; 19] = [
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "declined-call",
    "file-history-delta",
    "frame-link",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "tag",
    "worktree-state",
];

const WARM_UP_PROMPT: &[u8] = b"Warmup";

pub(crate) struct ClaudeDecoder {
    session: SessionId,
    role: Role,
    has_parent: bool,
    /// That of the last record, which the next one nearly always repeats.
    version: String,
    /// Whether the client that wrote the last message is one that records detaching.
    records_detaching: bool,
    /// Whether it is one whose queue has to be followed.
    needs_queue: bool,
    queue: Queue,
}

impl ClaudeDecoder {
    pub(crate) fn new(transcript: &Transcript) -> Self {
        let has_parent = transcript.parent.is_some();
        Self {
            session: transcript.id.clone(),
            role: transcript.role,
            has_parent,
            version: String::new(),
            records_detaching: false,
            needs_queue: false,
            queue: Queue::default(),
        }
    }
}

impl Decoder for ClaudeDecoder {
    fn decode(&mut self, written: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let record: Record<'_> = json::parse(written)?;
        let at = record.timestamp.to_timestamp();
        if !record.version.is_empty() && record.version.as_written() != self.version.as_bytes() {
            self.version = record.version.decode().into_owned();
            let number = &self.version;
            self.records_detaching = version::is_at_least(number, version::RECORDS_DETACHING);
            self.needs_queue = !self.records_detaching
                && !version::is_at_least(number, version::RECORDS_QUEUED_COMMANDS);
        }
        let mut line = Line { file: self, record: &record, at, observer };
        match record.kind.as_written() {
            b"user" => line.user(),
            b"assistant" => line.assistant(written),
            b"system" => line.system(),
            b"attachment" => line.attachment(),
            b"progress" => line.progress(),
            b"queue-operation" => line.queue_operation(),
            b"continued-in" => line.emit(Event::ContinuedIn(record.continued_in_session_id)),
            b"custom-title" => line.title(Named::This, TitleSource::User, record.custom_title),
            b"ai-title" => line.title(Named::This, TitleSource::Harness, record.ai_title),
            b"summary" => {
                line.title(Named::EndingAt(record.leaf_uuid), TitleSource::Harness, record.summary);
            }
            b"relocated" => line.emit(Event::Relocated(record.relocated_cwd)),
            b"cost-state" => line.emit(Event::Detached),
            b"api-request" | b"file-history-snapshot" | b"tools-used" => {
                if line.file.records_detaching {
                    line.emit(Event::Attached);
                }
            }
            kind if BOOKKEEPING.iter().any(|known| known.as_bytes() == kind) => {}
            _ => line.emit(Event::Unrecognized(record.kind)),
        }
        Ok(())
    }

    fn save(&self) -> Vec<u8> {
        // Queued words must stay out of the cache, so a file that has some is read again from its start.
        if !self.queue.is_empty() {
            return Vec::new();
        }
        vec![self.records_detaching.into(), self.needs_queue.into()]
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), Malformed> {
        let &[records_detaching, needs_queue] = saved else { return Err(Malformed::default()) };
        self.records_detaching = records_detaching == 1;
        self.needs_queue = needs_queue == 1;
        Ok(())
    }
}

struct Line<'l, 'a> {
    file: &'l mut ClaudeDecoder,
    record: &'l Record<'a>,
    at: Option<Timestamp>,
    observer: &'l mut dyn Observer,
}

impl<'a> Line<'_, 'a> {
    fn emit(&mut self, event: Event<'_>) {
        self.observer.observe(self.at, event);
    }

    fn title(&mut self, named: Named<'_>, source: TitleSource, title: Text<'_>) {
        self.emit(Event::Title(named, source, title));
    }

    /// Whether the record is the session's own, rather than one of a subagent that 1.0 kept inline.
    fn is_own_thread(&self) -> bool {
        !self.record.is_sidechain || self.file.role != Role::Main
    }

    /// Reports what every conversation record carries.
    fn enter(&mut self, may_be_copied: bool) {
        let record = self.record;
        let mut entry = TranscriptEntry::new(record.uuid);
        entry.is_restart =
            record.is_compact_summary || record.subtype.as_written() == b"compact_boundary";
        entry.copied_from = if may_be_copied { self.copied_from() } else { None };
        self.emit(Event::Entry(entry));
        if self.file.role != Role::Main && !self.file.has_parent {
            self.emit(Event::ThreadOf(record.session_id, self.file.role));
        }
        if self.is_own_thread() {
            self.emit(Event::Version(record.version));
            self.emit(Event::Headless(record.entrypoint.as_written().starts_with(b"sdk")));
            if matches!(
                record.entrypoint.as_written(),
                b"claude-desktop" | b"claude-desktop-3p" | b"local-agent"
            ) {
                self.emit(Event::InDesktopApp);
            }
            self.emit(Event::Folder(record.cwd));
            match record.git_branch.as_written() {
                b"" => {}
                b"HEAD" => self.emit(Event::Branch(Text::default())),
                _ => self.emit(Event::Branch(record.git_branch)),
            }
        }
    }

    /// Each way of forking leaves another mark. Snake-case `session_id` is none: after `/clear` a
    /// session's own records carry the earlier id too.
    fn copied_from(&self) -> Option<Text<'a>> {
        let record = self.record;
        // Hooks that were running when a plan opened this session still report under the old id.
        let is_message = matches!(record.kind.as_written(), b"user" | b"assistant");
        let session_id = if is_message { record.session_id } else { Text::default() };
        let marks = [record.forked_from.session_id, session_id, record.request_session_id];
        let this_session = self.file.session.as_str().as_bytes();
        let mark = marks.into_iter().find(|id| !id.is_empty() && id.as_written() != this_session);
        mark.filter(|_| self.file.role == Role::Main)
    }

    fn user(&mut self) {
        let record = self.record;
        let content = &record.message.content;
        let results =
            || content.items.iter().filter(|block| block.kind.as_written() == b"tool_result");
        let is_message =
            results().next().is_none() && !record.is_compact_summary && !record.is_meta;
        let claim = Claim::new(record.origin.kind, record.prompt_source);
        let input = if is_message { input::classify(content, claim) } else { Input::Injected };

        // A plan carries the id of the session that wrote it, though nothing else was copied.
        self.enter(!matches!(input, Input::Plan(_)));
        if !record.is_meta {
            self.emit(Event::Activity);
        }
        if record.is_compact_summary && self.is_own_thread() {
            self.emit(Event::Summary(first_text(content)));
            self.emit(Event::Filled(None));
        }
        results().for_each(|block| self.result(block));
        if let Some(agent) = record.tool_use_result.agent_id.non_empty() {
            self.emit(Event::Delegated(agent));
        }
        if record.is_sidechain && matches!(input, Input::Prompt(_) | Input::Relayed(_)) {
            self.delegated_prompt(content);
        } else if self.is_own_thread() {
            // The record of a prompt that was typed while a reply streamed is written after it.
            if record.prompt_source.as_written() == b"queued" {
                self.at = record.sent_at_ms.integer().map(Timestamp::from_unix_millis).or(self.at);
            }
            self.input(input);
        }
    }

    fn result(&mut self, block: &Block<'a>) {
        let record = self.record;
        if let Some(edit) = tools::recorded_edit(record, block) {
            self.emit(Event::Edit(edit));
        }
        let receipt = tools::receipt(record, block);
        self.emit(Event::Receipt(receipt));
        if !record.tool_use_result.total_tool_use_count.is_null() {
            self.emit(Event::Reported(tools::shown(block)));
        }
        if record.is_sidechain {
            return;
        }
        if receipt.outcome == ToolOutcome::Refused
            && let Some(reason) = answers::reason(&tools::shown(block).decode())
        {
            self.emit(Event::Prompt(reason.into()));
        }
        let Answers { picked, typed } = Answers::of(&record.tool_use_result);
        if !picked.is_empty() {
            self.emit(Event::Command(picked.join("\n").as_str().into()));
        }
        if !typed.is_empty() {
            self.emit(Event::Prompt(typed.join("\n").as_str().into()));
        }
    }

    /// Some versions copy a subagent's records here. Its edits and tokens count even if its own file is gone.
    fn progress(&mut self) {
        self.enter(true);
        let data = &self.record.data;
        if data.kind.as_written() != b"agent_progress" {
            return;
        }
        let mut copy: Record<'_> = data.message.read();
        copy.cwd = self.record.cwd;
        if let Some(call) = copy.message.model_call() {
            self.emit(Event::Used(call));
        }
        for block in &copy.message.content.items {
            tools::asked_edits(&copy, block, |edit| self.emit(Event::Edit(edit)));
            if block.kind.as_written() == b"tool_result" {
                if let Some(edit) = tools::recorded_edit(&copy, block) {
                    self.emit(Event::Edit(edit));
                }
                let outcome = tools::receipt(&copy, block).outcome;
                self.emit(Event::Receipt(Receipt::new(
                    block.tool_use_id,
                    outcome,
                    Text::default(),
                )));
            }
        }
    }

    fn queue_operation(&mut self) {
        let record = self.record;
        if !self.file.needs_queue {
            return;
        }
        let Some(message) = self.file.queue.apply(record.operation, record.content, self.at) else {
            return;
        };
        // A slash command leaves the queue in the same way, and gets its own record when it runs.
        let first_word = message.text.split_whitespace().next().unwrap_or_default();
        if first_word.rfind('/') == Some(0) {
            return;
        }
        self.at = message.at;
        let content = Content { text: message.text.as_str().into(), items: Vec::new() };
        self.input(input::classify(&content, Claim::None));
    }

    fn delegated_prompt(&mut self, content: &Content<'_>) {
        let record = self.record;
        let text = first_text(content);
        if text.as_written() == WARM_UP_PROMPT {
            return;
        }
        if self.file.role != Role::Main {
            self.emit(Event::Opened);
            self.emit(Event::Assigned(text));
        } else if record.parent_uuid.is_empty() {
            self.emit(Event::Delegated(record.agent_id.non_empty().unwrap_or(record.uuid)));
        }
    }

    fn input(&mut self, input: Input<'_>) {
        match input {
            Input::Prompt(said) => self.emit(Event::Prompt(said.text())),
            Input::Command(command) => self.emit(Event::Command(command.as_str().into())),
            Input::Plan(plan) => {
                self.title(Named::This, TitleSource::Harness, input::plan_heading(&plan).into());
                self.emit(Event::TurnStarted);
                self.emit(Event::Plan(plan.as_str().into()));
            }
            Input::Relayed(message) => self.emit(Event::Relayed(message.as_str().into())),
            Input::Interruption => self.emit(Event::TurnEnded(TurnEnd::Interrupted)),
            Input::TaskNotification(message) => {
                tools::notified(&message).for_each(|receipt| self.emit(Event::Receipt(receipt)));
                for result in tools::notified_results(&message) {
                    self.emit(Event::Reported(result.into()));
                }
            }
            Input::Injected => {}
        }
    }

    fn assistant(&mut self, written: &[u8]) {
        let record = self.record;
        let message = &record.message;
        self.enter(true);
        self.emit(Event::Activity);
        self.emit(Event::Model(message.model));
        if let Some(call) = message.model_call() {
            self.emit(Event::Used(call));
            if self.is_own_thread() {
                self.emit(Event::Filled(Some(ContextFill::after(call.usage, 0))));
            }
        }
        self.file.queue.note_reply();
        for block in
            message.content.items.iter().filter(|block| block.kind.as_written() == b"tool_use")
        {
            tools::call(record, written, block, self.at, self.observer);
        }
        if !self.is_own_thread() {
            return;
        }
        if record.is_api_error_message {
            return self.emit(Event::TurnEnded(TurnEnd::Failed));
        }
        let blocks = message.content.items.iter().map(|block| block.text);
        let is_filler = |text: Text<'_>| {
            message.is_synthetic() && text.as_written() == b"No response requested."
        };
        let mut has_spoken = false;
        for text in blocks
            .chain([message.content.text])
            .filter(|text| !text.is_empty() && !is_filler(*text))
        {
            self.emit(Event::Reply(text));
            has_spoken = true;
        }
        // Some versions record no stop reason. There, a call that follows opens the turn again.
        let has_called = message.content.items.iter().any(|block| !block.id.is_empty());
        if has_spoken && !has_called && message.stop_reason.as_written() != b"tool_use" {
            self.emit(Event::TurnEnded(TurnEnd::Finished));
        }
    }

    fn system(&mut self) {
        self.enter(true);
        match self.record.subtype.as_written() {
            b"turn_duration" if self.is_own_thread() => {
                self.emit(Event::TurnEnded(TurnEnd::Finished))
            }
            b"away_summary" => self.emit(Event::Summary(self.record.content)),
            b"local_command" => {
                if let Some(command) = input::slash_command(self.record.content) {
                    self.input(input::built_in(command));
                }
            }
            _ => {}
        }
    }

    /// What is typed while a tool runs gets no `user` record, only this.
    fn attachment(&mut self) {
        let attachment = &self.record.attachment;
        self.enter(true);
        if attachment.kind.as_written() != b"queued_command" || !self.is_own_thread() {
            return;
        }
        let is_prompt = matches!(attachment.command_mode.as_written(), b"" | b"prompt");
        let claim = match attachment.origin.kind.as_written() {
            _ if attachment.is_meta || !is_prompt || self.record.is_sidechain => Claim::Client,
            b"human" => Claim::Typed,
            b"" => Claim::None,
            _ => Claim::Client,
        };
        if self.file.queue.is_news(attachment.prompt.text) {
            self.input(input::classify(&attachment.prompt, claim));
        }
    }
}

fn first_text<'a>(content: &Content<'a>) -> Text<'a> {
    content.items.first().map_or(content.text, |block| block.text)
}

//! From records to events.

use towpath_session_model::json::{self, Malformed};
use towpath_session_model::{
    Decoder, Event, Named, Observer, Role, SessionId, Text, Timestamp, TitleSource, Transcript,
    TranscriptEntry, TurnEnd,
};

use crate::input::{self, Claim, Input};
use crate::record::{Content, Record};
use crate::{tools, version};

/// Record types that are known to say nothing Towpath needs.
const BOOKKEEPING: [&str; 18] = [
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attribution-snapshot",
    "call-started",
    "declined-call",
    "file-history-delta",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "queue-operation",
    "tag",
    "worktree-state",
];

const WARM_UP_PROMPT: &[u8] = b"Warmup";

pub(crate) struct ClaudeDecoder {
    session: SessionId,
    role: Role,
    has_parent: bool,
    /// Whether the client that wrote the last message is one that records detaching.
    records_detaching: bool,
}

impl ClaudeDecoder {
    pub(crate) fn new(transcript: &Transcript) -> Self {
        let has_parent = transcript.parent.is_some();
        Self {
            session: transcript.id.clone(),
            role: transcript.role,
            has_parent,
            records_detaching: false,
        }
    }
}

impl Decoder for ClaudeDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let record: Record<'_> = json::parse(record)?;
        let at = record.timestamp.to_timestamp();
        if !record.version.is_empty() {
            self.records_detaching =
                version::is_at_least(&record.version.decode(), version::RECORDS_DETACHING);
        }
        let mut line = Line { file: self, record: &record, at, observer };
        match record.kind.as_written() {
            b"user" => line.user(),
            b"assistant" => line.assistant(),
            b"system" => line.system(),
            b"attachment" => line.attachment(),
            b"progress" => line.enter(true),
            b"custom-title" => line.title(Named::This, TitleSource::User, record.custom_title),
            b"ai-title" => line.title(Named::This, TitleSource::Harness, record.ai_title),
            b"summary" => {
                line.title(Named::EndingAt(record.leaf_uuid), TitleSource::Harness, record.summary);
            }
            b"relocated" => line.emit(Event::Relocated(record.relocated_cwd)),
            b"cost-state" => line.emit(Event::Detached),
            b"api-request" | b"file-history-snapshot" | b"tools-used" => {
                if self.records_detaching {
                    line.emit(Event::Attached);
                }
            }
            kind if BOOKKEEPING.iter().any(|known| known.as_bytes() == kind) => {}
            _ => line.emit(Event::Unrecognized(record.kind)),
        }
        Ok(())
    }

    fn save(&self) -> Vec<u8> {
        vec![self.records_detaching.into()]
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), Malformed> {
        self.records_detaching = saved == [1];
        Ok(())
    }
}

struct Line<'l, 'a> {
    file: &'l ClaudeDecoder,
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
        for block in results() {
            self.emit(Event::Receipt(tools::receipt(record, block)));
        }
        if let Some(agent) = record.tool_use_result.agent_id.non_empty() {
            self.emit(Event::Delegated(agent));
        }
        if record.is_sidechain && matches!(input, Input::Prompt(_)) {
            self.delegated_prompt(content);
        } else if self.is_own_thread() {
            // The record of a prompt that was typed while a reply streamed is written after it.
            if record.prompt_source.as_written() == b"queued" {
                self.at = record.sent_at_ms.integer().map(Timestamp::from_unix_millis).or(self.at);
            }
            self.input(input);
        }
    }

    fn delegated_prompt(&mut self, content: &Content<'_>) {
        let record = self.record;
        let text = content.items.first().map_or(content.text, |block| block.text);
        if text.as_written() == WARM_UP_PROMPT {
            return;
        }
        if self.file.role != Role::Main {
            self.emit(Event::Opened);
        } else if record.parent_uuid.is_empty() {
            self.emit(Event::Delegated(record.agent_id.non_empty().unwrap_or(record.uuid)));
        }
    }

    fn input(&mut self, input: Input<'_>) {
        match input {
            Input::Prompt(said) => self.emit(Event::Prompt(said.text())),
            Input::Command(command) => self.emit(Event::Command(command.as_str().into())),
            Input::Plan(heading) => {
                self.title(Named::This, TitleSource::Harness, heading.as_str().into());
                self.emit(Event::TurnStarted);
            }
            Input::Interruption => self.emit(Event::TurnEnded(TurnEnd::Interrupted)),
            Input::TaskNotification(message) => {
                tools::notified(&message).for_each(|receipt| self.emit(Event::Receipt(receipt)));
            }
            Input::Injected => {}
        }
    }

    fn assistant(&mut self) {
        let record = self.record;
        let message = &record.message;
        self.enter(true);
        self.emit(Event::Activity);
        for block in
            message.content.items.iter().filter(|block| block.kind.as_written() == b"tool_use")
        {
            tools::call(record, block, self.at, self.observer);
        }
        if !self.is_own_thread() {
            return;
        }
        if record.is_api_error_message {
            return self.emit(Event::TurnEnded(TurnEnd::Failed));
        }
        let blocks = message.content.items.iter().map(|block| block.text);
        let is_filler = |text: Text<'_>| {
            message.model.as_written() == b"<synthetic>"
                && text.as_written() == b"No response requested."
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
            b"local_command" => {
                if let Some(command) = input::slash_command(self.record.content) {
                    self.emit(Event::Command(command.as_str().into()));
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
        self.input(input::classify(&attachment.prompt, claim));
    }
}

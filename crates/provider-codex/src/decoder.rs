//! From rollout lines to events.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use towpath_provider_support::{Report, state};
use towpath_session_model::json::{self, Malformed};
use towpath_session_model::{
    Decoder, Event, Named, Observer, Role, Text, Timestamp, TitleSource, ToolOutcome, TurnEnd,
};

use crate::answers::Asking;
use crate::inheritance::Inheritance;
use crate::record::{Envelope, Part, Payload, ThreadSource};
use crate::tools::Tools;
use crate::usage::TokenCounter;
use crate::{asides, input, mcp};

/// Record types that are known to say nothing Towpath needs, beyond that the session was active.
const IGNORED: [&str; 3] =
    ["inter_agent_communication_metadata", "token_usage_record", "world_state"];

const IMPORTED_TURN: &[u8] = b"external-import";
/// The reply that ends an import.
const IMPORT_MARK: &[u8] = b"<EXTERNAL SESSION IMPORTED>";
/// A turn whose start is written down this much later is a copy of one from elsewhere.
const MAX_RECORD_LAG: Duration = Duration::from_secs(600);

/// What earlier lines of a rollout mean for the next one.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct RolloutDecoder {
    /// The id in the file's first metadata. Later metadata is a repeat, or a parent's.
    thread: Option<String>,
    inheritance: Inheritance,
    cwd: String,
    turn: Turn,
    /// When the current turn really began, if it was imported. Its records have the import's time.
    imported_at: Option<Timestamp>,
    asking: Asking,
    tools: Tools,
    tokens: TokenCounter,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Turn {
    /// None has been announced. Versions before 0.100 announce none, and end each with a reply.
    #[default]
    Unmarked,
    Marked,
    /// Its first message came from `codex queue`, not from someone at the prompt.
    Queued,
}

impl Decoder for RolloutDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let envelope: Envelope<'_> = json::parse(record)?;
        let at = envelope.timestamp.to_timestamp();
        let Some(payload) = &envelope.payload else {
            self.bare(&json::parse(record)?, observer);
            return Ok(());
        };
        if envelope.kind.as_written() == b"session_meta" {
            self.metadata(payload, at, observer);
            return Ok(());
        }
        let thread = self.thread.as_deref().unwrap_or_default();
        let is_copy =
            self.inheritance.covers(thread, envelope.ordinal.integer(), payload.turn_id, at);
        if is_copy && payload.thread_id.as_written() != thread.as_bytes() {
            if let Some(info) = &payload.info {
                self.tokens.inherit(info);
            }
            return Ok(());
        }
        if matches!(payload.kind.as_written(), b"task_started" | b"turn_started") {
            self.imported_at = imported_start(payload, at);
        }
        let at = self.imported_at.or(at);
        // Opening, configuring and naming a thread write `thread_*` events.
        if !payload.kind.as_written().starts_with(b"thread_") {
            observer.observe(at, Event::Activity);
        }
        match envelope.kind.as_written() {
            b"response_item" => self.response_item(payload, at, observer),
            b"event_msg" => self.event(payload, at, observer),
            b"compacted" => {
                observer.observe(at, Event::Summary(payload.message));
                observer.observe(at, Event::Filled(None));
            }
            b"turn_context" => {
                observer.observe(at, Event::Model(payload.model));
                self.tokens.set_model(payload.model);
                self.move_to(payload.cwd, at, observer);
            }
            kind if IGNORED.iter().any(|known| known.as_bytes() == kind) => {}
            _ => observer.observe(at, Event::Unrecognized(envelope.kind)),
        }
        Ok(())
    }

    fn save(&self) -> Vec<u8> {
        state::save(self)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), Malformed> {
        *self = state::restore(saved)?;
        Ok(())
    }
}

impl RolloutDecoder {
    /// A line of 0.25, which has no envelope, no time and no events.
    fn bare(&mut self, payload: &Payload<'_>, observer: &mut dyn Observer) {
        match (payload.kind.as_written(), payload.role.as_written()) {
            (b"", _) if !payload.id.is_empty() => self.metadata(payload, None, observer),
            (b"message", b"user") => {
                let mut parts = texts(&payload.content);
                parts.iter().for_each(|&part| self.read_context(part, observer));
                parts.retain(|&part| !input::is_injected(part));
                if !parts.is_empty() {
                    self.prompt(&parts, None, observer);
                }
            }
            (b"message", b"assistant") => self.reply(&texts(&payload.content), None, observer),
            _ => self.response_item(payload, None, observer),
        }
    }

    fn metadata(
        &mut self,
        meta: &Payload<'_>,
        written: Option<Timestamp>,
        observer: &mut dyn Observer,
    ) {
        if let Some(thread) = &self.thread {
            if thread.as_bytes() != meta.id.as_written()
                && matches!(self.inheritance, Inheritance::None)
            {
                self.inheritance = Inheritance::UntilPause(written);
            }
            return;
        }
        self.thread = Some(meta.id.decode().into_owned());
        self.tokens.awaits_first_answer = !meta.forked_from_id.is_empty();
        if let Some(ordinal) = meta.subagent_history_start_ordinal.integer() {
            self.inheritance = Inheritance::BeforeOrdinal(ordinal);
        }
        let created = meta.timestamp.to_timestamp().or(written);
        let relation = match thread_of(meta) {
            Some((parent, role)) => Event::ThreadOf(parent, role),
            None => Event::ForkedFrom(meta.forked_from_id),
        };
        let headless = Event::Headless(matches!(meta.source.text().as_written(), b"exec" | b"mcp"));
        for event in [Event::Opened, relation, Event::Version(meta.cli_version), headless] {
            observer.observe(created, event);
        }
        self.move_to(meta.cwd, created, observer);
        observer.observe(created, Event::Branch(meta.git.branch));
    }

    fn move_to(&mut self, cwd: Text<'_>, at: Option<Timestamp>, observer: &mut dyn Observer) {
        let folder = cwd.decode();
        if !folder.is_empty() && folder != self.cwd {
            self.cwd = folder.into_owned();
            observer.observe(at, Event::Folder(cwd));
            observer.observe(at, Event::Relocated(cwd));
        }
    }

    fn read_context(&mut self, message: Text<'_>, observer: &mut dyn Observer) {
        if let Some(cwd) = input::context_folder(message) {
            self.move_to(cwd.as_str().into(), None, observer);
        }
    }

    /// What the model saw. Its messages repeat the events, so they are not taken from here.
    fn response_item(
        &mut self,
        item: &Payload<'_>,
        at: Option<Timestamp>,
        observer: &mut dyn Observer,
    ) {
        if self.cwd.is_empty() && item.role.as_written() == b"user" {
            item.content.iter().for_each(|part| self.read_context(part.text, observer));
        }
        self.tokens.awaits_first_answer &= matches!(item.role.as_written(), b"user" | b"developer");
        if item.name.as_written() == b"request_user_input" {
            self.asking = Asking::of(item);
        } else if let Some(typed) = self.asking.typed_in(item) {
            observer.observe(at, Event::Prompt(typed.as_str().into()));
        }
        let report = &mut Report { at, cwd: &self.cwd, observer };
        match item.kind.as_written() {
            b"function_call" | b"custom_tool_call" | b"local_shell_call" => {
                self.tools.call(item, report)
            }
            b"function_call_output" if self.asking.has_secret_in(item) => {
                report.receipt(item.call_id, ToolOutcome::Unknown, Text::default());
            }
            b"function_call_output" | b"custom_tool_call_output" => self.tools.output(item, report),
            _ => {}
        }
        asides::of_response(item, |event| observer.observe(at, event));
    }

    fn event(&mut self, event: &Payload<'_>, at: Option<Timestamp>, observer: &mut dyn Observer) {
        match event.kind.as_written() {
            b"task_started" | b"turn_started" => {
                let is_queued = event.turn_attribution.turn_trigger.as_written() == b"queue";
                self.turn = if is_queued { Turn::Queued } else { Turn::Marked };
                observer.observe(at, Event::TurnStarted);
            }
            b"task_complete" | b"turn_complete" if event.error.is_null() => {
                observer.observe(at, Event::TurnEnded(TurnEnd::Finished));
            }
            b"task_complete" | b"turn_complete" | b"error" => {
                observer.observe(at, Event::TurnEnded(TurnEnd::Failed))
            }
            b"turn_aborted" => observer.observe(at, Event::TurnEnded(TurnEnd::Interrupted)),
            b"token_count" => {
                if let Some(info) = &event.info {
                    self.tokens.count(info, at, observer);
                }
            }
            b"thread_settings_applied" => self.move_to(event.thread_settings.cwd, at, observer),
            b"thread_name_updated" => {
                observer.observe(
                    at,
                    Event::Title(Named::This, TitleSource::Harness, event.thread_name),
                );
            }
            b"item_completed" => {
                let started = event.started_at_ms.integer().map(Timestamp::from_unix_millis);
                if let Some(item) = &event.item {
                    self.item(item, started.or(at), at, observer);
                }
            }
            _ => self.item(event, at, at, observer),
        }
    }

    /// Paginated rollouts store these as items, and legacy ones as events with the same fields.
    fn item(
        &mut self,
        item: &Payload<'_>,
        started: Option<Timestamp>,
        at: Option<Timestamp>,
        observer: &mut dyn Observer,
    ) {
        let parts =
            || item.message.non_empty().map_or_else(|| texts(&item.content), |text| vec![text]);
        match item.kind.as_written() {
            b"UserMessage" | b"user_message" => {
                // Around 0.40, context was sent as an event too, and labelled.
                if matches!(item.message_kind.as_written(), b"" | b"plain") {
                    self.prompt(&parts(), at, observer);
                }
            }
            b"AgentMessage" | b"agent_message" => self.reply(&parts(), at, observer),
            b"Plan" => observer.observe(at, Event::Plan(item.text)),
            b"ExitedReviewMode" | b"exited_review_mode" => {
                let review = asides::review(item.review_output);
                observer.observe(at, Event::Reported(review.as_str().into()));
            }
            b"CommandExecution" | b"exec_command_end" => {
                if item.source.text().as_written() == b"user_shell" {
                    let command =
                        format!("! {}", item.command.last().copied().unwrap_or_default().decode());
                    observer.observe(at, Event::Command(command.as_str().into()));
                } else {
                    self.tools.command_ended(
                        item,
                        started,
                        &mut Report { at, cwd: &self.cwd, observer },
                    );
                }
            }
            b"FileChange" | b"patch_apply_end" => {
                self.tools.patch_ended(item, &mut Report { at, cwd: &self.cwd, observer });
            }
            b"McpToolCall" | b"mcp_tool_call_end" => {
                mcp::call_ended(item, &mut Report { at, cwd: &self.cwd, observer });
            }
            _ => {}
        }
    }

    fn prompt(&mut self, parts: &[Text<'_>], at: Option<Timestamp>, observer: &mut dyn Observer) {
        let edited = input::as_typed(parts);
        let text = edited.as_deref().map(Text::from).or(parts.first().copied()).unwrap_or_default();
        if self.turn == Turn::Queued {
            self.turn = Turn::Marked;
            observer.observe(at, Event::Relayed(text));
        } else if let Some(message) = input::relayed(text) {
            observer.observe(at, Event::Relayed(message.as_str().into()));
        } else {
            observer.observe(at, Event::Prompt(text));
        }
    }

    fn reply(&self, parts: &[Text<'_>], at: Option<Timestamp>, observer: &mut dyn Observer) {
        for &text in parts.iter().filter(|text| text.as_written() != IMPORT_MARK) {
            observer.observe(at, Event::Reply(text));
        }
        if self.turn == Turn::Unmarked {
            observer.observe(at, Event::TurnEnded(TurnEnd::Finished));
        }
    }
}

fn imported_start(turn: &Payload<'_>, written: Option<Timestamp>) -> Option<Timestamp> {
    let started = Timestamp::from_unix_millis(turn.started_at.integer()?.checked_mul(1000)?);
    let is_imported = turn.turn_id.as_written().starts_with(IMPORTED_TURN)
        || written?.since(started) > MAX_RECORD_LAG;
    is_imported.then_some(started)
}

fn texts<'a>(parts: &[Part<'a>]) -> Vec<Text<'a>> {
    parts.iter().filter_map(|part| part.text.non_empty()).collect()
}

/// The parent and role of a thread that is no session of its own. Old reviews name no parent.
fn thread_of<'a>(meta: &Payload<'a>) -> Option<(Text<'a>, Role)> {
    let source: ThreadSource<'a> = meta.source.read();
    let spawn = source.subagent.as_ref().and_then(|subagent| subagent.thread_spawn.as_ref());
    let role = match spawn {
        Some(_) => Role::Subagent,
        None if source.subagent.is_some() || !source.internal.is_null() || meta.attached_thread => {
            Role::Helper
        }
        None if !meta.parent_thread_id.is_empty() => Role::Subagent,
        None => return None,
    };
    // `session_id` is the root thread's, which holds even if a thread in between is gone.
    let root = Some(meta.session_id).filter(|root| root.as_written() != meta.id.as_written());
    let parents = [
        root,
        Some(meta.parent_thread_id),
        spawn.map(|spawn| spawn.parent_thread_id),
        Some(meta.forked_from_id),
    ];
    Some((parents.into_iter().flatten().find(|id| !id.is_empty()).unwrap_or_default(), role))
}

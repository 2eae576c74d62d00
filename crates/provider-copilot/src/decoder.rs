//! From the lines of `events.jsonl` to events.

use serde::{Deserialize, Serialize};
use towpath_provider_support::{Report, state};
use towpath_session_model::json::{self, Json, Malformed, Members};
use towpath_session_model::{
    ContextFill, Decoder, Event, ModelCall, Observer, Text, Timestamp, TranscriptEntry, TurnEnd,
};

use crate::tools::{self, Shells};
use crate::usage::{ModelMetrics, TokenCounter, Tokens};

/// The families of event of which any that is not handled says nothing Towpath needs.
const IGNORED: [&str; 9] = [
    "assistant.",
    "hook.",
    "model.",
    "permission.",
    "session.",
    "skill.",
    "subagent.",
    "system.",
    "tool.",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    timestamp: Text<'a>,
    agent_id: Text<'a>,
    data: Data<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Data<'a> {
    #[serde(borrow)]
    start_time: Text<'a>,
    copilot_version: Text<'a>,
    context: Context<'a>,
    cwd: Text<'a>,
    branch: Text<'a>,
    info_type: Text<'a>,
    message: Text<'a>,
    summary_content: Text<'a>,
    content: Text<'a>,
    source: Text<'a>,
    is_autopilot_continuation: bool,
    model: Text<'a>,
    tool_requests: Vec<Json<'a>>,
    parent_tool_call_id: Text<'a>,
    usage: Tokens<'a>,
    compaction_tokens_used: Tokens<'a>,
    model_metrics: Members<'a, ModelMetrics<'a>>,
    current_tokens: Json<'a>,

    pub(crate) tool_call_id: Text<'a>,
    pub(crate) tool_name: Text<'a>,
    pub(crate) arguments: Json<'a>,
    pub(crate) success: bool,
    is_user_requested: bool,
    pub(crate) result: tools::Output<'a>,
    pub(crate) error: tools::Failure<'a>,
    pub(crate) shell_execution: tools::Exit<'a>,
    pub(crate) file_edits: Vec<tools::EditedFile<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context<'a> {
    #[serde(borrow)]
    cwd: Text<'a>,
    branch: Text<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct EventDecoder {
    cwd: String,
    /// A fork has its parent's events from before this.
    started_at: Option<Timestamp>,
    shells: Shells,
    tokens: TokenCounter,
}

impl Decoder for EventDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let line: Line<'_> = json::parse(record)?;
        let at = line.timestamp.to_timestamp();
        let data = &line.data;
        match line.kind.as_written() {
            b"session.start" => {
                self.started_at = data.start_time.to_timestamp();
                for event in
                    [Event::Activity, Event::Version(data.copilot_version), Event::Attached]
                {
                    observer.observe(self.started_at.or(at), event);
                }
                self.move_to(data.context.cwd, data.context.branch, at, observer);
            }
            _ if at.is_some() && at < self.started_at => {
                _ = self.tokens.advance(&data.model_metrics)
            }
            b"session.resume" => {
                observer.observe(at, Event::Attached);
                self.move_to(data.context.cwd, data.context.branch, at, observer);
            }
            b"session.context_changed" => self.move_to(data.cwd, data.branch, at, observer),
            b"session.shutdown" => self.shut_down(&line, at, observer),
            b"session.usage_record" => {
                self.tokens.request(
                    line.id,
                    &data.usage,
                    &mut Report { at, cwd: &self.cwd, observer },
                );
            }
            b"session.compaction_complete" if line.agent_id.is_empty() => {
                let report = &mut Report { at, cwd: &self.cwd, observer };
                report.event(Event::Summary(data.summary_content));
                self.tokens.compaction(line.id, &data.compaction_tokens_used, report);
            }
            b"session.info" if data.info_type.as_written() == b"fork" => {
                if let Some(parent) = parent_in(&data.message.decode()) {
                    observer.observe(at, Event::Opened);
                    observer.observe(at, Event::ForkedFrom(parent.into()));
                }
            }
            _ => {
                conversation(&line, &mut self.shells, &mut Report { at, cwd: &self.cwd, observer })
            }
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

impl EventDecoder {
    fn shut_down(&mut self, line: &Line<'_>, at: Option<Timestamp>, observer: &mut dyn Observer) {
        for (model, usage) in self.tokens.advance(&line.data.model_metrics) {
            let id = format!("{} {model}", line.id.decode());
            let call = ModelCall { id: id.as_str().into(), model: model.as_str().into(), usage };
            observer.observe(at, Event::Used(call));
            let fill = ContextFill { tokens: line.data.current_tokens.count(), window: None };
            observer.observe(at, Event::Filled(Some(fill).filter(|fill| fill.tokens > 0)));
        }
        observer.observe(at, Event::Detached);
    }

    fn move_to(
        &mut self,
        cwd: Text<'_>,
        branch: Text<'_>,
        at: Option<Timestamp>,
        observer: &mut dyn Observer,
    ) {
        if !cwd.is_empty() {
            self.cwd = cwd.decode().into_owned();
            for event in [Event::Folder(cwd), Event::Relocated(cwd), Event::Branch(branch)] {
                observer.observe(at, event);
            }
        }
    }
}

/// Reads `Forked from "name" (ID) as "name (fork)" (ID).`
fn parent_in(message: &str) -> Option<&str> {
    let (parent, _) = message.strip_prefix("Forked from ")?.split_once(") as ")?;
    Some(parent.rsplit_once('(')?.1)
}

fn conversation(line: &Line<'_>, shells: &mut Shells, report: &mut Report<'_>) {
    let data = &line.data;
    let kind = line.kind.as_written();
    let is_subagent = !line.agent_id.is_empty() || !data.parent_tool_call_id.is_empty();
    if kind.starts_with(b"tool.")
        || matches!(kind, b"user.message" | b"assistant.message" | b"subagent.started")
    {
        report.event(Event::Entry(TranscriptEntry::new(line.id)));
        report.event(Event::Activity);
    }
    match kind {
        b"subagent.started" => report.event(Event::Delegated(data.tool_call_id)),
        b"tool.execution_start" => {
            if !data.model.is_empty() {
                report.event(Event::Model(data.model));
            }
            tools::start(data, is_subagent, shells, report);
        }
        b"tool.execution_complete" if !data.is_user_requested => {
            tools::finish(data, shells, report)
        }
        b"tool.user_requested" => report.typed_command(tools::command_of(data)),
        b"assistant.message" if is_subagent && data.tool_requests.is_empty() => {
            report.event(Event::Reported(data.content))
        }
        // A subagent's task is in the call that started it.
        _ if is_subagent => {}
        b"user.message"
            if matches!(data.source.as_written(), b"" | b"user")
                && !data.is_autopilot_continuation =>
        {
            report.event(Event::Prompt(data.content));
        }
        b"user.message" => report.event(Event::Relayed(data.content)),
        b"assistant.message" => {
            report.reply(data.content);
            if data.tool_requests.is_empty() {
                report.event(Event::TurnEnded(TurnEnd::Finished));
            }
        }
        b"assistant.turn_start" => report.event(Event::TurnStarted),
        b"session.task_complete" => report.event(Event::TurnEnded(TurnEnd::Finished)),
        b"session.error" => report.event(Event::TurnEnded(TurnEnd::Failed)),
        b"abort" => report.event(Event::TurnEnded(TurnEnd::Interrupted)),
        b"" => report.event(Event::UnknownShape),
        _ if IGNORED.iter().any(|family| kind.starts_with(family.as_bytes())) => {}
        _ => report.event(Event::Unrecognized(line.kind)),
    }
}

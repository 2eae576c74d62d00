//! What a rollout has beside the dialogue and the tools: plans, and what subagents answered.

use serde::Deserialize;
use towpath_session_model::json::Json;
use towpath_session_model::{Event, Text};

use crate::record::Payload;

const NOTIFICATION_OPENING: &str = "<subagent_notification>";
const NOTIFICATION_CLOSING: &str = "</subagent_notification>";
const TASK_OPENING: &str = "Message Type: NEW_TASK";
const BEFORE_PAYLOAD: &str = "\nPayload:\n";

#[derive(Default, Deserialize)]
#[serde(default)]
struct PlanUpdate<'a> {
    #[serde(borrow)]
    explanation: Text<'a>,
    plan: Vec<PlanStep<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PlanStep<'a> {
    #[serde(borrow)]
    step: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Notification<'a> {
    #[serde(borrow)]
    status: AgentStatus<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AgentStatus<'a> {
    #[serde(borrow)]
    completed: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Review<'a> {
    #[serde(borrow)]
    findings: Vec<Finding<'a>>,
    overall_explanation: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Finding<'a> {
    #[serde(borrow)]
    title: Text<'a>,
    body: Text<'a>,
}

/// Reports what a `response_item` has of these.
pub(crate) fn of_response(item: &Payload<'_>, mut emit: impl FnMut(Event<'_>)) {
    let text = item.content.first().map(|part| part.text).unwrap_or_default();
    if item.name.as_written() == b"update_plan" {
        emit(Event::Plan(plan(&item.arguments.text().decode()).as_str().into()));
    } else if item.kind.as_written() == b"agent_message" {
        let message = text.decode();
        // The payload is encrypted in all but a final answer.
        let Some((_, payload)) = message.split_once(BEFORE_PAYLOAD) else { return };
        let event =
            if message.starts_with(TASK_OPENING) { Event::Assigned } else { Event::Reported };
        emit(event(payload.into()));
    } else if text.as_written().starts_with(NOTIFICATION_OPENING.as_bytes()) {
        let message = text.decode();
        let json = message.trim_end().trim_end_matches(NOTIFICATION_CLOSING);
        let notification: Notification<'_> = Json::from(&json[NOTIFICATION_OPENING.len()..]).read();
        emit(Event::Reported(notification.status.completed));
    }
}

fn plan(arguments: &str) -> String {
    let update: PlanUpdate<'_> = Json::from(arguments).read();
    let steps = update.plan.iter().map(|step| format!("- {}\n", step.step.decode()));
    format!("{}\n\n{}", update.explanation.decode(), String::from_iter(steps))
}

/// What `/review` found, as Markdown.
pub(crate) fn review(output: Json<'_>) -> String {
    let review: Review<'_> = output.read();
    let finding = |finding: &Finding<'_>| {
        format!("\n\n**{}**\n\n{}", finding.title.decode(), finding.body.decode())
    };
    review.overall_explanation.decode().into_owned()
        + &String::from_iter(review.findings.iter().map(finding))
}

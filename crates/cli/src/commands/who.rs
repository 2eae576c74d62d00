use towpath::index::{Involved, Involvement};
use towpath::model::{Message, MessageKind, Session, SessionState};
use towpath_render::style::paint;
use towpath_render::text::{fit, printable, wrap};
use towpath_render::{style, when};

use crate::arguments::WhoArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const PROMPT_LINES: usize = 8;

pub(super) fn run(context: &Context, arguments: &WhoArguments) -> Result<(), Failure> {
    if arguments.agent_trace {
        let trace = context.towpath.agent_trace(&arguments.thing)?;
        output::warnings(&trace.warnings);
        return output::json(&trace);
    }
    let who = context.towpath.who(&arguments.thing)?;
    if arguments.format.json {
        return output::json(&who);
    }
    if who.sessions.is_empty() {
        let commit =
            who.commit.as_ref().map(|commit| format!(" (commit {commit:.8})")).unwrap_or_default();
        output::text(&format!("No session is tied to {}{commit}.\n", printable(&arguments.thing)))?;
    } else if who.commit.is_some()
        && who.sessions.iter().all(|session| session.involvement > Involvement::PossiblyCreated)
    {
        output::text("No session is known to have written it. These have a looser tie:\n")?;
    }
    output::text(
        &who.sessions.iter().map(|involved| entry(context, involved)).collect::<String>(),
    )?;
    output::warnings(&who.warnings);
    Ok(())
}

/// The session on one line, and under it the reason, which is never cut.
fn entry(context: &Context, involved: &Involved) -> String {
    let is_author = matches!(involved.involvement, Involvement::Created | Involvement::Wrote);
    let reason_style = if is_author { style::GOOD } else { style::PLAIN };
    let reason = paint(reason_style, printable(&involved.reason));
    let prompt = involved.prompt.as_ref().map(|prompt| quoted(context, prompt)).unwrap_or_default();
    format!("{}\n  {reason}\n{prompt}", heading(context, &involved.session))
}

fn heading(context: &Context, session: &Session) -> String {
    let age = session
        .last_activity_at
        .map_or("-".to_owned(), |time| when::age(time, context.viewpoint.now));
    let facts = format!("{}  {age}", session.harness);
    let room = context
        .width
        .unwrap_or(usize::MAX)
        .saturating_sub(session.short_id.len() + facts.len() + 4);
    let id = paint(style::ID, &session.short_id);
    let heading =
        format!("{id}  {}  {}", paint(style::QUIET, facts), fit(&printable(title(session)), room));
    heading.trim_end().to_owned()
}

pub(super) fn title(session: &Session) -> &str {
    let gone = (session.state == SessionState::Expired).then_some("(its transcript is gone)");
    session.title.as_deref().or(gone).unwrap_or_default()
}

fn quoted(context: &Context, prompt: &Message) -> String {
    let room = context.width.map_or(usize::MAX, |width| width.saturating_sub(4).max(20));
    let lines =
        Vec::from_iter(prompt.text.lines().filter(|line| !line.trim().is_empty()).map(printable));
    let mut lines = Vec::from_iter(lines.iter().flat_map(|line| wrap(line, room)));
    if lines.len() > PROMPT_LINES {
        lines.splice(PROMPT_LINES - 1.., ["…"]);
    }
    let what = if prompt.kind == MessageKind::Prompt {
        "this prompt"
    } else {
        "this message from an agent or an automation"
    };
    let time = prompt
        .at
        .map(|at| format!(", at {}", context.viewpoint.zone.to_the_minute(at)))
        .unwrap_or_default();
    let lead = paint(style::QUIET, format!("after {what}{time}:"));
    format!("  {lead}\n{}", String::from_iter(lines.iter().map(|line| format!("  > {line}\n"))))
}

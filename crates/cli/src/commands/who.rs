use towpath::index::{Involved, Involvement};
use towpath_render::style::paint;
use towpath_render::text::{fit, printable};
use towpath_render::{style, when};

use crate::arguments::WhoArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn run(context: &Context, arguments: &WhoArguments) -> Result<(), Failure> {
    let who = context.towpath.who(&arguments.thing)?;
    if arguments.format.json {
        return output::json(&who);
    }
    if who.sessions.is_empty() {
        let commit =
            who.commit.as_ref().map(|commit| format!(" (commit {commit:.8})")).unwrap_or_default();
        output::text(&format!("No session is tied to {}{commit}.\n", printable(&arguments.thing)))?;
    }
    output::text(
        &who.sessions.iter().map(|involved| entry(context, involved)).collect::<String>(),
    )?;
    output::warnings(&who.warnings);
    Ok(())
}

/// The session on one line, and under it the reason, which is never cut.
fn entry(context: &Context, involved: &Involved) -> String {
    let session = &involved.session;
    let age = session
        .last_activity_at
        .map_or("-".to_owned(), |time| when::age(time, context.viewpoint.now));
    let facts = format!("{}  {age}", session.harness);
    let room = context
        .width
        .unwrap_or(usize::MAX)
        .saturating_sub(session.short_id.len() + facts.len() + 4);
    let title = printable(session.title.as_deref().unwrap_or_default());
    let reason_style =
        if involved.involvement == Involvement::Created { style::GOOD } else { style::PLAIN };
    let heading = format!(
        "{}  {}  {}",
        paint(style::ID, &session.short_id),
        paint(style::QUIET, facts),
        fit(&title, room)
    );
    format!("{}\n  {}\n", heading.trim_end(), paint(reason_style, printable(&involved.reason)))
}

//! A session's dialogue, as `show --transcript` prints it.

use towpath::documents::Show;
use towpath::model::{Message, MessageKind};

use crate::context::Context;
use crate::style::{self, paint};
use crate::text::{count, fit, printable, wrap};
use crate::when;

/// Of a longer run of tool calls, only the first few are listed.
const TOOLS_SHOWN: usize = 6;
const INDENT: &str = "  ";

pub(super) fn render(context: &Context, show: &Show, dialogue: &[Message]) -> String {
    let session = &show.session;
    let room = context.width.map_or(usize::MAX, |width| width.saturating_sub(INDENT.len()).max(20));
    let mut lines: Vec<String> =
        session.title.iter().map(|title| paint(style::HEADING, printable(title))).collect();
    let folder = session.resume_cwd.as_ref().map(|cwd| format!(" in {}", context.path(cwd)));
    lines.push(paint(
        style::QUIET,
        format!("{} {}{}", session.harness, session.id, folder.unwrap_or_default()),
    ));
    if let Some(parent) = &session.forked_from {
        lines.push(paint(style::QUIET, format!("What came before it was forked is in {parent}.")));
    }

    let is_agents =
        |message: &Message| !matches!(message.kind, MessageKind::Prompt | MessageKind::Command);
    for turn in dialogue.chunk_by(|earlier, later| is_agents(earlier) && is_agents(later)) {
        let (style, speaker) =
            if is_agents(&turn[0]) { (style::GOOD, "Agent") } else { (style::ID, "You") };
        let time =
            turn[0].at.map(|at| format!("  {}", when::to_the_minute(at))).unwrap_or_default();
        lines.push(format!("\n{}{}", paint(style.bold(), speaker), paint(style::QUIET, time)));
        for (index, run) in turn
            .chunk_by(|earlier, later| [earlier.kind, later.kind] == [MessageKind::Tool; 2])
            .enumerate()
        {
            lines.extend((index > 0).then(String::new));
            let indent =
                |line: String| if line.is_empty() { line } else { INDENT.to_owned() + &line };
            lines.extend(body(run, room).into_iter().map(indent));
        }
    }
    lines.join("\n") + "\n"
}

/// One message, or a run of tool calls.
fn body(run: &[Message], room: usize) -> Vec<String> {
    let aside = |style, text: String| paint(style, fit(&printable(&text), room));
    match run[0].kind {
        MessageKind::Tool => {
            let shown = if run.len() > TOOLS_SHOWN + 1 { TOOLS_SHOWN } else { run.len() };
            let more = (shown < run.len()).then(|| count(run.len() - shown, "more tool call"));
            let calls = run[..shown].iter().map(|call| call.text.clone());
            calls.chain(more).map(|text| aside(style::QUIET, format!("· {text}"))).collect()
        }
        MessageKind::Notice => vec![aside(style::ATTENTION, format!("({})", run[0].text))],
        _ => {
            let pieces = |line: &str| {
                let spaced = line.trim_end().replace('\t', "    ");
                wrap(&printable(&spaced), room).into_iter().map(str::to_owned).collect::<Vec<_>>()
            };
            run[0].text.lines().flat_map(pieces).collect()
        }
    }
}

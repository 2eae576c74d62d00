//! A session's edits, as `show --diff` prints them while they are being read.

use towpath::documents::Show;
use towpath::index::FileDiff;
use towpath::model::Session;
use towpath_render::style::{self, paint};
use towpath_render::text::printable_lines;
use towpath_render::when;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::{self, JsonRows};

pub(super) fn print_json(context: &Context, mut show: Show) -> Result<(), Failure> {
    show.edits = Some(Vec::new());
    let mut rows = JsonRows::new(&show, "edits");
    context.towpath.read_edits(show.session.key(), &mut |edit| rows.push(&edit))?;
    rows.finish()
}

pub(super) fn print(context: &Context, session: &Session) -> Result<(), Failure> {
    let mut written = None;
    context.towpath.read_edits(session.key(), &mut |edit| {
        let gap = match written {
            None => "",
            Some(Ok(())) => "\n",
            Some(Err(_)) => return,
        };
        written = Some(output::text(&format!("{gap}{}", diff(context, &edit))));
    })?;
    written.unwrap_or_else(|| output::text("It made no edit with a file tool or a patch.\n"))
}

fn diff(context: &Context, edit: &FileDiff) -> String {
    let time = edit.at.map(|at| format!("  {}", when::to_the_minute(at))).unwrap_or_default();
    let author = edit.subagent.as_ref().map(|id| format!("  by subagent {id}")).unwrap_or_default();
    let mut text = paint(style::HEADING, context.path(&edit.path))
        + &paint(style::QUIET, time + &author)
        + "\n";
    for line in printable_lines(&edit.diff).lines() {
        let line_style = match line.as_bytes().first() {
            Some(b'+') => style::ADDED,
            Some(b'-') => style::REMOVED,
            Some(b'@') => style::ID,
            _ => style::PLAIN,
        };
        text += &(paint(line_style, line) + "\n");
    }
    text
}

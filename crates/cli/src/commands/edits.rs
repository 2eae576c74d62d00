//! A session's edits, as `show --diff` prints them while they are being read.

use towpath::documents::Show;
use towpath::index::FileDiff;
use towpath_render::style::{self, paint};
use towpath_render::text::printable_lines;

use super::checkouts::Checkouts;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::{self, JsonRows};
use crate::pager::Pager;

pub(super) fn print_json(context: &Context, mut show: Show) -> Result<(), Failure> {
    show.edits = Some(Vec::new());
    let mut rows = JsonRows::new(&show, "edits");
    context.towpath.read_edits(show.session.key(), &mut |edit| _ = rows.push(&edit))?;
    rows.finish()
}

pub(super) fn print(context: &Context, show: &Show, mut pager: Pager<'_>) -> Result<(), Failure> {
    let checkouts = Checkouts::of(show);
    let mut has_edits = false;
    let read = context.towpath.read_edits(show.session.key(), &mut |edit| {
        let gap = if has_edits { "\n" } else { "" };
        has_edits = true;
        _ = pager.write(&format!("{gap}{}", diff(context, &checkouts, &edit)));
    });
    pager.finish()?;
    read?;
    if has_edits { Ok(()) } else { output::text("It made no edit with a file tool or a patch.\n") }
}

fn diff(context: &Context, checkouts: &Checkouts<'_>, edit: &FileDiff) -> String {
    let (root, path) = checkouts.split(&edit.path);
    let notes = [
        root.filter(|&root| Some(root) != checkouts.own)
            .map(|root| format!("  in {}", context.path(root))),
        edit.at.map(|at| format!("  {}", context.viewpoint.zone.to_the_minute(at))),
        edit.subagent.as_ref().map(|id| format!("  by subagent {id}")),
    ];
    let notes = String::from_iter(notes.into_iter().flatten());
    let mut text = paint(style::HEADING, context.path(path)) + &paint(style::QUIET, notes) + "\n";
    for line in printable_lines(&edit.diff).lines() {
        text += &(paint(style::of_diff_line(line), line) + "\n");
    }
    text
}

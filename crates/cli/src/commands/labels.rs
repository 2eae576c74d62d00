//! `rename`, `star` and `hide`.

use towpath::index::LabelChange;
use towpath::model::Session;
use towpath_render::sessions::labelled;
use towpath_render::text::printable;

use crate::arguments::{Format, MarkArguments, RenameArguments};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn rename(context: &Context, arguments: &RenameArguments) -> Result<(), Failure> {
    let title = arguments.title.join(" ");
    if title.trim().is_empty() && !arguments.undo {
        return Err(Failure::usage("the title is blank").hint("--undo gives it its own title back"));
    }
    apply(
        context,
        std::slice::from_ref(&arguments.id),
        &LabelChange::Name(title),
        &arguments.format,
    )
}

pub(super) fn star(context: &Context, arguments: &MarkArguments) -> Result<(), Failure> {
    apply(context, &arguments.ids, &LabelChange::Starred(!arguments.undo), &arguments.format)
}

pub(super) fn hide(context: &Context, arguments: &MarkArguments) -> Result<(), Failure> {
    apply(context, &arguments.ids, &LabelChange::Hidden(!arguments.undo), &arguments.format)
}

fn apply(
    context: &Context,
    ids: &[String],
    change: &LabelChange,
    format: &Format,
) -> Result<(), Failure> {
    let done = context.towpath.label(ids, change)?;
    if format.json {
        return output::json(&done);
    }
    let line = |session: &Session| format!("{}\n", printable(&labelled(session, change)));
    output::text(&String::from_iter(done.sessions.iter().map(line)))
}

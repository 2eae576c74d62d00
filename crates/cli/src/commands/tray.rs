use towpath::TrayChange;
use towpath::messages::{TrayItem, first_message};
use towpath_render::style;
use towpath_render::table::{self, Cell, Column};
use towpath_render::text::printable_lines;

use crate::arguments::{TrayArguments, TrayCommand};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const COLUMNS: [Column; 3] =
    [Column::new("#"), Column::new("KIND"), Column::new("WHAT").cut_to(20, 1)];
const START_CHARS: usize = 200;

pub(super) fn run(context: &Context, arguments: TrayArguments) -> Result<(), Failure> {
    let prints = matches!(arguments.command, Some(TrayCommand::Print));
    let change = arguments.command.and_then(|command| match command {
        TrayCommand::List | TrayCommand::Print => None,
        TrayCommand::Note { text } => Some(TrayChange::Note(text.join(" "))),
        TrayCommand::File { paths } => Some(TrayChange::Files(paths)),
        TrayCommand::Reply { id } => Some(TrayChange::Reply((&id).into())),
        TrayCommand::Move { number, place } => Some(TrayChange::Move(number.get(), place.get())),
        TrayCommand::Remove { number } => Some(TrayChange::Remove(number.get())),
        TrayCommand::Clear => Some(TrayChange::Clear),
        TrayCommand::Restore => Some(TrayChange::Restore),
    });
    let tray = context.towpath.tray(change)?;
    if arguments.json {
        return output::json(&tray);
    }
    let rows: Vec<_> =
        tray.items.iter().zip(1..).map(|(item, number)| row(context, item, number)).collect();
    output::text(&match rows.len() {
        0 => "The tray is empty.\n".to_owned(),
        _ if prints => printable_lines(&first_message(&tray.items, None).map_err(Failure::new)?),
        _ => table::render(&COLUMNS, &rows, context.width, output::has_colour()),
    })?;
    output::warnings(&tray.warnings);
    Ok(())
}

fn row(context: &Context, item: &TrayItem, number: usize) -> [Cell; 3] {
    let start = |text: &str| text.trim().chars().take(START_CHARS).collect::<String>();
    let (kind, what) = match item {
        TrayItem::Note { text } => ("note", start(text)),
        TrayItem::File { path, .. } => ("file", context.path(path.as_ref())),
        TrayItem::Reply { session, text } => ("reply", format!("{session}: {}", start(text))),
    };
    [
        Cell::new(style::QUIET, number.to_string()),
        Cell::new(style::ID, kind),
        Cell::new(style::PLAIN, what),
    ]
}

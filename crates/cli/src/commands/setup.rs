use towpath::documents::Setup;
use towpath::setup::{SetupChange, SetupItem, SetupPart, SetupState};
use towpath_render::sheet::{Sheet, Span};
use towpath_render::style;
use towpath_render::text::count;

use crate::arguments::SetupArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn run(context: &Context, arguments: &SetupArguments) -> Result<(), Failure> {
    let only = arguments.harness.as_ref();
    let change = if arguments.undo { SetupChange::Remove } else { SetupChange::Add };
    let status = context.towpath.setup_status(only);
    if arguments.json && !arguments.yes {
        return output::json(&status);
    }
    if status.items.is_empty() {
        let name = only.map_or("no harness is".to_owned(), |harness| format!("{harness} is not"));
        return Err(Failure::new(format!("{name} on the PATH"))
            .hint("`towpath doctor` shows what was looked for"));
    }
    let due = status.items.iter().filter(|item| change.applies_to(item.state)).count();
    if due > 0 && !arguments.yes {
        print(context, &status.items)?;
        let verb = if arguments.undo { "Remove" } else { "Add" };
        if !output::confirm(&format!("{verb} {}?", count(due, "item"))) {
            return Err(Failure::new("nothing was changed").hint("--yes goes ahead without asking"));
        }
    }
    let setup = context.towpath.set_up(only, change);
    if arguments.json {
        output::json(&setup)?;
    } else {
        print(context, &setup.items)?;
        advise(&setup, change);
    }
    if setup.items.iter().any(|item| item.problem.is_some()) {
        Err(Failure::silent())
    } else {
        Ok(())
    }
}

fn print(context: &Context, items: &[SetupItem]) -> Result<(), Failure> {
    let mut sheet = Sheet::new(context.width);
    describe(&mut sheet, context, items);
    output::text(&sheet.finish())
}

pub(super) fn describe(sheet: &mut Sheet, context: &Context, items: &[SetupItem]) {
    for item in items {
        let part = match item.part {
            SetupPart::McpServer => "MCP server",
            SetupPart::InstructionHook => "instruction hook",
        };
        let (state_style, state) = match (item.state, item.changed) {
            (SetupState::Present, true) => (style::GOOD, "added"),
            (SetupState::Present, false) => (style::GOOD, "present"),
            (SetupState::Missing, true) => (style::GOOD, "removed"),
            (SetupState::Missing, false) => (style::ATTENTION, "missing"),
            (SetupState::Broken, _) => (style::BAD, "broken"),
            (SetupState::Blocked, _) => (style::BAD, "blocked"),
        };
        let spans = vec![
            Span::new(style::PLAIN, format!("{part:18}")),
            Span::new(state_style, format!("{state:9}")),
            Span::new(style::QUIET, context.path(&item.file)),
        ];
        sheet.labelled(item.harness.as_str(), spans);
        if let Some(problem) = &item.problem {
            sheet.styled("", style::ATTENTION, problem);
        }
    }
}

fn advise(setup: &Setup, change: SetupChange) {
    let added = || setup.items.iter().filter(|item| item.changed && change == SetupChange::Add);
    if added().any(|item| item.part == SetupPart::InstructionHook) {
        output::hint("a harness may ask you to trust the new hook when it next starts");
    }
    if added().next().is_some() {
        output::hint(
            "running agents get these when they restart; `towpath setup --undo` takes them out",
        );
    }
    output::warnings(&setup.warnings);
}

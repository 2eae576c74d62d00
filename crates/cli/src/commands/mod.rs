//! One module for each command.

mod attend;
mod blame;
mod checkouts;
pub(crate) mod completions;
mod daemon;
mod dashboard;
mod demo;
mod doctor;
mod edits;
mod evidence;
mod filters;
mod hook;
mod instructions;
mod keep;
mod labels;
mod landing;
mod launch;
mod man;
mod mcp;
mod notes;
mod path;
mod prs;
mod remove;
mod restore;
mod resume;
mod search;
mod sessions;
mod setup;
mod show;
mod start;
mod summarize;
mod transcript;
mod tray;
mod usage;
mod watcher;
mod who;

use std::io::{self, IsTerminal};

use towpath::Environment;
use towpath::documents::schemas;

use crate::arguments::{Arguments, Command, DaemonCommand, HookCommand, SessionsArguments};
use crate::context::Context;
use crate::failure::Failure;
use crate::{logging, output, progress_bar};

pub(crate) fn run(arguments: Arguments) -> Result<(), Failure> {
    let environment = Environment::of_this_process();
    let content = !arguments.no_content;
    let opens_dashboard = arguments.command.is_none() && dashboard::can_open(&environment);
    // A log would be written all over the dashboard.
    let can_log = !(opens_dashboard && io::stderr().is_terminal());
    let is_logging = can_log && logging::start(&environment, arguments.verbose);
    let context = || Context::open(&environment, content);
    if opens_dashboard {
        return dashboard::run(&context()?, &environment);
    }
    let command = arguments.command.unwrap_or(Command::Sessions(SessionsArguments::default()));
    if io::stderr().is_terminal() && !is_logging && is_awaited(&command) {
        progress_bar::enable();
    }
    match command {
        Command::Sessions(arguments) => sessions::run(&context()?, &arguments),
        Command::Search(arguments) => search::run(&context()?, &arguments),
        Command::Show(arguments) => show::run(&context()?, &environment, &arguments),
        Command::Rename(arguments) => labels::rename(&context()?, &arguments),
        Command::Star(arguments) => labels::star(&context()?, &arguments),
        Command::Hide(arguments) => labels::hide(&context()?, &arguments),
        Command::Who(arguments) => who::run(&context()?, &arguments),
        Command::Blame(arguments) => blame::run(&context()?, &arguments),
        Command::Usage(arguments) => usage::run(&context()?, &arguments),
        Command::Resume(arguments) => resume::run(&context()?, arguments),
        Command::Restore(arguments) => restore::run(&context()?, &arguments),
        Command::Keep(arguments) => keep::run(&context()?, &arguments),
        Command::Summarize(arguments) => summarize::run(&context()?, &arguments),
        Command::Instructions(arguments) => instructions::run(&context()?, arguments),
        Command::Hook(HookCommand::Print { harness }) => hook::print(&context()?, &harness),
        Command::Hook(HookCommand::Answer(calling)) => hook::answer(&environment, &calling.0),
        Command::Preview(arguments) => landing::preview::run(&context()?, &arguments),
        Command::Diff(arguments) => landing::diff::run(&context()?, &environment, &arguments),
        Command::Pr(arguments) => landing::pr::run(&context()?, &arguments),
        Command::Path(arguments) => path::run(&context()?, &arguments),
        Command::Shell { shell } => path::print_function(shell),
        Command::Branches(arguments) => landing::branches::run(&context()?, &arguments),
        Command::Sync(arguments) => landing::sync::run(&context()?, &arguments),
        Command::Verify(arguments) => landing::verify::run(&context()?, &arguments),
        Command::Merge(arguments) => landing::merge::run(&context()?, &arguments),
        Command::Start(arguments) => start::run(&context()?, arguments),
        Command::SessionEvent(arguments) => start::on_event(&context()?, &arguments),
        Command::Tray(arguments) => tray::run(&context()?, arguments),
        Command::Send(arguments) => notes::send(&context()?, &arguments),
        Command::Notes(arguments) => notes::run(&context()?, &arguments),
        Command::Land(arguments) => landing::order::run(&context()?, arguments),
        Command::Remove(arguments) => remove::run(&context()?, &arguments),
        Command::Undo(format) => landing::merge::undo(&context()?, &format),
        Command::Prs(arguments) => prs::run(&context()?, &arguments),
        Command::Daemon(command) => daemon::run(&environment, content, command),
        Command::Investigate(arguments) => attend::investigate(&context()?, arguments),
        Command::Next(arguments) => attend::next(&context()?, &arguments),
        Command::Setup(arguments) => setup::run(&context()?, &arguments),
        Command::Mcp => mcp::run(environment, content),
        Command::Doctor(format) => doctor::run(&context()?, &format),
        Command::Demo(arguments) => demo::run(&environment, content, &arguments),
        Command::Completions { shell } => completions::print(shell),
        Command::Man { folder } => man::run(&folder),
        Command::Schema { command } => {
            let (_, schema) =
                schemas().find(|(name, _)| *name == command).expect("the parser allows only these");
            output::text(&format!("{:#}\n", schema()))
        }
    }
}

/// Whether someone at the terminal is waiting for it to end.
fn is_awaited(command: &Command) -> bool {
    match command {
        Command::Daemon(DaemonCommand::Run(arguments)) => arguments.once,
        Command::Demo(_) | Command::Hook(_) | Command::Mcp | Command::SessionEvent(_) => false,
        _ => true,
    }
}

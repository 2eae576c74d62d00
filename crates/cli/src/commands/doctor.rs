use std::collections::BTreeMap;

use towpath::index::StoreHealth;
use towpath::setup::SetupChange;
use towpath_render::sheet::Sheet;
use towpath_render::style;
use towpath_render::text::{count, size};

use super::setup;
use crate::arguments::Format;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn run(context: &Context, format: &Format) -> Result<(), Failure> {
    let doctor = context.towpath.doctor();
    if format.json {
        return output::json(&doctor);
    }
    let mut sheet = Sheet::new(context.width);
    sheet.heading(&format!("Towpath {}", doctor.version));
    let absence = if doctor.config_file.exists() { "" } else { " (not there, so defaults apply)" };
    sheet.field("Config", context.path(&doctor.config_file) + absence);
    sheet.field("Cache", context.path(&doctor.cache_folder));
    sheet.field("State", context.path(&doctor.state_folder));
    sheet.field("Content", if doctor.content { "on, with secrets masked" } else { "off" });
    let (found, absent): (Vec<_>, Vec<_>) =
        doctor.stores.iter().partition(|store| store.exists || store.files > 0);
    found.iter().for_each(|health| store(&mut sheet, context, health));
    if !absent.is_empty() {
        sheet.heading("Stores that are not there");
    }
    absent.iter().for_each(|store| sheet.field(store.harness.as_str(), context.path(&store.path)));

    sheet.heading("Programs");
    for program in &doctor.programs {
        match &program.path {
            Some(path) => sheet.field(&program.name, context.path(path.as_ref())),
            None => sheet.styled(
                &program.name,
                style::ATTENTION,
                format!("missing from the PATH; needed for {}", program.needed_for),
            ),
        }
    }
    sheet.heading("Setup");
    setup::describe(&mut sheet, context, &doctor.setup);
    if doctor.setup.is_empty() {
        sheet.field("MCP, hook", "no harness is installed");
    }
    if doctor.setup.iter().any(|item| SetupChange::Add.applies_to(item.state)) {
        sheet.styled("", style::QUIET, "`towpath setup` adds what is missing or broken");
    }
    match (&doctor.daemon.running, &doctor.daemon.problem) {
        (Some(daemon), _) => sheet.field("Daemon", format!("running, pid {}", daemon.pid)),
        (None, Some(problem)) => sheet.styled("Daemon", style::BAD, problem),
        (None, None) => {
            sheet.field("Daemon", "not running; `towpath daemon start` keeps pull requests fresh")
        }
    }
    if !doctor.warnings.is_empty() {
        sheet.heading("Warnings");
    }
    for warning in &doctor.warnings {
        sheet.field("File", context.path(&warning.path));
        sheet.styled("", style::ATTENTION, &warning.message);
    }
    output::text(&sheet.finish())
}

fn store(sheet: &mut Sheet, context: &Context, store: &StoreHealth) {
    sheet.heading(&format!("Store: {}", store.harness));
    sheet.field("Folder", context.path(&store.path));
    sheet.field(
        "Holds",
        format!(
            "{} in {}, {}",
            count(store.sessions, "session"),
            count(store.files, "transcript"),
            size(store.bytes)
        ),
    );
    sheet.prose("Versions", &tally(&store.versions));
    match store.damaged_files {
        0 => sheet.field("Damaged", "no files"),
        files => sheet.styled("Damaged", style::ATTENTION, count(files, "file")),
    }
    if !store.unknown_records.is_empty() {
        sheet.prose(
            "Unknown",
            &format!("records of these types are ignored: {}", tally(&store.unknown_records)),
        );
    }
}

/// `2.1.9 (4), 2.1.10 (1)`, with the numbers in a name ordered as numbers.
fn tally(counts: &BTreeMap<String, u64>) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|(name, _)| {
        name.split(['.', '-']).map(|part| part.parse::<u64>().ok()).collect::<Vec<_>>()
    });
    let item = |(name, count): (&String, _)| {
        format!("{} ({count})", if name.is_empty() { "untyped" } else { name })
    };
    counts.into_iter().map(item).collect::<Vec<_>>().join(", ")
}

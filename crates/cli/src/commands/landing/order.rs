//! `land`.

use std::collections::BTreeSet;
use std::time::Duration;

use towpath::merge::{Blocker, Hold, Queued};
use towpath::{OrderOptions, Target, hints};
use towpath_render::order::{state, summary, why_left};
use towpath_render::style;
use towpath_render::table::{Cell, Column};
use towpath_render::text::{printable, shell_word};

use crate::arguments::{LandArguments, LandCommand, LandRunArguments};
use crate::commands::notes;
use crate::commands::watcher::{Consent, Watcher};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const COLUMNS: [Column; 5] = [
    Column::new("#"),
    Column::new("BRANCH").cut_to(12, 1),
    Column::new("BASE").cut_to(6, 1).dropped(0),
    Column::new("STATE"),
    Column::new("WHY").cut_to(20, 4),
];

pub(crate) fn run(context: &Context, arguments: LandArguments) -> Result<(), Failure> {
    let towpath = &context.towpath;
    let order = match arguments.command.unwrap_or(LandCommand::List) {
        LandCommand::Add { targets, base } => {
            let mut targets: Vec<Target> = targets.into_iter().map(Target::named).collect();
            targets.resize_with(targets.len().max(1), Target::default);
            targets.iter_mut().for_each(|target| target.base.clone_from(&base));
            towpath.add_to_land_order(&targets)?
        }
        LandCommand::List => towpath.land_order()?,
        LandCommand::Move { target, place } => towpath.move_in_land_order(&target, place.get())?,
        LandCommand::Remove { targets } => towpath.remove_from_land_order(&targets)?,
        LandCommand::Run(run) => return run_order(context, &run, arguments.json),
    };
    if arguments.json {
        return output::json(&order);
    }
    let rows: Vec<_> = order.report.entries.iter().zip(1..).map(row).collect();
    if rows.is_empty() {
        output::text("The land order is empty.\n")?
    } else {
        output::table(&COLUMNS, &rows, context.width)?
    }
    output::warnings(&order.warnings);
    Ok(())
}

fn row((entry, place): (&Queued, usize)) -> [Cell; 5] {
    let (state_style, state) = state(entry);
    [
        Cell::new(style::QUIET, place.to_string()),
        Cell::new(style::BRANCH, entry.branch.as_str()),
        Cell::new(style::PLAIN, entry.base.as_ref().map_or("", |base| base.as_str())),
        Cell::new(state_style, state),
        Cell::new(style::PLAIN, entry.reason.as_deref().unwrap_or_default()),
    ]
}

fn run_order(context: &Context, arguments: &LandRunArguments, json: bool) -> Result<(), Failure> {
    let mut options = OrderOptions::default();
    options.requires_verify = arguments.require_verify;
    options.skips_verify = arguments.no_verify;
    options.one_at_a_time = arguments.no_batch;
    options.waits = arguments.wait;
    options.timeout = arguments.timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
    let commit = &arguments.commit;
    options.only_commits = commit.leftovers.no_commit;
    options.gate = super::gate(&commit.leftovers);
    options.gate.message = commit.message.clone();
    options.gate.allows_markers = arguments.allow_markers;
    options.strategy = arguments.strategy.strategy;
    super::fetch(context, &Target::default(), &arguments.fetch)?;
    let watcher = Watcher::new(context)
        .with_consent(Consent::given_or(commit.trust_hooks, Consent::Withheld));
    let done = super::towpath(context, commit.assume_stopped).run_land_order(
        &options,
        &watcher,
        &notes::tell,
    )?;
    if json {
        output::json(&done)?;
    } else {
        output::text(&format!("{}\n", printable(&summary(&done))))?;
        output::warnings(&done.warnings);
    }
    let left = &done.report.entries;
    let Some(failure) = Failure::of_all(left.iter().map(why_left)) else { return Ok(()) };
    let mut told = BTreeSet::new();
    let hints = left.iter().flat_map(next_steps).filter(|hint| told.insert(hint.clone()));
    Err(hints.fold(failure, Failure::hint))
}

fn next_steps(entry: &Queued) -> Vec<String> {
    // The others pass by themselves, or with what the user is doing anyway.
    let needs_action = |blocker: &&Blocker| {
        !matches!(
            blocker,
            Blocker::MidTurn { .. } | Blocker::WouldOverwrite { .. } | Blocker::InProgress { .. }
        )
    };
    let branch = shell_word(entry.branch.as_str());
    let steps = entry
        .blockers
        .iter()
        .filter(needs_action)
        .flat_map(|blocker| hints::for_blocker(blocker, &branch));
    let last = match entry.hold {
        Some(Hold::UntrustedHooks) => "read those changes, and then run it with --trust-hooks",
        Some(Hold::NothingChecked) => super::HOW_TO_ADD_A_CHECK,
        Some(Hold::Missing) => "`towpath land remove BRANCH` takes an entry out",
        _ => {
            "what is left stays in the order; `towpath land run --wait` lands each once it is free"
        }
    };
    steps.chain([last.to_owned()]).collect()
}

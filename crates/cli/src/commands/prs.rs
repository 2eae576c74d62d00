use towpath::documents::Prs;
use towpath_render::prs::{COLUMNS, row, snooze};
use towpath_render::text::{count, printable};
use towpath_render::{style, table, when};

use crate::arguments::{PrsArguments, PrsCommand};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const OLD_SECONDS: u64 = 3600;

pub(super) fn run(context: &Context, arguments: &PrsArguments) -> Result<(), Failure> {
    let has_failed =
        arguments.refresh && !context.towpath.refresh_queue(&|| false)?.errors.is_empty();
    let prs = match &arguments.command {
        None => context.towpath.prs(arguments.all)?,
        Some(PrsCommand::Snooze { pull_request, duration }) => {
            context.towpath.snooze(pull_request, *duration)?
        }
        Some(PrsCommand::Unsnooze { pull_request }) => context.towpath.unsnooze(pull_request)?,
    };
    match (&arguments.command, &prs.pull_requests[..]) {
        _ if arguments.json => output::json(&prs)?,
        (Some(_), [changed]) => {
            return output::text(&format!(
                "{}\n",
                printable(&snooze(&context.viewpoint, &changed.entry))
            ));
        }
        _ => list(context, &prs)?,
    }
    match prs.health.fetched_at {
        Some(_) if has_failed => {
            Err(Failure::new("the refresh was not complete")
                .hint("`towpath daemon status` says why"))
        }
        Some(_) => Ok(()),
        None if prs.health.problems.is_empty() => Err(towpath::Error::NoQueue.into()),
        // Each problem has been given with its own next step.
        None => Err(Failure::new(towpath::Error::NoQueue)),
    }
}

fn list(context: &Context, prs: &Prs) -> Result<(), Failure> {
    if let Some(fetched_at) = prs.health.fetched_at {
        let rows =
            Vec::from_iter(prs.pull_requests.iter().map(|queued| row(&context.viewpoint, queued)));
        let body = match (rows.is_empty(), prs.stale) {
            (false, _) => table::render(&COLUMNS, &rows, context.width, output::has_colour()),
            (true, false) => "Nothing is waiting on you.\n".to_owned(),
            (true, true) => "It is not known whether anything is waiting on you.\n".to_owned(),
        };
        let notes = [
            Some(format!("Fetched {}", when::age_and_time(fetched_at, &context.viewpoint))),
            prs.stale.then(|| "stale, since the last pass failed or was partial".to_owned()),
            (prs.snoozed > 0).then(|| format!("{} snoozed", prs.snoozed)),
            (prs.not_waiting > 0).then(|| format!("{} more with --all", prs.not_waiting)),
        ];
        let footer = Vec::from_iter(notes.into_iter().flatten()).join("; ");
        output::text(&format!(
            "{body}{}\n",
            style::paint(if prs.stale { style::ATTENTION } else { style::QUIET }, footer)
        ))?;
    }
    if !prs.health.incomplete.is_empty() {
        let names = Vec::from_iter(prs.health.incomplete.iter().take(10).map(ToString::to_string))
            .join(", ");
        output::warning(format!(
            "{} could not be read whole, and may be waiting: {names}",
            count(prs.health.incomplete.len(), "pull request")
        ));
    }
    if prs.age_seconds > Some(OLD_SECONDS) && !prs.stale {
        output::hint("that is old; `towpath daemon start` keeps it fresh");
    }
    output::problems(&prs.health.problems);
    output::warnings(&prs.warnings);
    Ok(())
}

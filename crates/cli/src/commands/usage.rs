use towpath::index::{Grouping, SessionWork, UsageOptions, UsageTotals};
use towpath_render::sheet::{Sheet, Span};
use towpath_render::text::count;
use towpath_render::{sessions, style, usage};

use super::{filters, who};
use crate::arguments::UsageArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

/// A month of days.
const ROWS_SHOWN: usize = 31;

pub(super) fn run(context: &Context, arguments: &UsageArguments) -> Result<(), Failure> {
    let mut filter = filters::resolve(context, &arguments.filters)?;
    let mut options = UsageOptions::default();
    if let Some(span) = arguments.day.map(|day| day.span(&context.viewpoint)) {
        filter.since = Some(*span.start());
        filter.until = Some(*span.end());
        options.by = Grouping::Session;
        options.with_work = true;
    }
    options.by = arguments.by.unwrap_or(options.by);
    if !arguments.format.json {
        filter.limit.get_or_insert(ROWS_SHOWN);
    }
    let report = context.towpath.usage(&filter, options)?;
    if arguments.format.json {
        return output::json(&report);
    }
    let totals = &report.totals;
    output::text(&match totals.total {
        Some(_) => usage::table(&context.viewpoint, totals, context.width, output::has_colour()),
        None => "No tokens are recorded for that.\n".to_owned(),
    })?;
    if let Some(work) = totals.work.as_ref().filter(|work| !work.is_empty()) {
        output::text(&format!("\n{}", worked_on(context, work)))?;
    }
    explain(totals);
    output::warnings(&report.warnings);
    Ok(())
}

fn worked_on(context: &Context, work: &[SessionWork]) -> String {
    let mut sheet = Sheet::new(context.width);
    for SessionWork { session, branches, commits, .. } in work {
        sheet.gap();
        sheet.spans([
            Span::new(style::ID, &session.short_id),
            Span::new(style::QUIET, format!("  {}  ", session.harness)),
            Span::new(style::HEADING, who::title(session)),
        ]);
        sheet.list("  Folder", session.resume_cwd.as_deref().map(|folder| context.path(folder)));
        sheet.list("  On", (!branches.is_empty()).then(|| branches.join(", ")));
        sheet.list("  Committed", commits.iter().map(sessions::commit));
    }
    sheet.finish()
}

fn explain(totals: &UsageTotals) {
    if let Some(offset) = totals.next_offset {
        output::hint(format!("the total includes more rows; --offset {offset} shows them"));
    }
    if totals.sessions_unknown > 0 {
        output::hint(format!(
            "not counted: {} with no record of tokens",
            count(totals.sessions_unknown, "session")
        ));
    }
    if totals.total.is_some_and(|total| total.output_is_floor) {
        output::hint(
            "≥ marks output that was recorded before a reply had ended, so the real count is higher",
        );
    }
    if totals.total.is_some_and(|total| total.cost_is_partial) {
        output::hint("a cost is only of the calls for which the harness recorded one");
    }
}

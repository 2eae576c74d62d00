use std::io::{self, IsTerminal};
use std::time::Duration;

use towpath::SummaryOptions;
use towpath::messages::Summary;
use towpath::model::Session;
use towpath_render::sheet::Sheet;
use towpath_render::{style, when};

use crate::arguments::SummarizeArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::interrupt::Interrupt;
use crate::output;

pub(super) fn run(context: &Context, arguments: &SummarizeArguments) -> Result<(), Failure> {
    let id = &arguments.id;
    let done = if arguments.print_prompt {
        context.towpath.summary_prompt(id)?
    } else {
        let mut options = SummaryOptions::default();
        options.harness = arguments.with.clone();
        options.timeout =
            arguments.timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
        if io::stderr().is_terminal() {
            output::hint("asking a model, which can take a minute");
        }
        let interrupt = Interrupt::catch();
        context.towpath.summarize(id, &options, &|| interrupt.has_come())?
    };
    if arguments.format.json {
        return output::json(&done);
    }
    let mut sheet = Sheet::new(context.width);
    done.summary.iter().for_each(|summary| describe(&mut sheet, context, &done.session, summary));
    // A prompt has no unsafe character, and is printed exactly as it would be sent.
    output::text(&done.prompt.unwrap_or_else(|| sheet.finish()))?;
    output::warnings(&done.warnings);
    Ok(())
}

pub(super) fn describe(sheet: &mut Sheet, context: &Context, session: &Session, summary: &Summary) {
    let written = when::age_and_time(summary.written_at, &context.viewpoint);
    sheet.styled(
        "Summary",
        style::QUIET,
        format!("model-written, by {}, {written}", summary.written_by),
    );
    if summary.stale {
        let advice = format!(
            "stale: the session has moved on; `towpath summarize {}` renews it",
            session.short_id
        );
        sheet.styled("", style::ATTENTION, advice);
    }
    match [&summary.goal, &summary.done, &summary.stopped, &summary.next_step] {
        [Some(goal), Some(done), Some(stopped), Some(next)] => {
            for (label, text) in
                [("Goal", goal), ("Done", done), ("Stopped", stopped), ("Next", next)]
            {
                sheet.prose(&format!("  {label}"), text);
            }
        }
        _ => sheet.prose("", &summary.text),
    }
    if !summary.not_in_evidence.is_empty() {
        let named = summary.not_in_evidence.join(", ");
        sheet.styled("  Unproven", style::ATTENTION, format!("not in the evidence: {named}"));
    }
}

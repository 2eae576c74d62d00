use std::collections::BTreeMap;
use std::time::Duration;

use towpath::Target;
use towpath::documents::BranchStatus;
use towpath::merge::{Outcome, Status};
use towpath_render::branches::{COLUMNS, row};
use towpath_render::style::paint;
use towpath_render::text::{count, printable, some_of};
use towpath_render::{outcomes, style, when};

use crate::arguments::BranchesArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const OLD: Duration = Duration::from_secs(600);

pub(crate) fn run(context: &Context, arguments: &BranchesArguments) -> Result<(), Failure> {
    super::fetch(context, &Target::default(), &arguments.fetch)?;
    if arguments.refresh {
        output::problems(&context.towpath.refresh_branches(&|| false)?);
    }
    let survey = context.towpath.branches(arguments.base.as_deref())?;
    if arguments.format.json {
        return output::json(&survey);
    }
    if survey.branches.is_empty() {
        output::text("No branch but the base has a worktree.\n")?;
        output::hint("`towpath preview BRANCH` works on any local branch");
    } else {
        let rows: Vec<_> = survey.branches.iter().map(row).collect();
        output::table(&COLUMNS, &rows, context.width)?;
        output::text(&conflicting_pairs(&survey.branches))?;
    }
    for Status { branch, unknown_reason, .. } in survey.branches.iter().map(|row| &row.status) {
        unknown_reason
            .iter()
            .for_each(|reason| output::warning(format!("{branch} could not be checked: {reason}")));
    }
    mention_upstreams(&survey.branches);
    let open = survey
        .branches
        .iter()
        .flat_map(|row| &row.pull_request)
        .filter(|seen| seen.pull.state.is_open());
    if let Some(oldest) = open
        .map(|seen| seen.checked_at)
        .min()
        .filter(|&time| context.viewpoint.now.since(time) > OLD)
    {
        output::hint(format!(
            "the pull requests are as of {}; --refresh asks GitHub",
            when::age_and_time(oldest, &context.viewpoint)
        ));
    }
    output::warnings(&survey.warnings);
    Ok(())
}

fn mention_upstreams(branches: &[BranchStatus]) {
    let bases = branches
        .iter()
        .filter_map(|row| Some((&row.status.base, row.status.base_upstream.as_ref()?)));
    for (base, upstream) in BTreeMap::from_iter(bases) {
        if upstream.has_diverged() {
            output::warning(outcomes::divergence(base, upstream));
        } else if upstream.behind > 0 {
            output::hint(format!(
                "these are compared with {}, which is {} ahead of {base}",
                upstream.name,
                count(upstream.behind, "commit")
            ));
        }
    }
}

fn conflicting_pairs(branches: &[BranchStatus]) -> String {
    let mut lines = String::new();
    for Status { branch, overlaps, .. } in branches.iter().map(|row| &row.status) {
        for overlap in overlaps
            .iter()
            .filter(|overlap| overlap.outcome == Outcome::Conflicts && overlap.branch > *branch)
        {
            let files = if overlap.conflicts.is_empty() {
                "how folders were moved".to_owned()
            } else {
                some_of(&overlap.conflicts)
            };
            lines +=
                &format!("  {}\n", printable(&format!("{branch} and {}: {files}", overlap.branch)));
        }
    }
    if lines.is_empty() {
        lines
    } else {
        format!("\n{}\n{lines}", paint(style::HEADING, "These would conflict with each other:"))
    }
}

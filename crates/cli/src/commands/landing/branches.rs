use towpath::documents::BranchStatus;
use towpath::merge::{Outcome, Status};
use towpath_render::branches::{COLUMNS, row};
use towpath_render::style;
use towpath_render::style::paint;
use towpath_render::text::{printable, some_of};

use crate::arguments::BranchesArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(crate) fn run(context: &Context, arguments: &BranchesArguments) -> Result<(), Failure> {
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
    output::warnings(&survey.warnings);
    Ok(())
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

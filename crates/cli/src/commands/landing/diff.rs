use towpath::Environment;
use towpath_render::diff::{caveats, lines, stat};
use towpath_render::style::paint;

use crate::arguments::DiffArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::pager::Pager;

pub(crate) fn run(
    context: &Context,
    environment: &Environment,
    arguments: &DiffArguments,
) -> Result<(), Failure> {
    let target = super::target(&arguments.target, &arguments.leftovers);
    super::fetch(context, &target, &arguments.target.fetch)?;
    let done = context.towpath.diff(&target, &arguments.paths)?;
    if arguments.format.json {
        return output::json(&done);
    }
    let diff = &done.diff;
    let patch = if arguments.resolutions { &diff.resolutions } else { &diff.patch };
    let gits = || context.towpath.git_pager(&target).ok().flatten();
    let mut pager = Pager::choosing(environment, !arguments.no_pager, gits);
    if arguments.stat && !diff.lines.is_empty() {
        _ = pager.write(&stat(&diff.lines).finish());
    } else {
        let has_colour = output::has_colour();
        let shown = |(style, line)| if has_colour { paint(style, line) } else { line };
        _ = lines(patch).try_for_each(|line| pager.write(&(shown(line) + "\n")));
    }
    pager.finish()?;

    caveats(diff).into_iter().for_each(output::warning);
    match (arguments.resolutions, patch.is_empty()) {
        (true, true) => output::hint(format!("no merge on {} had a conflict", diff.branch)),
        (false, true) => output::hint(format!(
            "{} changes nothing {}in {}",
            diff.branch,
            if arguments.paths.is_empty() { "" } else { "there " },
            diff.base
        )),
        (false, false) if !diff.resolutions.is_empty() => {
            output::hint("--resolutions shows how its conflicts were resolved")
        }
        _ => {}
    }
    output::warnings(&done.warnings);
    Ok(())
}

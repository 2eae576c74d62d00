use crate::arguments::PreviewArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(crate) fn run(context: &Context, arguments: &PreviewArguments) -> Result<(), Failure> {
    let mut target = super::target(&arguments.target, &arguments.leftovers);
    target.strategy = arguments.strategy.strategy;
    super::fetch(context, &target, &arguments.target.fetch)?;
    let preview = context.towpath.preview(&target)?;
    if arguments.format.json {
        return output::json(&preview);
    }
    output::text(&towpath_render::preview::page(&context.viewpoint, &preview.branch))?;
    output::warnings(&preview.warnings);
    Ok(())
}

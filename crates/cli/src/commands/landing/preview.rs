use crate::arguments::PreviewArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(crate) fn run(context: &Context, arguments: &PreviewArguments) -> Result<(), Failure> {
    let preview =
        context.towpath.preview(&super::target(&arguments.target, &arguments.leftovers))?;
    if arguments.format.json {
        return output::json(&preview);
    }
    output::text(&towpath_render::preview::page(&context.viewpoint, &preview.branch))?;
    output::warnings(&preview.warnings);
    Ok(())
}

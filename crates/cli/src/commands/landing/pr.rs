use towpath::merge::MergeError;
use towpath::{Error, PrOptions};
use towpath_render::outcomes;

use crate::arguments::PrArguments;
use crate::commands::watcher::{Consent, Watcher};
use crate::context::Context;
use crate::failure::Failure;
use crate::{input, output};

pub(crate) fn run(context: &Context, arguments: &PrArguments) -> Result<(), Failure> {
    let mut target = super::committing_target(&arguments.target, &arguments.commit);
    target.gate.allows_markers = arguments.allow_markers;
    let mut options = PrOptions::default();
    options.title = arguments.title.clone();
    options.body = arguments.body.as_deref().map(input::text).transpose()?;
    options.is_draft = (arguments.draft || arguments.ready).then_some(arguments.draft);
    options.with_prompt = arguments.with_prompt;
    options.with_base_commits = arguments.with_base_commits;
    options.only_describes = arguments.print;
    super::fetch(context, &target, &arguments.target.fetch)?;
    let watcher = Watcher::new(context)
        .with_consent(Consent::given_or(arguments.commit.trust_hooks, Consent::Asked));
    let towpath = super::towpath(context, arguments.commit.assume_stopped);
    let done = towpath.pr(&target, &options, &watcher).map_err(|error| match &error {
        Error::Merge(MergeError::Blocked { blockers }) => {
            Failure::blocked(blockers, &super::again(".", &target))
        }
        _ => error.into(),
    })?;
    if arguments.format.json {
        return output::json(&done);
    }
    output::text(&outcomes::proposed(&done).finish())?;
    outcomes::stowaways(&done).into_iter().for_each(output::warning);
    output::problems(&done.problems);
    output::warnings(&done.warnings);
    Ok(())
}

//! The options that `sessions`, `search` and `usage` share.

use towpath::Filter;
use towpath::index::RepositoryFilter;
use towpath_render::sessions::put_away;

use crate::arguments::Filters;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn resolve(context: &Context, arguments: &Filters) -> Result<Filter, Failure> {
    let mut filter = Filter::default();
    filter.all = arguments.all;
    filter.harness = arguments.harness.clone();
    filter.since = arguments.since.map(|since| *since.span(&context.viewpoint).start());
    filter.until = arguments.until.map(|until| *until.span(&context.viewpoint).end());
    filter.starred = arguments.starred;
    filter.running = arguments.running;
    filter.repository = match &arguments.repo {
        Some(repo)
            if repo.starts_with(['/', '.']) || context.cwd.join(repo).join(".git").exists() =>
        {
            Some(RepositoryFilter::Containing(context.folder(repo.as_ref())))
        }
        Some(name) => Some(RepositoryFilter::Named(name.clone())),
        None => arguments.here.then(|| RepositoryFilter::Containing(context.cwd.clone())),
    };
    filter.branch.clone_from(&arguments.branch);
    filter.work_ref.clone_from(&arguments.work_ref);
    filter.limit = arguments.limit;
    filter.offset = arguments.offset;
    if filter.until.is_some() && filter.until < filter.since {
        return Err(Failure::usage("--until is before --since"));
    }
    Ok(filter)
}

pub(super) fn hint_put_away(archived: usize, hidden: usize) {
    if let Some(sessions) = put_away(archived, hidden) {
        output::hint(format!("--all adds {sessions}"));
    }
}

//! The options that `sessions` and `search` share.

use towpath::Filter;
use towpath::index::RepositoryFilter;

use crate::arguments::Filters;
use crate::context::Context;

pub(super) fn resolve(context: &Context, arguments: &Filters) -> Filter {
    let mut filter = Filter::default();
    filter.all = arguments.all;
    filter.harness = arguments.harness.clone();
    filter.since = arguments.since.map(|since| since.resolve(context.viewpoint.now));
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
    filter
}

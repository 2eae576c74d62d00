//! The catalog with both real providers, on sample homes.

mod authors;
mod cache;
mod commits;
mod copies;
mod damage;
mod dialogue;
mod expiry;
mod forks;
mod history;
mod incremental;
mod lines;
mod names;
mod nearest;
mod places;
mod removed;
mod saved_edits;
mod scanning;
mod search;
mod sessions;
mod speakers;
mod titles;
mod who;
mod wrappers;

use std::path::Path;

use towpath_git_evidence::GitRepositories;
use towpath_platform::Programs;
use towpath_provider_claude::ClaudeProvider;
use towpath_provider_codex::CodexProvider;
use towpath_session_index::{
    Catalog, CatalogOptions, Description, Filter, Involved, Listing, Snapshot,
};
use towpath_session_model::Session;
use towpath_testkit::{Home, Processes, START};

fn options(home: &Home) -> CatalogOptions {
    CatalogOptions {
        cache: Some(home.path().join("cache")),
        histories: Some(home.path().join("history")),
        labels: Some(home.path().join("labels")),
        ..afresh()
    }
}

/// No cache and no history: everything is read afresh.
fn afresh() -> CatalogOptions {
    CatalogOptions { content: true, ..CatalogOptions::default() }
}

fn with_snapshot<T>(
    home: &Home,
    options: CatalogOptions,
    look: impl FnOnce(Snapshot<'_>) -> T,
) -> T {
    let catalog = Catalog::new(
        vec![
            Box::new(ClaudeProvider::in_home(home.path())),
            Box::new(CodexProvider::in_home(home.path())),
        ],
        options,
    );
    let repositories = GitRepositories::new(&Programs::on_path(&std::env::var_os("PATH").unwrap()));
    look(catalog.snapshot(&Processes::default(), &repositories, START.parse().unwrap()))
}

fn list_with(home: &Home, options: CatalogOptions) -> Listing {
    let mut filter = Filter::default();
    filter.all = true;
    with_snapshot(home, options, |snapshot| snapshot.list(&filter).unwrap())
}

fn list(home: &Home) -> Listing {
    list_with(home, options(home))
}

fn ids(listing: &Listing) -> Vec<&str> {
    listing.sessions.iter().map(|session| session.id.as_str()).collect()
}

fn describe(home: &Home, id: &str) -> Description {
    with_snapshot(home, options(home), |snapshot| snapshot.describe_with_lines(id).unwrap())
}

/// Each session that `who` gives in a folder, with its involvement.
fn who_in(home: &Home, folder: &Path, thing: &str) -> String {
    let found = with_snapshot(home, options(home), |snapshot| snapshot.who(thing, folder));
    let row = |row: &Involved| format!("{} {:?}", row.session.id, row.involvement);
    found.map_or_else(
        |error| error.source.0,
        |found| Vec::from_iter(found.sessions.iter().map(row)).join(", "),
    )
}

fn session(home: &Home, id: &str) -> Session {
    describe(home, id).session
}

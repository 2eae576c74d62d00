use std::mem::ManuallyDrop;

use towpath::Filter;
use towpath::documents::{Sessions, Store};
use towpath_render::sessions::{COLUMNS, row};
use towpath_render::text::{count, printable};

use super::filters;
use crate::arguments::SessionsArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn run(context: &Context, arguments: &SessionsArguments) -> Result<(), Failure> {
    let filter = filters::resolve(context, &arguments.filters)?;
    if arguments.watch {
        return watch(context, filter);
    }
    // The process ends next, which frees thousands of rows faster than dropping them would.
    let mut listing = ManuallyDrop::new(context.towpath.sessions(&filter)?);
    if arguments.format.json {
        let rows = ManuallyDrop::new(std::mem::take(&mut listing.sessions));
        return output::json_with_sessions(&*listing, &rows);
    }
    if listing.sessions.is_empty() {
        explain_nothing(&listing)?;
    } else {
        let rows: Vec<_> = listing
            .sessions
            .iter()
            .map(|session| row(&context.viewpoint, session, context.width))
            .collect();
        output::table(&COLUMNS, &rows, context.width)?;
    }
    filters::hint_put_away(listing.archived_not_shown, listing.hidden_not_shown);
    if listing.restorable > 0 {
        output::hint(format!(
            "`towpath restore` offers {} that may have been lost",
            count(listing.restorable, "session")
        ));
    }
    if listing.expiring > 0 {
        output::hint(format!(
            "{} will be deleted within a week; `towpath keep --expiring` keeps a copy",
            count(listing.expiring, "session")
        ));
    }
    output::warnings(&listing.warnings);
    Ok(())
}

fn watch(context: &Context, filter: Filter) -> Result<(), Failure> {
    let subscription = context.towpath.watch_sessions(filter);
    let handle = subscription.handle();
    let mut has_printed = false;
    output::when_unread(move || handle.stop());
    for update in subscription {
        match update {
            Ok(update) => output::json(&update)?,
            Err(error) if has_printed => output::warning(error),
            Err(error) => return Err(error.into()),
        }
        has_printed = true;
    }
    Ok(())
}

fn explain_nothing(listing: &Sessions) -> Result<(), Failure> {
    if listing.total > 0 {
        return output::text(&format!(
            "Nothing matches, out of {}.\n",
            count(listing.total, "session")
        ));
    }
    let place = |store: &Store| {
        format!("  {:8}  {}\n", store.harness, printable(&store.path.to_string_lossy()))
    };
    let places: String = listing.stores.iter().map(place).collect();
    output::text(&format!("No sessions found. Looked in:\n{places}"))?;
    output::hint(
        "if they are elsewhere, set the harness's own variable, or `stores` under `[harness.NAME]` in config.toml",
    );
    output::hint("`towpath demo` shows Towpath on sample sessions");
    Ok(())
}

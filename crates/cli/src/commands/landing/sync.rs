use towpath::hints;
use towpath::merge::SyncOutcome;
use towpath_render::outcomes;

use crate::arguments::SyncArguments;
use crate::commands::notes;
use crate::commands::watcher::{Consent, Watcher};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(crate) fn run(context: &Context, arguments: &SyncArguments) -> Result<(), Failure> {
    let mut target = super::committing_target(&arguments.target, &arguments.commit);
    target.strategy = arguments.strategy.strategy;
    let towpath = super::towpath(context, arguments.commit.assume_stopped);
    let watcher = Watcher::new(context)
        .with_consent(Consent::given_or(arguments.commit.trust_hooks, Consent::Asked));
    let done = if arguments.abort {
        towpath.abort_sync(&target, &watcher)?
    } else {
        super::fetch(context, &target, &arguments.target.fetch)?;
        towpath.sync(&target, &watcher)?
    };
    let synced = &done.synced;
    let branch = &synced.branch;
    let base = synced.conflicts_with.as_ref().unwrap_or(&synced.base);
    if arguments.format.json {
        output::json(&done)?;
    } else {
        // A note has no unsafe character.
        output::text(
            &(outcomes::synced(synced).finish() + done.note.as_deref().unwrap_or_default()),
        )?;
        if !synced.held_back.is_empty() {
            hints::for_held_back(&synced.held_back).iter().for_each(output::hint);
        }
        done.notes.iter().for_each(notes::tell);
        output::warnings(&done.warnings);
    }
    match synced.outcome {
        SyncOutcome::Conflicts => {
            let again = super::again(branch.as_str(), &target);
            Err(Failure::new(format!("sync unresolved: {branch} conflicts with {base}")).hint(
                format!(
                    "have it resolved and committed there, or give up with `towpath sync {again} --abort`"
                ),
            ))
        }
        _ => Ok(()),
    }
}

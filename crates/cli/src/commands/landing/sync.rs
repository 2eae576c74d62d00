use towpath::merge::SyncOutcome;

use crate::arguments::SyncArguments;
use crate::commands::notes;
use crate::commands::watcher::Watcher;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::text::printable;

pub(crate) fn run(context: &Context, arguments: &SyncArguments) -> Result<(), Failure> {
    let (target, watcher) = (super::target(&arguments.target, false), Watcher::new(context));
    let done = match arguments.abort {
        true => context.towpath.abort_sync(&target, &watcher)?,
        false => context.towpath.sync(&target, &watcher)?,
    };
    let (synced, mut lines) = (&done.synced, Vec::new());
    let (branch, base) = (&synced.branch, &synced.base);
    lines.extend(
        synced.replayed.iter().map(|file| format!("Resolved {file} as it was resolved before.")),
    );
    lines.extend(match synced.outcome {
        SyncOutcome::UpToDate => Some(format!("{branch} already has all of {base}.")),
        SyncOutcome::Synced => Some(format!("Merged {base} into {branch}.")),
        SyncOutcome::Aborted => Some(format!("{branch} is back where it was before the sync.")),
        _ => None,
    });
    if arguments.format.json {
        output::json(&done)?;
    } else {
        let lines: String = lines.iter().map(|line| format!("{}\n", printable(line))).collect();
        // A note has no unsafe character.
        output::text(&(lines + done.note.as_deref().unwrap_or_default()))?;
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

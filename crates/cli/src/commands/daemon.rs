use towpath_daemon::Daemon;

use crate::arguments::Format;
use crate::context::Context;
use crate::failure::Failure;
use crate::interrupt::Interrupt;
use crate::output;
use crate::text::count;

pub(super) fn run_once(context: &Context, format: &Format) -> Result<(), Failure> {
    let (daemon, interrupt) =
        (Daemon::claim(&context.towpath).map_err(Failure::new)?, Interrupt::catch());
    let queue = daemon.pass(&|| interrupt.has_come())?;
    let (total, stale) =
        (queue.entries.len(), queue.entries.iter().filter(|entry| entry.stale).count());
    if format.json {
        output::json(&context.towpath.prs(false)?)?;
    } else if queue.health.problems.is_empty() {
        let waiting = queue.entries.iter().filter(|entry| entry.is_waiting()).count();
        output::text(&format!(
            "{}, {waiting} waiting on you.\n",
            count(total, "open pull request")
        ))?;
    } else if total > 0 {
        output::text(&format!(
            "The pass is not complete. {} are kept, {stale} of them stale.\n",
            count(total, "pull request")
        ))?;
    }
    context.towpath.config_warnings().iter().for_each(output::warning);
    Failure::of_problems(&queue.health.problems).map_or(Ok(()), Err)
}

//! Telling the user how long work is going, and asking what it needs.

use std::io::{self, IsTerminal};

use towpath::merge::{EditKind, Progress, RepoPath, Surroundings};

use crate::context::Context;
use crate::interrupt::Interrupt;
use crate::output;
use crate::text::count;

pub(super) struct Watcher<'c> {
    context: &'c Context,
    interrupt: Interrupt,
    pub(super) trusts_hooks: bool,
}

impl<'c> Watcher<'c> {
    /// From here on, Ctrl-C stops only what can stop without leaving anything half done.
    pub(super) fn new(context: &'c Context) -> Self {
        Self { context, interrupt: Interrupt::catch(), trusts_hooks: false }
    }
}

impl Surroundings for Watcher<'_> {
    fn report(&self, progress: Progress<'_>) {
        match progress {
            Progress::WaitingForLock => {
                output::progress("Waiting for another change to this repository")
            }
            Progress::WaitingForAgent(name) => {
                output::progress(format!("Waiting for {name} to end its turn"))
            }
            Progress::Recovered(recovery) => output::warning(recovery),
            Progress::Committed(branch, edits) => {
                output::progress(format!(
                    "Committed {} on {branch}:",
                    count(edits.len(), "leftover file")
                ));
                for edit in edits {
                    let news = if edit.kind == EditKind::Untracked { " (new)" } else { "" };
                    output::progress(format!("  {}{news}", edit.path));
                }
            }
            Progress::BroughtBack(restored) => {
                let place = restored
                    .worktree
                    .as_ref()
                    .map(|folder| format!(" in {}", self.context.path(folder)));
                output::progress(format!(
                    "Brought back {}{}",
                    restored.branch,
                    place.unwrap_or_default()
                ));
            }
            Progress::CheckingOut(folder) => {
                output::progress(format!("Checking out the merge in {}", self.context.path(folder)))
            }
            Progress::Cloning(folder) => output::progress(format!("Cloning {}", folder.display())),
            Progress::NotCloned(folder, reason) => {
                output::warning(format!("{} is left out: {reason}", folder.display()))
            }
            Progress::CheckStarted(name) => {
                output::progress(format!("Running {}", self.context.path(name.as_ref())))
            }
            Progress::Saved(name) => {
                output::progress(format!("The work done since the sync is saved as {name}"))
            }
            Progress::CheckOutput(line) | Progress::GitSaid(line) => {
                output::progress(format!("  {}", output::without_colour(line)))
            }
            _ => {}
        }
    }

    fn is_cancelled(&self) -> bool {
        self.interrupt.has_come()
    }

    fn trusts_hooks(&self, changed: &[RepoPath]) -> bool {
        let ask = || {
            changed
                .iter()
                .for_each(|file| output::warning(format!("the branch has changed {file}")));
            output::confirm("Run the hooks as the branch has them?")
        };
        self.trusts_hooks || (io::stdin().is_terminal() && ask())
    }
}

//! Telling the user how long work is going, and asking what it needs.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use towpath::merge::{BranchName, EditKind, Progress, Queued, RepoPath, Surroundings};

use super::landing::order::{landing, why_left};
use crate::context::Context;
use crate::interrupt::Interrupt;
use crate::output;
use crate::text::count;

/// A hook's question is declined after this long.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

pub(super) struct Watcher<'c> {
    context: &'c Context,
    interrupt: Interrupt,
    consent: Consent,
    only_warns: bool,
    /// What was last said of the land order's entries, which is not said again.
    standing: Mutex<BTreeSet<String>>,
}

/// Whether hooks that a branch has changed may run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Consent {
    Given,
    Asked,
    Withheld,
}

impl<'c> Watcher<'c> {
    /// From here on, Ctrl-C stops only what can stop without leaving anything half done.
    pub(super) fn new(context: &'c Context) -> Self {
        Self {
            context,
            interrupt: Interrupt::catch(),
            consent: Consent::Withheld,
            only_warns: false,
            standing: Mutex::default(),
        }
    }

    pub(super) fn with_consent(self, consent: Consent) -> Self {
        Self { consent, ..self }
    }

    pub(super) fn only_warning(self) -> Self {
        Self { only_warns: true, ..self }
    }

    fn tell_changes(&self, entries: &[Queued]) {
        let mut standing = self.standing.lock().unwrap_or_else(PoisonError::into_inner);
        entries
            .iter()
            .map(why_left)
            .filter(|line| !standing.contains(line))
            .for_each(output::progress);
        *standing = entries.iter().map(why_left).collect();
    }
}

impl Surroundings for Watcher<'_> {
    fn report(&self, progress: Progress<'_>) {
        match progress {
            Progress::HookFailed(hook) => {
                let last_words = hook
                    .output
                    .lines()
                    .next_back()
                    .filter(|_| self.only_warns)
                    .map(|line| format!(": {line}"));
                let name = self.context.path(hook.name.as_ref());
                output::warning(format!(
                    "{name} {}{}",
                    hook.ending(),
                    last_words.unwrap_or_default()
                ))
            }
            Progress::Recovered(recovery) => output::warning(recovery),
            _ if self.only_warns => {}
            Progress::MakingWorktree(branch, folder) => {
                output::progress(format!("Checking out {branch} in {}", self.context.path(folder)))
            }
            Progress::Synced(branch) => output::progress(format!("Synced {branch}")),
            Progress::Checking([], base) => output::progress(format!("Checking {base} by itself")),
            Progress::Checking(branches, base) => output::progress(format!(
                "Checking {} on {base}",
                Vec::from_iter(branches.iter().map(BranchName::as_str)).join(", ")
            )),
            Progress::Landed(landed) => output::progress(landing(landed)),
            Progress::Returned(entry) => {
                output::progress(why_left(entry));
                self.standing
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(why_left(entry));
            }
            Progress::Resting(entries) => self.tell_changes(entries),
            Progress::WaitingForLock => {
                output::progress("Waiting for another change to this repository")
            }
            Progress::WaitingForAgent(name) => {
                output::progress(format!("Waiting for {name} to end its turn"))
            }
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

    fn agrees(&self, question: &str) -> bool {
        let is_attended = io::stdin().is_terminal() && !self.only_warns;
        if !is_attended && !self.only_warns {
            output::progress(format!(
                "  {question} Declined, since there is no terminal to ask on"
            ));
        }
        is_attended && output::confirm_within(question, Some(PATIENCE))
    }

    fn trusts_hooks(&self, changed: &[RepoPath]) -> bool {
        let ask = || {
            changed
                .iter()
                .for_each(|file| output::warning(format!("the branch has changed {file}")));
            output::confirm("Run the hooks as the branch has them?")
        };
        self.consent == Consent::Given
            || (self.consent == Consent::Asked && io::stdin().is_terminal() && ask())
    }
}

//! How long work is going, in sentences.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use towpath::merge::{BranchName, EditKind, Progress, RepoPath};
use towpath::messages::{Note, NoteState};

use crate::order::{landing, why_left};
use crate::sheet::News;
use crate::text::{count, some_of, without_colour};
use crate::{Viewpoint, notes, outcomes};

/// Tells of one piece of work.
#[derive(Default)]
pub struct Narrator {
    /// What was last said of the land order's entries, which is not said again.
    standing: BTreeSet<String>,
}

impl Narrator {
    pub fn tell(&mut self, viewpoint: &Viewpoint, progress: Progress<'_>) -> Vec<News> {
        let warning = |problem: String| vec![News::Warning(problem)];
        let step = match progress {
            Progress::HookFailed(hook) => {
                return warning(format!(
                    "{} {}",
                    viewpoint.path(hook.name.as_ref()),
                    hook.ending()
                ));
            }
            Progress::HeldBack(branch, files) => {
                return warning(outcomes::held_back(branch, files));
            }
            Progress::LeftBehind(branch, folders) => {
                return warning(format!(
                    "work in {} does not land with {branch}, since that is a repository of its own; commit it there, and then `git add` it",
                    some_of(folders)
                ));
            }
            Progress::MovedAside(folder) => {
                return warning(format!(
                    "the files of a half-made worktree are set aside in {}",
                    viewpoint.path(folder)
                ));
            }
            Progress::NoLongerAside(branch) => {
                return warning(format!(
                    "the worktree of {branch} is no longer set aside, so it comes back without its ignored files"
                ));
            }
            Progress::Diverged(base, upstream) => {
                return warning(outcomes::divergence(base, upstream));
            }
            Progress::NotRestacked(branch, reason) => {
                return warning(format!(
                    "{branch} is left for its next sync to restack, since {reason}"
                ));
            }
            Progress::Purging(worktree) => return warning(outcomes::displacement(worktree)),
            Progress::Recovered(recovery) => return warning(recovery.to_string()),
            Progress::NotCloned(folder, reason) => {
                return warning(format!("{} is left out: {reason}", folder.display()));
            }
            Progress::Resting(entries) => {
                let said =
                    std::mem::replace(&mut self.standing, entries.iter().map(why_left).collect());
                return entries
                    .iter()
                    .map(why_left)
                    .filter(|line| !said.contains(line))
                    .map(News::Step)
                    .collect();
            }
            Progress::Committed(branch, edits) => {
                let heading =
                    format!("Committed {} on {branch}:", count(edits.len(), "leftover file"));
                let files = edits.iter().map(|edit| {
                    format!(
                        "  {}{}",
                        edit.path,
                        if edit.kind == EditKind::Untracked { " (new)" } else { "" }
                    )
                });
                return [heading].into_iter().chain(files).map(News::Step).collect();
            }
            Progress::Returned(entry) => {
                self.standing.insert(why_left(entry));
                why_left(entry)
            }
            Progress::MakingWorktree(branch, folder) => {
                format!("Checking out {branch} in {}", viewpoint.path(folder))
            }
            Progress::Restacked(branch) => format!("Restacked {branch}"),
            Progress::Pushing(branch, remote) => format!("Pushing {branch} to {remote}"),
            Progress::Synced(branch) => format!("Synced {branch}"),
            Progress::Checking([], base) => format!("Checking {base} by itself"),
            Progress::Checking(branches, base) => {
                format!(
                    "Checking {} on {base}",
                    Vec::from_iter(branches.iter().map(BranchName::as_str)).join(", ")
                )
            }
            Progress::Landed(landed) => landing(landed),
            Progress::WaitingForLock => "Waiting for another change to this repository".to_owned(),
            Progress::WaitingForAgent(name) => format!("Waiting for {name} to end its turn"),
            Progress::BroughtBack(restored) => {
                let place = restored
                    .worktree
                    .as_ref()
                    .map(|folder| format!(" in {}", viewpoint.path(folder)));
                format!("Brought back {}{}", restored.branch, place.unwrap_or_default())
            }
            Progress::CheckingOut(folder) => {
                format!("Checking out the merge in {}", viewpoint.path(folder))
            }
            Progress::Cloning(folder) => format!("Cloning {}", folder.display()),
            Progress::CheckStarted(name) => format!("Running {}", viewpoint.path(name.as_ref())),
            Progress::Saved(name) => format!("The work that this takes out is saved as {name}"),
            Progress::CheckOutput(line) | Progress::GitSaid(line) => {
                format!("  {}", without_colour(line))
            }
            _ => return Vec::new(),
        };
        vec![News::Step(step)]
    }
}

/// What the user has said of running changed hooks, so that one command asks about each file once.
#[derive(Default)]
pub struct HookAnswers(Mutex<BTreeMap<RepoPath, bool>>);

impl HookAnswers {
    pub fn get_or_ask(&self, changed: &[RepoPath], ask: impl FnOnce() -> bool) -> bool {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !changed.iter().all(|file| answers.contains_key(file)) {
            let answer = ask();
            answers.extend(changed.iter().map(|file| (file.clone(), answer)));
        }
        changed.iter().all(|file| answers[file])
    }
}

pub fn of_note(note: &Note) -> News {
    match note.state {
        NoteState::Waiting => {
            News::Warning(format!("{}; it waits in `towpath notes`", notes::news(note)))
        }
        _ => News::Step(notes::news(note)),
    }
}

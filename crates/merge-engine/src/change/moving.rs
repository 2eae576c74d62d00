//! Moving a branch together with its checkout: the step that every landing, sync and undo ends in.

use std::path::Path;
use std::thread;
use std::time::Duration;

use super::Turn;
use super::journal::{Journal, Move, Pending, Purpose};
use crate::git::Runner;
use crate::repository::{Layout, Worktree};
use crate::{BranchName, MergeError, ObjectId, Progress};

/// An editor's `git status` holds the index for a moment, which is no reason to give up.
const INDEX_WAITS: u32 = 40;
const INDEX_WAIT: Duration = Duration::from_millis(50);

impl<'r> Turn<'r> {
    /// Succeeds only if the branch is then where it should be, whatever git's exit status.
    pub(super) fn perform(&self, step: &Move) -> Result<(), MergeError> {
        let layout = self.expect_at(&step.branch, &step.from, step.checkout.as_deref())?;
        let step = &Move { already_there: Some(layout.branches_at(&step.to)), ..step.clone() };
        self.begin(Pending::Move(step.clone()))?;
        let attempt = self.attempt(step);
        if self.has_arrived(step)? {
            return self.note(Journal::conclude);
        }
        self.retreat(step)?;
        Err(attempt.err().unwrap_or(MergeError::Raced { branch: step.branch.clone() }))
    }

    /// Looks again, just before a write. A fast-forward is no compare-and-swap: it would succeed on
    /// a branch that has been rewound, or on one that the user has just switched to.
    pub(super) fn expect_at(
        &self,
        branch: &BranchName,
        commit: &ObjectId,
        checkout: Option<&Path>,
    ) -> Result<Layout, MergeError> {
        let mut layout = self.layout()?;
        if layout.checkout(branch).is_some_and(|worktree| self.wait_for_index(worktree)) {
            layout = self.layout()?;
        }
        MergeError::unless_clear(layout.holds(branch))?;
        let is_there = layout.find(branch).is_ok_and(|branch| layout.tip(&branch).id == *commit)
            && layout.checkout(branch).map(|worktree| worktree.path.as_path()) == checkout;
        if is_there { Ok(layout) } else { Err(MergeError::Raced { branch: branch.clone() }) }
    }

    /// Whether there was anything to wait for.
    pub(super) fn wait_for_index(&self, worktree: &Worktree) -> bool {
        let lock = worktree.git_folder.join("index.lock");
        (0..INDEX_WAITS).take_while(|_| lock.exists()).map(|_| thread::sleep(INDEX_WAIT)).count()
            > 0
    }

    /// `git merge`, with every setting off that could stash work, destroy it, or merge nothing and succeed.
    pub(super) fn plain_merge(&self, branch: &BranchName, checkout: &Path) -> Runner<'r> {
        let merge = self.repository.git_in(
            checkout,
            &["merge", "-s", "ort", "--no-autostash", "--no-overwrite-ignore", "--no-stat"],
        );
        // `-c` would cut the key at an `=` in the branch's name.
        merge
            .option(format!("--config-env=branch.{branch}.mergeOptions=TOWPATH_NOTHING"))
            .variable("TOWPATH_NOTHING", "")
    }

    pub(super) fn attempt(&self, step: &Move) -> Result<(), MergeError> {
        let Move { branch, from, to, .. } = step;
        let action = step.reflog_action();
        match (&step.checkout, step.purpose.is_rewind()) {
            (None, true) => self.swap(branch, from, to, &action),
            (None, _) => self.swap(branch, from, to, &format!("{action}: Fast-forward")),
            (Some(checkout), true) => {
                self.switch_tree(checkout, from, to)?;
                self.swap(branch, from, to, &action)
            }
            (Some(checkout), _) => {
                let merge =
                    self.plain_merge(branch, checkout).args(["--ff-only", "--quiet"]).arg(to);
                // The reflog shows which branch moved, should the checkout have been switched.
                let merge = merge
                    .config("core.logAllRefUpdates=true")
                    .variable("GIT_REFLOG_ACTION", action);
                let answer = self.writing(merge)?.answer()?;
                if answer.code() != Some(0) {
                    return Err(answer.refusal());
                }
                let said = String::from_utf8_lossy(&answer.output.stderr);
                said.lines().for_each(|line| self.surroundings.report(Progress::GitSaid(line)));
                Ok(())
            }
        }
    }

    /// Changes the index and the files, and keeps unrelated edits. It would overwrite an ignored
    /// file, so those must have been looked for.
    pub(super) fn switch_tree(
        &self,
        checkout: &Path,
        from: &ObjectId,
        to: &ObjectId,
    ) -> Result<(), MergeError> {
        self.refresh_index(checkout)?;
        let switch = ["read-tree", "-m", "-u", "--no-recurse-submodules"];
        self.writing(self.repository.git_in(checkout, &switch))?.args([from, to]).done()
    }

    pub(super) fn refresh_index(&self, checkout: &Path) -> Result<(), MergeError> {
        let refresh = ["update-index", "-q", "--unmerged", "--refresh"];
        self.writing(self.repository.git_in(checkout, &refresh))?.maybe().map(drop)
    }

    /// A `post-merge` hook may already have committed on top.
    pub(super) fn has_arrived(&self, step: &Move) -> Result<bool, MergeError> {
        match self.repository.tip(&step.branch)? {
            None => Ok(false),
            Some(tip) if step.purpose.is_rewind() => Ok(tip == step.to),
            Some(tip) => self.repository.contains(&tip, &step.to),
        }
    }

    /// Takes back whatever a failed move wrote, and drops it from the journal.
    pub(super) fn retreat(&self, step: &Move) -> Result<(), MergeError> {
        let unsettled = |source| MergeError::Unsettled {
            branch: step.branch.clone(),
            source: Box::new(source),
        };
        self.half_written(step)
            .and_then(|half| half.map_or(Ok(()), |half| half.roll_back()))
            .map_err(unsettled)?;
        let put_back = self.put_back_stray(step);
        self.note(Journal::abandon).and(put_back)
    }

    /// Fails if a move would write over work in its checkout.
    pub(super) fn expect_room(&self, step: &Move) -> Result<(), MergeError> {
        let Some(checkout) = &step.checkout else { return Ok(()) };
        let changes = self.repository.diff(&step.from, &step.to)?;
        let dirt = self.repository.dirt(checkout)?;
        let obstacles = self.repository.obstacles(&step.branch, checkout, &changes, &dirt.edits)?;
        MergeError::unless_clear(obstacles.into_iter().chain(dirt.conflict(checkout)).collect())
    }
}

impl Move {
    pub(super) fn reflog_action(&self) -> String {
        match &self.purpose {
            Purpose::Landing { landed, .. } => format!("towpath merge {landed}"),
            Purpose::Sync | Purpose::OpenMerge => "towpath sync".to_owned(),
            Purpose::Rebase { .. } => "towpath rebase".to_owned(),
            Purpose::Undo | Purpose::Unrebase => "towpath undo".to_owned(),
            Purpose::PutBack => "towpath: put back".to_owned(),
        }
    }
}

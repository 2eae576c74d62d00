//! Everything that changes a branch or a checkout. Each runs as one [`Turn`].

mod abort;
mod batch;
mod create;
mod delete;
mod half_written;
mod journal;
mod loss;
mod merge;
mod moving;
mod recovery;
mod sync;
mod trace;
mod turn_end;
mod undo;
mod visit;

use std::thread;
use std::time::Duration;

use towpath_store::{Folder, Lock, Versioned};

use crate::git::{Input, Runner};
use crate::repository::{Signature, Worktree};
use crate::{BranchName, Edit, Error, ObjectId, Progress, Repository, Surroundings};
pub use create::{Created, NewWorktree};
pub use delete::Deleted;
use journal::{Journal, Pending};
pub use loss::Loss;
pub use merge::Merged;
pub(crate) use merge::message as merge_message;
pub use recovery::{Recovery, Settlement};
pub use sync::{SyncOutcome, Synced};
pub use undo::{Undone, Unlanded};
pub use visit::Visit;

/// Git's hooks have this variable set, to the git folder, while the engine is changing a repository.
pub const CHANGE_VARIABLE: &str = "TOWPATH_CHANGING";

const LOCK_POLL: Duration = Duration::from_millis(20);

/// The right to change a repository, which one process has at a time.
struct Turn<'r> {
    repository: &'r Repository,
    surroundings: &'r dyn Surroundings,
    folder: &'r Folder<Journal>,
    lock: Lock<'r, Journal>,
    /// What was done about a change that an earlier turn left unfinished.
    recovery: Option<Recovery>,
}

impl Repository {
    /// The branch of a change that is under way, or was cut off and has not been settled.
    pub(crate) fn changing_branch(&self) -> Option<BranchName> {
        Some(match Folder::<Journal>::new(self.own_folder()).read(journal::FILE).ok()??.pending? {
            Pending::Move(step) => step.branch,
            Pending::Deletion { deletion, .. } => deletion.branch,
        })
    }

    pub(crate) fn wait_for_lock<'f, T: Versioned>(
        &self,
        folder: &'f Folder<T>,
        surroundings: &dyn Surroundings,
    ) -> Result<Lock<'f, T>, Error> {
        let mut has_waited = false;
        loop {
            match folder.try_lock()? {
                Some(lock) => return Ok(lock),
                None if self.is_within_change => return Err(Error::WithinChange),
                None if surroundings.is_cancelled() => return Err(Error::Cancelled),
                None if !std::mem::replace(&mut has_waited, true) => {
                    surroundings.report(Progress::WaitingForLock)
                }
                None => thread::sleep(LOCK_POLL),
            }
        }
    }

    fn in_turn<T>(
        &self,
        surroundings: &dyn Surroundings,
        work: impl FnOnce(&Turn<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let folder = Folder::new(self.own_folder());
        let lock = self.wait_for_lock(&folder, surroundings)?;
        let mut turn =
            Turn { repository: self, surroundings, folder: &folder, lock, recovery: None };
        turn.recovery = turn.recover()?;
        turn.recovery
            .iter()
            .for_each(|recovery| surroundings.report(Progress::Recovered(recovery)));
        work(&turn)
    }
}

impl<'r> Turn<'r> {
    fn journal(&self) -> Result<Journal, Error> {
        Ok(self.folder.read(journal::FILE)?.unwrap_or_default())
    }

    fn note(&self, change: impl FnOnce(&mut Journal)) -> Result<(), Error> {
        let replace = |old: Option<Journal>| {
            let mut journal = old.unwrap_or_default();
            change(&mut journal);
            Some(journal)
        };
        Ok(self.lock.update(journal::FILE, replace)?)
    }

    /// Makes a call one that writes: no other turn begins while it runs, even if this process is
    /// killed, and it leaves a [trace](trace).
    fn writing(&self, runner: Runner<'r>) -> Result<Runner<'r>, Error> {
        let runner = runner.variable(CHANGE_VARIABLE, &self.repository.common);
        Ok(trace::begin(self.repository, runner)?.input(Input::Lock(self.lock.share()?)))
    }

    /// Moves a ref only if it is still at `from`.
    fn swap(
        &self,
        branch: &BranchName,
        from: &ObjectId,
        to: &ObjectId,
        reason: &str,
    ) -> Result<(), Error> {
        self.writing(
            self.repository.git(&["update-ref", "-m", reason, &branch.full()]).args([to, from]),
        )?
        .done()
    }

    /// Commits what is uncommitted in a worktree, and returns what that was. Wherever this is cut
    /// off, all that was there is still committed, staged or on disk.
    fn commit_leftovers(
        &self,
        branch: &BranchName,
        worktree: &Worktree,
        tip: &ObjectId,
    ) -> Result<Vec<Edit>, Error> {
        self.commit_leftovers_as(branch, worktree, tip, self.repository.signature()?)
    }

    fn commit_leftovers_as(
        &self,
        branch: &BranchName,
        worktree: &Worktree,
        tip: &ObjectId,
        signature: Signature,
    ) -> Result<Vec<Edit>, Error> {
        let repository = self.repository;
        let dirt = repository.dirt(&worktree.path)?;
        Error::unless_clear(Vec::from_iter(dirt.conflict(&worktree.path)))?;
        let leftovers = dirt.leftovers();
        if !leftovers.is_empty() {
            self.expect_at(branch, tip, Some(&worktree.path))?;
            let git = |arguments: &[&str]| {
                self.writing(repository.git_in(&worktree.path, arguments).without_hooks())
            };
            let advance = |from: &ObjectId, to: &ObjectId| {
                git(&["update-ref", "-m", "towpath: commit remaining work", &branch.full()])?
                    .args([to, from])
                    .done()
            };
            repository.commit_all(git, advance, tip, &dirt, signature)?;
            self.surroundings.report(Progress::Committed(branch, &leftovers));
        }
        Ok(leftovers)
    }
}

//! Everything that changes a branch or a checkout. Each runs as one [`Turn`].

mod abort;
mod adopt;
mod aside;
mod batch;
mod check_out;
mod create;
mod delete;
mod detached;
mod half_written;
mod journal;
mod leftovers;
mod losses;
mod merge;
mod moving;
mod push;
mod rebase;
mod restore;
mod settle;
mod squashed;
mod stray;
mod sync;
mod trace;
mod undo;

use std::cell::OnceCell;
use std::thread;
use std::time::Duration;

use towpath_platform::store::{Folder, Lock, Versioned};

use crate::git::Runner;
use crate::repository::{GitHooks, Layout};
use crate::{BranchName, MergeError, ObjectId, Progress, Recovery, Repository, Surroundings};
pub use aside::SET_ASIDE_DAYS;
pub use create::{Created, NewWorktree};
pub use detached::DetachedCheckout;
use journal::{Journal, Pending};
pub use merge::Merged;
pub use push::{Destination, Proposal, PushOutcome, Pushed};
pub use squashed::ProposedHead;
pub use sync::{SyncOutcome, Synced};
use towpath_platform::git::Input;
pub use undo::{Undone, Unlanded};

/// Git's hooks have this variable set, to the git folder, while the engine is changing a repository.
pub const CHANGE_VARIABLE: &str = "TOWPATH_CHANGING";

const SAVED_REFS: &str = "refs/towpath/saved";
const LOCK_POLL: Duration = Duration::from_millis(20);

/// The right to change a repository, which one process has at a time.
struct Turn<'r> {
    repository: &'r Repository,
    surroundings: &'r dyn Surroundings,
    folder: &'r Folder<Journal>,
    lock: Lock<'r, Journal>,
    /// What was done about a change that an earlier turn left unfinished.
    recovery: Option<Recovery>,
    /// The deletion that it finished, if it was one.
    finished_deletion: Option<journal::Deletion>,
    git_hooks: OnceCell<GitHooks>,
}

impl Repository {
    /// The journal as it is now, for someone who is only looking.
    fn peek_at_journal(&self) -> Journal {
        Folder::new(self.own_folder()).read(journal::FILE).ok().flatten().unwrap_or_default()
    }

    /// The branch of a change that is under way, or was cut off and has not been settled.
    pub(crate) fn changing_branch(&self) -> Option<BranchName> {
        self.peek_at_journal().pending.map(|pending| pending.branch().clone())
    }

    /// The base that a branch last landed on, as far as that can still be undone.
    pub(crate) fn last_landed_on(&self, branch: &BranchName) -> Option<BranchName> {
        let mut landings = self.peek_at_journal().done.into_iter().filter_map(|done| done.landing);
        landings
            .rfind(|landing| landing.branch == *branch || landing.others.contains(branch))
            .map(|landing| landing.base)
    }

    pub(crate) fn wait_for_lock<'f, T: Versioned>(
        &self,
        folder: &'f Folder<T>,
        surroundings: &dyn Surroundings,
    ) -> Result<Lock<'f, T>, MergeError> {
        let mut has_waited = false;
        loop {
            match folder.try_lock()? {
                Some(lock) => return Ok(lock),
                None if self.is_within_change => return Err(MergeError::WithinChange),
                None if surroundings.is_cancelled() => return Err(MergeError::Cancelled),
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
        work: impl FnOnce(&Turn<'_>) -> Result<T, MergeError>,
    ) -> Result<T, MergeError> {
        let folder = Folder::new(self.own_folder());
        let lock = self.wait_for_lock(&folder, surroundings)?;
        let git_hooks = OnceCell::new();
        let mut turn = Turn {
            repository: self,
            surroundings,
            folder: &folder,
            lock,
            recovery: None,
            finished_deletion: None,
            git_hooks,
        };
        turn.recover()?;
        turn.recovery
            .iter()
            .for_each(|recovery| surroundings.report(Progress::Recovered(recovery)));
        turn.purge(0)?;
        work(&turn)
    }
}

impl<'r> Turn<'r> {
    fn journal(&self) -> Result<Journal, MergeError> {
        Ok(self.folder.read(journal::FILE)?.unwrap_or_default())
    }

    fn note(&self, change: impl FnOnce(&mut Journal)) -> Result<(), MergeError> {
        let replace = |old: Option<Journal>| {
            let mut journal = old.unwrap_or_default();
            change(&mut journal);
            Some(journal)
        };
        Ok(self.lock.update(journal::FILE, replace)?)
    }

    fn begin(&self, change: Pending) -> Result<(), MergeError> {
        self.note(|journal| journal.pending = Some(change))
    }

    fn layout(&self) -> Result<Layout, MergeError> {
        let layout = self.repository.layout()?;
        self.git_hooks.get_or_init(|| layout.git_hooks.clone());
        Ok(layout)
    }

    /// Makes a call one that writes: no other turn begins while it runs, even if this process is
    /// killed, it leaves a [trace](trace), and it runs no hook that an agent wrote.
    fn writing(&self, runner: Runner<'r>) -> Result<Runner<'r>, MergeError> {
        let runner = match self.git_hooks.get() {
            Some(hooks) => hooks.apply(runner),
            None => self.layout()?.git_hooks.apply(runner),
        };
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
    ) -> Result<(), MergeError> {
        self.writing(
            self.repository
                .git(&["update-ref", "--create-reflog", "-m", reason, &branch.full()])
                .args([to, from]),
        )?
        .done()
    }

    /// Keeps a commit from being collected as garbage, and returns the name of the ref that does.
    fn save(&self, commit: &ObjectId) -> Result<String, MergeError> {
        let name = format!("{SAVED_REFS}/{commit:.12}");
        self.writing(self.repository.git(&["update-ref", &name]).arg(commit))?.done().map(|()| name)
    }

    fn record_base(&self, branch: &BranchName, base: &BranchName) -> Result<(), MergeError> {
        self.configure(branch, "towpathBase", base.as_str())
    }

    fn configure(&self, branch: &BranchName, setting: &str, value: &str) -> Result<(), MergeError> {
        let key = format!("branch.{branch}.{setting}");
        self.writing(self.repository.git(&["config", "--local", "--", &key, value]))?.done()
    }

    /// Deletes a branch if it is still at `tip`, and then its settings. What is already gone is passed over.
    fn delete_branch(&self, branch: &BranchName, tip: &ObjectId) -> Result<(), MergeError> {
        let git = |arguments: &[&str]| self.writing(self.repository.git(arguments));
        if self.repository.has_branch(branch)? {
            git(&["update-ref", "-d", &branch.full()])?.arg(tip).done()?;
        }
        git(&["config", "--local", "--remove-section", &format!("branch.{branch}")])?
            .answer()
            .map(drop)
    }
}

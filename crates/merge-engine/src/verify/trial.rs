//! The throwaway checkout that checks run in: `.towpath/trial/NAME` in the project's folder.
//!
//! Each has a claim, `towpath/trials/NAME` in the git folder, that is locked while it is in use. So
//! a trial is known to be ours by its claim, and to be left over by a claim that nobody holds.

use std::fs::{self, File};
use std::path::PathBuf;

use crate::heavy::remove_tree;
use crate::repository::Layout;
use crate::{BranchName, Error, ObjectId, Progress, Repository, Surroundings};

const TRIALS: &str = ".towpath/trial";
const NAME_CHARS: usize = 60;

pub(crate) struct Trial<'r> {
    repository: &'r Repository,
    pub(super) path: PathBuf,
    /// None once it has been removed.
    claim: Option<(PathBuf, File)>,
}

impl Repository {
    fn claims(&self) -> PathBuf {
        self.own_folder().join("trials")
    }

    /// Empties the trials of processes that were killed. Their names stay taken until they are dropped,
    /// since their hooks may still be running, and would write into a new trial at the same path.
    pub(crate) fn sweep_trials(&self, layout: &Layout) -> Result<Vec<Trial<'_>>, Error> {
        let (records, mut left_over) = (self.records(), Vec::new());
        let claims: Vec<_> = self.claims().read_dir().into_iter().flatten().flatten().collect();
        for entry in claims {
            let _no_claim_is_half_made = records.lock()?;
            if let Some(file) = File::open(entry.path()).ok().filter(|file| file.try_lock().is_ok())
            {
                let path = self.project_folder(layout).join(TRIALS).join(entry.file_name());
                left_over.push(Trial { repository: self, path, claim: Some((entry.path(), file)) });
            }
        }
        left_over.iter().for_each(|trial| drop(remove_tree(&trial.path)));
        Ok(left_over)
    }
}

impl<'r> Trial<'r> {
    pub(super) fn check_out(
        repository: &'r Repository,
        layout: &Layout,
        branch: &BranchName,
        commit: &ObjectId,
        surroundings: &dyn Surroundings,
    ) -> Result<Self, Error> {
        let (records, claims) = (repository.records(), repository.claims());
        let lock = records.lock()?;
        repository.exclude(TRIALS.as_ref())?;
        let plain =
            |character: char| if character.is_ascii_alphanumeric() { character } else { '-' };
        let stem: String = branch.as_str().chars().map(plain).take(NAME_CHARS).collect();
        let trials = repository.project_folder(layout).join(TRIALS);
        let is_free = |name: &String| {
            [&trials, &claims].iter().all(|folder| folder.join(name).symlink_metadata().is_err())
        };
        let name = [stem.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}")))
            .find(is_free)
            .unwrap_or(stem);
        let claim = claims.join(&name);
        let file = fs::create_dir_all(&claims)
            .and_then(|()| File::create(&claim))
            .and_then(|file| file.lock().map(|()| file));
        let file = file.map_err(Error::at(&claim))?;
        drop(lock);

        let trial = Self { repository, path: trials.join(name), claim: Some((claim, file)) };
        surroundings.report(Progress::CheckingOut(&trial.path));
        let add = repository
            .git(&["worktree", "add", "--quiet", "--detach", "--force"])
            .arg(&trial.path)
            .arg(commit);
        add.without_hooks().config("core.sparseCheckout=false").done()?;
        Ok(trial)
    }

    pub(super) fn remove(mut self) -> Result<(), Error> {
        self.remove_once()
    }

    /// By its path: `git worktree prune` would also drop a worktree of the user's that is only unmounted.
    fn remove_once(&mut self) -> Result<(), Error> {
        let Some((claim, _held)) = self.claim.take() else { return Ok(()) };
        if self.path.exists() {
            remove_tree(&self.path).map_err(Error::at(&self.path))?;
        }
        // It fails if the checkout was never made.
        self.repository
            .git(&["worktree", "remove", "--force", "--force"])
            .arg(&self.path)
            .answer()?;
        let records = self.repository.records();
        let _no_trial_is_being_placed = records.lock()?;
        fs::remove_file(&claim).map_err(Error::at(&claim))?;
        if self.repository.claims().read_dir().is_ok_and(|mut others| others.next().is_none()) {
            // Each fails unless it is empty.
            self.path.ancestors().skip(1).take(2).for_each(|folder| drop(fs::remove_dir(folder)));
        }
        Ok(())
    }
}

impl Drop for Trial<'_> {
    /// If this fails its claim stays, and the next verify tries again.
    fn drop(&mut self) {
        let _ = self.remove_once();
    }
}

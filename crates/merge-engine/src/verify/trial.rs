//! The throwaway checkout that checks run in: `trials/NAME` in the folder beside the project.
//!
//! Each has a claim, `towpath/trials/NAME` in the git folder, that names its folder and is locked
//! while it is in use. So a trial is known to be ours by its claim, and to be left over by a claim
//! that nobody holds.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use crate::build_folders::{self, Purpose, drafts_folder, remove_tree};
use crate::hooks::REPOSITORY_HOOKS;
use crate::names::listed;
use crate::repository::{Entry, Layout};
use crate::{Blocker, BranchName, MergeError, ObjectId, Progress, Repository, Surroundings};

/// Where in the project a trial is whose claim is of the first format, and empty.
const FIRST_TRIALS: &str = ".towpath/trial";
const NAME_CHARS: usize = 60;

pub(crate) struct Trial<'r> {
    repository: &'r Repository,
    pub(crate) path: PathBuf,
    /// None once it has been removed.
    claim: Option<(PathBuf, File)>,
}

impl Repository {
    fn claims(&self) -> PathBuf {
        self.own_folder().join("trials")
    }

    /// Empties the trials of processes that were killed. Their names stay taken until they are dropped,
    /// since their hooks may still be running, and would write into a new trial at the same path.
    pub(crate) fn sweep_trials(&self, layout: &Layout) -> Result<Vec<Trial<'_>>, MergeError> {
        let records = self.records();
        let mut left_over = Vec::new();
        let claims: Vec<_> = self.claims().read_dir().into_iter().flatten().flatten().collect();
        for entry in claims {
            let _no_claim_is_half_made = records.lock()?;
            if let Some(file) = File::open(entry.path()).ok().filter(|file| file.try_lock().is_ok())
            {
                let named = fs::read(entry.path()).map_err(MergeError::at(&entry.path()))?;
                let path = Some(PathBuf::from(OsString::from_vec(named)))
                    .filter(|path| path.ends_with(entry.file_name()))
                    .unwrap_or_else(|| {
                        self.project_folder(layout).join(FIRST_TRIALS).join(entry.file_name())
                    });
                left_over.push(Trial { repository: self, path, claim: Some((entry.path(), file)) });
            }
        }
        left_over.iter().for_each(|trial| drop(remove_tree(&trial.path)));
        Ok(left_over)
    }
}

impl<'r> Trial<'r> {
    pub(crate) fn check_out(
        repository: &'r Repository,
        layout: &Layout,
        branch: &BranchName,
        commit: &ObjectId,
        surroundings: &dyn Surroundings,
    ) -> Result<Self, MergeError> {
        let records = repository.records();
        let claims = repository.claims();
        let lock = records.lock()?;
        let plain =
            |character: char| if character.is_ascii_alphanumeric() { character } else { '-' };
        let stem: String = branch.as_str().chars().map(plain).take(NAME_CHARS).collect();
        let trials = repository.side_folder(layout).join("trials");
        let is_free = |name: &String| {
            [&trials, &claims].iter().all(|folder| folder.join(name).symlink_metadata().is_err())
        };
        let name = [stem.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}")))
            .find(is_free)
            .unwrap_or(stem);
        let claim = claims.join(&name);
        let path = trials.join(name);
        let file =
            fs::create_dir_all(&claims).and_then(|()| File::create(&claim)).and_then(|mut file| {
                file.lock()
                    .and_then(|()| file.write_all(path.as_os_str().as_encoded_bytes()))
                    .map(|()| file)
            });
        let file = file.map_err(MergeError::at(&claim))?;
        drop(lock);

        let trial = Self { repository, path, claim: Some((claim, file)) };
        surroundings.report(Progress::CheckingOut(&trial.path));
        let add = ["worktree", "add", "--quiet", "--detach", "--force", "--no-checkout"];
        // Git's own checkout takes a lock that all worktrees share, which a crash would leave behind.
        let write = ["read-tree", "-u", "--reset", "--no-recurse-submodules", "HEAD"];
        for git in [
            repository.git(&add).arg(&trial.path).arg(commit),
            repository.git_in(&trial.path, &write),
        ] {
            // A CR would break the scripts that a check calls.
            git.without_hooks()
                .config("core.sparseCheckout=false")
                .config("core.autocrlf=input")
                .done()?;
        }
        Ok(trial)
    }

    /// Gives it its submodules, and the build folders of the first of `sources` that is checked out.
    pub(crate) fn furnish(
        &self,
        layout: &Layout,
        sources: [&BranchName; 2],
        (base_tip, merge): (&ObjectId, &ObjectId),
        surroundings: &dyn Surroundings,
    ) -> Result<(), MergeError> {
        let repository = self.repository;
        self.fill_submodules(layout, sources, (base_tip, merge), surroundings)?;
        let built = |branch| Some((layout.checkout(branch)?, layout.tip_of(branch).ok()?));
        let Some((source, tip)) = sources.into_iter().find_map(built) else { return Ok(()) };
        let deletes = |from| {
            Ok::<_, MergeError>(
                repository.diff(from, merge)?.iter().any(|change| change.new.is_none()),
            )
        };
        let purpose = Purpose::Trial { has_deletions: deletes(base_tip)? || deletes(&tip.id)? };
        build_folders::clone_folders(repository, &source.path, &self.path, purpose, surroundings)
    }

    /// One that nobody here has cloned stays empty, unless the merge moves it or the checks are in it.
    pub(super) fn fill_submodules(
        &self,
        layout: &Layout,
        sources: [&BranchName; 2],
        (base_tip, merge): (&ObjectId, &ObjectId),
        surroundings: &dyn Surroundings,
    ) -> Result<(), MergeError> {
        if !self.path.join(".gitmodules").exists() {
            return Ok(());
        }
        let repository = self.repository;
        let mut lacking = repository.fill_submodules(
            &self.path,
            &layout.checkouts_from(&sources),
            surroundings,
        )?;
        let changes = repository.diff(base_tip, merge)?;
        let moved =
            changes.iter().filter(|change| change.new.as_ref().is_some_and(Entry::is_submodule));
        for path in moved.map(|change| change.path.as_path()).chain(hook_folders()) {
            if self.is_empty(path) && !lacking.iter().any(|known| known == path) {
                lacking.push(path.to_owned());
            }
        }
        if lacking.is_empty() {
            return Ok(());
        }
        let submodules = listed(lacking.iter().map(|path| path.display()));
        let reason = format!(
            "no checkout has the commit that it needs of {submodules}; `git submodule update --init` fetches it"
        );
        Err(Blocker::Unchecked { reason }.into())
    }

    pub(super) fn has_checks_in_submodule(&self) -> bool {
        hook_folders().any(|folder| self.is_empty(folder))
    }

    /// Git leaves a folder empty only for a submodule.
    fn is_empty(&self, folder: &Path) -> bool {
        self.path.join(folder).read_dir().is_ok_and(|mut entries| entries.next().is_none())
    }

    pub(super) fn remove(mut self) -> Result<(), MergeError> {
        self.remove_once()
    }

    fn remove_once(&mut self) -> Result<(), MergeError> {
        let Some((claim, _held)) = self.claim.take() else { return Ok(()) };
        for folder in
            [&self.path, &drafts_folder(&self.path)].into_iter().filter(|folder| folder.exists())
        {
            remove_tree(folder).map_err(MergeError::at(folder))?;
        }
        self.repository.forget_worktree(&self.path)?;
        let records = self.repository.records();
        let _no_trial_is_being_placed = records.lock()?;
        fs::remove_file(&claim).map_err(MergeError::at(&claim))?;
        if self.repository.claims().read_dir().is_ok_and(|mut others| others.next().is_none()) {
            // Each fails unless it is empty.
            self.path.ancestors().skip(1).take(2).for_each(|folder| drop(fs::remove_dir(folder)));
        }
        Ok(())
    }
}

fn hook_folders<'p>() -> impl Iterator<Item = &'p Path> {
    Path::new(REPOSITORY_HOOKS).ancestors().take(2)
}

impl Drop for Trial<'_> {
    /// If this fails its claim stays, and the next verify tries again.
    fn drop(&mut self) {
        let _ = self.remove_once();
    }
}

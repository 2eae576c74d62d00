//! Worktrees that were removed, and are kept whole for a time in `towpath/removed/` in the git folder.
//!
//! Each has a record, `ID.json`, and a folder `ID` with its `files` and its own `git` folder. Moving
//! either is one rename, so every step here can be taken again after a crash.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use towpath_platform::store::{Folder, Versioned, make_private_folder};
use towpath_session_model::Timestamp;

use super::Turn;
use crate::build_folders::remove_tree;
use crate::repository::files_below;
use crate::{BranchName, MergeError, Progress, Repository, SetAside};

/// How long a removed worktree is kept.
pub const SET_ASIDE_DAYS: u64 = 14;
/// For one repository. The last that was removed is kept even if it alone is larger.
const ROOM_BYTES: u64 = 10 << 30;
const BLOCK_BYTES: u64 = 512;
/// Marks one whose deletion has begun, and which is no longer whole.
const PURGED: &str = "purged";

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Serialize, Deserialize)]
struct Record {
    branch: BranchName,
    at: Option<Timestamp>,
    bytes: u64,
    /// What its folder in git's `worktrees` was called.
    git_name: Option<PathBuf>,
    /// Where its files are, if they were on another volume than the git folder.
    elsewhere: Option<PathBuf>,
}

impl Versioned for Record {
    const VERSION: u32 = 1;
}

impl Repository {
    /// The worktrees that were removed earlier, and would be deleted for good to make room for those
    /// of these branches.
    pub fn displaced_by(&self, branches: &[BranchName]) -> Result<Vec<SetAside>, MergeError> {
        let layout = self.layout()?;
        let mut records = self.aside_records()?;
        for worktree in branches
            .iter()
            .filter_map(|branch| layout.checkout(branch))
            .filter(|worktree| !worktree.is_main)
        {
            let branch = worktree.branch.clone().expect("it was found by its branch");
            let bytes = size_of(&worktree.path);
            let elsewhere = Some(worktree.path.clone());
            records.push((
                String::new(),
                Record { branch, at: self.now, bytes, git_name: None, elsewhere },
            ));
        }
        let due = self.due_for_purge(&records, 0);
        Ok(records[..due].iter().map(|(id, record)| self.describe(id, record)).collect())
    }

    /// Where the files of a worktree that is set aside are, while it is whole.
    pub(super) fn aside_files(&self, id: &str) -> Option<PathBuf> {
        let record = self.bin().read(id).ok()??;
        (!self.aside_folder(id).join(PURGED).exists()).then(|| self.describe(id, &record).folder)
    }

    fn bin(&self) -> Folder<Record> {
        Folder::new(self.aside_folder(""))
    }

    fn aside_folder(&self, id: &str) -> PathBuf {
        self.own_folder().join("removed").join(id)
    }

    /// Oldest first. One that cannot be read is never deleted.
    fn aside_records(&self) -> Result<Vec<(String, Record)>, MergeError> {
        let bin = self.bin();
        let mut ids = Vec::from_iter(bin.list()?.into_iter().map(|(id, _)| id));
        ids.sort();
        Ok(ids.into_iter().filter_map(|id| Some((id.clone(), bin.read(&id).ok()??))).collect())
    }

    fn describe(&self, id: &str, record: &Record) -> SetAside {
        let folder =
            record.elsewhere.clone().unwrap_or_else(|| self.aside_folder(id).join("files"));
        SetAside { branch: record.branch.clone(), folder, bytes: record.bytes }
    }

    /// How many of the oldest have to go, with `incoming` bytes about to be added.
    fn due_for_purge(&self, records: &[(String, Record)], incoming: u64) -> usize {
        let kept_for = Duration::from_secs(SET_ASIDE_DAYS * 24 * 60 * 60);
        let mut total = incoming + records.iter().map(|(_, record)| record.bytes).sum::<u64>();
        let mut due = 0;
        for (_, record) in records {
            let is_old = self.now.zip(record.at).is_some_and(|(now, at)| now.since(at) > kept_for);
            let is_last = incoming == 0 && due + 1 == records.len();
            if !is_old && (total <= ROOM_BYTES || is_last) {
                break;
            }
            total -= record.bytes;
            due += 1;
        }
        due
    }
}

impl Turn<'_> {
    /// Makes room for a worktree, and returns the id to [set it aside](Self::set_aside) under.
    pub(super) fn reserve_aside(
        &self,
        branch: &BranchName,
        folder: &Path,
        git_folder: Option<&Path>,
    ) -> Result<String, MergeError> {
        let repository = self.repository;
        let bytes = size_of(folder);
        self.purge(bytes)?;
        let bin = repository.bin();
        let numbers =
            bin.list()?.into_iter().filter_map(|(id, _)| id.split('-').next()?.parse::<u64>().ok());
        // A number is used again once all are gone, so a random end keeps an old deletion from finding the wrong files.
        let hash = RandomState::new().hash_one(folder);
        let id = format!("{:06}-{:08x}", numbers.max().unwrap_or(0) + 1, hash >> 32);
        let git_name = git_folder.and_then(Path::file_name).map(Into::into);
        let record =
            Record { branch: branch.clone(), at: repository.now, bytes, git_name, elsewhere: None };
        bin.lock()?.update(&id, |_| Some(record))?;
        Ok(id)
    }

    /// Moves a worktree's files, and then git's record of it.
    pub(super) fn set_aside(&self, id: &str, folder: &Path) -> Result<PathBuf, MergeError> {
        let repository = self.repository;
        let bin = self.repository.bin();
        let mut record = self.aside_record(id)?;
        let place = repository.aside_folder(id);
        make_private_folder(&place).map_err(MergeError::at(&place))?;
        let mut moved = rename_once(folder, &repository.describe(id, &record).folder);
        if moved.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::CrossesDevices) {
            let beside = folder.with_file_name(format!(".towpath-removed-{id}"));
            record.elsewhere = Some(beside.clone());
            bin.lock()?.update(id, |_| Some(record.clone()))?;
            moved = rename_once(folder, &beside);
        }
        moved.map_err(MergeError::at(folder))?;
        if let Some(git_folder) = self.git_folder_for(&record) {
            rename_once(&git_folder, &place.join("git")).map_err(MergeError::at(&git_folder))?;
        }
        Ok(repository.describe(id, &record).folder)
    }

    /// What is in the way of putting it back, besides its own folder.
    pub(super) fn git_folder_in_use(&self, id: &str) -> Result<Option<PathBuf>, MergeError> {
        let is_aside = self.repository.aside_folder(id).join("git").exists();
        Ok(self
            .git_folder_for(&self.aside_record(id)?)
            .filter(|git_folder| is_aside && git_folder.exists()))
    }

    /// Its record stays until it is [dropped](Self::drop_aside).
    pub(super) fn put_back(&self, id: &str, folder: &Path) -> Result<(), MergeError> {
        let repository = self.repository;
        let record = self.aside_record(id)?;
        let files = (repository.describe(id, &record).folder, folder.to_owned());
        let git = self
            .git_folder_for(&record)
            .map(|git_folder| (repository.aside_folder(id).join("git"), git_folder));
        for (from, to) in [files].into_iter().chain(git).filter(|(from, _)| from.exists()) {
            fs::create_dir_all(to.parent().unwrap_or(&to))
                .and_then(|()| fs::rename(&from, &to))
                .map_err(MergeError::at(&to))?;
        }
        Ok(())
    }

    /// Deletes what is too old, or does not fit beside `incoming` more bytes, and names it first.
    pub(super) fn purge(&self, incoming: u64) -> Result<(), MergeError> {
        let repository = self.repository;
        let mut records = repository.aside_records()?;
        let is_void = |(id, record): &mut (String, Record)| {
            repository.aside_files(id).is_none() || !repository.describe(id, record).folder.exists()
        };
        let void = Vec::from_iter(records.extract_if(.., is_void));
        records.truncate(repository.due_for_purge(&records, incoming));
        for (id, record) in &records {
            self.surroundings.report(Progress::Purging(&repository.describe(id, record)));
        }
        // One that cannot be deleted, as with another user's files in it, must not stop every change.
        void.iter().chain(&records).for_each(|(id, _)| drop(self.drop_aside(id)));
        Ok(())
    }

    pub(super) fn drop_aside(&self, id: &str) -> Result<(), MergeError> {
        let repository = self.repository;
        let place = self.repository.aside_folder(id);
        let files = repository.describe(id, &self.aside_record(id)?).folder;
        make_private_folder(&place)
            .and_then(|()| fs::write(place.join(PURGED), ""))
            .map_err(MergeError::at(&place))?;
        for folder in [files, place].iter().filter(|folder| folder.exists()) {
            remove_tree(folder).map_err(MergeError::at(folder))?;
        }
        Ok(repository.bin().lock()?.remove(id)?)
    }

    fn aside_record(&self, id: &str) -> Result<Record, MergeError> {
        let missing =
            || MergeError::at(&self.repository.aside_folder(id))(io::ErrorKind::NotFound.into());
        self.repository.bin().read(id)?.ok_or_else(missing)
    }

    fn git_folder_for(&self, record: &Record) -> Option<PathBuf> {
        Some(self.repository.common.join("worktrees").join(record.git_name.as_ref()?))
    }
}

fn rename_once(from: &Path, to: &Path) -> io::Result<()> {
    if to.exists() || !from.exists() { Ok(()) } else { fs::rename(from, to) }
}

fn size_of(folder: &Path) -> u64 {
    let files = files_below(folder, "".as_ref()).into_iter();
    files
        .filter_map(|file| folder.join(file).symlink_metadata().ok())
        .map(|file| file.blocks() * BLOCK_BYTES)
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::GitProgram;

    #[test]
    fn the_oldest_go_when_they_are_too_old_or_there_is_no_room_but_the_last_always_fits() {
        let home = towpath_testkit::Home::new();
        let day = |day: i64| Timestamp::from_unix_millis(day * 24 * 60 * 60 * 1000);
        let repository =
            Repository::open(GitProgram::new(home.programs()), home.repository("api").path());
        let repository = repository.unwrap().at_time(day(20));
        let due = |kept: &[(i64, u64)], incoming: u64| {
            let record = |&(at, gibibytes): &(i64, u64)| {
                let branch = "fix".into();
                let at = Some(day(at));
                let bytes = gibibytes << 30;
                (String::new(), Record { branch, at, bytes, git_name: None, elsewhere: None })
            };
            repository.due_for_purge(&Vec::from_iter(kept.iter().map(record)), incoming << 30)
        };
        assert_eq!(due(&[(5, 1), (6, 1), (19, 1)], 0), 1);
        assert_eq!(due(&[(10, 4), (11, 4), (12, 2)], 0), 0);
        assert_eq!(due(&[(10, 4), (11, 4), (12, 2)], 5), 2);
        assert_eq!(due(&[(10, 1), (11, 30)], 0), 1);
        assert_eq!(due(&[(11, 30)], 1), 1);
    }
}

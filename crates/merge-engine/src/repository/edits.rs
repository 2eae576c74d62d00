//! What is in a checkout and in no commit.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Change, Entry};
use crate::git::fields;
use crate::{Blocker, BranchName, Edit, EditKind, MergeError, Operation, RepoPath, Repository};

/// What `git status` says of a checkout.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dirt {
    pub(crate) edits: Vec<Edit>,
    pub(crate) unmerged: Vec<RepoPath>,
    /// Untracked folders that are repositories of their own, and are never staged.
    pub(crate) nested: Vec<RepoPath>,
    /// The files that are new, staged or not.
    pub(crate) added: Vec<RepoPath>,
    /// The paths at which the disk differs from the index. Submodules are left out, since they are as
    /// likely to be behind the branch as ahead of it.
    pub(crate) unstaged: Vec<RepoPath>,
    /// The files of which the index holds a version that is neither committed nor on disk.
    pub(crate) only_staged: Vec<RepoPath>,
}

impl Dirt {
    /// What committing everything would take in.
    pub(crate) fn leftovers(&self) -> Vec<Edit> {
        self.edits
            .iter()
            .filter(|edit| edit.kind == EditKind::Staged || !self.nested.contains(&edit.path))
            .cloned()
            .collect()
    }

    pub(crate) fn has_tracked_edits(&self) -> bool {
        self.edits.iter().any(|edit| edit.kind != EditKind::Untracked)
    }

    pub(crate) fn conflict(&self, checkout: &Path) -> Option<Blocker> {
        let checkout = checkout.to_owned();
        (!self.unmerged.is_empty())
            .then_some(Blocker::InProgress { operation: Operation::Conflict, checkout })
    }
}

impl Repository {
    pub(crate) fn dirt(&self, checkout: &Path) -> Result<Dirt, MergeError> {
        // Spelled out, since the user's settings can hide untracked files.
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules=dirty",
        ];
        let mut dirt = Dirt::default();
        for line in fields(&self.git_in(checkout, &status).bytes()?) {
            let [staged, on_disk, b' ', name @ ..] = line else { continue };
            let path = RepoPath::from_bytes(name);
            let is_moved_submodule = *on_disk == b'M' && is_folder(&checkout.join(path.as_path()));
            let on_disk = if is_moved_submodule { &b' ' } else { on_disk };
            match (staged, on_disk) {
                (b' ', b' ') => continue,
                (b'U', _) | (_, b'U') | (b'A', b'A') | (b'D', b'D') => {
                    dirt.unmerged.push(path.clone())
                }
                (b'M' | b'A' | b'T', b'M' | b'D' | b'T') => dirt.only_staged.push(path.clone()),
                _ => {}
            }
            if name.ends_with(b"/") {
                dirt.nested.push(path.clone());
            } else {
                let is_new = matches!((staged, on_disk), (b'?' | b'A', _) | (b' ', b'A'));
                dirt.added.extend(is_new.then(|| path.clone()));
                dirt.unstaged.extend((*on_disk != b' ').then(|| path.clone()));
            }
            let kind = match (staged, on_disk) {
                (b'?', _) => EditKind::Untracked,
                (b' ', b'D') => EditKind::Deleted,
                (b' ', b'M' | b'T') => EditKind::Modified,
                _ => EditKind::Staged,
            };
            dirt.edits.push(Edit { path, kind });
        }
        Ok(dirt)
    }

    /// Ignored files, with a folder standing for all in it where a pattern names the folder, or
    /// where it ignores itself.
    pub(crate) fn ignored(&self, checkout: &Path) -> Result<Vec<RepoPath>, MergeError> {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignored=matching",
        ];
        let listing = self.git_in(checkout, &status).bytes()?;
        let listed =
            fields(&listing).filter_map(|line| line.strip_prefix(b"!! ")).map(RepoPath::from_bytes);
        let whole = |path: RepoPath| {
            let folder = path.as_path().parent().filter(|folder| folder.parent().is_some());
            folder
                .filter(|folder| ignores_itself(&checkout.join(folder)))
                .map_or(path.clone(), Into::into)
        };
        Ok(Vec::from_iter(BTreeSet::from_iter(listed.map(whole))))
    }

    /// The changed files that `git status` hides, being marked `assume-unchanged` or `skip-worktree`.
    pub(crate) fn hidden_edits(&self, checkout: &Path) -> Result<Vec<Edit>, MergeError> {
        let listing = self.git_in(checkout, &["ls-files", "-v", "--stage", "-z"]).bytes()?;
        let is_marked =
            |line: &&[u8]| line.first().is_some_and(|tag| tag.is_ascii_lowercase() || *tag == b'S');
        let mut marked = Vec::new();
        for line in fields(&listing).filter(is_marked) {
            let mut parts = line.splitn(2, |&byte| byte == b'\t');
            let id = parts.next().and_then(|facts| facts.split(|&byte| byte == b' ').nth(2));
            marked.extend(id.zip(parts.next().map(RepoPath::from_bytes)));
        }
        marked.retain(|(_, path)| {
            checkout.join(path.as_path()).symlink_metadata().is_ok_and(|file| file.is_file())
        });
        let mut edits = Vec::new();
        for batch in marked.chunks(256) {
            let ids = self
                .git_in(checkout, &["hash-object", "--"])
                .args(batch.iter().map(|(_, path)| path.as_path()))
                .text()?;
            let changed = batch
                .iter()
                .zip(ids.lines())
                .filter(|((staged, _), now)| *staged != now.as_bytes());
            edits.extend(
                changed.map(|((_, path), _)| Edit::new(path.as_path(), EditKind::Modified)),
            );
        }
        Ok(edits)
    }

    /// Why `changes` cannot be written to the checkout of `branch`, where `edits` must stay as they are.
    pub(crate) fn obstacles(
        &self,
        branch: &BranchName,
        checkout: &Path,
        changes: &[Change],
        edits: &[Edit],
    ) -> Result<Vec<Blocker>, MergeError> {
        let edits =
            with_unlisted(checkout, changes, [edits, &self.hidden_edits(checkout)?].concat());
        Ok(Vec::from_iter(Blocker::if_overwritten(branch, &Change::paths(changes), &edits)))
    }
}

/// As uv, pytest and husky have their folders do.
pub(crate) fn ignores_itself(folder: &Path) -> bool {
    let rules = fs::read_to_string(folder.join(".gitignore")).unwrap_or_default();
    rules.lines().rfind(|line| !line.is_empty() && !line.starts_with('#')) == Some("*")
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_dir())
}

/// Whether there is a file or a link at a path of a checkout. What lies beyond a link is not in it.
pub(crate) fn has_file(checkout: &Path, path: &RepoPath) -> bool {
    let mut folders = path.as_path().ancestors().skip(1);
    checkout.join(path.as_path()).symlink_metadata().is_ok_and(|file| !file.is_dir())
        && folders.all(|folder| is_folder(&checkout.join(folder)))
}

impl Change {
    pub(crate) fn reversed(&self) -> Self {
        Self { path: self.path.clone(), old: self.new.clone(), new: self.old.clone() }
    }

    pub(crate) fn paths(changes: &[Self]) -> BTreeSet<RepoPath> {
        changes.iter().map(|change| change.path.clone()).collect()
    }
}

/// `edits`, and the ignored files that stand where `changes` would put something new.
///
/// Only those places are looked at. Listing every ignored file would mean walking `node_modules`.
pub(crate) fn with_unlisted(
    checkout: &Path,
    changes: &[Change],
    mut edits: Vec<Edit>,
) -> Vec<Edit> {
    let is_file = |entry: &Option<Entry>| entry.as_ref().is_some_and(|entry| !entry.is_submodule());
    let tracked: BTreeSet<&Path> = changes
        .iter()
        .filter(|change| is_file(&change.old))
        .map(|change| change.path.as_path())
        .collect();
    let look = |path: &Path| checkout.join(path).symlink_metadata().ok();
    // Where case is ignored, a file that is renamed from `a` to `A` stands in its own way.
    let is_tracked = |path: &Path| {
        let is_same = |tracked: &&Path| {
            tracked.as_os_str().eq_ignore_ascii_case(path)
                && look(tracked).map(|metadata| metadata.ino()) == look(path).map(|file| file.ino())
        };
        tracked.contains(path) || tracked.iter().any(is_same)
    };

    let mut found = BTreeSet::new();
    for change in changes.iter().filter(|change| change.new.is_some() && !is_file(&change.old)) {
        let mut places: Vec<&Path> =
            change.path.as_path().ancestors().filter(|place| place.parent().is_some()).collect();
        places.reverse();
        match places
            .into_iter()
            .map(|place| (place, look(place)))
            .find(|(_, file)| !file.as_ref().is_some_and(fs::Metadata::is_dir))
        {
            Some((place, file)) => found.extend(file.map(|_| place.to_owned())),
            // Git writes nothing into a submodule's folder.
            None if !is_file(&change.new) => {}
            None => found.extend(files_below(checkout, change.path.as_path())),
        }
    }
    let listed: BTreeSet<RepoPath> = edits.iter().map(|edit| edit.path.clone()).collect();
    found.retain(|path| !path.ancestors().any(|place| listed.contains(place)) && !is_tracked(path));
    edits.extend(found.into_iter().map(|path| Edit::new(path, EditKind::Ignored)));
    edits
}

/// No link is followed, and a folder that cannot be read stands for whatever is in it.
pub(crate) fn files_below(checkout: &Path, folder: &Path) -> Vec<PathBuf> {
    let mut folders = vec![folder.to_owned()];
    let mut files = Vec::new();
    while let Some(folder) = folders.pop() {
        let place = checkout.join(&folder);
        let Some(entries) = place.read_dir().ok().filter(|_| !place.is_symlink()) else {
            files.push(folder);
            continue;
        };
        for entry in entries.flatten() {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder { &mut folders } else { &mut files }.push(folder.join(entry.file_name()));
        }
    }
    files
}

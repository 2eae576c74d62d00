//! Cloning build folders into a new checkout, so that it need not build from nothing.
//!
//! Old output must not pass for new. So every copy is dated before the checkout's files, nothing is
//! hard-linked, and what pointed into the source is pointed into the copy.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::git::fields;
use crate::repository::{files_below, ignores_itself};
use crate::{MergeError, Progress, RepoPath, Repository, Surroundings};

pub(crate) const BUILD_FOLDERS: [&str; 9] =
    ["node_modules", "target", ".venv", "venv", "dist", "build", ".next", ".svelte-kit", ".turbo"];

/// Patterns, as in `.gitignore`, for the ignored files that each new worktree needs a copy of.
const INCLUDE_FILE: &str = ".worktreeinclude";

/// The tools that write here, such as make, never remove what they no longer build.
const PLAIN_OUTPUT: [&str; 2] = ["dist", "build"];

/// Where the file system cannot share blocks, no more than this is copied in all.
const COPY_BUDGET_BYTES: u64 = 2 << 30;
/// More than the coarsest clock of a file system.
const AGE_GAP: Duration = Duration::from_secs(3);

/// What a checkout is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose<'a> {
    /// Checks. With deletions, folders in which a deleted file's output would live on are left out.
    Trial { has_deletions: bool },
    /// An agent. Folders that git does not ignore there are left out, or they would be committed.
    Session {
        /// Places whose ignored files are cloned too.
        also: &'a [&'a Path],
    },
}

struct Cloner<'a> {
    source: &'a Path,
    target: &'a Path,
    newest: SystemTime,
    budget: u64,
    surroundings: &'a dyn Surroundings,
}

/// Clones each untracked build folder that `source` has and `target` lacks. One that cannot be is left
/// out whole.
pub(crate) fn clone_folders(
    repository: &Repository,
    source: &Path,
    target: &Path,
    purpose: Purpose<'_>,
    surroundings: &dyn Surroundings,
) -> Result<(), MergeError> {
    let ignored = repository.ignored(source)?;
    let also = if let Purpose::Session { also } = purpose { also } else { &[] };
    let is_build_folder = |path: &Path| {
        BUILD_FOLDERS.iter().any(|name| path.ends_with(name))
            && source.join(path).symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    };
    let is_wanted = |path: &&Path| {
        is_build_folder(path)
            || also.iter().any(|place| path.starts_with(place) || place.starts_with(path))
    };
    let at_the_top = BUILD_FOLDERS.map(Path::new).into_iter().filter(|path| is_build_folder(path));
    let mut folders: BTreeSet<&Path> =
        ignored.iter().map(|path| path.as_path()).filter(is_wanted).chain(at_the_top).collect();
    let included = match purpose {
        Purpose::Session { .. } => included_files(repository, source, &ignored)?,
        Purpose::Trial { .. } => Vec::new(),
    };
    folders.extend(included.iter().map(RepoPath::as_path));

    // Git writes this file just before the ones that it checks out.
    let checked_out = target
        .join(".git")
        .metadata()
        .and_then(|file| file.modified())
        .map_err(MergeError::at(target))?;
    let mut cloner = Cloner {
        source,
        target,
        newest: checked_out - AGE_GAP,
        budget: COPY_BUDGET_BYTES,
        surroundings,
    };
    for folder in folders {
        let copy = target.join(folder);
        // A build folder is of no use without the folder that it is in. The hooks' may have nothing tracked.
        let mut above = copy.ancestors().skip(1);
        let parent =
            above.find(|parent| is_build_folder(folder) || parent.symlink_metadata().is_ok());
        let has_place = copy.symlink_metadata().is_err()
            && parent.is_some_and(|parent| is_real_folder_in(parent, target));
        let tracked = || {
            repository
                .git_in(source, &["ls-files", "--"])
                .option("--literal-pathspecs")
                .arg(folder)
                .bytes()
        };
        if !has_place || !tracked()?.is_empty() {
            continue;
        }
        let is_ignored = || {
            let name = Path::new(".").join(folder);
            let name = if source.join(folder).is_dir() { name.join("") } else { name };
            let by_rule =
                repository.git_in(target, &["check-ignore", "--quiet", "--"]).arg(name).maybe()?;
            Ok::<_, MergeError>(by_rule.is_some() || ignores_itself(&source.join(folder)))
        };
        if matches!(purpose, Purpose::Session { .. }) && !is_ignored()? {
            surroundings.report(Progress::NotCloned(folder, "git does not ignore it"));
            continue;
        }
        if purpose == (Purpose::Trial { has_deletions: true })
            && PLAIN_OUTPUT.iter().any(|name| folder.ends_with(name))
        {
            surroundings.report(Progress::NotCloned(
                folder,
                "it may hold the output of files that are now deleted",
            ));
            continue;
        }
        surroundings.report(Progress::Cloning(folder));
        let clone =
            |draft: &Path| cloner.clone_folder(folder, draft).map_err(MergeError::at(folder));
        match in_one_step(target, &copy, clone) {
            Err(MergeError::Io { source, .. }) => {
                surroundings.report(Progress::NotCloned(folder, &source.to_string()))
            }
            cloned => cloned?,
        }
    }
    Ok(())
}

/// What `source` has that is both ignored and named in its [`INCLUDE_FILE`].
fn included_files(
    repository: &Repository,
    source: &Path,
    ignored: &[RepoPath],
) -> Result<Vec<RepoPath>, MergeError> {
    if !source.join(INCLUDE_FILE).is_file() {
        return Ok(Vec::new());
    }
    let list =
        ["ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-from", INCLUDE_FILE];
    let listing = repository.git_in(source, &list).bytes()?;
    let mut included = Vec::new();
    for named in fields(&listing).map(RepoPath::from_bytes) {
        let path = named.as_path();
        // A build folder is cloned whole or not at all.
        if path
            .ancestors()
            .skip(1)
            .any(|above| BUILD_FOLDERS.iter().any(|name| above.ends_with(name)))
        {
            continue;
        }
        if ignored.iter().any(|place| path.starts_with(place.as_path())) {
            included.push(named);
        } else {
            included
                .extend(ignored.iter().filter(|place| place.as_path().starts_with(path)).cloned());
        }
    }
    Ok(included)
}

/// Has `make` write something beside a checkout, and then moves that to its `place` in there. So half
/// of it is never taken for all, or for an agent's work.
pub(crate) fn in_one_step(
    checkout: &Path,
    place: &Path,
    make: impl FnOnce(&Path) -> Result<(), MergeError>,
) -> Result<(), MergeError> {
    let drafts = drafts_folder(checkout);
    let clear = || if drafts.exists() { remove_tree(&drafts) } else { Ok(()) };
    clear().and_then(|()| fs::create_dir(&drafts)).map_err(MergeError::at(&drafts))?;
    let draft = drafts.join("draft");
    let put = || {
        fs::create_dir_all(place.parent().unwrap_or(checkout))
            .and_then(|()| fs::rename(&draft, place))
    };
    let made = make(&draft).and_then(|()| put().map_err(MergeError::at(place)));
    made.and(clear().map_err(MergeError::at(&drafts)))
}

pub(crate) fn drafts_folder(checkout: &Path) -> PathBuf {
    checkout
        .with_file_name(format!(".{}.cloning", checkout.file_name().unwrap_or_default().display()))
}

/// The merged tree may have a link where the source has a folder, and it may lead anywhere.
fn is_real_folder_in(folder: &Path, root: &Path) -> bool {
    matches!((folder.canonicalize(), root.canonicalize()), (Ok(folder), Ok(root)) if folder.starts_with(&root))
}

impl Cloner<'_> {
    fn clone_folder(&mut self, folder: &Path, draft: &Path) -> io::Result<()> {
        if self.source.join(folder).is_dir() && !self.source.join(folder).is_symlink() {
            fs::create_dir(draft)?;
        }
        let files = files_below(self.source, folder);
        let is_venv = self.source.join(folder).join("pyvenv.cfg").is_file();
        let mut can_share = true;
        for (done, file) in files.iter().enumerate() {
            if self.surroundings.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let original = self.source.join(file);
            let copy =
                PathBuf::from_iter(draft.iter().chain(file.iter().skip(folder.iter().count())));
            let metadata = original.symlink_metadata()?;
            fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
            if metadata.is_symlink() {
                let link = original.read_link()?;
                symlink(
                    link.strip_prefix(self.source)
                        .map_or(link.clone(), |inner| self.target.join(inner)),
                    copy,
                )?;
            } else if metadata.is_file() {
                if can_share && reflink_copy::reflink(&original, &copy).is_err() {
                    can_share = false;
                    self.spend(&files[done..])?;
                }
                if !can_share {
                    fs::copy(&original, &copy)?;
                }
                if is_venv && names_its_venv(file) {
                    self.repoint(&copy)?;
                }
                File::open(&copy)?.set_modified(metadata.modified()?.min(self.newest))?;
            }
        }
        Ok(())
    }

    fn spend(&mut self, files: &[PathBuf]) -> io::Result<()> {
        let size = files
            .iter()
            .filter_map(|file| self.source.join(file).symlink_metadata().ok())
            .map(|file| file.len())
            .sum();
        self.budget = self
            .budget
            .checked_sub(size)
            .ok_or_else(|| io::Error::other("it would pass the limit of 2 GiB to copy"))?;
        Ok(())
    }

    /// Otherwise its scripts would run the source's Python, which imports the source's code.
    fn repoint(&self, file: &Path) -> io::Result<()> {
        let Ok(text) = fs::read_to_string(file) else { return Ok(()) };
        let source = self.source.to_string_lossy();
        let target = self.target.to_string_lossy();
        let mut pieces = text.split(&*source);
        let mut repointed = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_other_folder =
                piece.starts_with(|next: char| next.is_alphanumeric() || "-_.".contains(next));
            repointed.extend([if is_other_folder { &*source } else { &*target }, piece]);
        }
        if repointed == text { Ok(()) } else { fs::write(file, repointed) }
    }
}

/// Scripts, and the files by which a project is installed as editable.
fn names_its_venv(file: &Path) -> bool {
    file.parent().is_some_and(|folder| folder.ends_with("bin"))
        || file.extension().is_some_and(|extension| extension == "pth" || extension == "egg-link")
        || file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"__editable__"))
}

/// Some tools, such as Go, leave folders that cannot be written to.
pub(crate) fn remove_tree(root: &Path) -> io::Result<()> {
    fs::remove_dir_all(root).or_else(|_| {
        let mut folders = vec![root.to_owned()];
        while let Some(folder) = folders.pop() {
            fs::set_permissions(&folder, fs::Permissions::from_mode(0o700))?;
            let inner = folder
                .read_dir()?
                .flatten()
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            folders.extend(inner.map(|entry| entry.path()));
        }
        fs::remove_dir_all(root)
    })
}
